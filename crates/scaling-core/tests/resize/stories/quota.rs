//! No resize starts that a quota would keep from reaching every pod.

use scaling_core::{
    LimitReason, Requirement,
    resize::{Allowance, Container, Growth, Measure, Obstacle, Order, Pods, Quota, Role},
};

use super::{GROWN, NOTHING, SURGING, WELL};
use crate::resizer::{DAY, Resizer, constant, key, of_memory, quantity};

/// Each line is what is limited, how much is allowed, and how much is used.
fn quota(lines: &[(&str, &str, &str)]) -> Quota {
    let allowance = |&(name, hard, used): &(&str, &str, &str)| {
        let measure = match name {
            "pods" => Measure::Pods,
            "gpus" => Measure::Other,
            _ => Measure::Amount(key(name).field, key(name).resource),
        };
        Allowance { name: name.into(), measure, hard: quantity(hard), used: quantity(used) }
    };
    let allowances = lines.iter().map(allowance).collect();
    Quota { name: "team".into(), allowances, ..Quota::default() }
}

/// Three pods of 535Mi.
fn under(quota: Quota) -> Resizer {
    let mut resizer = Resizer::at_rest();
    (resizer.pods, resizer.workload.quotas) = (Some(WELL), vec![quota]);
    resizer.workload.replicas = 3;
    resizer
}

#[test]
fn it_says_why_and_resizes_once_the_quota_allows() {
    let mut resizer = under(quota(&[("memory", "1Gi", "1605Mi")]));
    assert_eq!(resizer.decide().blocked(), None);
    assert_eq!(resizer.nodes(200).wait(DAY).restart().wait(DAY).log(), NOTHING);
    assert_eq!(resizer.decide().limit(), Some(LimitReason::ScaleUpLimit));
    assert_eq!(
        resizer.decide().blocked().unwrap(),
        "the resize waits, as its pods would not fit in the memory of ResourceQuota team; raise that \
         to the amount in the explanation"
    );
    resizer.assert_says("Not resizing (ResourceQuota team would have to allow 3105Mi memory)");

    resizer.workload.quotas = vec![quota(&[("memory", "3105Mi", "1605Mi")])];
    assert_eq!(resizer.wait(0).log(), ["172800: memory 1035Mi"]);
}

#[test]
fn growth_waits_unless_every_pod_would_be_admitted() {
    for (line, writes) in [
        (("memory", "3104Mi", "1605Mi"), &NOTHING[..]),
        (("pods", "2", "3"), &NOTHING),
        (("memory limit", "9Gi", "0"), &NOTHING),
        (("pods", "3", "3"), &[GROWN]),
        // These pods take none of it, and need not say so.
        (("ephemeral-storage", "1Gi", "2Gi"), &[GROWN]),
        (("gpus", "1", "2"), &[GROWN]),
    ] {
        assert_eq!(under(quota(&[line])).nodes(200).wait(DAY).log(), writes, "{line:?}");
    }
}

#[test]
fn a_shrink_goes_ahead_if_its_first_pod_fits() {
    for (hard, writes) in [("1357Mi", &["86400: memory 287Mi"][..]), ("1356Mi", &NOTHING)] {
        let mut resizer = under(quota(&[("memory", hard, "1605Mi")]));
        assert_eq!(resizer.nodes(50).wait(2 * DAY).log(), writes, "{hard}");
    }
}

#[test]
fn a_shrink_that_stops_all_pods_first_goes_ahead_if_they_fit_together() {
    for (hard, writes) in [("861Mi", &["86400: memory 287Mi"][..]), ("860Mi", &NOTHING)] {
        let mut resizer = under(quota(&[("memory", hard, "1605Mi")]));
        resizer.workload.strategy.order = Order::AllStopFirst;
        assert_eq!(resizer.nodes(50).wait(2 * DAY).log(), writes, "{hard}");
    }
}

#[test]
fn a_rollout_that_must_start_a_pod_first_needs_room_for_that_too() {
    for (nodes, line, writes) in [
        (200, ("memory", "3640Mi", "1605Mi"), &[GROWN][..]),
        (200, ("memory", "3639Mi", "1605Mi"), &NOTHING),
        (200, ("pods", "3", "3"), &NOTHING),
        (50, ("memory", "1892Mi", "1605Mi"), &["86400: memory 287Mi"]),
        (50, ("memory", "1891Mi", "1605Mi"), &NOTHING),
    ] {
        let mut resizer = under(quota(&[line]));
        resizer.workload.strategy.order = SURGING;
        assert_eq!(resizer.nodes(nodes).wait(2 * DAY).log(), writes, "{line:?}");
    }
}

#[test]
fn an_exceeded_quota_of_gpus_holds_pods_that_have_some() {
    let mut resizer = under(quota(&[("gpus", "2", "3")]));
    resizer.workload.has_other_resources = true;
    assert_eq!(resizer.nodes(200).wait(DAY).log(), NOTHING);
}

#[test]
fn a_resize_reserves_its_growth_and_its_stopped_pods_until_it_has_reached_every_pod() {
    let mut first = under(quota(&[("memory", "4Gi", "1605Mi")]));
    let mut second = first.clone();
    first.nodes(200).wait(29).clock = 30;
    let of_the_write = first.decide().reservation();
    let measure = Measure::Amount(key("memory").field, key("memory").resource);
    let memory = |amount| Growth::from_iter([(measure, quantity(amount))]);
    assert_eq!(of_the_write, memory("2035Mi"));
    first.rolling_out = true;
    assert_eq!(first.wait(60).restart().decide().reservation(), of_the_write);

    let mut others = [first.clone(), first.clone(), first.clone()];
    others[0].pods = Some(Pods { available: 1, ..WELL });
    others[1].workload.strategy.order = Order::AllStopFirst;
    others[2].workload.strategy.order = SURGING;
    let reservations = others.map(|resizer| resizer.decide().reservation());
    assert_eq!(reservations, ["2570Mi", "3105Mi", "1500Mi"].map(memory));

    second.workload.reserved = of_the_write;
    assert_eq!(second.nodes(200).wait(DAY).log(), NOTHING);
    assert!(second.decide().reservation().is_empty());

    first.rolling_out = false;
    assert!(first.decide().reservation().is_empty());
}

#[test]
fn with_no_replicas_it_does_not_wait() {
    let mut resizer = under(quota(&[("pods", "2", "3")]));
    resizer.workload.replicas = 0;
    assert_eq!(resizer.nodes(200).wait(30).log(), [GROWN]);
}

#[test]
fn with_no_pod_available_only_a_higher_memory_limit_is_tried() {
    for (name, available, writes) in
        [("memory limit", 0, 1), ("memory limit", 1, 0), ("memory", 0, 0)]
    {
        let mut resizer = Resizer::new(&[(name, constant("2Gi"))], &[(name, "1Gi")]);
        (resizer.pods, resizer.workload.replicas) = (Some(Pods { available, ..WELL }), 3);
        resizer.workload.quotas = vec![quota(&[(name, "4Gi", "3Gi")])];
        assert_eq!(resizer.wait(0).log().len(), writes, "{name} with {available} pods");
    }
}

#[test]
fn it_names_all_that_is_short() {
    let mut resizer = under(quota(&[("pods", "2", "3"), ("memory", "2Gi", "1605Mi")]));
    assert_eq!(
        resizer.nodes(200).wait(30).decide().quota_demands(),
        "ResourceQuota team would have to allow 3 pods; \
         ResourceQuota team would have to allow 3105Mi memory"
    );
}

#[test]
fn a_shrink_whose_room_others_have_taken_is_not_taken_back() {
    for (used, writes) in [("1319Mi", 1), ("1318Mi", 2)] {
        let mut resizer = under(quota(&[("memory", "1605Mi", "1605Mi")]));
        resizer.pods = None;
        resizer.nodes(50).wait(DAY).rolling_out = true;
        resizer.pods = Some(Pods { available: 1, obstacle: Some(Obstacle::Refused("no")), ..WELL });
        resizer.workload.quotas = vec![quota(&[("memory", "1605Mi", used)])];
        assert_eq!(resizer.wait(60).log().len(), writes, "{used}");
    }
}

#[test]
fn another_writers_cut_is_undone_in_a_full_quota() {
    let mut resizer = under(quota(&[("memory", "1605Mi", "1605Mi")]));
    assert_eq!(resizer.edit("memory", "100Mi").wait(0).log(), ["0: memory 535Mi"]);
}

#[test]
fn a_rollout_that_is_stuck_with_its_extra_pod_can_be_corrected() {
    let mut resizer = under(quota(&[("pods", "4", "3")]));
    resizer.workload.strategy.order = SURGING;
    resizer.nodes(200).wait(29).rolling_out = true;
    resizer.wait(1).workload.quotas = vec![quota(&[("pods", "4", "4")])];
    assert_eq!(
        resizer.pin(&[("memory", "600Mi")], None).wait(0).log(),
        [GROWN, "30: memory 600Mi"]
    );
}

#[test]
fn a_value_that_the_quota_requires_is_added_if_the_last_pod_fits() {
    for (hard, writes) in [("3Gi", &["0: memory limit 1Gi"][..]), ("3071Mi", &NOTHING)] {
        let mut resizer = Resizer::new(&[("memory limit", constant("1Gi"))], &[("memory", "1Mi")]);
        resizer.workload.replicas = 3;
        resizer.workload.quotas = vec![quota(&[("memory limit", hard, "0")])];
        assert_eq!(resizer.wait(0).log(), writes, "{hard}");
    }
}

#[test]
fn every_container_needs_the_value_unless_the_pod_has_its_own() {
    let mut resizer = under(quota(&[("memory", "9Gi", "1605Mi")]));
    resizer.workload.containers.push(Container { name: "setup".into(), role: Role::Init });
    assert_eq!(resizer.nodes(200).wait(30).log(), NOTHING);
    let why = resizer.decide().blocked().unwrap();
    assert!(why.contains("container setup has no memory"), "{why}");

    resizer.workload.pod_resources.requests = of_memory("2Gi");
    assert_eq!(resizer.wait(0).log(), [GROWN]);
}

#[test]
fn a_quota_of_other_pods_holds_nothing() {
    let class = |name: &str| Requirement::In([name].into_iter().collect());
    for (scope, requirement, writes) in [
        ("PriorityClass", class("critical"), &NOTHING[..]),
        ("PriorityClass", class("batch"), &[GROWN]),
        ("NotBestEffort", Requirement::Exists, &NOTHING),
        ("BestEffort", Requirement::Exists, &[GROWN]),
        ("NotTerminating", Requirement::Exists, &NOTHING),
        ("Terminating", Requirement::Exists, &[GROWN]),
    ] {
        let scopes = [(scope.into(), requirement)].into_iter().collect();
        let mut resizer = under(Quota { scopes, ..quota(&[("pods", "2", "3")]) });
        resizer.workload.priority_class = Some("critical".into());
        assert_eq!(resizer.nodes(200).wait(DAY).log(), writes, "{scope}");
    }
}

#[test]
fn a_pin_waits_too() {
    let mut resizer = under(quota(&[("pods", "2", "3")]));
    assert_eq!(resizer.pin(&[("memory", "2Gi")], None).wait(DAY).log(), NOTHING);
    assert_eq!(resizer.decide().limit(), Some(LimitReason::ScaleUpLimit));
}

#[test]
fn a_stalled_resize_is_still_taken_back() {
    let mut resizer = under(Quota::default());
    resizer.nodes(200).wait(29).rolling_out = true;
    let obstacle = Some(Obstacle::Refused("exceeded quota"));
    resizer.wait(1).pods = Some(Pods { available: 2, obstacle, ..WELL });
    resizer.workload.quotas = vec![quota(&[("pods", "1", "2")])];
    assert_eq!(resizer.wait(DAY).log(), [GROWN, "35: memory 535Mi"]);
}
