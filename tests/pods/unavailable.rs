//! How many pods are available, and what is said when the count is right but they do not run.

use serde_json::json;
use testbed::{Kind, PodState, Scaler, eventually_eq};

use crate::scene::Scene;

#[test]
fn the_available_replicas_of_each_kind_follow_its_pods() {
    let Some(scene) = Scene::new("available") else { return };
    scene.set_nodes("node", 3);
    for kind in Kind::ALL {
        let target = scene.deploy_as(kind, &format!("{kind:?}").to_lowercase(), |_| {});
        let scaler = scene.scale(&target, json!({}));
        let pods = scene.await_pods(&target, 3);
        scene.await_available(&scaler, 3);
        // At 0, most kinds leave the figure out of their status.
        for (pod, available) in pods.iter().zip([2, 1, 0]) {
            scene.set_pod_state(pod, PodState::Unready);
            scene.await_available(&scaler, available);
        }
        scene.set_pod_state(&pods[0], PodState::Ready);
        scene.await_available(&scaler, 1);
        // It is too soon to report them.
        scene.await_condition(&scaler, "Ready", "Reconciled");
        assert_eq!(scene.warnings(&scaler), []);
    }

    let table = scene.kubectl(&["get", "pscaler", "deployment", "-n", scene.namespace, "-o=wide"]);
    let (header, row) = table.split_once('\n').expect("a header and a row");
    let cell = header.find("AVAILABLE").and_then(|column| row[column..].split(' ').next());
    assert_eq!(cell, Some("1"), "{table}");
}

/// The grace period stays at two minutes, longer than the test waits, since a refusal needs none.
#[test]
fn pods_that_a_quota_refuses_are_reported_at_once_with_the_cause() {
    let Some(scene) = Scene::new("quota") else { return };
    scene.set_nodes("node", 1);
    let quotas = "/api/v1/namespaces/quota/resourcequotas";
    scene.create(quotas, &json!({"metadata": {"name": "q"}, "spec": {"hard": {"pods": 3}}}));
    let quota = format!("{quotas}/q");
    eventually_eq("the quota in force", || scene.get(&quota)["status"]["hard"]["pods"].take(), "3");
    let dns = scene.deploy("dns", |_| {});
    let scaler = scene.scale(&dns, json!({"linear": {"nodesPerReplica": 1, "base": 10}}));

    await_unavailable(&scene, &scaler, 3, "3 of 11 pods are available: exceeded quota: q,");
    scene.await_warning(&scaler, "PodsUnavailable", "exceeded quota: q,");

    // The ReplicaSet's own retries are minutes apart by now on a slow machine, and an edit hurries one.
    scene.delete(&quota);
    let mut attempts = 0..;
    let retry = || {
        let annotations = json!({"attempt": attempts.next().map(|n| n.to_string())});
        scene.patch(&dns.path(), &json!({"metadata": {"annotations": annotations}}));
        scene.pods(&dns).len()
    };
    eventually_eq("the pods", retry, 11);
    scene.await_pods(&dns, 11);
    scene.await_condition(&scaler, "Ready", "Reconciled");
}

#[test]
fn pods_that_stay_pending_are_reported_after_the_grace_period() {
    let Some(scene) = Scene::with_flags("pending", &["--timings", "pods-grace=2s"]) else { return };
    let nodes = scene.set_nodes("node", 3);
    let dns = scene.deploy("dns", |spec| {
        spec["template"]["spec"]["containers"][0]["resources"] = json!({"requests": {"cpu": 5}});
    });
    let scaler = scene.scale(&dns, json!({}));

    await_unavailable(&scene, &scaler, 0, "0 of 3 pods are available");
    scene.await_warning(&scaler, "PodsUnavailable", "pods are available");

    nodes.iter().for_each(|node| scene.set_allocatable(node, "cpu", "8"));
    scene.await_pods(&dns, 3);
    scene.await_condition(&scaler, "Ready", "Reconciled");
}

#[track_caller]
fn await_unavailable(scene: &Scene, scaler: &Scaler, available: u32, message: &str) {
    let ready = || {
        let ready = scene.condition(scaler, "Ready")?;
        let start: String = ready.message.chars().take(message.len()).collect();
        Some([ready.status, ready.reason, start])
    };
    eventually_eq("Ready", ready, Some(["True", "PodsUnavailable", message].map(String::from)));
    scene.await_available(scaler, available);
}
