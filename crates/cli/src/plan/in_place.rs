//! What a cluster says about resizing a target's pods in place.

use std::collections::BTreeSet;

use k8s_openapi::api::core::v1 as core;
use kube::{
    api::ApiResource,
    core::{GroupVersionKind, Selector},
};
use proportional_scaler_api::resizer::{self, PodSpec, WorkloadObject};
use scaling_core::resize::{Pod, Policy};
use serde::Deserialize;
use serde_json::Value;

use crate::live::Cluster;

const POLICY_GROUP: &str = "admissionregistration.k8s.io";
const POLICY_VERSIONS: [&str; 2] = ["v1", "v1beta1"];

#[derive(Clone, Deserialize)]
struct PodObject {
    spec: PodSpec,
}

/// Whether the chart's admission policy that sizes new pods is installed.
pub(super) fn has_policy(cluster: &Cluster) -> anyhow::Result<bool> {
    for version in POLICY_VERSIONS {
        let kind = GroupVersionKind::gvk(POLICY_GROUP, version, "MutatingAdmissionPolicy");
        if cluster.all(&ApiResource::from_gvk(&kind), None)?.iter().any(sizes_new_pods) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// One of each kind among a workload's pods.
pub(super) fn pods(
    cluster: &Cluster,
    namespace: &str,
    workload: &WorkloadObject,
    policy: &Policy,
) -> anyhow::Result<BTreeSet<Pod>> {
    let selector = Selector::try_from(workload.selector().clone())?;
    let named = policy.containers();
    let mut pods = BTreeSet::new();
    let resource = ApiResource::erase::<core::Pod>(&());
    cluster.select(&resource, Some(namespace), &selector, |pod: PodObject| {
        pods.insert(Pod::new(&pod.spec.workload(), &named));
    })?;
    Ok(pods)
}

fn sizes_new_pods(policy: &Value) -> bool {
    let rules = policy["spec"]["matchConstraints"]["resourceRules"].as_array();
    policy["spec"]["paramKind"]["kind"] == resizer::api_resource().kind
        && rules.into_iter().flatten().any(|rule| rule["resources"][0] == "pods")
}
