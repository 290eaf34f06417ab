//! The little that we keep of a workload, an HPA or a ScaledObject.

use std::sync::Arc;

use kube::core::ApiResource;
use proportional_scaler_api::{CappedList, identity, scaler::CountSpec};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::value::RawValue;

use super::template::Template;
use crate::cluster::{NAME, Versioned, one_line};

/// The reasons of a Deployment's `Progressing` condition while a new template is rolled out.
const ROLLING_OUT: [&str; 3] = ["NewReplicaSetCreated", "FoundNewReplicaSet", "ReplicaSetUpdated"];
/// Of owners and of conditions. An object has a few.
const MAX_ITEMS: usize = 64;
/// A kind, a group and a name. An HPA may name a longer target, but none can exist.
const MAX_IDENTITY_LENGTH: usize = 63 + 2 * 254;

/// One object in the cluster.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ObjectKey(Arc<str>);

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Record {
    pub(crate) count: Count,
    /// Changes whenever `count` does, and with each relist. It reveals a count that went from 3 to 5 and
    /// back to 3 between two looks.
    pub(crate) count_version: u64,
    pub(crate) generation: i64,
    /// The controlling owner.
    pub(crate) owner: Option<Box<Owner>>,
    /// `None` for a kind with no pods of its own, and until its controller has written a status.
    pub(crate) pods: Option<Pods>,
    /// For an HPA, the workload that it scales.
    pub(crate) scales: Option<ObjectKey>,
    pub(crate) ours: OwnedFields,
    pub(crate) template: Template,
    pub(crate) dormancy: Option<Dormancy>,
}

/// Why an HPA or a ScaledObject does not keep its workload at its floor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Dormancy {
    /// An HPA leaves a workload alone that someone has set to 0.
    TargetAtZero,
    TargetUnreadable,
    Paused,
    /// No trigger is active, so KEDA keeps the workload at its `idleReplicaCount`.
    Idle,
}

/// Which entries our field manager has in an object's `managedFields`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct OwnedFields {
    pub(crate) through_scale: bool,
    pub(crate) directly: bool,
}

/// A target's replica count, with the UID that tells a recreated target from the old one.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Count {
    pub(crate) uid: Arc<str>,
    pub(crate) spec: CountSpec,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Owner {
    pub(crate) kind: String,
    pub(crate) name: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Pods {
    pub(crate) available: u32,
    /// How many its controller wants just now: in a rollout, the surge pods too.
    pub(crate) expected: u32,
    pub(crate) is_rolling_out: bool,
    /// Whether its controller has yet to see the latest change of the spec.
    pub(crate) is_outdated: bool,
    /// Why the workload's controller cannot create a pod.
    pub(crate) failure: Option<Box<str>>,
}

/// An object as the watch brings it.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Workload {
    metadata: Metadata,
    spec: Spec,
    status: Status,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    name: String,
    namespace: String,
    uid: String,
    generation: i64,
    resource_version: Option<String>,
    owner_references: CappedList<Reference, MAX_ITEMS>,
    annotations: Option<Annotations>,
    managed_fields: Vec<ManagedFields>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct ManagedFields {
    manager: Box<str>,
    subresource: Box<str>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct Annotations {
    #[serde(rename = "autoscaling.keda.sh/paused")]
    paused: Option<String>,
    #[serde(rename = "autoscaling.keda.sh/paused-replicas")]
    paused_replicas: Option<IgnoredAny>,
}

/// It is read twice from its text, because `flatten` would copy each field at many times its size.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "Box<RawValue>")]
struct Spec {
    counts: CountSpec,
    scaled: Scaled,
}

/// What the counts are counts of.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Scaled {
    scale_target_ref: Option<Reference>,
    template: Template,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Reference {
    api_version: Option<String>,
    kind: String,
    name: String,
    controller: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    observed_generation: i64,
    replicas: u32,
    updated_replicas: u32,
    available_replicas: u32,
    unavailable_replicas: u32,
    desired_number_scheduled: u32,
    updated_number_scheduled: u32,
    number_available: u32,
    current_revision: String,
    update_revision: String,
    conditions: CappedList<Condition, MAX_ITEMS>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct Condition {
    r#type: String,
    status: String,
    reason: String,
    message: String,
}

impl ObjectKey {
    /// `identity` is a target's [`identity`].
    pub(crate) fn new(namespace: &str, identity: &str) -> Self {
        Self(format!("{namespace}/{identity}").into())
    }

    pub(super) fn name(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or_default()
    }
}

impl Count {
    pub(crate) fn replicas(&self) -> u32 {
        self.spec.replicas()
    }

    /// Whether a write that expects one would succeed on the other. Their ranges may differ.
    pub(crate) fn matches(&self, other: &Self) -> bool {
        (&self.uid, self.spec.stored()) == (&other.uid, other.spec.stored())
    }
}

impl Versioned for Workload {
    fn resource_version(&self) -> Option<&str> {
        self.metadata.resource_version.as_deref()
    }
}

impl Workload {
    pub(super) fn key(&self, resource: &ApiResource) -> ObjectKey {
        self.key_beside(&resource.group, &resource.kind, &self.metadata.name)
    }

    pub(super) fn record(&self, resource: &ApiResource, count_version: u64) -> Record {
        let owner = self.metadata.owner_references.0.iter().find(|owner| owner.controller);
        let owner =
            owner.map(|owner| Owner { kind: one_line(&owner.kind), name: one_line(&owner.name) });
        Record {
            count: Count { uid: self.metadata.uid.as_str().into(), spec: self.spec.counts },
            count_version,
            generation: self.metadata.generation,
            owner: owner.map(Box::new),
            pods: self.pods(&resource.kind),
            scales: self.scaled_workload().filter(|_| resource.kind == "HorizontalPodAutoscaler"),
            ours: OwnedFields { through_scale: self.is_ours("scale"), directly: self.is_ours("") },
            template: self.spec.scaled.template.clone(),
            dormancy: self.dormancy(&resource.kind),
        }
    }

    fn is_ours(&self, subresource: &str) -> bool {
        let mut entries = self.metadata.managed_fields.iter();
        entries.any(|entry| (&*entry.manager, &*entry.subresource) == (NAME, subresource))
    }

    fn pods(&self, kind: &str) -> Option<Pods> {
        let status = &self.status;
        let has_old_pods = status.updated_replicas < status.replicas;
        let mut available = status.available_replicas;
        let mut expected =
            self.spec.counts.replicas().max(available.saturating_add(status.unavailable_replicas));
        let is_rolling_out = match kind {
            "DaemonSet" => {
                (available, expected) = (status.number_available, status.desired_number_scheduled);
                status.updated_number_scheduled < expected
            }
            "Deployment" => {
                let progress = status.holds("Progressing");
                has_old_pods || progress.is_some_and(|it| ROLLING_OUT.contains(&&*it.reason))
            }
            // With the strategy OnDelete, the revisions differ long after the last pod is replaced.
            "StatefulSet" => {
                let is_short = status.available_replicas < self.spec.counts.replicas();
                has_old_pods || is_short && status.current_revision != status.update_revision
            }
            "ReplicaSet" | "ReplicationController" => false,
            _ => return None,
        };
        // The message begins with the random name of the pod that was refused.
        let failure = status.holds("ReplicaFailure").map(|Condition { message, .. }| {
            one_line(message.split_once("is forbidden: ").map_or(message, |(_, cause)| cause))
                .into()
        });
        let is_written = status.observed_generation > 0 || status.replicas > 0;
        let is_outdated = status.observed_generation < self.metadata.generation;
        is_written.then_some(Pods { available, expected, is_rolling_out, is_outdated, failure })
    }

    fn dormancy(&self, kind: &str) -> Option<Dormancy> {
        let mut unmet = self.status.conditions.0.iter().filter(|it| it.status == "False");
        match kind {
            "HorizontalPodAutoscaler" => unmet.find_map(|condition| match &*condition.reason {
                "ScalingDisabled" => Some(Dormancy::TargetAtZero),
                "FailedGetScale" => Some(Dormancy::TargetUnreadable),
                _ => None,
            }),
            "ScaledObject" if self.metadata.annotations.iter().any(Annotations::pause) => {
                Some(Dormancy::Paused)
            }
            "ScaledObject" if self.spec.counts.has_idle_count() => {
                unmet.any(|condition| condition.r#type == "Active").then_some(Dormancy::Idle)
            }
            _ => None,
        }
    }

    fn scaled_workload(&self) -> Option<ObjectKey> {
        let target = self.spec.scaled.scale_target_ref.as_ref()?;
        let group = match target.api_version.as_deref() {
            Some(version) => version.split_once('/').map_or("", |(group, _)| group),
            None if target.kind == "ReplicationController" => "",
            None => "apps",
        };
        let can_exist = group.len() + target.kind.len() + target.name.len() <= MAX_IDENTITY_LENGTH;
        can_exist.then(|| self.key_beside(group, &target.kind, &target.name))
    }

    /// The key of an object in this one's namespace.
    fn key_beside(&self, group: &str, kind: &str, name: &str) -> ObjectKey {
        ObjectKey::new(&self.metadata.namespace, &identity(group, kind, name))
    }
}

impl Annotations {
    /// KEDA takes whatever Go does not read as false for true.
    fn pause(&self) -> bool {
        let is_true = |text: &str| !matches!(text, "0" | "f" | "F" | "false" | "False" | "FALSE");
        self.paused_replicas.is_some() || self.paused.as_deref().is_some_and(is_true)
    }
}

impl From<Box<RawValue>> for Spec {
    fn from(spec: Box<RawValue>) -> Self {
        Self {
            counts: serde_json::from_str(spec.get()).unwrap_or_default(),
            scaled: serde_json::from_str(spec.get()).unwrap_or_default(),
        }
    }
}

impl Status {
    fn holds(&self, r#type: &str) -> Option<&Condition> {
        self.conditions.0.iter().find(|it| it.r#type == r#type && it.status == "True")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn pods(kind: &str, status: Value) -> Option<Pods> {
        let object = json!({ "spec": { "replicas": 3, "template": {} }, "status": status });
        Workload::deserialize(object).unwrap().pods(kind)
    }

    #[test]
    fn pods_are_unknown_until_a_controller_has_counted_them() {
        assert_eq!(pods("StatefulSet", json!({ "replicas": 0, "availableReplicas": 0 })), None);
        assert_eq!(pods("HorizontalPodAutoscaler", json!({ "observedGeneration": 1 })), None);
        assert_eq!(
            pods("Deployment", json!({ "observedGeneration": 1 })),
            Some(Pods { expected: 3, ..Pods::default() })
        );
    }

    #[test]
    fn a_new_template_is_a_rollout_and_a_new_count_is_not() {
        let progressing =
            |reason| json!([{ "type": "Progressing", "status": "True", "reason": reason }]);
        for (kind, updated, available, conditions, is_rolling_out) in [
            ("Deployment", 3, 1, progressing("NewReplicaSetAvailable"), false),
            ("Deployment", 3, 2, progressing("ReplicaSetUpdated"), true),
            ("Deployment", 1, 3, Value::Null, true),
            ("StatefulSet", 3, 2, Value::Null, true),
            ("StatefulSet", 3, 3, Value::Null, false),
            ("ReplicaSet", 0, 1, Value::Null, false),
        ] {
            let status = json!({
                "replicas": 3, "updatedReplicas": updated, "availableReplicas": available,
                "currentRevision": "a", "updateRevision": "b", "conditions": conditions,
            });
            assert_eq!(
                pods(kind, status.clone()).unwrap().is_rolling_out,
                is_rolling_out,
                "{status}"
            );
        }
    }

    #[test]
    fn a_failure_is_quoted_without_the_name_of_the_pod() {
        let message = "pods \"dns-7f9-x2\" is forbidden: exceeded quota: q,\nrequested: pods=1";
        let failed = json!([{ "type": "ReplicaFailure", "status": "True", "message": message }]);
        let pods = pods("Deployment", json!({ "replicas": 1, "conditions": failed })).unwrap();
        assert_eq!(pods.failure.as_deref(), Some("exceeded quota: q, requested: pods=1"));
    }
}
