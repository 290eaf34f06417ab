//! The spec of a pod or of a pod template, read without building the parts that resizing never looks at.

use scaling_core::resize::{Container, Field, Key, PodResources, Resource, Role, Values, Workload};
use serde::Deserialize;

use super::amounts::Amounts;
use crate::CappedList;

/// Each decision adds the containers up, on the thread that serves every namespace.
pub(super) const MOST_CONTAINERS: usize = 100;

type Containers = CappedList<ContainerSpec, { MOST_CONTAINERS + 1 }>;

/// Deserializes from a `PodSpec`, as the API server gives it.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodSpec {
    containers: Containers,
    init_containers: Containers,
    resources: Resources,
    priority_class_name: Option<String>,
    node_name: Option<Box<str>>,
}

/// A container's `resources`. It also reads the same object in `managedFields`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Resources {
    #[serde(alias = "f:requests")]
    requests: Amounts,
    #[serde(alias = "f:limits")]
    limits: Amounts,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ContainerSpec {
    name: String,
    restart_policy: String,
    resources: Resources,
    resize_policy: Option<Vec<ResizePolicy>>,
    /// Not capped, as an entry takes less room here than in JSON.
    env: Option<Vec<Variable>>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ResizePolicy {
    resource_name: String,
    restart_policy: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Variable {
    value_from: Option<Box<Source>>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Source {
    resource_field_ref: Option<ResourceField>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ResourceField {
    container_name: String,
    resource: String,
}

impl PodSpec {
    /// The containers and their values.
    pub fn workload(&self) -> Workload {
        let apps = self.containers.0.iter().map(|container| (container, Role::App));
        let inits = self.init_containers.0.iter().map(|container| {
            (
                container,
                if container.restart_policy == "Always" { Role::Sidecar } else { Role::Init },
            )
        });
        let Resources { requests, limits } = &self.resources;
        let pod_resources = PodResources { requests: requests.parse(), limits: limits.parse() };
        let priority_class = self.priority_class_name.clone().filter(|name| !name.is_empty());
        let mut workload = Workload { pod_resources, priority_class, ..Workload::default() };
        for (container, role) in apps.chain(inits) {
            workload.values.extend(container.resources.values(&container.name));
            workload.has_other_resources |= container.resources.limits.has_others();
            workload.read_at_start.extend(container.reads_at_start());
            workload.containers.push(Container { name: container.name.clone(), role });
        }
        let Workload { containers, read_at_start, .. } = &mut workload;
        read_at_start.retain(|key| containers.iter().any(|it| it.name == key.container));
        workload
    }

    /// The node of a pod that has been scheduled.
    pub fn node_name(&self) -> Option<&str> {
        self.node_name.as_deref()
    }
}

impl Resources {
    /// As the values of a container with this name.
    pub fn values(&self, container: &str) -> Values {
        let values = self.by_field().into_iter().flat_map(|(field, amounts)| {
            let amounts = amounts.parse().into_iter();
            amounts.map(move |(resource, it)| (Key::new(container, field, resource), it))
        });
        values.collect()
    }

    pub(super) fn by_field(&self) -> [(Field, &Amounts); 2] {
        [(Field::Requests, &self.requests), (Field::Limits, &self.limits)]
    }
}

impl ContainerSpec {
    /// An `env` may read another container's value too.
    fn reads_at_start(&self) -> impl Iterator<Item = Key> {
        const FIELDS: [Field; 2] = [Field::Requests, Field::Limits];
        let policies = self.resize_policy.iter().flatten();
        let restarting = (policies.filter(|policy| policy.restart_policy == "RestartContainer"))
            .filter_map(|policy| Resource::named(&policy.resource_name))
            .flat_map(|resource| FIELDS.map(|field| Key::new(&self.name, field, resource)));
        let read = self.env.iter().flatten().filter_map(move |variable| {
            let reference = variable.value_from.as_ref()?.resource_field_ref.as_ref()?;
            let (field, name) = reference.resource.split_once('.')?;
            let field = FIELDS.into_iter().find(|it| it.as_str() == field)?;
            let container = Some(&reference.container_name).filter(|name| !name.is_empty());
            Some(Key::new(container.unwrap_or(&self.name), field, Resource::named(name)?))
        });
        restarting.chain(read)
    }
}
