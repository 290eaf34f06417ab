//! Resizes beside the real controller manager and scheduler.

use std::{thread, time::Duration};

use serde_json::{Value, json};
use testbed::{Cluster, Kind, Pod, PodState, Workload, eventually, throughout_eq};

use crate::{
    BINARY,
    resizer::Resizer,
    workload::{PODS, await_pods_with, requesting, run},
    yaml,
};

#[test]
fn pods_get_their_sizes_in_few_rollouts() {
    let Some(builder) = Cluster::with_pods_or_skip() else { return };
    let cluster = &builder.start();
    cluster.install_crd(BINARY);
    cluster.resize(PODS);
    let _operator = cluster.operator(BINARY).args(&["--timings=pods-grace=1s"]).start();
    thread::scope(|scope| {
        for kind in [Kind::Deployment, Kind::StatefulSet, Kind::DaemonSet] {
            scope.spawn(move || a_burst_of_nodes_is_one_rollout(cluster, kind));
        }
        for story in [
            a_stuck_rollout_delays_a_shrink_but_no_growth,
            a_size_that_fits_no_node_is_reported_and_can_be_taken_back,
            a_sync_that_keeps_reverting_the_size_is_named_and_not_fought,
            a_missing_container_stops_every_write_until_it_is_there,
            a_sidecar_is_resized_and_nothing_else_moves,
            a_scaler_and_a_resizer_share_a_target,
        ] {
            scope.spawn(move || story(cluster));
        }
    });
}

fn a_burst_of_nodes_is_one_rollout(cluster: &Cluster, kind: Kind) {
    let workload = run(
        cluster,
        Workload::new(kind, "default", &format!("{kind:?}").to_lowercase()),
        requesting("130Mi"),
    );
    // The wait is cut short by an edit, so that a slow machine cannot outlast it.
    let resizer = Resizer::create(cluster, &workload, 2, "growAfterSeconds: 3600");
    resizer.await_condition("Ready", "Reconciled", "");
    for nodes in [4, 9, 12] {
        assert!(resizer.set_nodes(nodes)["nextChangeTime"].is_string());
    }
    assert_eq!(resizer.memory(), "130Mi");

    resizer.edit("growAfterSeconds: 1");
    await_pods_with(cluster, &workload, PODS, "340Mi");
    for nodes in [16, 6] {
        assert_eq!(resizer.set_nodes(nodes)["nextChangeTime"], Value::Null);
    }
    assert_eq!(cluster.revisions(&workload), 2);

    resizer.set_nodes(5);
    resizer.await_explanation("(shrinkAfterSeconds 86400)");
    resizer.edit("shrinkAfterSeconds: 1");
    await_pods_with(cluster, &workload, PODS, "200Mi");
    resizer.await_condition("Ready", "Reconciled", "");
}

fn a_stuck_rollout_delays_a_shrink_but_no_growth(cluster: &Cluster) {
    let workload = run(cluster, Workload::deployment("default", "stuck"), requesting("180Mi"));
    let resizer = Resizer::create(cluster, &workload, 4, "shrinkAfterSeconds: 0");
    let roll_out = |state: PodState| {
        let template = json!({"metadata": {"annotations": state.annotations()}});
        cluster.patch(&workload.path(), &json!({"spec": {"template": template}}));
    };
    roll_out(PodState::Unready);
    resizer.await_condition("Ready", "PodsUnavailable", "2 of 3 pods are available");

    resizer.set_nodes(9);
    resizer.await_memory("280Mi");
    resizer.set_nodes(4);
    resizer.await_explanation("(or until the rollout ends)");
    assert_eq!(resizer.memory(), "280Mi");

    roll_out(PodState::Ready);
    await_pods_with(cluster, &workload, PODS, "180Mi");
    resizer.await_condition("Ready", "Reconciled", "");
}

fn a_size_that_fits_no_node_is_reported_and_can_be_taken_back(cluster: &Cluster) {
    let workload = run(cluster, Workload::deployment("default", "huge"), requesting("120Mi"));
    let sized = |max| {
        format!("containers: [{{name: main, requests: {{memory: {{base: 1Ti, max: {max}}}}}}}]")
    };
    let resizer = Resizer::create(cluster, &workload, 1, &sized("1Ti"));
    resizer.await_memory("1Ti");
    resizer.await_condition("Ready", "PodsUnavailable", "2 of 3 pods are available");
    resizer.await_event("Warning", "PodsUnavailable", "2 of 3 pods are available");

    // A report that was cleared and came back would be a second Warning.
    resizer.edit(&sized("900Gi"));
    let is_new = |pod: &Pod| pod.0["spec"]["containers"].to_string().contains("900Gi");
    eventually("the next surge pod", || cluster.pods(&workload), |pods| pods.iter().any(is_new));
    let warnings = || resizer.events("Warning", "PodsUnavailable").len();
    throughout_eq(Duration::from_secs(3), "the warnings", warnings, 1);

    resizer.edit(&sized("200Mi"));
    await_pods_with(cluster, &workload, PODS, "200Mi");
    resizer.await_condition("Ready", "Reconciled", "");
    resizer.await_condition("ScalingLimited", "Maximum", "capped by max");
}

fn a_sync_that_keeps_reverting_the_size_is_named_and_not_fought(cluster: &Cluster) {
    let workload = Workload::deployment("default", "synced");
    let sync = |memory: Option<&str>| {
        let mut manifest = workload.json(PODS as u32);
        if let Some(memory) = memory {
            requesting(memory)(&mut manifest["spec"]);
        }
        let apply =
            ["apply", "--server-side", "--force-conflicts", "--field-manager=gitops", "-f-"];
        let output = cluster.try_kubectl(&apply, &manifest.to_string());
        assert!(output.success, "{output:?}");
    };
    sync(Some("50Mi"));
    // An undone cut does not wait.
    let resizer = Resizer::create(cluster, &workload, 2, "growAfterSeconds: 3600");
    for _ in 0..3 {
        resizer.await_memory("140Mi");
        sync(Some("50Mi"));
    }
    resizer.await_condition("Ready", "Contested", r#""gitops" keeps overwriting"#);
    await_pods_with(cluster, &workload, PODS, "50Mi");
    throughout_eq(Duration::from_secs(1), "the memory", || resizer.memory(), "50Mi");

    resizer.await_event(
        "Warning",
        "ResourcesRestored",
        r#"50Mi to 140Mi), which restarts its pods: "gitops" had cut it"#,
    );

    sync(None);
    resizer.await_memory("140Mi");
    resizer.edit("growAfterSeconds: 30");
    sync(None);
    assert_eq!(resizer.memory(), "140Mi");
    await_pods_with(cluster, &workload, PODS, "140Mi");
    resizer.await_condition("Ready", "Reconciled", "");
}

fn a_missing_container_stops_every_write_until_it_is_there(cluster: &Cluster) {
    let workload = run(cluster, Workload::deployment("default", "partial"), |_| {});
    let both = "containers: [{name: main, requests: {memory: {base: 64Mi}}},
                             {name: proxy, requests: {cpu: {base: 5m}}}]";
    let resizer = Resizer::create(cluster, &workload, 1, both);
    resizer.await_condition("Ready", "TargetNotFound", "has no container proxy");
    assert_eq!(resizer.memory(), Value::Null);

    let proxy = yaml("{name: proxy, image: pause}");
    let add = json!([{"op": "add", "path": "/spec/template/spec/containers/-", "value": proxy}]);
    cluster.patch(&workload.path(), &add);
    await_pods_with(cluster, &workload, PODS, "64Mi");
    assert_eq!(resizer.pod_spec()["containers"][1]["resources"], yaml("requests: {cpu: 5m}"));
}

fn a_sidecar_is_resized_and_nothing_else_moves(cluster: &Cluster) {
    let pod = "
        initContainers:
        - {name: setup, image: pause}
        - {name: mesh, image: pause, restartPolicy: Always, resources: {requests: {memory: 8Mi}}}
        - {name: migrate, image: pause}
        containers:
        - {name: zebra, image: pause, resources: {limits: {cpu: 50m}}}
        - {name: untouched, image: pause}
        - {name: ant, image: pause}";
    let workload = run(cluster, Workload::deployment("default", "meshed"), |spec| {
        spec["template"]["spec"] = yaml(pod)
    });
    let mut expected = cluster.get(&workload.path())["spec"]["template"]["spec"].take();
    let containers = "
        containers:
        - {name: ant, limits: {ephemeral-storage: {base: 1Gi}}}
        - {name: mesh, requests: {cpu: {base: 2m, step: 0.25m, nodesPerStep: 1}}}
        - {name: zebra, requests: {memory: {base: 0.1Gi}}}";
    let resizer = Resizer::create(cluster, &workload, 1, containers);
    resizer.await_condition("Ready", "Reconciled", "");
    cluster.await_rollout(&workload);

    expected["initContainers"][1]["resources"]["requests"]["cpu"] = "3m".into();
    expected["containers"][0]["resources"]["requests"]["memory"] = "107374183".into();
    expected["containers"][2]["resources"]["limits"]["ephemeral-storage"] = "1Gi".into();
    assert_eq!(resizer.pod_spec(), expected);
    assert_eq!(cluster.revisions(&workload), 2);
}

fn a_scaler_and_a_resizer_share_a_target(cluster: &Cluster) {
    let workload = run(cluster, Workload::deployment("default", "shared"), requesting("120Mi"));
    let resizer = Resizer::create(cluster, &workload, 2, "{}");
    let spec = "
        scaleTargetRef: {name: shared}
        nodes: {selector: {matchLabels: {pool: shared}}}
        linear: {nodesPerReplica: 1}";
    let scaler = cluster.create_scaler("default", "shared", yaml(spec));
    cluster.await_condition(&scaler, "Ready", "Reconciled");

    resizer.set_nodes(3);
    await_pods_with(cluster, &workload, 3, "160Mi");
    cluster.await_condition(&scaler, "Ready", "Reconciled");
    resizer.await_condition("Ready", "Reconciled", "");
    assert_eq!(cluster.revisions(&workload), 2);
}
