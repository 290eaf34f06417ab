//! What can be done to a running pod, and which changes need a rollout. The controller's stories have
//! the rest, with pods that answer.

use scaling_core::resize::{
    History, Kubelet, Observation, Phase, Pod, Progress, Role, Room, Standing, Workload,
};

use crate::resizer::{DAY, Resizer, constant, instant, key, values};

type Amounts<'a> = &'a [(&'a str, &'a str)];

const GUARANTEED: Amounts<'_> =
    &[("cpu", "1"), ("cpu limit", "1"), ("memory", "1Gi"), ("memory limit", "1Gi")];
const BURSTABLE: Amounts<'_> = &[("memory", "1Gi"), ("memory limit", "2Gi")];

/// With a container that reads its memory limit at its start.
fn reading(amounts: Amounts<'_>) -> Workload {
    Workload { read_at_start: [key("memory limit")].into(), ..values(amounts).into() }
}

fn pod(spec: &Workload) -> Pod {
    Pod::new(spec, &["server".into()])
}

#[test]
fn a_pod_gets_as_much_of_a_size_as_kubernetes_allows() {
    let plain = |amounts| Workload::from(values(amounts));
    let beside_a_sidecar = [GUARANTEED, &[("sidecar cpu", "1")]].concat();
    for (spec, size, expected) in [
        (plain(BURSTABLE), &[("memory", "1Gi"), ("sidecar cpu", "1")][..], "Sized"),
        (plain(BURSTABLE), &[("memory", "2Gi"), ("cpu", "1")], "cpu 1, memory 2Gi"),
        (plain(BURSTABLE), &[("memory", "3Gi")], "Outgrown"),
        (plain(BURSTABLE), &[("ephemeral-storage", "1Gi")], "Outgrown"),
        (plain(&[("memory", "1Gi")]), &[("memory limit", "2Gi")], "Larger"),
        (plain(GUARANTEED), &[("memory limit", "2Gi")], "Outgrown"),
        (plain(GUARANTEED), &[("memory", "1Mi")], "Larger"),
        (plain(&beside_a_sidecar), &[("memory", "1Mi")], "memory 1Mi"),
        (reading(BURSTABLE), &[("memory", "1Mi"), ("memory limit", "2Mi")], "memory 1Mi"),
        (reading(GUARANTEED), &[("memory", "1Mi"), ("memory limit", "1Mi")], "Larger"),
    ] {
        let found = match pod(&spec).standing(&values(size)) {
            Standing::Needs(resize) => Resizer::at_rest().policy.list(&resize.values),
            other => format!("{other:?}"),
        };
        assert_eq!(found, expected, "{size:?} for {:?}", spec.values);
    }
}

#[test]
fn a_pod_that_is_down_or_whose_node_has_answered_stands_apart() {
    let (same, more) = (values(BURSTABLE), values(&[("memory limit", "3Gi")]));
    let with = |change: fn(&mut Pod)| {
        let mut pod = pod(&values(BURSTABLE).into());
        change(&mut pod);
        pod
    };
    assert_eq!(with(|pod| pod.phase = Phase::Terminating).standing(&more), Standing::Leaving);
    assert_eq!(with(|pod| pod.phase = Phase::Restarting).standing(&more), Standing::Waiting);
    assert_eq!(with(|pod| pod.kubelet = Kubelet::Unwilling).standing(&same), Standing::Larger);
    let cramped = with(|pod| {
        pod.kubelet =
            Kubelet::Lacks(Room::Taken, values(&[("memory", "1Mi"), ("memory limit", "1Mi")]))
    });
    assert_eq!(cramped.withdrawal(), Some((values(&[("memory", "1Mi")]), Room::Taken)));
    assert_eq!(cramped.standing(&same), Standing::Lacks(Room::Taken));

    let looping = with(|pod| pod.crash_loops = values(&[("memory limit", "2Gi")]));
    assert_eq!(looping.standing(&same), Standing::Sized);
    assert!(matches!(looping.standing(&more), Standing::Crashing(_)));
}

/// Whether the one write that takes a template to these amounts restarts its pods.
fn restarts_pods(template: &Workload, amounts: Amounts<'_>) -> bool {
    let formulas: Vec<_> = amounts.iter().map(|&(name, amount)| (name, constant(amount))).collect();
    let Resizer { policy, size, .. } = Resizer::new(&formulas, &[]);
    let (mut history, progress) = (History::default(), Progress::complete());
    let workload = history.follow(&policy, template, Some(&[]));
    let observation =
        Observation { in_place: Some(&progress), ..Observation::new(&size, &workload) };
    let first = policy.decide(observation, Some(history), instant(0));
    let later = policy.decide(observation, Some(first.clone().into_history()), instant(DAY));
    first.write().or(later.write()).unwrap().restarts_pods()
}

#[test]
fn only_growth_that_no_running_pod_can_take_is_a_rollout() {
    let plain = |amounts| Workload::from(values(amounts));
    let with_role = |role| {
        let mut workload = plain(BURSTABLE);
        workload.containers[0].role = role;
        workload
    };
    for (template, amounts, is_rollout) in [
        (plain(BURSTABLE), &[("cpu", "1"), ("memory limit", "3Gi")][..], false),
        (plain(GUARANTEED), &[("memory", "2Gi"), ("memory limit", "2Gi")], false),
        (plain(GUARANTEED), &[("memory limit", "2Gi")], true),
        (plain(GUARANTEED), &[("memory", "1Mi")], false),
        (plain(&[("memory", "1Gi")]), &[("memory limit", "2Gi")], true),
        (plain(BURSTABLE), &[("ephemeral-storage", "1Gi")], true),
        (reading(BURSTABLE), &[("memory", "2Gi")], false),
        (reading(BURSTABLE), &[("memory limit", "3Gi")], true),
        (reading(BURSTABLE), &[("memory limit", "1Gi")], false),
        (with_role(Role::Sidecar), &[("memory", "2Gi")], false),
        (with_role(Role::Init), &[("memory", "2Gi")], true),
    ] {
        assert_eq!(restarts_pods(&template, amounts), is_rollout, "{amounts:?} for {template:?}");
    }
}

#[test]
fn while_a_daemon_sets_node_may_lack_room_new_pods_get_a_higher_limit_but_the_old_request() {
    let mut template = Workload::from(values(BURSTABLE));
    template.strategy.is_per_node = true;
    let formulas = [("memory", constant("3Gi")), ("memory limit", constant("4Gi"))];
    let (Resizer { policy, size, .. }, ready) = (Resizer::new(&formulas, &[]), Pod::default());
    let (sized, cramped) = (Standing::Sized, Standing::Lacks(Room::TooSmall));
    let mut history = History::default();
    for (second, pods, expected) in [
        (0, &[(&sized, 2)][..], ""),
        (1, &[(&sized, 1), (&cramped, 1)], "memory limit 4Gi"),
        (2, &[(&sized, 1)], "memory limit 4Gi"),
        (1 + DAY, &[(&sized, 1)], "memory limit 4Gi"),
        (2 + DAY, &[(&sized, 1)], "memory 3Gi, memory limit 4Gi"),
    ] {
        let workload = history.follow(&policy, &template, Some(&[]));
        let progress = Progress::of(pods.iter().map(|&(it, count)| (&ready, it, count)), false);
        let observation =
            Observation { in_place: Some(&progress), ..Observation::new(&size, &workload) };
        let decision = policy.decide(observation, Some(history), instant(second));
        let write = decision.write().cloned();
        history = decision.into_history();
        write.inspect(|write| history.record(write, &template, instant(second)));
        let for_new_pods =
            history.overrides(&policy, &template).into_iter().map(|(key, it)| (key, it.amount));
        assert_eq!(policy.list(&for_new_pods.collect()), expected, "at {second} s");
    }
}
