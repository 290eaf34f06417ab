//! Every file in `examples/` applies, and gives the count that it should.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};
use testbed::{Cluster, Node, Scaler, eventually_eq};

use crate::{BINARY, custom_kind, start, yaml};

/// For 30 plain nodes, 8 of a compute class and 2 with GPUs: 40 nodes and 200 cores.
const RECOMMENDED: [(&str, &[u32]); 13] = [
    ("coredns-churning.yaml", &[3]),
    ("coredns.yaml", &[3]),
    ("damped.yaml", &[20]),
    ("gke-compute-class.yaml", &[2]),
    ("gpu-pool.yaml", &[2]),
    ("headroom.yaml", &[20]),
    ("hpa-floor.yaml", &[5]),
    ("ladder.yaml", &[3]),
    ("load-generator.yaml", &[100]),
    ("nginx.yaml", &[20]),
    ("recommend-only.yaml", &[3]),
    // At night, in office hours and during the sale.
    ("schedules.yaml", &[4, 6, 40]),
    ("typha.yaml", &[3]),
];

/// For 120 nodes in three zones, 9 pods of `app: web` beside 4 others, and 20 routes: the replicas
/// or the amounts that `plan --live` and the operator recommend for each object in the file.
const PLANNED: [(&str, &str); 9] = [
    ("app-proxy.yaml", "[3]"),
    ("calico-node.yaml", "[{calico-node: {requests: {cpu: 360m}}}]"),
    ("coredns-memory.yaml", "[{coredns: {requests: {memory: 70Mi}, limits: {memory: 170Mi}}}]"),
    ("coredns-pods.yaml", "[2]"),
    ("coredns-zones.yaml", "[9]"),
    ("gateway-routes.yaml", "[3]"),
    ("keda-floor.yaml", "[15]"),
    (
        "kube-state-metrics.yaml",
        "[{kube-state-metrics: {requests: {cpu: 132m, memory: 264Mi}, limits: {memory: 528Mi}}}]",
    ),
    ("metrics-server.yaml", "[{metrics-server: {requests: {cpu: 150m, memory: 300Mi}}}, 2]"),
];

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples")
}

fn read(file: &str) -> String {
    let text = fs::read_to_string(folder().join(file)).unwrap();
    assert!(text.starts_with("# "), "{file} must say when to use it");
    text
}

/// What the status of each object in `manifest` recommends.
fn recommendations(cluster: &Cluster, manifest: &str) -> Value {
    let found = yaml(&cluster.try_kubectl(&["get", "-f", "-", "-o", "json"], manifest).stdout);
    let objects = found["items"].as_array().cloned().unwrap_or_else(|| vec![found]);
    let statuses = objects.iter().map(|object| &object["status"]);
    statuses.map(|it| it.get("recommendedReplicas").unwrap_or(&it["recommended"]).clone()).collect()
}

#[test]
fn each_example_is_in_a_table() {
    let entries = folder().read_dir().unwrap();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let files: BTreeSet<_> = names.filter(|name| name.ends_with(".yaml")).collect();
    let listed = RECOMMENDED.iter().map(|row| row.0).chain(PLANNED.iter().map(|row| row.0));
    assert_eq!(files, listed.map(String::from).collect());
}

#[test]
fn each_planned_example_applies_and_recommends_what_it_should() {
    let cluster = Cluster::start();
    cluster.install_crd(BINARY);
    let anything = json!({"type": "object"});
    cluster.apply_crds(&custom_kind(
        "gateway.networking.k8s.io/v1",
        "HTTPRoute",
        "httproutes",
        anything,
    ));
    cluster.create_namespace("monitoring");
    for zone in ["a", "b", "c"] {
        cluster.resize_pool(&Node::new(zone).label("topology.kubernetes.io/zone", zone), 40);
    }
    let runner = json!({"metadata": {"name": "runner"}});
    cluster.create("/api/v1/namespaces/default/serviceaccounts", &runner);
    for app in [["web"; 9].as_slice(), &["web-proxy"; 4]].concat() {
        let pod = json!({
            "metadata": {"generateName": "pod-", "labels": {"app": app}},
            "spec": {"serviceAccountName": "runner", "containers": [{"name": "c", "image": "i"}]},
        });
        cluster.create("/api/v1/namespaces/default/pods", &pod);
    }
    let mut route = yaml("{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute}");
    for n in 0..20 {
        route["metadata"] = json!({"name": format!("route-{n}")});
        cluster
            .create("/apis/gateway.networking.k8s.io/v1/namespaces/monitoring/httproutes", &route);
    }

    let _operator = cluster.operator(BINARY).start();
    for (file, expected) in PLANNED {
        let text = read(file);
        cluster.apply(&text);
        eventually_eq(file, || recommendations(&cluster, &text), yaml(expected));

        let mut plan = cluster.command(BINARY);
        let output = testbed::run(plan.args(["plan", "-f", "-", "--live", "-o", "json"]), &text);
        let answers: Vec<Value> = serde_json::from_str(&output.stdout).expect(&output.stderr);
        let results = answers.iter().map(|a| a.get("replicas").unwrap_or(&a["recommended"]));
        assert_eq!(results.cloned().collect::<Value>(), yaml(expected), "{file}");

        for answer in answers.iter().filter(|answer| answer["replicas"].is_number()) {
            let field = |name| answer[name].as_str().unwrap();
            let scaler = Scaler::new(field("namespace"), field("name"));
            let mut status = json!({"recommendedReplicas": answer["replicas"]});
            for count in ["inputs", "zones"] {
                status[count] = answer[count].clone();
            }
            cluster.await_status(&scaler, status);
            cluster.delete(&scaler.path());
        }
    }
}

#[test]
fn each_example_sizes_its_target() {
    let (cluster, _operator) = start(|cluster| {
        let linux = |name| Node::new(name).label("kubernetes.io/os", "linux");
        cluster.resize_pool(&linux("plain"), 30);
        cluster.resize_pool(&linux("batch").label("cloud.google.com/compute-class", "batch"), 8);
        cluster.resize_pool(&linux("gpu").cores(24).allocatable("nvidia.com/gpu", "8"), 2);
    });

    for (file, counts) in RECOMMENDED {
        let text = read(file);
        let example = yaml(&text);
        let field = |pointer| example.pointer(pointer).and_then(|value| value.as_str());
        let (namespace, target) =
            (field("/metadata/namespace").unwrap(), field("/spec/scaleTargetRef/name").unwrap());
        // The damped example holds its first count for a window, so it starts at the right one.
        let workload = cluster.create_deployment(
            namespace,
            target,
            if file == "damped.yaml" { 20 } else { 1 },
        );
        let hpa = field("/spec/scaleTargetRef/kind")
            .map(|_| cluster.create_hpa(target, &workload, 1, 50));

        cluster.apply(&text);
        let scaler = Scaler::new(namespace, field("/metadata/name").unwrap());
        let suspended = example["spec"]["suspend"] == true;
        cluster.await_condition(
            &scaler,
            "Ready",
            if suspended { "Suspended" } else { "Reconciled" },
        );
        let recommended = cluster.status(&scaler)["recommendedReplicas"].take();
        assert!(counts.iter().any(|&count| recommended == count), "{file}: {recommended}");
        let held = match hpa {
            Some(hpa) => cluster.get(&hpa)["spec"]["minReplicas"].take(),
            None => json!(cluster.replicas(&workload)),
        };
        assert_eq!(held, if suspended { json!(1) } else { recommended }, "{file}");

        cluster.delete(&scaler.path());
        cluster.delete(&workload.path());
    }
}
