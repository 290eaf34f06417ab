//! What a kubelet reads and writes of a pod.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::resources::{Amount, Amounts, Resources};
use crate::PodState;

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Pod {
    pub(super) metadata: Metadata,
    pub(super) spec: Spec,
    pub(super) status: Status,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Metadata {
    pub(super) namespace: String,
    pub(super) name: String,
    pub(super) uid: String,
    pub(super) resource_version: String,
    pub(super) generation: u64,
    pub(super) deletion_grace_period_seconds: Option<u64>,
    pub(super) labels: BTreeMap<String, String>,
    pub(super) annotations: Annotations,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Annotations {
    #[serde(rename = "testbed/state")]
    state: serde_json::Value,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Spec {
    pub(super) node_name: String,
    pub(super) init_containers: Vec<Container>,
    pub(super) containers: Vec<Container>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Container {
    pub(super) name: String,
    pub(super) image: String,
    pub(super) resources: Resources,
    resize_policy: Vec<ResizePolicy>,
    restart_policy: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ResizePolicy {
    resource_name: String,
    restart_policy: String,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Status {
    pub(super) phase: String,
    pub(super) observed_generation: u64,
    pub(super) conditions: Vec<Condition>,
    pub(super) init_container_statuses: Vec<ContainerStatus>,
    pub(super) container_statuses: Vec<ContainerStatus>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Condition {
    #[serde(rename = "type")]
    pub(super) kind: String,
    pub(super) status: String,
    pub(super) reason: String,
    pub(super) message: String,
    pub(super) observed_generation: u64,
    pub(super) last_transition_time: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ContainerStatus {
    pub(super) name: String,
    pub(super) image: String,
    pub(super) ready: bool,
    pub(super) started: bool,
    pub(super) restart_count: u32,
    pub(super) state: State,
    pub(super) last_state: State,
    pub(super) allocated_resources: Amounts,
    /// An API server that cannot resize pods drops it.
    pub(super) resources: Option<Resources>,
    /// The memory limit of the pod's cgroup, where a resize has left that behind. No status shows it.
    #[serde(skip)]
    pub(super) stale_limit: Option<Amount>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(super) enum State {
    Running {
        started_at: Timestamp,
    },
    Terminated {
        reason: String,
        exit_code: u8,
        started_at: Timestamp,
        finished_at: Timestamp,
    },
    Waiting {
        reason: String,
    },
    #[serde(untagged)]
    None {},
}

impl Default for State {
    fn default() -> Self {
        Self::None {}
    }
}

impl Pod {
    pub(super) fn path(&self) -> String {
        format!("/api/v1/namespaces/{}/pods/{}", self.metadata.namespace, self.metadata.name)
    }

    pub(super) fn wanted_state(&self) -> PodState {
        PodState::deserialize(&self.metadata.annotations.state).unwrap_or_default()
    }

    pub(super) fn has_ended(&self) -> bool {
        matches!(&*self.status.phase, "Succeeded" | "Failed")
    }

    /// Its containers and its sidecars.
    pub(super) fn lasting_containers(&self) -> impl Iterator<Item = &Container> {
        let sidecars = self.spec.init_containers.iter().filter(|it| it.is_sidecar());
        sidecars.chain(&self.spec.containers)
    }

    /// What its spec requests of a resource, in thousandths.
    pub(super) fn requested(&self, resource: &str) -> i128 {
        let requests = self.lasting_containers().map(|it| &it.resources.requests);
        requests.filter_map(|it| it.get(resource)).map(Amount::millis).sum()
    }

    /// What its kubelet has set aside for it, in thousandths.
    pub(super) fn allocated(&self, resource: &str) -> i128 {
        let requests = self.lasting_containers().map(|it| self.allocation_of(it));
        requests.filter_map(|it| it.get(resource)).map(Amount::millis).sum()
    }

    /// A container that has yet to start gets what it asks for, since the scheduler found room for it.
    pub(super) fn allocation_of<'a>(&'a self, container: &'a Container) -> &'a Amounts {
        let status = self.status.of(&container.name).filter(|it| it.resources.is_some());
        status.map_or(&container.resources.requests, |it| &it.allocated_resources)
    }

    /// Takes over what an earlier version of this pod knew, and the API server does not.
    pub(super) fn remember(&mut self, earlier: &Self) {
        let Status { init_container_statuses, container_statuses, .. } = &mut self.status;
        if self.metadata.uid == earlier.metadata.uid {
            for status in init_container_statuses.iter_mut().chain(container_statuses) {
                status.stale_limit =
                    earlier.status.of(&status.name).and_then(|it| it.stale_limit.clone());
            }
        }
    }
}

impl Container {
    /// Asked of an init container.
    pub(super) fn is_sidecar(&self) -> bool {
        self.restart_policy.as_deref() == Some("Always")
    }

    pub(super) fn restarts_to_leave(&self, resources: &Resources) -> bool {
        self.resize_policy.iter().any(|policy| {
            policy.restart_policy == "RestartContainer"
                && self.resources.differ_in(resources, &policy.resource_name)
        })
    }
}

impl Status {
    pub(super) fn of(&self, container: &str) -> Option<&ContainerStatus> {
        let mut all = self.init_container_statuses.iter().chain(&self.container_statuses);
        all.find(|status| status.name == container)
    }

    pub(super) fn condition(&self, kind: &str) -> Option<&Condition> {
        self.conditions.iter().find(|condition| condition.kind == kind)
    }
}
