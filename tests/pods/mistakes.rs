//! Specs that the API server takes, and that would cost pods or fill the cluster if they were obeyed.

use serde_json::json;

use crate::scene::{Scene, names};

#[test]
fn a_misspelt_resource_costs_no_pod() {
    let Some(scene) = Scene::new("misspelt") else { return };
    scene.set_nodes("node", 3);
    let cache = scene.deploy("cache", |_| {});
    let scaler = scene.scale(&cache, json!({}));
    let pods = scene.await_pods(&cache, 3);

    for (resource, reason, text) in [
        ("memroy", "InvalidSpec", "no node can have this resource"),
        ("nvidia.com/gpus", "NoNodesCounted", "no counted node has the resource"),
    ] {
        let linear = json!({"resourcesPerReplica": {resource: "32Gi"}});
        scene.patch(
            &scaler.path(),
            &json!([{"op": "replace", "path": "/spec/linear", "value": linear}]),
        );
        scene.await_ready(&scaler, reason, text);
        assert_eq!(names(&scene.await_pods(&cache, 3)), names(&pods));
    }

    scene.patch_spec(&scaler, json!({"nodes": {"allowEmpty": true}}));
    scene.await_pods(&cache, 1);
}

#[test]
fn a_scaler_that_counts_its_own_pods_does_not_run_away() {
    let Some(scene) = Scene::new("runaway") else { return };
    scene.set_nodes("node", 1);
    let proxied = |spec: &mut serde_json::Value| {
        spec["template"]["metadata"]["labels"]["proxied"] = json!("true");
    };
    let [web, proxy] = ["web", "proxy"].map(|name| scene.deploy(name, proxied));
    scene.set_replicas(&web, 2, "kubectl");
    let spec = json!({
        "inputs": [{"name": "clients", "kind": "Pod", "selector": {"matchLabels": {"proxied": "true"}}}],
        "linear": {"inputsPerReplica": {"clients": 1}, "max": 9},
    });
    let scaler = scene.scale(&proxy, spec);
    scene.await_ready(
        &scaler,
        "InvalidSpec",
        "spec.inputs[0]: counts the pods of Deployment/proxy",
    );
    scene.await_condition(&scaler, "Stalled", "InvalidSpec");
    assert_eq!(scene.replicas(&proxy), 1);

    // The cure may also lie in the target.
    let unlabelled = json!({"metadata": {"labels": {"proxied": null}}});
    scene.patch(&proxy.path(), &json!({"spec": {"template": unlabelled}}));
    scene.await_status(&scaler, json!({"inputs": {"clients": 2}, "currentReplicas": 2}));
    scene.await_pods(&proxy, 2);
}
