//! An OOM kill means that a formula is too low. A factor on it keeps the crash from coming back with the
//! next shrink.

use std::fmt::{self, Display, Formatter};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Factor, Key, PerValue, Policy, Values, amounts::Amounts};
use crate::{ClusterSize, Quantity};

/// What the limit that was killed is raised by.
const RAISE: Factor = Factor::from_percent(150);
/// With much headroom, the killed limit would still be within the range that is left alone. So *needed*
/// passes it by at least this.
const RAISE_OF_NEEDED: Factor = Factor::from_percent(120);

/// What an OOM kill has led to. It displays as the end of a sentence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The limit is to go to this amount.
    Raised(Quantity),
    /// The limit was below this *needed* amount, so the formula is not to blame.
    BelowNeeded(Quantity),
    /// A bound, or the highest factor, allows no more.
    Bounded,
    /// The last resize was taken back, and the next has to wait.
    TakenBack,
    /// A pin sets the limit.
    Pinned,
    /// The spec asks for no more than a report.
    Reported,
    /// The cluster's size is not known, and so neither is what the formula gives.
    Uncounted,
}

/// A part of the stored history.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Kills {
    #[serde(skip_serializing_if = "PerValue::is_empty")]
    factors: PerValue<Learnt>,
    /// When the latest kill that we have seen happened, on its node's clock.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) seen_up_to: Option<Timestamp>,
    /// What the next resize sets, in place of *recommended*.
    #[serde(skip)]
    pub(super) due: Values,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Learnt {
    millionths: Factor,
    /// The formula that was too low. An edit of it ends the factor.
    of: String,
}

impl Display for Verdict {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Raised(limit) => {
                write!(f, "the formula is too low, so the limit goes to {limit}")
            }
            Self::BelowNeeded(needed) => write!(f, "it has yet to get the {needed} that is needed"),
            Self::Bounded => write!(
                f,
                "the limit cannot be raised further, as a bound or the highest factor of {} is \
                 reached; raise the formula or its max",
                Factor::HIGHEST
            ),
            Self::TakenBack => {
                f.write_str("the limit cannot rise yet, as the last resize was taken back")
            }
            Self::Pinned => f.write_str("spec.pin sets that limit; raise it there"),
            Self::Reported => f.write_str("onOOMKill is Report, so raise the formula yourself"),
            Self::Uncounted => f.write_str("the limit is not raised until the cluster is counted"),
        }
    }
}

impl Kills {
    pub(super) fn is_empty(&self) -> bool {
        self.factors.is_empty() && self.seen_up_to.is_none()
    }

    /// Those that are still about the policy's formulas.
    pub(super) fn factors(&self, policy: &Policy) -> PerValue<Factor> {
        let standing = self.factors.iter().filter(|(key, learnt)| learnt.is_of(key, policy));
        standing.map(|(key, learnt)| (key.clone(), learnt.millionths)).collect()
    }

    pub(super) fn forget_edited(&mut self, policy: &Policy) {
        self.factors.retain(|key, learnt| learnt.is_of(key, policy));
    }

    /// Without what depends on the pods that were watched.
    pub(super) fn lasting(&self) -> Self {
        Self { factors: self.factors.clone(), ..Self::default() }
    }

    /// Raises the formula of `key` past an amount that was too low.
    pub(super) fn raise(
        &mut self,
        key: &Key,
        too_low: Quantity,
        policy: &Policy,
        size: &ClusterSize,
    ) {
        let Some(formula) = policy.formulas.get(key) else { return };
        let plain = Amounts::at_least_min(formula, key.resource, size, policy.headroom);
        let [to, needed] = [RAISE, RAISE_OF_NEEDED].map(|it| it.apply(too_low));
        let factor = (Factor::between(plain.recommended, to))
            .max(Factor::between(plain.needed, needed))
            .max(self.factors.get(key).map_or(Factor::ONE, |learnt| learnt.millionths));
        if factor > Factor::ONE {
            self.factors.insert(key.clone(), Learnt { millionths: factor, of: formula.slope() });
        }
        self.due.insert(key.clone(), to);
    }
}

impl Learnt {
    fn is_of(&self, key: &Key, policy: &Policy) -> bool {
        policy.formulas.get(key).is_some_and(|formula| formula.slope() == self.of)
    }
}
