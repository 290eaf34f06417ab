//! Targets beyond the built-in workloads: custom kinds, and an HPA's floor.

use serde_json::{Value, json};
use testbed::{Cluster, eventually_eq};

use crate::{BINARY, await_ready, custom_kind, one_per_node, scaler_of, start, yaml};

const CRDS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const GEESE: &str = "/apis/example.com/v1/namespaces/default/geese";

/// Everything but the custom kind.
const ROLE: &str = "
    apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata: {name: limited}
    rules:
    - apiGroups: ['', apps, autoscaling, autoscaling.proportional.dev]
      resources: ['*']
      verbs: ['*']";

#[test]
fn a_custom_kind_is_followed_through_its_whole_life() {
    let cluster = Cluster::builder().user("limited").start();
    cluster.install_crd(BINARY);
    cluster.resize(3);
    cluster.apply(ROLE);
    cluster.kubectl(&[
        "create",
        "clusterrolebinding",
        "limited",
        "--clusterrole=limited",
        "--user=limited",
    ]);
    let timings = ["--timings", "reread=200ms,backoff=200ms"];
    let _operator = cluster.operator(BINARY).user("limited").args(&timings).start();

    let target =
        |api_version, kind| json!({"apiVersion": api_version, "kind": kind, "name": "flock"});
    let await_reason = |scaler, reason, text| await_ready(&cluster, scaler, reason, text);
    let daemons = scaler_of(&cluster, "daemons", target("apps/v1", "DaemonSet"), one_per_node());
    await_reason(&daemons, "TargetNotScalable", "DaemonSet has no /scale");
    let slip = scaler_of(&cluster, "slip", target("apps/v1", "deployment"), one_per_node());
    await_reason(&slip, "TargetNotFound", "write kind: Deployment and no apiVersion");
    let node = scaler_of(&cluster, "node", target("v1", "Node"), one_per_node());
    await_reason(&node, "TargetNotScalable", "Node is not namespaced");

    let scaler = scaler_of(&cluster, "flock", target("example.com/v1", "Goose"), one_per_node());
    await_reason(&scaler, "TargetNotFound", "no kind Goose in example.com/v1");
    // Its plural cannot be guessed, and its count is not at `.spec.replicas`.
    let anything = yaml("{type: object, x-kubernetes-preserve-unknown-fields: true}");
    cluster.apply(&custom_kind("example.com/v1", "Goose", "geese", anything));
    await_reason(&scaler, "TargetNotScalable", "Goose has no /scale");

    let crd = format!("{CRDS}/geese.example.com");
    let scale =
        json!({"scale": {"specReplicasPath": ".spec.size", "statusReplicasPath": ".status.size"}});
    cluster.patch(
        &crd,
        &json!([{"op": "add", "path": "/spec/versions/0/subresources", "value": scale}]),
    );
    let rule = r#"{apiGroups: ["example.com"], resources: [geese/scale], verbs: [get, patch]}"#;
    await_reason(&scaler, "Forbidden", rule);
    let grant = json!([{"op": "add", "path": "/rules/-", "value": yaml(rule)}]);
    cluster.patch("/apis/rbac.authorization.k8s.io/v1/clusterroles/limited", &grant);
    await_reason(&scaler, "TargetNotFound", "Goose/flock does not exist");

    cluster.create(
        GEESE,
        &yaml("{apiVersion: example.com/v1, kind: Goose, metadata: {name: flock}, spec: {}}"),
    );
    await_reason(&scaler, "TargetNotScalable", "Goose/flock has no count yet");
    let flock = format!("{GEESE}/flock");
    let await_size = |size| {
        eventually_eq("the flock", || cluster.get(&flock)["spec"]["size"].take(), json!(size))
    };
    cluster.patch(&flock, &yaml("spec: {size: 0}"));
    await_size(3);
    cluster.resize(5);
    await_size(5);
    cluster.patch(&flock, &yaml("spec: {size: 1}"));
    await_size(5);

    cluster.delete(&crd);
    await_reason(&scaler, "TargetNotFound", "no kind Goose in example.com/v1");
}

#[test]
fn an_hpa_gets_its_floor_from_the_cluster_and_keeps_its_workload() {
    let (cluster, _operator) = start(|cluster| cluster.resize(3));
    let web = cluster.create_deployment("default", "web", 7);
    let hpa = cluster.create_hpa("web", &web, 1, 5);
    let target = json!({"kind": "HorizontalPodAutoscaler", "name": "web"});
    let scaler = scaler_of(&cluster, "floor", target, one_per_node());
    let await_floor = |floor: u32| {
        eventually_eq(
            "minReplicas",
            || cluster.get(&hpa)["spec"]["minReplicas"].take(),
            Value::from(floor),
        );
    };
    await_floor(3);

    cluster.resize(8);
    await_floor(5);
    let limited = cluster.await_condition(&scaler, "ScalingLimited", "Maximum");
    assert!(limited.message.contains("cut to 5 by the HPA's maxReplicas"), "{limited:?}");
    cluster.patch(&hpa, &yaml("spec: {maxReplicas: 20}"));
    await_floor(8);
    cluster.patch(&hpa, &yaml("spec: {minReplicas: 2}"));
    await_floor(8);
    cluster.patch_spec(&scaler, json!({"maxReplicas": 0}));
    await_floor(1);

    // Such a metric allows a floor of 0, but not on this cluster.
    let queue = "{type: External, external: {metric: {name: q}, target: {type: Value, value: 1}}}";
    cluster.patch(&hpa, &yaml(&format!("spec: {{minReplicas: 4, metrics: [{queue}]}}")));
    await_floor(1);
    cluster.await_condition(&scaler, "Ready", "Reconciled");
    assert_eq!(cluster.replicas(&web), 7);
}
