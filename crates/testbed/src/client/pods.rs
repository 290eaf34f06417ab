//! Pods, and what the stand-in for the kubelets is to do with them.

use std::fmt;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Client, Workload, accepted};
use crate::eventually;

const STATE: &str = "testbed/state";
const STRATEGIC_MERGE: &str = "application/strategic-merge-patch+json";

/// What becomes of a pod once it has a node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub enum PodState {
    /// It runs and is ready.
    #[default]
    Ready,
    /// It runs, but is not ready.
    Unready,
    /// It ends well, as a Job's pod does.
    Succeeded,
}

impl PodState {
    /// The `metadata.annotations` that ask for this state, on a pod or in a template.
    pub fn annotations(self) -> Value {
        json!({STATE: self})
    }
}

/// A pod as it was when it was read.
#[derive(Clone, PartialEq)]
pub struct Pod(
    /// The whole object.
    pub Value,
);

impl Pod {
    /// Its name.
    pub fn name(&self) -> &str {
        self.text("/metadata/name")
    }

    /// Its node, or `""` until it is scheduled.
    pub fn node(&self) -> &str {
        self.text("/spec/nodeName")
    }

    /// `Pending`, `Running`, `Succeeded` or `Failed`.
    pub fn phase(&self) -> &str {
        self.text("/status/phase")
    }

    /// Whether it is being deleted.
    pub fn is_terminating(&self) -> bool {
        !self.0["metadata"]["deletionTimestamp"].is_null()
    }

    /// Whether a Service would send it traffic.
    pub fn is_ready(&self) -> bool {
        !self.is_terminating() && self.condition("Ready")["status"] == "True"
    }

    /// Its uid.
    pub fn uid(&self) -> &str {
        self.text("/metadata/uid")
    }

    /// Its condition of this type, or `null`.
    pub fn condition(&self, kind: &str) -> &Value {
        self.find(&["/status/conditions"], "type", kind)
    }

    /// The spec of a container or a sidecar, or `null`.
    pub fn container(&self, name: &str) -> &Value {
        self.find(&["/spec/containers", "/spec/initContainers"], "name", name)
    }

    /// The status of a container or a sidecar, or `null`.
    pub fn container_status(&self, name: &str) -> &Value {
        self.find(&["/status/containerStatuses", "/status/initContainerStatuses"], "name", name)
    }

    /// Its path on the API server.
    pub fn path(&self) -> String {
        format!("/api/v1/namespaces/{}/pods/{}", self.text("/metadata/namespace"), self.name())
    }

    fn find(&self, lists: &[&str], key: &str, value: &str) -> &Value {
        let mut items = lists.iter().filter_map(|list| self.0.pointer(list)?.as_array()).flatten();
        items.find(|item| item[key] == value).unwrap_or(&Value::Null)
    }

    fn text(&self, field: &str) -> &str {
        self.0.pointer(field).and_then(Value::as_str).unwrap_or_default()
    }
}

/// One line, since a failing test prints whole lists of pods.
impl fmt::Debug for Pod {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let phase = if self.is_terminating() { "Terminating" } else { self.phase() };
        let ready = if self.is_ready() { "ready" } else { "not ready" };
        write!(formatter, "{} on {:?}: {phase}, {ready}", self.name(), self.node())
    }
}

impl Client {
    /// A workload's pods.
    #[track_caller]
    pub fn pods(&self, workload: &Workload) -> Vec<Pod> {
        self.pods_labelled(&workload.namespace, &format!("app={}", workload.name))
    }

    /// The pods that match a label selector such as `job-name=backup`.
    #[track_caller]
    pub fn pods_labelled(&self, namespace: &str, selector: &str) -> Vec<Pod> {
        let selector = utf8_percent_encode(selector, NON_ALPHANUMERIC);
        let path = format!("/api/v1/namespaces/{namespace}/pods?labelSelector={selector}");
        self.list(&path).into_iter().map(Pod).collect()
    }

    /// Waits until a workload has exactly `count` pods and all are ready.
    #[track_caller]
    pub fn await_pods(&self, workload: &Workload, count: usize) -> Vec<Pod> {
        eventually(
            &format!("{} to have {count} pods, all ready", workload.path()),
            || self.pods(workload),
            |pods| pods.len() == count && pods.iter().all(Pod::is_ready),
        )
    }

    /// Asks a pod's kubelet for another state, and returns at once.
    #[track_caller]
    pub fn set_pod_state(&self, pod: &Pod, state: PodState) {
        self.patch(&pod.path(), &json!({"metadata": {"annotations": state.annotations()}}));
    }

    /// Merges `resources` into a container's or a sidecar's through `pods/resize`, and returns the pod at once.
    #[track_caller]
    pub fn resize_pod(&self, pod: &Pod, container: &str, resources: &Value) -> Pod {
        let list = if pod.find(&["/spec/containers"], "name", container).is_null() {
            "initContainers"
        } else {
            "containers"
        };
        let patch = json!({"spec": {list: [{"name": container, "resources": resources}]}});
        let path = format!("{}/resize", pod.path());
        Pod(accepted("PATCH", &path, self.send("PATCH", &path, STRATEGIC_MERGE, &patch)))
    }

    /// Creates a Job whose pods all run at once, until each is set to [`PodState::Succeeded`].
    #[track_caller]
    pub fn create_job(&self, namespace: &str, name: &str, pods: u32, labels: &Value) {
        let pod =
            json!({"restartPolicy": "Never", "containers": [{"name": "main", "image": "pause"}]});
        let template = json!({"metadata": {"labels": labels}, "spec": pod});
        let spec = json!({"parallelism": pods, "completions": pods, "template": template});
        self.create(
            &format!("/apis/batch/v1/namespaces/{namespace}/jobs"),
            &json!({"metadata": {"name": name}, "spec": spec}),
        );
    }
}
