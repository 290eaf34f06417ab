//! What a scaler reports. Doc comments on fields are the text of `kubectl explain`.

use std::collections::BTreeMap;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};

use super::StoredHistory;
use crate::{
    Condition,
    spec::{MAX_INPUTS, MAX_KEY_LENGTH, MAX_LABEL_LENGTH, MAX_RESOURCES},
    status::{MAX_CONDITIONS, MAX_TEXT_LENGTH, instant, opaque},
};

/// What the scaler last saw and decided, and why.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Status {
    /// The generation of the spec that this status describes; -1 until the operator has seen it.
    #[schemars(extend("default" = -1))]
    pub observed_generation: i64,
    /// The target, as kind/name.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = MAX_KEY_LENGTH))]
    pub target: Option<String>,
    /// The formula in use: linear or ladder.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = MAX_LABEL_LENGTH))]
    pub mode: Option<String>,
    /// The number of nodes that count.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nodes: Option<i64>,
    /// The allocatable CPU of the nodes that count, summed and rounded up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cores: Option<i64>,
    /// The sum of each resource in linear.resourcesPerReplica over the nodes that count.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("maxProperties" = MAX_RESOURCES, "additionalProperties" = { "type": "string", "maxLength": MAX_LABEL_LENGTH }))]
    pub resources: BTreeMap<String, String>,
    /// The number of objects that each of spec.inputs counts, by name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("maxProperties" = MAX_INPUTS))]
    pub inputs: BTreeMap<String, i64>,
    /// The number of zones, if spec.zones is set. It is 1 if no node has the zone label.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub zones: Option<i64>,
    /// The number of nodes that can take the pods, if there is a placementLimit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub placeable_nodes: Option<i64>,
    /// How many nodes do not count. Each is listed under the first cause that applies.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub excluded_nodes: Option<ExcludedNodes>,
    /// The replica count that the target asks for. For an HPA or a ScaledObject this is its floor
    /// (minReplicas or minReplicaCount), and not the number of pods.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<i32>", range(min = 0))]
    pub current_replicas: Option<u32>,
    /// The number of the target's pods that are available, copied from its status. Only a
    /// Deployment, StatefulSet, ReplicaSet or ReplicationController has this figure.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<i32>", range(min = 0))]
    pub available_replicas: Option<u32>,
    /// The replica count that suits the cluster's size, within all minimums and maximums. It
    /// ignores spec.behavior.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<i32>", range(min = 0))]
    pub recommended_replicas: Option<u32>,
    /// While there is a pin, what recommendedReplicas would be without it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<i32>", range(min = 0))]
    pub unpinned_replicas: Option<u32>,
    /// The replica count that the target should have now. It differs from recommendedReplicas while
    /// something, such as a stabilization window, holds the count back.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<i32>", range(min = 0))]
    pub desired_replicas: Option<u32>,
    /// When the scaler last changed the target's count.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "instant")]
    pub last_scale_time: Option<Timestamp>,
    /// When the count will next change if the cluster stays as it is: when a stabilization
    /// window, a rate period or the pin ends, or when a schedule starts or ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "instant")]
    pub next_change_time: Option<Timestamp>,
    /// How the replica count was worked out, and what holds it back.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = MAX_TEXT_LENGTH))]
    pub explanation: Option<String>,
    /// Ready says whether the scaler is doing its job. ScalingLimited says what holds the count
    /// back. Stalled says that the spec must be fixed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    #[schemars(length(max = MAX_CONDITIONS))]
    pub conditions: Vec<Condition>,
    /// Whether the guard protects the target, so that a deploy does not reset its count.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub guarded: Option<bool>,
    /// What the guard goes by. It is present while guarded is true.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub guard: Option<Guard>,
    /// Internal. What the operator needs to carry stabilization windows and rate limits over a
    /// restart. Do not edit it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "opaque")]
    pub history: Option<StoredHistory>,
}

/// What the guard's admission policies go by.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct Guard {
    /// The uid of the target.
    #[schemars(length(max = MAX_LABEL_LENGTH))]
    pub uid: String,
    /// The lowest count that the operator would leave alone. A deploy of a lower one keeps the old
    /// count.
    #[schemars(with = "i32")]
    pub floor: u32,
    /// The last count that another writer set. A deploy that repeats it keeps the old count.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<i32>")]
    pub declared: Option<u32>,
}

/// The nodes that do not count, each under its first cause.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ExcludedNodes {
    /// Nodes that do not match nodes.selector.
    pub selector: i64,
    /// Nodes with a taint in nodes.excludeTaints.
    pub tainted: i64,
    /// Nodes that are cordoned.
    pub cordoned: i64,
    /// Nodes that are not Ready.
    pub not_ready: i64,
}

impl Status {
    /// Reads a status that anyone may have forged, without the fields that are too large.
    pub fn from_raw(stored: &RawValue) -> Self {
        Self::read(&crate::status::bounded(stored))
    }

    /// Reads a stored status. Should the rest be unreadable, the history is still kept.
    pub fn read(stored: &Value) -> Self {
        Self::deserialize(stored).unwrap_or_else(|_| Self {
            history: Option::deserialize(&stored["history"]).unwrap_or_default(),
            ..Self::default()
        })
    }

    /// The condition of a type, if it is present.
    pub fn condition(&self, type_: &str) -> Option<&Condition> {
        self.conditions.iter().find(|condition| condition.type_ == type_)
    }
}
