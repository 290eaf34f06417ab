//! The time, as an argument.

use std::{sync::LazyLock, time::Duration};

use jiff::{RoundMode, SignedDuration, Timestamp, TimestampRound, Unit};
use parking_lot::Mutex;
use tokio::time::Instant;

/// Timers run on the monotonic clock, but schedules follow the wall clock. Waking at least this often
/// limits how late a schedule can be if the wall clock jumps. Waking makes no API request.
const LONGEST_SLEEP: Duration = Duration::from_secs(300);
/// A smaller difference between the clocks is noise in reading them. Following it would change every
/// stored history at every decision.
const SMALLEST_STEP: SignedDuration = SignedDuration::from_secs(1);

static CLOCK: LazyLock<Mutex<Clock>> =
    LazyLock::new(|| Mutex::new(Clock::starting(Instant::now(), Timestamp::now())));

/// One reading of the clocks. State machines take it as an argument, so tests can set it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Now {
    /// For retries and timeouts.
    pub(crate) instant: Instant,
    /// The same clock, as a time of day that is never set. The waits of a history run on it.
    pub(crate) steady: Timestamp,
    /// For whatever is stored in a status, or set by a user.
    pub(crate) wall: Timestamp,
}

/// Follows the steps of the wall clock.
struct Clock {
    start: (Instant, Timestamp),
    /// How far the wall clock has been set since then.
    offset: SignedDuration,
}

/// The earliest of the instants at which something must be looked at again.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WakeAt {
    now: Now,
    earliest: Option<Instant>,
}

impl Now {
    pub(crate) fn read() -> Self {
        CLOCK.lock().read(Instant::now(), Timestamp::now())
    }
}

impl From<Now> for scaling_core::Now {
    fn from(Now { steady, wall, .. }: Now) -> Self {
        Self { steady, wall }
    }
}

impl Clock {
    fn starting(instant: Instant, wall: Timestamp) -> Self {
        Self { start: (instant, wall), offset: SignedDuration::ZERO }
    }

    fn read(&mut self, instant: Instant, wall: Timestamp) -> Now {
        let steady = self.start.1.checked_add(instant - self.start.0).unwrap_or(wall);
        let offset = wall.duration_since(steady);
        if (offset - self.offset).abs() >= SMALLEST_STEP {
            self.offset = offset;
        }
        Now { instant, steady, wall: steady.checked_add(self.offset).unwrap_or(wall) }
    }
}

#[cfg(test)]
impl Now {
    pub(crate) fn at_noon() -> Self {
        let noon = "2027-01-04T12:00:00Z".parse().unwrap();
        Self { instant: Instant::now(), steady: noon, wall: noon }
    }
}

#[cfg(test)]
impl std::ops::Add<Duration> for Now {
    type Output = Self;

    fn add(self, elapsed: Duration) -> Self {
        let Self { instant, steady, wall } = self;
        Self { instant: instant + elapsed, steady: steady + elapsed, wall: wall + elapsed }
    }
}

impl WakeAt {
    pub(crate) fn after(now: Now) -> Self {
        Self { now, earliest: None }
    }

    /// An instant that has passed has been dealt with, and is ignored.
    pub(crate) fn by(&mut self, instant: Option<Instant>) {
        let instant = instant.filter(|&instant| !self.has_passed(instant));
        self.earliest = self.earliest.into_iter().chain(instant).min();
    }

    pub(crate) fn by_steady(&mut self, time: Option<Timestamp>) {
        self.within(time.map(|time| time.duration_since(self.now.steady)));
    }

    pub(crate) fn by_wall(&mut self, time: Option<Timestamp>) {
        self.within(time.map(|time| time.duration_since(self.now.wall)));
    }

    fn within(&mut self, wait: Option<SignedDuration>) {
        let wait = wait.and_then(|wait| Duration::try_from(wait).ok());
        self.by(wait.map(|wait| self.now.instant + wait.min(LONGEST_SLEEP)));
    }

    pub(crate) fn has_passed(&self, instant: Instant) -> bool {
        instant <= self.now.instant
    }

    pub(crate) fn earliest(self) -> Option<Instant> {
        self.earliest
    }
}

/// A status gives times in whole seconds.
pub(crate) fn whole_second_before(time: Timestamp) -> Timestamp {
    let down = TimestampRound::new().smallest(Unit::Second).mode(RoundMode::Floor);
    time.round(down).unwrap_or(time)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_steady_clock_ignores_steps_and_the_offset_ignores_noise() {
        let start = Now::at_noon();
        let mut clock = Clock::starting(start.instant, start.wall);
        let two_days = 2 * 86_400_000;
        for (second, (set_by, offset)) in
            (0..).zip([(3, 0), (-two_days, -two_days), (7 - two_days, -two_days), (0, 0)])
        {
            let due = start + Duration::from_secs(second);
            let now = clock.read(due.instant, due.wall + SignedDuration::from_millis(set_by));
            let now = scaling_core::Now::from(now);
            assert_eq!((now.steady, now.offset().as_millis()), (due.steady, offset.into()));
        }
    }
}
