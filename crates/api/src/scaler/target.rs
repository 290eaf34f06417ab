//! What a scaler points at.

use std::fmt;

use kube::core::{ApiResource, GroupVersionKind};

use super::CountField;
use crate::identity;

/// A target in the scaler's namespace. Every part is safe to put in a URL.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TargetRef {
    /// The target's kind.
    pub kind: Kind,
    /// The target's name.
    pub name: String,
}

/// The kind of a target.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A kind that needs no discovery.
    BuiltIn(BuiltInKind),
    /// Any other kind.
    Custom(GroupVersionKind),
}

/// The kinds that need no `apiVersion`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each variant is the kind of its name")]
pub enum BuiltInKind {
    Deployment,
    StatefulSet,
    ReplicaSet,
    ReplicationController,
    HorizontalPodAutoscaler,
    /// KEDA's. A cluster serves it only once KEDA is installed.
    ScaledObject,
}

impl TargetRef {
    /// Where the target keeps the count that a scaler sets.
    pub fn count_field(&self) -> CountField {
        match self.kind {
            Kind::BuiltIn(BuiltInKind::HorizontalPodAutoscaler) => CountField::HpaMinReplicas,
            Kind::BuiltIn(BuiltInKind::ScaledObject) => CountField::ScaledObjectMinReplicaCount,
            _ => CountField::Scale,
        }
    }

    /// The same for two references to one object, whichever API version each names.
    pub fn identity(&self) -> String {
        let (group, kind) = self.kind.group_and_name();
        identity(group, kind, &self.name)
    }
}

/// As `Deployment/coredns`.
impl fmt::Display for TargetRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.kind.group_and_name().1, self.name)
    }
}

impl Kind {
    /// `None` for a kind that needs an `apiVersion` and has none.
    pub(crate) fn new(api_version: Option<&str>, kind: &str) -> Option<Self> {
        let group_version = api_version.map(|text| text.split_once('/').unwrap_or(("", text)));
        let built_in = BuiltInKind::ALL.into_iter().find(|built_in| {
            let (its_group, _, its_kind, _) = built_in.names();
            its_kind == kind && group_version.is_none_or(|(group, _)| group == its_group)
        });
        built_in.map(Self::BuiltIn).or_else(|| {
            let (group, version) = group_version?;
            Some(Self::Custom(GroupVersionKind::gvk(group, version, kind)))
        })
    }

    fn group_and_name(&self) -> (&str, &str) {
        match self {
            Self::BuiltIn(built_in) => {
                let (group, _, kind, _) = built_in.names();
                (group, kind)
            }
            Self::Custom(custom) => (&custom.group, &custom.kind),
        }
    }
}

impl BuiltInKind {
    const ALL: [Self; 6] = [
        Self::Deployment,
        Self::StatefulSet,
        Self::ReplicaSet,
        Self::ReplicationController,
        Self::HorizontalPodAutoscaler,
        Self::ScaledObject,
    ];

    /// The kind that has this name, in whatever letter case.
    pub fn resembling(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.names().2.eq_ignore_ascii_case(name))
    }

    /// Where the API serves this kind.
    pub fn api_resource(self) -> ApiResource {
        let (group, version, kind, plural) = self.names();
        ApiResource::from_gvk_with_plural(&GroupVersionKind::gvk(group, version, kind), plural)
    }

    fn names(self) -> (&'static str, &'static str, &'static str, &'static str) {
        match self {
            Self::Deployment => ("apps", "v1", "Deployment", "deployments"),
            Self::StatefulSet => ("apps", "v1", "StatefulSet", "statefulsets"),
            Self::ReplicaSet => ("apps", "v1", "ReplicaSet", "replicasets"),
            Self::ReplicationController => {
                ("", "v1", "ReplicationController", "replicationcontrollers")
            }
            Self::HorizontalPodAutoscaler => {
                ("autoscaling", "v2", "HorizontalPodAutoscaler", "horizontalpodautoscalers")
            }
            Self::ScaledObject => ("keda.sh", "v1alpha1", "ScaledObject", "scaledobjects"),
        }
    }
}
