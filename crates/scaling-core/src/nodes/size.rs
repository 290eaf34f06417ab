//! The totals that a formula reads.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::largest::LargestNode;
use crate::Quantity;

/// The cluster as one filter sees it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ClusterSize {
    /// The nodes that count.
    pub nodes: u64,
    /// Those of them that are virtual, and so add nothing to the sums of resources.
    pub virtual_nodes: u64,
    /// Their allocatable CPU, summed and then rounded up.
    pub cores: u64,
    /// Their exact sums of the filter's resources.
    pub resources: BTreeMap<String, Quantity>,
    /// The count of each input, by name. An input is missing until it has been counted in full.
    pub inputs: BTreeMap<String, u64>,
    /// The nodes that can take pods, if the filter asks.
    pub placeable: Option<u64>,
    /// Those of them that are Ready, not cordoned and not departing. `None` means all.
    pub open: Option<u64>,
    /// The placeable nodes that are cordoned.
    pub cordoned: u64,
    /// The placeable nodes that a node autoscaler is about to remove.
    pub departing: u64,
    /// The distinct values of the filter's zone label, if it has one. 0 and `None` act as one zone.
    pub zones: Option<u64>,
    /// The part of `nodes` and `cores` that is cordoned or departing, if the filter asks.
    pub leaving: Leaving,
    /// The most that one node offers, if the filter asks.
    pub largest_node: LargestNode,
    /// The nodes that do not count.
    pub excluded: Excluded,
    /// Node and resource of each figure that could not be read, and is missing from the sums.
    pub unreadable: BTreeSet<(String, String)>,
    /// One entry for each second in which nodes have lately stopped being Ready, the latest first.
    pub(crate) losses: Vec<Loss>,
}

/// Nodes that count, but are on their way out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Leaving {
    /// Their number.
    pub nodes: u64,
    /// How many fewer cores there are without them.
    pub cores: u64,
}

/// How many nodes do not count, each under its first cause.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Excluded {
    /// They do not match the selector.
    pub selector: u64,
    /// They have an excluded taint.
    pub tainted: u64,
    /// They are cordoned.
    pub cordoned: u64,
    /// They are not Ready.
    pub not_ready: u64,
}

/// How much larger the totals would be if some nodes had not turned NotReady: those whose hold ends at
/// `until` or later.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Loss {
    pub(crate) until: Timestamp,
    pub(super) nodes: u64,
    pub(super) cores: u64,
    /// In the order of [`ClusterSize::resources`].
    pub(super) resources: Vec<Quantity>,
    pub(super) placeable: u64,
    pub(super) open: u64,
    pub(super) zones: u64,
    /// The failed nodes that were placeable, and so may have been running the target's pods.
    pub(crate) hosts: u64,
}

impl ClusterSize {
    /// A cluster of which only the bare size is known.
    pub fn new(nodes: u64, cores: u64) -> Self {
        Self { nodes, cores, ..Self::default() }
    }

    /// The nodes and cores that stay, beside the other totals as they are.
    pub(crate) fn without_leaving_nodes(&self) -> Self {
        Self {
            nodes: self.nodes.saturating_sub(self.leaving.nodes),
            cores: self.cores.saturating_sub(self.leaving.cores),
            ..self.clone()
        }
    }

    pub(crate) fn zones_or_one(&self) -> u64 {
        self.zones.unwrap_or(0).max(1)
    }

    /// The totals as they would be if the nodes of `loss` had not failed.
    pub(crate) fn before(&self, loss: &Loss) -> Self {
        let resources = self.resources.iter().zip(&loss.resources);
        Self {
            nodes: self.nodes.saturating_add(loss.nodes),
            cores: self.cores.saturating_add(loss.cores),
            resources: resources
                .map(|((name, sum), &lost)| (name.clone(), sum.plus(lost)))
                .collect(),
            inputs: self.inputs.clone(),
            placeable: self.placeable.map(|nodes| nodes.saturating_add(loss.placeable)),
            open: self.open.map(|nodes| nodes.saturating_add(loss.open)),
            zones: self.zones.map(|zones| zones.saturating_add(loss.zones)),
            ..Self::default()
        }
    }
}
