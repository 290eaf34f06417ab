//! A floor for each zone, and an even count.

use scaling_core::{
    LimitReason::{Maximum, Minimum},
    NodeFilter, Policy, Requirement, Zones,
};

use super::{ladder, linear, one_per_node, pods_a_minute, tolerant, undamped, window};
use crate::{
    cluster::{Cluster, ZONE_LABEL},
    scaler::Scaler,
};

fn zoned(mut policy: Policy, min_replicas_per_zone: u32, even: bool) -> Policy {
    let zones = policy.zones.insert(Zones::default());
    (zones.min_replicas_per_zone, zones.even) = (min_replicas_per_zone, even);
    policy
}

fn in_three_zones(policy: Policy, nodes: u64, replicas: u32) -> Scaler {
    let mut scaler = Scaler::new(policy, nodes, replicas);
    scaler.size.zones = Some(3);
    scaler
}

fn by_zone() -> NodeFilter {
    NodeFilter { zone_label: Some(ZONE_LABEL.into()), ..NodeFilter::default() }
}

#[test]
fn both_rules_apply_to_both_formulas_and_are_named() {
    for (policy, demand) in [
        (one_per_node(), ["4 nodes / 1 per replica = 4", "7 nodes / 1 per replica = 7"]),
        (
            ladder(&[], &[(4, 4), (7, 7)]),
            ["4 nodes on rung [4, 4], so 4", "7 nodes on rung [7, 7], so 7"],
        ),
    ] {
        let mut scaler = in_three_zones(zoned(policy, 2, true), 4, 1);
        assert_eq!(scaler.settle(), 6);
        let floor = "raised to 6 by zones.minReplicasPerZone (3 zones)";
        scaler.assert_says(Minimum, &format!("{}; {floor}", demand[0]));
        assert_eq!(scaler.resize(7), 9);
        scaler.assert_says(Minimum, &format!("{}; raised to 9 by zones.even (3 zones)", demand[1]));
    }
}

#[test]
fn even_rounds_what_min_gives() {
    let policy = zoned(linear(1.0, |linear| linear.min = 4), 0, true);
    assert_eq!(in_three_zones(policy, 1, 1).settle(), 6);
}

#[test]
fn the_floor_skips_damping_and_even_does_not() {
    let mut scaler = in_three_zones(zoned(one_per_node(), 2, true), 10, 1);
    scaler.policy.behavior.up.window = window(100);
    scaler.policy.behavior.up.policies = vec![pods_a_minute(4)];
    assert_eq!(scaler.run_until(1000), [(0, 6), (100, 10), (160, 12)]);
}

#[test]
fn max_and_scale_to_zero_win_over_both_rules() {
    let policy = linear(1.0, |linear| (linear.max, linear.scale_to_zero) = (Some(5), true));
    let mut scaler = in_three_zones(undamped(zoned(policy, 2, true)), 4, 1);
    assert_eq!(scaler.settle(), 5);
    assert_eq!(scaler.decision().limit(), Some(Maximum));
    assert_eq!(scaler.resize(0), 0);
}

#[test]
fn tolerance_ignores_a_node_that_would_add_a_replica_to_every_zone() {
    let mut scaler = in_three_zones(tolerant(zoned(one_per_node(), 0, true), 0.1, 0.1), 30, 30);
    assert_eq!([31, 33, 34].map(|nodes| scaler.resize(nodes)), [30, 30, 36]);
}

#[test]
fn turning_even_on_rounds_the_count_up_whatever_the_tolerance() {
    for nodes in [31, 32] {
        let policy = tolerant(zoned(one_per_node(), 0, true), 0.1, 0.1);
        assert_eq!(in_three_zones(policy, nodes, 32).settle(), 33);
    }
}

#[test]
fn an_outage_of_a_zone_does_not_lower_the_floor() {
    let mut cluster = Cluster::at_rest(undamped(zoned(one_per_node(), 2, false)), by_zone(), 3);
    assert_eq!(cluster.replicas, 6);
    cluster.fail(0..1);
    cluster.cordon(1..2);
    assert_eq!(cluster.run_until(1000), []);
    assert_eq!(cluster.delete(0..1), 4, "a zone ends with its last node");
}

#[test]
fn a_zone_whose_last_node_fails_and_is_deleted_counts_for_a_minute() {
    let mut cluster = Cluster::at_rest(undamped(zoned(one_per_node(), 2, false)), by_zone(), 3);
    cluster.fail(0..1);
    assert_eq!(cluster.delete(0..1), 6);
    assert_eq!(cluster.run_until(1000), [(60, 4)]);
}

#[test]
fn nodes_that_the_selector_leaves_out_bring_no_zone() {
    let mut filter = by_zone();
    let not_the_first = Requirement::NotIn(["0"].into_iter().collect());
    filter.selector = [(ZONE_LABEL.into(), not_the_first)].into_iter().collect();
    assert_eq!(Cluster::at_rest(zoned(one_per_node(), 5, false), filter, 6).replicas, 10);
}

#[test]
fn with_no_zone_label_there_is_one_zone_and_the_explanation_says_so() {
    let mut cluster = Cluster::at_rest(undamped(zoned(one_per_node(), 5, true)), by_zone(), 3);
    assert_eq!(cluster.edit(0..3, |node| node.labels.clear()), 5);
    cluster.assert_says(
        Minimum,
        "3 nodes / 1 per replica = 3; raised to 5 by zones.minReplicasPerZone (1 zone); \
         no node has the zone label, so there is one zone",
    );
}
