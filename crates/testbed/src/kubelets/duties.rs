//! The requests that a kubelet sends for its node and its pods.

use serde_json::{Value, json};

use super::pod::{Pod, Status};
use crate::Client;
use crate::client::node_conditions;

const HOSTNAME: &str = "kubernetes.io/hostname";

/// What the scheduler needs of a node, for one that does not say.
const DEFAULT_RESOURCES: [(&str, &str); 3] =
    [("pods", "110"), ("memory", "16Gi"), ("ephemeral-storage", "100Gi")];

pub(super) struct Request {
    method: &'static str,
    path: String,
    body: Value,
}

#[derive(PartialEq)]
pub(super) enum Outcome {
    Done,
    /// The object has changed or gone, and the watch brings that news.
    Overtaken,
    Failed,
}

impl Request {
    pub(super) fn send(&self, client: &Client) -> Outcome {
        match client.try_request(self.method, &self.path, &self.body).map(|reply| reply.code) {
            Ok(200..300) => Outcome::Done,
            Ok(404 | 409) => Outcome::Overtaken,
            _ => Outcome::Failed,
        }
    }

    /// A merge patch that holds only for the version of the object that was seen.
    fn patch_status(path: &str, version: &str, mut body: Value) -> Self {
        body["metadata"]["resourceVersion"] = version.into();
        Self { method: "PATCH", path: format!("{path}/status"), body }
    }
}

/// Fills in what a node lacks, and revives it after a silence. A node that a test made NotReady stays so.
pub(super) fn for_node(name: &str, node: &Value) -> Option<Request> {
    let mut patch = Value::Null;
    if node["metadata"]["labels"][HOSTNAME].is_null() {
        patch["metadata"]["labels"][HOSTNAME] = name.into();
    }
    for (resource, quantity) in DEFAULT_RESOURCES {
        if node["status"]["allocatable"][resource].is_null() {
            patch["status"]["capacity"][resource] = quantity.into();
            patch["status"]["allocatable"][resource] = quantity.into();
        }
    }
    let mut conditions = node["status"]["conditions"].as_array().into_iter().flatten();
    if !conditions.any(|condition| condition["type"] == "Ready" && condition["status"] != "Unknown")
    {
        patch["status"]["conditions"] = node_conditions(true);
    }
    let (path, version) =
        (format!("/api/v1/nodes/{name}"), node["metadata"]["resourceVersion"].as_str()?);
    (!patch.is_null()).then(|| Request::patch_status(&path, version, patch))
}

/// Finishes the deletion of a pod.
pub(super) fn for_deletion(pod: &Pod) -> Request {
    let body = json!({"gracePeriodSeconds": 0, "preconditions": {"uid": pod.metadata.uid}});
    Request { method: "DELETE", path: pod.path(), body }
}

pub(super) fn for_status(pod: &Pod, status: &Status) -> Request {
    Request::patch_status(&pod.path(), &pod.metadata.resource_version, json!({"status": status}))
}
