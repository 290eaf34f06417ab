//! Two API servers behind a TCP balancer, of which the operator's loses etcd.

use serde_json::{Value, json};
use testbed::{Cluster, Handling, Proxy, SecondServer};

use crate::scene::{App, BINARY, Scene, await_watch_health, window};

/// The balancer keeps old connections, and sends new ones to the healthy server.
fn lose_etcd(ours: &SecondServer, balancer: &Proxy) {
    ours.freeze();
    balancer.divert(None);
}

#[test]
fn a_frozen_view_is_left_behind_and_causes_no_cut() {
    let cluster = Cluster::builder().audit().start();
    cluster.install_crd(BINARY);
    let ours = cluster.second_server();
    a_rise_is_followed(&Scene::within(&cluster, "rise", 2), &ours);
    a_window_ends_after_the_nodes_came_back(&Scene::within(&cluster, "window", 5), &ours);
    a_start_from_a_frozen_cache_cuts_nothing(&Scene::within(&cluster, "start", 2), &ours);
    drop(ours);

    // No other test changes a node here, so only the change named can give the watch away.
    let by_cores = json!({"linear": {"coresPerReplica": 4}});
    let scene = Scene::within(&cluster, "resized", 0);
    scene.add_node(&scene.node("a").cores(4));
    a_silent_watch_misses(&scene, "nodes", by_cores.clone(), || {
        scene.set_allocatable("resized-a", "cpu", "12");
    });
    let scene = Scene::within(&cluster, "replaced", 0);
    scene.add_node(&scene.node("a").cores(4));
    a_silent_watch_misses(&scene, "nodes", by_cores, || {
        scene.remove_node("replaced-a");
        scene.add_node(&scene.node("b").cores(12));
    });
    let scene = Scene::within(&cluster, "counted", 1);
    let inputs = json!([{"name": "maps", "kind": "ConfigMap"}]);
    let by_maps = json!({"inputs": inputs, "linear": {"inputsPerReplica": {"maps": 1}}});
    a_silent_watch_misses(&scene, "configmaps", by_maps, || {
        for name in ["a", "b", "c"] {
            let map = json!({"metadata": {"name": name}});
            scene.create("/api/v1/namespaces/counted/configmaps", &map);
        }
    });

    let scene = Scene::within(&cluster, "suspended", 3);
    a_silent_watch_misses_a_reason_to_stop(&scene, "proportionalscalers", "Suspended", |app| {
        scene.patch_spec(&app.scaler, json!({"suspend": true}));
    });
    let scene = Scene::within(&cluster, "autoscaled", 3);
    a_silent_watch_misses_a_reason_to_stop(&scene, "horizontalpodautoscalers", "Conflict", |_| {
        let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"});
        let spec = json!({"scaleTargetRef": target, "maxReplicas": 9});
        let path = "/apis/autoscaling/v2/namespaces/autoscaled/horizontalpodautoscalers";
        scene.create(path, &json!({"metadata": {"name": "web"}, "spec": spec}));
    });
}

fn a_rise_is_followed(scene: &Scene, ours: &SecondServer) {
    let (app, balancer) = (scene.app("web", 1, window(0)), scene.proxy());
    balancer.divert(Some(ours.address()));
    // No timeout helps it away from the frozen server.
    let _operator = scene.operator("watch-timeout=2s,request-timeout=1h").via(&balancer).start();
    scene.await_counts(&app, 2, 2);

    lose_etcd(ours, &balancer);
    scene.set_nodes(6);
    scene.await_counts(&app, 6, 6);
    ours.thaw();
}

fn a_window_ends_after_the_nodes_came_back(scene: &Scene, ours: &SecondServer) {
    let (app, balancer) = (scene.app("web", 5, window(3600)), scene.proxy());
    balancer.divert(Some(ours.address()));
    // No watch is renewed before the window ends.
    let _operator = scene.operator("watch-timeout=290s,request-timeout=2s").via(&balancer).start();
    scene.interrupt_a_window(&app, [5, 2], || lose_etcd(ours, &balancer), || ours.thaw());
    let frozen = scene.set_nodes(6);
    scene.await_rise_without_a_cut(&app, frozen, 6);
    ours.thaw();
}

/// The first list of nodes is the only one that does not come from etcd.
fn a_start_from_a_frozen_cache_cuts_nothing(scene: &Scene, ours: &SecondServer) {
    let (app, balancer) = (scene.app("web", 5, window(3600)), scene.proxy());
    balancer.divert(Some(ours.address()));
    let earlier = scene.operator("").via(&balancer).start();
    scene.await_counts(&app, 5, 2);
    drop(earlier);

    ours.freeze();
    let frozen = scene.set_nodes(6);
    scene.patch_spec(&app.scaler, window(0));
    let operator = scene.operator("watch-timeout=290s,request-timeout=2s").via(&balancer).spawn();
    await_watch_health(&operator, "nodes", true);
    balancer.divert(None);
    scene.await_rise_without_a_cut(&app, frozen, 6);
}

/// `formula` gives 1 replica before `change` and 3 after it. The default window holds 2 until then.
fn a_silent_watch_misses(scene: &Scene, resource: &'static str, formula: Value, change: impl Fn()) {
    let (app, proxy) = (scene.app("web", 2, formula), scene.http_proxy());
    proxy.handle_where(|request| request.is("watch", resource), Handling::Hold);
    let _operator = scene.operator("watch-timeout=290s,request-timeout=1h").via(&proxy).start();
    scene.await_counts(&app, 2, 1);
    change();
    scene.patch_spec(&app.scaler, window(0));
    scene.await_writes_where(&app, |writes| !writes.is_empty());
    scene.await_writes(&app, &[3]);
}

/// The watch of nodes works, and calls for a cut that `change` has forbidden.
fn a_silent_watch_misses_a_reason_to_stop(
    scene: &Scene,
    resource: &'static str,
    reason: &str,
    change: impl Fn(&App),
) {
    let (app, proxy) = (scene.app("web", 3, window(0)), scene.http_proxy());
    proxy.handle_where(|request| request.is("watch", resource), Handling::Hold);
    let _operator = scene.operator("watch-timeout=290s,request-timeout=1h").via(&proxy).start();
    scene.await_counts(&app, 3, 3);
    change(&app);
    scene.set_nodes(1);
    scene.await_condition(&app.scaler, "Ready", reason);
    assert_eq!(scene.replicas(&app.target), 3);
}
