//! The scalers. Every node event wakes all of them, and a GPU moves all of them, but a node moves only the probe.
//! That keeps the time to one write apart from the time to a thousand.

use serde_json::{Value, json};

use super::node::{GPU, POOL_LABEL, POOLS, pool_name};

/// The scaler with a replica for each node, which follows the cluster down at once, as the peer does.
pub(crate) const PROBE: usize = 0;

/// The scale-down window of the others. It outlasts the confirmation of the probe's cut.
pub(crate) const WINDOW_SECONDS: i64 = 8;

/// More nodes than the benchmark ever has.
const NODES_PER_REPLICA: usize = 100_000;

/// Also that of its Deployment.
pub(crate) fn name(id: usize) -> String {
    format!("service-{id:05}")
}

/// The pool that a scaler's filter leaves out. There are as many filters as pools.
pub(crate) fn excluded_pool(id: usize) -> Option<usize> {
    Some(id % POOLS).filter(|pool| *pool != 0)
}

pub(crate) fn spec(id: usize) -> Value {
    let linear = json!({"nodesPerReplica": NODES_PER_REPLICA, "resourcesPerReplica": {GPU: 1}, "combine": "Sum"});
    let window = if id == PROBE { 0 } else { WINDOW_SECONDS };
    let behavior = json!({"scaleDown": {"stabilizationWindowSeconds": window}});
    let mut spec =
        json!({"scaleTargetRef": {"name": name(id)}, "linear": linear, "behavior": behavior});
    if id == PROBE {
        spec["linear"]["nodesPerReplica"] = 1.into();
    }
    if let pool @ Some(_) = excluded_pool(id) {
        let other_pools =
            json!({"key": POOL_LABEL, "operator": "NotIn", "values": [pool_name(pool)]});
        spec["nodes"] = json!({
            "selector": {"matchLabels": {"kubernetes.io/os": "linux"}, "matchExpressions": [other_pools]},
            "excludeTaints": [{"key": "ToBeDeletedByClusterAutoscaler"}],
        });
    }
    spec
}

/// A spec with no target, which no node moves.
pub(crate) fn constant() -> Value {
    json!({"linear": {"nodesPerReplica": NODES_PER_REPLICA}})
}

/// The same with as many schedules as it may have, whose next start is as far away as can be.
pub(crate) fn with_rare_schedules() -> Value {
    let schedule = |n| json!({"name": format!("leap-{n}"), "start": "0 0 29 2 +1", "duration": "1h", "minReplicas": 2});
    let mut spec = constant();
    spec["schedules"] = (0..32).map(schedule).collect();
    spec
}

/// The right count, for the nodes and GPUs that the scaler's filter counts.
pub(crate) fn replicas(id: usize, nodes: usize, gpus: usize) -> usize {
    gpus + if id == PROBE { nodes } else { 1 }
}
