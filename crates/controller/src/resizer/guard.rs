//! What a resizer publishes for the guard's admission policies.

use proportional_scaler_api::resizer::{Guard, GuardedValue, Status};
use scaling_core::{
    Quantity,
    resize::{Decision, Key, Values, Workload},
};

use crate::target::Facts;

#[derive(Default)]
pub(super) struct Floors {
    /// It stands while we cannot decide for lack of facts, so that an outage does not turn the policies
    /// off.
    pub(super) published: Option<Guard>,
    /// The values as we last saw or wrote them. Any other amount is someone else's.
    known: Values,
}

impl Floors {
    /// Goes on from the status that the last leader left.
    pub(super) fn inherit(stored: &Status) -> Self {
        let mut known =
            stored.current.clone().filter(|_| stored.history.is_some()).unwrap_or_default();
        // Where pods are resized in place, the template does not have the size in force.
        let values = stored.new_pods.iter().flat_map(|new_pods| &new_pods.values);
        for value in values.filter(|value| Some(value.amount) != value.template) {
            known.extend(value.template.map(|amount| (value.key(), amount)));
        }
        Self { published: stored.guard.clone(), known }
    }

    pub(super) fn observe(&mut self, facts: &Facts) {
        let is_the_same = |guard: &Guard| match &facts.record {
            Some(record) => *record.count.uid == guard.uid,
            None => facts.stale_target().is_some(),
        };
        if self.published.as_ref().is_some_and(|it| !facts.guard.is_installed() || !is_the_same(it))
        {
            *self = Self::default();
        }
    }

    /// `workload` is the template. `is_stuck` says that new pods are refused, or find no node.
    pub(super) fn publish(&mut self, decision: &Decision<'_>, workload: &Workload, is_stuck: bool) {
        let recommended = decision.recommendation().recommended();
        let earlier = self.published.take().map(|guard| guard.values).unwrap_or_default();
        let values = decision.floors().into_iter().map(|(key, floor)| {
            let found = workload.values.get(&key).copied();
            let foreign = found.filter(|it| self.known.get(&key) != Some(it));
            let is_raised = found > recommended.get(&key).copied();
            let Key { container, field, resource } = key;
            let is_same = |it: &&GuardedValue| {
                (&it.container, it.field, it.resource) == (&container, field, resource)
            };
            let declared = foreign.or_else(|| earlier.iter().find(is_same)?.declared);
            // Another writer's raise may be why, as with 200Gi for 200Mi, and its rollback must get through.
            let floor = if is_stuck && is_raised && declared == found {
                Quantity::default()
            } else {
                floor
            };
            GuardedValue { container, field, resource, floor, declared }
        });
        self.published = Some(Guard { uid: workload.uid.clone(), values: values.collect() });
        self.note_values(workload);
    }

    /// Takes a workload's values as known, as they are after a write of ours.
    pub(super) fn note_values(&mut self, workload: &Workload) {
        self.known.clone_from(&workload.values);
    }
}
