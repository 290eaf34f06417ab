//! The resizers, which manage the memory request of the container `service`.

use serde_json::{Value, json};

pub(crate) fn collection(namespace: &str) -> String {
    format!("/apis/autoscaling.proportional.dev/v1/namespaces/{namespace}/proportionalresizers")
}

/// It counts nodes and pods, and has nothing to change: at the full number of `nodes`, the Deployment's 128Mi lie
/// between needed and most.
pub(crate) fn content(name: &str, nodes: usize) -> Value {
    let memory = json!({"base": "28Mi", "step": "1800Ki", "nodesPerStep": nodes / 50, "inputsPerStep": {"pods": 1000}});
    let mut resizer = json(("Deployment", name), &memory);
    resizer["spec"]["inputs"] = json!([{"name": "pods", "kind": "Pod"}]);
    resizer
}

/// It resizes in place. The size is pinned, since that takes effect with no wait and no headroom.
pub(crate) fn in_place(target: (&str, &str), mebibytes: usize) -> Value {
    let mut resizer = json(target, &json!({"base": "128Mi"}));
    let requests = json!({"memory": format!("{mebibytes}Mi")});
    resizer["spec"]["pin"] = json!({"containers": {"service": {"requests": requests}}});
    resizer["spec"]["updateMode"] = "InPlaceOrRollout".into();
    resizer
}

fn json((kind, name): (&str, &str), memory: &Value) -> Value {
    json!({
        "apiVersion": "autoscaling.proportional.dev/v1",
        "kind": "ProportionalResizer",
        "metadata": {"name": name},
        "spec": {
            "targetRef": {"kind": kind, "name": name},
            "containers": [{"name": "service", "requests": {"memory": memory}}],
        },
    })
}
