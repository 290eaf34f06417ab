//! Reading workloads, LimitRanges and quotas, as the API server gives them.

use proportional_scaler_api::resizer::{
    LimitRangeObject, QuotaObject, WorkloadKind, WorkloadObject,
};
use scaling_core::resize::{
    Field, Holdback, Key, LimitRange, Measure, Order, Quota, Resource, Role, Workload,
};

fn workload(kind: WorkloadKind, spec: &str) -> Workload {
    serde_saphyr::from_str::<WorkloadObject>(&format!("spec: {spec}")).unwrap().workload(kind)
}

#[test]
fn a_value_that_a_container_reads_only_at_its_start_is_known() {
    let spec = "{template: {spec: {containers: [
        {name: a, env: [{name: A}, {name: B, valueFrom: {resourceFieldRef: {resource: limits.memory}}},
          {name: C, valueFrom: {resourceFieldRef: {containerName: b, resource: requests.memory}}}]},
        {name: b, resizePolicy: [{resourceName: cpu, restartPolicy: RestartContainer},
          {resourceName: memory, restartPolicy: NotRequired}]}]}}}";
    let expected = [
        Key::new("a", Field::Limits, Resource::Memory),
        Key::new("b", Field::Requests, Resource::Memory),
        Key::new("b", Field::Requests, Resource::Cpu),
        Key::new("b", Field::Limits, Resource::Cpu),
    ];
    assert_eq!(workload(WorkloadKind::Deployment, spec).read_at_start, expected.into());
}

#[test]
fn each_strategy_says_whether_it_surges_and_what_holds_pods_back() {
    use WorkloadKind::{DaemonSet, Deployment, StatefulSet};

    let rolling = |field: &str, settings: &str| {
        format!("{{{field}: {{type: RollingUpdate, rollingUpdate: {{{settings}}}}}}}")
    };
    let (surges, stops) =
        (Order::OneStartsFirst { keeps_all_pods_up_to: u32::MAX }, Order::OneStopsFirst);
    for (kind, spec, order, holdback) in [
        (Deployment, rolling("strategy", "maxSurge: 25%"), surges, None),
        (Deployment, rolling("strategy", "maxSurge: 0%"), stops, None),
        (Deployment, rolling("strategy", "maxSurge: 0"), stops, None),
        (Deployment, rolling("strategy", "maxSurge: 0, maxUnavailable: 10%"), stops, None),
        (
            Deployment,
            "{strategy: {type: Recreate}, paused: true}".into(),
            Order::AllStopFirst,
            Some(Holdback::Paused),
        ),
        (DaemonSet, rolling("updateStrategy", "maxSurge: 1"), surges, None),
        (DaemonSet, "{updateStrategy: {type: OnDelete}}".into(), stops, Some(Holdback::OnDelete)),
        (StatefulSet, rolling("updateStrategy", "partition: 0"), stops, None),
        (
            StatefulSet,
            rolling("updateStrategy", "partition: 2"),
            stops,
            Some(Holdback::Partition(2)),
        ),
    ] {
        let strategy = workload(kind, &spec).strategy;
        assert_eq!((strategy.order, strategy.holdback), (order, holdback), "{spec}");
    }
}

#[test]
fn a_strategy_tells_up_to_how_many_replicas_no_pod_may_stop_first() {
    for (surge, unavailable, replicas) in [
        ("25%", "25%", 3),
        ("1", "10%", 9),
        ("1", "0%", u32::MAX),
        ("1", "0", u32::MAX),
        ("1", "1", 0),
    ] {
        let update = format!("{{maxSurge: {surge}, maxUnavailable: {unavailable}}}");
        let spec = format!("{{strategy: {{type: RollingUpdate, rollingUpdate: {update}}}}}");
        let strategy = workload(WorkloadKind::Deployment, &spec).strategy;
        assert_eq!(
            strategy.order,
            Order::OneStartsFirst { keeps_all_pods_up_to: replicas },
            "{spec}"
        );
    }
}

#[test]
fn a_template_gives_its_containers_and_the_values_that_a_pod_gets() {
    let mut workload = workload(
        WorkloadKind::Deployment,
        "{template: {spec: {
            resources: {limits: {cpu: '2'}},
            initContainers: [{name: setup}, {name: mesh, restartPolicy: Always}],
            containers: [{name: app, resources: {limits: {memory: 2Gi, nvidia.com/gpu: '1'}}}]}}}",
    );
    let roles = workload.containers.iter().map(|container| container.role);
    assert_eq!(roles.collect::<Vec<_>>(), [Role::App, Role::Init, Role::Sidecar]);
    assert!(workload.has_other_resources);
    assert_eq!(workload.pod_resources.limits[&Resource::Cpu].to_string(), "2");

    let range = "spec: {limits: [
        {type: PersistentVolumeClaim, max: {storage: 1Ti}},
        {type: Pod, max: {memory: 8Gi}},
        {type: Container, default: {memory: 1Gi}, defaultRequest: {memory: 64Mi}}]}";
    let range = LimitRange::from(serde_saphyr::from_str::<LimitRangeObject>(range).unwrap());
    assert_eq!(range.pod.max[&Resource::Memory].to_string(), "8Gi");
    workload.limit_ranges.push(range);
    let memory =
        |name, field| workload.effective(&Key::new(name, field, Resource::Memory)).unwrap();
    let found = [("app", Field::Requests), ("mesh", Field::Requests), ("mesh", Field::Limits)];
    assert_eq!(found.map(|(name, field)| memory(name, field).to_string()), ["2Gi", "64Mi", "1Gi"]);
}

#[test]
fn a_quota_gives_its_scopes_and_what_it_enforces_on_pods() {
    let quota = "{
        spec: {
            hard: {limits.cpu: '1'},
            scopes: [NotTerminating],
            scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: NotIn, values: [a, b]}]}},
        status: {
            hard: {count/pods: 1k, cpu: '2', limits.memory: 1Gi, requests.a.io/gpu: '1', requests.memory: 1Gi, requests.storage: 1Ti, services: '1'},
            used: {count/pods: '7', cpu: 500m, limits.memory: 2Gi, requests.a.io/gpu: '2', requests.storage: 2Ti, services: '2'}}}";
    let quota = Quota::from(serde_saphyr::from_str::<QuotaObject>(quota).unwrap());
    assert_eq!(quota.scopes.to_string(), "NotTerminating,PriorityClass notin (a,b)");
    let [cpu, memory] = [(Field::Requests, Resource::Cpu), (Field::Limits, Resource::Memory)]
        .map(|(field, resource)| Measure::Amount(field, resource));
    let measures = Vec::from_iter(quota.allowances.iter().map(|it| it.measure));
    assert_eq!(measures, [Measure::Pods, cpu, memory, Measure::Other]);
    let lines = quota.allowances.iter().map(|it| format!("{} {}/{}", it.name, it.used, it.hard));
    assert_eq!(
        Vec::from_iter(lines),
        ["count/pods 7/1k", "cpu 500m/2", "limits.memory 2Gi/1Gi", "requests.a.io/gpu 2/1"]
    );
}
