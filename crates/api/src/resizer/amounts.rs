//! A Kubernetes `ResourceList`, cut down to the resources that a resizer can set.

use scaling_core::resize::{PerResource, Resource};
use serde::Deserialize;
use serde_json::Value;

/// It also reads the same list in `managedFields`, where each entry is an empty object.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(super) struct Amounts {
    #[serde(alias = "f:cpu")]
    cpu: Value,
    #[serde(alias = "f:memory")]
    memory: Value,
    #[serde(alias = "f:ephemeral-storage")]
    ephemeral_storage: Value,
}

impl Amounts {
    pub(super) fn named(&self) -> impl Iterator<Item = Resource> {
        self.entries().filter(|(_, amount)| !amount.is_null()).map(|(resource, _)| resource)
    }

    pub(super) fn parse(&self) -> PerResource {
        let parse = |amount: &Value| amount.as_str()?.parse().ok();
        self.entries().filter_map(|(resource, amount)| Some((resource, parse(amount)?))).collect()
    }

    fn entries(&self) -> impl Iterator<Item = (Resource, &Value)> {
        Resource::ALL.iter().copied().zip([&self.cpu, &self.memory, &self.ephemeral_storage])
    }
}
