//! Stories, as tables of what happens and what follows.

use std::time::Duration;

use proportional_scaler_api::Condition;
use scaling_core::resize::{LimitRange, Resource};
use serde_json::json;

use self::Happening::*;
use super::world::World;
use crate::{
    observe::{Cause, KnownRules, Pods, Role, Stale},
    target::Guard,
};

const OK: &str = "Reconciled";
const DAY: u64 = 86_400;

#[derive(Debug)]
enum Happening {
    Nothing,
    Nodes(u64),
    /// Another writer sets the memory.
    Set(u64),
    Rename(&'static str),
    /// So many pods are available, of so many.
    Available(u32, u32),
    /// The next writes get this code, and are applied or not.
    WritesFail(u16, bool, usize),
    WatchFails(Role),
    WatchesRecover,
    Edit,
    Retarget,
    Crash,
    Do(fn(&mut World)),
}

fn apply(world: &mut World, happening: Happening) {
    match happening {
        Nothing => return,
        Nodes(nodes) => world.set_nodes(nodes),
        Set(mebibytes) => world.set_memory(mebibytes),
        Rename(name) => world.change(&json!({ "name": name })),
        Available(available, expected) => {
            let pods = world.pods.get_or_insert_default();
            (pods.available, pods.expected) = (available, expected);
        }
        WritesFail(code, is_applied, times) => {
            world.failing_writes = vec![(code, is_applied); times]
        }
        WatchFails(role) => {
            world.facts.stale.push(Stale::of(role, Cause::Failed, world.now.instant))
        }
        WatchesRecover => world.facts.stale.clear(),
        Edit => world.edit(&json!({})),
        Retarget => world.edit(&json!({ "targetRef": { "name": "other" } })),
        Crash => world.crash(),
        Do(action) => action(world),
    }
    world.settle();
}

/// Starts at 535Mi on 100 nodes. A row is the second, what happens then, and the mebibytes and `Ready`
/// afterwards.
#[track_caller]
fn play<const N: usize>(rows: [(u64, Happening, u64, &str); N]) -> World {
    let mut world = World::new();
    let start = world.now.instant;
    world.settle();
    for (second, happening, memory, ready) in rows {
        world.pass(start + Duration::from_secs(second) - world.now.instant);
        let label = format!("at {second} s, after {happening:?}");
        apply(&mut world, happening);
        assert_eq!((world.memory(), world.ready()), (memory, ready), "{label}");
    }
    world
}

fn summaries(world: &World) -> Vec<&str> {
    world.changes().into_iter().map(|change| change.summary.as_str()).collect()
}

#[test]
fn a_burst_of_nodes_is_one_resize() {
    let world = play([
        (0, Nodes(126), 535, OK),
        (20, Nodes(200), 535, OK),
        (29, Nothing, 535, OK),
        (30, Nothing, 1035, OK),
    ]);
    assert_eq!(summaries(&world), ["memory from 535Mi to 1035Mi"]);
}

#[test]
fn a_crash_never_brings_a_shrink_forward() {
    play([
        (0, Nodes(79), 535, OK),
        (1000, Edit, 535, OK),
        (2000, Nodes(100), 535, OK),
        (2001, Nodes(79), 535, OK),
        (2002, Crash, 535, OK),
        (DAY + 2000, Nothing, 535, OK),
        (DAY + 2002, Nothing, 431, OK),
    ]);
}

#[test]
fn a_stale_watch_blocks_a_shrink_and_no_repair() {
    play([
        (0, Nodes(79), 535, OK),
        (DAY - 5, WatchFails(Role::Target), 535, OK),
        (DAY + 25, Nothing, 535, "WatchUnavailable"),
        (DAY + 26, Set(10), 10, "WatchUnavailable"),
        (DAY + 40, Nothing, 431, "WatchUnavailable"),
        (DAY + 41, WatchesRecover, 431, OK),
    ]);
}

#[test]
fn a_few_conflicts_are_no_failure_and_an_unanswered_write_is_announced_once() {
    for fault in [WritesFail(409, false, 4), WritesFail(504, true, 1)] {
        let world = play([(0, fault, 535, OK), (0, Set(10), 535, OK), (99, Nothing, 535, OK)]);
        assert_eq!(summaries(&world), ["memory from 10Mi to 535Mi"]);
    }
}

#[test]
fn a_failed_write_is_reported_and_retried() {
    for fault in [WritesFail(409, false, 5), WritesFail(422, false, 1)] {
        play([(0, fault, 535, OK), (0, Set(10), 10, "ScaleFailed"), (1, Nothing, 535, OK)]);
    }
}

#[test]
fn a_contest_is_corrected_once_an_hour_or_after_an_edit() {
    play([
        (0, Set(10), 535, OK),
        (10, Set(10), 535, OK),
        (20, Set(10), 535, OK),
        (30, Set(10), 10, "Contested"),
        (40, Crash, 10, "Contested"),
        (3620, Nothing, 535, "Contested"),
        (3630, Set(10), 10, "Contested"),
        (3640, Edit, 535, OK),
    ]);
}

#[test]
fn a_missing_container_stops_all_writes() {
    play([
        (0, Rename("other"), 535, "TargetNotFound"),
        (1, Set(10), 10, "TargetNotFound"),
        (2, Rename("server"), 535, OK),
    ]);
}

#[test]
fn a_surge_pod_that_never_starts_is_reported() {
    play([
        (0, Available(1, 2), 535, OK),
        (120, Nothing, 535, "PodsUnavailable"),
        (121, Available(1, 1), 535, OK),
    ]);
}

#[test]
fn a_new_target_does_not_inherit_the_missing_pods_of_the_old_one() {
    play([
        (0, Available(1, 2), 535, OK),
        (120, Nothing, 535, "PodsUnavailable"),
        (130, Retarget, 535, OK),
        (250, Nothing, 535, "PodsUnavailable"),
    ]);
}

#[test]
fn a_new_template_does_not_clear_the_report_of_a_stuck_rollout() {
    let rolling_out =
        Do(|world| world.pods = Some(Pods { is_rolling_out: true, ..Pods::default() }));
    play([
        (0, rolling_out, 535, OK),
        (0, Available(2, 3), 535, OK),
        (120, Nothing, 535, "PodsUnavailable"),
        (121, Available(2, 2), 535, "PodsUnavailable"),
        (122, Available(2, 3), 535, "PodsUnavailable"),
        (123, Available(3, 3), 535, OK),
    ]);
}

#[test]
fn a_resize_that_costs_the_pods_is_taken_back_also_by_the_next_leader() {
    let world = play([
        (0, Do(|world| world.quota = Some(600)), 535, OK),
        (0, Nodes(200), 535, OK),
        (30, Nothing, 1035, "PodsUnavailable"),
        (31, Crash, 1035, "PodsUnavailable"),
        (36, Nothing, 535, "ResizeBlocked"),
        (37, Crash, 535, "ResizeBlocked"),
        (DAY, Do(|world| world.quota = Some(2000)), 535, "ResizeBlocked"),
        (DAY + 1, Edit, 1035, OK),
    ]);
    assert!(
        world.changes()[1].why.starts_with("taken back: with memory 1035Mi, new pods were refused")
    );
}

#[test]
fn without_the_rights_it_resizes_and_says_what_it_cannot_see() {
    let forbid = |world: &mut World| {
        let forbidden = Stale::of(Role::Other, Cause::Forbidden, world.now.instant);
        let mut around = world.around.lock();
        (around.limit_ranges.stale, around.pods) = (Some(forbidden.clone()), Err(forbidden));
    };
    let world = play([(0, Do(forbid), 535, OK), (0, Set(10), 535, OK)]);
    let explanation = world.status.explanation.as_deref().unwrap();
    assert!(explanation.contains(". LimitRanges cannot be seen"), "{explanation}");
    assert!(explanation.contains(". Pods cannot be seen"), "{explanation}");
}

#[test]
fn beyond_the_limit_on_watches_it_says_at_once_that_it_sees_no_pods() {
    let crowd_out = |world: &mut World| {
        let stale = Stale::of(Role::Other, Cause::TooManyWatches, world.now.instant);
        world.around.lock().pods = Err(stale);
    };
    let explanation = play([(0, Do(crowd_out), 535, OK)]).status.explanation.clone().unwrap();
    assert!(explanation.contains(". Pods cannot be seen"), "{explanation}");
}

#[test]
fn a_rollout_waits_until_other_pods_have_left_an_exceeded_quota() {
    let mut world = play([
        (0, Do(|world| world.count_pods_of_quota("11")), 535, OK),
        (0, Nodes(200), 535, OK),
        (DAY, Nothing, 535, "ResizeBlocked"),
    ]);
    world.count_pods_of_quota("10");
    world.pass(Duration::from_secs(15));
    assert_eq!((world.memory(), world.ready()), (1035, OK));
}

#[test]
fn a_block_does_not_hide_that_pods_are_missing() {
    let world = play([
        (0, Do(|world| world.count_pods_of_quota("11")), 535, OK),
        (0, Available(2, 3), 535, OK),
        (0, Nodes(200), 535, OK),
        (DAY, Nothing, 535, "ResizeBlocked"),
    ]);
    let says_so = |it: &Condition| it.message.contains(". 2 of 3 pods are available");
    assert!(world.status.conditions.iter().any(says_so), "{:?}", world.status.conditions);
}

#[test]
fn a_write_waits_for_the_first_list_of_limit_ranges_but_not_for_ever() {
    let listing = |world: &mut World| {
        let stale = Some(Stale::of(Role::Other, Cause::Listing, world.now.instant));
        world.around.lock().limit_ranges = KnownRules { stale, ..KnownRules::default() };
    };
    let listed = |world: &mut World| {
        let mut range = LimitRange::default();
        range.container.max.insert(Resource::Memory, "500Mi".parse().unwrap());
        world.around.lock().limit_ranges =
            KnownRules { rules: Some(vec![range]), ..KnownRules::default() };
    };
    play([(0, Do(listing), 535, OK), (0, Set(10), 10, OK), (1, Do(listed), 500, OK)]);
    play([(0, Do(listing), 535, OK), (0, Set(10), 10, OK), (30, Nothing, 535, OK)]);
}

#[test]
fn a_cut_is_undone_before_the_nodes_are_listed() {
    let unlisted = Do(|world| world.facts.size = Default::default());
    play([(0, unlisted, 535, OK), (0, Crash, 535, OK), (1, Set(10), 535, OK)]);
}

#[test]
fn a_pins_start_removal_and_expiry_are_announced_once() {
    fn pin(world: &mut World, until: Option<&str>) {
        let containers = json!({ "server": { "requests": { "memory": "2Gi" } } });
        world.edit(&json!({ "pin": { "containers": containers, "until": until } }));
    }
    let world = play([
        (0, Do(|world| pin(world, None)), 2048, OK),
        (1, Crash, 2048, OK),
        (2, Edit, 2048, OK),
        (3, Do(|world| pin(world, Some("2027-01-04T12:01:00Z"))), 2048, OK),
        (59 + DAY, Nothing, 2048, OK),
        (60 + DAY, Nothing, 535, OK),
    ]);
    let notices = world.notices.iter().map(|notice| format!("{notice:?}"));
    let texts = [
        "pinned Deployment/a at memory 2Gi until spec.pin is removed",
        "the pin was removed",
        "pinned Deployment/a at memory 2Gi until 2027-01-04T12:01:00Z",
        "the pin has expired",
    ];
    assert_eq!(notices.len(), texts.len());
    notices.zip(texts).for_each(|(notice, text)| assert!(notice.contains(text), "{notice}"));
}

#[test]
fn the_guard_gets_the_floor_and_what_another_writer_last_set() {
    let mut world = World::new();
    world.facts.guard = Guard::On;
    for (happening, floor, declared) in [
        (Nodes(100), "435Mi", "535Mi"),
        (Set(100), "435Mi", "100Mi"),
        (Crash, "435Mi", "100Mi"),
        (Set(0), "435Mi", "100Mi"),
        (Nodes(0), "535Mi", "100Mi"),
        (Nodes(110), "475Mi", "100Mi"),
    ] {
        apply(&mut world, happening);
        let value = json!({
            "container": "server", "field": "requests", "resource": "memory",
            "floor": floor, "declared": declared,
        });
        assert_eq!(json!(world.status.guard), json!({ "uid": "1", "values": [value] }));
    }
    apply(&mut world, Do(|world| world.edit(&json!({ "suspend": true }))));
    assert_eq!((world.status.guarded, &world.status.guard), (Some(false), &None));
}

#[test]
fn the_guard_lets_a_rollback_undo_another_writers_raise_only_while_its_pods_cannot_run() {
    let mut world = World::new();
    (world.facts.guard, world.quota) = (Guard::On, Some(1000));
    for (mebibytes, floor) in [(900, "435Mi"), (200_000, "0"), (100, "435Mi")] {
        apply(&mut world, Set(mebibytes));
        assert_eq!(json!(world.status.guard)["values"][0]["floor"], floor, "{mebibytes}");
    }
    assert_eq!(world.memory(), 535);
}

#[test]
fn a_missing_container_leaves_the_guard_on() {
    let mut world = World::new();
    world.facts.guard = Guard::On;
    world.settle();
    apply(&mut world, Rename("other"));
    assert_eq!((world.ready(), world.status.guarded), ("TargetNotFound", Some(true)));
}
