//! A cron line as sets of bits, so that its next start is found in about a microsecond.
//!
//! croner reads the line. Its own search walks from day to day, which for a line such as
//! `0 0 29 2 +1` means thousands of steps at every decision.

use std::{array, iter, str::FromStr};

use croner::{
    Cron, CronError, CronPattern, Weekday,
    parser::{CronParser, Seconds, Year},
};
use jiff::{
    Timestamp,
    civil::{Date, DateTime},
    tz::{AmbiguousOffset, TimeZone},
};

use crate::InvalidValue;

/// The longest wait for a leap day on a given weekday, which spans a year such as 2100.
const LONGEST_WAIT_IN_YEARS: i16 = 40;
/// A year and a month of each length, from 28 days to 31.
const MONTH_OF_EACH_LENGTH: [(i32, u32); 4] = [(2027, 2), (2028, 2), (2027, 4), (2027, 1)];

/// The local times that a five-field cron line names.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Calendar {
    minutes: Bits,
    hours: Bits,
    /// Which days match depends only on a month's length and on the weekday that it starts with.
    days: [[Bits; 7]; 4],
    months: Bits,
}

/// A set of numbers below 64.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Bits(u64);

impl Calendar {
    /// A start that daylight saving skips comes right after the gap, and a repeated one comes once.
    pub(crate) fn first_after(&self, instant: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
        let local = zone.to_datetime(instant);
        let times = self.dates_from(local.date()).flat_map(|date| self.times_on(date, local));
        times.filter_map(|time| first_reached(time, zone)).find(|&start| start > instant)
    }

    fn dates_from(&self, from: Date) -> impl Iterator<Item = Date> {
        let months = (from.year()..=from.year() + LONGEST_WAIT_IN_YEARS).flat_map(move |year| {
            let months = self.months.from(if year == from.year() { from.month() } else { 1 });
            months.filter_map(move |month| Date::new(year, month, 1).ok())
        });
        months.flat_map(move |first| {
            let days = self.days[first.days_in_month() as usize - 28]
                [first.weekday().to_sunday_zero_offset() as usize];
            let days = days.from(if first <= from { from.day() } else { 1 });
            days.filter_map(move |day| first.with().day(day).build().ok())
        })
    }

    fn times_on(&self, date: Date, from: DateTime) -> impl Iterator<Item = DateTime> {
        let earliest = from.max(date.at(0, 0, 0, 0));
        self.hours.from(earliest.hour()).flat_map(move |hour| {
            let minutes =
                self.minutes.from(if hour == earliest.hour() { earliest.minute() } else { 0 });
            minutes.map(move |minute| date.at(hour, minute, 0, 0))
        })
    }
}

impl FromStr for Calendar {
    type Err = InvalidValue;

    fn from_str(line: &str) -> Result<Self, InvalidValue> {
        let Cron { pattern } = parse(line).map_err(|error| {
            InvalidValue(format!(
                "{line:?} is neither a five-field cron line, such as \"0 9 * * 1-5\", nor an \
                 instant with its offset, such as \"2027-03-01T20:00:00+09:00\" ({})",
                error.to_string().replace(char::is_control, " "),
            ))
        })?;
        let calendar = Self {
            minutes: Bits::of(0..=59, |minute| pattern.minute_match(minute)),
            hours: Bits::of(0..=23, |hour| pattern.hour_match(hour)),
            days: MONTH_OF_EACH_LENGTH
                .map(|month| array::from_fn(|weekday| days(&pattern, month, weekday as u32))),
            months: Bits::of(1..=12, |month| pattern.month_match(month)),
        };
        // With no year field, a line that fires once fires for ever.
        if calendar.first_after(Timestamp::UNIX_EPOCH, &TimeZone::UTC).is_none() {
            return Err(InvalidValue(format!("{line:?} never fires; check its day and month")));
        }
        Ok(calendar)
    }
}

impl Bits {
    /// croner answers with an error for a day that the month does not have.
    fn of(
        numbers: impl Iterator<Item = u32>,
        matches: impl Fn(u32) -> Result<bool, CronError>,
    ) -> Self {
        Self(numbers.filter(|&n| matches(n).unwrap_or(false)).map(|n| 1 << n).sum())
    }

    /// The numbers from `least` on, in rising order.
    fn from(self, least: i8) -> impl Iterator<Item = i8> {
        let without_lowest = |bits: &u64| Some(bits & bits.wrapping_sub(1));
        let sets = iter::successors(Some(self.0 >> least << least), without_lowest);
        sets.take_while(|&bits| bits != 0).map(|bits| bits.trailing_zeros() as i8)
    }
}

fn parse(line: &str) -> Result<Cron, CronError> {
    let parser = CronParser::builder().seconds(Seconds::Disallowed).year(Year::Disallowed);
    // Sloppy ranges accept `5/15`, as a CronJob does.
    parser.sloppy_ranges(true).build().parse(line)
}

/// The days that match in a month as long as this one, if it starts so many days after a Sunday.
fn days(pattern: &CronPattern, (year, month): (i32, u32), first_weekday: u32) -> Bits {
    Bits::of(1..=31, |day| {
        let weekday = Weekday::from_days_from_sunday((first_weekday + day - 1) % 7);
        pattern.day_match(year, month, day, weekday)
    })
}

/// When the clocks of `zone` first reach or pass `time`.
fn first_reached(time: DateTime, zone: &TimeZone) -> Option<Timestamp> {
    let candidates = zone.to_ambiguous_timestamp(time);
    let earlier = candidates.earlier().ok()?;
    match candidates.offset() {
        AmbiguousOffset::Gap { .. } => Some(zone.following(earlier).next()?.timestamp()),
        AmbiguousOffset::Unambiguous { .. } | AmbiguousOffset::Fold { .. } => Some(earlier),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_starts_are_those_that_croner_finds() {
        let lines = "0 0 29 2 +1; 0 9 * * 1-5; */20 3,23 * * *; 5/15 0 1,15 * 5; 59 23 L * *; \
                     0 0 LW 2,3 *; 30 6 1W * *; 0 12 31W * *; 0 0 * * 5L; 0 0 * 2 1#5; \
                     0 0 13 * +FRI; 0 0 * * 7; 0 0 31 * *; @yearly; @weekly; * * * * *";
        for line in lines.split("; ") {
            let (ours, theirs) = (line.parse::<Calendar>().unwrap(), parse(line).unwrap());
            let mut now: Timestamp = "2027-01-31T23:20:30Z".parse().unwrap();
            for _ in 0..60 {
                let after = now.to_zoned_datetime(TimeZone::UTC);
                let expected = theirs.find_next_occurrence(&after, false).unwrap().timestamp();
                assert_eq!(ours.first_after(now, &TimeZone::UTC), Some(expected), "{line}, {now}");
                now = expected;
            }
        }
    }
}
