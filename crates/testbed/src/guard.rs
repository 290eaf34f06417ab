//! A cluster with the guard's admission policies.

use serde_json::json;

use crate::{Cluster, ClusterBuilder, Workload, eventually_eq, must};

const COMPONENT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../config/guard-v1beta1");

impl ClusterBuilder {
    /// Serves MutatingAdmissionPolicies, which Kubernetes does by itself only from 1.36.
    pub fn admission_policies(self) -> Self {
        self.api_server_flag("--feature-gates=MutatingAdmissionPolicy=true")
            .api_server_flag("--runtime-config=admissionregistration.k8s.io/v1beta1=true")
    }
}

impl Cluster {
    /// Applies the policies of the kustomize component. Install the CRDs first, or the API server
    /// takes 30 s to learn of their kinds.
    #[track_caller]
    pub fn install_guard(&self) -> String {
        self.kubectl(&["apply", "--kustomize", COMPONENT])
    }

    /// Waits until the operator owns no field of a workload, which it gives up only once the guard acts.
    #[track_caller]
    pub fn await_released(&self, workload: &Workload) {
        let is_owner = || self.managers(&workload.path()).contains(&"proportional-scaler".into());
        eventually_eq(
            &format!("whether the operator owns a field of {}", workload.name),
            is_owner,
            false,
        );
    }

    /// The field manager of each entry in an object's `managedFields`.
    #[track_caller]
    pub fn managers(&self, path: &str) -> Vec<String> {
        let entries = self.get(path)["metadata"]["managedFields"].take();
        let names = entries.as_array().into_iter().flatten().map(|entry| &entry["manager"]);
        must(serde_json::from_value(json!(names.collect::<Vec<_>>())))
    }
}
