//! While any watch that a scaler depends on is stale, it can rise and cannot fall, and says so.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::json;
use testbed::{
    Handling, HttpProxy, Kind, Operator, Workload, eventually, eventually_eq, throughout_eq,
};

use crate::scene::{App, Scene, assert_apart, await_watch_health, window};

const HPAS: &str = "horizontalpodautoscalers";
const SHORT_GRACE: &str = "nodes-grace=1s,reread=300ms";

/// Answers 503 to each list and watch of `resource`, and waits until the operator has noticed.
#[track_caller]
fn break_watch(proxy: &HttpProxy, operator: &Operator, resource: &'static str) {
    await_watch_health(operator, resource, true);
    proxy.handle_where(|request| request.follows(resource), Handling::refuse(503, "overloaded"));
    proxy.cut_watches(resource);
    await_watch_health(operator, resource, false);
}

/// A window of an hour holds 5 replicas on 2 nodes. Then the watches of nodes get `handling`, while
/// lists work, and the window is taken away.
fn end_a_window_while_node_watches_get(namespace: &'static str, handling: Handling) {
    let scene = Scene::new(namespace, 5);
    let (app, proxy) = (scene.app("web", 5, window(3600)), scene.http_proxy());
    let operator = scene.operator("nodes-grace=3s,watch-timeout=2s").via(&proxy).start();
    scene.await_counts(&app, 5, 5);
    scene.set_nodes(2);
    scene.await_counts(&app, 5, 2);

    // The watch under way runs out by itself, so the operator sees no broken connection.
    proxy.handle_where(|request| request.is("watch", "nodes"), handling);
    let broken = Timestamp::now();
    let attempts = || proxy.requests("watch", "nodes").iter().filter(|r| r.at > broken).count();
    eventually("three attempts", attempts, |&attempts| attempts >= 3);
    scene.patch_spec(&app.scaler, window(0));
    scene.await_stale_hold(&app, 5, "nodes");
    scene.await_condition(&app.scaler, "Ready", "NodesUnavailable");
    await_watch_health(&operator, "nodes", false);
    let (attempts, elapsed) = (attempts(), Timestamp::now().duration_since(broken));
    assert!((attempts as f64) < 10.0 * elapsed.as_secs_f64(), "{attempts} in {elapsed:#}");

    scene.patch_spec(&app.scaler, json!({"linear": {"base": 4}}));
    scene.await_writes(&app, &[6]);
    scene.patch_spec(&app.scaler, json!({"linear": {"base": 0}}));
    scene.await_stale_hold(&app, 6, "nodes");
    proxy.pass_all();
    scene.await_writes(&app, &[6, 2]);
    scene.await_condition(&app.scaler, "Ready", "Reconciled");
}

#[test]
fn watches_that_end_at_once_count_as_failing() {
    end_a_window_while_node_watches_get("empty-watch", Handling::succeed(""));
}

#[test]
fn a_watch_that_stays_throttled_is_stale() {
    end_a_window_while_node_watches_get("throttled-watch", Handling::throttle(1));
}

#[test]
fn a_proxy_may_hold_the_headers_of_a_quiet_watch() {
    let scene = Scene::new("held-headers", 4);
    let (app, proxy) = (scene.app("web", 4, window(0)), scene.http_proxy());
    let hold_headers = || proxy.handle_where(|it| it.verb == "watch", Handling::HoldHeaders);
    hold_headers();
    let operator = scene.operator("request-timeout=2s,watch-timeout=290s").via(&proxy).start();
    scene.await_counts(&app, 4, 4);
    let watches = || proxy.requests("watch", HPAS).len();
    eventually_eq("the watches of HPAs", watches, 1);
    throughout_eq(Duration::from_secs(3), "the watches of HPAs", watches, 1);
    scene.set_nodes(3);
    scene.await_writes(&app, &[3]);

    break_watch(&proxy, &operator, HPAS);
    hold_headers();
    scene.set_nodes(2);
    scene.await_writes(&app, &[3, 2]);
    scene.await_condition(&app.scaler, "Ready", "Reconciled");
}

#[test]
fn a_cut_that_cannot_be_confirmed_is_held_and_a_rise_is_not() {
    let scene = Scene::new("unconfirmed", 4);
    let (app, proxy) = (scene.app("web", 4, window(0)), scene.http_proxy());
    let _operator = scene.operator(SHORT_GRACE).via(&proxy).start();
    scene.await_counts(&app, 4, 4);

    proxy.handle_where(|request| request.is("list", "nodes"), Handling::refuse(503, "overloaded"));
    scene.set_nodes(3);
    scene.await_stale_hold(&app, 4, "nodes");
    scene.await_reason(&app.scaler, "NodesUnavailable", "overloaded");
    scene.set_nodes(5);
    scene.await_writes(&app, &[5]);
    scene.set_nodes(4);
    scene.await_stale_hold(&app, 5, "nodes");

    proxy.pass_all();
    scene.await_writes(&app, &[5, 4]);
    scene.await_condition(&app.scaler, "Ready", "Reconciled");
}

#[test]
fn an_hpa_that_appears_unseen_is_not_undone() {
    let scene = Scene::new("unseen-hpa", 3);
    let (app, proxy) = (scene.app("web", 3, window(0)), scene.http_proxy());
    let operator = scene.operator(SHORT_GRACE).via(&proxy).start();
    scene.await_counts(&app, 3, 3);

    break_watch(&proxy, &operator, HPAS);
    scene.create_hpa("load", &app.target, 1, 50);
    scene.set_replicas(&app.target, 40, "kube-controller-manager");
    scene.await_stale_hold(&app, 40, HPAS);
    scene.await_reason(&app.scaler, "WatchUnavailable", "overloaded");

    proxy.pass_all();
    scene.await_reason(&app.scaler, "Conflict", "load");
    assert_eq!(scene.replicas(&app.target), 40);
}

#[test]
fn a_reset_is_undone_while_the_targets_watch_is_stale() {
    let scene = Scene::new("unseen-reset", 4);
    let (app, proxy) = (scene.app("web", 4, window(0)), scene.http_proxy());
    let operator = scene.operator(SHORT_GRACE).via(&proxy).start();
    scene.await_counts(&app, 4, 4);

    break_watch(&proxy, &operator, "deployments");
    for _ in 0..2 {
        scene.set_replicas(&app.target, 1, "helm");
        scene.await_replicas(&app.target, 4);
    }
    scene.await_reason(&app.scaler, "WatchUnavailable", "deployments");
    scene.set_nodes(5);
    scene.await_replicas(&app.target, 5);
    scene.set_nodes(4);
    scene.await_stale_hold(&app, 5, "deployments");

    proxy.pass_all();
    scene.await_writes(&app, &[4, 4, 5, 4]);
    scene.await_condition(&app.scaler, "Ready", "Reconciled");
    // A read that was under way may still arrive.
    scene.assert_stays(&app, 4, 1);
    let reads = || proxy.requests("get", "deployments/scale").len();
    throughout_eq(Duration::from_secs(1), "the reads of /scale", reads, reads());
}

#[test]
fn a_stale_watch_of_scalers_holds_at_once_and_is_a_fault_after_the_grace() {
    let scene = Scene::new("unseen-spec", 4);
    let (app, proxy) = (scene.app("web", 4, window(0)), scene.http_proxy());
    let operator = scene.operator("nodes-grace=3s").via(&proxy).start();
    scene.await_counts(&app, 4, 4);

    let before = Timestamp::now();
    break_watch(&proxy, &operator, "proportionalscalers");
    scene.set_nodes(2);
    scene.await_stale_hold(&app, 4, "proportionalscalers");
    scene.await_reason(&app.scaler, "WatchUnavailable", "proportionalscalers");
    assert_apart(before, Timestamp::now(), 3);
    let desired = operator.metric("proportional_scaler_desired_replicas", &[]);
    assert_eq!(desired, Some(4.0));

    scene.patch_spec(&app.scaler, json!({"minReplicas": 3}));
    proxy.pass_all();
    scene.await_writes(&app, &[3]);
    scene.await_condition(&app.scaler, "Ready", "Reconciled");
}

#[test]
fn a_stale_input_holds_only_the_scalers_that_count_it() {
    let scene = Scene::new("stale-input", 3);
    let maps = format!("/api/v1/namespaces/{}/configmaps", scene.namespace);
    for name in ["a", "b", "c"] {
        scene.create(&maps, &json!({"metadata": {"name": name}}));
    }
    let mut spec = window(0);
    spec["inputs"] = json!([{"name": "maps", "kind": "ConfigMap"}]);
    spec["linear"] =
        json!({"nodesPerReplica": 1, "inputsPerReplica": {"maps": 1}, "combine": "Sum"});
    let (counting, other) = (scene.app("counting", 6, spec), scene.app("other", 3, window(0)));
    let proxy = scene.http_proxy();
    let operator = scene.operator(SHORT_GRACE).via(&proxy).start();
    scene.await_counts(&counting, 6, 6);

    break_watch(&proxy, &operator, "configmaps");
    scene.set_nodes(2);
    scene.await_stale_hold(&counting, 6, "input maps");
    scene.await_reason(&counting.scaler, "WatchUnavailable", "configmaps");
    scene.await_writes(&other, &[2]);
    scene.await_condition(&other.scaler, "Ready", "Reconciled");

    scene.delete(&format!("{maps}/a"));
    proxy.pass_all();
    scene.await_writes(&counting, &[4]);
}

#[test]
fn a_watch_runs_from_its_first_user_until_its_last() {
    let scene = Scene::new("last-user", 2);
    let (account, proxy) = (scene.account("operator"), scene.http_proxy());
    let operator = scene.operator_as(&account, "watch-linger=200ms").via(&proxy).start();
    let series =
        || operator.metric("proportional_scaler_watch_healthy", &[("resource", "statefulsets")]);
    let requests = || ["list", "watch"].map(|verb| proxy.requests(verb, "statefulsets").len());
    let create = |name: &str| {
        let target = Workload::new(Kind::StatefulSet, scene.namespace, name);
        let app = App { scaler: scene.scaler(name, &target, window(0)), target };
        scene.await_reason(&app.scaler, "Forbidden", "resources: [statefulsets]");
        app
    };
    assert_eq!((series(), requests()), (None, [0, 0]));

    let [deleted, retargeted] = ["deleted", "retargeted"].map(create);
    scene.delete(&deleted.scaler.path());
    throughout_eq(Duration::from_secs(1), "the watch's health", series, Some(0.0));

    let target = scene.create_deployment(scene.namespace, "web", 1);
    scene.patch_spec(&retargeted.scaler, json!({"scaleTargetRef": target.reference()}));
    eventually_eq("the watch's health", series, None);
    scene.await_counts(&App { target, ..retargeted }, 2, 2);
    throughout_eq(Duration::from_millis(1500), "the requests", requests, requests());

    let again = create("again");
    await_watch_health(&operator, "statefulsets", false);
    scene.delete(&again.scaler.path());
    eventually_eq("the watch's health", series, None);
}
