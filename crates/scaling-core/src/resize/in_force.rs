//! What the history makes of a pod template: the size in force, and the factors from OOM kills.

use std::mem;

use jiff::Timestamp;

use super::{
    History, Key, OnOomKill, Override, PerValue, Pod, Policy, Values, Verdict, Workload,
    history::Shortage,
    sizing::{Sizing, Stage},
};
use crate::{ClusterSize, Quantity};

/// A container that was killed for passing its memory limit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kill {
    /// The container's memory limit.
    pub key: Key,
    /// The amount that it had.
    pub limit: Quantity,
    /// When, on its node's clock.
    pub at: Timestamp,
}

impl History {
    /// Takes in the target's template, and returns the workload to decide on. `in_place` has the pods,
    /// if they are resized in place. Without a history, the size then starts as the highest among them
    /// and the template.
    pub fn follow(
        &mut self,
        policy: &Policy,
        template: &Workload,
        in_place: Option<&[&Pod]>,
    ) -> Workload {
        *self = Self::of(Some(mem::take(self)), template);
        self.kills.forget_edited(policy);
        let is_new = self.memory.values.is_empty();
        if in_place.is_some() {
            self.sizing.get_or_insert_default();
        }
        if let Some(sizing) = &mut self.sizing {
            let named = policy.containers();
            sizing.keep_to(|key| named.contains(&key.container));
            // While the resizer was not at work, or the template has the size, any edit of it wins.
            if is_new || in_place.is_none() && sizing.stage == Stage::RolledOut {
                sizing.follow(template, |_| false);
            }
            sizing.follow(template, |key| policy.manages(key));
            for pod in in_place.filter(|_| is_new).unwrap_or_default() {
                sizing.raise_to(&pod.values().only(|key| policy.manages(key)), template);
            }
        }
        self.sizing.take_if(|sizing| in_place.is_none() && sizing.is_needless());
        self.in_force(policy, template)
    }

    /// The workload as a resizer that does not write sees it: any edit of a value in the template ends
    /// our amount for it.
    pub fn in_force(&self, policy: &Policy, template: &Workload) -> Workload {
        Workload { oom_factors: self.kills.factors(policy), ..self.sized(template) }
    }

    /// What running pods are resized to. It is empty if they are not resized in place.
    pub fn size_for_pods(&self, template: &Workload) -> Values {
        self.sizing.as_ref().map(|sizing| sizing.for_pods(template)).unwrap_or_default()
    }

    /// Where a new pod is to differ from the template that was last [followed](Self::follow).
    pub fn overrides(&self, policy: &Policy, template: &Workload) -> PerValue<Override> {
        let overrides = |sizing: &Sizing| sizing.overrides(template, |key| policy.manages(key));
        self.sizing.as_ref().map(overrides).unwrap_or_default()
    }

    /// When the latest kill that was seen happened. `None` until the pods have first been watched.
    pub fn kills_seen_up_to(&self) -> Option<Timestamp> {
        self.kills.seen_up_to
    }

    /// Remembers that the kills up to this time have been seen.
    pub fn note_kills_seen(&mut self, up_to: Timestamp) {
        self.kills.seen_up_to = self.kills.seen_up_to.max(Some(up_to));
    }

    /// Learns from a kill. `size` is `None` if the cluster is not fully counted, and `now` is on the
    /// wall clock. The workload to decide on may change, so [follow](Self::follow) it again.
    pub fn note_kill(
        &mut self,
        Kill { key, limit, .. }: &Kill,
        policy: &Policy,
        (size, template): (Option<&ClusterSize>, &Workload),
        now: Timestamp,
    ) -> Verdict {
        // Whatever the formula says, these pods have nothing to spare.
        self.memory.surplus = None;
        let workload = self.in_force(policy, template);
        let Some(size) = size else { return Verdict::Uncounted };
        let recommendation = policy.recommend(size, &workload, now);
        let Some(before) = recommendation.amounts.get(key).filter(|_| !recommendation.no_nodes())
        else {
            return Verdict::Uncounted;
        };
        if self.setback.as_ref().is_some_and(|setback| !setback.was_in_place) {
            return Verdict::TakenBack;
        } else if *limit < before.needed {
            // If the value is too low, the wait to grow ends.
            self.memory
                .values
                .entry(key.clone())
                .and_modify(|it| it.short = Some(Shortage::Urgent));
            return Verdict::BelowNeeded(before.needed);
        } else if before.is_pinned {
            return Verdict::Pinned;
        } else if policy.on_oom_kill == OnOomKill::Report {
            return Verdict::Reported;
        }

        // In place, another try costs no pod.
        self.setback = None;
        let request = key.counterpart();
        let is_equal = workload.effective(&request) == workload.effective(key);
        for key in is_equal.then_some(&request).into_iter().chain([key]) {
            self.kills.raise(key, *limit, policy, size);
        }
        let workload = self.in_force(policy, template);
        let after = policy.recommend(size, &workload, now).amounts[key];
        let raised = after.grown(self.kills.due.get(key).copied());
        if raised > *limit && after.block.is_none() {
            Verdict::Raised(raised)
        } else {
            Verdict::Bounded
        }
    }
}
