use scaling_core::{
    Dimension, LimitReason, Term,
    resize::{Formula, Headroom},
};

use super::NOTHING;
use crate::resizer::{DAY, HOUR, Resizer, between, key, memory, per_node, quantity};

#[test]
fn a_value_outside_min_or_max_moves_at_once_even_during_a_rollout() {
    for (min, max, write, reason) in [
        ("0", "500Mi", "0: memory 500Mi", LimitReason::Maximum),
        ("600Mi", "1Gi", "0: memory 600Mi", LimitReason::Minimum),
    ] {
        let mut resizer = Resizer::at_rest();
        resizer.rolling_out = true;
        resizer.policy.formulas.insert(key("memory"), between(memory(), min, max));
        assert_eq!(resizer.wait(7 * DAY).log(), [write]);
        assert_eq!(resizer.decide().limit(), Some(reason));
    }
}

#[test]
fn a_value_above_max_goes_to_max_at_once_and_shrinks_from_there_as_usual() {
    let capped = between(memory(), "0", "1Gi");
    let mut resizer = Resizer::new(&[("memory", capped)], &[("memory", "535Mi")]);
    resizer.wait(0).edit("memory", "2Gi").wait(7 * DAY);
    assert_eq!(resizer.log(), ["0: memory 1Gi", "86400: memory 535Mi"]);
}

#[test]
fn a_max_needs_no_size_but_a_current_view_of_the_target() {
    let capped = between(memory(), "0", "600Mi");
    let mut resizer = Resizer::new(&[("memory", capped)], &[("memory", "1Gi")]);
    resizer.nodes(0).stale = true;
    resizer.wait(HOUR).stale = false;
    assert_eq!(resizer.wait(0).log(), ["3600: memory 600Mi"]);
}

#[test]
fn an_unmanaged_limit_caps_the_request_even_below_its_min() {
    let formula = between(memory(), "400Mi", "1Gi");
    let mut resizer = Resizer::new(&[("memory", formula)], &[("memory", "1Mi")]);
    resizer.edit("memory limit", "300Mi");
    assert_eq!(resizer.wait(DAY).nodes(500).wait(DAY).log(), ["0: memory 300Mi"]);
    assert_eq!(resizer.decide().limit(), Some(LimitReason::Maximum));
}

#[test]
fn a_managed_limit_is_raised_to_an_unmanaged_request() {
    let mut resizer = Resizer::new(&[("memory limit", memory())], &[("memory", "1Gi")]);
    assert_eq!(resizer.wait(7 * DAY).log(), ["0: memory limit 1Gi"]);
}

#[test]
fn a_new_limit_makes_room_for_a_request_that_stays() {
    let formulas = [("memory", memory()), ("memory limit", memory())];
    let mut resizer = Resizer::new(&formulas, &[("memory", "600Mi")]);
    assert_eq!(resizer.wait(7 * DAY).log(), ["0: memory limit 600Mi"]);
}

#[test]
fn a_limit_that_its_request_holds_above_max_does_not_follow_each_node() {
    let formulas = [("memory", memory()), ("memory limit", between(memory(), "0", "100Mi"))];
    let mut resizer = Resizer::new(&formulas, &[]);
    resizer.settle();
    for nodes in (60..=125).rev() {
        resizer.nodes(nodes).wait(60);
    }
    assert_eq!(resizer.log(), ["0: memory 535Mi, memory limit 535Mi"]);
}

#[test]
fn amounts_are_whole_millicores_and_bytes() {
    let formulas = [
        ("cpu", per_node("40m", "0.5m")),
        ("cpu limit", between(per_node("1", "1"), "0", "200.1m")),
        ("memory", Formula::new(quantity("0.1Gi"), quantity("0"), Vec::new()).unwrap()),
    ];
    let mut resizer = Resizer::new(&formulas, &[]);
    assert_eq!(resizer.wait(7 * DAY).log(), ["0: cpu 103m, memory 107374183, cpu limit 201m"]);
}

#[test]
fn a_nearly_whole_number_of_steps_is_whole() {
    let terms = vec![Term::new(Dimension::Nodes, 0.7).unwrap()];
    let formula = Formula::new(quantity("0"), quantity("1m"), terms).unwrap();
    let mut resizer = Resizer::new(&[("cpu", formula)], &[]);
    resizer.policy.headroom = Headroom::new(0.1).unwrap();
    resizer.nodes(21);
    let decision = resizer.decide();
    assert_eq!(decision.recommendation().needed()[&key("cpu")], quantity("30m"));
    assert_eq!(decision.recommendation().recommended()[&key("cpu")], quantity("33m"));
}

#[test]
fn an_enormous_amount_stops_at_the_largest_quantity() {
    let terms = vec![Term::new(Dimension::Cores, 1e-300).unwrap()];
    let formula = Formula::new(quantity("7Ei"), quantity("7Ei"), terms).unwrap();
    let mut resizer = Resizer::new(&[("memory", formula)], &[]);
    assert_eq!(resizer.wait(1).restart().wait(DAY).log(), [format!("0: memory {}", i64::MAX)]);
}

#[test]
fn a_constant_needs_no_nodes() {
    let constant = Formula::new(quantity("1Gi"), quantity("0"), Vec::new()).unwrap();
    let mut resizer = Resizer::new(&[("memory", constant)], &[("memory", "1Gi")]);
    assert_eq!(resizer.nodes(0).wait(DAY).log(), NOTHING);
    assert!(!resizer.decide().recommendation().no_nodes());
}
