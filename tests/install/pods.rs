//! A release under Kubernetes' own controllers and scheduler.

use std::collections::BTreeSet;

use serde_json::json;
use testbed::{Cluster, Node, Pod, PodState, Scaler, eventually, eventually_eq};

use crate::chart::{Chart, NAME, Release};

#[test]
fn pods_are_restricted_spread_and_drainable_and_helm_can_wait_for_them_alone() {
    let (Some(chart), Some(builder)) = (Chart::or_skip(), Cluster::with_pods_or_skip()) else {
        return;
    };
    let cluster = builder.start();
    // Left to itself, the scheduler would choose the two large nodes.
    for (name, zone, cores, memory) in
        [("a-1", "a", "64", "256Gi"), ("a-2", "a", "64", "256Gi"), ("b-1", "b", "50m", "40Mi")]
    {
        let node = Node::new(name).cores(cores).allocatable("memory", memory);
        let node = node.label("kubernetes.io/os", "linux").label("kubernetes.io/hostname", name);
        cluster.add_node(&node.label("topology.kubernetes.io/zone", zone));
    }
    let labels = json!({"pod-security.kubernetes.io/enforce": "restricted"});
    cluster
        .create("/api/v1/namespaces", &json!({"metadata": {"name": "strict", "labels": labels}}));
    let release = chart.install(&cluster, "strict", &json!({}));

    let pods = await_ready_pods(&cluster, 2);
    let zones: BTreeSet<_> = pods.iter().map(|pod| &pod.node()[..1]).collect();
    assert_eq!(zones.len(), 2, "{pods:?}");
    let spec = &pods[0].0["spec"];
    assert_eq!(spec["priorityClassName"], "system-cluster-critical");
    assert_eq!(spec["containers"][0]["securityContext"]["readOnlyRootFilesystem"], true);

    assert_roles_aggregate(&cluster);
    assert_an_unready_scaler_need_not_fail_an_upgrade(&release);
    assert_drainable(&release);
}

fn assert_roles_aggregate(cluster: &Cluster) {
    for (role, may_write) in [("admin", true), ("edit", true), ("view", false)] {
        cluster.kubectl(&["create", "rolebinding", role, "--clusterrole", role, "--user", role]);
        for resource in ["proportionalscalers", "proportionalresizers"] {
            for (verb, answer) in [("list", true), ("create", may_write)] {
                let group = "autoscaling.proportional.dev";
                let request = json!({"namespace": "default", "group": group, "resource": resource, "verb": verb});
                let review = json!({"spec": {"user": role, "resourceAttributes": request}});
                let path = "/apis/authorization.k8s.io/v1/subjectaccessreviews";
                let allowed = || cluster.create(path, &review)["status"]["allowed"].take();
                eventually_eq(&format!("whether {role} may {verb} {resource}"), allowed, answer);
            }
        }
    }
}

/// The way out that docs/guides/install.md gives.
fn assert_an_unready_scaler_need_not_fail_an_upgrade(release: &Release<'_>) {
    let spec = json!({"scaleTargetRef": {"name": "absent"}, "linear": {"nodesPerReplica": 1}});
    let mut values = json!({"scalers": {"lost": {"namespace": "default", "spec": spec}}});
    release.upgrade(&values);
    let _operator = release.start_operator(&[]);
    release.cluster.await_condition(&Scaler::new("default", "lost"), "Ready", "TargetNotFound");

    let failure = release.try_upgrade_with(&values, &["--rollback-on-failure", "--timeout=2s"]);
    for words in ["ProportionalScaler/default/lost not ready", "while rolling back"] {
        assert!(!failure.success && failure.stderr.contains(words), "{failure:?}");
    }

    let way_out = ["--rollback-on-failure", "--wait=legacy"];
    let upgrade = release.try_upgrade_with(&values, &way_out);
    assert!(upgrade.success, "{upgrade:?}");

    // It still guards the operator itself.
    values["podAnnotations"] = PodState::Unready.annotations();
    let broken = release.try_upgrade_with(&values, &[&way_out[..], &["--timeout=3s"]].concat());
    assert!(!broken.success, "{broken:?}");
    let deployment = format!("/apis/apps/v1/namespaces/strict/deployments/{NAME}");
    let template = release.cluster.get(&deployment)["spec"]["template"].take();
    assert!(template["metadata"]["annotations"].is_null(), "{broken:?}");
}

/// Replicas that are both broken can go; of two sound ones, one at a time; a lone one can go.
fn assert_drainable(release: &Release<'_>) {
    let cluster = release.cluster;
    let pods = await_ready_pods(cluster, 2);
    pods.iter().for_each(|pod| cluster.set_pod_state(pod, PodState::Unready));
    await_budget(cluster, 2, 0);
    pods.iter().for_each(|pod| await_evictable(cluster, pod));

    let pods = await_ready_pods(cluster, 2);
    await_budget(cluster, 2, 2);
    // The evicted pod's successor then has nowhere to go.
    for node in ["a-1", "a-2", "b-1"] {
        cluster.set_cordoned(node, true);
    }
    await_evictable(cluster, &pods[0]);
    assert_eq!(evict(cluster, &pods[1]), 429);

    release.upgrade(&json!({"replicaCount": 1}));
    await_budget(cluster, 1, 1);
    await_evictable(cluster, &pods[1]);
}

fn await_ready_pods(cluster: &Cluster, count: usize) -> Vec<Pod> {
    let list = || cluster.pods_labelled("strict", &format!("app.kubernetes.io/name={NAME}"));
    eventually(&format!("{count} ready pods"), list, |pods| {
        pods.len() == count && pods.iter().all(Pod::is_ready)
    })
}

fn await_budget(cluster: &Cluster, expected: usize, healthy: usize) {
    let budget = format!("/apis/policy/v1/namespaces/strict/poddisruptionbudgets/{NAME}");
    eventually(
        "the budget to count the pods",
        || cluster.get(&budget)["status"].take(),
        |seen| seen["expectedPods"] == expected && seen["currentHealthy"] == healthy,
    );
}

fn evict(cluster: &Cluster, pod: &Pod) -> u16 {
    let eviction =
        json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod.name()}});
    cluster.try_request("POST", &format!("{}/eviction", pod.path()), &eviction).unwrap().code
}

fn await_evictable(cluster: &Cluster, pod: &Pod) {
    eventually_eq("the answer to an eviction", || evict(cluster, pod), 201);
}
