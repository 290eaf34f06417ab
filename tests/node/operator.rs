//! The operator in its own pod, installed by the chart.

use std::fmt::Debug;
use std::path::Path;

use serde_json::{Value, json};
use testbed::{Node, Pod, RealNode, Workload, succeed, within};

const CHART: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../config/chart");
const NAME: &str = "proportional-scaler";

pub(crate) fn check(node: &RealNode, helm: &Path) {
    let rolled = Workload::deployment("default", "rolled");
    deploy(node, &rolled);
    install(node, helm, &rolled);
    assert_confined(node, &await_operator(node));

    await_pod(node, &rolled, 32);
    node.add_node(&Node::new("stand-in"));
    await_pod(node, &rolled, 48);
    assert_a_deploy_touches_no_container(node, &rolled);
    assert_eq!(await_operator(node).container_status("operator")["restartCount"], 0);
}

/// The manifest names a limit, as most charts do.
fn deploy(node: &RealNode, workload: &Workload) {
    let resources = json!({"requests": {"memory": "10Mi"}, "limits": {"memory": "20Mi"}});
    node.deploy(workload, json!({"containers": [{"name": "main", "resources": resources}]}));
}

fn install(node: &RealNode, helm: &Path, workload: &Workload) {
    let resizer = json!({
        "targetRef": {"name": workload.name},
        "containers": [{"name": "main", "limits": {"memory": {"base": "16Mi", "step": "16Mi", "nodesPerStep": 1}}}],
        "headroom": 0,
        "growAfterSeconds": 0,
    });
    let values = json!({
        "replicaCount": 1,
        "nodeSelector": RealNode::selector(),
        "resizers": {"web": {"namespace": "default", "spec": resizer}},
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

/// Waits for a lone ready pod with this limit, and checks that the kernel enforces it.
#[track_caller]
fn await_pod(node: &RealNode, workload: &Workload, mebibytes: u64) -> Pod {
    let limit = |pod: &Pod| pod.container_status("main")["resources"]["limits"]["memory"].clone();
    let observe = || node.pods(workload).iter().map(|pod| (pod.is_ready(), limit(pod))).collect();
    await_eq::<Vec<(bool, Value)>>(
        &workload.name,
        observe,
        vec![(true, json!(format!("{mebibytes}Mi")))],
    );
    let pod = node.pods(workload).remove(0);
    for cgroup in [None, Some("main")] {
        assert_eq!(node.read_cgroup(&pod, cgroup, "memory.max"), (mebibytes << 20).to_string());
    }
    pod
}

#[track_caller]
fn await_eq<T: Debug + PartialEq>(what: &str, observe: impl FnMut() -> T, expected: T) {
    within(RealNode::PATIENCE, &format!("{what} to be {expected:?}"), observe, |seen| {
        *seen == expected
    });
}
