//! What `kubectl apply` takes and refuses, and that `plan` gives the same verdicts.

use std::process::Command;

use proportional_scaler_api::ProportionalScaler;
use serde_json::{Value, json};
use testbed::{Cluster, Kubernetes};

use crate::{BINARY, merged, yaml};

/// A change to a valid linear spec, and what the API server's refusal must say.
const REFUSED: &[(&str, &str)] = &[
    ("linear: null", "set exactly one of linear and ladder"),
    ("ladder: {nodesToReplicas: [[1, 1]]}", "set exactly one of linear and ladder"),
    ("linear: {nodesPerReplica: 0}", "spec.linear: Invalid value"),
    ("linear: {nodesPerReplica: null, min: 2}", "one of resourcesPerReplica above 0"),
    ("linear: {nodesPerReplica: 0, resourcesPerReplica: {memory: 0.0Gi, a: 0}}", "above 0"),
    ("linear: {coresPerReplica: -1}", "spec.linear.coresPerReplica"),
    ("linear: {nodesPerReplica: -0.5}", "spec.linear.nodesPerReplica"),
    ("linear: {nodesPerReplica: '2'}", "spec.linear.nodesPerReplica"),
    ("linear: {resourcesPerReplica: {memory: -1Gi}}", "spec.linear.resourcesPerReplica.memory"),
    ("linear: {resourcesPerReplica: {memory: -1}}", "spec.linear.resourcesPerReplica.memory"),
    ("linear: {resourcesPerReplica: {memory: 1GB}}", "spec.linear.resourcesPerReplica.memory"),
    ("linear: {resourcesPerReplica: {cpu: 0.5}}", "spec.linear.resourcesPerReplica.cpu"),
    ("linear: {combine: Mean}", "spec.linear.combine"),
    ("linear: {base: -1}", "spec.linear.base"),
    ("linear: {base: 1000001}", "spec.linear.base"),
    ("linear: {min: -1}", "spec.linear.min"),
    ("linear: {min: 1.5}", "spec.linear.min"),
    ("linear: {min: 1000001}", "spec.linear.min"),
    ("linear: {max: 1000001}", "spec.linear.max"),
    ("linear: {min: 3, max: 2}", "max must not be below min"),
    ("linear: {max: 1, preventSinglePointFailure: true}", "needs a max of at least 2"),
    ("linear: {preventSinglePointOfFailure: true}", "preventSinglePointOfFailure"),
    (
        "{linear: null, ladder: {nodesToReplicas: []}}",
        "give coresToReplicas or nodesToReplicas a rung",
    ),
    ("{linear: null, ladder: {nodesToReplicas: [[1]]}}", "spec.ladder.nodesToReplicas[0]"),
    ("{linear: null, ladder: {nodesToReplicas: [[]]}}", "spec.ladder.nodesToReplicas[0]"),
    ("{linear: null, ladder: {coresToReplicas: [[1, 2, 3]]}}", "spec.ladder.coresToReplicas[0]"),
    ("{linear: null, ladder: {coresToReplicas: [[-1, 2]]}}", "spec.ladder.coresToReplicas[0][0]"),
    ("{linear: null, ladder: {coresToReplicas: [[1, -2]]}}", "spec.ladder.coresToReplicas[0][1]"),
    ("{linear: null, ladder: {coresToReplicas: [[1, 1000001]]}}", "at most 1000000 replicas"),
    ("{linear: null, ladder: {nodesToReplicas: [[2, 1], [1, 1], [2, 3]]}}", "the same threshold"),
    ("minReplicas: -1", "spec.minReplicas"),
    ("maxReplicas: 1000001", "spec.maxReplicas"),
    ("{minReplicas: 1, maxReplicas: 0}", "maxReplicas must not be below minReplicas"),
    ("behavior: {scaleUp: {tolerance: [{a: 1}]}}", "spec.behavior.scaleUp.tolerance"),
    ("behavior: {scaleUp: {tolerance: {a: 1}}}", "spec.behavior.scaleUp.tolerance"),
    ("behavior: {scaleUp: {tolerance: 1}}", "spec.behavior.scaleUp.tolerance"),
    ("behavior: {scaleUp: {tolerance: -0.1}}", "spec.behavior.scaleUp.tolerance"),
    ("behavior: {scaleDown: {tolerance: '1.0'}}", "spec.behavior.scaleDown.tolerance"),
    ("behavior: {scaleDown: {tolerance: 1000m}}", "spec.behavior.scaleDown.tolerance"),
    ("behavior: {scaleDown: {tolerance: 5%}}", "spec.behavior.scaleDown.tolerance"),
    ("behavior: {scaleUp: {stabilizationWindowSeconds: -1}}", "scaleUp.stabilizationWindowSeconds"),
    ("behavior: {scaleDown: {stabilizationWindowSeconds: 3601}}", "stabilizationWindowSeconds"),
    ("behavior: {scaleUp: {selectPolicy: max}}", "spec.behavior.scaleUp.selectPolicy"),
    ("behavior: {scaleUp: {policies: [{type: Pods, value: 0, periodSeconds: 1}]}}", "[0].value"),
    (
        "behavior: {scaleUp: {policies: [{type: Pods, value: 1, periodSeconds: 0}]}}",
        "periodSeconds",
    ),
    (
        "behavior: {scaleUp: {policies: [{type: Pods, value: 1, periodSeconds: 1801}]}}",
        "periodSeconds",
    ),
    ("behavior: {scaleUp: {policies: [{type: Nodes, value: 1, periodSeconds: 1}]}}", "[0].type"),
    ("scaleTargetRef: null", "spec.scaleTargetRef"),
    ("scaleTargetRef: {name: ''}", "spec.scaleTargetRef.name"),
    ("scaleTargetRef: {name: deployment/web}", "spec.scaleTargetRef.name"),
    ("scaleTargetRef: {name: \"web\\n\"}", "spec.scaleTargetRef.name"),
    ("scaleTargetRef: {apiVersion: a/v1, kind: 'Web?'}", "spec.scaleTargetRef.kind"),
    ("scaleTargetRef: {apiVersion: apps}", "spec.scaleTargetRef.apiVersion"),
    ("scaleTargetRef: {apiVersion: apps/v1/..}", "spec.scaleTargetRef.apiVersion"),
    ("scaleTargetRef: {kind: Rollout}", "apiVersion is required unless kind is Deployment"),
    ("nodes: {excludeTaints: [{value: ci}]}", "set key, effect or both"),
    ("nodes: {excludeTaints: [{effect: Never}]}", "spec.nodes.excludeTaints[0].effect"),
    ("placementLimit: {replicasPerNode: 0}", "spec.placementLimit.replicasPerNode"),
    ("placementLimit: {spareNodes: -1}", "spec.placementLimit.spareNodes"),
    ("placementLimit: {tolerations: [{operator: In}]}", "tolerations[0].operator"),
    (
        "schedules: [{name: a, start: '0 9 * * *', duration: 1h}]",
        "set minReplicas, maxReplicas or both",
    ),
    ("schedules: [{name: a, start: '0 9 * * *', minReplicas: 1}]", "spec.schedules[0].duration"),
    (
        "schedules: [{name: a, start: '0 9 * * *', duration: 1h, minReplicas: 2, maxReplicas: 1}]",
        "maxReplicas must not be below minReplicas",
    ),
    ("zones: {}", "set minReplicasPerZone, even: true or both"),
    ("zones: {label: rack, even: false}", "set minReplicasPerZone, even: true or both"),
    ("zones: {minReplicasPerZone: 0}", "spec.zones.minReplicasPerZone"),
    ("zones: {label: '', even: true}", "spec.zones.label"),
    ("pin: {}", "spec.pin.replicas"),
    ("pin: {replicas: -1}", "spec.pin.replicas"),
    ("pin: {replicas: 1000001}", "spec.pin.replicas"),
    ("pin: {replicas: 1, until: '9999-12-31T23:59:59Z'}", "set until to null"),
    ("pin: {replicas: 1, until: 2h}", "spec.pin.until"),
    ("pin: {replicas: 1, until: '2027-03-01'}", "spec.pin.until"),
    ("pin: {replicas: 1, until: '2027-03-01T05:00:00'}", "spec.pin.until"),
    ("inputs: [{name: a, kind: Pod}]", "no term uses one of the inputs"),
    ("linear: {inputsPerReplica: {a: 1}}", "linear.inputsPerReplica names no input"),
    ("linear: {nodesPerReplica: null, inputsPerReplica: {}}", "or use inputsPerReplica"),
    ("{linear: null, ladder: {inputsToReplicas: {}}}", "or use inputsToReplicas"),
    ("{linear: null, ladder: {inputsToReplicas: {a: [[0, 1]]}}}", "names no input"),
];

/// Likewise, for a spec that counts pods as the input `a`.
const REFUSED_WITH_AN_INPUT: &[(&str, &str)] = &[
    ("inputs: [{name: a, kind: Pod}, {name: a, kind: Service}]", "Duplicate value"),
    ("inputs: [{name: a}]", "spec.inputs[0].kind"),
    ("inputs: [{name: a, kind: pods/log}]", "spec.inputs[0].kind"),
    ("inputs: [{name: a, kind: Job, apiVersion: batch}]", "spec.inputs[0].apiVersion"),
    ("inputs: [{name: a, kind: Pod, namespace: other}]", "spec.inputs[0].namespace"),
    (
        "{inputs: [{name: A, kind: Pod}], linear: {inputsPerReplica: {a: null, A: 1}}}",
        "spec.inputs[0].name",
    ),
    (
        "{inputs: [{name: time, kind: Pod}], linear: {inputsPerReplica: {a: null, time: 1}}}",
        "are reserved",
    ),
    ("linear: {inputsPerReplica: {a: 0}}", "spec.linear.inputsPerReplica.a"),
    ("linear: {inputsPerReplica: {b: 1}}", "names no input"),
    ("{linear: null, ladder: {nodesToReplicas: [[1, 1]]}}", "no term uses one of the inputs"),
    ("{linear: null, ladder: {inputsToReplicas: {a: []}}}", "spec.ladder.inputsToReplicas.a"),
    ("{linear: null, ladder: {inputsToReplicas: {a: [[1, 1], [1, 2]]}}}", "the same threshold"),
];

const ACCEPTED: &[&str] = &[
    "linear: {nodesPerReplica: 0.7, coresPerReplica: 0, min: 0, max: 0}",
    "linear: {nodesPerReplica: null, coresPerReplica: 2.5, min: 1000000, max: 1000000}",
    "linear: {nodesPerReplica: 0, resourcesPerReplica: {memory: 0.5Gi, cpu: 0}}",
    "linear: {nodesPerReplica: 0, resourcesPerReplica: {nvidia.com/gpu: 8}}",
    "{linear: null, ladder: {nodesToReplicas: [[5, 0], [0, 3]], coresToReplicas: []}}",
    "{minReplicas: 0, maxReplicas: 0}",
    "behavior: {scaleUp: {tolerance: 0.05}, scaleDown: {tolerance: '0.05'}}",
    "behavior: {scaleUp: {tolerance: 50m}, scaleDown: {tolerance: '5e-2', policies: []}}",
    "behavior: {scaleUp: {tolerance: '0', selectPolicy: Disabled, stabilizationWindowSeconds: 3600}}",
    "scaleTargetRef: {apiVersion: argoproj.io/v1alpha1, kind: Rollout, name: a.b-c}",
    "placementLimit: {tolerations: [{operator: Exists}, {key: a, effect: NoExecute, tolerationSeconds: 9}]}",
    "scaleTargetRef: {kind: ScaledObject}",
    "zones: {even: true}",
    "zones: {label: example.com/rack, minReplicasPerZone: 2, even: false}",
    "pin: {replicas: 0}",
    "pin: {replicas: 20, until: '2020-03-01T05:00:00.5+09:00'}",
    "{inputs: [{name: a-1, kind: Pod}], linear: {nodesPerReplica: 0, inputsPerReplica: {a-1: 0.5}}}",
];

/// A list's name, its limit, and the change that gives it a length.
type Limit = (&'static str, usize, Box<dyn Fn(usize) -> Value>);

fn limits() -> [Limit; 11] {
    fn list(length: usize, item: impl Fn(usize) -> Value) -> Value {
        (0..length).map(item).collect()
    }
    let rungs = |n| list(n, |i| json!([i, i]));
    let policies = |n| list(n, |_| json!({"type": "Pods", "value": 1, "periodSeconds": 1}));
    let keys = |n| list(n, |i| json!({"key": format!("k{i}")}));
    let resources = |n| (0..n).map(|i| (format!("example.com/r{i}"), 1)).collect::<Value>();
    let labels = |n| (0..n).map(|i| (format!("k{i}"), "v")).collect::<Value>();
    let one_of =
        |n| json!({"key": "k", "operator": "In", "values": list(n, |i| json!(format!("v{i}")))});
    let selecting = |selector| json!({"nodes": {"selector": selector}});
    let schedule =
        |_| json!({"name": "a", "start": "0 9 * * *", "duration": "1h", "minReplicas": 1});
    let ladder = move |n| json!({"nodesToReplicas": rungs(n), "coresToReplicas": rungs(n)});
    // The API server compares the rungs of short lists only, so six of 64 cost it the most.
    let counting = move |inputs, length| {
        let name = |i| format!("input-{i}");
        let mut ladder = ladder(64);
        ladder["inputsToReplicas"] = (0..inputs).map(|i| (name(i), rungs(length))).collect();
        let inputs = list(inputs, |i| json!({"name": name(i), "kind": "Pod"}));
        json!({"inputs": inputs, "linear": null, "ladder": ladder})
    };
    [
        ("spec.inputs", 4, Box::new(move |n| counting(n, 64))),
        ("inputsToReplicas", 2048, Box::new(move |n| counting(1, n))),
        ("matchLabels", 256, Box::new(move |n| selecting(json!({"matchLabels": labels(n)})))),
        (
            "matchExpressions",
            256,
            Box::new(move |n| selecting(json!({"matchExpressions": list(n, |_| one_of(1))}))),
        ),
        ("values", 5000, Box::new(move |n| selecting(json!({"matchExpressions": [one_of(n)]})))),
        ("ToReplicas", 2048, Box::new(move |n| json!({"linear": null, "ladder": ladder(n)}))),
        (
            "resourcesPerReplica",
            8,
            Box::new(move |n| json!({"linear": {"resourcesPerReplica": resources(n)}})),
        ),
        (
            "policies",
            16,
            Box::new(move |n| json!({"behavior": {"scaleUp": {"policies": policies(n)}}})),
        ),
        ("excludeTaints", 32, Box::new(move |n| json!({"nodes": {"excludeTaints": keys(n)}}))),
        ("tolerations", 32, Box::new(move |n| json!({"placementLimit": {"tolerations": keys(n)}}))),
        ("schedules", 32, Box::new(move |n| json!({"schedules": list(n, schedule)}))),
    ]
}

fn manifest(change: &Value) -> Value {
    let spec = json!({"scaleTargetRef": {"name": "web"}, "linear": {"nodesPerReplica": 1}});
    json!({
        "apiVersion": "autoscaling.proportional.dev/v1",
        "kind": "ProportionalScaler",
        "metadata": {"name": "web"},
        "spec": merged(spec, change),
    })
}

/// Each scaler, with the text of its refusal if it must be refused.
fn cases() -> Vec<(Value, Option<&'static str>)> {
    let refused = REFUSED.iter().map(|&(change, message)| (yaml(change), Some(message)));
    let counting = yaml("{inputs: [{name: a, kind: Pod}], linear: {inputsPerReplica: {a: 1}}}");
    let with_an_input = REFUSED_WITH_AN_INPUT.iter().map(|&(change, message)| {
        (merged(manifest(&counting), &json!({"spec": yaml(change)})), Some(message))
    });
    let accepted = ACCEPTED.iter().map(|change| (yaml(change), None));
    let limits = (limits().into_iter())
        .flat_map(|(field, limit, of)| [(of(limit), None), (of(limit + 1), Some(field))]);
    let changes = refused.chain(accepted).chain(limits);
    changes.map(|(change, refusal)| (manifest(&change), refusal)).chain(with_an_input).collect()
}

fn check_the_api_server(version: Kubernetes) {
    let cluster = Cluster::builder().kubernetes(version).start();
    assert_eq!(cluster.install_crd(BINARY).stderr, "", "the CRD installs without a warning");

    let path = "/apis/autoscaling.proportional.dev/v1/namespaces/default/proportionalscalers";
    for (scaler, refusal) in cases() {
        cluster.assert_verdict(path, &scaler, refusal);
    }

    let both = cluster.try_apply(&manifest(&yaml(REFUSED[1].0)).to_string());
    assert!(!both.success && both.stderr.contains(REFUSED[1].1), "{}", both.stderr);

    cluster.apply(&manifest(&json!({})).to_string());
    let stored = cluster.get(&testbed::Scaler::new("default", "web").path());
    assert_eq!(stored["status"], json!({"observedGeneration": -1}));
    let defaults = "
        scaleTargetRef: {kind: Deployment, name: web}
        suspend: false
        linear: {nodesPerReplica: 1, combine: Max, base: 0, min: 1, max: 0, scaleToZero: false,
          preventSinglePointFailure: false, includeUnschedulableNodes: false}
        behavior:
          scaleUp: {tolerance: 0, stabilizationWindowSeconds: 0, selectPolicy: Max}
          scaleDown: {tolerance: 0, stabilizationWindowSeconds: 300, selectPolicy: Max}";
    assert_eq!(stored["spec"], yaml(defaults));
    let parse = |spec: &Value| proportional_scaler_api::scaler::Spec::parse(spec.clone()).unwrap();
    assert_eq!(parse(&stored["spec"]), parse(&manifest(&json!({}))["spec"]), "our defaults differ");

    let typed: ProportionalScaler = serde_json::from_value(manifest(&json!({}))).unwrap();
    let typed = ProportionalScaler::new("typed", typed.spec);
    cluster.assert_verdict(path, &json!(typed), None);

    testbed::eventually(
        "kubectl to explain a field",
        || cluster.try_kubectl(&["explain", "pscaler.spec.linear.nodesPerReplica"], "").stdout,
        |text| text.contains("One replica for this many nodes."),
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
fn plan_gives_the_same_verdicts() {
    for (scaler, refusal) in cases() {
        let mut plan = Command::new(BINARY);
        let output = testbed::run(plan.args(["plan", "-f", "-"]), &scaler.to_string());
        assert_eq!(output.success, refusal.is_none(), "{scaler}: {}", output.stderr);
    }
}
