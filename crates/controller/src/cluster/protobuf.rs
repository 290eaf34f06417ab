//! The envelope in which the API server sends protobuf, and its way of refusing in it.

use bytes::Bytes;
use kube::core::Status;
use prost::Message;
use serde_json::json;

pub(super) const MEDIA_TYPE: &str = "application/vnd.kubernetes.protobuf";
/// What comes before each envelope.
pub(super) const MAGIC: &[u8] = b"k8s\0";

/// `runtime.Unknown`.
#[derive(Message)]
struct Envelope {
    #[prost(bytes = "bytes", tag = 2)]
    content: Bytes,
}

#[derive(Message)]
struct StatusMessage {
    /// It may quote anything, so it need not be UTF-8.
    #[prost(bytes = "bytes", tag = 3)]
    message: Bytes,
    #[prost(message, required, tag = 5)]
    details: Details,
    #[prost(int32, tag = 6)]
    code: i32,
}

#[derive(Message)]
struct Details {
    #[prost(uint32, tag = 5)]
    retry_after_seconds: u32,
}

/// `None` if it is no such message in an envelope.
pub(super) fn open<M: Message + Default>(sealed: &Bytes) -> Option<M> {
    let envelope = sealed.slice_ref(sealed.strip_prefix(MAGIC)?);
    M::decode(Envelope::decode(envelope).ok()?.content).ok()
}

pub(super) fn status(sealed: &Bytes) -> Option<Status> {
    let StatusMessage { message, details, code } = open(sealed)?;
    let details = json!({ "retryAfterSeconds": details.retry_after_seconds });
    let message = String::from_utf8_lossy(&message);
    serde_json::from_value(json!({ "code": code, "message": message, "details": details })).ok()
}

#[cfg(test)]
pub(super) fn seal(content: Vec<u8>) -> Vec<u8> {
    [MAGIC, &Envelope { content: content.into() }.encode_to_vec()].concat()
}
