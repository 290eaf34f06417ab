//! What `kubectl apply` takes and refuses, and that the parser gives the same verdicts.

use proportional_scaler_api::resizer::Spec;
use serde_json::{Value, json};
use testbed::{Cluster, Kubernetes};

use crate::{
    BINARY,
    resizer::{collection, manifest},
    yaml,
};

/// A container's `requests` or `limits`, and what the API server's refusal must say.
const RESOURCES: &[(&str, Option<&str>)] = &[
    ("cpu: {base: 80m, step: 20m, nodesPerStep: 10, coresPerStep: 0, max: 500m}", None),
    ("cpu: {base: '0.5', step: 0.5m, coresPerStep: 0.25, min: 1, max: 1000m}", None),
    ("cpu: {base: 1, step: 0, nodesPerStep: 0, min: 2, max: 0}", None),
    ("memory: {base: 0m, step: 0.0Gi, min: 1G, max: 1Gi, combine: Sum}", None),
    ("memory: {base: 107374182400m, min: 1Gi, max: 0Mi}", None),
    ("ephemeral-storage: {step: '1e6', nodesPerStep: 1}", None),
    ("{}", Some("set cpu, memory or ephemeral-storage")),
    ("nvidia.com/gpu: {base: 1}", Some("nvidia.com/gpu")),
    ("memory: {}", Some("give a base, a step or a min")),
    ("memory: {max: 1Gi}", Some("give a base, a step or a min")),
    ("cpu: 100m", Some(".cpu")),
    ("cpu: {base: -1}", Some("cpu.base")),
    ("cpu: {base: 0.5}", Some("cpu.base")),
    ("cpu: {min: -1m}", Some("cpu.min")),
    ("memory: {max: 1GB}", Some("memory.max")),
    ("cpu: {step: 1m, nodesPerStep: -1}", Some("cpu.nodesPerStep")),
    ("cpu: {step: 1m, coresPerStep: '4'}", Some("cpu.coresPerStep")),
    ("cpu: {step: 1m}", Some("a step needs nodesPerStep")),
    ("cpu: {step: 1, nodesPerStep: 0}", Some("a step needs nodesPerStep")),
    ("cpu: {nodesPerStep: 1}", Some("need a step above 0")),
    ("cpu: {step: 0m, coresPerStep: 1}", Some("need a step above 0")),
    ("cpu: {min: 1, max: 999m}", Some("max must not be below min")),
    ("memory: {min: 1Gi, max: 1G}", Some("max must not be below min")),
    ("memory: {base: 128m}", Some("less than a byte")),
    ("memory: {step: '0.5', nodesPerStep: 1}", Some("less than a byte")),
    ("memory: {min: 100m}", Some("less than a byte")),
    ("ephemeral-storage: {max: 500m}", Some("less than a byte")),
    ("cpu: {step: 1m, nodesPerStep: 1, combine: Mean}", Some("cpu.combine")),
    (
        "cpu: {step: 1m, inputsPerStep: {pods: 1}}",
        Some("names an input that is not in spec.inputs"),
    ),
];

/// Fields to lay over a valid spec, likewise.
const FIELDS: &[(&str, Option<&str>)] = &[
    ("{headroom: 0, growAfterSeconds: 0, shrinkAfterSeconds: 0}", None),
    ("{headroom: 4, growAfterSeconds: 3600, shrinkAfterSeconds: 604800}", None),
    ("targetRef: {apiVersion: apps/v1, kind: DaemonSet, name: a.b-c}", None),
    ("nodes: {selector: {matchLabels: {a: b}}, excludeTaints: [{key: a}], allowEmpty: true}", None),
    ("pin: {containers: {app: {limits: {memory: 2Gi}, requests: {cpu: 1}}}}", None),
    ("pin: {containers: {app: {limits: {cpu: 5m}}}, until: '2027-03-01T05:00:00Z'}", None),
    ("pin: {}", Some("spec.pin.containers")),
    ("pin: {containers: {}}", Some("spec.pin.containers")),
    ("pin: {containers: {app: {limits: {}}}}", Some("set cpu, memory or ephemeral-storage")),
    ("pin: {containers: {ap: {limits: {cpu: 1}}}}", Some("not in spec.containers")),
    ("pin: {containers: {app: {limits: {cpu: 0}}}}", Some("limits.cpu")),
    ("pin: {containers: {app: {limits: {cpu: 0.0m}}}}", Some("limits.cpu")),
    ("pin: {containers: {app: {limits: {memory: 0Mi}}}}", Some("must be above 0")),
    ("pin: {containers: {app: {limits: {memory: 512m}}}}", Some("less than a byte")),
    ("pin: {containers: {app: {limits: {memory: 2GB}}}}", Some("limits.memory")),
    ("pin: {containers: {app: {limits: {cpu: 1}}}, until: tomorrow}", Some("spec.pin.until")),
    ("headroom: 25", Some("spec.headroom")),
    ("headroom: -0.1", Some("spec.headroom")),
    ("growAfterSeconds: -1", Some("spec.growAfterSeconds")),
    ("growAfterSeconds: 3601", Some("spec.growAfterSeconds")),
    ("shrinkAfterSeconds: 604801", Some("spec.shrinkAfterSeconds")),
    ("targetRef: null", Some("spec.targetRef")),
    ("targetRef: {name: deployment/web}", Some("spec.targetRef.name")),
    ("targetRef: {kind: ReplicaSet, name: web}", Some("spec.targetRef.kind")),
    ("targetRef: {apiVersion: apps.kruise.io/v1, name: web}", Some("spec.targetRef.apiVersion")),
    ("containers: []", Some("spec.containers")),
    ("containers: [{name: a}]", Some("set cpu, memory or ephemeral-storage")),
    ("containers: [{name: a.b, limits: {cpu: {base: 1}}}]", Some("spec.containers[0].name")),
    (
        "containers: [{name: a, limits: {cpu: {base: 1}}}, {name: a, requests: {cpu: {base: 1}}}]",
        Some("Duplicate value"),
    ),
    ("inputs: [{name: pods, kind: Pod}]", Some("an input is not used")),
];

fn spec(change: Value) -> Value {
    let mut spec =
        yaml("{targetRef: {name: web}, containers: [{name: app, limits: {cpu: {base: 1}}}]}");
    spec.as_object_mut().unwrap().extend(change.as_object().unwrap().clone());
    spec
}

/// The costliest spec to validate: every value of every container uses every input.
fn largest(containers: usize, inputs: usize) -> Value {
    let names = || (0..inputs).map(|n| format!("input-{n}"));
    let terms: Value = names().map(|name| (name, 0.5)).collect();
    let value =
        json!({"base": "1k", "step": "1k", "min": "1k", "max": "1M", "inputsPerStep": terms});
    let all = json!({"cpu": value, "memory": value, "ephemeral-storage": value});
    let container = |n| json!({"name": format!("c{n}"), "requests": all, "limits": all});
    spec(json!({
        "containers": (0..containers).map(container).collect::<Value>(),
        "inputs": names().map(|name| json!({"name": name, "kind": "Pod"})).collect::<Value>(),
    }))
}

fn cases() -> Vec<(Value, Option<&'static str>)> {
    let resources = RESOURCES.iter().flat_map(|&(resources, refusal)| {
        let container =
            |field: &str| json!({"containers": [{"name": "app", field: yaml(resources)}]});
        ["requests", "limits"].map(|field| (spec(container(field)), refusal))
    });
    let fields = FIELDS.iter().map(|&(change, refusal)| (spec(yaml(change)), refusal));
    let sizes = [
        (largest(8, 4), None),
        (largest(9, 4), Some("spec.containers")),
        (largest(8, 5), Some("spec.inputs")),
    ];
    resources.chain(fields).chain(sizes).collect()
}

fn check_the_api_server(version: Kubernetes) {
    let cluster = Cluster::builder().kubernetes(version).start();
    assert_eq!(cluster.install_crd(BINARY).stderr, "", "the CRDs install without a warning");

    for (spec, refusal) in cases() {
        cluster.assert_verdict(&collection("default"), &manifest("web", spec), refusal);
    }

    cluster.apply(&manifest("web", spec(json!({}))).to_string());
    let stored = cluster.get(&format!("{}/web", collection("default")));
    assert_eq!(stored["status"], json!({"observedGeneration": -1}));
    let defaults = "{targetRef: {kind: Deployment, name: web}, suspend: false,
        headroom: 0.25, growAfterSeconds: 30, shrinkAfterSeconds: 86400}";
    assert_eq!(stored["spec"], spec(yaml(defaults)));
    assert_eq!(Spec::parse(stored["spec"].clone()), Spec::parse(spec(json!({}))));

    let fixture = include_str!("../../crates/api/tests/fixtures/stored-resizer-v1.json");
    let (path, fixture) = (collection("kube-system"), serde_json::from_str(fixture).unwrap());
    cluster.create(&format!("{path}?fieldValidation=Strict"), &fixture);
    let status = json!({"status": fixture["status"]});
    let stored = cluster.patch(&format!("{path}/metrics-server/status"), &status);
    assert_eq!((&stored["spec"], &stored["status"]), (&fixture["spec"], &fixture["status"]));

    testbed::eventually(
        "kubectl to explain a field",
        || cluster.try_kubectl(&["explain", "presizer.spec.containers.limits.cpu.step"], "").stdout,
        |text| text.contains("The amount that each step adds"),
    );
}

#[test]
fn the_newest_kubernetes_gives_each_verdict() {
    check_the_api_server(Kubernetes::Newest);
}

#[test]
fn the_oldest_kubernetes_gives_each_verdict() {
    check_the_api_server(Kubernetes::Oldest);
}

#[test]
fn the_parser_gives_the_same_verdicts() {
    for (spec, refusal) in cases() {
        let parsed = Spec::parse(spec.clone());
        assert_eq!(parsed.is_ok(), refusal.is_none(), "{spec}: {parsed:?}");
    }
}
