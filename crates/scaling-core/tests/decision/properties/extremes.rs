//! The largest and smallest values that a spec, a cluster, a clock or a history can hold.

use jiff::{SignedDuration, Timestamp, tz::TimeZone};
use proptest::{collection::vec, option, prelude::*, sample::select};
use scaling_core::{
    ClusterSize, Combine, Dimension, Formula, History, Ladder, Linear, MAX_REPLICAS, Observation,
    Pin, Policy, Rate, RatePolicy, Rules, Rungs, Schedule, Start, Term, Tolerance, Window, Zones,
};

use super::seeded;
use crate::scaler::at;

fn bound() -> impl Strategy<Value = u32> {
    select(&[0, 1, MAX_REPLICAS][..])
}

fn count() -> impl Strategy<Value = u32> {
    select(&[0, 1, MAX_REPLICAS, MAX_REPLICAS + 1, u32::MAX][..])
}

fn amount() -> impl Strategy<Value = u64> {
    select(&[0, 1, u64::MAX][..])
}

fn instant() -> impl Strategy<Value = Timestamp> {
    select(vec![Timestamp::MIN, Timestamp::UNIX_EPOCH, at(0), at(1), Timestamp::MAX])
}

fn formula() -> impl Strategy<Value = Formula> {
    let per_replica = || select(&[5e-324, 1e-9, 1.0, f64::MAX][..]);
    let combine = select(&[Combine::Max, Combine::Min, Combine::Sum][..]);
    prop_oneof![
        (per_replica(), per_replica(), combine, bound()).prop_map(|(a, b, combine, base)| {
            let terms = [Term::new(Dimension::Nodes, a), Term::new(Dimension::Cores, b)];
            let mut linear = Linear::new(terms.map(Result::unwrap).into()).unwrap();
            (linear.combine, linear.base) = (combine, base.into());
            linear.into()
        }),
        (bound(), bound()).prop_map(|(a, b)| {
            let rungs = Rungs::new(vec![(0, a), (u64::MAX, b)]).unwrap();
            Ladder::new(rungs.clone(), rungs).unwrap().into()
        }),
    ]
}

fn rules() -> impl Strategy<Value = Rules> {
    let rate = select(&[Rate::Pods, Rate::Percent][..]);
    let policy = (rate, select(&[1, 100, i32::MAX][..]), select(&[1, 1800][..]))
        .prop_map(|(rate, value, period)| RatePolicy::new(rate, value, period).unwrap());
    (select(&[0.0, 5e-324, 1.0 - f64::EPSILON][..]), select(&[0, 3600][..]), vec(policy, 0..3))
        .prop_map(|(tolerance, window, policies)| Rules {
            tolerance: Tolerance::new(tolerance).unwrap(),
            window: Window::from_secs(window).unwrap(),
            policies,
            ..Rules::default()
        })
}

fn schedule() -> impl Strategy<Value = Schedule> {
    let cron = Start::cron("0 0 * * *", TimeZone::get("Pacific/Kiritimati").unwrap()).unwrap();
    let start = prop_oneof![instant().prop_map(Start::once), Just(cron)];
    let duration = select(vec![SignedDuration::from_nanos(1), SignedDuration::from_hours(744)]);
    (start, duration, option::of(bound()), option::of(bound())).prop_map(|(start, d, min, max)| {
        let mut schedule = Schedule::new("\n".into(), start, d).unwrap();
        (schedule.min_replicas, schedule.max_replicas) = (min, max);
        schedule
    })
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn extreme_values_give_a_sane_count_and_a_history_that_can_be_stored(
        formula in formula(),
        behavior in (rules(), rules()),
        schedule in option::of(schedule()),
        placement in (bound(), bound()),
        zones in option::of((bound(), any::<bool>())),
        pin in option::weighted(0.2, (bound(), option::of(instant()))),
        lost in option::of((count(), instant())),
        steps in vec((amount(), amount(), option::of(amount()), count(), instant()), 1..6),
    ) {
        let mut policy = Policy::new(formula);
        (policy.behavior.up, policy.behavior.down) = behavior;
        (policy.replicas_per_node, policy.spare_nodes) = placement;
        policy.schedules.extend(schedule);
        policy.zones = zones.map(|(min_replicas_per_zone, even)| Zones { min_replicas_per_zone, even });
        policy.pin = pin.map(|(replicas, until)| Pin { replicas, until });
        let mut history = lost.map(|(replicas, now)| History::lost(replicas, now));
        for (nodes, cores, placeable, replicas, now) in steps {
            let mut size = ClusterSize::new(nodes, cores);
            (size.placeable, size.open, size.zones) = (placeable, Some(cores), Some(nodes));
            let remembered = history.as_ref().map_or(0, History::replicas);
            let decision = policy.decide(Observation::new(&size, replicas), history, now);

            prop_assert!(decision.recommendation().replicas() <= MAX_REPLICAS);
            prop_assert!(decision.desired() <= MAX_REPLICAS.max(replicas).max(remembered));
            prop_assert!(!decision.to_string().contains(char::is_control));
            for instant in [decision.wake_at(), decision.next_change()].into_iter().flatten() {
                prop_assert!(instant > now, "{} is not after {}", instant, now);
            }

            let (write, mut memory) = (decision.write(), decision.into_history());
            write.inspect(|&write| memory.record(write, &policy.behavior, now));
            history = serde_json::from_value(serde_json::to_value(&memory)?)?;
            prop_assert_eq!(history.as_ref(), Some(&memory));
        }
    }
}
