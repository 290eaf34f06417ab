//! What about a target keeps a right count from giving the right pods.

use proportional_scaler_api::{
    Readiness,
    scaler::{Kind, Spec},
};

use crate::{observe::Dormancy, report::Ready, target::Facts};

/// A formula in which the target's own pods call for more of themselves.
pub(super) fn runaway(spec: &Spec, facts: &Facts) -> Option<Ready> {
    // A custom kind's replicas need not be pods: machines may well follow the pods that wait for them.
    let Kind::BuiltIn(kind) = spec.target.kind else { return None };
    let record = facts.record.as_ref().filter(|_| !spec.inputs.is_empty())?;
    let verdict = match record.template.pod_labels(&kind.api_resource().kind) {
        Some(labels) => spec.check_own_pods(|key| labels.get(key).copied()),
        None => spec.check_unknown_pods(),
    };
    verdict.err().map(|error| Ready::invalid(&error))
}

/// A floor above 0 that its HPA or ScaledObject does not act on.
pub(super) fn ignored_floor(
    spec: &Spec,
    facts: &Facts,
    floor: u32,
    is_pinned: bool,
) -> Option<Ready> {
    let cause = match facts.record.as_ref()?.dormancy.filter(|_| floor > 0)? {
        Dormancy::TargetAtZero => {
            "its workload has 0 replicas, which turns an HPA off; scale that workload to 1"
        }
        Dormancy::TargetUnreadable => {
            "it cannot read its workload; `kubectl describe` on it tells why"
        }
        Dormancy::Paused => {
            "it is paused; remove its annotations autoscaling.keda.sh/paused and \
             autoscaling.keda.sh/paused-replicas"
        }
        Dormancy::Idle if is_pinned => "no trigger is active; remove its idleReplicaCount",
        Dormancy::Idle => return None,
    };
    let message = format!("the floor of {} has no effect while {cause}", spec.target);
    Some(Ready::new(Readiness::FloorIgnored, message))
}

/// Why draining the nodes that are cordoned under a placement limit cannot end, and what to do. No count
/// would help: a lower one could cost a pod that serves.
pub(super) fn stuck_drain(facts: &Facts) -> Option<&'static str> {
    let record = facts.record.as_ref().filter(|_| facts.size.totals.cordoned > 0)?;
    if record.template.tolerates_cordon {
        return Some(
            "the pods tolerate node.kubernetes.io/unschedulable, so a drain can put them back on \
             cordoned nodes: narrow their tolerations",
        );
    }
    facts.pods().filter(|pods| pods.is_rolling_out && pods.available < record.count.replicas())?;
    Some(
        "no replica is dropped during a rollout, so if a drain waits, uncordon the nodes, let the \
         rollout finish (pods that need a node each need maxSurge: 0 and maxUnavailable: 1), and drain \
         again",
    )
}
