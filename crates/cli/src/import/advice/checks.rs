//! Checks of a result against what else there is. Files and a cluster get the same ones.

use std::collections::BTreeSet;

use kube::api::ApiResource;
use proportional_scaler_api::scaler;
use serde_json::Value;

use super::stop::Stop;
use crate::{
    autoscaler::Autoscaler,
    import::{
        read::{container, inputs::Inputs, source::Origin, target::Target},
        tools::sizing::Setup,
    },
};

/// Whether a scaler or a resizer can be applied as it is.
pub(crate) fn result(origin: &Origin, result: &Autoscaler, inputs: &Inputs) {
    let (namespace, name, noun) = (result.namespace.as_deref(), &result.name, result.spec.noun());
    if namespace.is_none() {
        origin.warn(format_args!(
            "it names no namespace, so neither does its {noun}; set one with --namespace"
        ));
    }
    if let Some(Some(_)) = look_up(origin, inputs, &result.spec.api_resource(), namespace, name) {
        origin.warn(format_args!(
            "a {noun} called {name} already exists, and applying this one would overwrite it"
        ));
    }
    if let Some(scaler::Spec { target, .. }) = result.spec.scaler()
        && let Some(hpa) = inputs.hpa_of(namespace, &target.to_string())
    {
        origin.warn(format_args!(
            "HorizontalPodAutoscaler {hpa} also scales {target}, so the scaler will report \
             Conflict and write nothing; make the HPA its target"
        ));
    }
}

/// Returns the target, if it can be seen.
pub(crate) fn target(
    origin: &Origin,
    target: &Target,
    stop: &Stop,
    inputs: &Inputs,
) -> Option<Value> {
    let found =
        look_up(origin, inputs, &target.resource(), target.namespace.as_deref(), &target.name)?;
    if found.is_none() && inputs.cluster.is_some() {
        origin.warn(format_args!("its target {target} does not exist"));
    } else if found.is_none() && stop.is_sidecar() {
        // Files often hold a tool without its target, but a sidecar nearly always serves its own pod.
        origin.warn(format_args!(
            "its target {target} does not exist in the input, and is not the sidecar's own workload"
        ));
    }
    found
}

pub(crate) fn containers(origin: &Origin, setup: &Setup, workload: &Value) {
    let names: BTreeSet<_> = setup.formulas.keys().map(|key| key.container.as_str()).collect();
    for name in names.into_iter().filter(|name| container::named(workload, name).is_none()) {
        origin.warn(format_args!("its target {} has no container {name}", setup.target));
    }
}

/// `None` if it could not be looked for.
fn look_up(
    origin: &Origin,
    inputs: &Inputs,
    resource: &ApiResource,
    namespace: Option<&str>,
    name: &str,
) -> Option<Option<Value>> {
    let found = inputs.object(resource, namespace, name);
    found.inspect_err(|error| origin.warn(format_args!("not checked: {error:#}"))).ok()
}
