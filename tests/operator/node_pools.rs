//! Filters, placement limits and resources as the nodes change under them.

use serde_json::json;
use testbed::Node;

use crate::{scaled, start, yaml};

#[test]
fn a_filter_follows_labels_and_taints_and_a_stale_one_keeps_the_replicas() {
    let (cluster, operator) = start(|cluster| {
        cluster.resize_pool(&Node::new("web").label("pool", "web"), 4);
        cluster.add_node(&Node::new("virtual").cores(10_000).label("type", "virtual-kubelet"));
    });
    let spec = "
        linear: {coresPerReplica: 2}
        nodes: {selector: {matchLabels: {pool: web}}, excludeTaints: [{key: leaving}]}";
    let (web, scaler) = scaled(&cluster, "web", 1, yaml(spec));
    cluster.await_replicas(&web, 8);

    let patch_node =
        |name: &str, patch| cluster.patch(&format!("/api/v1/nodes/{name}"), &yaml(patch));
    patch_node(
        "web-0",
        "spec: {unschedulable: true, taints: [{key: leaving, effect: NoSchedule}]}",
    );
    let excluded = json!({"selector": 1, "tainted": 1, "cordoned": 0, "notReady": 0});
    cluster.await_status(&scaler, json!({"currentReplicas": 6, "excludedNodes": excluded}));
    patch_node("web-1", "metadata: {labels: {pool: null}}");
    cluster.await_replicas(&web, 4);

    let labels = [("verb", "list"), ("resource", "nodes")];
    let lists = || operator.metric("proportional_scaler_api_requests_total", &labels).unwrap();
    let lists_before = lists();
    cluster.patch_spec(&scaler, yaml("nodes: {selector: {matchLabels: {pool: renamed}}}"));
    assert_eq!(cluster.await_condition(&scaler, "Ready", "NoNodesCounted").status, "False");
    cluster
        .await_status(&scaler, json!({"nodes": 0, "recommendedReplicas": 1, "desiredReplicas": 4}));
    assert_eq!(lists(), lists_before, "a new filter needs no new list");
    cluster.patch_spec(&scaler, yaml("nodes: {allowEmpty: true}"));
    cluster.await_condition(&scaler, "Ready", "Reconciled");
    cluster.await_replicas(&web, 1);
}

#[test]
fn pods_fit_their_nodes_and_an_empty_pool_runs_none() {
    let (cluster, _operator) =
        start(|cluster| cluster.resize_pool(&Node::new("large").cores(192), 3));
    let spec = "{linear: {coresPerReplica: 64}, placementLimit: {spareNodes: 1}}";
    let (dns, scaler) = scaled(&cluster, "dns", 1, yaml(spec));
    cluster.await_replicas(&dns, 2);
    let limited = cluster.await_condition(&scaler, "ScalingLimited", "PlacementLimit");
    assert!(
        limited.message.ends_with("cut to 2 by placementLimit (3 placeable, 1 spare, 1 per node)")
    );
    cluster.remove_node("large-2");
    cluster.await_replicas(&dns, 1);

    cluster.patch_spec(&scaler, yaml("placementLimit: {selector: {matchLabels: {os: plan9}}}"));
    let ready = cluster.await_condition(&scaler, "Ready", "NoNodesCounted");
    assert!(ready.message.contains("placementLimit"), "{ready:?}");
    cluster.await_replicas(&dns, 6);

    let spec = "linear: {resourcesPerReplica: {nvidia.com/gpu: 4}, min: 2, scaleToZero: true}";
    let (cache, scaler) = scaled(&cluster, "cache", 1, yaml(spec));
    cluster.await_replicas(&cache, 0);
    cluster.add_node(&Node::new("gpu").allocatable("nvidia.com/gpu", "1"));
    cluster.await_replicas(&cache, 2);
    cluster.set_allocatable("gpu", "nvidia.com/gpu", "16");
    cluster.await_replicas(&cache, 4);
    cluster.remove_node("gpu");
    cluster
        .await_status(&scaler, json!({"currentReplicas": 0, "resources": {"nvidia.com/gpu": "0"}}));
    cluster.await_condition(&scaler, "Ready", "Reconciled");

    // An incident: the count is pinned at once, through a window that would hold it.
    let pin =
        "{minReplicas: 3, maxReplicas: 3, behavior: {scaleUp: {stabilizationWindowSeconds: 600}}}";
    cluster.patch_spec(&scaler, yaml(pin));
    cluster.await_replicas(&cache, 3);
    let limited = cluster.await_condition(&scaler, "ScalingLimited", "Minimum");
    assert!(limited.message.ends_with("raised to 3 by minReplicas"), "{limited:?}");
    cluster.patch_spec(&scaler, yaml("{suspend: true, minReplicas: null}"));
    cluster.await_status(
        &scaler,
        json!({"desiredReplicas": 0, "currentReplicas": 3, "history": null}),
    );
    assert_eq!(cluster.await_condition(&scaler, "Ready", "Suspended").status, "True");
}
