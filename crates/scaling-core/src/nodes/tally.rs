//! Running totals for one filter.

use std::collections::BTreeMap;

use super::{
    CPU, Census, ClusterSize, NodeChange, NodeFilter, census::NodeState, filter::Exclusion,
    largest::NodeSizes, losses::Losses, node::SharedNode, sign::Sign,
};
use crate::Quantity;

/// A [`ClusterSize`] that follows node changes without a recount.
#[derive(Clone, Debug, PartialEq)]
pub struct Tally {
    filter: NodeFilter,
    cpu: Quantity,
    leaving_cpu: Quantity,
    node_sizes: NodeSizes,
    nodes_by_zone: BTreeMap<String, u64>,
    losses: Losses,
    size: ClusterSize,
}

impl Census {
    /// Counts all nodes through a filter.
    pub fn count(&self, filter: &NodeFilter) -> Tally {
        let mut tally = Tally::empty(filter);
        self.nodes().for_each(|(name, node)| tally.count(Sign::Add, name, node));
        for (failure, node) in self.failures() {
            tally.losses.count(Sign::Add, filter, failure, node);
        }
        tally.update_size();
        tally
    }
}

impl Tally {
    /// The totals so far.
    pub fn size(&self) -> &ClusterSize {
        &self.size
    }

    /// Follows one change of the census that this tally was counted from.
    pub fn apply(&mut self, change: &NodeChange<'_>) {
        for (sign, state) in [(Sign::Subtract, &change.before), (Sign::Add, &change.after)] {
            let NodeState { shared, failure } = state;
            if let Some(shared) = shared {
                self.count(sign, change.name, shared);
            }
            if let Some(failure) = failure {
                self.losses.count(sign, &self.filter, failure, shared.as_deref());
            }
        }
        if let Some(now) = change.expired_by {
            self.losses.expire(now);
        }
        self.update_size();
    }

    fn empty(filter: &NodeFilter) -> Self {
        let placeable = filter.placement.as_ref().map(|_| 0);
        let size = ClusterSize {
            resources: filter.resources.iter().map(|r| (r.clone(), Quantity::default())).collect(),
            placeable,
            open: placeable,
            ..ClusterSize::default()
        };
        let (cpu, leaving_cpu, node_sizes, nodes_by_zone, losses) = Default::default();
        Self { filter: filter.clone(), cpu, leaving_cpu, node_sizes, nodes_by_zone, losses, size }
    }

    fn count(&mut self, sign: Sign, name: &str, node: &SharedNode) {
        let size = &mut self.size;
        if self.filter.placement.as_ref().is_some_and(|placement| placement.admits(node)) {
            let open = size.open.as_mut().filter(|_| node.is_open());
            let cordoned = node.cordoned.then_some(&mut size.cordoned);
            let departing = node.is_departing.then_some(&mut size.departing);
            size.placeable
                .iter_mut()
                .chain(open)
                .chain(cordoned)
                .chain(departing)
                .for_each(|nodes| sign.step(nodes));
        }
        if let Some(zone) = self.filter.zone(node) {
            sign.step_key(&mut self.nodes_by_zone, zone);
        }
        if self.filter.for_resizing {
            self.node_sizes.count(sign, node);
        }

        let exclusion = self.filter.exclusion(node);
        sign.step(match exclusion {
            None => &mut size.nodes,
            Some(Exclusion::Selector) => &mut size.excluded.selector,
            Some(Exclusion::Tainted) => &mut size.excluded.tainted,
            Some(Exclusion::Cordoned) => &mut size.excluded.cordoned,
            Some(Exclusion::NotReady) => &mut size.excluded.not_ready,
        });
        if exclusion.is_some() {
            return;
        }
        if node.is_virtual {
            sign.step(&mut size.virtual_nodes);
        }
        if self.filter.for_resizing && (node.cordoned || node.is_departing) {
            sign.step(&mut size.leaving.nodes);
            sign.sum(&mut self.leaving_cpu, node.allocatable(CPU).unwrap_or_default());
        }

        let sums = size.resources.iter_mut().map(|(resource, sum)| (resource.as_str(), sum));
        for (resource, sum) in sums.chain([(CPU, &mut self.cpu)]) {
            match (node.allocatable(resource), sign) {
                (Some(amount), _) => sign.sum(sum, amount),
                (None, Sign::Add) => _ = size.unreadable.insert((name.into(), resource.into())),
                (None, Sign::Subtract) => size.unreadable.retain(|(node, _)| node != name),
            }
        }
    }

    /// Sets the figures that derive from the exact totals.
    fn update_size(&mut self) {
        let Self { filter, cpu, leaving_cpu, node_sizes, nodes_by_zone, losses, size } = self;
        size.cores = cpu.rounded_up();
        size.leaving.cores = size.cores - cpu.minus(*leaving_cpu).rounded_up();
        size.largest_node = node_sizes.largest();
        size.zones = filter.zone_label.as_ref().map(|_| nodes_by_zone.len() as u64);
        size.losses = losses.accumulate(filter, *cpu, nodes_by_zone);
    }
}
