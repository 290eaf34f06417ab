//! A resizer of the scene's nodes, as far as these tests need one.

use serde_json::{Value, json};
use testbed::{Workload, eventually_eq};

use crate::scene::Scene;

/// It gives its Deployment 100Mi for each node, and grows at once.
pub(crate) struct Resizer<'a> {
    scene: &'a Scene<'a>,
    target: Workload,
    path: String,
}

impl<'a> Resizer<'a> {
    pub(crate) fn create(scene: &'a Scene, name: &str, shrink_after_seconds: u32) -> Self {
        let (namespace, api_version) = (scene.namespace, "autoscaling.proportional.dev/v1");
        let target = scene.create_deployment(namespace, name, 1);
        let memory = json!({"step": "100Mi", "nodesPerStep": 1});
        let spec = json!({
            "targetRef": target.reference(),
            "nodes": {"selector": {"matchLabels": {"pool": namespace}}},
            "containers": [{"name": "main", "requests": {"memory": memory}}],
            "headroom": 0,
            "growAfterSeconds": 0,
            "shrinkAfterSeconds": shrink_after_seconds,
        });
        let resizers = format!("/apis/{api_version}/namespaces/{namespace}/proportionalresizers");
        scene.create(
            &format!("{resizers}?fieldValidation=Strict"),
            &json!({"apiVersion": api_version, "kind": "ProportionalResizer", "metadata": {"name": name}, "spec": spec}),
        );
        Self { scene, target, path: format!("{resizers}/{name}") }
    }

    /// The request in the pod template.
    pub(crate) fn memory(&self) -> Value {
        let mut target = self.scene.get(&self.target.path());
        target["spec"]["template"]["spec"]["containers"][0]["resources"]["requests"]["memory"]
            .take()
    }

    #[track_caller]
    pub(crate) fn await_memory(&self, memory: &str) {
        eventually_eq("the request", || self.memory(), memory);
    }

    /// Waits until it has decided on this many nodes.
    #[track_caller]
    pub(crate) fn await_nodes(&self, nodes: u32) {
        let seen = || self.scene.get(&self.path)["status"]["nodes"].take();
        eventually_eq("the resizer's nodes", seen, nodes);
    }
}
