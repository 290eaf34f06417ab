//! A cluster with the guard, and objects whose status says that they are guarded.

use std::cell::Cell;
use std::ops::Deref;

use serde_json::{Value, json};
use testbed::{Cluster, Kind, Response, Workload, eventually_eq};

pub(crate) const BINARY: &str = env!("CARGO_BIN_EXE_proportional-scaler");
pub(crate) const OPERATOR: &str = "proportional-scaler";
pub(crate) const DEPLOYER: &str = "helm";

const VERSION: &str = "autoscaling.proportional.dev/v1";

pub(crate) struct Scene {
    cluster: Cluster,
    names: Cell<u32>,
}

/// The paths of a target, and of the scaler or resizer that guards it.
pub(crate) struct Guarded {
    pub(crate) target: String,
    pub(crate) guard: String,
}

impl Scene {
    pub(crate) fn start() -> Self {
        let cluster = Cluster::builder().admission_policies().start();
        cluster.install_crd(BINARY);
        cluster.apply_crds(&scaled_object_crd().to_string());
        cluster.install_guard();
        Self { cluster, names: Cell::new(0) }
    }

    /// Creates an object of a kind that a scaler can target, with this merged into its spec.
    pub(crate) fn create_target(&self, kind: &str, spec: &Value) -> String {
        let name = format!("target-{}", self.names.replace(self.names.get() + 1));
        let workload = |kind| Workload::new(kind, "default", &name).json(1);
        let autoscaler = |version, spec| json!({"apiVersion": version, "kind": kind, "metadata": {"name": name}, "spec": spec});
        let scaled = json!({"kind": "Deployment", "apiVersion": "apps/v1", "name": "web"});
        let mut object = match kind {
            "Deployment" => workload(Kind::Deployment),
            "StatefulSet" => workload(Kind::StatefulSet),
            "DaemonSet" => workload(Kind::DaemonSet),
            "ReplicaSet" => workload(Kind::ReplicaSet),
            "ReplicationController" => workload(Kind::ReplicationController),
            "ScaledObject" => autoscaler("keda.sh/v1alpha1", json!({})),
            _ => autoscaler("autoscaling/v2", json!({"scaleTargetRef": scaled, "maxReplicas": 50})),
        };
        json_patch::merge(&mut object["spec"], spec);
        self.create_object(&object)
    }

    /// Gives a target a scaler whose `status.guard` is this, with the target's uid.
    pub(crate) fn guard_count(&self, target: String, guard: Value) -> Guarded {
        let object = self.get(&target);
        let reference = json!({"kind": object["kind"], "name": object["metadata"]["name"]});
        let spec = json!({"scaleTargetRef": reference, "linear": {"nodesPerReplica": 1}});
        self.guard("ProportionalScaler", spec, target, guard)
    }

    /// Gives a target a resizer whose `status.guard` has these values.
    pub(crate) fn guard_resources(&self, target: String, values: Value) -> Guarded {
        let object = self.get(&target);
        let spec = json!({
            "targetRef": {"kind": object["kind"], "name": object["metadata"]["name"]},
            "containers": [{"name": "main", "requests": {"memory": {"base": "1Mi"}}}],
        });
        self.guard("ProportionalResizer", spec, target, json!({"values": values}))
    }

    /// Waits until the policies have seen every scaler and resizer so far, as they arrive in order.
    pub(crate) fn await_guard(&self) {
        let target = self.create_target("ScaledObject", &json!({"minReplicaCount": 2}));
        let scaled = self.guard_count(target, json!({"floor": 2})).target;
        let cut = json!({"spec": {"minReplicaCount": 1}});
        let count =
            || self.try_patch(&scaled, DEPLOYER, &cut).json()["spec"]["minReplicaCount"].take();
        eventually_eq("the count after a cut", count, 2);

        let pod = |memory| {
            let container = json!({"name": "main", "image": "pause", "resources": {"requests": {"memory": memory}}});
            json!({"template": {"spec": {"containers": [container]}}})
        };
        let value =
            json!({"container": "main", "field": "requests", "resource": "memory", "floor": "2"});
        let resized =
            self.guard_resources(self.create_target("Deployment", &pod("2")), json!([value]));
        let memory = || {
            let object =
                self.try_patch(&resized.target, DEPLOYER, &json!({"spec": pod("1")})).json();
            object.pointer("/spec/template/spec/containers/0/resources/requests/memory").cloned()
        };
        eventually_eq("the request after a cut", memory, Some(json!("2")));
    }

    /// The spec that a merge patch of it would lead to. The patch has to be accepted.
    #[track_caller]
    pub(crate) fn spec_after(&self, path: &str, manager: &str, spec: &Value) -> Value {
        let reply = self.try_patch(path, manager, &json!({"spec": spec}));
        assert_eq!(reply.code, 200, "{path} with {spec}: {}", reply.body);
        reply.json()["spec"].take()
    }

    /// A dry run, which passes through admission and validation as any update does.
    pub(crate) fn try_patch(&self, path: &str, manager: &str, patch: &Value) -> Response {
        self.try_request("PATCH", &format!("{path}?dryRun=All&fieldManager={manager}"), patch)
            .unwrap()
    }

    /// Both writers really send this spec, which the guard must overrule.
    #[track_caller]
    pub(crate) fn assert_an_overruled_writer_causes_no_conflict(&self, path: &str, spec: &Value) {
        let before = self.get(path);
        self.patch(&format!("{path}?fieldManager=kubectl-rollout"), &json!({"spec": spec}));
        let metadata = json!({"name": before["metadata"]["name"]});
        let manifest = json!({"apiVersion": before["apiVersion"], "kind": before["kind"], "metadata": metadata, "spec": spec});
        let apply = self.try_kubectl(&["apply", "--server-side", "-f", "-"], &manifest.to_string());
        assert!(apply.success, "{}", apply.stderr);
        assert_eq!(self.get(path)["spec"], before["spec"]);
    }

    /// A real patch, with the operator's field manager.
    #[track_caller]
    pub(crate) fn write_as_operator(&self, path: &str, patch: &Value) {
        self.patch(&format!("{path}?fieldManager={OPERATOR}"), patch);
    }

    pub(crate) fn entries_of_operator(&self, path: &str) -> usize {
        self.managers(path).iter().filter(|manager| *manager == OPERATOR).count()
    }

    fn guard(&self, kind: &str, spec: Value, target: String, mut guard: Value) -> Guarded {
        let metadata = self.get(&target)["metadata"].take();
        let object = json!({"apiVersion": VERSION, "kind": kind, "metadata": {"name": metadata["name"]}, "spec": spec});
        let path = self.create_object(&object);
        guard["uid"] = metadata["uid"].clone();
        let status = json!({"status": {"guarded": true, "guard": guard}});
        self.patch(&format!("{path}/status?fieldValidation=Strict"), &status);
        Guarded { target, guard: path }
    }

    fn create_object(&self, object: &Value) -> String {
        let text = |field| object.pointer(field).and_then(Value::as_str).unwrap();
        let (version, kind) = (text("/apiVersion"), text("/kind").to_lowercase());
        let root = if version == "v1" { "api" } else { "apis" };
        let collection = format!("/{root}/{version}/namespaces/default/{kind}s");
        self.create(&format!("{collection}?fieldValidation=Strict"), object);
        format!("{collection}/{}", text("/metadata/name"))
    }
}

impl Deref for Scene {
    type Target = Cluster;

    fn deref(&self) -> &Cluster {
        &self.cluster
    }
}

fn scaled_object_crd() -> Value {
    let schema = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let version = json!({"name": "v1alpha1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}});
    let names = json!({"kind": "ScaledObject", "plural": "scaledobjects"});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "scaledobjects.keda.sh"},
        "spec": {"group": "keda.sh", "names": names, "scope": "Namespaced", "versions": [version]},
    })
}
