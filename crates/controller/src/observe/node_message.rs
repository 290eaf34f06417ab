//! A `Node` as protobuf, with only the fields that counting looks at. The tags are those of
//! Kubernetes' `generated.proto`.

use bytes::{Buf, BufMut, Bytes};
use proportional_scaler_api::NodeObject;
use prost::{
    DecodeError, Message,
    encoding::{DecodeContext, WireType},
};
use scaling_core::{Node, Taint, TaintEffect};
use serde::{Deserialize, de::value};

use crate::cluster::Versioned;

#[derive(Message)]
pub(super) struct NodeMessage {
    #[prost(message, required, tag = 1)]
    metadata: Capped<Metadata>,
    #[prost(message, required, tag = 2)]
    spec: Capped<Spec>,
    #[prost(message, required, tag = 3)]
    status: Capped<Status>,
}

#[derive(Message)]
struct Metadata {
    #[prost(string, tag = 1)]
    name: String,
    #[prost(string, optional, tag = 6)]
    resource_version: Option<String>,
    #[prost(message, repeated, tag = 11)]
    labels: Vec<Label>,
}

#[derive(Message)]
struct Label {
    #[prost(string, tag = 1)]
    key: String,
    #[prost(string, tag = 2)]
    value: String,
}

#[derive(Message)]
struct Spec {
    #[prost(bool, tag = 4)]
    unschedulable: bool,
    #[prost(message, repeated, tag = 5)]
    taints: Vec<TaintMessage>,
}

#[derive(Message)]
struct TaintMessage {
    #[prost(string, tag = 1)]
    key: String,
    #[prost(string, tag = 2)]
    value: String,
    #[prost(string, tag = 3)]
    effect: String,
}

/// The API server does not validate the names in it, so they need not be UTF-8.
#[derive(Message)]
struct Status {
    #[prost(message, repeated, tag = 2)]
    allocatable: Vec<Allocatable>,
    #[prost(message, repeated, tag = 4)]
    conditions: Vec<Condition>,
}

#[derive(Message)]
struct Allocatable {
    #[prost(bytes = "bytes", tag = 1)]
    resource: Bytes,
    #[prost(message, required, tag = 2)]
    amount: Quantity,
}

#[derive(Message)]
struct Quantity {
    #[prost(string, tag = 1)]
    text: String,
}

#[derive(Message)]
struct Condition {
    #[prost(bytes = "bytes", tag = 1)]
    type_: Bytes,
    #[prost(bytes = "bytes", tag = 2)]
    status: Bytes,
}

/// A message whose lists are cut back after each field. An entry of ten bytes takes a hundred once it
/// is read, and prost would read them all.
#[derive(Default, Debug)]
struct Capped<M>(M);

trait Cap: Message {
    fn cap(&mut self);
}

impl Cap for Metadata {
    fn cap(&mut self) {
        self.labels.truncate(NodeObject::MAX_LABELS);
    }
}

impl Cap for Spec {
    fn cap(&mut self) {
        self.taints.truncate(NodeObject::MAX_ENTRIES);
    }
}

impl Cap for Status {
    fn cap(&mut self) {
        self.allocatable.truncate(NodeObject::MAX_ENTRIES);
        self.conditions.truncate(NodeObject::MAX_ENTRIES);
    }
}

impl<M: Cap> Message for Capped<M> {
    fn merge_field(
        &mut self,
        tag: u32,
        wire_type: WireType,
        bytes: &mut impl Buf,
        context: DecodeContext,
    ) -> Result<(), DecodeError> {
        self.0.merge_field(tag, wire_type, bytes, context)?;
        self.0.cap();
        Ok(())
    }

    fn encode_raw(&self, bytes: &mut impl BufMut) {
        self.0.encode_raw(bytes);
    }

    fn encoded_len(&self) -> usize {
        self.0.encoded_len()
    }

    fn clear(&mut self) {
        self.0.clear();
    }
}

impl Versioned for NodeMessage {
    fn resource_version(&self) -> Option<&str> {
        self.metadata.0.resource_version.as_deref()
    }
}

impl From<NodeMessage> for NodeObject {
    fn from(message: NodeMessage) -> Self {
        let NodeMessage { metadata: Capped(metadata), spec: Capped(spec), status: Capped(status) } =
            message;
        let allocatable = |Allocatable { resource, amount }| {
            (String::from_utf8_lossy(&resource).into(), amount.text.parse().ok())
        };
        let node = Node {
            labels: metadata.labels.into_iter().map(|Label { key, value }| (key, value)).collect(),
            taints: spec.taints.into_iter().map(Taint::from).collect(),
            allocatable: status.allocatable.into_iter().map(allocatable).collect(),
            ready: status.conditions.iter().any(|it| it.type_ == "Ready" && it.status == "True"),
            cordoned: spec.unschedulable,
        };
        Self { name: metadata.name, node }
    }
}

impl From<TaintMessage> for Taint {
    fn from(TaintMessage { key, value, effect }: TaintMessage) -> Self {
        let effect = TaintEffect::deserialize(value::StrDeserializer::<value::Error>::new(&effect));
        Self { key, value, effect: effect.unwrap_or(TaintEffect::Unknown) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_back(message: &NodeMessage) -> NodeMessage {
        NodeMessage::decode(&message.encode_to_vec()[..]).unwrap()
    }

    #[test]
    fn a_huge_node_is_cut_down_as_it_is_read() {
        let mut huge = NodeMessage::default();
        huge.metadata.0.labels.resize_with(5000, Label::default);
        huge.spec.0.taints.resize_with(5000, TaintMessage::default);
        huge.status.0.allocatable.resize_with(5000, Allocatable::default);
        huge.status.0.conditions.resize_with(5000, Condition::default);
        let NodeMessage { metadata, spec, status: Capped(status) } = read_back(&huge);
        assert_eq!((metadata.0.labels.len(), spec.0.taints.len()), (1024, 256));
        assert_eq!((status.allocatable.len(), status.conditions.len()), (256, 256));
        assert!(metadata.0.labels.capacity() < 5000 && status.conditions.capacity() < 5000);
    }

    #[test]
    fn an_unreadable_name_or_figure_spoils_only_itself() {
        let allocatable = |resource: &'static [u8], text: &str| Allocatable {
            resource: resource.into(),
            amount: Quantity { text: text.into() },
        };
        let mut message = NodeMessage::default();
        message.status.0 = Status {
            allocatable: vec![allocatable(b"cpu", "1e99"), allocatable(b"\xff", "110")],
            conditions: [&b"\xff"[..], b"Ready"]
                .map(|type_| Condition { type_: type_.into(), status: "True".into() })
                .into(),
        };
        let node = NodeObject::from(read_back(&message)).node;
        assert_eq!(
            node.allocatable,
            [("cpu".into(), None), ("\u{fffd}".into(), "110".parse().ok())]
        );
        assert!(node.ready);
    }
}
