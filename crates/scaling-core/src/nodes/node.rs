//! One node, cut down to what a filter can ask about.

use std::sync::Arc;

use crate::Quantity;

pub(crate) const CPU: &str = "cpu";

pub(super) type Label = (String, String);
pub(super) type Allocatable = (String, Option<Quantity>);

/// What counting needs to know of a node.
#[derive(Clone, Debug, Default)]
pub struct Node {
    /// Keys and values.
    pub labels: Vec<(String, String)>,
    /// The node's taints.
    pub taints: Vec<Taint>,
    /// Amounts by resource name; `None` where the node's figure cannot be read.
    pub allocatable: Vec<(String, Option<Quantity>)>,
    /// Whether the `Ready` condition is `True`.
    pub ready: bool,
    /// Whether the node is marked unschedulable.
    pub cordoned: bool,
}

/// A node's taint.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Taint {
    /// The taint's key.
    pub key: String,
    /// Empty if the taint has no value.
    pub value: String,
    /// What the taint does to pods that do not tolerate it.
    pub effect: TaintEffect,
}

/// What a taint does to pods that do not tolerate it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Deserialize)]
pub enum TaintEffect {
    /// They are not scheduled.
    NoSchedule,
    /// They are scheduled only for want of another node.
    PreferNoSchedule,
    /// They are not scheduled, and running ones are evicted.
    NoExecute,
    /// An effect that Kubernetes did not have when this was written. It keeps no pod out.
    #[serde(other)]
    Unknown,
}

/// A [`Node`] whose parts are shared with the other nodes of its census.
#[derive(Debug)]
pub(super) struct SharedNode {
    pub(super) labels: Box<[Arc<Label>]>,
    pub(super) taints: Box<[Arc<Taint>]>,
    pub(super) allocatable: Box<[Arc<Allocatable>]>,
    pub(super) ready: bool,
    pub(super) cordoned: bool,
}

impl SharedNode {
    pub(super) fn describes(&self, node: &Node) -> bool {
        fn same<T: PartialEq>(shared: &[Arc<T>], values: &[T]) -> bool {
            shared.iter().map(Arc::as_ref).eq(values)
        }
        (self.ready, self.cordoned) == (node.ready, node.cordoned)
            && same(&self.labels, &node.labels)
            && same(&self.taints, &node.taints)
            && same(&self.allocatable, &node.allocatable)
    }

    /// Whether new pods can start on the node.
    pub(super) fn is_open(&self) -> bool {
        self.ready && !self.cordoned
    }

    pub(super) fn label(&self, key: &str) -> Option<&str> {
        self.labels.iter().find(|label| label.0 == key).map(|label| label.1.as_str())
    }

    /// Zero if the node lacks the resource, and `None` if its figure is unreadable.
    pub(super) fn allocatable(&self, resource: &str) -> Option<Quantity> {
        let entry = self.allocatable.iter().find(|entry| entry.0 == resource);
        entry.map_or(Some(Quantity::default()), |entry| entry.1)
    }
}
