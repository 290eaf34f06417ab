//! The reasons and messages of `Ready` that only a resizer has.

use proportional_scaler_api::{
    Readiness,
    resizer::{Spec, TargetRef},
};

use super::template::Template;
use crate::report::Ready;

pub(super) fn not_found(target: &TargetRef) -> Ready {
    Ready::not_found(target, "spec.targetRef")
}

pub(super) fn missing_container(spec: &Spec, template: &Template) -> Option<Ready> {
    let mut wanted = spec.policy.formulas.keys().map(|key| &key.container);
    let missing = wanted.find(|&wanted| template.container_names().all(|name| name != wanted))?;
    let names = template.container_names().collect::<Vec<_>>().join(", ");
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

pub(super) fn contested(target: &TargetRef, writer: Option<&str>) -> Ready {
    let writer = writer.map_or("another writer".into(), |name| format!("{name:?}"));
    let message = format!(
        "{writer} keeps overwriting the requests or limits of {target}; remove them from its \
         manifest or stop it. Corrections go on, at most once an hour"
    );
    Ready::new(Readiness::Contested, message)
}

pub(super) fn no_nodes() -> Ready {
    let message = "no node counts, so nothing shrinks; check spec.nodes, or set \
                   spec.nodes.allowEmpty if this is normal";
    Ready::new(Readiness::NoNodesCounted, message)
}
