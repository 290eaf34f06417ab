//! The cluster's nodes, and the record of what was done to them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::Result;
use jiff::Timestamp;
use serde_json::json;
use testbed::{Cluster, Node, PATIENCE, Pod, PodState};

use super::app::Size;
use crate::showroom::collect_orphans;

pub(super) const ZONES: u32 = 3;
const INITIAL_WORKERS: usize = 4;
const WORKER_CORES: u32 = 96;
const DISRUPTED: &str = "karpenter.sh/disrupted";

/// Workers run the pods. Spot nodes have a taint that no pod tolerates, so that the cluster can grow
/// by hundreds of nodes at little cost.
pub(super) struct Nodes<'a> {
    cluster: &'a Cluster,
    workers: BTreeMap<String, Worker>,
    spot_nodes: u32,
    created: u32,
    history: History,
}

struct Worker {
    zone: u32,
    /// Neither cordoned, nor departing, nor down.
    remains: bool,
}

#[derive(Default)]
pub(super) struct History {
    /// Two levels overlap while the change between them is under way.
    pub(super) levels: Vec<Level>,
    /// When the soak itself took pods away.
    pub(super) blows: Vec<Range<Timestamp>>,
}

pub(super) struct Level {
    pub(super) during: Range<Timestamp>,
    pub(super) remaining: Size,
    /// Those that are leaving or down too.
    pub(super) workers: u32,
}

impl<'a> Nodes<'a> {
    pub(super) fn new(cluster: &'a Cluster) -> Self {
        let (workers, history) = Default::default();
        let mut nodes = Self { cluster, workers, spot_nodes: 0, created: 0, history };
        nodes.add_workers(INITIAL_WORKERS);
        nodes
    }

    pub(super) fn history(&self) -> &History {
        &self.history
    }

    pub(super) fn workers(&self) -> Vec<String> {
        self.workers.keys().cloned().collect()
    }

    pub(super) fn workers_in(&self, zone: u32) -> Vec<String> {
        let in_zone = self.workers.iter().filter(|(_, worker)| worker.zone == zone);
        in_zone.map(|(name, _)| name.clone()).collect()
    }

    /// Each goes to the zone that has the fewest.
    pub(super) fn add_workers(&mut self, count: usize) {
        for _ in 0..count {
            let remaining_in =
                |zone| self.workers.values().filter(|w| w.remains && w.zone == zone).count();
            let zone = (0..ZONES).min_by_key(|&zone| remaining_in(zone)).unwrap_or_default();
            let name = format!("worker-{:03}", self.created);
            let node =
                Node::new(&name).label("topology.kubernetes.io/zone", &format!("zone-{zone}"));
            self.created += 1;
            self.workers.insert(name, Worker { zone, remains: true });
            self.change(|cluster| cluster.add_node(&node.cores(WORKER_CORES)));
        }
    }

    pub(super) fn set_spot_nodes(&mut self, count: u32) {
        self.spot_nodes = count;
        let node = Node::new("spot").cores(1).taint("spot", "", "NoSchedule");
        self.change(|cluster| cluster.resize_pool(&node, count as usize));
    }

    pub(super) fn cordon(&mut self, name: &str) {
        self.set_remains(name, false, |cluster| cluster.set_cordoned(name, true));
    }

    /// Karpenter taints a node, and does not cordon it.
    pub(super) fn set_disrupted(&mut self, name: &str, is_disrupted: bool) {
        let taints =
            Vec::from_iter(is_disrupted.then(|| json!({"key": DISRUPTED, "effect": "NoSchedule"})));
        self.set_remains(name, !is_disrupted, |cluster| {
            cluster.patch(&format!("/api/v1/nodes/{name}"), &json!({"spec": {"taints": taints}}));
        });
    }

    pub(super) fn set_down(&mut self, name: &str, is_down: bool) -> Result<()> {
        self.set_remains(name, !is_down, |cluster| cluster.set_ready(name, !is_down));
        let state = if is_down { PodState::Unready } else { PodState::Ready };
        let patch = json!({"metadata": {"annotations": state.annotations()}});
        self.strike(|nodes| {
            // A pod may have gone since it was listed.
            let set_state =
                |pod: &Pod| nodes.cluster.try_request("PATCH", &pod.path(), &patch).map(drop);
            nodes.pods_on(name).iter().try_for_each(set_state)
        })
    }

    /// Evicts as far as the disruption budgets allow. As a node autoscaler does, it gives up in the end.
    pub(super) fn drain(&mut self, name: &str) -> Result<()> {
        let started = Instant::now();
        loop {
            let mut pods = self.pods_on(name);
            pods.retain(|pod| pod.0["metadata"]["ownerReferences"][0]["kind"] != "DaemonSet");
            if pods.is_empty() {
                return Ok(());
            }
            if started.elapsed() > PATIENCE {
                println!("         the drain of {name} is stuck on {pods:?}");
                return Ok(());
            }
            for pod in pods {
                let eviction = json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod.name()}});
                let path = format!("{}/eviction", pod.path());
                self.strike(|nodes| nodes.cluster.try_request("POST", &path, &eviction).map(drop))?;
            }
            sleep(Duration::from_millis(500));
        }
    }

    /// Whatever still runs on it is lost.
    pub(super) fn remove(&mut self, name: &str) -> Result<()> {
        self.workers.remove(name);
        self.strike(|nodes| {
            nodes.change(|cluster| cluster.remove_node(name));
            collect_orphans(nodes.cluster)
        })
    }

    fn pods_on(&self, name: &str) -> Vec<Pod> {
        let path = format!("/api/v1/pods?fieldSelector=spec.nodeName%3D{name}");
        self.cluster.list(&path).into_iter().map(Pod).collect()
    }

    fn set_remains(&mut self, name: &str, remains: bool, request: impl FnOnce(&Cluster)) {
        self.workers.entry(name.into()).and_modify(|worker| worker.remains = remains);
        self.change(request);
    }

    /// Sends the request that makes the cluster as `self` already describes it.
    fn change(&mut self, request: impl FnOnce(&Cluster)) {
        let began = Timestamp::now();
        request(self.cluster);
        if let Some(last) = self.history.levels.last_mut() {
            last.during.end = Timestamp::now();
        }
        let zones: Vec<_> = self.workers.values().filter(|w| w.remains).map(|w| w.zone).collect();
        let remaining = Size {
            nodes: zones.len() as u32 + self.spot_nodes,
            cores: zones.len() as u32 * WORKER_CORES + self.spot_nodes,
            zones: BTreeSet::from_iter(zones).len() as u32,
        };
        let workers = self.workers.len() as u32;
        self.history.levels.push(Level { during: began..Timestamp::MAX, remaining, workers });
    }

    fn strike(&mut self, blow: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let began = Timestamp::now();
        blow(self)?;
        self.history.blows.push(began..Timestamp::now());
        Ok(())
    }
}
