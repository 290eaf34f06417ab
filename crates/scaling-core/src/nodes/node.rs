//! One node, cut down to what a filter can ask about.

use std::sync::Arc;

use crate::Quantity;

pub(crate) const CPU: &str = "cpu";

/// Node autoscalers mark a node that they are about to drain with one of these, and do not cordon it.
const DEPARTURE_TAINTS: [&str; 3] =
    ["ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted", "karpenter.sh/disruption"];
const VIRTUAL_TAINT: &str = "virtual-kubelet.io/provider";
const VIRTUAL_LABEL: (&str, &str) = ("type", "virtual-kubelet");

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
    /// A node autoscaler is about to remove it.
    pub(super) is_departing: bool,
    /// It stands for a service that runs pods, and advertises thousands of cores that are not there.
    pub(super) is_virtual: bool,
}

impl Node {
    pub(super) fn is_departing(&self) -> bool {
        self.taints.iter().any(Taint::marks_departure)
    }

    pub(super) fn is_virtual(&self) -> bool {
        self.taints.iter().any(|taint| taint.key == VIRTUAL_TAINT)
            || self.labels.iter().any(|(key, value)| (&**key, &**value) == VIRTUAL_LABEL)
    }
}

impl Taint {
    pub(super) fn marks_departure(&self) -> bool {
        DEPARTURE_TAINTS.contains(&self.key.as_str())
    }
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
        self.ready && !self.cordoned && !self.is_departing
    }

    pub(super) fn label(&self, key: &str) -> Option<&str> {
        self.labels.iter().find(|label| label.0 == key).map(|label| label.1.as_str())
    }

    /// Zero if the node is virtual or lacks the resource, and `None` if its figure is unreadable.
    pub(super) fn allocatable(&self, resource: &str) -> Option<Quantity> {
        let entry =
            self.allocatable.iter().find(|entry| entry.0 == resource).filter(|_| !self.is_virtual);
        entry.map_or(Some(Quantity::default()), |entry| entry.1)
    }
}
