//! Resizes that a quota, a node or a pod's usage stands in the way of.

use serde_json::json;
use testbed::{Cluster, Kind, Node};

use super::{IN_PLACE, await_running_with, await_size_at_birth, lives};
use crate::{
    resizer::Resizer,
    workload::{PODS, alone, await_pods_with, requesting, run, set_quota, with_resources},
    yaml,
};

pub(super) const STORIES: &[fn(&Cluster)] = &[
    a_resize_that_a_quota_refuses_half_way_is_taken_back,
    a_pod_whose_node_is_too_small_moves,
    a_daemon_sets_pod_that_has_no_room_stays_and_so_does_its_successor,
    a_shrink_below_the_usage_is_taken_back,
    a_size_that_stands_by_gives_way_to_a_limit_range,
];

fn a_resize_that_a_quota_refuses_half_way_is_taken_back(cluster: &Cluster) {
    let workload = run(cluster, alone(cluster, Kind::Deployment, "quota"), requesting("50Mi"));
    let before = lives(cluster, &workload);
    set_quota(cluster, &workload, "200Mi");
    let resizer = Resizer::create(cluster, &workload, 1, IN_PLACE);
    resizer.await_condition("Ready", "ResizeBlocked", "taken back: with memory 120Mi");
    resizer.await_condition("Ready", "ResizeBlocked", "exceeded quota: team");
    await_running_with(cluster, &workload, "main", "requests: {memory: 50Mi}");
    await_size_at_birth(cluster, &workload, "50Mi");

    set_quota(cluster, &workload, "1Gi");
    resizer.edit("growAfterSeconds: 1");
    await_running_with(cluster, &workload, "main", "requests: {memory: 120Mi}");
    assert_eq!(lives(cluster, &workload), before);
}

fn pool(name: &str, memory: &str) -> Node {
    Node::new(format!("{name}-{memory}").to_lowercase())
        .label("for", name)
        .allocatable("memory", memory)
        .taint("for", "", "NoSchedule")
}

fn confined_to(name: &str) -> impl FnOnce(&mut serde_json::Value) {
    move |spec| {
        requesting("50Mi")(spec);
        spec["template"]["spec"]["nodeSelector"] = json!({"for": name});
        spec["template"]["spec"]["tolerations"] = yaml("[{key: for}]");
    }
}

fn a_pod_whose_node_is_too_small_moves(cluster: &Cluster) {
    cluster.resize_pool(&pool("cramped", "110Mi"), 1);
    let workload =
        run(cluster, alone(cluster, Kind::Deployment, "cramped"), confined_to("cramped"));
    cluster.resize_pool(&pool("cramped", "1Gi"), 1);
    let resizer = Resizer::create(cluster, &workload, 1, IN_PLACE);
    resizer.await_event("Normal", "Resized", "which restarts its pods: a pod's node has no room");
    await_running_with(cluster, &workload, "main", "requests: {memory: 120Mi}");
    assert_eq!(resizer.events("Warning", "ResizeBlocked"), [""; 0]);
}

fn a_daemon_sets_pod_that_has_no_room_stays_and_so_does_its_successor(cluster: &Cluster) {
    for memory in ["110Mi", "1Gi"] {
        cluster.resize_pool(&pool("bound", memory), 1);
    }
    let workload = run(cluster, alone(cluster, Kind::DaemonSet, "bound"), confined_to("bound"));
    let resizer = Resizer::create(cluster, &workload, 1, IN_PLACE);
    resizer.await_condition("Ready", "ResizeBlocked", "no room on the node for pod bound-");
    resizer.await_status(json!({"pods": {"total": PODS, "resized": 1}, "newPods": null}));
    await_size_at_birth(cluster, &workload, "50Mi");

    let pods = cluster.pods(&workload);
    cluster.delete(&pods.iter().find(|pod| pod.node().contains("110")).unwrap().path());
    resizer.await_event("Normal", "PodResized", "had another size, and is resized to memory 120Mi");
    await_pods_with(cluster, &workload, PODS, "120Mi");
    assert_eq!(resizer.memory(), "50Mi");
}

fn a_shrink_below_the_usage_is_taken_back(cluster: &Cluster) {
    let size = "{requests: {memory: 500Mi}, limits: {memory: 500Mi}}";
    let workload = run(cluster, alone(cluster, Kind::StatefulSet, "full"), with_resources(size));
    let before = lives(cluster, &workload);
    cluster.set_memory_use(&workload, "main", 300);
    let fields = format!(
        "{IN_PLACE}\nshrinkAfterSeconds: 0\ncontainers:
        - {{name: main, requests: {{memory: {{base: 100Mi}}}}, limits: {{memory: {{base: 100Mi}}}}}}"
    );
    let resizer = Resizer::create(cluster, &workload, 0, &fields);
    resizer.await_event("Normal", "Resized", "a pod uses more than the memory limit of 100Mi");
    resizer.await_explanation("a pod used more than the last shrink left it");
    resizer.await_status(json!({"memory": "500Mi", "pods": {"total": PODS, "resized": PODS}}));
    assert_eq!(lives(cluster, &workload), before);
}

fn a_size_that_stands_by_gives_way_to_a_limit_range(cluster: &Cluster) {
    let size = with_resources("{requests: {memory: 50Mi}, limits: {memory: 60Mi}}");
    let workload = run(cluster, alone(cluster, Kind::Deployment, "ranged"), size);
    let fields = format!(
        "{IN_PLACE}\ncontainers:
        - {{name: main, requests: {{memory: {{base: 200Mi}}}}, limits: {{memory: {{base: 200Mi}}}}}}"
    );
    let resizer = Resizer::create(cluster, &workload, 0, &fields);
    await_size_at_birth(cluster, &workload, "200Mi");
    resizer.edit("suspend: true");
    resizer.await_condition("Ready", "Suspended", "");
    let range =
        "{metadata: {name: small}, spec: {limits: [{type: Container, max: {memory: 100Mi}}]}}";
    cluster.create("/api/v1/namespaces/ranged/limitranges", &yaml(range));
    await_size_at_birth(cluster, &workload, "50Mi");
}
