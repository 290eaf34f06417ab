//! A scaler whose cluster size comes from a census, for rules that depend on single nodes.

use std::{
    collections::BTreeMap,
    ops::{Deref, DerefMut, Range},
};

use scaling_core::{Census, Node, NodeFilter, Policy, Taint, TaintEffect};

use crate::scaler::{Scaler, at};

pub(crate) const ZONE_LABEL: &str = "zone";

/// It dereferences to its scaler. Each change of nodes returns the count that follows at once.
pub(crate) struct Cluster {
    scaler: Scaler,
    filter: NodeFilter,
    census: Census,
    pub(crate) nodes: BTreeMap<u32, Node>,
}

impl Cluster {
    /// Ready nodes, numbered from 0, and a target that holds the recommendation.
    pub(crate) fn at_rest(policy: Policy, filter: NodeFilter, nodes: u32) -> Self {
        let nodes = (0..nodes).map(|number| (number, node(number))).collect();
        let scaler = Scaler::new(policy, 0, 0);
        let mut cluster = Self { scaler, filter, census: Census::default(), nodes };
        cluster.list();
        cluster.replicas = cluster.decision().recommendation().replicas();
        cluster.settle();
        cluster
    }

    pub(crate) fn add(&mut self, numbers: Range<u32>) -> u32 {
        self.nodes.extend(numbers.clone().map(|number| (number, node(number))));
        self.edit(numbers, |_| {})
    }

    pub(crate) fn fail(&mut self, numbers: Range<u32>) -> u32 {
        self.edit(numbers, |node| node.ready = false)
    }

    pub(crate) fn cordon(&mut self, numbers: Range<u32>) -> u32 {
        self.edit(numbers, |node| node.cordoned = true)
    }

    pub(crate) fn taint(&mut self, numbers: Range<u32>, key: &str) -> u32 {
        let taint =
            Taint { key: key.into(), value: String::new(), effect: TaintEffect::NoSchedule };
        self.edit(numbers, |node| node.taints.push(taint.clone()))
    }

    pub(crate) fn edit(&mut self, numbers: Range<u32>, edit: impl Fn(&mut Node)) -> u32 {
        for (number, node) in self.nodes.range_mut(numbers) {
            edit(node);
            self.census.put(&number.to_string(), node.clone(), at(self.scaler.now));
        }
        self.count_nodes();
        self.settle()
    }

    pub(crate) fn delete(&mut self, numbers: Range<u32>) -> u32 {
        for number in numbers {
            self.nodes.remove(&number);
            self.census.remove(&number.to_string());
        }
        self.count_nodes();
        self.settle()
    }

    /// Reads all nodes again, as after a watch has expired.
    pub(crate) fn list(&mut self) {
        self.census.start_list();
        for (number, node) in &self.nodes {
            self.census.stage(&number.to_string(), node.clone());
        }
        self.census.finish_list(at(self.scaler.now));
        self.count_nodes();
    }

    /// A new leader takes over. It has the stored history, and has seen no node fail.
    pub(crate) fn fail_over(&mut self) {
        self.census = Census::default();
        self.list();
        self.restart();
    }

    fn count_nodes(&mut self) {
        self.scaler.size = self.census.count(&self.filter).size().clone();
    }
}

/// Four cores and 16Gi, in one of three zones.
fn node(number: u32) -> Node {
    Node {
        labels: vec![(ZONE_LABEL.into(), (number % 3).to_string())],
        allocatable: vec![("cpu".into(), "4".parse().ok()), ("memory".into(), "16Gi".parse().ok())],
        ready: true,
        ..Node::default()
    }
}

impl Deref for Cluster {
    type Target = Scaler;

    fn deref(&self) -> &Scaler {
        &self.scaler
    }
}

impl DerefMut for Cluster {
    fn deref_mut(&mut self) -> &mut Scaler {
        &mut self.scaler
    }
}
