//! A Kubernetes `Node`, read without building the parts that counting never looks at.

use std::collections::BTreeMap;

use scaling_core::{Node, Taint, TaintEffect};
use serde::Deserialize;
use serde_json::Value;

/// Deserializes from a `v1` `Node`. One with no status is not ready.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "Wire")]
pub struct NodeObject {
    /// `metadata.name`.
    pub name: String,
    /// `metadata.resourceVersion`.
    pub resource_version: Option<String>,
    /// What counting needs.
    pub node: Node,
}

#[derive(Deserialize)]
struct Wire {
    metadata: Metadata,
    spec: Option<Spec>,
    status: Option<Status>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    name: String,
    resource_version: Option<String>,
    labels: Option<BTreeMap<String, String>>,
}

#[derive(Default, Deserialize)]
struct Spec {
    unschedulable: Option<bool>,
    taints: Option<Vec<WireTaint>>,
}

#[derive(Deserialize)]
struct WireTaint {
    key: String,
    value: Option<String>,
    effect: TaintEffect,
}

#[derive(Default, Deserialize)]
struct Status {
    allocatable: Option<BTreeMap<String, Value>>,
    conditions: Option<Vec<Condition>>,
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
            labels: metadata.labels.unwrap_or_default().into_iter().collect(),
            taints: spec.taints.unwrap_or_default().into_iter().map(taint).collect(),
            allocatable: (status.allocatable.unwrap_or_default().into_iter())
                .map(|(resource, amount)| (resource, quantity(amount)))
                .collect(),
            ready: status.conditions.iter().flatten().any(|condition| {
                matches!(
                    condition,
                    Condition { type_: Some(Word::Ready), status: Some(Word::True) }
                )
            }),
            cordoned: spec.unschedulable.unwrap_or(false),
        };
        Self { name: metadata.name, resource_version: metadata.resource_version, node }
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
    fn an_unreadable_figure_spoils_only_itself() {
        let read = node(json!({ "allocatable": { "cpu": "1e99", "pods": 110 } })).allocatable;
        assert_eq!(read, [("cpu".into(), None), ("pods".into(), Some("110".parse().unwrap()))]);
    }
}
