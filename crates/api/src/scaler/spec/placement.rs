//! `spec.zones` and `spec.placementLimit`.

use scaling_core::MAX_REPLICAS;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::spec::{MAX_KEY_LENGTH, MAX_LABEL_LENGTH, MAX_TAINTS, Selector};

/// Keeps enough replicas for every zone. The zones are the values of a label on the nodes that pass
/// nodes.selector and nodes.excludeTaints, whether they are Ready or not. This only sets the count:
/// the pods still need topologySpreadConstraints to land in different zones.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "has(self.minReplicasPerZone) || (has(self.even) && self.even)",
    "message": "set minReplicasPerZone, even: true or both",
}]))]
pub struct Zones {
    /// The node label that names the zone. Defaults to topology.kubernetes.io/zone. If no node has
    /// it, there is one zone.
    #[schemars(length(min = 1, max = MAX_KEY_LENGTH))]
    pub label: Option<String>,
    /// The replica count is at least this many times the number of zones. It applies at once.
    #[schemars(range(min = 1, max = MAX_REPLICAS))]
    pub min_replicas_per_zone: Option<i32>,
    /// If true, the recommended count is rounded up to a multiple of the number of zones. A maximum
    /// or a rule in behavior can still leave the count uneven.
    pub even: Option<bool>,
}

/// Recommend no more pods than the nodes can take: (nodes - spareNodes) * replicasPerNode, and at
/// least 1. A node that is cordoned, NotReady or about to be removed by Cluster Autoscaler or Karpenter
/// gives no room for more pods, but pods that are running on one are kept.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PlacementLimit {
    /// The nodes on which the pods may run. By default all, whatever nodes.selector says.
    pub selector: Option<Selector>,
    /// The pods' tolerations. A node is left out if it has a NoSchedule or NoExecute taint that they
    /// do not cover. Taints under node.kubernetes.io/ make no difference, nor do those with which Cluster
    /// Autoscaler and Karpenter mark a node for removal.
    #[schemars(length(max = MAX_TAINTS))]
    pub tolerations: Option<Vec<Toleration>>,
    /// How many of the pods one node can take. Defaults to 1.
    #[serde(default = "default_replicas_per_node")]
    #[schemars(range(min = 1, max = MAX_REPLICAS))]
    pub replicas_per_node: i32,
    /// Nodes to leave empty, so that a node autoscaler can remove one. Defaults to 0.
    #[serde(default)]
    #[schemars(range(min = 0, max = MAX_REPLICAS))]
    pub spare_nodes: i32,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Toleration {
    /// The taint's key. If empty, operator must be Exists, and every key is tolerated.
    #[schemars(length(max = MAX_KEY_LENGTH))]
    pub key: Option<String>,
    /// Equal (the default) compares the value; Exists tolerates any value.
    #[schemars(extend("enum" = ["", "Equal", "Exists"]))]
    pub operator: Option<String>,
    /// The taint's value, for operator Equal.
    #[schemars(length(max = MAX_LABEL_LENGTH))]
    pub value: Option<String>,
    /// NoSchedule, PreferNoSchedule or NoExecute. If empty, every effect.
    #[schemars(extend("enum" = ["", "NoSchedule", "PreferNoSchedule", "NoExecute"]))]
    pub effect: Option<String>,
    /// Accepted with effect NoExecute, so that a pod's tolerations can be pasted. It makes no
    /// difference here, as the scheduler places a pod however briefly it tolerates the taint.
    pub toleration_seconds: Option<i64>,
}

fn default_replicas_per_node() -> i32 {
    1
}
