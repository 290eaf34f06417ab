//! How a target's pods are doing, from its status and from the pods themselves.

use proportional_scaler_api::{Readiness, resizer::WorkloadKind};
use scaling_core::resize::{self, Obstacle};

use crate::{
    observe::{PodStates, Pods},
    report::Ready,
};

pub(super) struct Rollout<'a> {
    pub(super) status: &'a Pods,
    /// `None` if the pods cannot be seen.
    states: Option<&'a PodStates>,
    /// Without a rollout's surge.
    wanted: u32,
    /// The pods that it has, apart from those that `wanted` leaves out.
    existing: u32,
    /// What the scheduler says of a pod that it has no node for.
    rejection: Option<String>,
    /// The pods that should be available, a rollout's surge included.
    pub(super) expected: u32,
}

impl<'a> Rollout<'a> {
    pub(super) fn new(
        kind: WorkloadKind,
        replicas: u32,
        status: &'a Pods,
        states: Option<&'a PodStates>,
    ) -> Self {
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
        let rejection =
            states.and_then(|states| states.rejection.as_ref()).map(|(pod, message)| {
                if kind == WorkloadKind::StatefulSet {
                    format!("{message}; a StatefulSet may not replace {pod} until you delete it")
                } else {
                    message.to_string()
                }
            });
        Self { status, states, wanted, existing, rejection, expected }
    }

    pub(super) fn unschedulable(&self) -> Option<Ready> {
        let (available, cause) = (self.status.available, self.rejection.as_ref()?);
        let expected = self.expected;
        let message =
            format!("{available} of {expected} pods are available: one has no node ({cause})");
        Some(Ready::new(Readiness::PodsUnavailable, message))
    }

    /// `None` while the status is still about an earlier template.
    pub(super) fn pods(&self) -> Option<resize::Pods<'_>> {
        let Self { status, states, wanted, .. } = *self;
        let is_missing = states.is_some() && self.existing < wanted;
        let obstacle = (status.failure.as_deref().map(Obstacle::Refused))
            .or(self.rejection.as_deref().map(Obstacle::Unschedulable))
            .or(is_missing.then_some(Obstacle::Missing));
        // A ready pod is not yet available during minReadySeconds, or while the status lags.
        let are_changing = states.is_none_or(|it| it.changing > 0 || it.ready > status.available);
        let pods = resize::Pods { wanted, available: status.available, are_changing, obstacle };
        (!status.is_outdated).then_some(pods)
    }
}
