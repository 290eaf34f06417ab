//! What the formulas of both kinds are made of.

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use super::MAX_LABEL_LENGTH;

pub(crate) const MAX_RESOURCES: usize = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum Combine {
    #[default]
    Max,
    Min,
    Sum,
}

impl From<Combine> for scaling_core::Combine {
    fn from(combine: Combine) -> Self {
        match combine {
            Combine::Max => Self::Max,
            Combine::Min => Self::Min,
            Combine::Sum => Self::Sum,
        }
    }
}

pub(crate) fn quantity(_: &mut SchemaGenerator) -> Schema {
    json_schema!({
        "x-kubernetes-int-or-string": true,
        "minimum": 0,
        "maxLength": MAX_LABEL_LENGTH,
        "pattern": r"^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$",
    })
}
