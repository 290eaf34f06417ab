//! When a resize waits for room in a quota, and how much room one that is under way still needs.

use super::{Decision, Growth, Observation, Workload, Write, hold::Hold, replacement::Way};
use crate::Direction;

impl Decision<'_> {
    /// Whether a quota would refuse a pod of the size in force, even in place of one that has stopped.
    pub fn is_over_quota(&self) -> bool {
        self.observation.workload.is_over_quota()
    }

    /// Whether a resize is due, but waits until a quota would admit its pods.
    pub fn waits_for_quota(&self) -> bool {
        self.quota_refusal.is_some()
    }

    /// What other resizes have to leave of the quotas, for this write and for a resize that has yet to
    /// reach every pod. Pods that have grown already count twice until then.
    pub fn reservation(&self) -> Growth {
        let workload = self.observation.workload;
        if workload.quotas.is_empty() || workload.strategy.holdback.is_some() {
            return Growth::default();
        }
        let mut before = workload.clone();
        if let Some(trial) = &self.history.trial {
            before.values.retain(|key, _| !trial.after.contains_key(key));
            before.values.extend(trial.before.clone());
        }
        match self.write() {
            Some(write) => resized(workload, write).growth_since(&before),
            None => workload.growth_since(&before),
        }
    }

    pub(super) fn unless_a_quota_refuses(&mut self, write: Write) -> Option<Write> {
        let workload = self.observation.workload;
        let has_no_way_back = write.restarts_pods() && self.is_over_quota();
        let is_worth_a_try = self.is_worth_a_try(&write) && !has_no_way_back;
        if is_worth_a_try || write.takes_back().is_some() || workload.replicas == 0 {
            return Some(write);
        }
        let way = if write.restarts_pods() { workload.way_of_a_rollout() } else { Way::InPlace };
        self.quota_refusal = resized(workload, &write).refusal_in_place_of(workload, way);
        let hold = self.waits_for_quota().then_some(Hold::Quota(write.direction));
        self.holds.splice(..0, hold);
        hold.is_none().then_some(write)
    }

    fn is_worth_a_try(&self, write: &Write) -> bool {
        let Observation { pods, rolling_out, .. } = self.observation;
        // In these two cases the pods are not at the template's size, so the sums would be wrong.
        let corrects = write.restores() || rolling_out && write.direction == Direction::Down;
        corrects || pods.is_some_and(|pods| pods.available == 0)
    }
}

fn resized(workload: &Workload, write: &Write) -> Workload {
    let mut resized = workload.clone();
    resized.values.retain(|key, _| !write.removals().contains(key));
    resized.values.extend(write.values().clone());
    resized
}
