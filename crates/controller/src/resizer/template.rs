//! What we keep of a workload that we have read, and the patch that changes its pod template.

use kube::core::Selector;
use proportional_scaler_api::resizer::{Manager, WorkloadKind, WorkloadObject};
use scaling_core::resize::{Key, Recommendation, Role, Values, Workload, Write};
use serde_json::{Value, json};

use crate::{cluster::NAME, observe::Record};

/// Older writers are of no interest, and a workload can have thousands.
const LATEST_WRITERS: usize = 8;
const ROLLOUT: &str = "autoscaling.proportional.dev/rollout";

#[derive(Clone, Debug)]
pub(crate) struct Template {
    /// Without the LimitRanges and quotas.
    pub(super) workload: Workload,
    pub(super) generation: i64,
    resource_version: String,
    /// The label selector of its pods.
    pub(super) selector: String,
    /// The field managers other than us, the latest first.
    other_writers: Vec<Manager>,
}

impl Template {
    pub(super) fn read(object: &WorkloadObject, kind: WorkloadKind) -> Self {
        let others = object.managers().into_iter().rev().filter(|manager| manager.name != NAME);
        Self {
            workload: object.workload(kind),
            generation: object.generation(),
            resource_version: object.resource_version().into(),
            selector: Selector::try_from(object.selector().clone()).unwrap_or_default().to_string(),
            other_writers: others.take(LATEST_WRITERS).collect(),
        }
    }

    /// Whether the watch's record is of this very template.
    pub(super) fn is_shown_by(&self, record: &Record) -> bool {
        (&*self.workload.uid, self.generation) == (&*record.count.uid, record.generation)
    }

    /// Who last set a value that has to be corrected. Others may own values that are fine.
    pub(super) fn overwriter(&self, recommendation: &Recommendation<'_>) -> Option<&str> {
        let is_wrong = |key: &Key| recommendation.misfits(key);
        let writer = self.other_writers.iter().find(|writer| writer.values.iter().any(is_wrong));
        writer.map(|writer| writer.name.as_str())
    }

    /// Who has written since `earlier`. This names the writer that removed a value, which has no owner.
    pub(super) fn writer_since(&self, earlier: &Self) -> Option<&str> {
        let writer = self.other_writers.iter().find(|it| !earlier.other_writers.contains(it));
        writer.map(|writer| writer.name.as_str())
    }

    pub(super) fn holds(&self, write: &Write) -> bool {
        let mut written = self.workload.values.clone();
        write.apply_to(&mut written);
        written == self.workload.values
    }

    /// A strategic merge patch, conditional on the resource version.
    pub(super) fn patch(&self, values: &Values, write: &Write) -> Value {
        let mut template = json!({ "spec": self.patch_of_a_pod(values, write.removals()) });
        // Pods that were given another size in place are not replaced unless something changes.
        if self.holds(write) {
            template["metadata"]["annotations"][ROLLOUT] = self.generation.to_string().into();
        }
        json!({
            "metadata": { "resourceVersion": self.resource_version },
            "spec": { "template": template },
        })
    }

    /// It lists the containers in the template's order, because the API server would reorder them to
    /// match the patch.
    pub(super) fn patch_of_a_pod(&self, values: &Values, removals: &[Key]) -> Value {
        let (mut resources, mut pod) = (json!(values), json!({}));
        for key in removals {
            resources[&key.container][key.field.as_str()][key.resource.as_str()] = Value::Null;
        }
        for (list, has_apps) in [("containers", true), ("initContainers", false)] {
            let changed: Vec<_> = (self.workload.containers.iter())
                .filter(|container| (container.role == Role::App) == has_apps)
                .filter_map(|it| {
                    Some(json!({ "name": it.name, "resources": resources.get(&it.name)? }))
                })
                .collect();
            if !changed.is_empty() {
                pod[list] = changed.into();
            }
        }
        pod
    }
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;
    use proportional_scaler_api::resizer::Spec;
    use scaling_core::ClusterSize;

    use super::*;

    #[test]
    fn the_overwriter_is_the_latest_owner_of_a_value_that_does_not_fit() {
        let wanted = json!({ "cpu": { "base": "100m" }, "memory": { "base": "100Mi" } });
        let containers = json!([{ "name": "a", "requests": wanted }]);
        let spec = json!({ "targetRef": { "name": "a" }, "containers": containers });
        let (policy, size) = (Spec::parse(spec).unwrap().policy, ClusterSize::new(1, 1));
        let entry = |manager, resource: &str, hour| {
            let container = json!({ "f:resources": { "f:requests": { resource: {} } } });
            let pod = json!({ "f:spec": { "f:containers": { r#"k:{"name":"a"}"#: container } } });
            let time = format!("2027-01-04T{hour}:00:00Z");
            json!({ "manager": manager, "time": time, "fieldsV1": { "f:spec": { "f:template": pod } } })
        };
        for (cpu, memory, overwriter) in
            [("100m", "1Mi", Some("sidecar")), ("1", "1Mi", Some("helm")), ("100m", "100Mi", None)]
        {
            let entries = [
                entry("unrelated", "f:ephemeral-storage", 13),
                entry("helm", "f:cpu", 12),
                entry("sidecar", "f:memory", 11),
            ];
            let resources = json!({ "requests": { "cpu": cpu, "memory": memory } });
            let pod =
                json!({ "spec": { "containers": [{ "name": "a", "resources": resources }] } });
            let workload =
                json!({ "metadata": { "managedFields": entries }, "spec": { "template": pod } });
            let object = serde_json::from_value(workload).unwrap();
            let template = Template::read(&object, WorkloadKind::Deployment);
            let recommendation = policy.recommend(&size, &template.workload, Timestamp::UNIX_EPOCH);
            assert_eq!(template.overwriter(&recommendation), overwriter);
        }
    }
}
