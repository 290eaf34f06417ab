//! Bounds that hold for a while, once or by the calendar.

use jiff::{SignedDuration, Timestamp, tz::TimeZone};

use crate::{InvalidValue, calendar::Calendar};

const MAX_DURATION: SignedDuration = SignedDuration::from_hours(31 * 24);

/// A floor, a ceiling or both, active from each start for a duration.
#[derive(Clone, Debug, PartialEq)]
pub struct Schedule {
    pub(crate) name: String,
    start: Start,
    duration: SignedDuration,
    /// The fewest replicas while active.
    pub min_replicas: Option<u32>,
    /// The most replicas while active.
    pub max_replicas: Option<u32>,
}

/// When a schedule begins.
#[derive(Clone, Debug, PartialEq)]
pub struct Start(Starts);

#[derive(Clone, Debug, PartialEq)]
enum Starts {
    Once(Timestamp),
    Cron(Box<Calendar>, TimeZone),
}

/// Whether a schedule is active, and when to look again.
#[derive(Clone, Copy)]
pub(crate) struct Phase {
    pub(crate) active: bool,
    pub(crate) until: Option<Timestamp>,
}

impl Schedule {
    /// A schedule with no bound yet. `duration` is elapsed time, whatever the clocks do meanwhile.
    pub fn new(name: String, start: Start, duration: SignedDuration) -> Result<Self, InvalidValue> {
        if !duration.is_positive() || duration > MAX_DURATION {
            return Err(InvalidValue::new("must be above 0 and at most 31 days (744h)"));
        }
        Ok(Self { name, start, duration, min_replicas: None, max_replicas: None })
    }

    /// The run that is under way or comes next, as a one-off. It can stand in for the schedule until
    /// it ends, and spares a caller who decides millions of times as many searches of the calendar.
    pub fn next_run(&self, now: Timestamp) -> Option<Self> {
        Some(Self { name: self.name.clone(), start: Start::once(self.next_start(now)?), ..*self })
    }

    /// The earliest start that has not run out.
    fn next_start(&self, now: Timestamp) -> Option<Timestamp> {
        self.start.first_after(now.checked_sub(self.duration).unwrap_or(Timestamp::MIN))
    }

    pub(crate) fn phase(&self, now: Timestamp) -> Phase {
        match self.next_start(now) {
            Some(start) if start <= now => {
                Phase { active: true, until: start.checked_add(self.duration).ok() }
            }
            start => Phase { active: false, until: start },
        }
    }
}

impl Phase {
    pub(crate) fn lasts_past(self, instant: Timestamp) -> bool {
        self.until.is_none_or(|until| instant < until)
    }
}

impl Start {
    /// At one instant.
    pub fn once(at: Timestamp) -> Self {
        Self(Starts::Once(at))
    }

    /// Whenever the clocks of `zone` match a five-field cron line.
    pub fn cron(line: &str, zone: TimeZone) -> Result<Self, InvalidValue> {
        Ok(Self(Starts::Cron(Box::new(line.parse()?), zone)))
    }

    fn first_after(&self, instant: Timestamp) -> Option<Timestamp> {
        match &self.0 {
            Starts::Once(at) => Some(*at).filter(|&at| at > instant),
            Starts::Cron(calendar, zone) => calendar.first_after(instant, zone),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The first `count` periods of activity after `from`, found by waking where `phase` says.
    fn periods(line: &str, zone: &str, duration: &str, from: &str, count: usize) -> Vec<String> {
        let start = Start::cron(line, TimeZone::get(zone).unwrap()).unwrap();
        let schedule = Schedule::new("s".into(), start, duration.parse().unwrap()).unwrap();
        let mut now: Timestamp = from.parse().unwrap();
        let mut skip_while = |active| {
            while schedule.phase(now).active == active {
                now = schedule.phase(now).until.unwrap();
            }
            now.strftime("%d %H:%M")
        };
        (0..count).map(|_| format!("{} to {}", skip_while(false), skip_while(true))).collect()
    }

    #[test]
    fn a_start_in_the_skipped_hour_comes_right_after_the_gap() {
        for line in ["30 2 * * *", "*/30 2 * * *"] {
            let found = periods(line, "Europe/Berlin", "10m", "2027-03-27T12:00Z", 1);
            assert_eq!(found, ["28 01:00 to 28 01:10"], "{line}");
        }
    }

    #[test]
    fn a_start_in_the_repeated_hour_comes_once() {
        let found = periods("30 2 * * *", "Europe/Berlin", "10m", "2027-10-30T12:00Z", 2);
        assert_eq!(found, ["31 00:30 to 31 00:40", "01 01:30 to 01 01:40"]);
        let found = periods("30 * * * *", "Europe/Berlin", "10m", "2027-10-31T00:00Z", 2);
        assert_eq!(found, ["31 00:30 to 31 00:40", "31 02:30 to 31 02:40"]);
        let during_the_repeat =
            periods("30 2 * * *", "Europe/Berlin", "5m", "2027-10-31T01:20Z", 1);
        assert_eq!(during_the_repeat, ["01 01:30 to 01 01:35"]);
    }

    #[test]
    fn a_duration_is_elapsed_time_across_midnight_and_a_clock_change() {
        let found = periods("0 22 * * *", "America/New_York", "8h", "2027-03-13T12:00Z", 2);
        assert_eq!(found, ["14 03:00 to 14 11:00", "15 02:00 to 15 10:00"]);
    }

    #[test]
    fn overlapping_starts_make_one_period_that_is_joined_in_the_middle() {
        let found = periods("0 9,10 * * *", "UTC", "90m", "2027-01-04T09:20:00.5Z", 2);
        assert_eq!(found, ["04 09:20 to 04 11:30", "05 09:00 to 05 11:30"]);
    }

    #[test]
    fn a_one_off_is_active_from_its_start_until_just_before_its_end() {
        let at = |second| Timestamp::from_second(second).unwrap();
        let minute = SignedDuration::from_mins(1);
        let sale = Schedule::new("sale".into(), Start::once(at(100)), minute).unwrap();
        let phases = [99, 100, 159, 160].map(|s| sale.phase(at(s))).map(|p| (p.active, p.until));
        let ends = Some(at(160));
        assert_eq!(phases, [(false, Some(at(100))), (true, ends), (true, ends), (false, None)]);
    }

    #[test]
    fn lines_that_cannot_fire_are_refused() {
        for (line, cause) in [
            ("0 0 30 2 *", "never fires"),
            ("0 0 1 * +1#5", "never fires"),
            ("0 0 9 * * *", "neither a five-field"),
            ("61 * * * *", "neither a five-field"),
            ("", "neither a five-field"),
        ] {
            let error = Start::cron(line, TimeZone::UTC).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
