//! A pod as the watch brings it, and what that says about its size and its health.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use proportional_scaler_api::{
    CappedList,
    resizer::{PodSpec, Resources, TargetRef, WorkloadKind, WorkloadObject},
};
use scaling_core::resize::{Field, Key, Kill, Kubelet, Phase, Pod, Resource, Room, Values};
use serde::{Deserialize, de::IgnoredAny};

use crate::cluster::{Versioned, one_line};

/// A kubelet forgets a crash after this long.
pub(super) const CRASH_LOOP: SignedDuration = SignedDuration::from_mins(10);

type ContainerStatuses = CappedList<ContainerStatus, { WorkloadObject::MOST_CONTAINERS }>;

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct PodObject {
    metadata: Metadata,
    spec: PodSpec,
    status: Status,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Unready {
    Unscheduled,
    Unschedulable(Box<str>),
    /// With the node, and what a container is waiting for, such as `ImagePullBackOff`.
    OnNode(Box<str>, Option<Box<str>>),
}

/// A container's latest OOM kill.
pub(super) struct Killed {
    pub(super) kill: Kill,
    /// Whether it is down, and not for the first time.
    pub(super) is_looping: bool,
    pub(super) is_running: bool,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    name: Box<str>,
    uid: Box<str>,
    generation: i64,
    resource_version: Option<String>,
    creation_timestamp: Timestamp,
    deletion_timestamp: Option<IgnoredAny>,
    owner_references: CappedList<Owner, 16>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Owner {
    kind: String,
    name: String,
    controller: bool,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    phase: String,
    conditions: CappedList<Condition, 64>,
    container_statuses: ContainerStatuses,
    init_container_statuses: ContainerStatuses,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Condition {
    r#type: String,
    status: String,
    reason: String,
    message: String,
    observed_generation: Option<i64>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ContainerStatus {
    name: String,
    state: State,
    last_state: State,
    resources: Option<Resources>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct State {
    running: Option<IgnoredAny>,
    waiting: Option<Reason>,
    terminated: Option<Reason>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Reason {
    reason: String,
    /// As text, so that a node with a wild clock cannot make the pod unreadable.
    finished_at: Option<String>,
}

impl PodObject {
    pub(super) fn name(&self) -> &str {
        &self.metadata.name
    }

    pub(super) fn uid(&self) -> Arc<str> {
        (*self.metadata.uid).into()
    }

    pub(super) fn created(&self) -> Timestamp {
        self.metadata.creation_timestamp
    }

    /// Other workloads may carry the same labels. A ReplicaSet is named after its Deployment.
    pub(super) fn belongs_to(&self, workload: &TargetRef) -> bool {
        let mut controllers = self.metadata.owner_references.0.iter().filter(|it| it.controller);
        controllers.any(|Owner { kind, name, .. }| match workload.kind {
            WorkloadKind::Deployment => {
                let stem = name.rsplit_once('-').map(|(stem, _hash)| stem);
                kind == "ReplicaSet" && stem == Some(workload.name.as_str())
            }
            own => (kind.as_str(), name) == (own.as_str(), &workload.name),
        })
    }

    pub(super) fn unready(&self) -> Option<Unready> {
        let rejection = self.condition("PodScheduled").filter(|it| it.reason == "Unschedulable");
        let waiting = self.containers().filter_map(|it| it.state.waiting.as_ref());
        let mut troubles = waiting.map(|waiting| waiting.reason.as_str());
        let trouble =
            troubles.find(|it| !["", "ContainerCreating", "PodInitializing"].contains(it));
        match (self.spec.node_name(), rejection) {
            _ if self.is_ready() && self.metadata.deletion_timestamp.is_none() => None,
            (Some(node), _) => {
                Some(Unready::OnNode(node.into(), trouble.map(|it| one_line(it).into())))
            }
            (None, Some(it)) => Some(Unready::Unschedulable(one_line(&it.message).into())),
            (None, None) => Some(Unready::Unscheduled),
        }
    }

    /// What a resizer of the `named` containers needs of it, apart from its crash loops.
    pub(super) fn size(&self, named: &[String]) -> (Pod, Vec<Killed>) {
        let mut pod = Pod::new(&self.spec.workload(), named);
        let statuses = || self.containers().filter(|status| named.contains(&status.name));
        let running = statuses().filter(|status| status.state.running.is_some());
        let running = running.flat_map(ContainerStatus::values).collect();
        pod.kubelet = self.kubelet(pod.values(), &running);

        let is_down = |it: &ContainerStatus| it.state.running.is_none() && it.killed_at().is_some();
        pod.phase = match self.metadata.deletion_timestamp {
            Some(_) => Phase::Terminating,
            None if statuses().any(is_down) => Phase::Restarting,
            None if self.is_ready() => Phase::Ready,
            None if self.status.phase == "Pending" => Phase::Pending,
            None => Phase::Unready,
        };
        let kills = statuses().filter_map(|status| status.killed(pod.values())).collect();
        (pod, kills)
    }

    fn kubelet(&self, spec: &Values, running: &Values) -> Kubelet {
        // One that is about an earlier spec stays until the kubelet has seen this one.
        let current = |name| {
            let is_current = |it: &&Condition| {
                it.observed_generation.is_none_or(|seen| seen >= self.metadata.generation)
            };
            self.condition(name).filter(is_current).map(|it| it.reason.as_str())
        };
        let differing = running.only(|key| spec.contains_key(key) && spec[key] != running[key]);
        let in_use = differing.only(|key| key.is_memory_limit() && differing[key] > spec[key]);
        let lower = differing.only(|key| differing[key] < spec[key]);
        match (current("PodResizePending"), current("PodResizeInProgress")) {
            (Some(_), _) if lower.is_empty() && !differing.is_empty() => Kubelet::Unwilling,
            (Some("Infeasible"), _) => Kubelet::Lacks(Room::TooSmall, lower),
            (Some(_), _) => Kubelet::Lacks(Room::Taken, lower),
            (None, Some("Error")) if !in_use.is_empty() => Kubelet::InUse(in_use),
            (None, None) if differing.is_empty() => Kubelet::Done,
            (None, _) => Kubelet::Busy,
        }
    }

    fn is_ready(&self) -> bool {
        self.condition("Ready").is_some_and(|ready| ready.status == "True")
    }

    fn condition(&self, name: &str) -> Option<&Condition> {
        self.status.conditions.0.iter().find(|condition| condition.r#type == name)
    }

    fn containers(&self) -> impl Iterator<Item = &ContainerStatus> {
        self.status.init_container_statuses.0.iter().chain(&self.status.container_statuses.0)
    }
}

impl ContainerStatus {
    fn values(&self) -> Values {
        self.resources.as_ref().map(|resources| resources.values(&self.name)).unwrap_or_default()
    }

    fn killed_at(&self) -> Option<Timestamp> {
        if self.state.terminated.is_some() { &self.state } else { &self.last_state }.killed_at()
    }

    fn killed(&self, spec: &Values) -> Option<Killed> {
        let (at, key) = (self.killed_at()?, Key::new(&self.name, Field::Limits, Resource::Memory));
        let limit = *self.values().get(&key).or(spec.get(&key))?;
        let backs_off =
            self.state.waiting.as_ref().is_some_and(|it| it.reason == "CrashLoopBackOff");
        let before = self.last_state.killed_at().filter(|_| self.state.terminated.is_some());
        let is_looping = backs_off || before.is_some_and(|it| at.duration_since(it) < CRASH_LOOP);
        Some(Killed {
            kill: Kill { key, limit, at },
            is_looping,
            is_running: self.state.running.is_some(),
        })
    }
}

impl State {
    fn killed_at(&self) -> Option<Timestamp> {
        let end = self.terminated.as_ref().filter(|end| end.reason == "OOMKilled")?;
        end.finished_at.as_ref()?.parse().ok()
    }
}

impl Versioned for PodObject {
    fn resource_version(&self) -> Option<&str> {
        self.metadata.resource_version.as_deref()
    }
}
