//! Steps 3 and 8.

use scaling_core::{
    LimitReason::{Maximum, Minimum, PlacementLimit, ScaleDownStabilized, Schedule},
    Select, TargetRange,
};

use super::{ladder, linear, one_per_node, schedule, undamped, window};
use crate::scaler::Scaler;

#[test]
fn each_bound_wins_over_all_before_it_and_is_named() {
    let mut scaler = Scaler::new(undamped(linear(1.0, |linear| linear.max = Some(8))), 10, 1);
    let mut story = "10 nodes / 1 per replica = 10".to_owned();
    let mut add = |edit: fn(&mut Scaler), replicas, reason, words: &str| {
        edit(&mut scaler);
        story = format!("{story}; {words}");
        assert_eq!(scaler.settle(), replicas);
        scaler.assert_says(reason, &story);
    };
    add(|_| {}, 8, Maximum, "cut to 8 by max");
    add(
        |s| s.policy.schedules.push(schedule("night", [0, 60], None, Some(0))),
        0,
        Schedule,
        "cut to 0 by schedule night",
    );
    add(
        |s| s.policy.schedules.push(schedule("sale", [0, 60], Some(40), None)),
        40,
        Schedule,
        "raised to 40 by schedule sale",
    );
    add(
        |s| (s.size.placeable, s.policy.spare_nodes, s.policy.replicas_per_node) = (Some(7), 1, 2),
        12,
        PlacementLimit,
        "cut to 12 by placementLimit (7 placeable, 1 spare, 2 per node)",
    );
    add(|s| s.policy.min_replicas = Some(15), 15, Minimum, "raised to 15 by minReplicas");
    add(
        |s| s.range = Some(TargetRange::hpa(9)),
        9,
        Maximum,
        "cut to 9 by the HPA's maxReplicas; this is a floor (the HPA's minReplicas), not the number \
         of pods",
    );
}

#[test]
fn the_floors_of_a_linear_formula_are_named() {
    Scaler::at_rest(linear(1.0, |linear| linear.min = 3), 1)
        .assert_says(Minimum, "1 node / 1 per replica = 1; raised to 3 by min");

    let mut scaler = Scaler::at_rest(linear(4.0, |l| l.prevent_single_point_failure = true), 1);
    assert_eq!([scaler.replicas, scaler.resize(2)], [1, 2]);
    scaler.assert_says(
        Minimum,
        "2 nodes / 4 per replica = 0.5, so 1; raised to 2 by preventSinglePointFailure",
    );
}

#[test]
fn unlike_in_cpa_max_wins_over_prevent_single_point_failure() {
    let policy = linear(4.0, |l| (l.prevent_single_point_failure, l.max) = (true, Some(1)));
    assert_eq!(Scaler::at_rest(policy, 2).replicas, 1);
}

#[test]
fn an_hpas_floor_is_never_zero() {
    let mut scaler = Scaler::new(one_per_node(), 10, 10);
    (scaler.policy.max_replicas, scaler.range) = (Some(0), Some(TargetRange::hpa(20)));
    assert_eq!(scaler.settle(), 1);
    scaler.assert_says(
        Minimum,
        "10 nodes / 1 per replica = 10; cut to 0 by maxReplicas; \
         raised to 1 by the least that an HPA allows; \
         this is a floor (the HPA's minReplicas), not the number of pods",
    );
}

#[test]
fn spare_nodes_never_take_the_last_replica() {
    let mut scaler = Scaler::new(undamped(one_per_node()), 3, 3);
    (scaler.size.placeable, scaler.policy.spare_nodes) = (Some(3), 5);
    assert_eq!(scaler.settle(), 1);
}

#[test]
fn of_overlapping_schedules_the_tightest_applies_and_a_minimum_beats_a_maximum() {
    let mut policy = undamped(one_per_node());
    policy.schedules = vec![
        schedule("evening", [10, 80], None, Some(6)),
        schedule("night", [20, 70], None, Some(2)),
        schedule("sale", [40, 50], Some(40), None),
        schedule("batch", [30, 60], Some(20), None),
    ];
    let writes = Scaler::at_rest(policy, 10).run_until(100);
    assert_eq!(
        writes,
        [(10, 6), (20, 2), (30, 20), (40, 40), (50, 20), (60, 2), (70, 6), (80, 10)]
    );
}

#[test]
fn a_schedule_starts_at_once_and_ends_through_the_window() {
    let mut policy = one_per_node();
    policy.behavior.up.window = window(600);
    policy.schedules = vec![schedule("sale", [100, 200], Some(40), None)];
    assert_eq!(Scaler::at_rest(policy, 10).run_until(1000), [(100, 40), (500, 10)]);
}

#[test]
fn equal_bounds_override_disabled_directions() {
    let mut scaler = Scaler::at_rest(one_per_node(), 10);
    scaler.policy.behavior.up.select = Select::Disabled;
    scaler.policy.behavior.down.select = Select::Disabled;
    for count in [30, 3] {
        (scaler.policy.min_replicas, scaler.policy.max_replicas) = (Some(count), Some(count));
        assert_eq!(scaler.settle(), count);
    }
}

#[test]
fn a_ceiling_cuts_at_once_and_leaves_the_rest_to_the_window() {
    let mut scaler = Scaler::at_rest(one_per_node(), 10);
    scaler.resize(4);
    scaler.policy.max_replicas = Some(7);
    scaler.assert_says(Maximum, "4 nodes / 1 per replica = 4; damped, but cut to 7 by maxReplicas");
    assert_eq!(scaler.run_until(1000), [(0, 7), (300, 4)]);
}

#[test]
fn a_floor_raises_at_once_and_leaves_the_rest_to_the_window() {
    let mut scaler = Scaler::new(linear(1.0, |linear| linear.min = 3), 10, 1);
    scaler.policy.behavior.up.window = window(30);
    scaler.assert_says(Minimum, "10 nodes / 1 per replica = 10; damped, but raised to 3 by min");
    assert_eq!(scaler.run_until(1000), [(0, 3), (30, 10)]);
}

#[test]
fn the_placement_limit_waits_for_the_window() {
    let mut scaler = Scaler::at_rest(one_per_node(), 10);
    scaler.size.placeable = Some(6);
    scaler.assert_says(
        ScaleDownStabilized,
        "10 nodes / 1 per replica = 10; cut to 6 by placementLimit (6 placeable, 0 spare, 1 per \
         node); holding 10 until 12:05:00Z (scale-down window 300s)",
    );
    assert_eq!(scaler.run_until(1000), [(300, 6)]);
}

#[test]
fn scale_to_zero_overrides_base_and_min_but_waits_for_the_window() {
    let policy = linear(1.0, |l| (l.scale_to_zero, l.base, l.min) = (true, 2.0, 2));
    let mut scaler = Scaler::at_rest(policy, 3);
    assert_eq!(scaler.resize(0), 5);
    assert_eq!(scaler.run_until(1000), [(300, 0)]);
    scaler.assert_says(None, "base 2 + 0 nodes / 1 per replica = 2; cut to 0 by scaleToZero");
    assert_eq!(scaler.resize(1), 3);
}

#[test]
fn a_ladder_may_fall_to_zero() {
    let mut scaler = Scaler::at_rest(undamped(ladder(&[], &[(1, 2), (10, 0)])), 9);
    assert_eq!([10, 9].map(|nodes| scaler.resize(nodes)), [0, 2]);
}
