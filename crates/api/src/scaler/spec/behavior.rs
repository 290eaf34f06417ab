//! `spec.behavior`, in the shape of the HorizontalPodAutoscaler's.

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::spec::MAX_LABEL_LENGTH;

pub(crate) const DEFAULT_UP_WINDOW: i32 = 0;
pub(crate) const DEFAULT_DOWN_WINDOW: i32 = 300;
pub(crate) const MAX_POLICIES: usize = 16;
/// Quantities below 1. No CEL rule can do this, since CEL cannot see a field without a type.
pub(crate) const TOLERANCE_PATTERN: &str = r"^(0(\.[0-9]+)?|\.[0-9]+|[0-9]{1,3}(\.[0-9]+)?m|[0-9]{1,6}u|[0-9]{1,9}n|[0-9](\.[0-9]+)?[eE]-0?[1-9])$";

/// How fast the replica count may change. By default it rises at once and falls after 300 seconds,
/// with no tolerance and no rate limit. A HorizontalPodAutoscaler's behavior can be pasted here.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Behavior {
    /// The rules for adding replicas.
    #[serde(default)]
    #[schemars(extend("default" = {}), transform = default_window(DEFAULT_UP_WINDOW))]
    pub scale_up: Rules,
    /// The rules for removing replicas.
    #[serde(default)]
    #[schemars(extend("default" = {}), transform = default_window(DEFAULT_DOWN_WINDOW))]
    pub scale_down: Rules,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Rules {
    /// How small a change of the cluster's size to ignore, as a fraction below 1. Defaults to 0.
    /// 0.05, "0.05" and 50m all mean 5%.
    #[serde(default)]
    #[schemars(schema_with = "tolerance", extend("default" = 0))]
    pub tolerance: Option<Value>,
    /// For how long the cluster must call for a change in this direction before it is made. From 0
    /// to 3600; defaults to 0 for scaleUp and 300 for scaleDown.
    #[schemars(range(min = 0, max = 3600))]
    pub stabilization_window_seconds: Option<i32>,
    /// Max (the default) takes the policy that allows most change, and Min the one that allows
    /// least. Disabled stops moves in this direction, except to meet a minimum or maximum.
    #[serde(default)]
    pub select_policy: SelectPolicy,
    /// Limits on the rate of change. By default there is none.
    #[schemars(length(max = MAX_POLICIES))]
    pub policies: Option<Vec<RatePolicy>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum SelectPolicy {
    #[default]
    Max,
    Min,
    Disabled,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RatePolicy {
    /// Whether value is a number of Pods, or a Percent of the count at the start of the period.
    #[serde(rename = "type")]
    pub rate: Rate,
    /// The change allowed in one period: at least 1.
    #[schemars(range(min = 1, max = i32::MAX))]
    pub value: i32,
    /// The length of the period: 1 to 1800.
    #[schemars(range(min = 1, max = 1800))]
    pub period_seconds: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum Rate {
    Pods,
    Percent,
}

fn default_window(seconds: i32) -> impl FnMut(&mut Schema) {
    move |rules| {
        if let Some(window) = rules.pointer_mut("/properties/stabilizationWindowSeconds") {
            window["default"] = seconds.into();
        }
    }
}

/// Untyped, because int-or-string would refuse a bare `0.05`. Each limit applies to values of its type.
fn tolerance(_: &mut SchemaGenerator) -> Schema {
    json_schema!({
        "x-kubernetes-preserve-unknown-fields": true,
        "minimum": 0,
        "maximum": 1,
        "exclusiveMaximum": true,
        "maxLength": MAX_LABEL_LENGTH,
        "maxItems": 0,
        "maxProperties": 0,
        "pattern": TOLERANCE_PATTERN,
    })
}
