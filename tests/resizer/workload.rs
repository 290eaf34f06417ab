//! Workloads with real pods, and their sizes.

use serde_json::{Value, json};
use testbed::{Cluster, Kind, Pod, Workload, eventually_eq};

use crate::yaml;

/// The nodes that take pods, and the pods of each workload.
pub(crate) const PODS: usize = 2;

/// Creates a workload after `edit` has changed its spec, and waits for its pods.
pub(crate) fn run(
    cluster: &Cluster,
    workload: Workload,
    edit: impl FnOnce(&mut Value),
) -> Workload {
    cluster.create_workload_with(&workload, PODS as u32, edit);
    cluster.await_rollout(&workload);
    workload
}

/// Gives the container of a workload's spec these `resources`.
pub(crate) fn with_resources(resources: &str) -> impl FnOnce(&mut Value) + use<> {
    let resources = yaml(resources);
    |spec| spec["template"]["spec"]["containers"][0]["resources"] = resources
}

pub(crate) fn requesting(memory: &str) -> impl FnOnce(&mut Value) + use<> {
    with_resources(&format!("requests: {{memory: {memory}}}"))
}

#[track_caller]
pub(crate) fn await_pods_with(cluster: &Cluster, workload: &Workload, pods: usize, memory: &str) {
    let sizes = || -> Vec<_> {
        let size = |pod: &Pod| {
            let request = &pod.0["spec"]["containers"][0]["resources"]["requests"]["memory"];
            (pod.is_ready(), request.clone())
        };
        cluster.pods(workload).iter().map(size).collect()
    };
    let what = format!("the readiness and memory of the pods of {}", workload.name);
    eventually_eq(&what, sizes, vec![(true, json!(memory)); pods]);
}

/// Runs `kubectl` in the workload's namespace. `WORKLOAD` in the command stands for it.
#[track_caller]
pub(crate) fn kubectl(cluster: &Cluster, workload: &Workload, command: &str) -> String {
    let command = command.replace("WORKLOAD", &format!("{:?}/{}", workload.kind, workload.name));
    let namespace = ["--namespace", &workload.namespace];
    cluster.kubectl(&namespace.into_iter().chain(command.split(' ')).collect::<Vec<_>>())
}

/// A workload in a namespace of the same name, which it has to itself.
pub(crate) fn alone(cluster: &Cluster, kind: Kind, name: &str) -> Workload {
    cluster.create_namespace(name);
    Workload::new(kind, name, name)
}

/// A quota that the operator does not read, as sixteen others come before it by name.
pub(crate) fn set_unseen_quota(cluster: &Cluster, workload: &Workload, memory: &str) {
    let quotas = format!("/api/v1/namespaces/{}/resourcequotas", workload.namespace);
    for index in 0..16 {
        cluster.create(&quotas, &json!({"metadata": {"name": format!("empty-{index}")}}));
    }
    set_quota(cluster, workload, memory);
}

pub(crate) fn set_quota(cluster: &Cluster, workload: &Workload, memory: &str) {
    let metadata = json!({"name": "team", "namespace": workload.namespace});
    let spec = json!({"hard": {"requests.memory": memory}});
    let quota =
        json!({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": metadata, "spec": spec});
    cluster.apply(&quota.to_string());
    let path = format!("/api/v1/namespaces/{}/resourcequotas/team", workload.namespace);
    let in_force = || cluster.get(&path)["status"]["hard"].take();
    eventually_eq("the quota", in_force, spec["hard"].clone());
}
