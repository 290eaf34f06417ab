//! `make demo`: a cluster grows, jitters and shrinks, a deploy changes nothing, and a pod grows with no restart.
//! Every count and size is checked.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use testbed::{Cluster, Workload, eventually_eq, throughout_eq};

use crate::showroom::{self, DAMPED, EXAMPLES, INITIAL_NODES, RESIZED, show_kubectl};

const SCALE_DOWN_WINDOW_SECONDS: u32 = 15;
const GROW_AFTER_SECONDS: u32 = 10;
const GLANCE: Duration = Duration::from_secs(1);

/// A size of cluster, and the replicas that it calls for in the order of [`EXAMPLES`].
struct Stage {
    nodes: usize,
    replicas: [u32; EXAMPLES.len()],
}

const INITIAL: Stage = Stage { nodes: INITIAL_NODES, replicas: [2, 2, 6, 2, 2] };
const GROWN: Stage = Stage { nodes: 40, replicas: [20, 3, 20, 3, 2] };
const JITTER: [usize; 4] = [38, 41, 39, 36];
const SHRUNK: Stage = Stage { nodes: 4, replicas: [2, 2, 8, 2, 2] };
/// Each of these sizes outgrows the requests that suit the one before.
const BURST: [usize; 3] = [101, 128, 164];

pub(crate) fn run(binary: &Path) -> Result<()> {
    let cluster = showroom::open(binary)?;
    shorten_windows(&cluster);

    heading(&format!(
        "The operator sizes {} Deployments, each at 1 replica, for {INITIAL_NODES} nodes",
        EXAMPLES.len()
    ));
    let _operator = showroom::start_operator(&cluster, binary);
    settle(&cluster, &INITIAL);

    heading(&format!(
        "The cluster grows to {} nodes: all scale up, {} in steps",
        GROWN.nodes, DAMPED.name
    ));
    cluster.resize(GROWN.nodes);
    settle(&cluster, &GROWN);

    heading(&format!("The number of nodes jitters through {JITTER:?}: nothing moves"));
    for nodes in JITTER {
        cluster.resize(nodes);
        hold(&cluster, &GROWN);
    }
    showroom::show_scalers(&cluster, JITTER[JITTER.len() - 1]);
    explain(&cluster);

    heading(&format!("The cluster shrinks to {} nodes: the scale-down is held", SHRUNK.nodes));
    cluster.resize(SHRUNK.nodes);
    showroom::show_scalers(&cluster, SHRUNK.nodes);
    hold(&cluster, &GROWN);
    explain(&cluster);
    // Only now, since on a busy machine this could outlast the window.
    showroom::collect_orphans(&cluster)?;

    heading(&format!(
        "The {SCALE_DOWN_WINDOW_SECONDS} s window passes: all scale down, {} in steps",
        DAMPED.name
    ));
    settle(&cluster, &SHRUNK);

    resize_in_one_rollout(&cluster)?;
    deploy_and_change_nothing(&cluster)?;
    if cluster.has_pods() {
        resize_with_no_restart(&cluster)?;
    }

    println!(
        "\nEvery count and size was right. `make cluster` leaves these examples running for you."
    );
    Ok(())
}

fn resize_in_one_rollout(cluster: &Cluster) -> Result<()> {
    let (name, target) = (RESIZED.name, RESIZED.deployment());
    heading(&format!(
        "A resizer sets the requests of {name}. The demo cuts its wait from 30 s to {GROW_AFTER_SECONDS} s"
    ));
    let patch = json!({"spec": {"growAfterSeconds": GROW_AFTER_SECONDS}}).to_string();
    let resizer = ["proportionalresizer", name, "-n", RESIZED.namespace];
    show_kubectl(cluster, &[&["patch"], &resizer[..], &["--type=merge", "-p", &patch]].concat());
    show_requests(cluster, "100m", "200Mi");

    heading(&format!(
        "Nodes arrive in a burst of {BURST:?}: its pods grow in one rollout, with 25% headroom"
    ));
    for nodes in BURST {
        cluster.resize(nodes);
    }
    show_requests(cluster, "205m", "410Mi");
    let explanation = "jsonpath={.status.explanation}{\"\\n\"}";
    show_kubectl(cluster, &[&["get"], &resizer[..], &["-o", explanation]].concat());
    if cluster.has_pods() {
        let selector = format!("app={name}");
        show_kubectl(cluster, &["get", "replicasets", "-n", RESIZED.namespace, "-l", &selector]);
        let rollouts = cluster.revisions(&target) - 1;
        ensure!(rollouts == 1, "{name} had {rollouts} rollouts");
    }
    Ok(())
}

fn deploy_and_change_nothing(cluster: &Cluster) -> Result<()> {
    let (name, target) = (RESIZED.name, RESIZED.deployment());
    heading(&format!(
        "A deploy of {name} names 1 replica, 100m and 200Mi: the guard keeps what runs"
    ));
    cluster.await_released(&target);
    let observe = || {
        let pods: Vec<_> = cluster.pods(&target).iter().map(|pod| pod.name().to_owned()).collect();
        (cluster.get(&target.path())["metadata"]["generation"].take(), pods)
    };
    let before = observe();
    print!("$ kubectl apply --server-side -f {name}.yaml\n{}", RESIZED.deploy(cluster)?);
    throughout_eq(GLANCE, "the generation and the pods", observe, before);
    let columns = "custom-columns=NAME:.metadata.name,REPLICAS:.spec.replicas,REQUESTS:.spec.template.spec.containers[0].resources.requests";
    show_kubectl(cluster, &["get", "deployment", name, "-n", RESIZED.namespace, "-o", columns]);
    if cluster.has_pods() {
        show_kubectl(
            cluster,
            &["get", "pods", "-n", RESIZED.namespace, "-l", &format!("app={name}")],
        );
    }
    Ok(())
}

fn resize_with_no_restart(cluster: &Cluster) -> Result<()> {
    let (namespace, name) = ("monitoring", "kube-state-metrics");
    heading(&format!(
        "{name} is too small for this cluster: its pod grows in place, with no restart"
    ));
    let target = Workload::deployment(namespace, name);
    let size = |cpu, memory, limit| json!({"requests": {"cpu": cpu, "memory": memory}, "limits": {"memory": limit}});
    cluster.create_namespace(namespace);
    cluster.create_workload_with(&target, 1, |spec| {
        let container = &mut spec["template"]["spec"]["containers"][0];
        container["name"] = json!(name);
        container["resources"] = size("100m", "250Mi", "500Mi");
    });
    let columns = "custom-columns=NAME:.metadata.name,RESTARTS:.status.containerStatuses[0].restartCount,RESOURCES:.status.containerStatuses[0].resources";
    let show_pod = || show_kubectl(cluster, &["get", "pods", "-n", namespace, "-o", columns]);
    let before = cluster.await_pods(&target, 1).remove(0);
    show_pod();

    showroom::apply_example(cluster, "kube-state-metrics.yaml")?;
    let observe = || {
        let pods = cluster.pods(&target);
        let states = pods.iter().map(|pod| {
            let status = pod.container_status(name);
            json!([pod.uid(), status["restartCount"], status["resources"]])
        });
        states.collect::<Vec<_>>()
    };
    let expected = json!([before.uid(), 0, size("181m", "362Mi", "724Mi")]);
    eventually_eq("the pod's uid, restarts and size", observe, [expected]);
    show_pod();
    Ok(())
}

/// Waits until the resizer, its target and the target's pods all have these requests.
fn show_requests(cluster: &Cluster, cpu: &str, memory: &str) {
    let (name, namespace, target) = (RESIZED.name, RESIZED.namespace, RESIZED.deployment());
    let expected = json!({"cpu": cpu, "memory": memory});
    let requests = |pod: &Value| pod["spec"]["containers"][0]["resources"]["requests"].clone();
    let in_template = || requests(&cluster.get(&target.path())["spec"]["template"]);
    eventually_eq("the requests in the template", in_template, expected.clone());
    let resizer = format!(
        "/apis/autoscaling.proportional.dev/v1/namespaces/{namespace}/proportionalresizers/{name}"
    );
    let in_status = || cluster.get(&resizer)["status"]["current"][name]["requests"].take();
    eventually_eq("the requests in the status", in_status, expected.clone());
    show_kubectl(cluster, &["get", "proportionalresizers", "-A"]);

    if cluster.has_pods() {
        cluster.await_rollout(&target);
        let in_pods =
            || cluster.pods(&target).iter().map(|pod| requests(&pod.0)).collect::<Vec<_>>();
        eventually_eq("the requests of the pods", in_pods, vec![expected; 2]);
        let columns = "custom-columns=NAME:.metadata.name,STATUS:.status.phase,REQUESTS:.spec.containers[0].resources.requests";
        let selector = format!("app={name}");
        show_kubectl(cluster, &["get", "pods", "-n", namespace, "-l", &selector, "-o", columns]);
    }
}

fn shorten_windows(cluster: &Cluster) {
    heading(&format!(
        "To be quick, the demo cuts the scale-down windows from 300 s to {SCALE_DOWN_WINDOW_SECONDS} s, \
         and {}'s other timings to 1 s",
        DAMPED.name
    ));
    for example in &EXAMPLES {
        let mut behavior =
            json!({"scaleDown": {"stabilizationWindowSeconds": SCALE_DOWN_WINDOW_SECONDS}});
        if example.name == DAMPED.name {
            let each_second =
                |percent: u32| json!([{"type": "Percent", "value": percent, "periodSeconds": 1}]);
            behavior["scaleUp"] =
                json!({"stabilizationWindowSeconds": 1, "policies": each_second(100)});
            behavior["scaleDown"]["policies"] = each_second(20);
        }
        let patch = json!({"spec": {"behavior": behavior}}).to_string();
        show_kubectl(
            cluster,
            &[
                "patch",
                "proportionalscaler",
                example.name,
                "-n",
                example.namespace,
                "--type=merge",
                "-p",
                &patch,
            ],
        );
    }
}

fn heading(text: &str) {
    println!("\n== {text}");
}

fn settle(cluster: &Cluster, stage: &Stage) {
    eventually_eq("the replicas", || replicas(cluster), named(stage.replicas));
    for (example, replicas) in EXAMPLES.iter().zip(stage.replicas) {
        cluster.await_status(
            &example.scaler(),
            json!({"desiredReplicas": replicas, "currentReplicas": replicas}),
        );
    }
    showroom::show_scalers(cluster, stage.nodes);
    if cluster.has_pods() {
        for (example, replicas) in EXAMPLES.iter().zip(stage.replicas) {
            cluster.await_pods(&example.deployment(), replicas as usize);
            cluster.await_rollout(&example.deployment());
        }
        show_kubectl(cluster, &["get", "deployments", "-A"]);
        show_kubectl(cluster, &["get", "pods", "-n", "kube-system"]);
    }
}

fn hold(cluster: &Cluster, stage: &Stage) {
    throughout_eq(GLANCE, "the replicas", || replicas(cluster), named(stage.replicas));
}

fn explain(cluster: &Cluster) {
    let columns = "custom-columns=NAME:.metadata.name,EXPLANATION:.status.explanation";
    show_kubectl(cluster, &["get", "proportionalscalers", "-A", "-o", columns]);
}

/// Read from the Deployments, not from what the operator says of them.
fn replicas(cluster: &Cluster) -> Vec<(&'static str, u32)> {
    named(EXAMPLES.map(|example| cluster.replicas(&example.deployment())))
}

fn named(replicas: [u32; EXAMPLES.len()]) -> Vec<(&'static str, u32)> {
    EXAMPLES.iter().map(|example| example.name).zip(replicas).collect()
}
