//! Resizes that a quota, a node or a pod's usage stands in the way of.

use serde_json::json;
use testbed::{Cluster, Kind, Node, Pod, Workload, eventually_eq};

use super::{IN_PLACE, await_running_with, await_size_at_birth, lives, memory_at_birth};
use crate::{
    resizer::Resizer,
    workload::{PODS, alone, requesting, run, set_quota, set_unseen_quota, with_resources},
    yaml,
};

const SMALL_POD: &str =
    "containers: [{name: main, image: pause, resources: {requests: {memory: 50Mi}}}]";

pub(super) const STORIES: &[fn(&Cluster)] = &[
    a_resize_that_a_quota_refuses_half_way_is_taken_back,
    a_resize_waits_for_room_in_a_quota,
    a_pod_whose_node_is_too_small_moves,
    |cluster| a_pod_that_cannot_move_gets_its_size_back(cluster, Kind::Deployment),
    |cluster| a_pod_that_cannot_move_gets_its_size_back(cluster, Kind::StatefulSet),
    a_daemon_sets_pod_that_has_no_room_stays_and_so_does_its_successor,
    a_shrink_below_the_usage_is_taken_back,
    a_size_that_stands_by_gives_way_to_a_limit_range,
];

fn a_resize_that_a_quota_refuses_half_way_is_taken_back(cluster: &Cluster) {
    let workload = run(cluster, alone(cluster, Kind::Deployment, "quota"), requesting("50Mi"));
    let before = lives(cluster, &workload);
    set_unseen_quota(cluster, &workload, "200Mi");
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

fn a_resize_waits_for_room_in_a_quota(cluster: &Cluster) {
    let workload = run(cluster, alone(cluster, Kind::Deployment, "room"), requesting("50Mi"));
    let before = lives(cluster, &workload);
    set_quota(cluster, &workload, "200Mi");
    let resizer = Resizer::create(cluster, &workload, 1, IN_PLACE);
    resizer.await_explanation("would have to allow 240Mi requests.memory");

    set_quota(cluster, &workload, "240Mi");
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

fn a_pod_that_cannot_move_gets_its_size_back(cluster: &Cluster, kind: Kind) {
    let name = format!("stuck-{kind:?}").to_lowercase();
    cluster.resize_pool(&pool(&name, "230Mi"), 1);
    let workload = run(cluster, alone(cluster, kind, &name), confined_to(&name));
    let resizer =
        Resizer::create(cluster, &workload, 0, &format!("{IN_PLACE}\n{}", constant("100Mi")));
    await_running_with(cluster, &workload, "main", "requests: {memory: 100Mi}");
    resizer.edit(&constant("300Mi"));
    resizer.await_memory("300Mi");
    if kind == Kind::Deployment {
        // The rollout is stuck, and the old ReplicaSet's template still says 50Mi.
        let old = cluster.pods(&workload).into_iter().find(Pod::is_ready).unwrap();
        let born = || memory_at_birth(cluster, &old, &yaml(SMALL_POD));
        eventually_eq("the memory of a new pod of the old ReplicaSet", born, "100Mi");
    } else {
        resizer.await_condition("Ready", "ResizeBlocked", "taken back");
        await_running_with(cluster, &workload, "main", "requests: {memory: 100Mi}");
    }
}

fn a_daemon_sets_pod_that_has_no_room_stays_and_so_does_its_successor(cluster: &Cluster) {
    for memory in ["110Mi", "1Gi"] {
        cluster.resize_pool(&pool("bound", memory), 1);
    }
    let workload = run(cluster, alone(cluster, Kind::DaemonSet, "bound"), confined_to("bound"));
    let resizer = Resizer::create(cluster, &workload, 1, IN_PLACE);
    let await_blocked = || {
        resizer.await_condition("Ready", "ResizeBlocked", "no room on the node for pod bound-");
        resizer.await_status(json!({"pods": {"total": PODS, "resized": 1}, "newPods": null}));
        eventually_eq(
            "the requests in the pods' specs",
            || requests(cluster, &workload),
            ["120Mi", "50Mi"],
        );
    };
    await_blocked();

    let taint =
        |taints| cluster.patch("/api/v1/nodes/bound-110mi-0", &json!({"spec": {"taints": taints}}));
    taint(yaml("[{key: for, effect: NoSchedule}, {key: repair, effect: NoExecute}]"));
    resizer.await_status(json!({"pods": {"total": 1, "resized": 1}, "newPods": null}));
    taint(yaml("[{key: for, effect: NoSchedule}]"));
    cluster.await_pods(&workload, PODS);
    await_blocked();
    assert_eq!(resizer.memory(), "50Mi");

    taint(yaml("[{key: repair, effect: NoExecute}]"));
    resizer.await_status(json!({"pods": {"total": 1, "resized": 1}}));
    cluster.remove_node("bound-110mi-0");
    cluster.resize_pool(&pool("bound", "1Gi"), PODS);
    await_size_at_birth(cluster, &workload, "120Mi");
}

fn requests(cluster: &Cluster, workload: &Workload) -> Vec<String> {
    let request = |pod: &Pod| {
        pod.container("main")["resources"]["requests"]["memory"].as_str().unwrap().into()
    };
    let mut requests: Vec<String> = cluster.pods(workload).iter().map(request).collect();
    requests.sort();
    requests
}

fn constant(memory: &str) -> String {
    format!("containers: [{{name: main, requests: {{memory: {{base: {memory}}}}}}}]")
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
