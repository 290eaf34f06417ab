//! A resize is on trial until it has reached every pod. If it stalls with pods lost, the previous values
//! go back.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{Key, Observation, Obstacle, Pods, Values};

const WAIT_IF_REFUSED: SignedDuration = SignedDuration::from_secs(5);
const WAIT_IF_MISSING: SignedDuration = SignedDuration::from_secs(30);

/// A write, and what it would leave behind.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Attempt {
    written: Values,
    /// What the template stated for those values, and for their requests or limits.
    before: Values,
    /// The pods that were available. `None` means all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    available: Option<u32>,
}

/// Each of `before` and `after` holds a request together with its limit, so that either is a valid state.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Trial {
    pub(super) before: Values,
    pub(super) after: Values,
    /// The pods that were available before. `None` means all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    available: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) stall: Option<Stall>,
    /// Whether the spec has been edited since. If this resize fails, the new spec still gets its try.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_outdated: bool,
}

/// Something keeps a new pod from running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Stall {
    kind: StallKind,
    since: Timestamp,
    /// Since when pods have been lost, with none starting or terminating.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    still_since: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum StallKind {
    Refused,
    Missing,
    Unschedulable,
}

/// A resize that was taken back. There is no other until the spec is edited.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Setback {
    pub(super) at: Timestamp,
    pub(super) cause: String,
    /// Whether a pin was tried by itself. Otherwise the formulas may be to blame, and a pin still applies.
    #[serde(default, rename = "ofPin", skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_of_pin: bool,
    /// Whether no pod had to stop for it, so that another try costs none.
    #[serde(default, rename = "inPlace", skip_serializing_if = "std::ops::Not::not")]
    pub(super) was_in_place: bool,
}

impl Attempt {
    pub(super) fn new(written: &Values, observation: &Observation<'_>) -> Self {
        Self {
            written: written.clone(),
            before: observation.workload.values.only(|key| holds_pair(written, key)),
            available: observation.pods.and_then(|pods| available_at_rest(pods, observation)),
        }
    }

    /// Whether the values have changed since, be it to what we wrote or to what admission made of it.
    pub(super) fn shows_in(&self, template: &Values) -> bool {
        template.only(|key| holds_pair(&self.written, key)) != self.before
    }
}

impl Trial {
    /// `template` is as the write left it. A resize that follows one still on trial would go back to
    /// the values before both.
    pub(super) fn new(earlier: Option<Self>, attempt: &Attempt, template: &Values) -> Option<Self> {
        let is_covered = |key: &Key| earlier.as_ref().is_some_and(|trial| trial.covers(key));
        let after = template.only(|key| is_covered(key) || holds_pair(&attempt.written, key));
        let mut before = attempt.before.only(|key| !is_covered(key));
        let available = earlier.as_ref().map_or(attempt.available, |trial| trial.available);
        before.extend(earlier.into_iter().flat_map(|trial| trial.before));
        (before != after).then_some(Self {
            before,
            after,
            available,
            stall: None,
            is_outdated: false,
        })
    }

    /// `None` once every pod has the size and runs, or someone else has changed the values.
    pub(super) fn follow(
        mut self,
        observation: &Observation<'_>,
        is_resizing: bool,
        now: Timestamp,
    ) -> Option<Self> {
        if observation.workload.values.only(|key| self.covers(key)) != self.after {
            return None;
        }
        let Some(pods) = observation.pods else { return Some(Self { stall: None, ..self }) };
        let has_lost_pods = pods.available < self.available.unwrap_or(u32::MAX).min(pods.wanted);
        let is_still = has_lost_pods && !pods.are_changing;
        self.stall = pods.obstacle.map(|obstacle| {
            let kind = StallKind::of(obstacle);
            let running = self.stall.filter(|stall| stall.kind == kind);
            let still_since = running.and_then(|stall| stall.still_since).unwrap_or(now);
            let since = running.map_or(now, |stall| stall.since);
            Stall { kind, since, still_since: is_still.then_some(still_since) }
        });
        // With no replicas, the size has yet to be tried.
        (has_lost_pods || is_resizing || pods.wanted == 0).then_some(self)
    }

    /// When the previous values go back, if the rollout stays as it is.
    pub(super) fn fails_at(&self, longest_stall: SignedDuration) -> Option<Timestamp> {
        let Stall { kind, since, still_since } = self.stall?;
        let still_since = still_since?;
        let wait = match kind {
            // A ReplicaSet doubles its pause after each refusal. Once a pod has gone and freed its
            // quota, the next attempt can be as far ahead as the first one is behind.
            StallKind::Refused => (WAIT_IF_REFUSED + still_since.duration_since(since))
                .min(Observation::LONGEST_STALL),
            StallKind::Missing => WAIT_IF_MISSING.min(longest_stall),
            StallKind::Unschedulable => longest_stall,
        };
        still_since.checked_add(wait).ok()
    }

    /// What it has set that differs from before.
    pub(super) fn tried(&self) -> Values {
        self.after.only(|key| self.before.get(key) != self.after.get(key))
    }

    pub(super) fn instants(&mut self) -> impl Iterator<Item = &mut Timestamp> {
        let stall = self.stall.iter_mut();
        stall.flat_map(|stall| stall.still_since.iter_mut().chain([&mut stall.since]))
    }

    fn covers(&self, key: &Key) -> bool {
        holds_pair(&self.before, key) || holds_pair(&self.after, key)
    }
}

impl StallKind {
    fn of(obstacle: Obstacle<'_>) -> Self {
        match obstacle {
            Obstacle::Refused(_) => Self::Refused,
            Obstacle::Missing => Self::Missing,
            Obstacle::Unschedulable(_) => Self::Unschedulable,
        }
    }
}

/// The pods that a workload would have kept without our write. `None` means all that it wants.
fn available_at_rest(pods: Pods<'_>, observation: &Observation<'_>) -> Option<u32> {
    let is_at_rest = match pods.obstacle {
        _ if pods.are_changing || pods.wanted == 0 => false,
        // The pod of a node that has just joined is missing for a moment, and new nodes are why we write.
        Some(Obstacle::Missing) => false,
        Some(_) => true,
        // A DaemonSet may not have counted those nodes yet.
        None => !observation.rolling_out && !observation.workload.strategy.is_per_node,
    };
    is_at_rest.then_some(pods.available)
}

/// Whether `values` has `key`, or the request or limit that belongs to it.
pub(super) fn holds_pair(values: &Values, key: &Key) -> bool {
    values.contains_key(key) || values.contains_key(&key.counterpart())
}
