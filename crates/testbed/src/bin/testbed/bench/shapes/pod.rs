//! A pod of a typical service.

use serde_json::{Value, json};

use super::{deployment, hex, node};

const TEMPLATE_HASH: &str = "7c9f8d6b5";

pub(crate) fn name(id: usize) -> String {
    format!("service-{}-{id:06}", hex(id / 100, 10))
}

/// One of a Deployment or a DaemonSet, on the node of its own number.
pub(crate) fn json((kind, workload): (&str, &str), id: usize) -> Value {
    let (kind, owner) = match kind {
        "Deployment" => ("ReplicaSet", format!("{workload}-{TEMPLATE_HASH}")),
        _ => (kind, workload.into()),
    };
    let mut pod = deployment::json(workload, 1)["spec"]["template"].take();
    pod["metadata"]["name"] = name(id).into();
    pod["metadata"]["labels"]["pod-template-hash"] = TEMPLATE_HASH.into();
    pod["metadata"]["annotations"] = json!({"checksum/config": hex(id / 100, 64)});
    pod["metadata"]["ownerReferences"] = json!([{"apiVersion": "apps/v1", "kind": kind, "name": owner, "uid": hex(0, 32), "controller": true}]);
    pod["spec"]["nodeName"] = node::name(id).into();
    pod
}

/// The patch by which a kubelet says that `pod` runs, with the resources of its spec.
pub(crate) fn running(pod: &Value) -> Value {
    let container = &pod["spec"]["containers"][0];
    let conditions =
        ["PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled"]
            .map(
                |kind| json!({"type": kind, "status": "True", "lastTransitionTime": node::BOOTED}),
            );
    let status = json!({
        "name": container["name"], "image": container["image"], "imageID": container["image"],
        "containerID": format!("containerd://{}", hex(1, 64)),
        "ready": true, "started": true, "state": {"running": {"startedAt": node::BOOTED}},
        "resources": container["resources"], "allocatedResources": container["resources"]["requests"],
    });
    json!({"status": {"phase": "Running", "conditions": conditions, "containerStatuses": [status]}})
}
