//! Keeps what the watches have told, and sends the requests that follow from it.

use std::collections::BTreeMap;
use std::mem;
use std::time::{Duration, Instant};

use anyhow::Result;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::duties::{self, Outcome, Request};
use super::pod::{ContainerStatus, Pod};
use super::resources::Amounts;
use super::sync::{self, MemoryUse, Surroundings};
use crate::{Client, Workload};

/// The annotation of a node whose kubelet does nothing.
pub(crate) const SILENT: &str = "testbed/silent";

const LEASES: &str = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases";
const AT_ONCE: Timestamp = Timestamp::MIN;

pub(super) enum News {
    Node(Change),
    Pod(Change),
    MemoryUse { workload: Workload, container: String, bytes: i128 },
}

pub(super) enum Change {
    /// All that exist.
    Listed(Vec<Value>),
    Seen(Value),
    Deleted(Value),
}

pub(super) struct Worker {
    client: Client,
    lease_renewal: Option<Duration>,
    /// The nodes whose kubelet is not silent.
    kubelets: BTreeMap<String, Kubelet>,
    /// By the name of their node.
    pods: BTreeMap<String, Pods>,
    /// By the namespace, and the pods' label `app`.
    memory_use: BTreeMap<(String, String), MemoryUse>,
}

#[derive(Default)]
struct Kubelet {
    allocatable: Amounts,
    due: Option<Request>,
    renewed: Option<Instant>,
}

/// Those of one node, by their paths.
#[derive(Default)]
struct Pods {
    all: BTreeMap<String, Pod>,
    /// When each next needs a look.
    due: BTreeMap<String, Timestamp>,
}

impl Worker {
    pub(super) fn new(client: Client, lease_renewal: Option<Duration>) -> Self {
        let (kubelets, pods, memory_use) = Default::default();
        Self { client, lease_renewal, kubelets, pods, memory_use }
    }

    pub(super) fn note(&mut self, news: News) {
        match news {
            News::Node(Change::Listed(nodes)) => {
                self.kubelets.clear();
                nodes.iter().for_each(|node| self.note_node(node));
            }
            News::Node(Change::Seen(node)) => self.note_node(&node),
            News::Node(Change::Deleted(node)) => drop(self.kubelets.remove(name_of(&node))),
            News::Pod(Change::Listed(pods)) => {
                let mut earlier = mem::take(&mut self.pods);
                for pod in pods.iter().filter_map(bound) {
                    let node = pod.spec.node_name.clone();
                    let known = earlier.get_mut(&node).and_then(|it| it.remove(&pod));
                    self.pods.entry(node).or_default().insert(pod, known);
                }
            }
            News::Pod(Change::Seen(pod)) => {
                let Some(pod) = bound(&pod) else { return };
                let pods = self.pods.entry(pod.spec.node_name.clone()).or_default();
                let known = pods.remove(&pod);
                pods.insert(pod, known);
            }
            News::Pod(Change::Deleted(pod)) => {
                let Some(pod) = bound(&pod) else { return };
                self.pods.entry(pod.spec.node_name.clone()).or_default().remove(&pod);
            }
            News::MemoryUse { workload, container, bytes } => {
                let key = (workload.namespace, workload.name);
                self.memory_use.entry(key).or_default().insert(container, bytes);
                self.pods.values_mut().for_each(|pods| pods.wake(|_| true));
            }
        }
    }

    pub(super) fn work(&mut self) {
        for (name, kubelet) in &mut self.kubelets {
            kubelet.due.take_if(|request| request.send(&self.client) != Outcome::Failed);
            let expiring =
                |period| kubelet.renewed.is_none_or(|renewed| renewed.elapsed() >= period);
            if self.lease_renewal.is_some_and(expiring) && renew_lease(&self.client, name).is_ok() {
                kubelet.renewed = Some(Instant::now());
            }
        }
        for (node, pods) in self.pods.iter_mut().filter(|(_, pods)| !pods.due.is_empty()) {
            let Some(Kubelet { allocatable, .. }) = self.kubelets.get(node) else { continue };
            let now = Timestamp::now();
            for (path, _) in pods.due.extract_if(.., |_, due| *due <= now).collect::<Vec<_>>() {
                let again = pods.serve(&path, &self.client, allocatable, &self.memory_use);
                pods.due.extend(again.map(|due| (path, due)));
            }
        }
    }

    fn note_node(&mut self, node: &Value) {
        let name = name_of(node);
        if !node["metadata"]["annotations"][SILENT].is_null() {
            self.kubelets.remove(name);
            return;
        }
        let kubelet = self.kubelets.entry(name.into()).or_default();
        kubelet.due = duties::for_node(name, node);
        kubelet.allocatable =
            Amounts::deserialize(&node["status"]["allocatable"]).unwrap_or_default();
        if let Some(pods) = self.pods.get_mut(name) {
            pods.wake(awaits_room);
        }
    }
}

impl Pods {
    fn insert(&mut self, mut pod: Pod, earlier: Option<Pod>) {
        if let Some(earlier) = earlier {
            pod.remember(&earlier);
        }
        self.due.insert(pod.path(), AT_ONCE);
        self.all.insert(pod.path(), pod);
    }

    fn remove(&mut self, pod: &Pod) -> Option<Pod> {
        self.wake(awaits_room);
        self.all.remove(&pod.path())
    }

    fn wake(&mut self, wanted: impl Fn(&Pod) -> bool) {
        let woken = self.all.iter().filter(|(_, pod)| wanted(pod));
        self.due.extend(woken.map(|(path, _)| (path.clone(), AT_ONCE)));
    }

    /// Takes a pod's next step, and returns when it needs another that no watch will prompt.
    fn serve(
        &mut self,
        path: &str,
        client: &Client,
        allocatable: &Amounts,
        memory_use: &BTreeMap<(String, String), MemoryUse>,
    ) -> Option<Timestamp> {
        let pod = self.all.get(path)?;
        if let Some(grace_period) = pod.metadata.deletion_grace_period_seconds {
            // At 0, only a finalizer holds it.
            let failed =
                grace_period > 0 && duties::for_deletion(pod).send(client) == Outcome::Failed;
            return failed.then_some(AT_ONCE);
        }
        if pod.has_ended() {
            return None;
        }
        let app = pod.metadata.labels.get("app").cloned().unwrap_or_default();
        let unused = MemoryUse::new();
        let memory_use = memory_use.get(&(pod.metadata.namespace.clone(), app)).unwrap_or(&unused);
        let around =
            Surroundings { allocatable, pods: &self.all, memory_use, now: Timestamp::now() };
        let status = sync::next_status(pod, &around);
        if status == pod.status {
            let containers =
                status.init_container_statuses.iter().chain(&status.container_statuses);
            return containers.filter_map(ContainerStatus::restarts_at).min();
        }
        let outcome = duties::for_status(pod, &status).send(client);
        if outcome == Outcome::Done {
            // The next pod must not be given the same room before the watch tells of this write.
            self.all.get_mut(path)?.status = status;
        }
        (outcome == Outcome::Failed).then_some(AT_ONCE)
    }
}

fn name_of(node: &Value) -> &str {
    node["metadata"]["name"].as_str().unwrap_or_default()
}

/// The pod, if it has a node.
fn bound(pod: &Value) -> Option<Pod> {
    Pod::deserialize(pod).ok().filter(|pod| !pod.spec.node_name.is_empty())
}

fn awaits_room(pod: &Pod) -> bool {
    pod.status.condition(sync::PENDING).is_some()
}

fn renew_lease(client: &Client, node: &str) -> Result<()> {
    let spec = json!({"holderIdentity": node, "renewTime": format!("{:.6}", Timestamp::now())});
    let lease = json!({"metadata": {"name": node}, "spec": spec});
    if client.try_request("PATCH", &format!("{LEASES}/{node}"), &lease)?.code == 404 {
        client.try_request("POST", LEASES, &lease)?;
    }
    Ok(())
}
