//! Only sizes at which pods can run are written.

use scaling_core::{
    LargestNode, LimitReason,
    resize::{Container, LimitRange, Order, Role},
};

use super::{NOTHING, SURGING};
use crate::resizer::{
    DAY, HOUR, Resizer, between, constant, key, memory, of_memory, per_node, quantity,
};

fn in_range(resizer: &mut Resizer, edit: impl FnOnce(&mut LimitRange)) -> &mut Resizer {
    let mut range = LimitRange { name: "team".into(), ..LimitRange::default() };
    edit(&mut range);
    resizer.workload.limit_ranges.push(range);
    resizer
}

fn on_nodes_of<'a>(resizer: &'a mut Resizer, memory: &str) -> &'a mut Resizer {
    resizer.size.largest_node = LargestNode::new(quantity("4"), quantity(memory), quantity("1Ti"));
    resizer
}

fn with_sidecar(resizer: &mut Resizer, role: Role) -> &mut Resizer {
    let containers = [("server", Role::App), ("sidecar", role)];
    resizer.workload.containers =
        containers.map(|(name, role)| Container { name: name.into(), role }).into();
    resizer
}

#[test]
fn an_absent_request_is_its_limit_and_shrinks_like_any_other_value() {
    let mut resizer = Resizer::new(&[("memory", memory())], &[("memory limit", "2Gi")]);
    resizer.nodes(0).wait(DAY).nodes(100).wait(7 * DAY);
    assert_eq!(resizer.log(), ["172800: memory 535Mi"]);
}

#[test]
fn a_managed_request_that_is_absent_does_not_grow_with_its_limit() {
    let formulas = [("memory", memory()), ("memory limit", constant("2Gi"))];
    let mut resizer = Resizer::new(&formulas, &[("memory limit", "600Mi")]);
    assert_eq!(resizer.wait(7 * DAY).log(), ["0: memory 600Mi, memory limit 2Gi"]);
}

#[test]
fn an_unmanaged_request_that_is_absent_does_not_hold_its_limit_up() {
    let mut resizer = Resizer::new(&[("memory limit", memory())], &[("memory limit", "2Gi")]);
    assert_eq!(resizer.wait(7 * DAY).log(), ["86400: memory limit 535Mi"]);
}

#[test]
fn a_limit_ranges_defaults_stand_in_for_absent_values() {
    let mut resizer = Resizer::new(&[("memory", memory())], &[]);
    in_range(&mut resizer, |range| {
        (range.default_request, range.default_limit) = (of_memory("500Mi"), of_memory("600Mi"));
    });
    assert_eq!(resizer.wait(DAY).nodes(200).wait(DAY).log(), ["86430: memory 600Mi"]);
    assert_eq!(resizer.decide().limit(), Some(LimitReason::Maximum));
    resizer.assert_says("600Mi needed (capped by the default limit of LimitRange team)");
}

#[test]
fn a_limit_ranges_bounds_apply_at_once() {
    type Edit = fn(&mut LimitRange);
    let rows: [(Edit, _, _); 6] = [
        (|it| it.container.max = of_memory("500Mi"), "0: memory 500Mi", "capped by the max"),
        (|it| it.pod.max = of_memory("500Mi"), "0: memory 500Mi", "capped by the max"),
        (|it| it.container.min = of_memory("1Gi"), "0: memory 1Gi", "raised by the min"),
        (|it| it.pod.min = of_memory("1Gi"), "0: memory 1Gi", "raised by the min"),
        (|it| it.container.ratio = of_memory("4"), "0: memory 1Gi", "raised by the maxLimit"),
        (|it| it.pod.ratio = of_memory("4"), "0: memory 1Gi", "raised by the maxLimit"),
    ];
    for (edit, write, text) in rows {
        let mut resizer = Resizer::at_rest();
        resizer.edit("memory limit", "4Gi").rolling_out = true;
        assert_eq!(in_range(&mut resizer, edit).wait(7 * DAY).log(), [write]);
        resizer.assert_says(text);
    }
}

#[test]
fn a_ratio_raises_a_managed_request_and_else_caps_the_limit() {
    for (request, write) in [
        (Some(memory()), "0: memory 2Gi, memory limit 4Gi"),
        (Some(between(memory(), "0", "1Gi")), "0: memory 1Gi, memory limit 2Gi"),
        (None, "0: memory limit 1070Mi"),
    ] {
        let mut formulas = vec![("memory limit", constant("4Gi"))];
        formulas.extend(request.map(|request| ("memory", request)));
        let mut resizer = Resizer::new(&formulas, &[("memory", "535Mi")]);
        in_range(&mut resizer, |range| range.container.ratio = of_memory("2"));
        assert_eq!(resizer.wait(7 * DAY).log(), [write]);
    }
}

#[test]
fn a_lower_bound_above_an_upper_one_blocks_the_value() {
    let mut resizer = Resizer::at_rest();
    resizer.policy.formulas.insert(key("memory"), between(memory(), "2Gi", "4Gi"));
    in_range(&mut resizer, |range| range.container.max = of_memory("1Gi"));
    assert_eq!(resizer.wait(7 * DAY).log(), NOTHING);
    assert_eq!(
        resizer.decide().blocked().unwrap(),
        "memory stays as it is, as it must be at least 2Gi for min and at most 1Gi for the max of \
         LimitRange team; change one of the two"
    );
}

#[test]
fn a_request_is_capped_at_the_pods_budget_less_the_containers_that_run_beside_it() {
    for (role, write) in [
        (Role::App, "0: memory 412Mi"),
        (Role::Sidecar, "0: memory 412Mi"),
        (Role::Init, "0: memory 512Mi"),
    ] {
        let mut resizer = Resizer::new(&[("memory", memory())], &[("sidecar memory", "100Mi")]);
        with_sidecar(&mut resizer, role).workload.pod_resources.limits = of_memory("512Mi");
        assert_eq!(resizer.wait(7 * DAY).log(), [write]);
        resizer.assert_says("(capped by the pod's resources.limits.memory)");
    }
}

#[test]
fn a_budget_meets_every_need_before_any_headroom() {
    let mut resizer = Resizer::new(&[("memory", memory()), ("sidecar memory", memory())], &[]);
    with_sidecar(&mut resizer, Role::App).workload.pod_resources.requests = of_memory("900Mi");
    assert_eq!(resizer.wait(7 * DAY).log(), ["0: server memory 465Mi, sidecar memory 435Mi"]);
}

#[test]
fn limits_may_add_up_to_more_than_the_pods_but_none_may_pass_it() {
    let template =
        [("memory", "1Mi"), ("sidecar memory", "1Mi"), ("sidecar memory limit", "400Mi")];
    let mut resizer = Resizer::new(&[("memory limit", memory())], &template);
    with_sidecar(&mut resizer, Role::App).workload.pod_resources.limits = of_memory("512Mi");
    assert_eq!(resizer.wait(7 * DAY).log(), ["0: memory limit 512Mi"]);
}

#[test]
fn near_a_nodes_size_headroom_gives_way_and_then_the_value_stays() {
    let formulas = [("memory", memory()), ("memory limit", memory())];
    let mut resizer = Resizer::new(&formulas, &[]);
    on_nodes_of(&mut resizer, "600Mi").wait(HOUR).assert_says("capped by 80% of the largest node");
    assert_eq!(resizer.decide().blocked(), None);

    assert_eq!(resizer.nodes(112).wait(7 * DAY).log(), ["0: memory 480Mi, memory limit 480Mi"]);
    assert_eq!(resizer.decide().limit(), Some(LimitReason::Maximum));
    assert_eq!(
        resizer.decide().blocked().unwrap(),
        "memory stays as it is, as the pod's requests would pass 80% of the largest node; check the \
         formula's units, give it a max that fits, or set spec.pin"
    );
    assert_eq!(resizer.floors(), "memory 480Mi, memory limit 480Mi");
}

#[test]
fn a_value_that_fits_no_node_holds_no_other_back() {
    let formulas = [("memory", per_node("35Mi", "4Gi")), ("cpu", per_node("0", "1m"))];
    let mut resizer = Resizer::new(&formulas, &[("memory", "535Mi")]);
    assert_eq!(on_nodes_of(&mut resizer, "16Gi").wait(7 * DAY).log(), ["0: cpu 125m"]);
}

#[test]
fn a_limit_that_sets_the_request_must_fit_a_node_too() {
    for (template, writes) in [(&[][..], 0), (&[("memory", "1Gi")], 1)] {
        let mut resizer = Resizer::new(&[("memory limit", constant("32Gi"))], template);
        assert_eq!(on_nodes_of(&mut resizer, "16Gi").wait(DAY).log().len(), writes);
    }
}

#[test]
fn a_pin_or_a_max_with_a_surge_may_outgrow_the_nodes() {
    let capped = || between(constant("20Gi"), "0", "32Gi");
    for (formula, order, is_per_node, writes) in [
        (capped(), SURGING, false, 1),
        (capped(), Order::OneStopsFirst, false, 0),
        (capped(), SURGING, true, 0),
        (constant("20Gi"), SURGING, false, 0),
    ] {
        let mut resizer = Resizer::new(&[("memory", formula)], &[]);
        let strategy = &mut resizer.workload.strategy;
        (strategy.order, strategy.is_per_node) = (order, is_per_node);
        assert_eq!(on_nodes_of(&mut resizer, "16Gi").wait(DAY).log().len(), writes);
        assert_eq!(resizer.pin(&[("memory", "24Gi")], None).wait(0).log().len(), writes + 1);
    }
}
