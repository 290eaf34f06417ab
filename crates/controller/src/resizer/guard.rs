//! What a resizer publishes for the guard's admission policies.

use proportional_scaler_api::resizer::{Guard, GuardedValue, Status};
use scaling_core::resize::{Key, Values, Workload};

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
        let known = stored.current.clone().filter(|_| stored.history.is_some());
        Self { published: stored.guard.clone(), known: known.unwrap_or_default() }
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

    pub(super) fn publish(&mut self, floors: Values, workload: &Workload) {
        let earlier = self.published.take().map(|guard| guard.values).unwrap_or_default();
        let values = floors.into_iter().map(|(key, floor)| {
            let foreign = workload.values.get(&key).filter(|&it| self.known.get(&key) != Some(it));
            let Key { container, field, resource } = key;
            let is_same = |it: &&GuardedValue| {
                (&it.container, it.field, it.resource) == (&container, field, resource)
            };
            let declared = foreign.copied().or_else(|| earlier.iter().find(is_same)?.declared);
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
