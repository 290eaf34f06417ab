//! The requests and limits in a workload's pod template, and the patch that changes them.

use kube::core::DynamicObject;
use scaling_core::resize::{Field, Key, Recommendation, Resource, Values};
use serde_json::{Value, json};

use crate::cluster::NAME;

/// Sidecars are under `initContainers`.
const LISTS: [&str; 2] = ["containers", "initContainers"];

#[derive(Clone, Debug, Default)]
pub(crate) struct Template {
    pub(super) uid: String,
    pub(super) generation: i64,
    resource_version: String,
    /// Each container's list and name, in the template's order.
    containers: Vec<(&'static str, String)>,
    pub(super) values: Values,
    /// The field managers other than us, each with a managed value that it owns, the latest last.
    other_writers: Vec<(String, Key)>,
}

impl Template {
    pub(super) fn read<'a>(
        workload: DynamicObject,
        managed: impl Iterator<Item = &'a Key>,
    ) -> Self {
        let (metadata, pod) = (workload.metadata, &workload.data["spec"]["template"]["spec"]);
        let mut template = Self {
            uid: metadata.uid.unwrap_or_default(),
            generation: metadata.generation.unwrap_or_default(),
            resource_version: metadata.resource_version.unwrap_or_default(),
            ..Self::default()
        };
        for list in LISTS {
            for container in pod[list].as_array().into_iter().flatten() {
                template.add(list, container);
            }
        }

        let paths: Vec<_> =
            managed.filter_map(|key| Some((key, template.managed_path(key)?))).collect();
        let mut entries = metadata.managed_fields.unwrap_or_default();
        entries.sort_by(|a, b| a.time.cmp(&b.time));
        for entry in entries {
            let manager = entry.manager.filter(|manager| manager != NAME);
            let Some((manager, fields)) = manager.zip(entry.fields_v1) else { continue };
            let owned = paths.iter().filter(|(_, path)| fields.0.pointer(path).is_some());
            template.other_writers.extend(owned.map(|&(key, _)| (manager.clone(), key.clone())));
        }
        template
    }

    /// Who last set a value that has to be corrected. Others may own values that are fine.
    pub(super) fn overwriter(&self, recommendation: &Recommendation<'_>) -> Option<&str> {
        let is_wrong = |key| !recommendation.fits(key, &self.values);
        self.other_writers.iter().rfind(|(_, key)| is_wrong(key)).map(|(name, _)| name.as_str())
    }

    pub(super) fn container_names(&self) -> impl Iterator<Item = &str> {
        self.containers.iter().map(|(_, name)| name.as_str())
    }

    pub(super) fn holds(&self, values: &Values) -> bool {
        values.iter().all(|(key, amount)| self.values.get(key) == Some(amount))
    }

    /// A strategic merge patch, conditional on the resource version. It lists the containers in the
    /// template's order, because the API server would reorder them to match the patch.
    pub(super) fn patch(&self, values: &Values) -> Value {
        let (resources, mut pod) = (json!(values), json!({}));
        for list in LISTS {
            let changed = self.containers.iter().filter(|(its_list, _)| *its_list == list);
            let changed: Vec<_> = changed
                .filter_map(|(_, name)| {
                    Some(json!({ "name": name, "resources": resources.get(name)? }))
                })
                .collect();
            if !changed.is_empty() {
                pod[list] = changed.into();
            }
        }
        json!({
            "metadata": { "resourceVersion": self.resource_version },
            "spec": { "template": { "spec": pod } },
        })
    }

    fn add(&mut self, list: &'static str, container: &Value) {
        let name = container["name"].as_str().unwrap_or_default();
        for field in [Field::Requests, Field::Limits] {
            for &resource in Resource::ALL {
                let text = container["resources"][field.as_str()][resource.as_str()].as_str();
                let amount = text.and_then(|text| text.parse().ok());
                self.values.extend(amount.map(|amount| (Key::new(name, field, resource), amount)));
            }
        }
        self.containers.push((list, name.into()));
    }

    /// Where `managedFields` records the owner of a value.
    fn managed_path(&self, key: &Key) -> Option<String> {
        let (list, name) = self.containers.iter().find(|(_, name)| *name == key.container)?;
        let (field, resource) = (key.field.as_str(), key.resource.as_str());
        Some(format!(
            r#"/f:spec/f:template/f:spec/f:{list}/k:{{"name":"{name}"}}/f:resources/f:{field}/f:{resource}"#
        ))
    }
}

#[cfg(test)]
mod tests {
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
            let entries = [entry("helm", "f:cpu", 12), entry("sidecar", "f:memory", 11)];
            let resources = json!({ "requests": { "cpu": cpu, "memory": memory } });
            let pod =
                json!({ "spec": { "containers": [{ "name": "a", "resources": resources }] } });
            let workload =
                json!({ "metadata": { "managedFields": entries }, "spec": { "template": pod } });
            let template =
                Template::read(serde_json::from_value(workload).unwrap(), policy.formulas.keys());
            assert_eq!(template.overwriter(&policy.recommend(&size, &template.values)), overwriter);
        }
    }
}
