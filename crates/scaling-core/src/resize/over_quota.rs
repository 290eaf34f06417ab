//! When a resize waits for room in a quota, and how much room one that is under way still needs.

use super::{
    Decision, Growth, Observation, Obstacle, Order, Workload, Write, hold::Hold, replacement::Way,
};
use crate::Direction;

impl Decision<'_> {
    /// Whether a quota would refuse a pod of the size in force, even in place of one that has stopped.
    pub fn is_over_quota(&self) -> bool {
        self.observation.workload.is_over_quota()
    }

    /// Whether a resize is due, but waits until a quota would admit its pods.
    pub fn waits_for_quota(&self) -> bool {
        !self.quota_refusals.is_empty()
    }

    /// What other resizes have to leave of the quotas, for this write and for a resize that has yet to
    /// reach every pod. Pods that have grown already count twice until then.
    pub fn reservation(&self) -> Growth {
        let workload = self.observation.workload;
        let is_at_rest = self.write().is_none() && self.history.trial.is_none();
        if is_at_rest || workload.quotas.is_empty() || workload.strategy.holdback.is_some() {
            return Growth::default();
        }
        let (before, stopped) = (self.before_the_trial(), self.most_pods_stopped());
        match self.write() {
            Some(write) => resized(workload, write).growth_since(&before, stopped),
            None => workload.growth_since(&before, stopped),
        }
    }

    pub(super) fn unless_a_quota_refuses(&mut self, write: Write) -> Option<Write> {
        let workload = self.observation.workload;
        if workload.quotas.is_empty() || workload.replicas == 0 || write.takes_back().is_some() {
            return Some(write);
        }
        let has_way_back = || !write.restarts_pods() || !self.is_over_quota();
        if self.is_worth_a_try(&write) && has_way_back() {
            return Some(write);
        }
        let order = workload.strategy.leanest_order(workload.replicas);
        let way = if write.restarts_pods() { Way::Rollout(order) } else { Way::InPlace };
        self.quota_refusals = resized(workload, &write).refusals_in_place_of(workload, way);
        let hold = self.waits_for_quota().then_some(Hold::Quota(write.direction));
        self.holds.splice(..0, hold);
        hold.is_none().then_some(write)
    }

    fn is_worth_a_try(&self, write: &Write) -> bool {
        let Observation { pods, rolling_out, .. } = self.observation;
        // In these two cases the pods are not at the template's size, so the sums would be wrong.
        let corrects = write.restores() || rolling_out && write.direction == Direction::Down;
        // Where every pod is in an OOM loop, even a few with a higher limit are a gain.
        let raises_a_memory_limit = (write.values().iter())
            .any(|(key, &amount)| key.is_memory_limit() && self.found(key) < Some(amount));
        corrects || raises_a_memory_limit && pods.is_some_and(|pods| pods.available == 0)
    }

    /// Whether a quota keeps out the pods of our shrink, as others have taken the room. Going back would
    /// stop the rest for larger ones.
    pub(super) fn would_going_back_need_more(&self) -> bool {
        let Observation { workload, pods, .. } = self.observation;
        matches!(pods.and_then(|it| it.obstacle), Some(Obstacle::Refused(_) | Obstacle::Missing))
            && workload.leaves_less_room_for(&self.before_the_trial())
    }

    /// The quota may show that a pod has stopped before the workload's status does, so one always counts.
    fn most_pods_stopped(&self) -> u32 {
        let Observation { workload, pods, .. } = self.observation;
        let is_under_way = self.history.trial.is_some() && self.is_rolled_out();
        let unavailable = pods.map_or(0, |pods| pods.wanted.saturating_sub(pods.available));
        match workload.strategy.leanest_order(workload.replicas) {
            _ if !is_under_way && !self.write().is_some_and(Write::restarts_pods) => 0,
            Order::OneStartsFirst { .. } => 0,
            Order::OneStopsFirst => unavailable.max(1).min(workload.replicas),
            Order::AllStopFirst => workload.replicas,
        }
    }

    fn before_the_trial(&self) -> Workload {
        let mut before = self.observation.workload.clone();
        if let Some(trial) = &self.history.trial {
            before.values.retain(|key, _| !trial.after.contains_key(key));
            before.values.extend(trial.before.clone());
        }
        before
    }
}

fn resized(workload: &Workload, write: &Write) -> Workload {
    let mut resized = workload.clone();
    write.apply_to_size(&mut resized.values);
    resized
}
