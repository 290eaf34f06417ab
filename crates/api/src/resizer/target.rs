//! What a resizer points at.

use std::fmt;

use kube::core::{ApiResource, GroupVersionKind};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A workload in the resizer's namespace. Its name is safe to put in a URL.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TargetRef {
    /// The target's kind.
    pub kind: WorkloadKind,
    /// The target's name.
    pub name: String,
}

/// The kinds that replace their pods when their pod template changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize, JsonSchema)]
#[expect(missing_docs, reason = "each variant is the kind of its name")]
pub enum WorkloadKind {
    #[default]
    Deployment,
    StatefulSet,
    DaemonSet,
}

impl TargetRef {
    /// As `Deployment.apps/metrics-server`, the form that a scaler's target has too.
    pub fn identity(&self) -> String {
        crate::identity("apps", self.kind.as_str(), &self.name)
    }
}

/// As `Deployment/metrics-server`.
impl fmt::Display for TargetRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.kind.as_str(), self.name)
    }
}

impl WorkloadKind {
    /// The kind's name.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Deployment => "Deployment",
            Self::StatefulSet => "StatefulSet",
            Self::DaemonSet => "DaemonSet",
        }
    }

    /// Where the API serves this kind.
    pub fn api_resource(self) -> ApiResource {
        ApiResource::from_gvk(&GroupVersionKind::gvk("apps", "v1", self.as_str()))
    }
}
