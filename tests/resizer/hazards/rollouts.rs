//! Rollouts that stall, come at a bad time, or leave pods as they are.

use serde_json::json;
use testbed::{Cluster, Kind, Node, PodState, Workload, eventually, eventually_eq, throughout_eq};

use super::{A_WHILE, alone};
use crate::{
    BINARY,
    resizer::Resizer,
    workload::{PODS, await_pods_with, kubectl, requesting, run, set_quota, set_unseen_quota},
    yaml,
};

pub(super) const STORIES: &[fn(&Cluster)] = &[
    |cluster| a_resize_that_a_quota_refuses_is_taken_back(cluster, Kind::Deployment),
    |cluster| a_resize_that_a_quota_refuses_is_taken_back(cluster, Kind::StatefulSet),
    a_refused_surge_pod_costs_no_pod_and_is_no_stall,
    no_pod_stops_under_a_quota_that_is_exceeded,
    the_quota_that_is_asked_for_lets_a_rollout_end,
    of_two_resizes_that_fit_only_alone_one_waits,
    no_pod_stops_under_a_quota_that_requires_what_it_lacks,
    |cluster| a_resize_whose_pod_finds_no_node_is_taken_back(cluster, Kind::DaemonSet),
    |cluster| a_resize_whose_pod_finds_no_node_is_taken_back(cluster, Kind::StatefulSet),
    a_pool_upgrade_restarts_no_pod,
    a_dead_node_is_no_fault_of_a_daemon_set,
    a_rollback_past_a_resize_needs_its_revision,
    pods_that_keep_their_old_size_are_explained,
];

fn a_resize_that_a_quota_refuses_is_taken_back(cluster: &Cluster, kind: Kind) {
    let workload = alone(cluster, kind, &format!("quota-{kind:?}").to_lowercase());
    let workload = run(cluster, workload, |spec| {
        requesting("50Mi")(spec);
        if kind == Kind::Deployment {
            spec["strategy"] = yaml("type: Recreate");
        }
    });
    set_unseen_quota(cluster, &workload, "100Mi");
    let resizer = Resizer::create(cluster, &workload, 1, "{}");
    let cause = if kind == Kind::Deployment { "exceeded quota: team" } else { "was not created" };
    resizer.await_condition("Ready", "ResizeBlocked", cause);
    await_pods_with(cluster, &workload, PODS, "50Mi");
    resizer.await_event("Warning", "ResizeBlocked", "taken back: with memory 120Mi");
    resizer.await_explanation("too many ResourceQuotas, so the last 1 by name");

    set_quota(cluster, &workload, "1Gi");
    resizer.edit("growAfterSeconds: 1");
    await_pods_with(cluster, &workload, PODS, "120Mi");
    resizer.await_condition("Ready", "Reconciled", "");
}

fn a_refused_surge_pod_costs_no_pod_and_is_no_stall(cluster: &Cluster) {
    let workload = run(cluster, alone(cluster, Kind::Deployment, "tight"), requesting("100Mi"));
    set_unseen_quota(cluster, &workload, "240Mi");
    let resizer = Resizer::create(cluster, &workload, 1, "{}");
    resizer.await_condition("Ready", "PodsUnavailable", "exceeded quota: team");
    throughout_eq(4 * A_WHILE, "the memory", || resizer.memory(), "120Mi");
    await_pods_with(cluster, &workload, PODS, "100Mi");
}

fn no_pod_stops_under_a_quota_that_is_exceeded(cluster: &Cluster) {
    let workload = run(cluster, alone(cluster, Kind::StatefulSet, "over"), requesting("50Mi"));
    set_quota(cluster, &workload, "60Mi");
    let resizer = Resizer::create(cluster, &workload, 1, "{}");
    resizer.await_condition("Ready", "ResizeBlocked", "requests.memory of ResourceQuota team");
    assert_eq!(cluster.revisions(&workload), 1);

    set_quota(cluster, &workload, "1Gi");
    await_pods_with(cluster, &workload, PODS, "120Mi");
    resizer.await_condition("Ready", "Reconciled", "");
}

fn the_quota_that_is_asked_for_lets_a_rollout_end(cluster: &Cluster) {
    let workload = run(cluster, alone(cluster, Kind::Deployment, "surging"), requesting("100Mi"));
    set_quota(cluster, &workload, "339Mi");
    let resizer = Resizer::create(cluster, &workload, 1, "{}");
    resizer.await_explanation("would have to allow 340Mi requests.memory");

    set_quota(cluster, &workload, "340Mi");
    await_pods_with(cluster, &workload, PODS, "120Mi");
}

fn of_two_resizes_that_fit_only_alone_one_waits(cluster: &Cluster) {
    let first = run(cluster, alone(cluster, Kind::StatefulSet, "shared"), requesting("120Mi"));
    let second = Workload::new(Kind::StatefulSet, "shared", "sharing");
    let second = run(cluster, second, requesting("120Mi"));
    set_quota(cluster, &first, "560Mi");
    let same_nodes = "nodes: {selector: {matchLabels: {pool: shared}}}";
    let resizers = [(&first, 1), (&second, 0)]
        .map(|(it, nodes)| Resizer::create(cluster, it, nodes, same_nodes));
    for resizer in &resizers {
        resizer.await_condition("Ready", "Reconciled", "");
    }
    resizers[0].set_nodes(3);

    let states = || resizers.each_ref().map(|it| json!([it.memory(), it.ready_reason()]));
    let wanted = [json!(["120Mi", "ResizeBlocked"]), json!(["160Mi", "Reconciled"])];
    eventually("one to wait", states, |states| wanted.iter().all(|it| states.contains(it)));
    eventually_eq("the revisions", || cluster.revisions(&first) + cluster.revisions(&second), 3);
}

fn no_pod_stops_under_a_quota_that_requires_what_it_lacks(cluster: &Cluster) {
    let class = yaml("{metadata: {name: usual}, value: 0, globalDefault: true}");
    cluster.create("/apis/scheduling.k8s.io/v1/priorityclasses", &class);
    let workload = alone(cluster, Kind::DaemonSet, "lacking");
    let pod = yaml("{metadata: {name: a}, spec: {containers: [{name: a, image: a}]}}");
    let admitted = || cluster.create("/api/v1/namespaces/lacking/pods?dryRun=All", &pod);
    eventually_eq("the default class", || admitted()["spec"]["priorityClassName"].take(), "usual");
    let workload = run(cluster, workload, requesting("50Mi"));
    let quota = yaml(
        "{metadata: {name: usual}, spec: {hard: {limits.cpu: 8}, scopeSelector: {matchExpressions: [
            {scopeName: PriorityClass, operator: In, values: [usual]}]}}}",
    );
    cluster.create("/api/v1/namespaces/lacking/resourcequotas", &quota);
    let path = "/api/v1/namespaces/lacking/resourcequotas/usual";
    eventually_eq("the quota", || cluster.get(path)["status"]["used"]["limits.cpu"].take(), "0");
    let resizer = Resizer::create(cluster, &workload, 1, "{}");
    resizer.await_condition("Ready", "ResizeBlocked", "container main has no limits.cpu");
    assert_eq!(cluster.revisions(&workload), 1);

    let (mut plan, manifest) = (cluster.command(BINARY), cluster.get(&resizer.path()).to_string());
    let warnings = testbed::run(plan.args(["plan", "--live", "-f", "-"]), &manifest).stderr;
    assert!(warnings.contains("usual requires limits.cpu of container main"), "{warnings}");

    kubectl(cluster, &workload, "set resources WORKLOAD --limits=cpu=1");
    await_pods_with(cluster, &workload, PODS, "120Mi");
}

/// Its pods may run only on nodes that are far from the largest.
fn a_resize_whose_pod_finds_no_node_is_taken_back(cluster: &Cluster, kind: Kind) {
    let pool = format!("small-{kind:?}").to_lowercase();
    let small = Node::new(&pool).label("size", &pool).allocatable("memory", "110Mi");
    cluster.resize_pool(&small.taint("small", "", "NoSchedule"), PODS);
    let workload = run(cluster, alone(cluster, kind, &format!("on-{pool}")), |spec| {
        requesting("50Mi")(spec);
        spec["template"]["spec"]["nodeSelector"] = json!({"size": pool});
        spec["template"]["spec"]["tolerations"] = yaml("[{key: small}]");
    });
    let resizer = Resizer::create(cluster, &workload, 1, "{}");
    resizer.await_condition("Ready", "ResizeBlocked", "Insufficient memory");
    resizer.await_event("Warning", "PodsUnavailable", "one has no node (");
    await_pods_with(cluster, &workload, PODS, "50Mi");
    if kind == Kind::StatefulSet {
        resizer.await_event("Normal", "PodEvicted", "waiting for a node");
    }
}

fn a_pool_upgrade_restarts_no_pod(cluster: &Cluster) {
    let workload = run(cluster, alone(cluster, Kind::DaemonSet, "upgraded"), requesting("120Mi"));
    let resizer = Resizer::create(cluster, &workload, 2, "{}");
    for node in ["upgraded-0", "upgraded-1"] {
        cluster.set_cordoned(node, true);
    }
    resizer.set_nodes(4);
    resizer.await_explanation("once the cordoned and departing nodes are gone");
    for node in ["upgraded-0", "upgraded-1"] {
        cluster.remove_node(node);
    }
    resizer.await_status(json!({"nodes": 2, "nextChangeTime": null}));
    assert_eq!(cluster.revisions(&workload), 1);
}

fn a_dead_node_is_no_fault_of_a_daemon_set(cluster: &Cluster) {
    let workload = alone(cluster, Kind::DaemonSet, "agent");
    let resizer = Resizer::create(cluster, &workload, 2, "{}");
    run(cluster, workload.clone(), |spec| {
        requesting("140Mi")(spec);
        spec["template"]["spec"]["nodeSelector"] = yaml("pool: agent");
        spec["template"]["spec"]["tolerations"] = yaml("[{operator: Exists}]");
    });
    resizer.await_condition("Ready", "Reconciled", "");
    let pods = cluster.pods(&workload);
    let [living, stranded] =
        ["agent-0", "agent-1"].map(|node| pods.iter().find(|pod| pod.node() == node).unwrap());
    cluster.set_ready("agent-1", false);
    cluster.set_pod_state(stranded, PodState::Unready);
    let available = || cluster.get(&workload.path())["status"]["numberAvailable"].take();
    eventually_eq("the available pods", available, 1);
    throughout_eq(3 * A_WHILE, "Ready", || resizer.ready_reason(), "Reconciled");

    cluster.set_pod_state(living, PodState::Unready);
    resizer.await_condition("Ready", "PodsUnavailable", "0 of 1 pods are available");
}

/// Each resize is a revision, so a plain `rollout undo` goes back only to the same image at its old size.
fn a_rollback_past_a_resize_needs_its_revision(cluster: &Cluster) {
    let workload = run(cluster, alone(cluster, Kind::Deployment, "undone"), requesting("120Mi"));
    let resizer = Resizer::create(cluster, &workload, 1, "{}");
    kubectl(cluster, &workload, "set image WORKLOAD main=bad");
    cluster.await_rollout(&workload);
    resizer.set_nodes(3);
    await_pods_with(cluster, &workload, PODS, "160Mi");

    for (undo, image) in [("", "bad"), (" --to-revision=1", "pause")] {
        kubectl(cluster, &workload, &format!("rollout undo WORKLOAD{undo}"));
        resizer.await_memory("160Mi");
        cluster.await_rollout(&workload);
        assert_eq!(resizer.pod_spec()["containers"][0]["image"], image);
    }
}

fn pods_that_keep_their_old_size_are_explained(cluster: &Cluster) {
    for (kind, name, setting, text) in [
        (Kind::Deployment, "paused", "paused: true", "while the Deployment is paused"),
        (
            Kind::DaemonSet,
            "manual",
            "updateStrategy: {type: OnDelete, rollingUpdate: null}",
            "OnDelete",
        ),
        (
            Kind::StatefulSet,
            "staged",
            "updateStrategy: {rollingUpdate: {partition: 2}}",
            "partition of 2",
        ),
    ] {
        let workload = run(cluster, alone(cluster, kind, name), requesting("50Mi"));
        cluster.patch(&workload.path(), &json!({"spec": yaml(setting)}));
        let constant = "containers: [{name: main, requests: {memory: {base: 120Mi}}}]";
        let resizer = Resizer::create(cluster, &workload, 0, constant);
        resizer.await_explanation(text);
        assert_eq!(resizer.memory(), "120Mi");
        await_pods_with(cluster, &workload, PODS, "50Mi");
    }
}
