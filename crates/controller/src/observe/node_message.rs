//! A `Node` as protobuf, with only the fields that counting looks at. The tags are those of
//! Kubernetes' `generated.proto`.
//!
//! Texts are `Bytes`, which point into the message. Copies of them were a quarter of a heartbeat's cost,
//! and the API server does not make sure that those of a status are UTF-8.

use std::borrow::Cow;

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
    #[prost(bytes = "bytes", tag = 1)]
    key: Bytes,
    #[prost(bytes = "bytes", tag = 2)]
    value: Bytes,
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
    #[prost(bytes = "bytes", tag = 1)]
    key: Bytes,
    #[prost(bytes = "bytes", tag = 2)]
    value: Bytes,
    #[prost(string, tag = 3)]
    effect: String,
}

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
    #[prost(bytes = "bytes", tag = 1)]
    text: Bytes,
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

impl NodeMessage {
    pub(super) fn name(&self) -> &str {
        &self.metadata.0.name
    }

    /// It uses the room that `node` has.
    pub(super) fn write_to(&self, node: &mut Node) {
        let Self { metadata: Capped(metadata), spec: Capped(spec), status: Capped(status) } = self;
        node.labels.resize_with(metadata.labels.len(), Default::default);
        for ((key, value), label) in node.labels.iter_mut().zip(&metadata.labels) {
            text(&label.key).as_ref().clone_into(key);
            text(&label.value).as_ref().clone_into(value);
        }
        node.allocatable.resize_with(status.allocatable.len(), Default::default);
        for ((resource, amount), entry) in node.allocatable.iter_mut().zip(&status.allocatable) {
            text(&entry.resource).as_ref().clone_into(resource);
            *amount = text(&entry.amount.text).parse().ok();
        }
        node.taints = spec.taints.iter().map(TaintMessage::taint).collect();
        node.ready = status.conditions.iter().any(|it| it.type_ == "Ready" && it.status == "True");
        node.cordoned = spec.unschedulable;
    }
}

impl From<NodeMessage> for NodeObject {
    fn from(message: NodeMessage) -> Self {
        let mut node = Node::default();
        message.write_to(&mut node);
        Self { name: message.metadata.0.name, node }
    }
}

impl TaintMessage {
    fn taint(&self) -> Taint {
        let effect = value::StrDeserializer::<value::Error>::new(&self.effect);
        Taint {
            key: text(&self.key).into(),
            value: text(&self.value).into(),
            effect: TaintEffect::deserialize(effect).unwrap_or(TaintEffect::Unknown),
        }
    }
}

fn text(bytes: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(bytes)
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
    fn nothing_is_left_of_a_node_that_is_written_over() {
        let mut before = NodeMessage::default();
        before
            .metadata
            .0
            .labels
            .resize_with(3, || Label { key: "old".into(), value: "old".into() });
        before.spec.0 = Spec { unschedulable: true, taints: vec![TaintMessage::default()] };
        before.status.0.allocatable.push(Allocatable::default());
        before.status.0.conditions.push(Condition { type_: "Ready".into(), status: "True".into() });
        let mut after = NodeMessage::default();
        after.metadata.0.labels.push(Label { key: "k".into(), value: "".into() });

        let mut node = NodeObject::from(before).node;
        after.write_to(&mut node);
        assert_eq!(node.labels, [("k".into(), String::new())]);
        assert!(
            node.taints.is_empty() && node.allocatable.is_empty() && !node.ready && !node.cordoned
        );
    }

    #[test]
    fn an_unreadable_name_or_figure_spoils_only_itself() {
        let allocatable = |resource: &'static [u8], text: &str| Allocatable {
            resource: resource.into(),
            amount: Quantity { text: text.to_owned().into() },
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
