//! Steps 2 and 3: the count that suits the cluster.

use jiff::Timestamp;

use crate::{
    Excluded, LimitReason, MAX_REPLICAS, Observation, Policy, Stale,
    bounds::{Bounds, Timed},
    formula::round_up,
};

/// The count for a cluster size before any damping. It displays as its explanation.
#[derive(Clone, Debug)]
pub struct Recommendation<'a> {
    pub(crate) policy: &'a Policy,
    pub(crate) observation: Observation<'a>,
    pub(crate) timed: Timed<'a>,
    pub(crate) bounds: Bounds<'a>,
    pub(crate) demand: f64,
    replicas: u32,
}

/// Zero nodes where the spec does not expect that. The cause is more often an outdated label in a
/// selector than an empty node pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoNodes {
    /// No node counts, so the replicas are kept.
    Counted,
    /// Nodes count, but none has the resource that the formula rests on, so the replicas are kept.
    WithResource,
    /// No node is placeable, so the placement limit is off.
    Placeable,
}

impl Policy {
    /// The recommendation for a target, within its range and given the pods that it runs.
    pub fn recommend<'a>(
        &'a self,
        observation: Observation<'a>,
        now: Timestamp,
    ) -> Recommendation<'a> {
        Recommendation::new(self, Timed::new(self, now), observation)
    }
}

impl<'a> Recommendation<'a> {
    pub(crate) fn new(policy: &'a Policy, timed: Timed<'a>, observation: Observation<'a>) -> Self {
        let demand = policy.formula.demand(observation.size, 1.0);
        let bounds = Bounds::new(policy, &timed, &observation);
        let replicas = bounds.apply(round_up(demand));
        Self { policy, observation, timed, bounds, demand, replicas }
    }

    /// The recommended count.
    pub fn replicas(&self) -> u32 {
        self.replicas
    }

    /// The kind of bound that decided the count, if one did.
    pub fn limit(&self) -> Option<LimitReason> {
        if self.is_pinned() {
            return Some(LimitReason::Pinned);
        }
        match self.bounds.acting_on(round_up(self.demand)).last() {
            Some(bound) => bound.source.reason(),
            None => self.saturates().then_some(LimitReason::Maximum),
        }
    }

    /// The next start or end of a schedule, or the end of the pin.
    pub fn wake_at(&self) -> Option<Timestamp> {
        self.timed.next_edge
    }

    /// Whether the cluster looks empty where the spec does not expect it.
    pub fn no_nodes(&self) -> Option<NoNodes> {
        let (size, Policy { formula, allow_empty, .. }) = (self.observation.size, self.policy);
        let is_expected = *allow_empty || formula.expects_no_nodes() || self.precedes_nodes();
        if size.nodes == 0 && formula.uses_nodes() {
            return (!is_expected).then_some(NoNodes::Counted);
        }
        if !is_expected && formula.rests_on_missing_resource(size) {
            return Some(NoNodes::WithResource);
        }
        (size.placeable == Some(0)).then_some(NoNodes::Placeable)
    }

    /// Node and resource of a figure that the formula needs and that could not be read.
    pub fn unreadable(&self) -> Option<&'a (String, String)> {
        self.observation.size.unreadable.iter().find(|(_, resource)| {
            self.policy.formula.dimensions().any(|d| d.resource() == Some(resource))
        })
    }

    /// An input that the formula needs and the size lacks. If there is one, the recommended count
    /// is what the other terms call for, and so may be too low.
    pub fn uncounted_input(&self) -> Option<&'a str> {
        self.policy.formula.uncounted_input(self.observation.size)
    }

    /// While there is a pin, what the count would be without it, if that is known.
    pub fn unpinned(&self) -> Option<u32> {
        let is_known =
            self.is_pinned() && !self.precedes_nodes() && self.uncounted_input().is_none();
        is_known
            .then(|| Self::new(self.policy, self.timed.without_pin(), self.observation).replicas)
    }

    /// Whether the cluster looks so empty that the recommendation says nothing.
    pub(crate) fn is_empty(&self) -> bool {
        matches!(self.no_nodes(), Some(NoNodes::Counted | NoNodes::WithResource))
    }

    /// What the same policy recommends at the same instant for another observation.
    pub(crate) fn for_other<'b>(&self, observation: Observation<'b>) -> Recommendation<'b>
    where
        'a: 'b,
    {
        Recommendation::new(self.policy, self.timed, observation)
    }

    pub(crate) fn is_pinned(&self) -> bool {
        self.timed.pin.is_some()
    }

    /// Whether this is a pin that is applied before any node has been listed.
    pub(crate) fn precedes_nodes(&self) -> bool {
        let Observation { size, stale, .. } = self.observation;
        self.is_pinned()
            && stale.contains(&Stale::Nodes)
            && size.nodes == 0
            && size.excluded == Excluded::default()
    }

    pub(crate) fn saturates(&self) -> bool {
        self.demand > MAX_REPLICAS.into()
    }
}
