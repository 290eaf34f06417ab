//! Inputs whose kind changes, or cannot be counted.

use jiff::Timestamp;
use serde_json::{Value, json};
use testbed::{Cluster, eventually, eventually_eq};

use crate::scene::{Scene, assert_apart, window};

const CRDS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

/// Each kind has a group of its own, as the tests share a cluster.
fn names(kind: &str) -> (String, String) {
    let singular = kind.to_lowercase();
    (format!("{singular}.example.com"), format!("{singular}s"))
}

pub(crate) fn install_kind(cluster: &Cluster, kind: &str, scope: &str) {
    let (group, plural) = names(kind);
    let schema = json!({"openAPIV3Schema": {"type": "object"}});
    let version = json!({"name": "v1", "served": true, "storage": true, "schema": schema});
    let names = json!({"kind": kind, "plural": plural});
    let spec = json!({"group": group, "scope": scope, "names": names, "versions": [version]});
    cluster.create(CRDS, &json!({"metadata": {"name": format!("{plural}.{group}")}, "spec": spec}));
    cluster.await_crd_usable(&format!("{plural}.{group}"));
}

pub(crate) fn remove_kind(cluster: &Cluster, kind: &str) {
    let (group, plural) = names(kind);
    let crd = format!("{CRDS}/{plural}.{group}");
    cluster.delete(&crd);
    eventually_eq(
        "the answer for the CRD",
        || cluster.try_get(&crd).ok().map(|it| it.code),
        Some(404),
    );
}

/// Makes `spec` give one replica for each object of a kind from [`install_kind`].
pub(crate) fn counting(kind: &str, mut spec: Value) -> Value {
    let api_version = format!("{}/v1", names(kind).0);
    spec["inputs"] = json!([{"name": "things", "apiVersion": api_version, "kind": kind}]);
    spec["linear"] = json!({"inputsPerReplica": {"things": 1}});
    spec
}

#[test]
fn a_kind_that_is_created_again_is_counted_in_its_new_scope() {
    let [scene, other] = ["rescoped", "rescoped-other"].map(|name| Scene::new(name, 0));
    let create = |place: &str, count: u32| {
        let crane = json!({"apiVersion": "crane.example.com/v1", "kind": "Crane", "metadata": {"generateName": "a"}});
        for _ in 0..count {
            scene.create(&format!("/apis/crane.example.com/v1{place}/cranes"), &crane);
        }
    };
    install_kind(&scene, "Crane", "Cluster");
    create("", 3);
    let (app, proxy) = (scene.app("web", 1, counting("Crane", window(3600))), scene.proxy());
    let _operator = scene.operator("").via(&proxy).start();
    scene.await_counts(&app, 3, 3);

    // Unseen, so that no request finds the kind missing.
    proxy.cut();
    remove_kind(&scene, "Crane");
    install_kind(&scene, "Crane", "Namespaced");
    create(&format!("/namespaces/{}", scene.namespace), 4);
    create(&format!("/namespaces/{}", other.namespace), 5);
    proxy.heal();
    scene.await_writes_where(&app, |writes| writes.len() > 1);
    scene.await_writes(&app, &[3, 4]);

    remove_kind(&scene, "Crane");
    install_kind(&scene, "Crane", "Cluster");
    create("", 5);
    scene.await_writes(&app, &[3, 4, 5]);
}

#[test]
fn a_kind_that_cannot_be_listed_or_watched_is_named_and_retried_with_backoff() {
    let scene = Scene::new("unlistable", 1);
    let started = Timestamp::now();
    let proxy = scene.http_proxy();
    let _operator = scene.operator("watch-backoff=1h").via(&proxy).start();
    for (kind, verb) in [("Binding", "list"), ("ComponentStatus", "watch")] {
        let inputs = json!([{"name": "things", "kind": kind}]);
        let spec = json!({"inputs": inputs, "linear": {"inputsPerReplica": {"things": 1}}});
        let app = scene.app(verb, 2, spec);
        let cause = format!("{kind} cannot be counted, as it has no verb {verb}");
        scene.await_reason(&app.scaler, "WatchUnavailable", &cause);
    }
    // Five attempts for either kind take at least 0.125 + 0.25 + 0.5 + 1 seconds.
    let attempts = || proxy.requests("get", "").len();
    eventually("ten attempts", attempts, |&attempts| attempts >= 10);
    assert_apart(started, Timestamp::now(), 1);
}

#[test]
fn an_uncounted_input_blocks_only_cuts() {
    let scene = Scene::new("uncounted", 3);
    let mut spec = counting("Dodo", window(0));
    spec["linear"]["nodesPerReplica"] = 1.into();
    let app = scene.app("web", 2, spec);
    let _operator = scene.operator("nodes-grace=1s").start();
    scene.await_reason(&app.scaler, "WatchUnavailable", "serves no kind Dodo");
    scene.await_writes(&app, &[3]);

    scene.set_nodes(2);
    scene.await_status(&app.scaler, json!({"nodes": 2}));
    scene.set_replicas(&app.target, 1, "helm");
    scene.await_writes(&app, &[3, 3]);
}
