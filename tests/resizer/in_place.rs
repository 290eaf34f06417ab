//! Resizing running pods, beside the real controller manager and scheduler and with the chart's policies.

mod growing;
mod oom;
mod trouble;

use std::thread;

use serde_json::{Value, json};
use testbed::{Cluster, Kind, Operator, Pod, Signal, Workload, eventually_eq};

use crate::{
    BINARY,
    resizer::Resizer,
    workload::{PODS, alone, await_pods_with, requesting, run},
};

const IN_PLACE: &str = "updateMode: InPlaceOrRollout";

#[test]
fn pods_follow_the_cluster_while_they_run() {
    let Some(builder) = Cluster::with_pods_or_skip() else { return };
    let cluster = &builder.admission_policies().start();
    cluster.install_crd(BINARY);
    cluster.install_guard();
    cluster.resize(PODS);
    let operator = start_operator(cluster);
    let workload = run(cluster, alone(cluster, Kind::Deployment, "lasting"), requesting("50Mi"));
    let resizer = Resizer::create(cluster, &workload, 1, IN_PLACE);
    await_size_at_birth(cluster, &workload, "120Mi");

    thread::scope(|scope| {
        for story in growing::STORIES.iter().chain(trouble::STORIES).chain(oom::STORIES) {
            scope.spawn(move || story(cluster));
        }
    });
    let metric = |name: &str, resizer| {
        operator.metric(&format!("proportional_scaler_resizer_{name}"), &[("resizer", resizer)])
    };
    assert_eq!(
        [metric("rollouts_total", "lasting"), metric("rollouts_total", "cramped")],
        [Some(0.0), Some(1.0)]
    );
    assert_eq!(metric("resized_pods", "lasting"), Some(PODS as f64));
    assert!(metric("oom_kills_total", "hungry-in-place") >= Some(2.0));

    // New pods get the size while the operator is down.
    operator.signal(Signal::KILL);
    cluster.set_replicas(&workload, PODS as u32 + 1, "test");
    await_pods_with(cluster, &workload, PODS + 1, "120Mi");

    cluster.delete(&resizer.path());
    await_size_at_birth(cluster, &workload, "50Mi");
}

fn start_operator(cluster: &Cluster) -> Operator {
    cluster.operator(BINARY).args(&["--admission-policies", "--timings=stall=6s"]).start()
}

/// Each pod's uid and restart count.
fn lives(cluster: &Cluster, workload: &Workload) -> Vec<(String, Value)> {
    let life = |pod: &Pod| (pod.uid().into(), pod.container_status("main")["restartCount"].clone());
    cluster.pods(workload).iter().map(life).collect()
}

/// Waits until each pod is ready, and its kubelet says that the container has these resources.
#[track_caller]
fn await_running_with(cluster: &Cluster, workload: &Workload, container: &str, resources: &str) {
    let size = |pod: &Pod| (pod.is_ready(), pod.container_status(container)["resources"].clone());
    let sizes = || cluster.pods(workload).iter().map(size).collect::<Vec<_>>();
    let what = format!("the readiness and size of the pods of {}", workload.name);
    eventually_eq(&what, sizes, vec![(true, crate::yaml(resources)); PODS]);
}

/// Waits until a pod that the workload would make now gets this memory request.
#[track_caller]
fn await_size_at_birth(cluster: &Cluster, workload: &Workload, memory: &str) {
    let sibling = cluster.pods(workload).remove(0);
    let spec = cluster.get(&workload.path())["spec"]["template"]["spec"].take();
    let size = || memory_at_birth(cluster, &sibling, &spec);
    eventually_eq(&format!("the memory of a new pod of {}", workload.name), size, memory);
}

/// The request that admission gives to a pod with this spec and the owner of `sibling`.
fn memory_at_birth(cluster: &Cluster, sibling: &Pod, spec: &Value) -> Value {
    let [namespace, labels, owners] =
        ["namespace", "labels", "ownerReferences"].map(|it| &sibling.0["metadata"][it]);
    let pod = json!({"metadata": {"name": "new", "labels": labels, "ownerReferences": owners}, "spec": spec});
    let path = format!("/api/v1/namespaces/{}/pods?dryRun=All", namespace.as_str().unwrap());
    let born = cluster.try_request("POST", &path, &pod).unwrap().json();
    born["spec"]["containers"][0]["resources"]["requests"]["memory"].clone()
}
