use scaling_core::{Direction, Leaving, LimitReason};

use super::NOTHING;
use crate::resizer::{DAY, HOUR, Resizer, instant, memory, per_node};

#[test]
fn a_burst_of_nodes_is_one_rollout() {
    let mut resizer = Resizer::at_rest();
    for nodes in [126, 140, 170] {
        resizer.nodes(nodes).wait(9);
    }
    assert_eq!(resizer.decide().limit(), Some(LimitReason::ScaleUpStabilized));
    assert_eq!(resizer.decide().next_change(), Some(instant(30)));
    assert_eq!(resizer.nodes(200).wait(DAY).log(), ["30: memory 1035Mi"]);
    assert_eq!(resizer.decide().limit(), None);
}

#[test]
fn a_break_in_the_shortage_starts_the_wait_again() {
    let mut resizer = Resizer::at_rest();
    resizer.nodes(126).wait(29).nodes(125).wait(1).nodes(126).wait(HOUR);
    assert_eq!(resizer.log(), ["60: memory 667Mi"]);
}

#[test]
fn the_wait_survives_a_restart() {
    let mut resizer = Resizer::at_rest();
    assert_eq!(resizer.nodes(126).wait(20).restart().wait(HOUR).log(), ["30: memory 667Mi"]);
}

#[test]
fn values_below_their_recommended_grow_along_and_others_stay() {
    let mut resizer = Resizer::new(
        &[("memory", memory()), ("cpu", per_node("40m", "0.5m")), ("sidecar memory", memory())],
        &[("memory", "535Mi"), ("cpu", "110m"), ("sidecar memory", "670Mi")],
    );
    resizer.wait(0).nodes(126).wait(HOUR);
    assert_eq!(resizer.log(), ["30: server cpu 119m, server memory 667Mi"]);
}

#[test]
fn a_value_is_first_met_without_a_write_unless_it_is_absent_or_too_low() {
    for (template, writes) in [
        (&[][..], &["0: memory 535Mi"][..]),
        (&[("memory", "434Mi")], &["0: memory 535Mi"]),
        (&[("memory", "435Mi")], &NOTHING),
        (&[("memory", "663Mi")], &NOTHING),
        (&[("memory", "664Mi")], &["86400: memory 535Mi"]),
    ] {
        let mut resizer = Resizer::new(&[("memory", memory())], template);
        assert_eq!(resizer.wait(7 * DAY).log(), writes, "{template:?}");
    }
}

#[test]
fn a_write_that_was_not_made_is_still_due() {
    let mut resizer = Resizer::new(&[("memory", memory())], &[("memory", "100Mi")]);
    resizer.history = Some(resizer.decide().into_history());
    assert_eq!(resizer.restart().decide().write().unwrap().direction(), Direction::Up);
}

#[test]
fn growth_waits_for_no_watch_and_no_rollout() {
    let mut resizer = Resizer::at_rest();
    (resizer.stale, resizer.rolling_out) = (true, true);
    assert_eq!(resizer.nodes(126).wait(HOUR).log(), ["30: memory 667Mi"]);
}

#[test]
fn no_limit_is_added_on_a_doubtful_size() {
    let formulas = [("memory", memory()), ("memory limit", per_node("70Mi", "8Mi"))];
    let mut empty = Resizer::new(&formulas, &[]);
    empty.nodes(0).wait(HOUR);
    assert_eq!(empty.decide().limit(), Some(LimitReason::ScaleDownLimit));
    assert_eq!(
        empty.nodes(100).wait(HOUR).log(),
        ["0: memory 35Mi", "3600: memory 535Mi, memory limit 1070Mi"]
    );

    let mut stale = Resizer::new(&formulas, &[("memory", "535Mi")]);
    stale.stale = true;
    stale.wait(HOUR).stale = false;
    assert_eq!(stale.wait(HOUR).log(), ["3600: memory limit 1070Mi"]);
}

/// 100 new nodes have joined the 100 old ones, which are cordoned.
fn upgrading(resizer: &mut Resizer) -> &mut Resizer {
    resizer.wait(0).size.leaving = Leaving { nodes: 100, cores: 400 };
    resizer.nodes(200)
}

#[test]
fn a_pool_upgrade_causes_no_rollout() {
    let mut resizer = Resizer::at_rest();
    upgrading(&mut resizer).wait(HOUR - 1).assert_says("Not growing until 2027-01-04T13:00:00Z");
    assert_eq!(resizer.decide().limit(), Some(LimitReason::ScaleUpStabilized));
    resizer.size.leaving = Leaving::default();
    assert_eq!(resizer.nodes(100).wait(7 * DAY).log(), NOTHING);
}

#[test]
fn growth_waits_an_hour_at_most_for_a_pool_upgrade_and_only_if_that_explains_it() {
    assert_eq!(upgrading(&mut Resizer::at_rest()).wait(DAY).log(), ["3600: memory 1035Mi"]);
    let mut also_growing = Resizer::at_rest();
    assert_eq!(upgrading(&mut also_growing).nodes(226).wait(DAY).log(), ["30: memory 1167Mi"]);
}

#[test]
fn a_memory_limit_does_not_wait_for_a_pool_upgrade_and_then_no_value_does() {
    let mut resizer = Resizer::new(
        &[("cpu", per_node("0", "1m")), ("memory limit", memory())],
        &[("cpu", "125m"), ("memory", "1Mi"), ("memory limit", "535Mi")],
    );
    assert_eq!(upgrading(&mut resizer).wait(DAY).log(), ["30: cpu 250m, memory limit 1035Mi"]);
}
