//! One bad object or target affects only the scalers that depend on it.

use serde_json::{Value, json};
use testbed::{Cluster, Verdict, eventually, eventually_eq};

use crate::scene::{App, BINARY, Scene, assert_apart, log_lines, window};

fn only(prefix: &'static str, verdict: Verdict) -> impl Fn(&Value) -> Verdict {
    move |request| match request["name"].as_str() {
        Some(name) if name.starts_with(prefix) => verdict.clone(),
        _ => Verdict::Allow,
    }
}

#[test]
fn a_malformed_node_holds_only_the_scalers_that_read_its_figure() {
    let scene = Scene::new("malformed", 2);
    scene.add_node(&scene.node("odd").cores("1e100"));
    let mut spec = window(0);
    spec["linear"] = json!({"coresPerReplica": 4});
    let (by_cores, by_nodes) = (scene.app("cores", 9, spec), scene.app("nodes", 9, window(0)));
    let _operator = scene.operator("").start();
    scene.await_reason(&by_cores.scaler, "NodesUnavailable", "node malformed-odd");
    scene.await_counts(&by_nodes, 3, 3);
    scene.await_condition(&by_nodes.scaler, "Ready", "Reconciled");

    scene.set_allocatable("malformed-odd", "cpu", "8");
    scene.await_writes(&by_cores, &[4]);
    scene.await_condition(&by_cores.scaler, "Ready", "Reconciled");
}

#[test]
fn an_unreadable_scaler_affects_no_other() {
    let scene = Scene::new("unreadable", 2);
    let schedule = json!({"name": "sol", "start": "0 9 * * *", "duration": "1h", "timeZone": "Mars/Gale", "minReplicas": 1});
    let bad = scene.app("bad", 1, json!({"schedules": [schedule]}));
    let good = scene.app("good", 1, window(0));
    let _operator = scene.operator("").start();
    scene.await_reason(&bad.scaler, "InvalidSpec", "schedules[0].timeZone");
    scene.await_writes(&good, &[2]);
    assert_eq!(scene.replicas(&bad.target), 1);

    scene.patch_spec(&bad.scaler, json!({"schedules": null}));
    scene.await_writes(&bad, &[2]);
}

#[test]
fn a_scaler_that_is_nested_too_deeply_to_parse_affects_no_other() {
    // Its own, with no audit log, which would be as hard to parse.
    let cluster = Cluster::start();
    // The first release's CRD took a map for a tolerance.
    let crd = testbed::succeed(std::process::Command::new(BINARY).arg("crd"), "");
    cluster.apply_crds(&crd.replace("maxProperties: 0", "maxProperties: 1"));
    let scene = Scene::within(&cluster, "nested", 2);
    let deep = (0..200).fold(json!(1), |inner, _| json!({"a": inner}));
    // The replies are as deep, so they are not parsed here.
    let spoil = |app: &App, subresource: &str, patch: Value| {
        let path = format!("{}{subresource}", app.scaler.path());
        assert_eq!(scene.try_request("PATCH", &path, &patch).unwrap().code, 200);
    };
    let deep_spec = json!({"spec": {"behavior": {"scaleUp": {"tolerance": deep}}}});
    let [listed, watched, stored, good] =
        ["listed", "watched", "stored", "good"].map(|name| scene.app(name, 1, window(0)));
    spoil(&listed, "", deep_spec.clone());
    spoil(&stored, "/status", json!({"status": {"history": deep}}));

    let operator = scene.operator("").start();
    scene.await_replicas(&stored.target, 2);
    assert!(operator.await_log("status.history is damaged").contains("nested/stored"));
    spoil(&watched, "", deep_spec);
    for app in [&listed, &watched] {
        let warning = format!("scaler=nested/{} reason=\"InvalidSpec\"", app.scaler.name);
        assert!(operator.await_log(&warning).contains("spec.behavior.scaleUp.tolerance"));
    }
    scene.set_nodes(3);
    scene.await_counts(&good, 3, 3);
    assert_eq!(log_lines(&operator, "cannot watch"), 0);
}

#[test]
fn a_refused_write_backs_off_quietly_and_is_decided_again() {
    let scene = Scene::new("refused", 2);
    let webhook = scene.webhook(scene.namespace);
    webhook.judge(only("bad", Verdict::Refuse(json!({"code": 403, "message": "change freeze"}))));
    let [bad, good] = ["bad", "good"].map(|name| scene.app(name, 1, window(0)));
    let operator = scene.operator("backoff=2s").start();
    scene.await_reason(&bad.scaler, "ScaleFailed", "change freeze");

    // Changes in the cluster do not hurry the next attempt.
    for nodes in 3..=6 {
        scene.set_nodes(nodes as usize);
        scene.await_replicas(&good.target, nodes);
    }
    let attempts = || webhook.requests().iter().filter(|request| request["name"] == "bad").count();
    eventually("five attempts", attempts, |&attempts| attempts >= 5);
    drop(webhook);
    scene.await_writes(&bad, &[6]);
    scene.await_condition(&bad.scaler, "Ready", "Reconciled");

    let requests = scene.requests();
    let refused: Vec<_> = requests.iter().filter(|request| request.code == 403).collect();
    assert_apart(refused[3].received, refused[4].received, 1);
    assert_eq!(log_lines(&operator, "change freeze"), 1);
    assert_eq!(scene.event_count(&bad.scaler, "ScaleFailed"), 1);
}

#[test]
fn retry_after_is_honoured() {
    let scene = Scene::new("busy", 2);
    let webhook = scene.webhook(scene.namespace);
    let busy = json!({"code": 429, "message": "later", "details": {"retryAfterSeconds": 3}});
    webhook.judge(only("web", Verdict::Refuse(busy)));
    let app = scene.app("web", 1, window(0));
    let _operator = scene.operator("").start();
    scene.await_reason(&app.scaler, "ScaleFailed", "429");
    drop(webhook);

    let written = scene.await_writes(&app, &[2])[0].at;
    let refused = scene.requests().into_iter().rfind(|request| request.code == 429).unwrap();
    assert_apart(refused.received, written, 3);
}

#[test]
fn hanging_targets_cannot_take_every_slot() {
    const HANGING: usize = 20;
    let scene = Scene::new("hanging", 2);
    let webhook = scene.webhook(scene.namespace);
    webhook.judge(only("stuck", Verdict::Hang));
    let stuck: Vec<_> =
        (0..HANGING).map(|n| scene.app(&format!("stuck-{n}"), 1, window(0))).collect();

    // With no timeout to free a slot, all are under way at once and another still gets through.
    let operator = scene.operator("request-timeout=1h").start();
    eventually_eq("the writes under way", || webhook.requests().len(), HANGING);
    let good = scene.app("good", 1, window(0));
    scene.await_counts(&good, 2, 2);
    assert_eq!(log_lines(&operator, "ScaleFailed"), 0);
    drop(operator);

    let _operator = scene.operator("request-timeout=2s").start();
    for app in &stuck {
        scene.await_reason(&app.scaler, "ScaleFailed", "no answer from the API server within 7s");
    }
    drop(webhook);
    for app in &stuck {
        scene.await_counts(app, 2, 2);
        scene.await_condition(&app.scaler, "Ready", "Reconciled");
    }
}
