//! Cron schedules around daylight saving, against a walk through every minute.

use jiff::{SignedDuration, Timestamp, tz::TimeZone};
use proptest::{prelude::*, sample::select};
use scaling_core::{ClusterSize, Ladder, Observation, Policy, Rungs, Schedule, Start};

use super::seeded;
use crate::scaler::at;

/// Lord Howe shifts by half an hour, Santiago and Havana at midnight, and Troll by two hours.
const ZONES: [&str; 6] = [
    "Europe/Berlin",
    "America/New_York",
    "Australia/Lord_Howe",
    "America/Santiago",
    "America/Havana",
    "Antarctica/Troll",
];
const MINUTE: SignedDuration = SignedDuration::from_mins(1);

/// The minutes, counted from `from`, at which the local clock first reaches or passes a start.
fn starts(zone: &TimeZone, from: Timestamp, is_start: impl Fn(i8, i8) -> bool) -> Vec<i32> {
    let (mut reached, mut starts) = (zone.to_datetime(from), Vec::new());
    for minute in 1..12 * 60 {
        while reached < zone.to_datetime(from + MINUTE * minute) {
            reached += MINUTE;
            if is_start(reached.hour(), reached.minute()) {
                starts.push(minute);
            }
        }
    }
    starts
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn a_schedule_is_active_from_each_start_for_its_duration(
        zone in select(&ZONES[..]),
        transition in 0..2usize,
        hour in select(&[None, None, Some(23), Some(0), Some(1), Some(2), Some(3)][..]),
        past in select(&["0", "30", "59", "15,45", "0,1,30"][..]),
        minutes in 1..150,
    ) {
        let zone = TimeZone::get(zone).unwrap();
        let shift = zone.following(at(0)).nth(transition).unwrap().timestamp();
        let from = shift - SignedDuration::from_hours(6);
        let starts = starts(&zone, from, |h, m| {
            hour.is_none_or(|hour| hour == h) && past.split(',').any(|past| past.parse() == Ok(m))
        });

        let line = format!("{past} {} * * *", hour.map_or("*".into(), |hour| hour.to_string()));
        let start = Start::cron(&line, zone).unwrap();
        let mut schedule = Schedule::new(line, start, MINUTE * minutes).unwrap();
        schedule.min_replicas = Some(1);
        let none = Rungs::new(vec![(0, 0)]).unwrap();
        let mut policy = Policy::new(Ladder::new(Rungs::default(), none).unwrap());
        policy.schedules.push(schedule);

        let size = ClusterSize::new(1, 1);
        let mut asleep = policy.recommend(Observation::without_target(&size), from + MINUTE * 150);
        for elapsed in 150..12 * 60 {
            let now = from + MINUTE * elapsed;
            let active = starts.iter().any(|&start| (start..start + minutes).contains(&elapsed));
            if asleep.wake_at().is_some_and(|wake| wake <= now) {
                asleep = policy.recommend(Observation::without_target(&size), now);
            }
            prop_assert_eq!(asleep.replicas(), u32::from(active), "on timers, at {}", now);
            if elapsed % 7 == 0 {
                let fresh = policy.recommend(Observation::without_target(&size), now);
                prop_assert_eq!(fresh.replicas(), u32::from(active), "starting at {}", now);
                prop_assert!(fresh.wake_at() > Some(now));
            }
        }
    }
}
