//! The reasons and messages of `Ready` that only a resizer has.

use proportional_scaler_api::{
    Readiness,
    resizer::{Spec, TargetRef, WorkloadObject},
};
use scaling_core::resize::Workload;

use crate::{observe::Stale, report::Ready};

pub(super) fn not_found(target: &TargetRef) -> Ready {
    Ready::not_found(target, "spec.targetRef")
}

pub(super) fn missing_container(spec: &Spec, workload: &Workload) -> Option<Ready> {
    let mut wanted = spec.policy.formulas.keys().map(|key| &key.container);
    let names = || workload.containers.iter().map(|container| container.name.as_str());
    let missing = wanted.find(|&wanted| names().all(|name| name != wanted))?;
    let names = names().collect::<Vec<_>>().join(", ");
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

pub(super) fn blocked(why: String) -> Ready {
    Ready::new(Readiness::ResizeBlocked, why)
}

pub(super) fn no_limit_ranges(stale: &Stale) -> String {
    format!("LimitRanges cannot be seen, so a size may break one: {}", stale.message)
}

pub(super) fn too_many_limit_ranges(left_out: usize) -> String {
    format!(
        "The namespace has too many LimitRanges, so the last {left_out} by name are not applied"
    )
}

pub(super) fn no_pods(stale: &Stale) -> String {
    format!("Pods cannot be seen, so a resize that stalls is not taken back: {}", stale.message)
}

pub(super) fn no_nodes() -> Ready {
    let message = "no node counts, so nothing shrinks; check spec.nodes, or set \
                   spec.nodes.allowEmpty if this is normal";
    Ready::new(Readiness::NoNodesCounted, message)
}
