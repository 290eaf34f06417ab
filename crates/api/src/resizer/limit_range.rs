//! A Kubernetes `LimitRange`.

use scaling_core::resize::{Constraints, LimitRange};
use serde::Deserialize;

use super::{amounts::Amounts, metadata::Metadata};

/// Deserializes from a `v1` `LimitRange`, as the API server gives it: with its defaults filled in.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct LimitRangeObject {
    metadata: Metadata,
    spec: Spec,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct Spec {
    limits: Option<Vec<Item>>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Item {
    r#type: String,
    min: Amounts,
    max: Amounts,
    default: Amounts,
    default_request: Amounts,
    max_limit_request_ratio: Amounts,
}

impl LimitRangeObject {
    /// `metadata.resourceVersion`.
    pub fn resource_version(&self) -> Option<&str> {
        self.metadata.resource_version.as_deref()
    }
}

impl From<LimitRangeObject> for LimitRange {
    fn from(object: LimitRangeObject) -> Self {
        let mut range = Self { name: object.metadata.name, ..Self::default() };
        // The API server allows one item of each type.
        for item in object.spec.limits.unwrap_or_default() {
            let ratio = item.max_limit_request_ratio.parse();
            let constraints = Constraints { min: item.min.parse(), max: item.max.parse(), ratio };
            match item.r#type.as_str() {
                "Container" => {
                    range.container = constraints;
                    range.default_limit = item.default.parse();
                    range.default_request = item.default_request.parse();
                }
                "Pod" => range.pod = constraints,
                _ => {}
            }
        }
        range
    }
}
