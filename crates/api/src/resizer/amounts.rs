//! A Kubernetes `ResourceList`, cut down to the resources that a resizer can set.

use std::collections::BTreeMap;

use scaling_core::resize::{PerResource, Resource};
use serde::Deserialize;
use serde_json::Value;

/// It also reads the same list in `managedFields`, where each entry is an empty object.
#[derive(Clone, Debug, Default, Deserialize)]
pub(super) struct Amounts(BTreeMap<Name, Value>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Name {
    #[serde(alias = "f:cpu")]
    Cpu,
    #[serde(alias = "f:memory")]
    Memory,
    #[serde(alias = "f:ephemeral-storage")]
    EphemeralStorage,
    /// However many there are, they share one entry.
    #[serde(other)]
    Other,
}

impl Amounts {
    pub(super) fn named(&self) -> impl Iterator<Item = Resource> {
        self.entries().filter(|(_, amount)| !amount.is_null()).map(|(resource, _)| resource)
    }

    pub(super) fn parse(&self) -> PerResource {
        let parse = |amount: &Value| amount.as_str()?.parse().ok();
        self.entries().filter_map(|(resource, amount)| Some((resource, parse(amount)?))).collect()
    }

    pub(super) fn has_others(&self) -> bool {
        self.0.contains_key(&Name::Other)
    }

    fn entries(&self) -> impl Iterator<Item = (Resource, &Value)> {
        let names = Resource::ALL.iter().zip([Name::Cpu, Name::Memory, Name::EphemeralStorage]);
        names.filter_map(|(&resource, name)| Some((resource, self.0.get(&name)?)))
    }
}
