//! Whole timelines, against the oracle and against each other.

use proptest::{collection::vec, prelude::*};
use scaling_core::{Combine, LimitReason, Rate, Select};

use super::{
    oracle::{Moment, Oracle, rate_range},
    scenario::{Damping, Formula, Scenario, Spec, Step, Target, linear, scenario, spec, step},
    seeded,
};
use crate::scaler::{Scaler, at};

/// Longer than the slowest scenario takes to come to rest, at one replica a period.
const LONG_ENOUGH: i64 = 1_000_000;

/// Plays a scenario, calling `visit` at each step and then once a second, to decide and check.
fn every_second(scenario: &Scenario, mut visit: impl FnMut(&mut Scaler, &Moment<'_>)) -> Scaler {
    let mut scaler = scenario.spec.scaler(scenario.replicas);
    for step in &scenario.steps {
        step.happen_to(&mut scaler);
        for now in scaler.now..=scaler.now + step.lasts {
            scaler.now = now;
            visit(&mut scaler, &Moment::new(&scenario.spec, step.cluster, now));
        }
    }
    scaler
}

/// Plays a scenario on the scaler's own timers, calling `visit` at each step before it decides.
pub(super) fn on_timers(scenario: &Scenario, mut visit: impl FnMut(&mut Scaler)) -> Scaler {
    let mut scaler = scenario.spec.scaler(scenario.replicas);
    for step in &scenario.steps {
        step.happen_to(&mut scaler);
        visit(&mut scaler);
        scaler.run_until(scaler.now + step.lasts);
    }
    scaler
}

/// Settles the scaler with the oracle in step. `check` gets the count before, after, and expected.
fn settle_beside(
    oracle: &mut Oracle,
    scaler: &mut Scaler,
    moment: &Moment<'_>,
    mut check: impl FnMut(u32, u32, u32),
) {
    for _ in 0..4 {
        let before = scaler.replicas;
        let expected = oracle.decide(moment, before);
        let wrote = scaler.reconcile();
        check(before, scaler.replicas, expected);
        if !wrote {
            return;
        }
        oracle.wrote(scaler.replicas, moment.now);
    }
    panic!("writes without end: {:?}", scaler.writes);
}

fn without_cron(mut scenario: Scenario) -> Scenario {
    scenario.spec.schedules.retain(|period| period.start.is_some());
    scenario
}

/// A cluster that changes about once a second, with far more than 64 changes in a window or period.
fn churn() -> impl Strategy<Value = Scenario> {
    let damping = || {
        let policy = (prop_oneof![Just(Rate::Pods), Just(Rate::Percent)], 20..90, 200..400i64);
        (prop_oneof![Just(0), 150..250i64], vec(policy, 0..3)).prop_map(|(window, policies)| {
            Damping { tolerance_percent: 0, window, select: Select::Min, policies }
        })
    };
    let slopes = vec((prop_oneof![Just(-1), Just(1)], 70..150usize), 4);
    let dice = vec((0..12u8, 0..3i64), 600);
    (damping(), damping(), slopes, dice, step()).prop_map(|(up, down, slopes, dice, mut step)| {
        let formula = Formula::Linear {
            per_replica: [100, 0, 0, 0],
            combine: Combine::Max,
            base_hundredths: 0,
            min: 1,
            max: None,
            prevent_single_point_failure: false,
            scale_to_zero: false,
        };
        let spec = Spec {
            formula,
            schedules: Vec::new(),
            replicas_per_node: 1,
            spare_nodes: 0,
            min_replicas: None,
            max_replicas: None,
            zones: None,
            pin: None,
            target: Target::Workload,
            allow_empty: false,
            up,
            down,
        };
        (step.cluster.amounts[0], step.cluster.placeable, step.cluster.stale) = (700, None, None);
        let slopes = slopes.into_iter().flat_map(|(slope, n)| std::iter::repeat_n(slope, n));
        let steps = slopes.zip(dice).map(|(slope, (luck, lasts))| {
            let nodes = &mut step.cluster.amounts[0];
            *nodes = nodes.saturating_add_signed(if luck == 0 { -slope } else { slope });
            Step { cluster: step.cluster, overwrite: None, lasts }
        });
        Scenario { spec, replicas: 700, steps: steps.collect() }
    })
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn every_decision_is_the_oracles(scenario in scenario()) {
        let mut oracle = Oracle::default();
        every_second(&scenario, |scaler, moment| {
            settle_beside(&mut oracle, scaler, moment, |_, ours, expected| {
                assert_eq!(ours, expected, "at {} s", moment.now);
            });
        });
    }

    #[test]
    fn the_recommendation_follows_the_order_of_bounds(
        spec in spec(),
        step in step(),
        now in 0..240i64,
        replicas in 0..30u32,
    ) {
        let mut scaler = Scaler { now, ..spec.scaler(replicas) };
        step.happen_to(&mut scaler);
        let expected = Moment::new(&spec, step.cluster, now).holding(scaler.replicas).recommended();
        prop_assert_eq!(scaler.decision().recommendation().replicas(), expected);
    }

    #[test]
    fn a_linear_recommendation_never_falls_as_the_cluster_grows(
        spec in spec(),
        formula in linear(),
        mut step in step(),
        growth in [0..10u64, 0..10u64, 0..10u64, 0..10u64, 0..10u64],
    ) {
        let mut scaler = Spec { formula, ..spec }.scaler(1);
        let mut recommend = |step: &Step| {
            step.happen_to(&mut scaler);
            scaler.decision().recommendation().replicas()
        };
        let before = recommend(&step);
        // With no placeable node the limit is off, so the first one does lower the count.
        let placeable = step.cluster.placeable.as_mut().filter(|placeable| **placeable > 0);
        for (amount, more) in step.cluster.amounts.iter_mut().chain(placeable).zip(growth) {
            *amount += more;
        }
        prop_assert!(recommend(&step) >= before);
    }
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn the_count_stays_within_bounds(scenario in scenario()) {
        every_second(&scenario, |scaler, moment| {
            let (before, after) = (scaler.replicas, scaler.settle());
            let allowed = match moment.holding(after).hard_range() {
                _ if moment.awaits_input() => before..=u32::MAX,
                (floor, _) if moment.blocks_cuts() => floor.max(before)..=u32::MAX,
                (floor, ceiling) => floor..=ceiling,
            };
            assert!(allowed.contains(&after), "at {} s", moment.now);
        });
    }

    #[test]
    fn only_a_floor_a_ceiling_or_a_pin_exceeds_a_window_or_a_policy(mut scenario in scenario()) {
        // So that each result is the recommendation, and each change is the scaler's own.
        let spec = &mut scenario.spec;
        (spec.up.tolerance_percent, spec.down.tolerance_percent, spec.allow_empty) = (0, 0, true);
        for step in &mut scenario.steps {
            (step.overwrite, step.cluster.stale) = (None, None);
            (step.cluster.closed, step.cluster.pods_are_counted) = (0, true);
        }
        let (mut results, mut changes) = (vec![(0, scenario.replicas)], Vec::new());
        every_second(&scenario, |scaler, moment @ &Moment { spec, now, .. }| {
            results.push((now, moment.recommended()));
            let (before, after) = (scaler.replicas, scaler.settle());
            if after == before {
                return;
            }
            let recent = |window| results.iter().filter(move |r| now - r.0 < window).map(|r| r.1);
            let (floor, ceiling) = moment.hard_range();
            let (least, most) = rate_range(spec, &changes, before, now);
            if after > before {
                assert!(after <= recent(spec.up.window).fold(most, u32::min).max(floor));
            } else {
                assert!(after >= recent(spec.down.window).fold(least, u32::max).min(ceiling));
            }
            changes.push((now, i64::from(after) - i64::from(before)));
        });
    }

    #[test]
    fn a_cut_that_a_stale_watch_holds_back_is_reported_as_such(scenario in scenario()) {
        every_second(&scenario, |scaler, moment| {
            let held = scaler.settle();
            let mut fresh = scaler.clone();
            fresh.stale.clear();
            if moment.blocks_cuts() && fresh.decision().desired() < held {
                let decision = scaler.decision();
                assert_eq!(decision.limit(), Some(LimitReason::ScaleDownLimit), "{decision}");
                let causes = ["is stale", "not served", "not counted"];
                let names_it = causes.iter().any(|cause| decision.to_string().contains(cause));
                assert!(names_it, "{decision}");
            }
        });
    }

    #[test]
    fn waking_on_timers_is_as_good_as_waking_every_second(scenario in scenario()) {
        let polled = every_second(&scenario, |scaler, _| _ = scaler.settle());
        let woken = on_timers(&scenario, |_| {});
        prop_assert_eq!((woken.writes, woken.history), (polled.writes, polled.history));
    }

    #[test]
    fn under_a_steady_size_the_count_converges_and_stays(
        scenario in scenario().prop_map(without_cron),
    ) {
        let mut scaler = on_timers(&scenario, |_| {});
        scaler.run_until(LONG_ENOUGH);
        let decision = scaler.decision();
        prop_assert_eq!((decision.write(), decision.wake_at()), (None, None));
        if scaler.replicas != decision.recommendation().replicas() {
            let lasting = ["tolerance", "Disabled", "no node counts", "no counted node", "stale", "not counted", "not served"];
            let explanation = decision.to_string();
            assert!(lasting.iter().any(|cause| explanation.contains(cause)), "{explanation}");
        }
    }

    #[test]
    fn the_forecast_comes_true(scenario in scenario().prop_map(without_cron)) {
        on_timers(&scenario, |scaler| {
            scaler.settle();
            let first = scaler.clone().run_until(scaler.now + 400).first().map(|write| at(write.0));
            assert_eq!(scaler.decision().next_change(), first);
        });
    }

    #[test]
    fn the_floor_is_the_lowest_count_that_another_writer_can_leave(scenario in scenario()) {
        on_timers(&scenario, |scaler| {
            scaler.settle();
            let floor = scaler.decision().floor();
            for cut in 0..=scaler.replicas {
                let overwritten = Scaler { replicas: cut, ..scaler.clone() };
                let decision = overwritten.decision();
                assert_eq!(decision.desired() > cut, cut < floor, "{cut} of {floor}: {decision}");
            }
        });
    }

    #[test]
    fn storing_the_history_changes_nothing(scenario in scenario()) {
        let restarted = on_timers(&scenario, |scaler| {
            let before = scaler.history.clone();
            scaler.restart();
            assert_eq!(scaler.history, before);
        });
        prop_assert_eq!(restarted.writes, on_timers(&scenario, |_| {}).writes);
    }

    #[test]
    fn deciding_twice_at_one_instant_changes_nothing(scenario in scenario()) {
        on_timers(&scenario, |scaler| {
            let mut decide = || {
                let decision = scaler.decision();
                let answer =
                    (decision.write(), decision.limit(), decision.wake_at(), decision.to_string());
                scaler.history = Some(decision.into_history());
                (answer, scaler.history.clone())
            };
            assert_eq!(decide(), decide());
        });
    }
}

#[test]
fn a_merged_history_allows_no_earlier_or_larger_move_and_lets_go() {
    let held_longer = std::cell::Cell::new(0);
    proptest!(seeded(16), |(scenario in churn())| {
        let mut oracle = Oracle::default();
        let mut scaler = every_second(&scenario, |scaler, moment| {
            settle_beside(&mut oracle, scaler, moment, |before, ours, expected| {
                assert!((before.min(expected)..=before.max(expected)).contains(&ours));
                held_longer.set(held_longer.get() + u32::from(ours != expected));
            });
            if moment.now % 50 == 0 {
                scaler.restart();
            }
        });
        scaler.run_until(scaler.now + 20_000);
        prop_assert_eq!(u64::from(scaler.replicas), scaler.size.nodes);
    });
    assert!(held_longer.get() > 0, "no scenario was long enough for a merge to matter");
}
