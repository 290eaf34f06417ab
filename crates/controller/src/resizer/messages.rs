//! The reasons and messages that only a resizer has.

use jiff::Timestamp;
use proportional_scaler_api::{
    Readiness,
    resizer::{Spec, TargetRef, WorkloadObject},
};
use scaling_core::resize::{Kill, Policy, Standing, UpdateMode, Values, Verdict, Workload, Write};

use super::{rights::Right, survey::Survey};
use crate::{
    observe::{Rule, Stale},
    report::Ready,
};

pub(super) fn not_found(target: &TargetRef) -> Ready {
    Ready::not_found(target, "spec.targetRef")
}

pub(super) fn missing_container(spec: &Spec, workload: &Workload) -> Option<Ready> {
    let names = Vec::from_iter(workload.containers.iter().map(|container| container.name.as_str()));
    let missing = spec.policy.missing_containers(&names).into_iter().next()?;
    let names = names.join(", ");
    let message = format!(
        "{} has no container {missing}, so nothing is resized; correct spec.containers (it has: {names})",
        spec.target
    );
    Some(Ready::new(Readiness::TargetNotFound, message))
}

pub(super) fn older_resizer(target: &TargetRef, older: &str) -> Ready {
    let message = format!(
        "the older ProportionalResizer {older} already resizes {target}; put all containers in one \
         of the two, and delete the other"
    );
    Ready::new(Readiness::Conflict, message)
}

pub(super) fn too_many_containers(target: &TargetRef) -> Ready {
    let limit = WorkloadObject::MOST_CONTAINERS;
    let message = format!("{target} has more than {limit} containers, which is a resizer's limit");
    Ready::new(Readiness::TargetNotScalable, message)
}

pub(super) fn name_of(writer: Option<&str>) -> String {
    writer.map_or("another writer".into(), |name| format!("{name:?}"))
}

pub(super) fn contested(target: &TargetRef, writer: Option<&str>, is_guarded: bool) -> Ready {
    // Under the guard, the writer is a person or a controller, and not a manifest.
    let remedy = if is_guarded { "stop it" } else { "remove them from its manifest or stop it" };
    let message = format!(
        "{} keeps overwriting the requests or limits of {target}; {remedy}. Corrections go on once \
         an hour, and sooner if it sets something new. Any edit of this resizer's spec ends the wait",
        name_of(writer)
    );
    Ready::new(Readiness::Contested, message)
}

fn blocked(why: String) -> Ready {
    Ready::new(Readiness::ResizeBlocked, why)
}

/// Pods that are missing matter more than the size, so the block must not hide them.
pub(super) fn blocked_beside(why: String, shortfall: Option<&Ready>) -> Ready {
    blocked(match shortfall {
        Some(shortfall) => format!("{why}. {}", shortfall.message),
        None => why,
    })
}

pub(super) fn no_rules<R: Rule>(stale: &Stale) -> String {
    format!("{}s cannot be seen, so a size may break one: {}", R::resource().kind, stale.message)
}

pub(super) fn too_many_rules<R: Rule>(left_out: usize) -> String {
    let kind = R::resource().kind;
    format!("The namespace has too many {kind}s, so the last {left_out} by name are not applied")
}

pub(super) fn no_pods(stale: &Stale) -> String {
    format!(
        "Pods cannot be seen, so an OOM kill goes unnoticed, and a resize that stalls is not taken back: {}",
        stale.message
    )
}

pub(super) fn no_nodes() -> Ready {
    let message = "no node counts, so nothing shrinks; check spec.nodes, or set \
                   spec.nodes.allowEmpty if this is normal";
    Ready::new(Readiness::NoNodesCounted, message)
}

/// Each value of a write, old and new.
pub(super) fn summary(write: &Write, policy: &Policy, before: &Workload) -> String {
    if write.hands_over().is_some() {
        let values = policy.current(before, Timestamp::MIN);
        return format!("{} to the template", policy.list(&values));
    }
    let set = write.values().iter().map(|(key, new)| {
        let from = before.effective(key).map(|old| format!(" from {old}"));
        format!("{}{} to {new}", policy.label(key), from.unwrap_or_default())
    });
    let removed = write.removals().iter().map(|key| format!("{} removed", policy.label(key)));
    set.chain(removed).collect::<Vec<_>>().join(", ")
}

pub(super) fn not_in_place(why: &str) -> String {
    format!("Pods are not resized in place, as {why}")
}

pub(super) fn lacks(right: Right, namespace: &str, spec: &Spec) -> String {
    let (target, entry) = (&spec.target, chart_entry(namespace, spec));
    match right {
        Right::PatchWorkload => format!("the operator may not patch {target}; {entry}"),
        Right::ResizePods => format!("the operator may not patch pods/resize; {entry}"),
        Right::Ask => "the operator may not create selfsubjectaccessreviews, with which it checks \
                       its rights"
            .into(),
    }
}

pub(super) fn chart_entry(namespace: &str, spec: &Spec) -> String {
    let (kind, name) = (spec.target.kind.as_str(), &spec.target.name);
    let more = match spec.policy.update_mode {
        UpdateMode::Rollout => "",
        UpdateMode::InPlaceOrRollout => ", inPlace: true",
    };
    format!(
        "with the chart, add {{namespace: {namespace}, kind: {kind}, name: {name}{more}}} to \
         rbac.resizeWorkloads"
    )
}

/// For amounts that new pods get although nothing that is at work asks for them.
pub(super) fn still_given(policy: &Policy, values: &Values) -> String {
    format!(
        "New pods still get {} in place of the template's; to end that, change the value there or \
         delete this resizer",
        policy.list(values)
    )
}

pub(super) fn oom_killed(pod: &str, kill: &Kill, verdict: Verdict) -> String {
    let (container, limit) = (&kill.key.container, kill.limit);
    format!("container {container} of pod {pod} was OOM-killed at a limit of {limit}: {verdict}")
}

pub(super) fn out_of_room(pods: &str) -> Ready {
    blocked(format!(
        "there is no room on the node for {pods} to grow, so the old size stays there; make room, or \
         give the formula a max that fits"
    ))
}

/// A sentence for each reason for which pods stay at another size.
pub(super) fn pods_behind(survey: &Survey) -> impl Iterator<Item = String> {
    let lacking = survey.name(|it| matches!(it, Standing::Lacks(_)));
    let using = survey.name(|it| matches!(it, Standing::InUse(_)));
    let keeping = survey.name(|it| matches!(it, Standing::Larger | Standing::Outgrown));
    let sentences = [
        lacking.map(|pods| format!("Waiting for room on the node of {pods}")),
        using.map(|pods| format!("The old memory limit stays on {pods} until less is in use")),
        keeping.map(|pods| format!("Only a replacement can give this size to {pods}")),
    ];
    sentences.into_iter().flatten()
}
