//! The placement limit, which must neither block a drain nor remove a running pod.

use scaling_core::{LimitReason::PlacementLimit, NodeFilter, Observation, Placement};

use super::{linear, undamped, window};
use crate::{cluster::Cluster, scaler::at};

/// The formula wants ten replicas or more, so the limit of one for each node decides.
fn at_the_limit(nodes: u32) -> Cluster {
    let filter = NodeFilter {
        placement: Some(Placement::default()),
        include_unschedulable: true,
        ..NodeFilter::default()
    };
    Cluster::at_rest(undamped(linear(1.0, |linear| linear.min = 10)), filter, nodes)
}

#[test]
fn cordoning_removes_no_pod_and_new_nodes_stay_free_for_a_drain() {
    let mut cluster = at_the_limit(3);
    cluster.running = Some(3);
    assert_eq!(cluster.cordon(0..3), 3);
    cluster.assert_says(
        PlacementLimit,
        "3 nodes / 1 per replica = 3; raised to 10 by min; cut to 3 by placementLimit (3 placeable, \
         3 of them cordoned or NotReady, 3 pods running, 0 spare, 1 per node)",
    );
    assert_eq!([cluster.add(3..6), cluster.delete(0..3)], [3, 3]);
}

#[test]
fn an_evicted_pod_with_nowhere_to_go_is_dropped_so_that_the_next_drain_can_start() {
    let mut cluster = at_the_limit(6);
    assert_eq!(cluster.cordon(0..3), 6);
    cluster.assert_says(
        PlacementLimit,
        "6 nodes / 1 per replica = 6; raised to 10 by min; cut to 6 by placementLimit (6 placeable, \
         3 of them cordoned or NotReady, 6 pods taken to run, as during a rollout, 0 spare, 1 per node)",
    );
    for (running, replicas) in [(5, 5), (4, 4), (3, 3), (2, 3)] {
        cluster.running = Some(running);
        assert_eq!(cluster.settle(), replicas);
    }
}

#[test]
fn that_pod_is_dropped_only_after_the_window() {
    let mut cluster = at_the_limit(6);
    cluster.policy.behavior.down.window = window(300);
    cluster.running = Some(5);
    cluster.cordon(0..3);
    assert_eq!(cluster.run_until(1000), [(300, 5)]);
}

#[test]
fn a_surge_pod_does_not_raise_the_limit() {
    let mut cluster = at_the_limit(3);
    cluster.cordon(0..3);
    cluster.running = Some(4);
    assert_eq!(cluster.add(3..6), 3);
}

#[test]
fn unavailable_pods_do_not_lower_the_limit_while_every_node_is_open() {
    let mut cluster = at_the_limit(6);
    cluster.running = Some(0);
    assert_eq!([cluster.settle(), cluster.add(6..7)], [6, 7]);
}

#[test]
fn a_cut_is_undone_in_full_though_its_pods_are_gone() {
    let mut cluster = at_the_limit(6);
    cluster.cordon(0..3);
    (cluster.replicas, cluster.running) = (1, Some(1));
    assert_eq!(cluster.decision().desired(), 6);
}

#[test]
fn with_no_target_every_placeable_node_counts() {
    let mut cluster = at_the_limit(3);
    cluster.cordon(0..3);
    cluster.add(3..6);
    assert_eq!(
        cluster.policy.recommend(Observation::without_target(&cluster.size), at(0)).replicas(),
        6
    );
}

#[test]
fn a_departing_node_keeps_its_pod_and_gives_no_room() {
    for key in
        ["ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted", "karpenter.sh/disruption"]
    {
        let mut cluster = at_the_limit(3);
        cluster.running = Some(3);
        assert_eq!([cluster.taint(0..2, key), cluster.add(3..5)], [3, 3]);
        cluster.assert_says(
            PlacementLimit,
            "5 nodes / 1 per replica = 5; raised to 10 by min; cut to 3 by placementLimit (5 placeable, \
             2 of them cordoned, departing or NotReady, 3 pods running, 0 spare, 1 per node)",
        );
    }
}

#[test]
fn any_other_taint_takes_a_node_out() {
    assert_eq!(at_the_limit(3).taint(0..1, "node-role.kubernetes.io/control-plane"), 2);
}
