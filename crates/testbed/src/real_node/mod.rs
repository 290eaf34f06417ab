//! A cluster with one real node: a kubelet and containerd on a kernel of their own, in qemu.

mod images;
mod machine;

use std::fs;
use std::ops::Deref;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::pod_runtime::{self, PodRuntime, Silence};
use crate::{Cluster, ClusterBuilder, Kubernetes, Pod, Workload, kubelets, must, programs, within};
use machine::Machine;

/// As boot.sh has it.
const NAME: &str = "real";

/// It dereferences to its [`Cluster`]. Further nodes are stand-ins, as under [`Cluster::with_pods`].
pub struct RealNode {
    machine: Machine,
    _pod_runtime: PodRuntime,
    cluster: Cluster,
}

impl RealNode {
    /// How long to wait for what the node does.
    pub const PATIENCE: Duration = machine::PATIENCE;

    /// Starts the cluster, and boots a node of one core that has the chart's image with this binary in it.
    /// Needs root, qemu, mmdebstrap and buildah.
    #[track_caller]
    pub fn start(builder: ClusterBuilder, operator: &Path) -> Self {
        let node = must(Self::boot(builder, operator));
        let is_ready = || {
            must(node.machine.qemu.ensure_running());
            let status = node.get(&format!("/api/v1/nodes/{NAME}"))["status"].take();
            let mut conditions = status["conditions"].as_array().into_iter().flatten();
            conditions.any(|it| it["type"] == "Ready" && it["status"] == "True")
        };
        within(Self::PATIENCE, "the node to be Ready", is_ready, |is_ready| *is_ready);
        node
    }

    /// The `nodeSelector` of a pod that is to run on this node, and not on a stand-in.
    pub fn selector() -> Value {
        json!({"testbed/real": "true"})
    }

    /// Applies a workload of one pod with this spec, whose containers obey [`set_memory_use`](Self::set_memory_use).
    #[track_caller]
    pub fn deploy(&self, workload: &Workload, mut pod: Value) {
        for list in ["/initContainers", "/containers"] {
            for container in
                pod.pointer_mut(list).and_then(Value::as_array_mut).into_iter().flatten()
            {
                let file = use_file(workload, container["name"].as_str().unwrap_or_default());
                self.run(&format!("touch {file}"));
                // The kubelet would expand `$(`, and drop one `$` of two. The script has neither.
                let script = include_str!("hold-memory.sh");
                container["image"] = json!(images::BUSYBOX);
                container["command"] = json!(["/busybox", "sh", "-c", script, "sh", file]);
                container["volumeMounts"] = json!([{"name": "use", "mountPath": "/use"}]);
            }
        }
        pod["volumes"] = json!([{"name": "use", "hostPath": {"path": "/use"}}]);
        pod["nodeSelector"] = Self::selector();
        // Each saves the node seconds of work.
        pod["hostNetwork"] = json!(true);
        pod["automountServiceAccountToken"] = json!(false);
        let mut manifest = workload.json(1);
        manifest["spec"]["template"]["spec"] = pod;
        let apply = self.try_kubectl(&["apply", "--server-side", "-f", "-"], &manifest.to_string());
        assert!(apply.success, "{}", apply.stderr);
    }

    /// As [`Cluster::set_memory_use`], but it waits until each pod uses that much or has been killed.
    #[track_caller]
    pub fn set_memory_use(&self, workload: &Workload, container: &str, mebibytes: u32) {
        self.run(&format!("echo {mebibytes} >>{}", use_file(workload, container)));
        let is_affected = |pod: &Pod| {
            pod.container_status(container)["restartCount"] != 0
                || self.memory_use(pod) >= mebibytes
        };
        let affected = || self.pods(workload).iter().all(is_affected);
        within(Self::PATIENCE, "the pods to take their memory", affected, |all| *all);
    }

    /// The MiB that the kernel charges to a pod.
    #[track_caller]
    pub fn memory_use(&self, pod: &Pod) -> u32 {
        self.read_cgroup(pod, None, "memory.current").parse().map_or(0, |bytes: u32| bytes >> 20)
    }

    /// A file such as `memory.max`, in the cgroup of a container or else of the whole pod. It is empty once that is gone.
    #[track_caller]
    pub fn read_cgroup(&self, pod: &Pod, container: Option<&str>, file: &str) -> String {
        let folder = container.map_or(".", |name| {
            let id = pod.container_status(name)["containerID"].as_str();
            must(id.context("the container has not started")).trim_start_matches("containerd://")
        });
        let pod = format!("$(find /sys/fs/cgroup/kubepods -maxdepth 2 -name pod{})", pod.uid());
        self.run(&format!("cat {pod}/{folder}/{file} 2>/dev/null || true"))
    }

    /// Runs a line of shell on the node, which has to succeed, and returns its output.
    #[track_caller]
    pub fn run(&self, command: &str) -> String {
        must(self.machine.run(command))
    }

    fn boot(builder: ClusterBuilder, operator: &Path) -> Result<Self> {
        // `Cluster::with_pods` would switch off the plugin that gives a pod its token.
        let cluster = builder.admin(pod_runtime::USER).try_start()?;
        let programs = programs::for_pods(Kubernetes::Newest)?;
        let _pod_runtime = PodRuntime::start(&cluster, &programs, Silence::Unnoticed)?;

        // The kubelet adopts this Node, and the stand-in leaves it alone.
        let annotations = json!({kubelets::SILENT: "true"});
        let metadata =
            json!({"name": NAME, "labels": Self::selector(), "annotations": annotations});
        cluster.create("/api/v1/nodes", &json!({"metadata": metadata}));
        let authority = json!({"ca.crt": fs::read_to_string(cluster.certificate())?});
        let map = json!({"metadata": {"name": "kube-root-ca.crt"}, "data": authority});
        cluster.create("/api/v1/namespaces/kube-system/configmaps", &map);

        Ok(Self { machine: Machine::start(&cluster, operator)?, _pod_runtime, cluster })
    }
}

impl Deref for RealNode {
    type Target = Cluster;

    fn deref(&self) -> &Cluster {
        &self.cluster
    }
}

fn use_file(workload: &Workload, container: &str) -> String {
    format!("/use/{}.{}.{container}", workload.namespace, workload.name)
}
