//! What keeps a value from changing.

use jiff::Timestamp;

use crate::{Direction, LimitReason};

/// The instants are on the steady clock.
#[derive(Clone, Copy, Debug)]
pub(super) enum Hold {
    /// The last resize was taken back. It may be tried again at a given time.
    Setback(Direction, Option<Timestamp>),
    /// A quota would refuse some pods at the new size.
    Quota(Direction),
    Contest(Direction, Timestamp),
    GrowTimer(Timestamp),
    PoolUpgrade(Timestamp),
    ShrinkTimer(Timestamp),
    /// The last shrink was taken back, as a pod used more.
    InUse(Timestamp),
    Rollout(Timestamp),
    Doubt(Doubt),
}

/// Why the cluster's size is not safe to shrink on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Doubt {
    Pending,
    NoNodes,
    Unserved,
    Uncounted,
    Stale,
    Unreadable,
}

impl Hold {
    pub(super) fn until(self) -> Option<Timestamp> {
        match self {
            Self::Contest(_, until)
            | Self::GrowTimer(until)
            | Self::PoolUpgrade(until)
            | Self::ShrinkTimer(until)
            | Self::InUse(until)
            | Self::Rollout(until) => Some(until),
            Self::Setback(_, until) => until,
            Self::Quota(_) | Self::Doubt(_) => None,
        }
    }

    pub(super) fn reason(self) -> LimitReason {
        match self {
            Self::Setback(Direction::Up, _)
            | Self::Quota(Direction::Up)
            | Self::Contest(Direction::Up, _) => LimitReason::ScaleUpLimit,
            Self::GrowTimer(_) | Self::PoolUpgrade(_) => LimitReason::ScaleUpStabilized,
            Self::ShrinkTimer(_) | Self::InUse(_) => LimitReason::ScaleDownStabilized,
            Self::Setback(..)
            | Self::Quota(_)
            | Self::Contest(..)
            | Self::Rollout(_)
            | Self::Doubt(_) => LimitReason::ScaleDownLimit,
        }
    }
}

impl Doubt {
    /// Whether the formulas may give far too little, so that only the values last seen say what the
    /// pods need.
    pub(super) fn hides_the_size(self) -> bool {
        matches!(self, Self::Pending | Self::NoNodes | Self::Unserved | Self::Uncounted)
    }

    /// What returns after an emptiness does so bit by bit, and must not meet a timer that has run out.
    pub(super) fn restarts_the_wait(self) -> bool {
        matches!(self, Self::NoNodes | Self::Unserved)
    }
}
