//! Objects that a formula counts, besides nodes.

use kube::core::GroupVersionKind;
use scaling_core::Selector;

/// An entry of `spec.inputs`. Its kind is safe to put in a URL's path.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Input {
    /// What terms, the status and metrics call it.
    pub name: String,
    /// The kind to count.
    pub gvk: GroupVersionKind,
    /// Whether to count in every namespace, and not only in the resource's own.
    pub all_namespaces: bool,
    /// The labels of the objects to count. Equal selectors display as equal text.
    pub selector: Selector,
}

impl Input {
    /// The field selector to count with. It leaves out pods that have succeeded or failed.
    pub fn field_selector(&self) -> Option<&'static str> {
        self.counts_pods().then_some("status.phase!=Succeeded,status.phase!=Failed")
    }

    pub(crate) fn counts_pods(&self) -> bool {
        self.gvk.group.is_empty() && self.gvk.kind == "Pod"
    }
}
