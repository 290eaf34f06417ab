//! `spec.nodes`, and label selectors.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{MAX_KEY_LENGTH, MAX_LABEL_LENGTH};

pub(crate) const MAX_TAINTS: usize = 32;
pub(crate) const MAX_REQUIREMENTS: usize = 256;
pub(crate) const MAX_LABEL_VALUES: usize = 5000;

/// Which nodes count towards the cluster's size.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Nodes {
    /// Only nodes whose labels match count.
    pub selector: Option<Selector>,
    /// Nodes with one of these taints do not count. A taint must match every field that you give.
    #[schemars(length(max = MAX_TAINTS))]
    pub exclude_taints: Option<Vec<ExcludedTaint>>,
    /// If true, counting no node is normal. By default the operator suspects a wrong selector: it
    /// scales nothing down, and reports NoNodesCounted.
    #[serde(default)]
    pub allow_empty: bool,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-map-type" = "atomic"))]
pub struct Selector {
    /// Labels that must be present, with these values. At most 256.
    #[schemars(extend("maxProperties" = MAX_REQUIREMENTS, "additionalProperties" = { "type": "string", "maxLength": MAX_LABEL_LENGTH }))]
    pub match_labels: Option<BTreeMap<String, String>>,
    /// Further requirements, all of which must hold. At most 256.
    #[schemars(length(max = MAX_REQUIREMENTS))]
    pub match_expressions: Option<Vec<Expression>>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct Expression {
    /// The label's key.
    #[schemars(length(max = MAX_KEY_LENGTH))]
    pub key: String,
    /// In, NotIn, Exists or DoesNotExist.
    #[schemars(length(max = MAX_LABEL_LENGTH))]
    pub operator: String,
    /// From 1 to 5000 values for In and NotIn, and none otherwise.
    #[schemars(length(max = MAX_LABEL_VALUES), inner(length(max = MAX_LABEL_LENGTH)))]
    pub values: Option<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "has(self.key) || has(self.effect)",
    "message": "set key, effect or both",
}]))]
pub struct ExcludedTaint {
    /// The taint's key. If absent, any key.
    #[schemars(length(min = 1, max = MAX_KEY_LENGTH))]
    pub key: Option<String>,
    /// The taint's value. If absent, any value.
    #[schemars(length(max = MAX_LABEL_LENGTH))]
    pub value: Option<String>,
    /// NoSchedule, PreferNoSchedule or NoExecute. If absent, any effect.
    #[schemars(extend("enum" = ["NoSchedule", "PreferNoSchedule", "NoExecute"]))]
    pub effect: Option<String>,
}
