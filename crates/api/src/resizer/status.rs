//! What a resizer reports. Doc comments on fields are the text of `kubectl explain`.

use std::collections::BTreeMap;

use jiff::Timestamp;
use scaling_core::{
    Quantity,
    resize::{Field, Key, Resource, Values},
};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};

use super::{StoredHistory, WorkloadKind};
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
    /// The size in force: the managed values by container, then requests or limits, then resource. An
    /// absent request is its limit, or a LimitRange's default. During a resize, some pods still have the
    /// old ones.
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
    /// How many pods have the size in force. It is absent if the operator cannot see them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pods: Option<PodCounts>,
    /// When the resizer last changed the size.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "instant")]
    pub last_resize_time: Option<Timestamp>,
    /// When the resizer will next change the size, if the cluster stays as it is.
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
    /// What an admission policy gives to the target's new pods, with updateMode InPlaceOrRollout. It is
    /// absent while they need nothing but the template.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new_pods: Option<NewPods>,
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

/// The target's pods, without those that are being deleted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct PodCounts {
    /// All of them.
    pub total: i64,
    /// Those that have started, and have the size in force.
    pub resized: i64,
}

/// What the policy that sizes new pods goes by.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct NewPods {
    /// The kind of the workload.
    pub kind: WorkloadKind,
    /// The name of the workload.
    #[schemars(length(max = MAX_KEY_LENGTH))]
    pub name: String,
    /// The values in which a new pod differs from the template.
    #[schemars(length(max = MAX_VALUES), extend("x-kubernetes-list-type" = "atomic"))]
    pub values: Vec<NewPodValue>,
}

/// One request or limit of a new pod.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct NewPodValue {
    /// The container's name.
    #[schemars(length(max = MAX_LABEL_LENGTH))]
    pub container: String,
    /// requests or limits.
    #[schemars(with = "String", length(max = MAX_LABEL_LENGTH))]
    pub field: Field,
    /// cpu, memory or ephemeral-storage.
    #[schemars(with = "String", length(max = MAX_LABEL_LENGTH))]
    pub resource: Resource,
    /// What the pod gets.
    #[schemars(with = "String", length(max = MAX_LABEL_LENGTH))]
    pub amount: Quantity,
    /// What it would get from the template, as the resizer last saw that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>", length(max = MAX_LABEL_LENGTH))]
    pub template: Option<Quantity>,
    /// Whether the resizer is at work on this value. If so, a pod of another template gets the higher of
    /// the two amounts. If not, it gets its template's.
    pub active: bool,
}

impl NewPodValue {
    /// Which value it is.
    pub fn key(&self) -> Key {
        Key::new(&self.container, self.field, self.resource)
    }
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
