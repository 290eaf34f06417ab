//! What OOM kills have added to a formula.

use std::fmt::{self, Display, Formatter};

use serde::{Deserialize, Serialize};

use crate::Quantity;

const MILLION: u32 = 1_000_000;

/// What a formula's amounts are multiplied by, from 1 to 4.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "u32")]
pub struct Factor(u32);

impl Factor {
    pub(super) const ONE: Self = Self(MILLION);
    pub(super) const HIGHEST: Self = Self(4 * MILLION);

    pub(super) const fn from_percent(percent: u32) -> Self {
        Self(percent * (MILLION / 100))
    }

    /// Rounded up to whole mebibytes.
    pub(super) fn apply(self, amount: Quantity) -> Quantity {
        let nanos = amount.times(self.0.into()).nanos / u128::from(MILLION);
        Quantity { nanos }.next_multiple_of(Quantity::MEBI)
    }

    /// Rounded down, so that [`Self::apply`] turns `from` into exactly `to`.
    pub(super) fn between(from: Quantity, to: Quantity) -> Self {
        let millionths = to.times(MILLION.into()).nanos.checked_div(from.nanos);
        millionths.and_then(|it| u32::try_from(it).ok()).map_or(Self::HIGHEST, Self::from)
    }
}

/// From millionths.
impl From<u32> for Factor {
    fn from(millionths: u32) -> Self {
        Self(millionths).clamp(Self::ONE, Self::HIGHEST)
    }
}

impl Display for Factor {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}", (f64::from(self.0) / 1e4).round() / 100.0)
    }
}
