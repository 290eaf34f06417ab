//! Every field of the spec changes the outcome.

use serde_json::json;
use testbed::{Cluster, Node};

use crate::{merged, scaled, start, yaml};

/// A spec, the count that it settles on, a change of one field, and the count with that change.
type Case = (&'static str, u32, &'static str, u32);

const PER_NODE: &str = "linear: {nodesPerReplica: 1}";
const FEW: &str = "linear: {nodesPerReplica: 5}";
const MANY: &str = "linear: {coresPerReplica: 1}";
const TWO_TERMS: &str = "linear: {nodesPerReplica: 5, coresPerReplica: 8}";
const LADDER: &str = "ladder: {nodesToReplicas: [[1, 1], [10, 2], [12, 3]]}";
const NO_GPU: &str = "linear: {resourcesPerReplica: {amd.com/gpu: 1}}";
const STALE: &str =
    "{linear: {nodesPerReplica: 1}, nodes: {selector: {matchLabels: {pool: gone}}}}";
const PLACED: &str = "{linear: {coresPerReplica: 1}, placementLimit: {replicasPerNode: 2}}";
const RATED_UP: &str = "{linear: {coresPerReplica: 1}, behavior: {scaleUp: {policies: [
    {type: Pods, value: 1, periodSeconds: 600}, {type: Percent, value: 50, periodSeconds: 600}]}}}";
const RATED_DOWN: &str = "{linear: {nodesPerReplica: 5}, behavior: {scaleDown: {policies: [
    {type: Pods, value: 1, periodSeconds: 600}, {type: Percent, value: 50, periodSeconds: 600}]}}}";

/// Each target starts at this count.
const START: u32 = 8;

const CASES: &[Case] = &[
    (PER_NODE, 10, "suspend: true", START),
    (PER_NODE, 10, "minReplicas: 15", 15),
    (PER_NODE, 10, "maxReplicas: 0", 0),
    (PER_NODE, 10, "nodes: {selector: {matchLabels: {pool: gpu}}}", 2),
    (PER_NODE, 10, "nodes: {selector: {matchExpressions: [{key: pool, operator: Exists}]}}", 2),
    (MANY, 48, "nodes: {excludeTaints: [{key: gpu}]}", 32),
    (MANY, 48, "nodes: {excludeTaints: [{effect: NoSchedule}]}", 32),
    (
        "{linear: {coresPerReplica: 1}, nodes: {excludeTaints: [{key: gpu}]}}",
        32,
        "nodes: {excludeTaints: [{key: gpu, value: other}]}",
        48,
    ),
    (STALE, START, "nodes: {allowEmpty: true}", 1),
    (PER_NODE, 10, "linear: {nodesPerReplica: 2}", 5),
    (PER_NODE, 10, "linear: {coresPerReplica: 2}", 24),
    (FEW, 2, "linear: {resourcesPerReplica: {memory: 32Gi}}", 4),
    (FEW, 2, "linear: {resourcesPerReplica: {nvidia.com/gpu: 2}}", 4),
    (TWO_TERMS, 6, "linear: {combine: Min}", 2),
    ("linear: {nodesPerReplica: 1, coresPerReplica: 2}", 24, "linear: {combine: Sum}", 34),
    (FEW, 2, "linear: {base: 3}", 5),
    (FEW, 2, "linear: {min: 4}", 4),
    (PER_NODE, 10, "linear: {max: 9}", 9),
    ("linear: {nodesPerReplica: 50}", 1, "linear: {preventSinglePointFailure: true}", 2),
    (PER_NODE, 10, "linear: {includeUnschedulableNodes: true}", 12),
    (NO_GPU, START, "linear: {scaleToZero: true}", 0),
    (NO_GPU, START, "nodes: {allowEmpty: true}", 1),
    (LADDER, 2, "ladder: {nodesToReplicas: [[10, 6]]}", 6),
    (LADDER, 2, "ladder: {coresToReplicas: [[1, 1], [48, 7]]}", 7),
    (LADDER, 2, "ladder: {includeUnschedulableNodes: true}", 3),
    (MANY, 48, "placementLimit: {}", 8),
    (PLACED, 16, "placementLimit: {selector: {matchLabels: {state: odd}}}", 4),
    (PLACED, 16, "placementLimit: {tolerations: [{key: gpu, value: present}]}", 20),
    (PLACED, 16, "placementLimit: {replicasPerNode: 3}", 24),
    (PLACED, 16, "placementLimit: {spareNodes: 1}", 14),
    (PER_NODE, 10, "behavior: {scaleUp: {tolerance: 250m}}", START),
    (PER_NODE, 10, "behavior: {scaleUp: {stabilizationWindowSeconds: 600}}", START),
    (RATED_UP, 12, "behavior: {scaleUp: {selectPolicy: Min}}", 9),
    (RATED_UP, 12, "behavior: {scaleUp: {selectPolicy: Disabled}}", START),
    (
        RATED_UP,
        12,
        "behavior: {scaleUp: {policies: [{type: Pods, value: 20, periodSeconds: 600}]}}",
        28,
    ),
    (
        RATED_UP,
        12,
        "behavior: {scaleUp: {policies: [{type: Pods, value: 20, periodSeconds: 1}]}}",
        48,
    ),
    (TWO_TERMS, 6, "behavior: {scaleDown: {tolerance: 0.25}}", START),
    (FEW, 2, "behavior: {scaleDown: {stabilizationWindowSeconds: 600}}", START),
    (RATED_DOWN, 4, "behavior: {scaleDown: {selectPolicy: Min}}", 7),
    (RATED_DOWN, 4, "behavior: {scaleDown: {policies: []}}", 2),
];

const EVERY_FIELD: &str = r#"
scaleTargetRef: {apiVersion: apps/v1, kind: Deployment}
suspend: false
minReplicas: 2
maxReplicas: 100
nodes:
  selector: {matchLabels: {}, matchExpressions: []}
  excludeTaints: [{key: ToBeDeletedByClusterAutoscaler}, {key: dedicated, value: ci, effect: NoSchedule}]
  allowEmpty: false
linear:
  coresPerReplica: 256
  nodesPerReplica: 16
  resourcesPerReplica: {memory: 512Gi, nvidia.com/gpu: 8}
  combine: Max
  base: 0
  min: 1
  max: 0
  preventSinglePointFailure: false
  includeUnschedulableNodes: false
  scaleToZero: false
ladder:
  coresToReplicas: [[1, 1], [64, 3]]
  nodesToReplicas: [[1, 1], [2, 2]]
  includeUnschedulableNodes: false
placementLimit:
  selector: {matchLabels: {kubernetes.io/os: linux}}
  tolerations: []
  replicasPerNode: 1
  spareNodes: 0
schedules:
  - {name: office-hours, start: "0 9 * * 1-5", duration: 9h30m, timeZone: Asia/Tokyo, minReplicas: 6}
  - {name: night, start: "0 22 * * *", duration: 8h, maxReplicas: 0}
  - {name: sale, start: "2027-03-01T20:00:00+09:00", duration: 6h, minReplicas: 40}
behavior:
  scaleUp: {tolerance: 0, stabilizationWindowSeconds: 0, selectPolicy: Max, policies: []}
  scaleDown: {tolerance: 0, stabilizationWindowSeconds: 300, selectPolicy: Max, policies: []}
"#;

/// Ten nodes with 48 cores count, and two more do not. Ten of the twelve are placeable, and
/// eight of those are open.
fn add_nodes(cluster: &Cluster) {
    let plain =
        |name| Node::new(name).allocatable("memory", "16Gi").label("kubernetes.io/os", "linux");
    cluster.resize_pool(&plain("plain"), 8);
    let gpu =
        Node::new("gpu").cores(8).allocatable("nvidia.com/gpu", "4").allocatable("memory", "0");
    cluster.resize_pool(&gpu.label("pool", "gpu").taint("gpu", "present", "NoSchedule"), 2);
    let cordoned =
        plain("cordoned").cordoned().taint("node.kubernetes.io/unschedulable", "", "NoSchedule");
    cluster.add_node(&cordoned.label("state", "odd"));
    cluster.add_node(&plain("down").ready(false).label("state", "odd"));
}

/// `scaleTargetRef` and `schedules` have modules of their own.
#[test]
fn each_field_changes_the_count() {
    let (cluster, _operator) = start(add_nodes);
    let pairs = CASES.iter().flat_map(|&(spec, without, change, with)| {
        assert_ne!(without, with, "{change}");
        [(yaml(spec), without), (merged(yaml(spec), &yaml(change)), with)]
    });
    let scalers: Vec<_> = (pairs.enumerate())
        .map(|(n, (spec, count))| (scaled(&cluster, &format!("case-{n}"), START, spec).1, count))
        .collect();
    for (scaler, count) in scalers {
        cluster.await_status(&scaler, json!({"currentReplicas": count}));
    }

    for (mode, other) in [("linear", "ladder"), ("ladder", "linear")] {
        let (_, scaler) =
            scaled(&cluster, mode, 2, merged(yaml(EVERY_FIELD), &json!({other: null})));
        cluster.await_condition(&scaler, "Ready", "Reconciled");
        let resources =
            (mode == "linear").then(|| json!({"memory": "128Gi", "nvidia.com/gpu": "8"}));
        let figures = json!({"mode": mode, "nodes": 10, "cores": 48, "placeableNodes": 10, "resources": resources});
        cluster.await_status(&scaler, figures);
    }
}
