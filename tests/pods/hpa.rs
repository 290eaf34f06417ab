//! A floor under the real HorizontalPodAutoscaler controller.

use serde_json::json;
use testbed::eventually_eq;

use crate::scene::{Scene, names};

#[test]
fn the_hpa_adds_pods_up_to_the_floor_and_a_lower_floor_removes_none() {
    let Some(scene) = Scene::new("hpa") else { return };
    scene.set_nodes("node", 2);
    let api = scene.deploy("api", |_| {});
    let hpa = scene.create_hpa("api", &api, 1, 6);
    let target = json!({"kind": "HorizontalPodAutoscaler", "name": "api"});
    let scaler = scene.scale(&api, json!({"scaleTargetRef": target}));
    scene.await_pods(&api, 2);

    scene.set_nodes("spare", 2);
    scene.await_pods(&api, 4);
    let spare = scene.set_nodes("spare", 6);
    let pods = scene.await_pods(&api, 6);
    scene.await_condition(&scaler, "ScalingLimited", "Maximum");

    // The HPA has no metrics here, so it has no reason of its own to scale down.
    spare.iter().for_each(|node| scene.set_cordoned(node, true));
    eventually_eq("the floor", || scene.get(&hpa)["spec"]["minReplicas"].take(), 2);
    let status = scene.await_status(&scaler, json!({"currentReplicas": 2}));
    assert_eq!(status["availableReplicas"], json!(null));
    assert_eq!(names(&scene.await_pods(&api, 6)), names(&pods));
    scene.await_condition(&scaler, "Ready", "Reconciled");
    assert_eq!(scene.warnings(&scaler), []);
}

#[test]
fn a_pin_under_an_hpa_whose_target_is_at_zero_is_said_to_have_no_effect() {
    let Some(scene) = Scene::new("hpa-stopped") else { return };
    scene.set_nodes("node", 1);
    let api = scene.deploy("api", |spec| spec["replicas"] = json!(0));
    scene.create_hpa("api", &api, 1, 6);
    let target = json!({"kind": "HorizontalPodAutoscaler", "name": "api"});
    let scaler = scene.scale(&api, json!({"scaleTargetRef": target, "pin": {"replicas": 4}}));
    scene.await_ready(&scaler, "FloorIgnored", "has no effect");
    scene.await_warning(&scaler, "FloorIgnored", "scale that workload to 1");

    scene.set_replicas(&api, 1, "kubectl");
    scene.await_pods(&api, 4);
    scene.await_condition(&scaler, "Ready", "Reconciled");
}

#[test]
fn an_hpa_that_may_scale_to_zero_gets_a_floor_of_zero() {
    let Some(scene) = Scene::new("hpa-to-zero") else { return };
    let worker = scene.deploy("worker", |_| {});
    let hpa = scene.create_hpa("worker", &worker, 1, 6);
    let queue = json!({"metric": {"name": "queue"}, "target": {"type": "Value", "value": "1"}});
    let metrics = json!([{"type": "External", "external": queue}]);
    scene.patch(&hpa, &json!({"spec": {"minReplicas": 0, "metrics": metrics}}));
    let target = json!({"kind": "HorizontalPodAutoscaler", "name": "worker"});
    let linear = json!({"nodesPerReplica": 1, "scaleToZero": true});
    let scaler = scene.scale(&worker, json!({"scaleTargetRef": target, "linear": linear}));
    let floor = || scene.get(&hpa)["spec"]["minReplicas"].take();
    scene.await_status(&scaler, json!({"nodes": 0}));
    assert_eq!(floor(), 0);

    let nodes = scene.set_nodes("node", 2);
    scene.await_pods(&worker, 2);
    nodes.iter().for_each(|node| scene.set_cordoned(node, true));
    eventually_eq("the floor", floor, 0);
}
