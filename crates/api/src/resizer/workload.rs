//! A Deployment, StatefulSet or DaemonSet, read without building the parts that resizing never looks at.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::{apis::meta::v1::LabelSelector, util::intstr::IntOrString};
use scaling_core::resize::{Holdback, Key, Order, Strategy, Workload};
use serde::Deserialize;

use super::{PodSpec, Resources, WorkloadKind};
use crate::CappedList;

/// Deserializes from any of the three kinds, as the API server gives them.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct WorkloadObject {
    metadata: Metadata,
    spec: Spec,
}

/// A writer of a workload's pod template.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Manager {
    /// The field manager's name.
    pub name: String,
    /// When it last changed something.
    pub time: String,
    /// The requests and limits that it owns.
    pub values: Vec<Key>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    uid: String,
    generation: i64,
    resource_version: String,
    managed_fields: CappedList<ManagedFields, 64>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    selector: LabelSelector,
    template: Template,
    paused: bool,
    #[serde(alias = "updateStrategy")]
    strategy: UpdateStrategy,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct UpdateStrategy {
    r#type: String,
    rolling_update: RollingUpdate,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct RollingUpdate {
    max_surge: Option<IntOrString>,
    max_unavailable: Option<IntOrString>,
    partition: u32,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct Template {
    spec: PodSpec,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ManagedFields {
    manager: String,
    time: String,
    fields_v1: Owned,
}

/// One level of a `fieldsV1`, on the way to the containers' resources.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct Owned {
    #[serde(rename = "f:spec", alias = "f:template")]
    inner: Option<Box<Self>>,
    #[serde(rename = "f:containers")]
    containers: BTreeMap<String, OwnedContainer>,
    #[serde(rename = "f:initContainers")]
    init_containers: BTreeMap<String, OwnedContainer>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct OwnedContainer {
    #[serde(rename = "f:resources")]
    resources: Resources,
}

impl WorkloadObject {
    /// A workload with more is not read whole, and cannot be resized.
    pub const MOST_CONTAINERS: usize = super::pod::MOST_CONTAINERS;

    /// `metadata.generation`.
    pub fn generation(&self) -> i64 {
        self.metadata.generation
    }

    /// `metadata.resourceVersion`.
    pub fn resource_version(&self) -> &str {
        &self.metadata.resource_version
    }

    /// The selector of its pods.
    pub fn selector(&self) -> &LabelSelector {
        &self.spec.selector
    }

    /// What a decision needs, apart from the namespace's LimitRanges and quotas.
    pub fn workload(&self, kind: WorkloadKind) -> Workload {
        let (uid, strategy) = (self.metadata.uid.clone(), self.spec.strategy(kind));
        Workload { uid, strategy, ..self.spec.template.spec.workload() }
    }

    /// Those who own a part of a container, the latest writer last.
    pub fn managers(&self) -> Vec<Manager> {
        let mut entries: Vec<_> = self.metadata.managed_fields.0.iter().collect();
        entries.sort_by_key(|entry| &entry.time);
        entries.into_iter().filter_map(ManagedFields::manager).collect()
    }
}

impl Spec {
    fn strategy(&self, kind: WorkloadKind) -> Strategy {
        let UpdateStrategy { r#type, rolling_update } = &self.strategy;
        let order = match r#type.as_str() {
            "Recreate" => Order::AllStopFirst,
            "RollingUpdate" if rolling_update.surges() => Order::OneStartsFirst {
                keeps_all_pods_up_to: rolling_update.keeps_all_pods_up_to(),
            },
            _ => Order::OneStopsFirst,
        };
        let holdback = match rolling_update.partition {
            _ if self.paused => Some(Holdback::Paused),
            _ if r#type == "OnDelete" => Some(Holdback::OnDelete),
            0 => None,
            ordinal => Some(Holdback::Partition(ordinal)),
        };
        Strategy { order, is_per_node: kind == WorkloadKind::DaemonSet, holdback }
    }
}

impl RollingUpdate {
    fn surges(&self) -> bool {
        match &self.max_surge {
            Some(IntOrString::Int(pods)) => *pods > 0,
            Some(IntOrString::String(percent)) => percent.trim_start_matches('0') != "%",
            None => false,
        }
    }

    fn keeps_all_pods_up_to(&self) -> u32 {
        match &self.max_unavailable {
            Some(IntOrString::Int(1..)) => 0,
            // A Deployment rounds the percentage down. A DaemonSet that surges must have 0.
            Some(IntOrString::String(percent)) => {
                let percent = percent.trim_end_matches('%').parse().unwrap_or(0);
                99_u32.checked_div(percent).unwrap_or(u32::MAX)
            }
            Some(IntOrString::Int(_)) | None => u32::MAX,
        }
    }
}

impl ManagedFields {
    fn manager(&self) -> Option<Manager> {
        let pod = self.fields_v1.inner.as_ref()?.inner.as_ref()?.inner.as_ref()?;
        let mut containers = pod.containers.iter().chain(&pod.init_containers).peekable();
        containers.peek()?;
        let mut values = Vec::new();
        for (item, container) in containers {
            let name = item.trim_start_matches(r#"k:{"name":""#).trim_end_matches(r#""}"#);
            for (field, amounts) in container.resources.by_field() {
                values.extend(amounts.named().map(|resource| Key::new(name, field, resource)));
            }
        }
        Some(Manager { name: self.manager.clone(), time: self.time.clone(), values })
    }
}
