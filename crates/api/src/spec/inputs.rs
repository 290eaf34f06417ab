//! `spec.inputs`, and the terms that refer to them.

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use super::{API_VERSION_PATTERN, KIND_PATTERN, MAX_LABEL_LENGTH, MAX_NAME_LENGTH, Selector};

pub(crate) const MAX_INPUTS: usize = 4;
pub(crate) const INPUT_NAME_PATTERN: &str = r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$";
/// The columns of a trace that are not inputs.
pub(crate) const RESERVED_INPUT_NAMES: [&str; 4] = ["time", "nodes", "cores", "zones"];
pub(crate) const RESERVED_INPUT_NAME: &str =
    "time, nodes, cores and zones are reserved; choose another name";

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InputSpec {
    /// The name by which the formula, the status and the metrics refer to this count, such as pods.
    /// Use lower-case letters, digits and '-'. The names time, nodes, cores and zones are reserved.
    #[schemars(
        length(max = MAX_LABEL_LENGTH),
        regex(pattern = INPUT_NAME_PATTERN),
        extend("x-kubernetes-validations" = [{
            "rule": format!("!(self in {RESERVED_INPUT_NAMES:?})"),
            "message": RESERVED_INPUT_NAME,
        }])
    )]
    pub name: String,
    /// The API group and version of the kind, such as gateway.networking.k8s.io/v1. Defaults to v1.
    #[schemars(length(max = MAX_NAME_LENGTH), regex(pattern = API_VERSION_PATTERN))]
    pub api_version: Option<String>,
    /// The kind of object to count, such as Pod or Service. Pods that have succeeded or failed are
    /// left out. The operator needs permission to list and watch the kind: see rbac.countKinds in
    /// the chart.
    #[schemars(length(max = MAX_LABEL_LENGTH), regex(pattern = KIND_PATTERN))]
    pub kind: String,
    /// If true, objects in every namespace count. By default only those in this resource's namespace
    /// do. A kind that has no namespace is always counted in full.
    pub all_namespaces: Option<bool>,
    /// Only objects whose labels match count. By default all do.
    pub selector: Option<Selector>,
}

/// The schema of a list of [`InputSpec`]s.
#[derive(JsonSchema)]
pub(crate) struct Inputs(#[schemars(schema_with = "inputs")] ());

/// The schema of a map from an input's name to a number of objects.
#[derive(JsonSchema)]
pub(crate) struct InputTerms(#[schemars(schema_with = "input_terms")] ());

fn inputs(generator: &mut SchemaGenerator) -> Schema {
    json_schema!({
        "type": "array",
        "maxItems": MAX_INPUTS,
        "x-kubernetes-list-type": "map",
        "x-kubernetes-list-map-keys": ["name"],
        "items": generator.subschema_for::<InputSpec>(),
    })
}

fn input_terms(_: &mut SchemaGenerator) -> Schema {
    json_schema!({
        "type": "object",
        "maxProperties": MAX_INPUTS,
        "additionalProperties": { "type": "number", "minimum": 0, "exclusiveMinimum": true },
    })
}
