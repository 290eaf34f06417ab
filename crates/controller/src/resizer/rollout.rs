//! How a target's pods are doing, from its status and from the pods themselves.

use proportional_scaler_api::{Readiness, resizer::WorkloadKind};
use scaling_core::resize::{self, Obstacle};

use crate::{
    observe::{PodStates, Pods},
    report::Ready,
};

pub(super) struct Rollout<'a> {
    /// Whether a person has to delete a pod that is in a crash loop.
    needs_deleting: bool,
    pub(super) status: &'a Pods,
    /// `None` if the pods cannot be seen.
    states: Option<&'a PodStates>,
    /// Without a rollout's surge.
    pub(super) wanted: u32,
    /// The pods that it has, apart from those that `wanted` leaves out.
    existing: u32,
    /// What the scheduler says of a pod that it has no node for.
    rejection: Option<String>,
    /// The pods that should be available, a rollout's surge included.
    pub(super) expected: u32,
}

/// What the operator can do for a pod that cannot run.
#[derive(Clone, Copy)]
pub(super) struct Help {
    pub(super) resizes: bool,
    pub(super) evicts: bool,
}

impl<'a> Rollout<'a> {
    pub(super) fn new(
        kind: WorkloadKind,
        replicas: u32,
        status: &'a Pods,
        states: Option<&'a PodStates>,
        help: Help,
    ) -> Self {
        let needs_deleting = kind == WorkloadKind::StatefulSet && !help.evicts;
        let (live, stranded) = states.map_or((0, 0), |states| {
            (states.ready + states.changing + states.unschedulable, states.stranded)
        });
        let (wanted, expected, existing) = if kind == WorkloadKind::DaemonSet {
            // A DaemonSet that tolerates every taint also wants a pod on each node that is down.
            let possible = status.expected.min(status.expected.saturating_sub(stranded).max(live));
            (possible, possible, live)
        } else {
            (replicas, status.expected, live + stranded)
        };
        let rejection = states.and_then(|states| states.rejection.as_ref());
        let rejection = rejection.map(|(pod, message)| {
            format!("{message}{}", advice(needs_deleting && !help.resizes, pod))
        });
        Self { needs_deleting, status, states, wanted, existing, rejection, expected }
    }

    pub(super) fn is_missing_pods(&self) -> bool {
        self.existing < self.wanted
    }

    /// A pod that the scheduler has no node for.
    pub(super) fn unplaced(&self) -> Option<&str> {
        self.states?.rejection.as_ref().map(|(pod, _)| &**pod)
    }

    /// Says so if a pod is unavailable as it keeps being OOM-killed.
    pub(super) fn crash_loop(&self) -> Option<Ready> {
        let groups = self.states?.groups.iter();
        let mut looping = groups
            .filter_map(|(pod, members)| pod.crash_loops.keys().next().zip(members.keys().next()));
        let (key, pod) = looping.next().filter(|_| self.status.available < self.expected)?;
        let (container, advice) = (&key.container, advice(self.needs_deleting, pod));
        Some(self.unavailable(&format!(
            "container {container} of pod {pod} keeps being OOM-killed{advice}"
        )))
    }

    /// What else the pods say of why one is unavailable.
    pub(super) fn trouble(&self) -> Option<Ready> {
        let no_node = self.rejection.as_ref().map(|cause| format!("one has no node ({cause})"));
        let waiting =
            || self.states?.trouble.as_ref().map(|(pod, why)| format!("pod {pod} is in {why}"));
        Some(self.unavailable(&no_node.or_else(waiting)?))
    }

    /// `None` while the status is still about an earlier template.
    pub(super) fn pods(&self) -> Option<resize::Pods<'_>> {
        let Self { status, states, wanted, .. } = *self;
        let is_missing = states.is_some() && self.is_missing_pods();
        let obstacle = (status.failure.as_deref().map(Obstacle::Refused))
            .or(self.rejection.as_deref().map(Obstacle::Unschedulable))
            .or(is_missing.then_some(Obstacle::Missing));
        // A ready pod is not yet available during minReadySeconds, or while the status lags.
        let are_changing = states.is_none_or(|it| it.changing > 0 || it.ready > status.available);
        let pods = resize::Pods { wanted, available: status.available, are_changing, obstacle };
        (!status.is_outdated).then_some(pods)
    }

    fn unavailable(&self, cause: &str) -> Ready {
        let (available, expected) = (self.status.available, self.expected);
        let message = format!("{available} of {expected} pods are available: {cause}");
        Ready::new(Readiness::PodsUnavailable, message)
    }
}

fn advice(needs_deleting: bool, pod: &str) -> String {
    let advice = format!("; a StatefulSet may not replace {pod} until you delete it");
    if needs_deleting { advice } else { String::new() }
}
