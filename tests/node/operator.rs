//! The operator in its own pod, installed by the chart.

use std::path::Path;

use serde_json::{Value, json};
use testbed::{Node, Pod, RealNode, Workload, succeed, within};

const CHART: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../config/chart");
const NAME: &str = "proportional-scaler";

const IN_PLACE: &str = "InPlaceOrRollout";
const ROLLOUT: &str = "Rollout";
/// In MiB, as are all the sizes here. It is more than 1.5 times what the formula gives.
const APPETITE: u32 = 70;

pub(crate) fn check(node: &RealNode, helm: &Path) {
    let [resized, rolled] = ["resized", "rolled"].map(|name| Workload::deployment("default", name));
    let both = [&resized, &rolled];
    both.iter().for_each(|workload| deploy(node, workload));
    let first = await_pod(node, &resized, 20);
    install(
        node,
        helm,
        json!({"resized": resizer(&resized, IN_PLACE), "rolled": resizer(&rolled, ROLLOUT)}),
    );
    let operator = await_operator(node);
    assert_confined(node, &operator);
    for workload in both {
        await_pod(node, workload, 36);
    }

    node.add_node(&Node::new("stand-in"));
    let grown = await_pod(node, &resized, 40);
    assert_eq!(life(&grown, "main"), (first.uid(), 0));
    await_pod(node, &rolled, 40);
    assert_a_deploy_touches_no_container(node, &rolled);
    assert_a_new_pod_is_born_at(node, &resized, 40);

    for workload in both {
        node.set_memory_use(workload, "main", APPETITE);
    }
    // Killed at 40 and at 60.
    let [recovered, _] = both.map(|workload| await_sated(node, workload, 90));
    node.remove_node("stand-in");
    let [shrunk, _] = both.map(|workload| await_sated(node, workload, 81));
    assert_eq!(life(&shrunk, "main"), life(&recovered, "main"));

    assert_eq!(life(&await_operator(node), "operator"), (operator.uid(), 0));
}

/// The manifest names a limit, as most charts do.
fn deploy(node: &RealNode, workload: &Workload) {
    let resources = json!({"requests": {"memory": "10Mi"}, "limits": {"memory": "20Mi"}});
    node.deploy(workload, json!({"containers": [{"name": "main", "resources": resources}]}));
}

fn resizer(workload: &Workload, mode: &str) -> Value {
    let memory = json!({"base": "32Mi", "step": "4Mi", "nodesPerStep": 1});
    let spec = json!({
        "targetRef": {"name": workload.name},
        "updateMode": mode,
        "containers": [{"name": "main", "limits": {"memory": memory}}],
        "headroom": 0,
        "growAfterSeconds": 0,
        "shrinkAfterSeconds": 1,
    });
    json!({"namespace": workload.namespace, "spec": spec})
}

fn install(node: &RealNode, helm: &Path, resizers: Value) {
    // Under emulation, the chart's share of a busy core is too small to answer a probe in time.
    let values = json!({
        "replicaCount": 1,
        "nodeSelector": RealNode::selector(),
        "resources": {"requests": {"cpu": "100m"}},
        "resizers": resizers,
    });
    let install = ["install", NAME, CHART, "--namespace=kube-system", "--values=-"];
    succeed(node.command(helm).args(install), &values.to_string());
}

/// Ready means that the kubelet has reached its probe, and that it has listed the nodes with its token.
fn await_operator(node: &RealNode) -> Pod {
    let pods = || node.pods_labelled("kube-system", &format!("app.kubernetes.io/name={NAME}"));
    within(RealNode::PATIENCE, "the operator's pod", pods, |pods| pods.iter().any(Pod::is_ready))
        .remove(0)
}

fn assert_confined(node: &RealNode, operator: &Pod) {
    let process = format!("/proc/{}", node.read_cgroup(operator, Some("operator"), "cgroup.procs"));
    let status = node.run(&format!("cat {process}/status"));
    for line in ["Uid:\t65532\t65532", "CapEff:\t0000000000000000", "NoNewPrivs:\t1", "Seccomp:\t2"]
    {
        assert!(status.contains(line), "{line} is not in {status}");
    }
    let root = node.run(&format!("grep ' / overlay ' {process}/mounts"));
    assert!(root.contains(" overlay ro,"), "{root}");
}

fn assert_a_deploy_touches_no_container(node: &RealNode, workload: &Workload) {
    node.await_released(workload);
    let generation = || node.get(&workload.path())["metadata"]["generation"].take();
    let before = generation();
    deploy(node, workload);
    assert_eq!(generation(), before);
}

fn assert_a_new_pod_is_born_at(node: &RealNode, workload: &Workload, limit: u32) {
    let old = node.pods(workload).remove(0);
    node.delete(&old.path());
    let new = await_pod(node, workload, limit);
    assert_ne!(new.uid(), old.uid());
    assert_eq!(new.0["metadata"]["generation"], 1, "it was resized after its birth");
    assert_eq!(node.revisions(workload), 1);
}

/// Waits for a lone ready pod whose status has this limit, and for the kernel to enforce that on container and pod.
#[track_caller]
fn await_pod(node: &RealNode, workload: &Workload, limit: u32) -> Pod {
    let bytes = (limit << 20).to_string();
    let is_sized = |pod: &Pod| {
        pod.is_ready()
            && pod.container_status("main")["resources"]["limits"]["memory"] == format!("{limit}Mi")
            && [None, Some("main")]
                .iter()
                .all(|it| node.read_cgroup(pod, *it, "memory.max") == bytes)
    };
    let observe = || {
        let pods = node.pods(workload).into_iter();
        pods.map(|pod| (pod.container_status("main").to_string(), pod)).collect::<Vec<_>>()
    };
    let what = format!("{} to run under {limit}Mi", workload.name);
    within(
        RealNode::PATIENCE,
        &what,
        observe,
        |pods| matches!(&pods[..], [(_, pod)] if is_sized(pod)),
    )
    .remove(0)
    .1
}

/// [`await_pod`], and until it holds all the memory that it wants.
#[track_caller]
fn await_sated(node: &RealNode, workload: &Workload, limit: u32) -> Pod {
    let pod = await_pod(node, workload, limit);
    within(RealNode::PATIENCE, "its memory", || node.memory_use(&pod), |used| *used >= APPETITE);
    pod
}

/// What changes if a container starts again: its pod's uid, or its restart count.
fn life<'a>(pod: &'a Pod, container: &str) -> (&'a str, u64) {
    (pod.uid(), pod.container_status(container)["restartCount"].as_u64().unwrap())
}
