//! The pin, which has to work in an incident.

use scaling_core::{
    LimitReason::{Pinned, ScaleDownLimit},
    Pin, Select, Stale, TargetRange,
};

use super::{by_pods, linear, one_per_node, pods_a_minute, schedule, tolerant, window};
use crate::scaler::{Scaler, at};

fn pin(scaler: &mut Scaler, replicas: u32) -> u32 {
    scaler.policy.pin = Some(Pin { replicas, until: None });
    scaler.settle()
}

#[test]
fn a_pin_beats_every_other_setting_at_once_in_both_directions() {
    let mut policy = tolerant(linear(1.0, |linear| linear.max = Some(12)), 0.5, 0.5);
    (policy.min_replicas, policy.max_replicas) = (Some(5), Some(15));
    policy.schedules = vec![schedule("day", [0, 60], Some(8), Some(11))];
    for rules in [&mut policy.behavior.up, &mut policy.behavior.down] {
        (rules.window, rules.select) = (window(600), Select::Disabled);
    }
    let mut scaler = Scaler::at_rest(policy, 10);
    scaler.size.placeable = Some(10);
    assert_eq!([11, 40, 0, 2].map(|replicas| pin(&mut scaler, replicas)), [11, 40, 0, 2]);
    scaler.assert_says(Pinned, "10 nodes / 1 per replica = 10; pinned at 2");
}

#[test]
fn a_pin_at_the_formulas_count_still_shows() {
    let mut scaler = Scaler::at_rest(one_per_node(), 10);
    pin(&mut scaler, 10);
    scaler.assert_says(Pinned, "10 nodes / 1 per replica = 10; pinned at 10");
}

#[test]
fn when_a_pin_ends_the_count_returns_through_behavior() {
    let mut scaler = Scaler::at_rest(one_per_node(), 10);
    scaler.policy.behavior.down.policies = vec![pods_a_minute(6)];
    scaler.policy.pin = Some(Pin { replicas: 20, until: Some(at(7200)) });
    assert_eq!(scaler.settle(), 20);
    let explanation = "10 nodes / 1 per replica = 10; pinned at 20 until 2027-01-04T14:00:00Z";
    scaler.assert_says(Pinned, explanation);
    assert_eq!(scaler.decision().next_change(), Some(at(7500)));
    assert_eq!(scaler.run_until(10_000), [(7500, 14), (7560, 10)]);
    scaler.assert_says(None, "10 nodes / 1 per replica = 10");
}

#[test]
fn tolerance_does_not_keep_the_count_of_a_pin_that_was_removed() {
    for pinned in [9, 11] {
        let mut scaler = Scaler::at_rest(tolerant(one_per_node(), 0.2, 0.2), 10);
        pin(&mut scaler, pinned);
        scaler.policy.pin = None;
        assert_eq!(scaler.settle(), 10);
    }
}

#[test]
fn an_expired_pin_does_nothing() {
    let mut scaler = Scaler::at_rest(one_per_node(), 10);
    scaler.policy.pin = Some(Pin { replicas: 20, until: Some(at(0)) });
    assert_eq!(scaler.run_until(1000), []);
}

#[test]
fn other_writers_are_undone_at_once_in_both_directions() {
    let mut scaler = Scaler::at_rest(one_per_node(), 10);
    scaler.size.placeable = Some(10);
    pin(&mut scaler, 20);
    for (overwrite, is_restore) in [(1, true), (15, true), (30, false)] {
        scaler.replicas = overwrite;
        assert_eq!(scaler.decision().write().map(|write| write.restores()), Some(is_restore));
        assert_eq!(scaler.settle(), 20);
    }
}

#[test]
fn doubts_about_the_clusters_size_do_not_hold_a_pin_back() {
    let doubts: [fn(&mut Scaler); 4] = [
        |scaler| scaler.stale = vec![Stale::Nodes],
        |scaler| scaler.stale = vec![Stale::Input("pods")],
        |scaler| scaler.size.nodes = 0,
        |scaler| scaler.policy.formula = by_pods(4.0).formula,
    ];
    for doubt in doubts {
        let mut scaler = Scaler::at_rest(one_per_node(), 10);
        doubt(&mut scaler);
        assert_eq!([20, 3].map(|replicas| pin(&mut scaler, replicas)), [20, 3]);
    }
}

#[test]
fn a_pin_claims_no_figure_that_has_not_been_counted() {
    let mut scaler = Scaler::new(by_pods(4.0), 10, 1);
    pin(&mut scaler, 20);
    scaler.assert_says(Pinned, "input pods is not counted yet; pinned at 20");

    let mut scaler = Scaler { stale: vec![Stale::Nodes], ..Scaler::new(one_per_node(), 0, 1) };
    pin(&mut scaler, 20);
    scaler.assert_says(Pinned, "the nodes are not counted yet; pinned at 20");
    assert_eq!(scaler.decision().recommendation().no_nodes(), None);
}

#[test]
fn any_other_stale_watch_blocks_only_a_pins_cuts() {
    let mut scaler = Scaler::at_rest(one_per_node(), 10);
    scaler.stale = vec![Stale::Other("horizontalpodautoscalers")];
    assert_eq!([20, 3].map(|replicas| pin(&mut scaler, replicas)), [20, 20]);
    scaler.assert_says(
        ScaleDownLimit,
        "10 nodes / 1 per replica = 10; pinned at 3; holding 20 \
         (the watch of horizontalpodautoscalers is stale)",
    );
    scaler.stale.clear();
    assert_eq!(scaler.settle(), 3);
}

#[test]
fn the_targets_own_range_wins_over_a_pin() {
    let mut scaler = Scaler::at_rest(one_per_node(), 10);
    scaler.range = Some(TargetRange::hpa(15));
    assert_eq!([0, 20].map(|replicas| pin(&mut scaler, replicas)), [1, 15]);
    scaler.assert_says(
        Pinned,
        "10 nodes / 1 per replica = 10; pinned at 20; cut to 15 by the HPA's maxReplicas; \
         this is a floor (the HPA's minReplicas), not the number of pods",
    );
}

#[test]
fn a_pinned_scaler_still_knows_what_it_would_recommend() {
    let mut scaler = Scaler::at_rest(one_per_node(), 10);
    scaler.policy.max_replicas = Some(8);
    pin(&mut scaler, 20);
    assert_eq!(scaler.decision().recommendation().unpinned(), Some(8));
}
