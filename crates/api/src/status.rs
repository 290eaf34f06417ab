//! The parts of a status that both kinds have.

use std::collections::BTreeMap;

use jiff::Timestamp;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::DeserializeOwned, ser::Error};
use serde_json::{Value, json, value::RawValue};

use crate::spec::MAX_LABEL_LENGTH;

/// The schema's limit for a message or an explanation. The longest resizer's needs about half.
pub(crate) const MAX_TEXT_LENGTH: usize = 64 * 1024;
pub(crate) const MAX_CONDITIONS: usize = 16;
/// The fullest history takes less than half of this.
const MAX_FIELD_BYTES: usize = 64 * 1024;

/// One aspect of the object's state, in the standard form.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Condition {
    /// Ready, ScalingLimited or Stalled.
    #[serde(rename = "type")]
    #[schemars(length(max = MAX_LABEL_LENGTH))]
    pub type_: String,
    /// True or False.
    #[schemars(length(max = MAX_LABEL_LENGTH))]
    pub status: String,
    /// The cause, in one word.
    #[schemars(length(max = MAX_LABEL_LENGTH))]
    pub reason: String,
    /// The cause, and how to fix it.
    #[schemars(length(max = MAX_TEXT_LENGTH))]
    pub message: String,
    /// When the status last changed between True and False.
    #[schemars(schema_with = "instant")]
    pub last_transition_time: Timestamp,
    /// The generation of the spec that this condition describes.
    pub observed_generation: i64,
}

/// The reasons of the `Ready` condition. They are also those of Warning events and metric labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Readiness {
    /// The target holds the desired count.
    Reconciled,
    /// The scaler only recommends.
    Suspended,
    /// The spec must be fixed.
    InvalidSpec,
    /// The target, or its kind, does not exist.
    TargetNotFound,
    /// The target has no count to set.
    TargetNotScalable,
    /// The operator lacks a permission.
    Forbidden,
    /// Another controller owns the count.
    Conflict,
    /// Another writer keeps changing the count.
    Contested,
    /// Reading or writing the target failed.
    ScaleFailed,
    /// No node counts, or none is placeable.
    NoNodesCounted,
    /// The nodes cannot be read.
    NodesUnavailable,
    /// Another watch is failing, or cannot be started.
    WatchUnavailable,
    /// The target holds the desired count, but some of its pods stay unavailable.
    PodsUnavailable,
    /// The target holds the desired floor, but the autoscaler that it belongs to does not act on it.
    FloorIgnored,
    /// A value is not resized, because its pods could not run at that size.
    ResizeBlocked,
}

impl Readiness {
    /// Whether the condition is True with this reason.
    pub fn is_ready(self) -> bool {
        matches!(
            self,
            Self::Reconciled | Self::Suspended | Self::PodsUnavailable | Self::FloorIgnored
        )
    }

    /// The reason's name.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Reconciled => "Reconciled",
            Self::Suspended => "Suspended",
            Self::InvalidSpec => "InvalidSpec",
            Self::TargetNotFound => "TargetNotFound",
            Self::TargetNotScalable => "TargetNotScalable",
            Self::Forbidden => "Forbidden",
            Self::Conflict => "Conflict",
            Self::Contested => "Contested",
            Self::ScaleFailed => "ScaleFailed",
            Self::NoNodesCounted => "NoNodesCounted",
            Self::NodesUnavailable => "NodesUnavailable",
            Self::WatchUnavailable => "WatchUnavailable",
            Self::PodsUnavailable => "PodsUnavailable",
            Self::FloorIgnored => "FloorIgnored",
            Self::ResizeBlocked => "ResizeBlocked",
        }
    }
}

/// Any JSON, kept as text. A `Value` can take a hundred times as much memory.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct JsonText(Box<str>);

impl JsonText {
    pub(crate) fn of(value: &impl Serialize) -> Self {
        Self(json!(value).to_string().into())
    }

    pub(crate) fn parse<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(&self.0).ok()
    }
}

impl Serialize for JsonText {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serde_json::from_str::<Value>(&self.0).map_err(S::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for JsonText {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Value::deserialize(deserializer).map(|json| Self(json.to_string().into()))
    }
}

/// A stored status without the fields that are too large or too deep. Such a history becomes one that
/// is damaged, so that it is treated as lost and not as absent.
pub(crate) fn bounded(status: &RawValue) -> Value {
    let fields: BTreeMap<String, &RawValue> =
        serde_json::from_str(status.get()).unwrap_or_default();
    let kept = fields.into_iter().filter_map(|(name, field)| {
        let text = Some(field.get()).filter(|text| text.len() <= MAX_FIELD_BYTES);
        let value = text.and_then(|text| serde_json::from_str(text).ok());
        let value = value.or_else(|| (name == "history").then(|| json!({})))?;
        Some((name, value))
    });
    Value::Object(kept.collect())
}

pub(crate) fn instant(_: &mut SchemaGenerator) -> Schema {
    json_schema!({ "type": "string", "format": "date-time", "maxLength": MAX_LABEL_LENGTH })
}

/// Open, so that an older CRD prunes nothing from a newer operator's history.
pub(crate) fn opaque(_: &mut SchemaGenerator) -> Schema {
    json_schema!({
        "type": "object",
        "x-kubernetes-preserve-unknown-fields": true,
        "x-kubernetes-map-type": "atomic",
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_reasons_keep_their_names_and_meanings() {
        use Readiness::*;
        for (reason, name, is_ready) in [
            (Reconciled, "Reconciled", true),
            (Suspended, "Suspended", true),
            (InvalidSpec, "InvalidSpec", false),
            (TargetNotFound, "TargetNotFound", false),
            (TargetNotScalable, "TargetNotScalable", false),
            (Forbidden, "Forbidden", false),
            (Conflict, "Conflict", false),
            (Contested, "Contested", false),
            (ScaleFailed, "ScaleFailed", false),
            (NoNodesCounted, "NoNodesCounted", false),
            (NodesUnavailable, "NodesUnavailable", false),
            (WatchUnavailable, "WatchUnavailable", false),
            (PodsUnavailable, "PodsUnavailable", true),
            (FloorIgnored, "FloorIgnored", true),
        ] {
            assert_eq!((reason.as_str(), reason.is_ready()), (name, is_ready));
        }
    }
}
