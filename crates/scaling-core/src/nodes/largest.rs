//! The most that one node offers, which no pod can exceed.

use std::collections::BTreeMap;

use super::{node::SharedNode, sign::Sign};
use crate::Quantity;

const RESOURCES: [&str; 3] = ["cpu", "memory", "ephemeral-storage"];

/// The highest allocatable amounts among all real nodes. Pods need not run on the nodes that count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LargestNode([Option<Quantity>; RESOURCES.len()]);

/// For each resource, how many nodes have each amount.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct NodeSizes([BTreeMap<Quantity, u64>; RESOURCES.len()]);

impl LargestNode {
    /// A node with these amounts.
    pub fn new(cpu: Quantity, memory: Quantity, ephemeral_storage: Quantity) -> Self {
        Self([cpu, memory, ephemeral_storage].map(Some))
    }

    /// `None` if no real node lists the resource.
    pub fn of(&self, resource: &str) -> Option<Quantity> {
        self.0[RESOURCES.iter().position(|&name| name == resource)?]
    }
}

impl NodeSizes {
    pub(super) fn count(&mut self, sign: Sign, node: &SharedNode) {
        for (resource, sizes) in RESOURCES.into_iter().zip(&mut self.0) {
            if let Some(amount) = node.allocatable(resource).filter(|&it| it > Quantity::default())
            {
                sign.step_key(sizes, &amount);
            }
        }
    }

    pub(super) fn largest(&self) -> LargestNode {
        LargestNode(self.0.each_ref().map(|sizes| sizes.keys().next_back().copied()))
    }
}
