//! The workload that a tool acts on.

use std::fmt::{self, Display};

use kube::api::ApiResource;

/// A workload to scale or to resize. It displays as `Deployment/coredns`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Target {
    pub(crate) namespace: Option<String>,
    pub(crate) kind: &'static str,
    pub(crate) name: String,
}

impl Target {
    /// From `deployment/coredns`, in any letter case, if its kind is one of `kinds`.
    pub(crate) fn parse(
        text: &str,
        kinds: &[&'static str],
        namespace: Option<&str>,
    ) -> Option<Self> {
        let (kind, name) = text.split_once('/')?;
        let kind = kinds.iter().find(|known| known.eq_ignore_ascii_case(kind))?;
        Some(Self { namespace: namespace.map(str::to_owned), kind, name: name.to_lowercase() })
    }

    pub(crate) fn resource(&self) -> ApiResource {
        let group = if self.kind == "ReplicationController" { "" } else { "apps" };
        ApiResource::from_gvk(&kube::core::GroupVersionKind::gvk(group, "v1", self.kind))
    }
}

impl Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.kind, self.name)
    }
}
