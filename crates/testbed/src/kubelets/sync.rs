//! The status that a kubelet gives a pod next. It is a pure function of the pod and its surroundings.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::pod::{Condition, Container, ContainerStatus, Pod, Status};
use super::resources::{Amount, Amounts};
use crate::PodState;

pub(super) const PENDING: &str = "PodResizePending";
const IN_PROGRESS: &str = "PodResizeInProgress";

/// The bytes that a pod's containers use, by their names.
pub(super) type MemoryUse = BTreeMap<String, i128>;

pub(super) struct Surroundings<'a> {
    pub(super) allocatable: &'a Amounts,
    /// Every pod of the node by its path, this one included.
    pub(super) pods: &'a BTreeMap<String, Pod>,
    pub(super) memory_use: &'a MemoryUse,
    pub(super) now: Timestamp,
}

/// Why a resize is not done.
struct Obstacle {
    condition: &'static str,
    reason: &'static str,
    message: String,
}

pub(super) fn next_status(pod: &Pod, around: &Surroundings<'_>) -> Status {
    let obstacle = lack_of_room(pod, around).or_else(|| limit_below_use(pod, around));
    let next =
        |container: &Container| next_container_status(pod, container, obstacle.as_ref(), around);
    let next_init = |container: &Container| match pod.status.of(&container.name) {
        _ if container.is_sidecar() => next(container),
        Some(done) => done.clone(),
        None => {
            let mut status = ContainerStatus::start(container, around.now);
            status.complete(around.now);
            ContainerStatus { ready: true, ..status }
        }
    };
    let succeeded = pod.wanted_state() == PodState::Succeeded;
    let mut status = Status {
        phase: if succeeded { "Succeeded" } else { "Running" }.into(),
        observed_generation: pod.metadata.generation,
        conditions: pod.status.conditions.clone(),
        init_container_statuses: pod.spec.init_containers.iter().map(next_init).collect(),
        container_statuses: pod.spec.containers.iter().map(next).collect(),
    };
    report_conditions(&mut status, obstacle, around.now);
    status
}

fn next_container_status(
    pod: &Pod,
    container: &Container,
    obstacle: Option<&Obstacle>,
    around: &Surroundings<'_>,
) -> ContainerStatus {
    let seen = pod.status.of(&container.name).cloned();
    let mut status = seen.unwrap_or_else(|| ContainerStatus::start(container, around.now));
    if obstacle.is_none_or(|obstacle| obstacle.condition != PENDING) {
        status.allocated_resources.clone_from(&container.resources.requests);
    }
    if obstacle.is_none() {
        status.resize(container, around.now);
    }
    status.run(around.used_by(container), around.now);
    if pod.wanted_state() == PodState::Succeeded {
        status.complete(around.now);
    }
    status.started = status.is_running();
    status.ready = status.is_running() && pod.wanted_state() == PodState::Ready;
    status
}

/// Only requests need room. A limit may be larger than the node.
fn lack_of_room(pod: &Pod, around: &Surroundings<'_>) -> Option<Obstacle> {
    if pod.lasting_containers().all(|it| *pod.allocation_of(it) == it.resources.requests) {
        return None;
    }
    let capacity = |resource| around.allocatable.get(resource).map_or(0, Amount::millis);
    let free = |resource| {
        let others = around.pods.values().filter(|it| it.metadata.uid != pod.metadata.uid);
        let taken = others.filter(|it| !it.has_ended()).map(|it| it.allocated(resource));
        capacity(resource) - taken.sum::<i128>()
    };
    let beyond = |room: &dyn Fn(&'static str) -> i128| {
        ["memory", "cpu"].into_iter().find(|it| pod.requested(it) > room(it).max(0))
    };
    let (reason, message) = match beyond(&capacity) {
        Some(resource) => ("Infeasible", format!("Node didn't have enough capacity: {resource}")),
        None => ("Deferred", format!("Node didn't have enough resource: {}", beyond(&free)?)),
    };
    Some(Obstacle { condition: PENDING, reason, message })
}

/// One such limit holds up the whole pod's resize.
fn limit_below_use(pod: &Pod, around: &Surroundings<'_>) -> Option<Obstacle> {
    let objection = pod
        .lasting_containers()
        .find_map(|it| pod.status.of(&it.name)?.objection(it, around.used_by(it)))?;
    let message = format!("cannot decrease memory limits: {objection}");
    Some(Obstacle { condition: IN_PROGRESS, reason: "Error", message })
}

fn report_conditions(status: &mut Status, obstacle: Option<Obstacle>, now: Timestamp) {
    let generation = status.observed_generation;
    let condition = |kind: &str, holds| Condition {
        kind: kind.into(),
        status: if holds { "True" } else { "False" }.into(),
        observed_generation: generation,
        last_transition_time: Some(now),
        ..Condition::default()
    };
    let mut containers = status.init_container_statuses.iter().chain(&status.container_statuses);
    let ready = containers.all(|it| it.ready);
    for (kind, holds) in [
        ("PodScheduled", true),
        ("Initialized", true),
        ("ContainersReady", ready),
        ("Ready", ready),
    ] {
        set(&mut status.conditions, condition(kind, holds));
    }

    // A resize that gets no room leaves an earlier one's error standing. One that gets room starts afresh.
    let stands = |old: &Condition| match (&*old.kind, obstacle.as_ref().map(|it| it.condition)) {
        (PENDING | IN_PROGRESS, Some(PENDING)) => true,
        (IN_PROGRESS, Some(IN_PROGRESS)) => old.observed_generation == generation,
        (PENDING | IN_PROGRESS, _) => false,
        _ => true,
    };
    status.conditions.retain(stands);
    if let Some(Obstacle { condition: kind, reason, message }) = obstacle {
        let new = Condition { reason: reason.into(), message, ..condition(kind, true) };
        set(&mut status.conditions, new);
    }
}

/// A condition keeps its time while its status and reason stay the same.
fn set(conditions: &mut Vec<Condition>, new: Condition) {
    match conditions.iter_mut().find(|old| old.kind == new.kind) {
        Some(old) if (&old.status, &old.reason) == (&new.status, &new.reason) => {
            *old = Condition { last_transition_time: old.last_transition_time, ..new };
        }
        Some(old) => *old = new,
        None => conditions.push(new),
    }
}

impl Surroundings<'_> {
    fn used_by(&self, container: &Container) -> i128 {
        self.memory_use.get(&container.name).copied().unwrap_or(0)
    }
}
