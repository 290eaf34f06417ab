//! Many nodes, many scalers, and an API server that throttles or is slow.

use std::{
    sync::LazyLock,
    thread::sleep,
    time::{Duration, Instant},
};

use jiff::Timestamp;
use serde_json::{Value, json};
use testbed::{Cluster, Handling, HttpProxy, Request, Signal, eventually, eventually_eq};

use crate::scene::{BINARY, Scene, assert_full_hour_after, await_watch_health, window};

const STATUS: &str = "proportionalscalers/status";

/// Apart from the other tests' cluster, whose operators would have to follow all these nodes.
static CROWDED: LazyLock<Cluster> = LazyLock::new(|| {
    let cluster = Cluster::start();
    cluster.install_crd(BINARY);
    cluster
});

const GOOSE_CRD: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: geese.example.com}
spec:
  group: example.com
  names: {kind: Goose, plural: geese}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
    subresources: {scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}}";

/// Waits until `count` scalers of the scene have `value` in a field of their status.
#[track_caller]
fn await_statuses(scene: &Scene, count: usize, field: &str, value: u32) -> Vec<Value> {
    let namespace = scene.namespace;
    let path =
        format!("/apis/autoscaling.proportional.dev/v1/namespaces/{namespace}/proportionalscalers");
    let mut statuses = Vec::new();
    let matching = || {
        // A list of them all is too costly to ask for without a pause.
        sleep(Duration::from_millis(250));
        let list = scene.get(&path);
        let all = list["items"].as_array().into_iter().flatten().map(|item| &item["status"]);
        let has_value =
            |status: &&Value| status.pointer(&format!("/{field}")) == Some(&json!(value));
        statuses = all.filter(has_value).cloned().collect();
        statuses.len()
    };
    eventually_eq(&format!("the scalers whose {field} is {value}"), matching, count);
    statuses
}

fn requests_since(proxy: &HttpProxy, verb: &str, resource: &str, since: Timestamp) -> Vec<Request> {
    proxy.requests(verb, resource).into_iter().filter(|request| request.at >= since).collect()
}

#[test]
fn a_list_ends_though_its_pages_are_throttled_or_their_token_expires() {
    let cluster = Cluster::start();
    cluster.install_crd(BINARY);
    let scene = Scene::within(&cluster, "throttled", 1);
    let inputs = json!([{"name": "maps", "kind": "ConfigMap"}]);
    let by_maps = json!({"inputs": inputs, "linear": {"inputsPerReplica": {"maps": 1}}});
    let (app, proxy) = (scene.app("web", 1, by_maps), scene.http_proxy());
    let add_map = |number: u32| {
        let map = json!({"metadata": {"name": format!("map-{number}")}});
        scene.create("/api/v1/namespaces/throttled/configmaps", &map);
    };
    const MAPS: u32 = 501;
    (1..=MAPS).for_each(add_map);
    // A list that started again after each 429 would never get past its second page. The pause is too long
    // for the client to repeat a request by itself.
    let mut passes = false;
    let is_every_other_read = move |request: &Request| {
        passes ^= request.follows("configmaps");
        request.follows("configmaps") && !passes
    };
    proxy.handle_where(is_every_other_read, Handling::throttle(3));

    let operator = scene.operator("watch-timeout=1s,request-timeout=3s").via(&proxy).start();
    scene.await_counts(&app, MAPS, MAPS);
    let listed = Timestamp::now();
    let is_later_page = |request: &Request| request.uri.contains("continue=");
    assert!(proxy.requests("list", "configmaps").iter().any(is_later_page), "it has one page");
    let watches = || requests_since(&proxy, "watch", "configmaps", listed).len();
    eventually("a throttled watch and its retry", watches, |&watches| watches >= 3);
    add_map(MAPS + 1);
    scene.await_counts(&app, MAPS + 1, MAPS + 1);
    await_watch_health(&operator, "configmaps", true);
    let relists = requests_since(&proxy, "list", "configmaps", listed);
    assert!(relists.is_empty(), "{relists:#?}");
    drop(operator);

    proxy.handle_where(is_later_page, Handling::refuse(410, "the continue parameter is too old"));
    add_map(MAPS + 2);
    let _restarted = scene.operator("").via(&proxy).start();
    scene.await_counts(&app, MAPS + 2, MAPS + 2);
}

#[test]
fn periodic_reads_give_way_to_scale_writes_and_statuses() {
    const TARGETS: usize = 64;
    let scene = Scene::within(&CROWDED, "slow-server", 2);
    scene.apply_crds(GOOSE_CRD);
    for name in (0..TARGETS).map(|number| format!("goose-{number}")) {
        let reference = json!({"apiVersion": "example.com/v1", "kind": "Goose", "name": name});
        let goose = json!({"apiVersion": "example.com/v1", "kind": "Goose", "metadata": {"name": name}, "spec": {"size": 2}});
        scene.create("/apis/example.com/v1/namespaces/slow-server/geese", &goose);
        scene.scaler_of(&name, reference, window(0));
    }
    let proxy = scene.http_proxy();
    let _operator = scene.operator("reread=1s").via(&proxy).start();
    await_statuses(&scene, TARGETS, "currentReplicas", 2);

    // The reads alone then ask for twice what the operator's slots can carry.
    proxy.handle(|_| Handling::Delay(Duration::from_millis(500)));
    let slowed = Timestamp::now();
    let reads = |since| requests_since(&proxy, "get", "geese/scale", since);
    eventually("a queue of reads", || reads(slowed).len(), |&reads| reads >= TARGETS / 2);
    let grown = scene.set_nodes(3);
    await_statuses(&scene, TARGETS, "currentReplicas", 3);

    // Time is told in reads, which a loaded machine slows as much as all else.
    let writes = requests_since(&proxy, "patch", "geese/scale", grown);
    let statuses = requests_since(&proxy, "patch", STATUS, grown);
    let saved = |write: &Request| {
        statuses.iter().find(|status| status.name == write.name && status.at > write.at)
    };
    let last_write = writes.last().unwrap().at;
    let last_saved = writes.iter().filter_map(saved).map(|status| status.at).max().unwrap();
    let reads = reads(writes[0].at);
    let [before_written, before_saved] =
        [last_write, last_saved].map(|end| reads.iter().filter(|read| read.at < end).count());
    assert!(
        before_written < TARGETS / 2 && before_saved < 2 * TARGETS,
        "{before_written} reads went before the last write, {before_saved} before the last status",
    );
}

#[test]
fn a_flapping_node_causes_few_status_writes_and_a_crash_shortens_no_window() {
    const SCALERS: usize = 100;
    const NODE: &str = "flapping-node-2";
    let scene = Scene::within(&CROWDED, "flapping", 3);
    for number in 0..SCALERS {
        scene.app(&format!("web-{number}"), 3, window(3600));
    }
    let quiet = scene.app("quiet", 9, json!({"linear": {"nodesPerReplica": 100, "min": 9}}));
    let proxy = scene.http_proxy();
    let operator = scene.operator("").via(&proxy).start();
    await_statuses(&scene, SCALERS, "recommendedReplicas", 3);
    let set_ready = |ready: bool| {
        scene.set_ready(NODE, ready);
        let sum = || operator.metric_sum("proportional_scaler_recommended_replicas", &[]);
        eventually_eq("the recommendations", sum, (9 + SCALERS * (2 + usize::from(ready))) as f64);
    };
    let flap = |times| {
        for ready in [false, true].repeat(times) {
            scene.set_ready(NODE, ready);
            sleep(Duration::from_millis(200));
        }
    };

    // The first change and its reversal are saved at once.
    for (ready, replicas) in [(false, 2), (true, 3)] {
        set_ready(ready);
        await_statuses(&scene, SCALERS, "recommendedReplicas", replicas);
    }
    let (since, started) = (Timestamp::now(), Instant::now());
    flap(10);
    let writes = requests_since(&proxy, "patch", STATUS, since).len();
    let allowed = 20.0 * started.elapsed().as_secs_f64();
    assert!((writes as f64) < allowed, "{writes} status writes in {:?}", started.elapsed());

    // Another scaler's first change does not queue behind the repeats.
    let edited = Timestamp::now();
    scene.patch_spec(&quiet.scaler, json!({"linear": {"min": 8}}));
    scene.await_counts(&quiet, 9, 8);
    let writes = requests_since(&proxy, "patch", STATUS, edited);
    let ahead = writes.iter().take_while(|write| write.name != "quiet").count();
    assert!(ahead < SCALERS / 2, "{ahead} repeats went first");
    scene.patch_spec(&quiet.scaler, json!({"linear": {"min": 9}}));

    // Most of the scalers have seen that the node is back, and have not saved it.
    flap(3);
    set_ready(false);
    // The node is not ready, so only a cautious history has this result.
    await_statuses(&scene, SCALERS, "history/memory/result", 3);
    // A window that began when the node went would then end visibly early.
    sleep(Duration::from_secs(2));
    let needed = Timestamp::now();
    set_ready(true);
    operator.signal(Signal::KILL);
    operator.await_exit();
    scene.set_nodes(1);
    let _restarted = scene.operator("").start();
    for status in await_statuses(&scene, SCALERS, "recommendedReplicas", 1) {
        assert_full_hour_after(needed, &status);
    }
}
