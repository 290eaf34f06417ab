//! Every command in docs/incidents.md runs as it is written, and does what the page says.

use std::{collections::BTreeMap, fs};

use serde_json::{Value, json};
use testbed::{Cluster, Scaler, Workload, eventually, eventually_eq, succeed};

use crate::{BINARY, page::pages, repository};

/// The sections whose commands have yet to run.
struct Runbook<'a> {
    cluster: &'a Cluster,
    scripts: BTreeMap<String, String>,
}

impl Runbook<'_> {
    #[track_caller]
    fn follow(&mut self, section: &str) -> String {
        let mut script = self.scripts.remove(section).expect("the section has commands");
        if cfg!(target_os = "macos") {
            script = script.replace("-d '+2 hours'", "-v+2H");
        }
        let mut shell = self.cluster.command("sh");
        shell.env("KUBECTL", self.cluster.programs().join("kubectl")).arg("-e");
        succeed(&mut shell, &format!(r#"kubectl() {{ "$KUBECTL" "$@"; }}; {script}"#))
    }
}

#[test]
fn every_command_for_an_incident_works() {
    let Some(builder) = Cluster::with_pods_or_skip() else { return };
    let cluster = builder.start();
    cluster.install_crd(BINARY);
    cluster.resize(2);
    let dns = cluster.create_deployment("kube-system", "coredns", 2);
    let metrics = Workload::deployment("kube-system", "metrics-server");
    cluster.create_workload_with(&metrics, 2, |spec| {
        spec["template"]["spec"]["containers"][0]["name"] = json!("metrics-server");
        spec["template"]["spec"]["containers"][0]["image"] = json!("good");
    });
    cluster.await_rollout(&metrics);
    cluster.kubectl(&["-n", "kube-system", "set", "image", "deployment/metrics-server", "*=bad"]);
    for example in ["coredns", "metrics-server"] {
        let path = repository().join(format!("examples/{example}.yaml"));
        cluster.apply(&fs::read_to_string(path).unwrap());
    }
    let operator = cluster.operator(BINARY).start();

    let page = pages(&repository()).remove(&repository().join("docs/incidents.md")).unwrap();
    let mut runbook = Runbook { cluster: &cluster, scripts: page.scripts };
    let container =
        || cluster.get(&metrics.path())["spec"]["template"]["spec"]["containers"][0].take();
    let await_memory = |amount: &str| {
        eventually_eq("memory", || container()["resources"]["requests"]["memory"].take(), amount);
    };
    let await_reason = |condition: &str, reason: &str| {
        cluster.await_condition(&Scaler::new("kube-system", "coredns"), condition, reason);
        let path =
            format!("--output=jsonpath={{.status.conditions[?(@.type=='{condition}')].reason}}");
        let get = ["-n", "kube-system", "get", "presizer", "metrics-server", &path];
        eventually_eq("the resizer's reason", || cluster.kubectl(&get), reason);
    };

    await_memory("200Mi");
    assert!(runbook.follow("incidents").contains("Deployment/metrics-server"));
    runbook.follow("roll-back-a-resized-workload");
    await_memory("200Mi");
    assert_eq!(container()["image"], "good");

    runbook.follow("pin-the-replica-count");
    runbook.follow("pin-a-size");
    await_reason("ScalingLimited", "Pinned");
    cluster.await_replicas(&dns, 20);
    await_memory("2Gi");
    assert_eq!(container()["resources"]["limits"], json!(null));

    runbook.follow("end-a-pin");
    await_reason("ScalingLimited", "ScaleDownStabilized");
    runbook.follow("stop-a-scaler-or-resizer");
    await_reason("Ready", "Suspended");

    stick_a_rollout(&cluster, &dns);
    runbook.follow("a-rollout-is-stuck");
    cluster.await_rollout(&dns);

    drop(operator);
    runbook.follow("the-operator-is-down");
    assert_eq!(cluster.replicas(&dns), 20);
    assert!(runbook.scripts.is_empty(), "not tested: {:?}", runbook.scripts.keys());
}

/// Leaves a pod on each of the two nodes, and the first pod of a rollout with nowhere to go.
fn stick_a_rollout(cluster: &Cluster, workload: &Workload) {
    cluster.set_replicas(workload, 0, "test");
    cluster.await_pods(workload, 0);
    let selector: Value = cluster.get(&workload.path())["spec"]["selector"].take();
    let term = json!({"labelSelector": selector, "topologyKey": "kubernetes.io/hostname"});
    let affinity =
        json!({"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}});
    cluster
        .patch(&workload.path(), &json!({"spec": {"template": {"spec": {"affinity": affinity}}}}));
    cluster.await_rollout(workload);
    cluster.set_replicas(workload, 2, "test");
    cluster.await_rollout(workload);
    cluster.restart(workload);
    eventually("a third pod", || cluster.pods(workload), |pods| pods.len() == 3);
}
