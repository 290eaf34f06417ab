//! The one place where conditions are made.

use jiff::Timestamp;
use proportional_scaler_api::{Condition, Readiness};
use scaling_core::LimitReason;

use super::{
    ready::{READY, Ready},
    urgency::Urgency,
};
use crate::clock::whole_second_before;

const SCALING_LIMITED: &str = "ScalingLimited";
const STALLED: &str = "Stalled";

/// `limit` is set once there is a result: what limits it, if anything, and the message to give.
pub(super) fn conditions(
    ready: &Ready,
    limit: Option<(Option<LimitReason>, &str)>,
    generation: i64,
    previous: &[Condition],
    now: Timestamp,
) -> Vec<Condition> {
    let condition = |type_: &str, holds: bool, reason: &str, message: &str| {
        let status = if holds { "True" } else { "False" };
        let unchanged = previous.iter().find(|it| it.type_ == type_ && it.status == status);
        Condition {
            type_: type_.into(),
            status: status.into(),
            reason: reason.into(),
            message: message.into(),
            last_transition_time: unchanged
                .map_or_else(|| whole_second_before(now), |it| it.last_transition_time),
            observed_generation: generation,
        }
    };
    let Ready { reason, message } = ready;
    let limited = limit.map(|(limit, message)| {
        let reason = limit.map_or("DesiredWithinRange", LimitReason::as_str);
        condition(SCALING_LIMITED, limit.is_some(), reason, message)
    });
    let stalled = (*reason == Readiness::InvalidSpec)
        .then(|| condition(STALLED, true, reason.as_str(), message));
    let ready = condition(READY, reason.is_ready(), reason.as_str(), message);
    [ready].into_iter().chain(limited).chain(stalled).collect()
}

/// A count as a status holds it.
pub(crate) fn figure(count: u64) -> i64 {
    i64::try_from(count).unwrap_or(i64::MAX)
}

/// How soon a change from the conditions `before` to those `after` must be written.
pub(super) fn urgency_of_conditions(before: &[Condition], after: &[Condition]) -> Urgency {
    fn ready(conditions: &[Condition]) -> Option<(&str, &str)> {
        conditions.iter().find(|it| it.type_ == READY).map(|it| (&*it.reason, &*it.message))
    }
    fn reasons(conditions: &[Condition]) -> impl Iterator<Item = (&str, &str)> {
        conditions.iter().map(|it| (&*it.type_, &*it.reason))
    }
    match (ready(before), ready(after)) {
        (Some(old), Some(new)) if old.0 == new.0 => {
            // The message of `PodsUnavailable` quotes the number of available pods, so a change in it is
            // only a change of figures.
            let is_reworded = old.1 != new.1 && new.0 != Readiness::PodsUnavailable.as_str();
            let differs = is_reworded || reasons(before).ne(reasons(after));
            if differs { Urgency::Routine } else { Urgency::Figures }
        }
        _ => Urgency::Prompt,
    }
}
