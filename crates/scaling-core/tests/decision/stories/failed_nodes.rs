//! The 60 s in which a node that has stopped being Ready causes no cut.

use scaling_core::{
    Dimension, LimitReason::ScaleDownStabilized, Linear, NodeFilter, Pin, Placement, Policy, Term,
};

use super::{linear, one_per_node, pods_a_minute, undamped, window};
use crate::{cluster::Cluster, scaler::at};

fn eight_nodes() -> Cluster {
    Cluster::at_rest(undamped(one_per_node()), NodeFilter::default(), 8)
}

#[test]
fn failed_nodes_cause_no_cut_for_a_minute_even_with_no_window() {
    let mut cluster = eight_nodes();
    assert_eq!(cluster.fail(0..3), 8);
    cluster.assert_says(
        ScaleDownStabilized,
        "5 nodes / 1 per replica = 5; holding 8 until 12:01:00Z \
         (no cut for 60s after a node turns NotReady)",
    );
    assert_eq!(cluster.run_until(1000), [(60, 5)]);
}

#[test]
fn healthy_nodes_that_are_cordoned_or_deleted_hold_nothing() {
    let mut cluster = eight_nodes();
    assert_eq!([cluster.cordon(0..1), cluster.delete(1..2)], [7, 6]);
}

#[test]
fn the_hold_outlives_the_deletion_of_the_node() {
    for include_unschedulable in [false, true] {
        let filter = NodeFilter { include_unschedulable, ..NodeFilter::default() };
        let mut cluster = Cluster::at_rest(undamped(one_per_node()), filter, 8);
        cluster.fail(0..3);
        cluster.run_until(20);
        assert_eq!(cluster.delete(0..3), 8);
        assert_eq!(cluster.run_until(1000), [(60, 5)]);
    }
}

#[test]
fn the_hold_and_the_window_run_side_by_side() {
    for (seconds, cut) in [(30, 60), (60, 60), (300, 300)] {
        let mut cluster = eight_nodes();
        cluster.policy.behavior.down.window = window(seconds);
        cluster.fail(0..3);
        assert_eq!(cluster.decision().next_change(), Some(at(cut)));
        assert_eq!(cluster.run_until(1000), [(cut, 5)]);
    }
}

#[test]
fn rate_policies_start_when_the_hold_ends() {
    let mut cluster = eight_nodes();
    cluster.policy.behavior.down.policies = vec![pods_a_minute(2)];
    cluster.fail(0..3);
    assert_eq!(cluster.run_until(1000), [(60, 6), (120, 5)]);
}

#[test]
fn nodes_that_fail_one_after_another_each_hold_their_own_share() {
    let mut cluster = eight_nodes();
    for node in 0..4 {
        cluster.fail(node..node + 1);
        cluster.run_until(40 * i64::from(node + 1));
    }
    cluster.run_until(1000);
    assert_eq!(cluster.writes, [(60, 7), (100, 6), (140, 5), (180, 4)]);
}

#[test]
fn the_count_follows_other_nodes_during_a_hold() {
    let mut cluster = eight_nodes();
    cluster.fail(0..2);
    assert_eq!([cluster.delete(5..8), cluster.add(10..16)], [5, 9]);
}

#[test]
fn a_node_that_recovers_holds_nothing_and_starts_afresh_if_it_fails_again() {
    let mut cluster = eight_nodes();
    cluster.fail(0..2);
    cluster.run_until(10);
    cluster.edit(0..2, |node| node.ready = true);
    assert_eq!(cluster.delete(0..1), 7);
    cluster.fail(1..2);
    assert_eq!(cluster.run_until(1000), [(70, 6)]);
}

#[test]
fn a_failure_that_only_a_new_list_shows_is_held_from_that_list() {
    let mut cluster = eight_nodes();
    cluster.nodes.get_mut(&0).unwrap().ready = false;
    cluster.now = 100;
    cluster.list();
    assert_eq!(cluster.run_until(1000), [(160, 7)]);
}

#[test]
fn a_maximum_and_a_pin_cut_through_the_hold() {
    let mut cluster = eight_nodes();
    cluster.fail(0..3);
    cluster.policy.max_replicas = Some(7);
    assert_eq!(cluster.settle(), 7);
    cluster.policy.pin = Some(Pin { replicas: 2, until: None });
    assert_eq!(cluster.settle(), 2);
}

#[test]
fn the_hold_survives_a_failover() {
    let mut cluster = eight_nodes();
    cluster.fail(0..2);
    cluster.run_until(20);
    cluster.fail(2..3);
    cluster.delete(0..3);
    for second in [30, 70, 1000] {
        cluster.fail_over();
        cluster.run_until(second);
    }
    assert_eq!(cluster.writes, [(60, 6), (80, 5)]);
}

#[test]
fn a_stored_hold_from_a_clock_that_ran_ahead_lasts_one_minute() {
    let mut cluster = eight_nodes();
    cluster.now = 86_400;
    cluster.fail(0..3);
    cluster.now = 0;
    cluster.fail_over();
    assert_eq!(cluster.run_until(1000), [(60, 5)]);
}

#[test]
fn cores_and_other_resources_are_held_too() {
    let memory = (Dimension::Resource("memory".into()), 16.0 * 1024f64.powi(3));
    for (dimension, per_replica) in [(Dimension::Cores, 4.0), memory] {
        let mut filter = NodeFilter::default();
        filter.resources.insert("memory".into());
        let linear = Linear::new(vec![Term::new(dimension, per_replica).unwrap()]).unwrap();
        let mut cluster = Cluster::at_rest(undamped(Policy::new(linear)), filter, 8);
        cluster.fail(0..3);
        assert_eq!(cluster.run_until(1000), [(60, 5)]);
        assert_eq!(cluster.writes.len(), 1);
    }
}

#[test]
fn the_placement_limit_waits_for_the_hold_though_the_pods_are_already_unavailable() {
    let filter = NodeFilter {
        placement: Some(Placement::default()),
        include_unschedulable: true,
        ..NodeFilter::default()
    };
    let mut cluster = Cluster::at_rest(undamped(linear(0.5, |_| {})), filter, 8);
    cluster.fail(0..3);
    cluster.run_until(15);
    cluster.running = Some(5);
    assert_eq!(cluster.run_until(1000), [(60, 5)]);
}
