//! The load on the cluster, and the counts that are right for it.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use testbed::{Client, Cluster, Scaler, Workload};

use super::shapes::{deployment, node, pod, resizer, scaler};
use super::{progress, requests};

pub(super) const NAMESPACE: &str = "scaled";
/// The operator watches the pods of only so many workloads in a namespace.
const RESIZERS_IN_A_NAMESPACE: usize = 25;
const PODS_OF_A_RESIZER: usize = 3;
const REQUESTS_IN_FLIGHT: usize = 16;

pub(super) struct Fleet<'a> {
    pub(super) admin: &'a Client,
    /// Its requests are in the audit log.
    kubelet: Client,
    /// By number, oldest first. The GPU node and the probe stay at the front.
    nodes: VecDeque<usize>,
    scalers: VecDeque<usize>,
    pub(super) resizers: usize,
    next_node: usize,
    gpus: usize,
    beats: u32,
}

/// What one scaler has to come to.
pub(super) struct Expected {
    pub(super) name: String,
    pub(super) nodes: usize,
    pub(super) replicas: usize,
}

impl<'a> Fleet<'a> {
    pub(super) fn new(cluster: &'a Cluster) -> Result<Self> {
        cluster.create_namespace(NAMESPACE);
        let kubelet = requests::client(cluster, requests::KUBELET)?;
        let (nodes, scalers) = Default::default();
        Ok(Self {
            admin: cluster,
            kubelet,
            nodes,
            scalers,
            resizers: 0,
            next_node: node::GPU_NODE,
            gpus: 0,
            beats: 0,
        })
    }

    pub(super) fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub(super) fn expected(&self) -> Vec<Expected> {
        let mut pools = [0; node::POOLS];
        self.nodes.iter().filter_map(|id| node::pool(*id)).for_each(|pool| pools[pool] += 1);
        let expect = |&id| {
            let nodes = self.nodes.len() - scaler::excluded_pool(id).map_or(0, |pool| pools[pool]);
            Expected {
                name: scaler::name(id),
                nodes,
                replicas: scaler::replicas(id, nodes, self.gpus),
            }
        };
        self.scalers.iter().map(expect).collect()
    }

    pub(super) fn grow(&mut self, nodes: usize, scalers: usize) -> Result<()> {
        let ids = self.take_node_ids(nodes - self.nodes.len());
        in_parallel(&ids, |id| create_node(self.admin, *id));
        let ids: Vec<_> = (self.scalers.len()..scalers).collect();
        in_parallel(&ids, |id| self.create_scaler(*id));
        self.scalers.extend(ids);

        let bytes = self.admin.try_get(&node_path(self.next_node - 1))?.body.len();
        let target = self.admin.try_get(&target(scaler::PROBE).path())?.body.len();
        progress(&format!("a node is {bytes} bytes of JSON, and a Deployment {target}"));
        ensure!(node::BYTES.contains(&bytes), "a node should be {:?} bytes", node::BYTES);
        Ok(())
    }

    /// Brings the resizers up to `count`. `nodes` is the full size.
    pub(super) fn add_resizers(&mut self, count: usize, nodes: usize) {
        let namespace = |id| format!("resized-{}", id / RESIZERS_IN_A_NAMESPACE);
        let ids: Vec<_> = (self.resizers..count).collect();
        for &first in ids.iter().filter(|&id| id % RESIZERS_IN_A_NAMESPACE == 0) {
            create_namespace_for_pods(self.admin, &namespace(first));
        }
        in_parallel(&ids, |&id| {
            let (namespace, name) = (namespace(id), scaler::name(id));
            create_deployment(self.admin, &namespace, &name);
            for pod in id * PODS_OF_A_RESIZER..(id + 1) * PODS_OF_A_RESIZER {
                run_pod(self.admin, &namespace, &pod::json(("Deployment", &name), pod));
            }
            send(
                self.admin,
                "POST",
                &resizer::collection(&namespace),
                &resizer::content(&name, nodes),
            );
        });
        self.resizers = count;
    }

    /// Adds nodes as fast as the API server takes them, on the record.
    pub(super) fn join(&mut self, count: usize) {
        let ids = self.take_node_ids(count);
        in_parallel(&ids, |id| create_node(&self.kubelet, *id));
    }

    /// Removes the newest nodes.
    pub(super) fn shrink_to(&mut self, count: usize) {
        let ids: Vec<_> = self.nodes.drain(count..).collect();
        in_parallel(&ids, |id| send(self.admin, "DELETE", &node_path(*id), &Value::Null));
    }

    /// One node event, on the record, that moves every target by so many replicas.
    pub(super) fn add_gpus(&mut self, count: isize) {
        self.gpus = self.gpus.saturating_add_signed(count);
        self.kubelet.set_allocatable(
            &node::name(node::GPU_NODE),
            node::GPU,
            &self.gpus.to_string(),
        );
    }

    /// Sends the next node's heartbeat, and returns the node's resource version.
    pub(super) fn heartbeat(&mut self) -> Result<u64> {
        self.beats += 1;
        let id = self.nodes[self.beats as usize % self.nodes.len()];
        let path = format!("{}/status?fieldManager=kubelet", node_path(id));
        let node = self.admin.patch(&path, &node::heartbeat(self.beats));
        Ok(node["metadata"]["resourceVersion"]
            .as_str()
            .context("a node has no version")?
            .parse()?)
    }

    /// Replaces the oldest node with one of a new name.
    pub(super) fn replace_node(&mut self) {
        for id in self.take_node_ids(1) {
            create_node(self.admin, id);
        }
        if let Some(oldest) = self.nodes.remove(1) {
            send(self.admin, "DELETE", &node_path(oldest), &Value::Null);
        }
    }

    /// Replaces the oldest scaler, and its Deployment, with ones of a new name.
    pub(super) fn replace_scaler(&mut self) {
        let id = self.scalers.back().map_or(0, |newest| newest + 1);
        self.create_scaler(id);
        self.scalers.push_back(id);
        if let Some(oldest) = self.scalers.remove(1) {
            self.admin.delete(&Scaler::new(NAMESPACE, &scaler::name(oldest)).path());
            self.admin.delete(&target(oldest).path());
        }
    }

    fn take_node_ids(&mut self, count: usize) -> Vec<usize> {
        let ids = self.next_node..self.next_node + count;
        self.next_node = ids.end;
        self.nodes.extend(ids.clone());
        ids.collect()
    }

    fn create_scaler(&self, id: usize) {
        create_deployment(self.admin, NAMESPACE, &scaler::name(id));
        self.admin.create_scaler(NAMESPACE, &scaler::name(id), scaler::spec(id));
    }
}

pub(super) fn target(id: usize) -> Workload {
    Workload::deployment(NAMESPACE, &scaler::name(id))
}

pub(super) fn deployments_path(namespace: &str) -> String {
    format!("/apis/apps/v1/namespaces/{namespace}/deployments")
}

/// With one replica.
pub(super) fn create_deployment(client: &Client, namespace: &str, name: &str) {
    send(client, "POST", &deployments_path(namespace), &deployment::json(name, 1));
}

/// No controller manager runs to give it a service account.
pub(super) fn create_namespace_for_pods(client: &Client, namespace: &str) {
    client.create_namespace(namespace);
    let accounts = format!("/api/v1/namespaces/{namespace}/serviceaccounts");
    client.create(&accounts, &json!({"metadata": {"name": "default"}}));
}

pub(super) fn pods_path(namespace: &str) -> String {
    format!("/api/v1/namespaces/{namespace}/pods")
}

pub(super) fn run_pod(client: &Client, namespace: &str, pod: &Value) {
    send(client, "POST", &pods_path(namespace), pod);
    report_running(client, namespace, pod);
}

pub(super) fn report_running(client: &Client, namespace: &str, pod: &Value) {
    let name = pod["metadata"]["name"].as_str().unwrap_or_default();
    send(client, "PATCH", &format!("{}/{name}/status", pods_path(namespace)), &pod::running(pod));
}

pub(super) fn scale(client: &Client, target: &Workload, replicas: usize) {
    let patch = json!({"spec": {"replicas": replicas}});
    send(client, "PATCH", &format!("{}/scale", target.path()), &patch);
}

/// Keeps 16 requests in flight until the items run out.
pub(super) fn in_parallel<T: Sync>(items: &[T], request: impl Fn(&T) + Sync) {
    let next = AtomicUsize::new(0);
    thread::scope(|scope| {
        for _ in 0..REQUESTS_IN_FLIGHT.min(items.len()) {
            scope.spawn(|| {
                while let Some(item) = items.get(next.fetch_add(1, Ordering::Relaxed)) {
                    request(item);
                }
            });
        }
    });
}

fn node_path(id: usize) -> String {
    format!("/api/v1/nodes/{}", node::name(id))
}

fn create_node(client: &Client, id: usize) {
    send(client, "POST", "/api/v1/nodes?fieldManager=kubelet", &node::json(id));
}

/// Leaves the reply unparsed, since the load shares its cores with what is measured.
pub(super) fn send(client: &Client, method: &str, path: &str, body: &Value) {
    let reply = client.try_request(method, path, body);
    assert!(reply.as_ref().is_ok_and(|reply| reply.code < 300), "{method} {path}: {reply:?}");
}
