//! The reasons and messages of `Ready` that only a scaler has. None quotes a node figure, since a
//! changed message is written sooner than a changed figure.

use proportional_scaler_api::{
    Readiness,
    scaler::{BuiltInKind, TargetRef},
};
use scaling_core::NoNodes;

use crate::{
    observe::{Autoscaler, Owner},
    report::Ready,
};

pub(super) fn not_found(target: &TargetRef) -> Ready {
    Ready::not_found(target, "spec.scaleTargetRef")
}

pub(super) fn older_scaler(target: &TargetRef, older: &str) -> Ready {
    let message = format!(
        "the older ProportionalScaler {older} already scales {target}; delete or suspend one of \
         the two"
    );
    Ready::new(Readiness::Conflict, message)
}

pub(super) fn autoscaled(target: &TargetRef, hpa: &Autoscaler) -> Ready {
    let (kind, name) = match hpa.owner.as_deref().filter(|owner| is_scaled_object(owner)) {
        Some(owner) => (owner.kind.as_str(), &owner.name),
        None => ("HorizontalPodAutoscaler", &hpa.name),
    };
    let message =
        format!("{kind} {name} already scales {target}; {}", set_floor_instead(kind, name));
    Ready::new(Readiness::Conflict, message)
}

pub(super) fn owned(target: &TargetRef, owner: &Owner) -> Ready {
    let Owner { kind, name } = owner;
    let remedy = if is_scaled_object(owner) {
        set_floor_instead(kind, name)
    } else {
        format!("scale {kind}/{name} instead")
    };
    let message =
        format!("{target} is controlled by {kind}/{name}, which would undo any change; {remedy}");
    Ready::new(Readiness::Conflict, message)
}

pub(super) fn contested(target: &TargetRef, writer: Option<&str>, is_guarded: bool) -> Ready {
    let writer = writer.map_or("another writer".into(), |name| format!("{name:?}"));
    // Under the guard, the writer is a person or a controller, and not a manifest.
    let remedy =
        if is_guarded { "stop it" } else { "remove the count from its manifest or stop it" };
    let message = format!(
        "{writer} keeps overwriting the count of {target}; {remedy}. Corrections go on, at most \
         once a second"
    );
    Ready::new(Readiness::Contested, message)
}

pub(super) fn no_nodes(which: NoNodes) -> Ready {
    let message = match which {
        NoNodes::Counted => {
            "no node counts, so the replicas are kept; check spec.nodes against \
             status.excludedNodes, or set spec.nodes.allowEmpty if this is normal"
        }
        NoNodes::WithResource => {
            "no counted node has the resource that the formula needs, so the replicas are kept; check \
             its name against the nodes' allocatable, or set spec.nodes.allowEmpty if this is normal"
        }
        NoNodes::Placeable => {
            "no node is placeable, so the placement limit is off; check the selector and \
             tolerations of spec.placementLimit"
        }
    };
    Ready::new(Readiness::NoNodesCounted, message)
}

fn is_scaled_object(owner: &Owner) -> bool {
    owner.kind == BuiltInKind::ScaledObject.api_resource().kind
}

fn set_floor_instead(kind: &str, name: &str) -> String {
    format!(
        "to set its floor instead, leave out apiVersion and use scaleTargetRef: {{kind: {kind}, \
         name: {name}}}"
    )
}
