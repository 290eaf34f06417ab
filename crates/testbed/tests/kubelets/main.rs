//! The stand-in for the kubelets, under the real controller manager and scheduler.

#![expect(clippy::unwrap_used, reason = "a helper that fails should fail its test")]

mod resizing;

use std::os::unix::fs::symlink;
use std::process::Command;
use std::time::Duration;
use std::{env, thread};

use serde_json::{Value, json};
use testbed::{
    Client, Cluster, Kind, Node, PATIENCE, Pod, PodState, Workload, eventually, eventually_eq, run,
};

#[test]
fn pods_start_fail_finish_and_go() {
    let Some(builder) = Cluster::with_pods_or_skip() else { return };
    let cluster = builder.node_leases().start();
    thread::scope(|scope| {
        scope.spawn(|| a_silent_node_fails_alone_and_recovers(&cluster));
        scope.spawn(|| resizing::check(&StandIn::new(&cluster)));
        each_kind_rolls_out_and_is_drained(&cluster);
        pods_take_the_state_that_is_asked_for(&cluster);
        without_the_programs_this_test_is_skipped_but_fails_in_ci(&cluster);
    });
}

/// Creates a workload whose pods run only on the nodes of `pool`, which repel all others.
fn create_on(cluster: &Cluster, pool: &str, workload: &Workload) {
    cluster.resize_pool(&node_of(pool), 2);
    cluster.create_workload_with(workload, 2, |spec| {
        confine(&mut spec["template"]["spec"], pool);
    });
}

fn node_of(pool: &str) -> Node {
    Node::new(pool).label("pool", pool).taint(pool, "", "NoSchedule")
}

fn confine(pod: &mut Value, pool: &str) {
    pod["nodeSelector"] = json!({"pool": pool});
    pod["tolerations"] = json!([{"key": pool, "operator": "Exists"}]);
}

struct StandIn<'a>(&'a Cluster);

impl<'a> StandIn<'a> {
    const POOL: &'static str = "resizing";

    fn new(cluster: &'a Cluster) -> Self {
        cluster.add_node(&node_of(Self::POOL).cores(1));
        Self(cluster)
    }
}

impl resizing::Host for StandIn<'_> {
    const PATIENCE: Duration = PATIENCE;

    fn client(&self) -> &Client {
        self.0
    }

    fn deploy(&self, workload: &Workload, mut pod: Value) {
        confine(&mut pod, Self::POOL);
        for list in ["/initContainers", "/containers"] {
            for container in
                pod.pointer_mut(list).and_then(Value::as_array_mut).into_iter().flatten()
            {
                container["image"] = json!("pause");
            }
        }
        self.0.create_workload_with(workload, 1, |spec| spec["template"]["spec"] = pod);
    }

    fn set_memory_use(&self, workload: &Workload, container: &str, mebibytes: u32) {
        self.0.set_memory_use(workload, container, mebibytes);
    }
}

fn a_silent_node_fails_alone_and_recovers(cluster: &Cluster) {
    let agent = Workload::new(Kind::DaemonSet, "default", "agent");
    create_on(cluster, "quiet", &agent);
    let before = cluster.await_pods(&agent, 2);
    let ready_on = || -> Vec<_> {
        cluster
            .pods(&agent)
            .iter()
            .filter(|pod| pod.is_ready())
            .map(|pod| pod.node().to_owned())
            .collect()
    };
    cluster.set_silent("quiet-0", true);
    eventually_eq("the nodes with a ready pod", ready_on, ["quiet-1"]);
    cluster.set_silent("quiet-0", false);
    let after = cluster.await_pods(&agent, 2);
    assert!(before.iter().map(Pod::name).eq(after.iter().map(Pod::name)));
    let readiness =
        || cluster.get("/api/v1/nodes/quiet-0")["status"]["conditions"][0]["status"].take();
    eventually_eq("the node's readiness", readiness, "True");
}

fn each_kind_rolls_out_and_is_drained(cluster: &Cluster) {
    let workloads = [Kind::Deployment, Kind::StatefulSet, Kind::DaemonSet]
        .map(|kind| Workload::new(kind, "default", &format!("{kind:?}").to_lowercase()));
    for workload in &workloads {
        create_on(cluster, "busy", workload);
        cluster.await_pods(workload, 2);
        cluster.restart(workload);
        cluster.await_rollout(workload);
        assert_eq!(cluster.revisions(workload), 2);
        for pod in cluster.await_pods(workload, 2) {
            assert!(
                pod.0["metadata"]["annotations"].to_string().contains("restartedAt"),
                "{pod:?}"
            );
        }
    }
    cluster.drain("busy-0");
    for workload in &workloads[..2] {
        assert!(cluster.await_pods(workload, 2).iter().all(|pod| pod.node() == "busy-1"));
    }
}

fn pods_take_the_state_that_is_asked_for(cluster: &Cluster) {
    cluster.resize(1);
    let web = Workload::deployment("default", "web");
    cluster.create_workload_with(&web, 1, |spec| {
        spec["template"]["metadata"]["annotations"] = PodState::Unready.annotations();
    });
    let running = |pods: &Vec<Pod>| pods.iter().any(|pod| pod.phase() == "Running");
    let pod = &eventually("a running pod", || cluster.pods(&web), running)[0];
    assert!(!pod.is_ready());
    cluster.set_pod_state(pod, PodState::Ready);
    cluster.await_rollout(&web);

    cluster.create_job("default", "backup", 1, &json!({"app": "backup"}));
    let pod =
        &eventually("a running pod", || cluster.pods_labelled("default", "app=backup"), running)[0];
    cluster.set_pod_state(pod, PodState::Succeeded);
    let succeeded = || {
        cluster.get("/apis/batch/v1/namespaces/default/jobs/backup")["status"]["succeeded"].take()
    };
    eventually_eq("the Job's finished pods", succeeded, 1);
}

fn without_the_programs_this_test_is_skipped_but_fails_in_ci(cluster: &Cluster) {
    let envtest = tempfile::tempdir().unwrap();
    for program in ["etcd", "kube-apiserver", "kubectl"] {
        symlink(cluster.programs().join(program), envtest.path().join(program)).unwrap();
    }
    let mut test = Command::new(env::current_exe().unwrap());
    // Nothing can be installed into this cache, so nothing is downloaded.
    test.env("KUBEBUILDER_ASSETS", envtest.path()).env("XDG_CACHE_HOME", "/dev/null");

    let skipped = run(test.arg("--nocapture").env_remove("CI"), "");
    assert!(skipped.success, "{skipped:?}");
    let notice = "SKIPPED pods_start_fail_finish_and_go: no kube-controller-manager";
    assert!(skipped.stderr.contains(notice), "{skipped:?}");

    let failed = run(test.env("CI", "true"), "");
    assert!(
        !failed.success && failed.stderr.contains("in CI no test may be skipped"),
        "{failed:?}"
    );
}
