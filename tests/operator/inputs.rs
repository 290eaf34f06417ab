//! Counts of objects other than nodes. No cluster here has a node, since no formula needs one.

use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::{Value, json};
use testbed::{
    Cluster, Handling, HttpProxy, Operator, Permission, Request, Scaler, eventually, eventually_eq,
    throughout_eq,
};

use crate::{BINARY, await_ready, custom_kind, scaled, yaml};

const PODS: &str = "/api/v1/namespaces/default/pods";
const USER: &str = "limited";
const SEED: u64 = 1;
const MORE_THAN_A_PAGE: usize = 300;
const EXPIRED: &str = r#"{"type": "ERROR", "object": {"kind": "Status", "status": "Failure", "reason": "Expired", "code": 410}}
"#;

#[test]
fn any_kind_is_counted_or_the_status_says_why_not() {
    let cluster = Cluster::builder().user(USER).start();
    cluster.install_crd(BINARY);
    admit_pods(&cluster, "default");
    cluster.grant(&Permission::of_operator(USER, None));
    allow_counting(&cluster, "", "pods");
    allow_counting(&cluster, "", "namespaces");
    allow_counting(&cluster, "example.com", "geese");
    let timings = "--timings=watch-backoff=200ms,watch-linger=10ms,nodes-grace=1h";
    let operator = cluster.operator(BINARY).user(USER).args(&[timings]).start();

    // First, while no other input takes a place.
    the_inputs_beyond_a_hundred_wait_for_a_place(&cluster);
    pods_count_until_they_finish(&cluster, &operator);
    a_selector_means_what_it_says(&cluster);
    a_kind_without_namespaces_is_counted_whole(&cluster);
    a_custom_kind_may_come_late_and_go(&cluster, &operator);
    a_forbidden_kind_names_the_missing_rule(&cluster);
}

fn allow_counting(cluster: &Cluster, group: &'static str, resource: &'static str) {
    let permission =
        |verb| Permission { user: USER.into(), namespace: None, group, resource, verb };
    cluster.grant(&["list", "watch"].map(permission));
}

/// A spec that gives one replica for each object of its largest input.
fn counting(inputs: Value) -> Value {
    let names = inputs.as_array().unwrap().iter().map(|input| input["name"].as_str().unwrap());
    let terms: Value = names.map(|name| (name, 1)).collect();
    json!({"inputs": inputs, "linear": {"inputsPerReplica": terms}})
}

/// No controller manager runs here to create the account that a pod needs.
fn admit_pods(cluster: &Cluster, namespace: &str) {
    let accounts = format!("/api/v1/namespaces/{namespace}/serviceaccounts");
    cluster.create(&accounts, &yaml("metadata: {name: default}"));
}

/// Returns the pod's path.
fn create_pod(cluster: &Cluster, namespace: &str, labels: Value) -> String {
    let pods = format!("/api/v1/namespaces/{namespace}/pods");
    let pod = json!({
        "metadata": {"generateName": "pod-", "labels": labels},
        "spec": {"containers": [{"name": "main", "image": "pause"}]},
    });
    format!("{pods}/{}", cluster.create(&pods, &pod)["metadata"]["name"].as_str().unwrap())
}

fn set_phase(cluster: &Cluster, pod: &str, phase: &str) {
    cluster.patch(&format!("{pod}/status"), &json!({"status": {"phase": phase}}));
}

fn the_inputs_beyond_a_hundred_wait_for_a_place(cluster: &Cluster) {
    let shards = |name: &str, shards: std::ops::Range<u32>| {
        let input = |n: u32| {
            let selector = json!({"matchLabels": {"shard": n.to_string()}});
            json!({"name": format!("shard-{n}"), "kind": "Pod", "selector": selector})
        };
        scaled(cluster, name, 5, counting(shards.map(input).collect()))
    };
    let await_served = |scaler: &Scaler| _ = cluster.await_condition(scaler, "Ready", "Reconciled");
    let early: Vec<_> =
        (0..25).map(|n| shards(&format!("early-{n}"), 4 * n..4 * n + 4).1).collect();
    early.iter().for_each(await_served);

    let (late_target, late) = shards("late", 100..101);
    await_ready(cluster, &late, "WatchUnavailable", "already counts 100 distinct inputs");
    let (_, sharing) = shards("sharing", 98..100);
    await_served(&sharing);
    early.iter().for_each(await_served);
    assert_eq!(cluster.replicas(&late_target), 5);

    cluster.delete(&early[0].path());
    await_served(&late);
    cluster.await_replicas(&late_target, 1);
    cluster.kubectl(&["delete", "pscaler", "--all", "--wait=false"]);
}

fn pods_count_until_they_finish(cluster: &Cluster, operator: &Operator) {
    let spec = "
        inputs:
        - {name: all, kind: Pod, allNamespaces: true}
        - {name: web, kind: Pod, selector: {matchLabels: {app: web}}}
        linear: {inputsPerReplica: {all: 2, web: 1}, combine: Sum}";
    let (_, scaler) = scaled(cluster, "proxy", 9, yaml(spec));
    let expect = |all: u32, web: u32, replicas: u32| {
        let inputs = json!({"all": all, "web": web});
        cluster.await_status(&scaler, json!({"inputs": inputs, "currentReplicas": replicas}))
    };
    expect(0, 0, 1);
    cluster.await_condition(&scaler, "Ready", "Reconciled");

    cluster.create_namespace("other");
    admit_pods(cluster, "other");
    let pods = ["default", "default", "default", "other"]
        .map(|namespace| create_pod(cluster, namespace, json!({"app": "web"})));
    let status = expect(4, 3, 5);
    assert_eq!(status["explanation"], "sum(4 all / 2 per replica, 3 web / 1 per replica) = 5");
    let metric = |input| {
        let labels = [&scaler.labels()[..], &[("input", input)]].concat();
        operator.metric("proportional_scaler_input", &labels)
    };
    assert_eq!(["all", "web"].map(metric), [Some(4.0), Some(3.0)]);

    set_phase(cluster, &pods[0], "Succeeded");
    set_phase(cluster, &pods[1], "Failed");
    expect(2, 1, 2);
    pods.iter().for_each(|pod| cluster.delete(pod));
    expect(0, 0, 1);
}

fn a_selector_means_what_it_says(cluster: &Cluster) {
    for (labels, pods) in [("{a.io/b: c}", 1), ("{a.io/b: ''}", 2), ("{in: notin}", 4)] {
        (0..pods).for_each(|_| _ = create_pod(cluster, "default", yaml(labels)));
    }
    let inputs = |selector| json!([{"name": "pods", "kind": "Pod", "selector": yaml(selector)}]);
    let (_, scaler) = scaled(cluster, "selective", 1, counting(inputs("{}")));
    for (selector, count) in [
        ("matchLabels: {a.io/b: c}", 1),
        ("matchLabels: {a.io/b: ''}", 2),
        ("matchLabels: {in: notin}", 4),
        ("matchExpressions: [{key: a.io/b, operator: In, values: ['']}]", 2),
        ("matchExpressions: [{key: a.io/b, operator: In, values: [c, '', '', '', d]}]", 3),
        ("matchExpressions: [{key: a.io/b, operator: NotIn, values: ['']}]", 5),
        ("matchExpressions: [{key: in, operator: In, values: [in, notin]}]", 4),
        ("matchExpressions: [{key: in, operator: DoesNotExist}]", 3),
        ("{matchLabels: {in: notin}, matchExpressions: [{key: a.io/b, operator: Exists}]}", 0),
        ("{}", 7),
    ] {
        cluster.patch_spec(&scaler, json!({"inputs": inputs(selector)}));
        cluster.await_status(&scaler, json!({"inputs": {"pods": count}}));
    }
    for selector in [
        "matchLabels: {a: 'b,c'}",
        "matchLabels: {a: 'b&limit=1'}",
        "matchLabels: {'!a': b}",
        "matchExpressions: [{key: a, operator: NotIn, values: ['b),c in (d']}]",
    ] {
        cluster.patch_spec(&scaler, json!({"inputs": inputs(selector)}));
        await_ready(cluster, &scaler, "InvalidSpec", "spec.inputs[0].selector.");
    }
}

fn a_kind_without_namespaces_is_counted_whole(cluster: &Cluster) {
    let inputs = "[{name: tenants, kind: Namespace, selector: {matchLabels: {tenant: 'yes'}}}]";
    let (portal, _) = scaled(cluster, "portal", 9, counting(yaml(inputs)));
    cluster.await_replicas(&portal, 1);
    for name in ["red", "green", "blue"] {
        let namespace = json!({"metadata": {"name": name, "labels": {"tenant": "yes"}}});
        cluster.create("/api/v1/namespaces", &namespace);
    }
    cluster.await_replicas(&portal, 3);
}

fn a_custom_kind_may_come_late_and_go(cluster: &Cluster, operator: &Operator) {
    let spec = "
        inputs: [{name: geese, apiVersion: example.com/v1, kind: Goose}]
        ladder: {inputsToReplicas: {geese: [[0, 2], [1, 4]]}}";
    let (pond, scaler) = scaled(cluster, "pond", 9, yaml(spec));
    let await_unserved = |effect: &str| {
        let message = format!("{effect}: the cluster serves no kind Goose in example.com/v1");
        await_ready(cluster, &scaler, "WatchUnavailable", &message);
        let labels = [("resource", "gooses")];
        let health = || operator.metric("proportional_scaler_watch_healthy", &labels);
        testbed::eventually_eq("the watch's health", health, Some(0.0));
    };
    await_unserved("nothing scales down");
    assert_eq!(cluster.replicas(&pond), 9);
    cluster.set_replicas(&pond, 1, "helm");
    cluster.await_replicas(&pond, 9);

    let crd = custom_kind("example.com/v1", "Goose", "geese", json!({"type": "object"}));
    cluster.apply_crds(&crd);
    cluster.await_replicas(&pond, 2);
    cluster.apply("{apiVersion: example.com/v1, kind: Goose, metadata: {name: first}}");
    cluster.await_replicas(&pond, 4);
    cluster.await_condition(&scaler, "Ready", "Reconciled");

    cluster.patch_spec(&scaler, yaml("behavior: {scaleDown: {stabilizationWindowSeconds: 3600}}"));
    cluster.await_condition(&scaler, "Ready", "Reconciled");
    cluster.kubectl(&["delete", "crd", "geese.example.com"]);
    await_unserved("nothing scales down");
    // The old window is over before the kind returns.
    cluster.patch_spec(&scaler, yaml("behavior: {scaleDown: {stabilizationWindowSeconds: 2}}"));
    throughout_eq(Duration::from_secs(2), "the replicas", || cluster.replicas(&pond), 4);
    let returned = Instant::now();
    cluster.apply_crds(&crd);
    cluster.await_replicas(&pond, 2);
    assert!(returned.elapsed() >= Duration::from_secs(2));
    cluster.await_condition(&scaler, "Ready", "Reconciled");
}

fn a_forbidden_kind_names_the_missing_rule(cluster: &Cluster) {
    let inputs = yaml("[{name: services, kind: Service, selector: {matchLabels: {a: b}}}]");
    let (mesh, scaler) = scaled(cluster, "mesh", 9, counting(inputs));
    let rule = r#"{apiGroups: [""], resources: [services], verbs: [list, watch]}"#;
    await_ready(cluster, &scaler, "Forbidden", rule);
    assert_eq!(cluster.replicas(&mesh), 9);

    allow_counting(cluster, "", "services");
    cluster.await_condition(&scaler, "Ready", "Reconciled");
    cluster.await_replicas(&mesh, 1);
}

/// Pods that come, change and go by the throw of a die.
struct Churn<'a> {
    cluster: &'a Cluster,
    rng: Rng,
    pods: Vec<String>,
}

impl Churn<'_> {
    fn labels(&mut self) -> Value {
        json!({"app": self.rng.choice(["web", "db"])})
    }

    fn add(&mut self) {
        let labels = self.labels();
        self.pods.push(create_pod(self.cluster, "default", labels));
    }

    fn run(&mut self, changes: usize) {
        for _ in 0..changes {
            let (index, labels) = (self.rng.usize(..self.pods.len()), self.labels());
            let pod = &self.pods[index];
            match self.rng.u8(..6) {
                0 | 1 => self.add(),
                2 | 3 => _ = self.cluster.patch(pod, &json!({"metadata": {"labels": labels}})),
                4 => set_phase(self.cluster, pod, "Succeeded"),
                _ => self.cluster.delete(&self.pods.swap_remove(index)),
            }
        }
    }

    /// Counted here from whole pods, so as not to share a selector with the operator.
    fn fresh_counts(&self) -> Value {
        let mut pods = self.cluster.list(PODS);
        pods.retain(|pod| pod["status"]["phase"] != "Succeeded");
        let web = pods.iter().filter(|pod| pod["metadata"]["labels"]["app"] == "web");
        json!({"all": pods.len(), "web": web.count()})
    }
}

#[derive(Clone, Copy, Debug)]
enum Upset {
    /// Watches end at their timeout, and resume after changes that they must replay.
    LateRenewal,
    /// The version to resume from has expired.
    Expiry,
    LostConnection,
    /// Pods change between two pages of a list.
    SlowRelist,
}

impl Upset {
    /// Changes pods while the upset lasts.
    fn inflict(self, proxy: &HttpProxy, churn: &mut Churn<'_>) {
        let (verb, part, handling) = match self {
            Self::LateRenewal => ("watch", "", Handling::Hold),
            Self::Expiry => ("watch", "", Handling::succeed(EXPIRED)),
            Self::LostConnection => ("watch", "", Handling::Drop),
            Self::SlowRelist => ("list", "continue=", Handling::Hold),
        };
        let is_hit =
            move |request: &Request| request.is(verb, "pods") && request.uri.contains(part);
        proxy.handle_where(is_hit, handling);
        let hits = || proxy.requests(verb, "pods").into_iter().filter(is_hit).count();
        let before = hits();
        let provoke = || {
            if matches!(self, Self::LostConnection | Self::SlowRelist) {
                proxy.cut_watches("pods");
            }
            hits()
        };
        eventually(&format!("{self:?} to hit a request"), provoke, |&hits| hits > before);
        churn.run(20);
        proxy.pass_all();
    }
}

#[test]
fn the_running_count_equals_a_fresh_list_after_any_changes_and_upsets() {
    let cluster = Cluster::start();
    cluster.install_crd(BINARY);
    admit_pods(&cluster, "default");
    let mut churn = Churn { cluster: &cluster, rng: Rng::with_seed(SEED), pods: Vec::new() };
    (0..MORE_THAN_A_PAGE).for_each(|_| churn.add());
    let proxy = cluster.http_proxy();
    let timings = "--timings=watch-timeout=1s,watch-backoff=100ms";
    let _operator = cluster.operator(BINARY).via(&proxy).args(&[timings]).start();
    let inputs =
        "[{name: all, kind: Pod}, {name: web, kind: Pod, selector: {matchLabels: {app: web}}}]";
    let (_, scaler) = scaled(&cluster, "proxy", 1, counting(yaml(inputs)));
    let running_counts = || cluster.status(&scaler)["inputs"].take();

    use Upset::*;
    let mut upsets = [LateRenewal, Expiry, LostConnection, SlowRelist].repeat(2);
    churn.rng.shuffle(&mut upsets);
    for upset in upsets {
        upset.inflict(&proxy, &mut churn);
        eventually_eq(&format!("the counts after {upset:?}"), running_counts, churn.fresh_counts());
        churn.run(20);
        eventually_eq("the counts while all is well", running_counts, churn.fresh_counts());
    }
    let two_renewals = Duration::from_secs(2);
    throughout_eq(two_renewals, "the counts", running_counts, churn.fresh_counts());
}
