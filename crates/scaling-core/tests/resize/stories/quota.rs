//! No rollout starts under a quota that would admit neither the new pods nor the old ones.

use scaling_core::{
    LimitReason, Requirement,
    resize::{Allowance, Container, Measure, Obstacle, Pods, Quota, Role},
};

use super::NOTHING;
use crate::resizer::{DAY, Resizer, constant, key, memory, of_memory, quantity};

const WELL: Pods<'_> = Pods { wanted: 3, available: 3, are_changing: false, obstacle: None };
const GROWN: &str = "30: memory 1035Mi";

/// Each line is what is limited, how much is allowed, and how much is used.
fn quota(lines: &[(&str, &str, &str)]) -> Quota {
    let allowance = |&(name, hard, used): &(&str, &str, &str)| {
        let measure = match name {
            "pods" => Measure::Pods,
            _ => Measure::Amount(key(name).field, key(name).resource),
        };
        Allowance { measure, hard: quantity(hard), used: quantity(used) }
    };
    let allowances = lines.iter().map(allowance).collect();
    Quota { name: "team".into(), allowances, ..Quota::default() }
}

/// Three pods of 535Mi.
fn under(quota: Quota) -> Resizer {
    let mut resizer = Resizer::at_rest();
    (resizer.pods, resizer.workload.quotas) = (Some(WELL), vec![quota]);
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
        "the resize waits, as its pods would not come back: the namespace is over the \
         requests.memory of ResourceQuota team; raise the quota"
    );
    resizer.assert_says("Not resizing (a quota would refuse the pods)");

    resizer.workload.quotas = vec![quota(&[("memory", "4Gi", "1605Mi")])];
    assert_eq!(resizer.wait(0).log(), ["172800: memory 1035Mi"]);
}

#[test]
fn only_a_quota_that_refuses_the_old_pods_too_holds_growth() {
    for (line, writes) in [
        (("memory", "1604Mi", "1605Mi"), &NOTHING[..]),
        (("pods", "2", "3"), &NOTHING),
        (("memory limit", "9Gi", "0"), &NOTHING),
        // The old size could return, and other pods may leave in time.
        (("memory", "1605Mi", "1605Mi"), &[GROWN]),
        (("pods", "3", "3"), &[GROWN]),
        // These pods take none of it, and need not say so.
        (("ephemeral-storage", "1Gi", "2Gi"), &[GROWN]),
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
fn a_value_that_the_quota_requires_is_added_if_the_last_pod_fits() {
    for (hard, writes) in [("3Gi", &["0: memory limit 1Gi"][..]), ("3071Mi", &NOTHING)] {
        let mut resizer = Resizer::new(&[("memory limit", constant("1Gi"))], &[("memory", "1Mi")]);
        resizer.pods = Some(WELL);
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
    assert!(why.contains("requires requests.memory, which container setup lacks"), "{why}");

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
    let mut resizer = Resizer::new(&[("memory", memory())], &[("memory", "535Mi")]);
    resizer.workload.quotas = vec![quota(&[("pods", "2", "3")])];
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
