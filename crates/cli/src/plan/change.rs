//! What the operator would do to a target, if the cluster stayed as it is until every wait was over.

use std::fmt::{self, Display};

use jiff::Timestamp;
use proportional_scaler_api::scaler;
use scaling_core::{
    ClusterSize, Now, Observation, Quantity, Window,
    resize::{self, Holdback, Key, Values},
};
use serde::Serialize;

use super::target::{Resized, Scaled};
use crate::rehearsal::Rehearsal;

/// Enough for a resizer to wait, grow, wait and shrink, with a contest or a setback in between.
const MOST_DECISIONS: usize = 16;
/// A cluster seldom outgrows a value by this factor, and a slip in a unit always does.
const STEEP_RISE: f64 = 10.0;

/// The fields are keys of `-o json`.
#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub(super) enum Change<'a> {
    Count {
        current: u32,
        desired: u32,
        /// The decision's explanation, if the count does not go to the recommendation.
        #[serde(skip)]
        hold: Option<String>,
    },
    Values {
        #[serde(skip)]
        policy: &'a resize::Policy,
        current: Values,
        desired: Values,
        restarts_pods: u32,
        #[serde(skip)]
        not_in_place: Option<&'static str>,
        #[serde(skip)]
        holdback: Option<Holdback>,
        /// Whether a value stays within its range, but not at its recommendation.
        #[serde(skip)]
        is_tolerated: bool,
        /// Why a quota keeps the values as they are, if one does.
        #[serde(skip)]
        over_quota: Option<String>,
    },
}

impl<'a> Change<'a> {
    pub(super) fn of_scaler(
        spec: &scaler::Spec,
        target: &Scaled,
        size: &ClusterSize,
        at: Timestamp,
    ) -> Self {
        let current = target.object.count().replicas();
        if target.is_ceded {
            return Self::Count { current, desired: current, hold: None };
        }
        // Windows and rates only delay a change. A tolerance or a disabled direction prevents it.
        let mut policy = spec.policy.clone();
        for rules in [&mut policy.behavior.up, &mut policy.behavior.down] {
            (rules.window, rules.policies) = (Window::default(), Vec::new());
        }
        let decision = policy.decide(observe(spec, target, size), None, at);
        let desired = decision.desired();
        let hold = (desired != decision.recommendation().replicas()).then(|| decision.to_string());
        Self::Count { current, desired, hold }
    }

    pub(super) fn of_resizer(
        policy: &'a resize::Policy,
        target: &Resized<'_>,
        size: &ClusterSize,
        at: Timestamp,
    ) -> Self {
        let (before, mut settled) = (target.resizer.workload(), target.resizer.clone());
        let Rest { is_written, over_quota } =
            if target.is_left_alone { Rest::default() } else { settle(&mut settled, size, at) };
        let recommendation = policy.recommend(size, before, at);
        let managed = recommendation.recommended();
        let holdback = before.strategy.holdback.filter(|_| is_written);
        let restarts_pods = match holdback {
            None if is_written => target.pods,
            Some(Holdback::Partition(ordinal)) => target.pods.saturating_sub(ordinal),
            None | Some(Holdback::Paused | Holdback::OnDelete) => 0,
        };
        let [current, desired] = [before, settled.workload()].map(|it| policy.current(it, at));
        let is_tolerated = (current.iter()).any(|(key, amount)| {
            !recommendation.misfits(key)
                && desired.get(key) == Some(amount)
                && managed.get(key) != Some(amount)
        });
        let not_in_place = target.not_in_place;
        Self::Values {
            policy,
            current,
            desired,
            restarts_pods,
            not_in_place,
            holdback,
            is_tolerated,
            over_quota,
        }
    }

    /// What takes the place of the recommendation's explanation, as it says more.
    pub(super) fn explanation(&self) -> Option<String> {
        match self {
            Self::Count { hold, .. } => hold.clone(),
            Self::Values { .. } => None,
        }
    }

    /// Why the target, or its pods, would not get the values that are recommended.
    pub(super) fn notes(&self) -> Vec<String> {
        let Self::Values { not_in_place, holdback, is_tolerated, .. } = self else {
            return Vec::new();
        };
        let tolerated = is_tolerated
            .then(|| "a value that is close enough to what is needed is left as it is".into());
        let mode = not_in_place.map(|cause| format!("updateMode acts as Rollout, as {cause}"));
        [tolerated, mode, holdback.map(|holdback| holdback.to_string())]
            .into_iter()
            .flatten()
            .collect()
    }

    pub(super) fn over_quota(&self) -> Option<String> {
        let Self::Values { over_quota, .. } = self else { return None };
        over_quota.clone()
    }

    pub(super) fn lowers(&self, key: &Key) -> bool {
        let Self::Values { current, desired, .. } = self else { return false };
        desired.get(key).is_some_and(|to| Some(to) < current.get(key))
    }

    /// A warning for each change that is too large to pass unseen.
    pub(super) fn leaps(&self) -> Vec<String> {
        const DEEP_CUT: &str = "is a cut of more than half";
        match self {
            Self::Count { current, desired, .. } => Vec::from_iter(
                (u64::from(*desired) * 2 < u64::from(*current))
                    .then(|| format!("{self} {DEEP_CUT}")),
            ),
            Self::Values { policy, current, desired, .. } => {
                let leap = |(key, from): (&Key, &Quantity)| {
                    let to = desired.get(key)?;
                    let verdict = match to.as_f64() / from.as_f64() {
                        ..0.5 => DEEP_CUT,
                        ratio if ratio > STEEP_RISE && ratio.is_finite() => {
                            "is more than ten times as much; check the formula's units"
                        }
                        _ => return None,
                    };
                    Some(format!("{} {from} -> {to} {verdict}", policy.label(key)))
                };
                current.iter().filter_map(leap).collect()
            }
        }
    }
}

pub(super) fn observe<'s>(
    spec: &scaler::Spec,
    target: &Scaled,
    size: &'s ClusterSize,
) -> Observation<'s> {
    let range = target.object.count().range(spec.target.count_field());
    Observation {
        range,
        running: target.object.running(),
        ..Observation::new(size, target.object.count().replicas())
    }
}

/// How a resizer has come to rest.
#[derive(Default)]
struct Rest {
    /// Whether it wrote the pod template.
    is_written: bool,
    over_quota: Option<String>,
}

/// Runs the resizer's timers out. The wall clock stands still, so that a pin does not end.
fn settle(resizer: &mut Rehearsal<'_>, size: &ClusterSize, at: Timestamp) -> Rest {
    let (mut now, mut rest) = (Now::from(at), Rest::default());
    for _ in 0..MOST_DECISIONS {
        let step = resizer.step(size, now, |decision, _| {
            rest.over_quota = (decision.waits_for_quota())
                .then(|| format!("the resize would wait: {}", decision.quota_demands()));
            decision.wake_at()
        });
        match step {
            (_, Some(write)) => rest.is_written |= write.restarts_pods(),
            (Some(wake_at), None) => now.steady = wake_at,
            (None, None) => break,
        }
    }
    rest
}

/// As `13 -> 2 replicas`, or `cpu 100m, memory 200Mi -> 535Mi, restarts 3 pods`.
impl Display for Change<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plural = |count: u32| if count == 1 { "" } else { "s" };
        match *self {
            Self::Count { current, desired, .. } if current == desired => {
                write!(f, "{current} replica{}, no change", plural(current))
            }
            Self::Count { current, desired, .. } => {
                write!(f, "{current} -> {desired} replica{}", plural(desired))
            }
            Self::Values { policy, ref current, ref desired, restarts_pods, .. } => {
                for (key, to) in desired.iter() {
                    match (policy.label(key), current.get(key)) {
                        (label, Some(from)) if from == to => write!(f, "{label} {to}, ")?,
                        (label, Some(from)) => write!(f, "{label} {from} -> {to}, ")?,
                        (label, None) => write!(f, "{label} none -> {to}, ")?,
                    }
                }
                match restarts_pods {
                    0 if current == desired => f.write_str("no change"),
                    0 => f.write_str("restarts no pod"),
                    pods => write!(f, "restarts {pods} pod{}", plural(pods)),
                }
            }
        }
    }
}
