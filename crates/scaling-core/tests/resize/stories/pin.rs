//! The pin, which has to work in an incident.

use scaling_core::{
    LimitReason,
    resize::{Count, LimitRange},
};

use super::NOTHING;
use crate::resizer::{DAY, HOUR, Resizer, between, instant, key, memory, of_memory, quantity};

#[test]
fn a_pin_beats_the_formula_its_bounds_and_the_timers_in_both_directions() {
    let formula = between(memory(), "400Mi", "1Gi");
    let mut resizer = Resizer::new(&[("memory", formula)], &[("memory", "535Mi")]);
    resizer.rolling_out = true;
    resizer.wait(0).pin(&[("memory", "2Gi")], None).wait(DAY).pin(&[("memory", "100Mi")], None);
    assert_eq!(resizer.wait(30 * DAY).log(), ["0: memory 2Gi", "86400: memory 100Mi"]);

    let decision = resizer.decide();
    assert_eq!(decision.limit(), Some(LimitReason::Pinned));
    assert_eq!(decision.to_string(), "memory: 35Mi + 100 nodes x 4Mi = 435Mi; pinned at 100Mi");
    assert_eq!(decision.recommendation().needed()[&key("memory")], quantity("435Mi"));
    assert_eq!(resizer.floors(), "memory 100Mi");
}

#[test]
fn a_pin_beats_a_contest_and_needs_no_count() {
    let mut resizer = Resizer::at_rest();
    resizer.nodes(0).pin(&[("memory", "2Gi")], None).count = Count::Pending;
    for other in ["100Mi", "100Mi", "100Mi", "100Mi", "100Mi", "3Gi"] {
        resizer.edit("memory", other).wait(60);
        assert_eq!(resizer.workload.values[&key("memory")], quantity("2Gi"));
    }
    assert!(resizer.decide().is_contested());
    resizer.assert_says("the cluster is not counted yet. memory: pinned at 2Gi");
}

#[test]
fn after_a_pin_the_shrink_timer_starts_also_above_max() {
    let formula = between(memory(), "0", "1Gi");
    let mut resizer = Resizer::new(&[("memory", formula)], &[("memory", "535Mi")]);
    resizer.wall_offset = HOUR;
    resizer
        .pin(&[("memory", "2Gi")], Some(3 * HOUR))
        .wait(0)
        .assert_says("until 2027-01-04T15:00:00Z");
    assert_eq!(resizer.decide().next_change(), Some(instant(3 * HOUR + DAY)));

    let mut removed = resizer.clone();
    removed.wait(2 * HOUR).policy.pin = None;
    let writes = ["0: memory 2Gi", "93600: memory 535Mi"];
    assert_eq!(removed.restart().wait(7 * DAY).log(), writes);
    assert_eq!(resizer.wait(7 * DAY).log(), writes);
}

#[test]
fn a_pinned_value_with_no_formula_stays_as_it_is_afterwards() {
    let mut resizer = Resizer::at_rest();
    resizer
        .pin(&[("memory limit", "2Gi")], Some(HOUR))
        .wait(0)
        .assert_says("memory limit: pinned at 2Gi");
    assert_eq!(resizer.wait(7 * DAY).log(), ["0: memory limit 2Gi"]);
    assert_eq!(resizer.workload.values[&key("memory limit")], quantity("2Gi"));
}

#[test]
fn a_managed_request_or_limit_makes_way_for_its_pinned_counterpart() {
    for (pin, write) in [
        (("memory", "2Gi"), "0: memory 2Gi, memory limit 2Gi"),
        (("memory limit", "200Mi"), "0: memory 200Mi, memory limit 200Mi"),
    ] {
        let formulas = [("memory", memory()), ("memory limit", memory())];
        let mut resizer =
            Resizer::new(&formulas, &[("memory", "535Mi"), ("memory limit", "535Mi")]);
        assert_eq!(resizer.wait(0).pin(&[pin], None).wait(7 * DAY).log(), [write]);
    }
}

#[test]
fn a_pin_stops_at_what_kubernetes_would_refuse() {
    let mut resizer = Resizer::at_rest();
    let mut range = LimitRange { name: "small".into(), ..LimitRange::default() };
    range.container.max = of_memory("1Gi");
    resizer.workload.limit_ranges.push(range);
    assert_eq!(resizer.pin(&[("memory", "2Gi")], None).wait(DAY).log(), ["0: memory 1Gi"]);
    resizer.assert_says("pinned at 1Gi (capped by the max of LimitRange small)");
}

#[test]
fn an_expired_pin_does_nothing() {
    assert_eq!(Resizer::at_rest().pin(&[("memory", "2Gi")], Some(0)).wait(DAY).log(), NOTHING);
}
