//! A window or a shrink timer runs its full time, whatever the wall clock does, and only while there
//! is something to count.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use testbed::{WallClock, eventually, throughout_eq};

use crate::{
    inputs::{counting, install_kind, remove_kind},
    resizer::Resizer,
    scene::{Scene, assert_apart, window},
};

const TWO_DAYS: SignedDuration = SignedDuration::from_hours(48);

#[test]
fn a_step_of_the_wall_clock_ends_no_wait() {
    let Some(clock) = WallClock::or_skip() else { return };
    let scene = Scene::new("clock", 8);
    let (app, resizer) = (scene.app("web", 8, window(300)), Resizer::create(&scene, "big", 86_400));
    let _operator = scene.operator("").clock(&clock).start();
    scene.await_counts(&app, 8, 8);
    resizer.await_memory("800Mi");

    // Each change of size makes both decide at the time that the clock then shows.
    let right = SignedDuration::ZERO;
    for (offset, nodes) in [(right, 5), (-TWO_DAYS, 4), (right, 3), (TWO_DAYS, 2), (right, 1)] {
        clock.set_offset(offset);
        scene.set_nodes(nodes as usize);
        scene.await_status(&app.scaler, json!({"nodes": nodes}));
        resizer.await_nodes(nodes);
    }
    let held = || (scene.replicas(&app.target), resizer.memory());
    throughout_eq(Duration::from_secs(1), "the count and the request", held, (8, json!("800Mi")));
}

#[test]
fn a_step_back_of_the_wall_clock_prolongs_no_wait() {
    let Some(clock) = WallClock::or_skip() else { return };
    let scene = Scene::new("clock-back", 3);
    let (app, resizer) = (scene.app("web", 3, window(3)), Resizer::create(&scene, "big", 3));
    let _operator = scene.operator("").clock(&clock).start();
    scene.await_counts(&app, 3, 3);
    resizer.await_memory("300Mi");

    let shrunk = scene.set_nodes(2);
    resizer.await_nodes(2);
    clock.set_offset(-TWO_DAYS);
    assert_apart(shrunk, scene.await_writes(&app, &[2])[0].at, 3);
    resizer.await_memory("200Mi");
}

#[test]
fn the_shrink_timer_starts_afresh_when_nodes_come_back() {
    let scene = Scene::new("no-node-left", 5);
    let resizer = Resizer::create(&scene, "big", 3);
    let _operator = scene.operator("").start();
    resizer.await_memory("500Mi");
    scene.set_nodes(0);
    resizer.await_nodes(0);
    let memory = || resizer.memory();
    let held = memory();
    throughout_eq(Duration::from_secs(4), "the request", memory, held.clone());

    let returned = scene.set_nodes(1);
    eventually("a shrink", memory, |memory| *memory != held);
    assert_apart(returned, Timestamp::now(), 3);
    resizer.await_memory("100Mi");
}

#[test]
fn the_window_starts_afresh_when_an_inputs_kind_comes_back() {
    let scene = Scene::new("no-kind-left", 0);
    install_kind(&scene, "Heron", "Namespaced");
    let app = scene.app("web", 5, counting("Heron", window(3600)));
    let _operator = scene.operator("").start();
    scene.await_counts(&app, 5, 1);
    remove_kind(&scene, "Heron");
    scene.await_reason(&app.scaler, "WatchUnavailable", "serves no kind Heron");
    // The last count was 0, but that says nothing of what is needed now.
    scene.set_replicas(&app.target, 1, "helm");
    scene.await_writes(&app, &[5]);
    scene.patch_spec(&app.scaler, window(3));
    scene.assert_stays(&app, 5, 4);

    let returned = Timestamp::now();
    install_kind(&scene, "Heron", "Namespaced");
    assert_apart(returned, scene.await_writes(&app, &[5, 1])[1].at, 3);
}
