//! The three amounts of each value, before any timer.

use jiff::Timestamp;

use super::{Key, PerValue, Pin, Policy, Values, Workload, amounts::Amounts, bounds};
use crate::{ClusterSize, Dimension, Direction, LimitReason, Quantity};

/// The amounts for a cluster size, before any timer. It displays as its explanation.
#[derive(Clone, Debug)]
pub struct Recommendation<'a> {
    pub(super) policy: &'a Policy,
    pub(super) size: &'a ClusterSize,
    pub(super) workload: &'a Workload,
    /// The pin, while it lasts.
    pub(super) pin: Option<&'a Pin>,
    pub(super) amounts: PerValue<Amounts<'a>>,
}

impl Policy {
    /// What the formulas and the pin give, kept to sizes at which the workload's pods can run.
    /// `now` is on the wall clock.
    pub fn recommend<'a>(
        &'a self,
        size: &'a ClusterSize,
        workload: &'a Workload,
        now: Timestamp,
    ) -> Recommendation<'a> {
        let pin = self.pin_at(now);
        let pinned = (pin.iter().flat_map(|pin| pin.values.iter()))
            .map(|(key, &amount)| (key.clone(), Amounts::pinned(key.resource.round_up(amount))));
        let wanted = self.by_formula(size, workload).chain(pinned).collect();
        let amounts = bounds::apply(wanted, self, size, workload);
        Recommendation { policy: self, size, workload, pin, amounts }
    }

    fn by_formula<'a>(
        &self,
        size: &ClusterSize,
        workload: &Workload,
    ) -> impl Iterator<Item = (Key, Amounts<'a>)> {
        self.formulas.iter().map(move |(key, formula)| {
            let oom = workload.oom_factors.get(key).copied();
            (key.clone(), Amounts::of(formula, key.resource, (size, self.headroom), oom))
        })
    }
}

impl Recommendation<'_> {
    /// The amounts for the cluster as it is. A pin does not hide what a formula gives.
    pub fn needed(&self) -> Values {
        let mut needed = self.pick(|amounts| amounts.needed);
        if let Some(pin) = self.pin {
            let hidden = self.policy.by_formula(self.size, self.workload);
            let hidden = hidden.filter(|(key, _)| pin.values.contains_key(key));
            needed.extend(hidden.map(|(key, amounts)| (key, amounts.needed)));
        }
        needed
    }

    /// The amounts with headroom, or those of the pin. These are what a write sets.
    pub fn recommended(&self) -> Values {
        self.pick(|amounts| amounts.recommended)
    }

    /// The amounts with headroom twice over. Anything higher is lowered in time.
    pub fn most(&self) -> Values {
        self.pick(|amounts| amounts.most)
    }

    /// Whether a value is managed, and a new pod does not get it from its needed amount to its most.
    pub fn misfits(&self, key: &Key) -> bool {
        self.amounts.get(key).is_some_and(|amounts| !amounts.admit(self.workload.effective(key)))
    }

    /// The kind of bound that decided an amount, if one did. The pin is named first, and a maximum
    /// before a minimum.
    pub fn limit(&self) -> Option<LimitReason> {
        let moved = |way| {
            let mut moves = self.amounts.values().filter_map(|amounts| amounts.moved);
            moves.any(|(direction, _)| direction == way)
        };
        if self.pin.is_some() {
            Some(LimitReason::Pinned)
        } else if moved(Direction::Down) || self.amounts.values().any(|it| it.block.is_some()) {
            Some(LimitReason::Maximum)
        } else {
            moved(Direction::Up).then_some(LimitReason::Minimum)
        }
    }

    /// Whether no node counts although the spec expects some, or only virtual ones where it counts
    /// cores. The cause is more often an outdated label in a selector than an empty node pool.
    pub fn no_nodes(&self) -> bool {
        let (size, dimensions) = (self.size, self.policy.dimensions());
        let is_empty = if dimensions.contains(&Dimension::Nodes) {
            size.nodes == 0
        } else {
            dimensions.contains(&Dimension::Cores) && size.nodes == size.virtual_nodes
        };
        is_empty && !self.policy.allow_empty
    }

    /// Node and resource of a figure that a formula needs and that could not be read.
    pub fn unreadable(&self) -> Option<&(String, String)> {
        self.size.unreadable.iter().find(|(_, resource)| {
            self.policy.dimensions().iter().any(|d| d.resource() == Some(resource))
        })
    }

    /// An input that a formula reads and that has not been counted. Its term is then 0, so the amounts
    /// are the least that they could be.
    pub(super) fn uncounted_input(&self) -> Option<&str> {
        let dimensions = self.policy.formulas.values().flat_map(|formula| formula.dimensions());
        dimensions.filter_map(Dimension::input).find(|&name| !self.size.inputs.contains_key(name))
    }

    fn pick(&self, amount: impl Fn(&Amounts<'_>) -> Quantity) -> Values {
        self.amounts.iter().map(|(key, amounts)| (key.clone(), amount(amounts))).collect()
    }
}
