//! What a resizer reports. Doc comments on fields are the text of `kubectl explain`.

use std::collections::BTreeMap;

use jiff::Timestamp;
use scaling_core::{
    Quantity,
    resize::{Field, Resource, Values},
};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};

use super::StoredHistory;
use crate::{
    Condition,
    spec::{MAX_INPUTS, MAX_KEY_LENGTH, MAX_LABEL_LENGTH},
    status::{MAX_CONDITIONS, MAX_TEXT_LENGTH, instant, opaque},
};

pub(super) const MAX_CONTAINERS: usize = 8;
const MAX_VALUES: usize = MAX_CONTAINERS * 2 * Resource::ALL.len();

/// What the resizer last saw and decided, and why.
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
    /// The number of nodes that count. Cordoned and NotReady nodes count too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nodes: Option<i64>,
    /// The allocatable CPU of the nodes that count, summed and rounded up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cores: Option<i64>,
    /// The number of objects that each of spec.inputs counts, by the input's name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("maxProperties" = MAX_INPUTS))]
    pub inputs: BTreeMap<String, i64>,
    /// The managed values as a new pod gets them: by container, then requests or limits, then resource.
    /// An absent request is its limit, or a LimitRange's default. During a rollout, some pods still have
    /// the old ones.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "amounts")]
    pub current: Option<Values>,
    /// What the formulas give for the cluster as it is, in the shape of current. A value below this
    /// is raised, unless it is pinned.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "amounts")]
    pub needed: Option<Values>,
    /// What the formulas give with headroom, or the pin, in the shape of current. This is what a resize
    /// sets.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "amounts")]
    pub recommended: Option<Values>,
    /// For kubectl get: the sum of the CPU requests in current, or of its CPU limits if it has no
    /// such request.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = MAX_LABEL_LENGTH))]
    pub cpu: Option<String>,
    /// For kubectl get: the sum of the memory requests in current, or of its memory limits if it
    /// has no such request.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = MAX_LABEL_LENGTH))]
    pub memory: Option<String>,
    /// When the resizer last changed the target's pod template.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "instant")]
    pub last_resize_time: Option<Timestamp>,
    /// When the resizer will next change the pod template, if the cluster stays as it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "instant")]
    pub next_change_time: Option<Timestamp>,
    /// How each value was worked out, and what the resizer is waiting for.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = MAX_TEXT_LENGTH))]
    pub explanation: Option<String>,
    /// Ready says whether the resizer is doing its job. ScalingLimited says what holds a value back.
    /// Stalled says that the spec must be fixed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    #[schemars(length(max = MAX_CONDITIONS))]
    pub conditions: Vec<Condition>,
    /// Whether the guard protects the target, so that a deploy does not reset the managed values.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub guarded: Option<bool>,
    /// What the guard goes by. It is present while guarded is true.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub guard: Option<Guard>,
    /// Internal. The resizer's timers, kept here so that they survive a restart of the operator.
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
    /// The managed and the pinned values.
    #[schemars(length(max = MAX_VALUES), extend("x-kubernetes-list-type" = "atomic"))]
    pub values: Vec<GuardedValue>,
}

/// One request or limit, as the guard sees it.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct GuardedValue {
    /// The container's name.
    #[schemars(length(max = MAX_LABEL_LENGTH))]
    pub container: String,
    /// requests or limits.
    #[schemars(with = "String", length(max = MAX_LABEL_LENGTH))]
    pub field: Field,
    /// cpu, memory or ephemeral-storage.
    #[schemars(with = "String", length(max = MAX_LABEL_LENGTH))]
    pub resource: Resource,
    /// The lowest amount that the operator would leave alone. A deploy of a lower one keeps the old
    /// amount.
    #[schemars(with = "String", length(max = MAX_LABEL_LENGTH))]
    pub floor: Quantity,
    /// The last amount that another writer set. A deploy that repeats it keeps the old amount.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>", length(max = MAX_LABEL_LENGTH))]
    pub declared: Option<Quantity>,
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
}

/// The schema of [`Values`]: by container, then by field, then by resource.
fn amounts(_: &mut SchemaGenerator) -> Schema {
    let map = |most: usize, of: Schema| json_schema!({ "type": "object", "maxProperties": most, "additionalProperties": of });
    let amount = json_schema!({ "type": "string", "maxLength": MAX_LABEL_LENGTH });
    map(MAX_CONTAINERS, map(2, map(Resource::ALL.len(), amount)))
}
