//! An API server that dies, stalls, forgets, or lacks the CRD.

use std::{
    thread::sleep,
    time::{Duration, Instant},
};

use jiff::Timestamp;
use serde_json::json;
use testbed::{Cluster, Operator, Signal, eventually, eventually_eq};

use crate::scene::{BINARY, Scene, assert_apart, await_watch_health, log_lines, window};

const CRD: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/proportionalscalers.autoscaling.proportional.dev";

fn requests(operator: &Operator, labels: &[(&str, &str)]) -> f64 {
    operator.metric_sum("proportional_scaler_api_requests_total", labels)
}

#[test]
fn a_restart_and_an_expired_watch_cause_no_wrong_count() {
    // Without its cache, and compacting each second, the server soon forgets what a watch has missed.
    let cluster = (Cluster::builder().audit())
        .api_server_flag("--watch-cache=false")
        .api_server_flag("--etcd-compaction-interval=1s")
        .start();
    cluster.install_crd(BINARY);
    // More than one page of nodes, and no window to hide a count taken from the first.
    let scene = Scene::within(&cluster, "restart", 105);
    let app = scene.app("web", 1, window(0));
    let operator = scene
        .operator("watch-timeout=1s")
        .env("RUST_LOG", "proportional_scaler_controller=debug")
        .start();
    scene.await_counts(&app, 105, 105);

    cluster.stop_api_server();
    await_watch_health(&operator, "nodes", false);
    assert_eq!(["/readyz", "/healthz"].map(|probe| operator.get(probe).code), [200, 200]);
    cluster.start_api_server();
    await_watch_health(&operator, "nodes", true);

    operator.signal(Signal::STOP);
    // The open watch runs out meanwhile, so the deletions cannot wait in its socket.
    sleep(Duration::from_secs(2));
    let version = scene.get("/api/v1/nodes?limit=1")["metadata"]["resourceVersion"].take();
    scene.set_nodes(102);
    let past = format!(
        "/api/v1/nodes?limit=1&resourceVersionMatch=Exact&resourceVersion={}",
        version.as_str().unwrap()
    );
    eventually_eq("a list from before", || scene.try_get(&past).unwrap().code, 410);
    let relists = || log_lines(&operator, "listing again resource=\"nodes\"");
    let before = relists();
    operator.signal(Signal::CONT);
    scene.await_writes(&app, &[105, 102]);
    assert!(relists() > before);
    operator.await_log("too old");
}

#[test]
fn a_window_that_ends_during_a_stall_does_not_scale_down() {
    let scene = Scene::new("stall", 5);
    let (app, proxy) = (scene.app("web", 5, window(3600)), scene.proxy());
    let timings = "watch-timeout=1s,request-timeout=2s,nodes-grace=1s";
    let operator = scene.operator(timings).via(&proxy).start();
    let ends = scene.interrupt_a_window(&app, [5, 2], || proxy.stall(), || proxy.heal());

    let stalled = scene.set_nodes(6);
    let unavailable = [("reason", "NodesUnavailable")];
    let reported = || operator.metric("proportional_scaler_condition", &unavailable);
    eventually_eq("the condition in the metrics", reported, Some(1.0));
    sleep(ends.saturating_duration_since(Instant::now()));
    assert_eq!(operator.metric("proportional_scaler_desired_replicas", &[]), Some(5.0));
    assert_eq!(operator.get("/healthz").code, 200);

    // The old connections stay dead.
    proxy.stall_open_connections();
    scene.await_rise_without_a_cut(&app, stalled, 6);
    scene.await_condition(&app.scaler, "Ready", "Reconciled");
}

#[test]
fn an_unreachable_cluster_is_reported_once_and_retried_with_backoff() {
    let scene = Scene::new("unreachable", 2);
    let (app, proxy) = (scene.app("web", 1, window(0)), scene.proxy());
    proxy.cut();
    let started = Timestamp::now();
    let operator = scene.operator("watch-backoff=2s").via(&proxy).spawn();
    assert!(operator.await_log("cannot watch").contains("kubectl cluster-info"));
    assert_eq!(["/readyz", "/healthz"].map(|probe| operator.get(probe).code), [503, 200]);

    let attempts = || requests(&operator, &[("resource", "nodes")]);
    eventually("six attempts", attempts, |&attempts| attempts >= 6.0);
    assert_apart(started, Timestamp::now(), 2);
    assert_eq!(log_lines(&operator, "cannot watch"), 2, "one each for nodes and scalers");

    proxy.heal();
    operator.await_ready();
    scene.await_writes(&app, &[2]);
}

#[test]
fn an_outage_soon_after_another_is_logged_too() {
    let scene = Scene::new("relapse", 1);
    let proxy = scene.proxy();
    let operator = scene.operator("watch-backoff=1h").via(&proxy).start();
    let warnings = || {
        let logs = operator.logs();
        logs.lines()
            .filter(|line| line.contains("cannot watch") && line.contains("\"nodes\""))
            .count()
    };
    proxy.cut();
    eventually_eq("the warnings", warnings, 1);
    proxy.heal();
    await_watch_health(&operator, "nodes", true);
    proxy.cut();
    eventually_eq("the warnings", warnings, 2);
}

#[test]
fn the_crd_may_come_late_go_and_come_again() {
    let cluster = Cluster::builder().audit().start();
    let (scene, proxy) = (Scene::within(&cluster, "crd", 2), cluster.proxy());
    let operator =
        cluster.operator(BINARY).args(&["--timings", "watch-backoff=1s"]).via(&proxy).spawn();
    assert!(operator.await_log("the CRD is not installed").contains("proportional-scaler crd"));
    assert_eq!(["/readyz", "/healthz"].map(|probe| operator.get(probe).code), [503, 200]);
    cluster.install_crd(BINARY);
    operator.await_ready();
    let app = scene.app("web", 1, window(0));
    scene.await_counts(&app, 2, 2);

    // Unseen, so that no watch tells of the scaler's deletion.
    proxy.cut();
    cluster.delete(CRD);
    let scalers = "/apis/autoscaling.proportional.dev/v1/proportionalscalers";
    eventually_eq("a list of scalers", || cluster.try_get(scalers).unwrap().code, 404);
    proxy.heal();
    let series = || operator.metric("proportional_scaler_desired_replicas", &[]);
    eventually_eq("the deleted scaler's series", series, None);
    await_watch_health(&operator, "nodes", true);
    scene.set_nodes(3);
    scene.assert_stays(&app, 2, 1);

    cluster.install_crd(BINARY);
    scene.scaler("web", &app.target, json!({"minReplicas": 4}));
    scene.await_writes(&app, &[2, 4]);
}
