//! What one filter's totals have lost through nodes that have lately stopped being Ready.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::{CPU, NodeFilter, census::FailedNode, node::SharedNode, sign::Sign, size::Loss};
use crate::Quantity;

/// The failed nodes' shares of the totals, by the end of their hold.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Losses(BTreeMap<Timestamp, Share>);

#[derive(Clone, Debug, Default, PartialEq)]
struct Share {
    nodes: u64,
    /// Never holds a zero, so that a share from which every node is taken equals the default.
    allocatable: BTreeMap<String, Quantity>,
    placeable: u64,
    open: u64,
    hosts: u64,
    zones: BTreeMap<String, u64>,
}

impl Losses {
    /// Counts what a node added to the totals while it was Ready and no longer adds. `node` is its state
    /// now, or `None` if it has been deleted.
    pub(super) fn count(
        &mut self,
        sign: Sign,
        filter: &NodeFilter,
        failure: &FailedNode,
        node: Option<&SharedNode>,
    ) {
        let share = self.0.entry(failure.hold_end).or_default();
        let was = &*failure.last_ready;
        let lost = |gives: &dyn Fn(&SharedNode) -> bool| gives(was) && !node.is_some_and(gives);
        if lost(&|node| filter.exclusion(node).is_none()) {
            sign.step(&mut share.nodes);
            for resource in filter.resources.iter().map(String::as_str).filter(|&r| r != CPU) {
                share.sum(sign, resource, was);
            }
            share.sum(sign, CPU, was);
        }
        if let Some(placement) = filter.placement.as_ref().filter(|placement| placement.admits(was))
        {
            sign.step(&mut share.hosts);
            if lost(&|node| placement.admits(node)) {
                sign.step(&mut share.placeable);
            }
            if was.is_open() {
                sign.step(&mut share.open);
            }
        }
        if let Some(zone) = filter.zone(was)
            && node.and_then(|node| filter.zone(node)) != Some(zone)
        {
            sign.step_key(&mut share.zones, zone);
        }
        if *share == Share::default() {
            self.0.remove(&failure.hold_end);
        }
    }

    pub(super) fn expire(&mut self, now: Timestamp) {
        self.0.retain(|&hold_end, _| hold_end > now);
    }

    /// Running sums of the shares, starting with the hold that ends last. `cpu` and `zones` are the
    /// current totals.
    pub(super) fn accumulate(
        &self,
        filter: &NodeFilter,
        cpu: Quantity,
        zones: &BTreeMap<String, u64>,
    ) -> Vec<Loss> {
        let mut losses = Vec::<Loss>::with_capacity(self.0.len());
        let (mut cpu_before, mut lost_zones) = (cpu, BTreeSet::new());
        for (&until, share) in self.0.iter().rev() {
            let later = |figure: fn(&Loss) -> u64| losses.last().map_or(0, figure);
            let resources = filter.resources.iter().enumerate().map(|(index, resource)| {
                let later = losses.last().and_then(|later| later.resources.get(index));
                share.amount(resource).plus(later.copied().unwrap_or_default())
            });
            cpu_before = cpu_before.plus(share.amount(CPU));
            lost_zones.extend(share.zones.keys().filter(|&zone| !zones.contains_key(zone)));
            losses.push(Loss {
                until,
                nodes: share.nodes + later(|loss| loss.nodes),
                cores: cpu_before.rounded_up() - cpu.rounded_up(),
                resources: resources.collect(),
                placeable: share.placeable + later(|loss| loss.placeable),
                open: share.open + later(|loss| loss.open),
                zones: lost_zones.len() as u64,
                hosts: share.hosts + later(|loss| loss.hosts),
            });
        }
        losses
    }
}

impl Share {
    fn amount(&self, resource: &str) -> Quantity {
        self.allocatable.get(resource).copied().unwrap_or_default()
    }

    fn sum(&mut self, sign: Sign, resource: &str, node: &SharedNode) {
        let mut sum = self.amount(resource);
        sign.sum(&mut sum, node.allocatable(resource).unwrap_or_default());
        if sum == Quantity::default() {
            self.allocatable.remove(resource);
        } else {
            self.allocatable.insert(resource.into(), sum);
        }
    }
}
