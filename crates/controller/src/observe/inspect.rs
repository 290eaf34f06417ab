//! One object as the operator would see it, for a caller that has no watch.

use std::collections::BTreeMap;

use kube::core::ApiResource;
use proportional_scaler_api::scaler::{CountSpec, TargetRef};
use serde_json::Value;

use super::record::{ObjectKey, Record, Workload};

/// What the operator reads in a scaler's target, or in an HPA.
#[derive(Debug)]
pub struct Inspected {
    record: Record,
    kind: String,
}

impl Inspected {
    /// Reads an object of the kind `resource`, as the API server gives it.
    pub fn new(object: &Value, resource: &ApiResource) -> serde_json::Result<Self> {
        let workload: Workload = serde_json::from_str(&object.to_string())?;
        Ok(Self { record: workload.record(resource, 0), kind: resource.kind.clone() })
    }

    /// Its count, and the range that it allows.
    pub fn count(&self) -> CountSpec {
        self.record.count.spec
    }

    /// Its available pods, or `None` if all must be taken to be running, as in a rollout.
    pub fn running(&self) -> Option<u32> {
        self.record.pods.as_ref().filter(|pods| !pods.is_rolling_out).map(|pods| pods.available)
    }

    /// The labels of its pods, if they are known.
    pub fn pod_labels(&self) -> Option<BTreeMap<&str, &str>> {
        self.record.template.pod_labels(&self.kind)
    }

    /// Its controlling owner, as `Deployment/web`.
    pub fn owner(&self) -> Option<String> {
        self.record.owner.as_ref().map(|owner| format!("{}/{}", owner.kind, owner.name))
    }

    /// Whether it is an HPA that scales this target.
    pub fn scales(&self, namespace: &str, target: &TargetRef) -> bool {
        self.record.scales == Some(ObjectKey::new(namespace, &target.identity()))
    }
}
