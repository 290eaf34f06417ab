//! What a scaler publishes for the admission policies, and how it gives up its field.

use std::{sync::Arc, time::Duration};

use serde_json::json;

use super::world::World;
use crate::{
    observe::{Cause, Role, Size},
    target::Guard,
};

fn guarded_world(replicas: u32) -> World {
    let mut world = World::new(replicas, json!({}));
    world.facts.guard = Guard::On;
    world.settle();
    world
}

/// The floor, and the count that was last declared.
fn published(world: &mut World) -> Option<(u32, Option<u32>)> {
    world.settle();
    assert_eq!(world.status.guarded, Some(world.status.guard.is_some()));
    world.status.guard.as_ref().map(|guard| (guard.floor, guard.declared))
}

#[test]
fn the_floor_follows_the_cluster_and_only_another_writers_count_is_declared() {
    let mut world = guarded_world(5);
    world.set_nodes(8);
    assert_eq!(published(&mut world), Some((8, None)));
    world.set_replicas(12);
    assert_eq!(published(&mut world), Some((8, Some(12))));
    world.pass(Duration::from_secs(60));
    world.crash();
    assert_eq!((published(&mut world), world.replicas), (Some((8, Some(12))), 8));
}

#[test]
fn a_restart_into_an_outage_leaves_the_guard_on() {
    let mut world = guarded_world(5);
    world.facts.size = Size::default();
    world.fail_watch(Role::Nodes, Cause::Failed);
    world.crash();
    world.settle();
    world.pass(Duration::from_secs(30));
    assert_eq!((published(&mut world), world.ready()), (Some((5, None)), "NodesUnavailable"));
}

#[test]
fn a_scaler_that_does_not_write_or_has_no_policies_is_not_guarded() {
    let changes: [fn(&mut World); 4] = [
        |world| world.edit(json!({ "suspend": true })),
        |world| world.facts.older_claimant = Some("older".into()),
        |world| world.facts.record = None,
        |world| world.facts.guard = Guard::NotInstalled,
    ];
    for change in changes {
        let mut world = guarded_world(5);
        change(&mut world);
        assert_eq!(published(&mut world), None);
    }
}

#[test]
fn the_count_is_released_once_the_stored_status_is_guarded_and_until_it_has_no_owner() {
    let mut world = guarded_world(5);
    let mut releases_in_a_minute = |guard, is_ours| {
        world.facts.guard = guard;
        Arc::make_mut(world.facts.record.as_mut().unwrap()).ours.through_scale = is_ours;
        world.settle();
        world.pass(Duration::from_secs(60));
        std::mem::take(&mut world.releases)
    };
    assert_eq!(releases_in_a_minute(Guard::Unstated, true), 0);
    assert_eq!(releases_in_a_minute(Guard::On, true), 6);
    assert_eq!(releases_in_a_minute(Guard::On, false), 0);
}
