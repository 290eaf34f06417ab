//! Drains that no count can free. The scaler names the cause, and its remedy works.

use serde_json::{Value, json};
use testbed::{Pod, Scaler, Workload, eventually};

use crate::scene::{Scene, one_on_each_node};

#[test]
fn a_drain_that_a_rollout_blocks_ends_after_the_remedy_in_the_message() {
    let flags = ["--timings", "pods-grace=1s"];
    let Some(scene) = Scene::with_flags("drain-in-rollout", &flags) else { return };
    let (nodes, dns, scaler) = fill_three_nodes(&scene, |_| {});
    scene.create_disruption_budget(&dns, 1);

    // The surge pod has no node, and nor has the evicted one.
    scene.restart(&dns);
    eventually("a surge pod", || scene.pods(&dns), |pods| pods.len() == 4);
    scene.drain(&nodes[0]);
    let blocked = scene.try_kubectl(&["drain", &nodes[1], "--timeout=1s"], "");
    assert!(blocked.stderr.contains("disruption budget"), "{}", blocked.stderr);
    scene.await_ready(&scaler, "PodsUnavailable", "uncordon the nodes, let the rollout finish");

    nodes[..2].iter().for_each(|node| scene.set_cordoned(node, false));
    let one_by_one = json!({"rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}});
    scene.patch(&dns.path(), &json!({"spec": {"strategy": one_by_one}}));
    scene.await_rollout(&dns);
    scene.await_pods(&dns, 3);
    nodes[..2].iter().for_each(|node| scene.drain(node));
    assert_eq!(scene.await_pods(&dns, 1)[0].node(), nodes[2]);
}

#[test]
fn pods_that_tolerate_a_cordon_are_named_as_the_cause_and_kept() {
    let Some(scene) = Scene::new("tolerates-cordon") else { return };
    let (nodes, fanout, scaler) = fill_three_nodes(&scene, |spec| {
        spec["template"]["spec"]["tolerations"] = json!([{"operator": "Exists"}]);
        spec["strategy"] = json!({"rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}});
    });
    scene.drain(&nodes[0]);
    assert!(scene.await_pods(&fanout, 3).iter().any(|pod| pod.node() == nodes[0]));
    scene.await_explanation(&scaler, "the pods tolerate node.kubernetes.io/unschedulable");
    assert_eq!(scene.replicas(&fanout), 3);

    let new = scene.set_nodes("new", 1);
    scene.patch(&fanout.path(), &json!({"spec": {"template": {"spec": {"tolerations": null}}}}));
    scene.await_rollout(&fanout);
    let pods = scene.await_pods(&fanout, 3);
    let mut hosts: Vec<_> = pods.iter().map(Pod::node).collect();
    hosts.sort_unstable();
    assert_eq!(hosts, [&new[0], &nodes[1], &nodes[2]]);
}

fn fill_three_nodes(
    scene: &Scene,
    edit: impl FnOnce(&mut Value),
) -> (Vec<String>, Workload, Scaler) {
    let nodes = scene.set_nodes("node", 3);
    let target = scene.deploy("app", |spec| {
        one_on_each_node(spec);
        edit(spec);
    });
    let scaler = scene.scale(&target, scene.at_placement_limit());
    scene.await_pods(&target, 3);
    scene.await_rollout(&target);
    (nodes, target, scaler)
}
