//! The present, on two clocks.

use jiff::{RoundMode, SignedDuration, Timestamp, TimestampRound, Unit};

/// The moment of a decision. Waits run on the steady clock, so that setting the wall clock neither ends
/// nor prolongs one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Now {
    /// A clock that is never set, such as the time at which the process started plus its uptime.
    pub steady: Timestamp,
    /// The time of day, for schedules, pins and whatever people or other processes read.
    pub wall: Timestamp,
}

impl Now {
    /// How far the wall clock is ahead of the steady one.
    pub fn offset(self) -> SignedDuration {
        self.wall.duration_since(self.steady)
    }

    /// What the wall clock will show at an instant of the steady clock.
    pub fn to_wall(self, steady: Timestamp) -> Timestamp {
        shift(steady, self.offset())
    }

    /// What the steady clock will show at an instant of the wall clock.
    pub fn to_steady(self, wall: Timestamp) -> Timestamp {
        shift(wall, -self.offset())
    }

    /// Both clocks at an instant of the steady one, if neither is set meanwhile.
    #[must_use]
    pub fn advanced_to(self, steady: Timestamp) -> Self {
        Self { steady, wall: self.to_wall(steady) }
    }
}

/// For a clock that is never set, as in a simulation.
impl From<Timestamp> for Now {
    fn from(instant: Timestamp) -> Self {
        Self { steady: instant, wall: instant }
    }
}

/// It stops at the ends of time.
pub(crate) fn shift(instant: Timestamp, by: SignedDuration) -> Timestamp {
    instant.checked_add(by).unwrap_or(if by.is_negative() {
        Timestamp::MIN
    } else {
        Timestamp::MAX
    })
}

/// Rounds up, so that whatever ends at `instant` is over by then.
pub fn whole_second_after(instant: Timestamp) -> Timestamp {
    let up = TimestampRound::new().smallest(Unit::Second).mode(RoundMode::Ceil);
    instant.round(up).unwrap_or(instant)
}
