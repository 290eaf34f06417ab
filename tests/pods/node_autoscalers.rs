//! Nodes that an autoscaler is about to remove, and nodes that are no machines.

use serde_json::json;
use testbed::{Node, eventually};

use crate::scene::{Scene, names, one_on_each_node};

#[test]
fn the_taints_of_node_autoscalers_cost_typha_no_pod() {
    let Some(scene) = Scene::new("departing") else { return };
    scene.set_nodes("node", 4);
    let typha = scene.deploy("typha", one_on_each_node);
    let mut spec = scene.at_placement_limit();
    spec["placementLimit"]["spareNodes"] = json!(1);
    let scaler = scene.scale(&typha, spec);
    let pods = scene.await_pods(&typha, 3);
    scene.await_available(&scaler, 3);

    for (pod, key) in pods.iter().zip(["karpenter.sh/disrupted", "ToBeDeletedByClusterAutoscaler"])
    {
        let taints = json!({"spec": {"taints": [{"key": key, "effect": "NoSchedule"}]}});
        scene.patch(&format!("/api/v1/nodes/{}", pod.node()), &taints);
    }
    let has_seen_both = |it: &String| it.contains("2 of them") || it.contains("(2 placeable");
    eventually("both taints", || scene.status(&scaler)["explanation"].to_string(), has_seen_both);
    assert_eq!(scene.replicas(&typha), 3);
    assert_eq!(names(&scene.await_pods(&typha, 3)), names(&pods));

    // The replacements stay free for the pods that are then evicted.
    scene.set_nodes("replacement", 2);
    scene.await_status(&scaler, json!({"placeableNodes": 6, "desiredReplicas": 3}));
    for pod in &pods[..2] {
        scene.delete(&pod.path());
        scene.await_pods(&typha, 3);
    }
}

#[test]
fn the_cores_of_a_virtual_node_start_no_pod() {
    let Some(scene) = Scene::new("virtual") else { return };
    scene.set_nodes("node", 3);
    let node = Node::new("virtual-aci").label("pool", scene.namespace).cores(10_000);
    scene.add_node(&node.taint("virtual-kubelet.io/provider", "azure", "NoSchedule"));
    let dns = scene.deploy("dns", |_| {});
    let linear = json!({"coresPerReplica": 256, "nodesPerReplica": 16, "min": 2});
    let scaler = scene.scale(&dns, json!({"linear": linear}));

    let status = scene.await_status(&scaler, json!({"nodes": 4}));
    assert_eq!([&status["cores"], &status["desiredReplicas"]], [12, 2]);
    scene.await_explanation(&scaler, "the resources of 1 virtual node are left out");
    scene.await_pods(&dns, 2);
}
