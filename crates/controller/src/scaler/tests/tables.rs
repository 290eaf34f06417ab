//! Stories, as rows: the second, what happens then, and the target's count and `Ready` afterwards.

use std::time::Duration;

use jiff::SignedDuration;
use serde_json::{Value, json};

use self::Happening::*;
use super::world::{Entry, Fate, World, damped};
use crate::{
    observe::{Autoscaler, Cause, Owner, Role, Size},
    report::{READY, Urgency},
};

#[derive(Debug)]
enum Happening {
    Nothing,
    Nodes(u32),
    /// Another writer sets the count.
    Scaled(u32),
    Available(u32),
    /// All nodes are placeable, and so many are not cordoned.
    Open(u64),
    Edit(Value),
    NextWrites(Fate, usize),
    ReadsFail(u32),
    WatchFails(Role, Cause),
    WatchesRecover,
    /// The wall clock is set forward by so many hours.
    ClockSteps(i64),
    Crash,
    Restart,
}

const OK: &str = "Reconciled";

#[track_caller]
fn play<const N: usize>(
    replicas: u32,
    fields: Value,
    rows: [(u64, Happening, u32, &str); N],
) -> World {
    let mut world = World::new(replicas, fields);
    let start = world.now.instant;
    for (second, happening, replicas, ready) in rows {
        world.pass(start + Duration::from_secs(second) - world.now.instant);
        let label = format!("at {second} s, after {happening:?}");
        let wakes = !matches!(happening, Nothing);
        match happening {
            Nothing => {}
            Nodes(nodes) => world.set_nodes(nodes),
            Scaled(replicas) => world.set_replicas(replicas),
            Available(pods) => world.set_available(pods),
            Open(nodes) => world.set_open(nodes),
            Edit(fields) => world.edit(fields),
            NextWrites(fate, times) => world.fates = vec![fate; times].into(),
            ReadsFail(times) => world.failing_reads = times,
            WatchFails(role, cause) => world.fail_watch(role, cause),
            WatchesRecover => world.facts.stale.clear(),
            ClockSteps(hours) => world.now.wall += SignedDuration::from_hours(hours),
            Crash => world.crash(),
            Restart => world.shut_down_and_start(),
        }
        if wakes {
            world.settle();
        }
        assert_eq!(
            (world.replicas, world.ready()),
            (replicas, ready),
            "{label}: {:?}",
            world.status
        );
    }
    world
}

fn events(world: &World) -> Vec<(u32, u32, bool)> {
    let announced = |(_, entry): &(_, Entry)| match *entry {
        Entry::Announced { from, to, restores } => Some((from, to, restores)),
        _ => None,
    };
    world.log.iter().filter_map(announced).collect()
}

#[test]
fn a_raise_is_made_at_once_and_a_cut_after_its_window_across_restarts() {
    let world = play(
        3,
        json!({}),
        [
            (0, Nodes(8), 8, OK),
            (100, Nodes(4), 8, OK),
            (130, Restart, 8, OK),
            (140, Crash, 8, OK),
            (159, Nothing, 8, OK),
            (160, Nothing, 4, OK),
        ],
    );
    assert_eq!(events(&world), [(3, 8, false), (8, 4, false)]);
}

#[test]
fn a_window_runs_its_full_time_whatever_the_wall_clock_does_and_also_for_the_next_leader() {
    for hours in [-48, 48] {
        play(
            8,
            json!({}),
            [
                (100, Nodes(4), 8, OK),
                (110, ClockSteps(hours), 8, OK),
                (112, ClockSteps(-hours), 8, OK),
                (120, ClockSteps(hours), 8, OK),
                (130, Restart, 8, OK),
                (159, Nothing, 8, OK),
                (160, Nothing, 4, OK),
            ],
        );
    }
}

#[test]
fn any_stale_watch_lets_the_count_rise_and_not_fall() {
    for (role, reason) in [
        (Role::Nodes, "NodesUnavailable"),
        (Role::Input("pods".into()), "WatchUnavailable"),
        (Role::Target, "WatchUnavailable"),
        (Role::Other, "WatchUnavailable"),
    ] {
        let mut world = play(
            10,
            damped(0, Value::Null),
            [
                (0, WatchFails(role, Cause::Failed), 10, OK),
                (1, Nodes(12), 12, OK),
                (2, Nodes(4), 12, OK),
                (29, Nothing, 12, OK),
                (30, Nothing, 12, reason),
            ],
        );
        let limit = &world.status.condition("ScalingLimited").unwrap().reason;
        assert_eq!((world.status.desired_replicas, &**limit), (Some(12), "ScaleDownLimit"));
        world.facts.stale.clear();
        world.settle();
        assert_eq!((world.replicas, world.ready()), (4, OK));
    }
}

#[test]
fn a_missing_permission_is_reported_at_once() {
    play(3, json!({}), [(0, WatchFails(Role::Other, Cause::Forbidden), 3, "Forbidden")]);
}

#[test]
fn a_reset_is_undone_while_the_targets_watch_is_stale() {
    let world = play(
        10,
        json!({}),
        [
            (0, WatchFails(Role::Target, Cause::Failed), 10, OK),
            (1, Scaled(1), 1, OK),
            (15, Nothing, 10, OK),
            (16, ReadsFail(1), 10, OK),
            (17, Scaled(1), 1, OK),
            (45, Nothing, 10, "WatchUnavailable"),
            (50, WatchesRecover, 10, OK),
        ],
    );
    assert_eq!(events(&world), [(1, 10, true); 2]);
}

#[test]
fn an_unanswered_write_that_was_applied_is_announced_once() {
    for fate in [Fate::Unanswered, Fate::Late(0)] {
        let mut world = play(3, json!({}), [(0, NextWrites(fate, 1), 3, OK)]);
        world.set_nodes(5);
        world.settle();
        world.pass(Duration::from_secs(100));
        assert_eq!((events(&world), world.ready()), (vec![(3, 5, false)], OK));
    }
}

#[test]
fn an_unanswered_write_is_forgotten_within_a_minute() {
    let world = play(
        3,
        json!({}),
        [
            (0, NextWrites(Fate::Refused(500), 1), 3, OK),
            (0, Nodes(5), 3, "ScaleFailed"),
            (0, Nodes(3), 3, OK),
            (60, Scaled(5), 5, OK),
            (119, Nothing, 5, OK),
            (120, Nothing, 3, OK),
        ],
    );
    assert_eq!(events(&world), [(5, 3, false)]);
}

#[test]
fn a_refused_write_is_retried_and_an_edit_does_not_wait_for_the_retry() {
    let mut world = play(
        3,
        json!({}),
        [
            (0, NextWrites(Fate::Refused(422), 1000), 3, OK),
            (0, Nodes(5), 3, "ScaleFailed"),
            (600, Nothing, 3, "ScaleFailed"),
        ],
    );
    assert!((20..50).contains(&(1000 - world.fates.len())), "{} are left", world.fates.len());
    world.fates.clear();
    world.edit(json!({}));
    world.settle();
    assert_eq!((world.replicas, world.ready()), (5, OK));
}

#[test]
fn a_write_that_loses_a_race_is_decided_again_with_no_warning() {
    let mut world = World::new(3, json!({}));
    world.watch_lags = true;
    world.set_replicas(9);
    world.set_nodes(5);
    world.settle();
    assert_eq!((world.replicas, world.status.current_replicas), (9, Some(9)));
    let is_fine = |(_, entry): &(_, Entry)| match entry {
        Entry::Reported { status, .. } => status.condition(READY).unwrap().reason == OK,
        _ => true,
    };
    assert!(world.log.iter().all(is_fine));
}

#[test]
fn three_overwrites_are_a_contest_with_one_correction_a_second() {
    let world = play(
        5,
        json!({}),
        [
            (10, Scaled(1), 5, OK),
            (20, Scaled(1), 5, OK),
            (30, Scaled(1), 5, "Contested"),
            (30, Scaled(1), 1, "Contested"),
            (31, Nothing, 5, "Contested"),
        ],
    );
    assert!(world.status.condition(READY).unwrap().message.starts_with("\"helm\" keeps"));
    assert_eq!(events(&world), [(1, 5, true); 2]);
    let mut world = world;
    world.pass(Duration::from_secs(299));
    assert_eq!(world.ready(), "Contested");
    world.pass(Duration::from_secs(1));
    assert_eq!(world.ready(), OK);
}

#[test]
fn a_suspended_scaler_writes_nothing_and_starts_afresh() {
    play(
        5,
        json!({}),
        [
            (0, Edit(json!({ "suspend": true })), 5, "Suspended"),
            (1, Nodes(9), 5, "Suspended"),
            (2, Scaled(20), 20, "Suspended"),
            (100, Edit(json!({})), 20, OK),
            (160, Nothing, 9, OK),
        ],
    );
}

#[test]
fn missing_pods_are_reported_after_two_minutes_and_across_a_restart() {
    play(
        5,
        json!({}),
        [
            (0, Available(3), 5, OK),
            (119, Nothing, 5, OK),
            (120, Nothing, 5, "PodsUnavailable"),
            (130, Crash, 5, "PodsUnavailable"),
            (140, Available(5), 5, OK),
        ],
    );
}

#[test]
fn a_new_target_does_not_inherit_the_missing_pods_of_the_old_one() {
    play(
        5,
        json!({}),
        [
            (0, Available(3), 5, OK),
            (120, Nothing, 5, "PodsUnavailable"),
            (130, Edit(json!({ "scaleTargetRef": { "name": "other" } })), 5, OK),
            (249, Nothing, 5, OK),
            (250, Nothing, 5, "PodsUnavailable"),
        ],
    );
}

#[test]
fn a_target_is_reported_missing_only_once_its_watch_has_had_time_to_show_it() {
    let mut world = World::new(3, json!({}));
    world.facts.record = None;
    world.crash();
    world.settle();
    assert_eq!(world.ready(), OK);
    world.pass(Duration::from_secs(1));
    assert_eq!(world.ready(), "TargetNotFound");
}

#[test]
fn a_new_leader_neither_restarts_the_window_of_a_blocked_drain_nor_takes_a_blip_for_one() {
    let at_the_limit = || json!({ "placementLimit": {} });
    let rows = [
        (0, Available(6), 6, OK),
        (0, Open(3), 6, OK),
        (20, Available(5), 6, OK),
        (50, Restart, 6, OK),
        (89, Nothing, 6, OK),
        (90, Nothing, 5, OK),
    ];
    play(6, at_the_limit(), rows);

    let mut no_window = at_the_limit();
    no_window["behavior"]["scaleDown"]["stabilizationWindowSeconds"] = 0.into();
    let rows = [
        (0, Available(6), 6, OK),
        (0, Open(3), 6, OK),
        (20, Available(5), 6, OK),
        (22, Restart, 6, OK),
        (28, Available(6), 6, OK),
    ];
    play(6, no_window, rows);
}

#[test]
fn a_pin_beats_stale_nodes_and_other_stale_watches_block_only_its_cuts() {
    let pin = |replicas: u32| Edit(json!({ "pin": { "replicas": replicas } }));
    play(
        10,
        json!({}),
        [
            (0, WatchFails(Role::Nodes, Cause::Failed), 10, OK),
            (1, pin(4), 4, OK),
            (2, WatchFails(Role::Other, Cause::Failed), 4, OK),
            (3, pin(20), 20, OK),
            (4, pin(6), 20, OK),
            (5, WatchesRecover, 6, OK),
        ],
    );
}

#[test]
fn before_the_first_list_only_a_pin_acts_and_the_stored_status_stands() {
    let mut world = World::new(10, json!({}));
    let stored = world.status.clone();
    world.facts.size = Size::default();
    world.fail_watch(Role::Nodes, Cause::Listing);
    world.crash();
    world.set_replicas(2);
    world.settle();
    assert_eq!((world.replicas, &world.status), (2, &stored));

    world.edit(json!({ "pin": { "replicas": 20 } }));
    world.settle();
    assert_eq!((world.replicas, &world.status), (20, &stored));
    world.pass(Duration::from_secs(30));
    assert_eq!((world.status.current_replicas, world.ready()), (Some(20), "NodesUnavailable"));
}

#[test]
fn a_conflict_gives_the_reference_that_works() {
    let keda = Owner { kind: "ScaledObject".into(), name: "web".into() };
    for (owner, remedy) in [
        (None, "{kind: HorizontalPodAutoscaler, name: hpa}"),
        (Some(Box::new(keda)), "{kind: ScaledObject, name: web}"),
    ] {
        let mut world = World::new(3, json!({}));
        world.facts.autoscaler = Some(Autoscaler { name: "hpa".into(), owner });
        world.set_nodes(9);
        world.settle();
        assert_eq!((world.replicas, world.ready()), (3, "Conflict"));
        assert!(world.status.condition(READY).unwrap().message.ends_with(remedy));
    }
}

#[test]
fn a_flapping_node_costs_one_prompt_status_and_a_crash_shortens_no_window() {
    let mut world = World::new(10, json!({}));
    world.log.clear();
    for flap in 0..1001 {
        world.set_nodes(9 + flap % 2);
        world.settle();
        world.pass(Duration::from_millis(200));
    }
    let is_prompt = |(_, entry): &&(_, Entry)| {
        matches!(entry, Entry::Reported { urgency: Urgency::History | Urgency::Prompt, .. })
    };
    assert_eq!(world.log.iter().filter(is_prompt).count(), 1);

    world.crash();
    world.settle();
    world.pass(Duration::from_secs(59));
    assert_eq!(world.replicas, 10);
    world.pass(Duration::from_secs(2));
    assert_eq!(world.replicas, 9);
}

#[test]
fn the_nodes_raise_the_count_once_an_input_has_been_uncounted_for_thirty_seconds() {
    for cause in [Cause::Listing, Cause::Forbidden, Cause::NotServed, Cause::TooManyWatches] {
        let mut world = World::new(5, json!({}));
        world.edit(json!({
            "inputs": [{"name": "pods", "kind": "Service"}],
            "linear": {"nodesPerReplica": 1, "inputsPerReplica": {"pods": 100}},
        }));
        world.lose_input(9, cause);
        world.set_replicas(1);
        world.settle();
        world.pass(Duration::from_secs(29));
        assert_eq!(world.replicas, 5, "{cause:?}");
        world.pass(Duration::from_secs(1));
        assert_eq!(world.replicas, 9, "{cause:?}");

        world.lose_input(2, cause);
        world.settle();
        world.pass(Duration::from_secs(3600));
        assert_eq!(world.replicas, 9, "{cause:?}");
    }
}
