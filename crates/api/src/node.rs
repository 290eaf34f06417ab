//! A Kubernetes `Node`, read without building the parts that counting never looks at.

use scaling_core::{Node, Taint, TaintEffect};
use serde::Deserialize;
use serde_json::Value;

use crate::capped::{CappedList, CappedMap};

/// Deserializes from a `v1` `Node`. One with no status is not ready.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "Wire")]
pub struct NodeObject {
    /// `metadata.name`.
    pub name: String,
    /// What counting needs.
    pub node: Node,
}

impl NodeObject {
    /// How many labels are read: several times what Node Feature Discovery and a cloud together put on
    /// a node.
    pub const MAX_LABELS: usize = 1024;
    /// How many taints, resources and conditions are read. A node has about ten of each.
    pub const MAX_ENTRIES: usize = 256;
}

#[derive(Deserialize)]
struct Wire {
    metadata: Metadata,
    spec: Option<Spec>,
    status: Option<Status>,
}

#[derive(Deserialize)]
struct Metadata {
    name: String,
    #[serde(default)]
    labels: CappedMap<String, { NodeObject::MAX_LABELS }>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
    unschedulable: Option<bool>,
    taints: CappedList<WireTaint, { NodeObject::MAX_ENTRIES }>,
}

#[derive(Deserialize)]
struct WireTaint {
    key: String,
    value: Option<String>,
    effect: TaintEffect,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Status {
    allocatable: CappedMap<Value, { NodeObject::MAX_ENTRIES }>,
    conditions: CappedList<Condition, { NodeObject::MAX_ENTRIES }>,
}

/// The API server does not validate a node's conditions, so either part may be missing.
#[derive(Deserialize)]
struct Condition {
    #[serde(rename = "type")]
    type_: Option<Word>,
    status: Option<Word>,
}

/// The words of a condition that matter, read without allocating.
#[derive(Deserialize)]
enum Word {
    Ready,
    True,
    #[serde(other)]
    Other,
}

impl From<Wire> for NodeObject {
    fn from(Wire { metadata, spec, status }: Wire) -> Self {
        let (spec, status) = (spec.unwrap_or_default(), status.unwrap_or_default());
        let quantity = |amount: Value| match amount {
            Value::String(text) => text.parse().ok(),
            other => other.to_string().parse().ok(),
        };

        let taint = |t: WireTaint| Taint {
            key: t.key,
            value: t.value.unwrap_or_default(),
            effect: t.effect,
        };
        let node = Node {
            labels: metadata.labels.0,
            taints: spec.taints.0.into_iter().map(taint).collect(),
            allocatable: (status.allocatable.0.into_iter())
                .map(|(resource, amount)| (resource, quantity(amount)))
                .collect(),
            ready: status.conditions.0.iter().any(|condition| {
                matches!(
                    condition,
                    Condition { type_: Some(Word::Ready), status: Some(Word::True) }
                )
            }),
            cordoned: spec.unschedulable.unwrap_or(false),
        };
        Self { name: metadata.name, node }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn node(status: Value) -> Node {
        NodeObject::deserialize(json!({ "metadata": { "name": "a" }, "status": status }))
            .unwrap()
            .node
    }

    #[test]
    fn only_a_true_ready_condition_makes_a_node_ready() {
        let with =
            |type_, status| json!({ "conditions": [{}, { "type": type_, "status": status }] });
        assert!(node(with("Ready", "True")).ready);
        for status in
            [Value::Null, json!({}), with("Ready", "Unknown"), with("DiskPressure", "True")]
        {
            assert!(!node(status.clone()).ready, "{status}");
        }
    }

    #[test]
    fn a_huge_node_is_cut_down_and_still_read() {
        let labels: Value = (0..5000).map(|n| (format!("k{n}"), "v")).collect();
        let taints = vec![json!({ "key": "k", "effect": "NoSchedule" }); 5000];
        let object = json!({
            "metadata": { "labels": labels, "name": "a" },
            "spec": { "taints": taints, "unschedulable": true },
        });
        let node = serde_json::from_str::<NodeObject>(&object.to_string()).unwrap().node;
        assert_eq!((node.labels.len(), node.taints.len(), node.cordoned), (1024, 256, true));
    }

    #[test]
    fn an_unreadable_figure_spoils_only_itself() {
        let read = node(json!({ "allocatable": { "cpu": "1e99", "pods": 110 } })).allocatable;
        assert_eq!(read, [("cpu".into(), None), ("pods".into(), Some("110".parse().unwrap()))]);
    }
}
