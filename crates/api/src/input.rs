//! Objects that a formula counts, besides nodes.

use kube::core::GroupVersionKind;

/// An entry of `spec.inputs`. Its kind is safe to put in a URL's path.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Input {
    /// What terms, the status and metrics call it.
    pub name: String,
    /// The kind to count.
    pub gvk: GroupVersionKind,
    /// Whether to count in every namespace, and not only in the resource's own.
    pub all_namespaces: bool,
    /// A valid label selector, or empty for none. Equal selectors have equal text.
    pub selector: String,
}

impl Input {
    /// The field selector to count with. It leaves out pods that have succeeded or failed.
    pub fn field_selector(&self) -> Option<&'static str> {
        let is_pod = self.gvk.group.is_empty() && self.gvk.kind == "Pod";
        is_pod.then_some("status.phase!=Succeeded,status.phase!=Failed")
    }
}
