//! The other side of a contest over requests and limits. Each round of such a fight is two rollouts,
//! so we correct only once an hour, unless the other writer has changed its mind.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::Values;
use crate::ContestRules;

const HOUR: SignedDuration = SignedDuration::from_hours(1);
pub(super) const RULES: ContestRules = ContestRules { period: HOUR, pause: HOUR };
/// Another autoscaler sets something new each time, and must not get a rollout for each.
const EARLY_CORRECTIONS_IN_AN_HOUR: usize = 3;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Rival {
    /// The managed values as the other writer last left them.
    #[serde(skip_serializing_if = "Option::is_none")]
    values: Option<Values>,
    /// When something new ended the pause, within the last hour.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) early_corrections: Vec<Timestamp>,
}

impl Rival {
    pub(super) fn is_unknown(&self) -> bool {
        *self == Self::default()
    }

    /// Notes what the other writer has set, and returns whether it differs from the last time.
    pub(super) fn sets_something_new(&mut self, values: Values) -> bool {
        let is_new = self.values.as_ref().is_some_and(|last| *last != values);
        self.values = Some(values);
        is_new
    }

    /// Returns whether another early correction is allowed, and counts it.
    pub(super) fn allow_early_correction(&mut self, now: Timestamp) -> bool {
        self.early_corrections.retain(|&at| now.duration_since(at) < HOUR);
        let is_allowed = self.early_corrections.len() < EARLY_CORRECTIONS_IN_AN_HOUR;
        self.early_corrections.extend(is_allowed.then_some(now));
        is_allowed
    }
}
