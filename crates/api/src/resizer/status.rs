//! What a resizer reports. Doc comments on fields are the text of `kubectl explain`.

use std::collections::BTreeMap;

use jiff::Timestamp;
use scaling_core::resize::Values;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};

use super::StoredHistory;
use crate::{
    Condition,
    status::{instant, opaque},
};

/// The schema of [`Values`]: by container, then by field, then by resource.
type Amounts = BTreeMap<String, BTreeMap<String, BTreeMap<String, String>>>;

/// What the resizer last saw and decided, and why.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Status {
    /// The generation of the spec that this status describes; -1 until the operator has seen it.
    #[schemars(extend("default" = -1))]
    pub observed_generation: i64,
    /// The target, as kind/name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// The number of nodes that count. Cordoned and NotReady nodes count too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nodes: Option<i64>,
    /// The allocatable CPU of the nodes that count, summed and rounded up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cores: Option<i64>,
    /// The number of objects that each of spec.inputs counts, by the input's name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub inputs: BTreeMap<String, i64>,
    /// The managed values as the target's pod template has them: by container, then requests or
    /// limits, then resource.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Amounts>")]
    pub current: Option<Values>,
    /// What the formulas give for the cluster as it is, in the shape of current. A value below this
    /// is raised.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Amounts>")]
    pub needed: Option<Values>,
    /// What the formulas give with headroom, in the shape of current. This is what a resize sets.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Amounts>")]
    pub recommended: Option<Values>,
    /// For kubectl get: the sum of the CPU requests in current, or of its CPU limits if it has no
    /// such request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpu: Option<String>,
    /// For kubectl get: the sum of the memory requests in current, or of its memory limits if it
    /// has no such request.
    #[serde(skip_serializing_if = "Option::is_none")]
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
    pub explanation: Option<String>,
    /// Ready says whether the resizer is doing its job. ScalingLimited says what holds a value back.
    /// Stalled says that the spec must be fixed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
    /// Internal. The resizer's timers, kept here so that they survive a restart of the operator.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "opaque")]
    pub history: Option<StoredHistory>,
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
