//! The parts of a status that both kinds have.

use jiff::Timestamp;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

/// One aspect of the scaler's state, in the standard form.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Condition {
    /// Ready, ScalingLimited or Stalled.
    #[serde(rename = "type")]
    pub type_: String,
    /// True or False.
    pub status: String,
    /// The cause, in one word.
    pub reason: String,
    /// The cause, and how to fix it.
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
}

impl Readiness {
    /// Whether the condition is True with this reason.
    pub fn is_ready(self) -> bool {
        matches!(self, Self::Reconciled | Self::Suspended | Self::PodsUnavailable)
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
        }
    }
}

pub(crate) fn instant(_: &mut SchemaGenerator) -> Schema {
    json_schema!({ "type": "string", "format": "date-time" })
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
        ] {
            assert_eq!((reason.as_str(), reason.is_ready()), (name, is_ready));
        }
    }
}
