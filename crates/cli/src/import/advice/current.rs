//! Whether a resizer would leave its target as it is now. Only a cluster can tell.

use anyhow::Context;
use jiff::Timestamp;
use k8s_openapi::api::core::v1::{Node, Pod};
use kube::api::ApiResource;
use proportional_scaler_api::NodeObject;
use scaling_core::{
    Census, ClusterSize, NodeFilter, Quantity,
    resize::{Key, Values},
};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    import::{
        read::{container::containers, inputs::Inputs, json::text, source::Origin},
        tools::sizing::{self, PODS, Setup, Term},
    },
    live::Cluster,
};

pub(crate) struct Current<'a> {
    inputs: &'a Inputs,
    /// Counted when it is first needed.
    size: Option<ClusterSize>,
}

#[derive(Deserialize)]
struct PodPhase {
    #[serde(default)]
    status: Value,
}

impl<'a> Current<'a> {
    pub(crate) fn new(inputs: &'a Inputs) -> Self {
        Self { inputs, size: None }
    }

    /// Returns the `name` and `resources` that each container should have after the cut-over (null if
    /// unknown), and whether they differ from what it has now. `is_rollout` says that stopping the old
    /// tool restarts the target anyway, so a value that is too low can be raised in the same rollout.
    pub(crate) fn resources_to_keep(
        &mut self,
        origin: &Origin,
        setup: &Setup,
        is_rollout: bool,
    ) -> (Value, bool) {
        let Some(cluster) = &self.inputs.cluster else {
            if let Some(tolerance) = &setup.tolerance {
                origin.warn(format_args!(
                    "{tolerance} can leave a value below its formula, and the resizer raises such \
                     a value at once; --live checks for that"
                ));
            }
            return (Value::Null, false);
        };
        self.compare(cluster, origin, setup, is_rollout).unwrap_or_else(|error| {
            origin.warn(format_args!(
                "not checked whether the resizer would resize at once: {error:#}"
            ));
            (Value::Null, false)
        })
    }

    fn compare(
        &mut self,
        cluster: &Cluster,
        origin: &Origin,
        setup: &Setup,
        is_rollout: bool,
    ) -> anyhow::Result<(Value, bool)> {
        let Setup { target, formulas, .. } = setup;
        let workload =
            self.inputs.live(&target.resource(), target.namespace.as_deref(), &target.name);
        let Some(workload) = workload.transpose()?.flatten() else {
            return Ok((Value::Null, false));
        };
        let size =
            self.size(cluster, formulas.values().any(|formula| formula.reads(Term::Pods)))?;
        let policy = sizing::policy(formulas)?;
        let amounts = policy.recommend(size, &Values::default());
        let (recommended, most) = (amounts.recommended(), amounts.most());

        let (mut keep, mut raise) = (Vec::<Value>::new(), false);
        for (key, needed) in amounts.needed().iter() {
            let Key { container, field, resource } = key;
            if keep.last().is_none_or(|last| last["name"] != **container) {
                let (_, spec) = (containers(&workload)
                    .find(|(_, spec)| spec["name"] == **container))
                .with_context(|| format!("{target} has no container {container}"))?;
                keep.push(json!({"name": container, "resources": spec["resources"]}));
            }
            let last = keep.len() - 1;
            let value = &mut keep[last]["resources"][field.as_str()][resource.as_str()];
            let name = format!("{container}'s {}.{}", field.as_str(), resource.as_str());
            let (new, shown) = (recommended[key], text(value).unwrap_or("absent").to_owned());
            match shown.parse::<Quantity>() {
                Ok(now) if now > most[key] => origin.warn(format_args!(
                    "{name} is {shown}, so the resizer will lower it to {new}: after a day, or at \
                     once if it is above max"
                )),
                Ok(now) if now >= *needed => {}
                _ if is_rollout => {
                    origin.warn(format_args!(
                        "{name} is {shown} where {needed} is needed, so the steps raise it to {new} \
                         in the rollout that removes the sidecar"
                    ));
                    (*value, raise) = (new.to_string().into(), true);
                }
                _ => origin.warn(format_args!(
                    "{name} is {shown} where {needed} is needed, so the resizer will raise it to \
                     {new} at once, which is a rollout"
                )),
            }
        }
        Ok((keep.into(), raise))
    }

    fn size(&mut self, cluster: &Cluster, with_pods: bool) -> anyhow::Result<&ClusterSize> {
        let size = match &mut self.size {
            Some(size) => size,
            uncounted => uncounted.insert(count_nodes(cluster)?),
        };
        if with_pods && !size.inputs.contains_key(PODS) {
            let mut pods = 0;
            cluster.list(&ApiResource::erase::<Pod>(&()), None, |pod: PodPhase| {
                pods +=
                    u64::from(!matches!(text(&pod.status["phase"]), Some("Succeeded" | "Failed")));
            })?;
            size.inputs.insert(PODS.into(), pods);
        }
        Ok(size)
    }
}

fn count_nodes(cluster: &Cluster) -> anyhow::Result<ClusterSize> {
    let mut census = Census::default();
    let every_node = NodeFilter { include_unschedulable: true, ..NodeFilter::default() };
    cluster.list(&ApiResource::erase::<Node>(&()), None, |object: NodeObject| {
        census.put(&object.name, object.node, Timestamp::UNIX_EPOCH);
    })?;
    Ok(census.count(&every_node).size().clone())
}
