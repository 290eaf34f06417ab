//! The set-up that `demo` and `cluster` share: the examples, their Deployments, the guard and the operator.

use std::collections::BTreeSet;
use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::json;
use testbed::{Client, Cluster, Operator, Pod, Scaler, Workload};

const EXAMPLES_DIR: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples");

pub(crate) const INITIAL_NODES: usize = 3;

/// A file that holds one scaler, named as the Deployment that it targets and as its container.
pub(crate) struct Example {
    file: &'static str,
    pub(crate) namespace: &'static str,
    pub(crate) name: &'static str,
}

pub(crate) const DAMPED: Example =
    Example { file: "damped.yaml", namespace: "default", name: "gateway" };

/// This one holds a resizer too.
pub(crate) const RESIZED: Example =
    Example { file: "metrics-server.yaml", namespace: "kube-system", name: "metrics-server" };

/// In the order in which kubectl lists them.
pub(crate) const EXAMPLES: [Example; 5] = [
    DAMPED,
    Example { file: "ladder.yaml", namespace: "default", name: "ingress" },
    Example { file: "nginx.yaml", namespace: "default", name: "nginx" },
    Example { file: "coredns.yaml", namespace: "kube-system", name: "coredns" },
    RESIZED,
];

impl Example {
    pub(crate) fn scaler(&self) -> Scaler {
        Scaler::new(self.namespace, self.name)
    }

    pub(crate) fn deployment(&self) -> Workload {
        Workload::deployment(self.namespace, self.name)
    }

    /// Applies the Deployment's manifest, which names one replica, as Helm 4 or Flux would.
    pub(crate) fn deploy(&self, cluster: &Cluster) -> Result<String> {
        let mut manifest = self.deployment().json(1);
        let container = &mut manifest["spec"]["template"]["spec"]["containers"][0];
        container["name"] = json!(self.name);
        if self.name == RESIZED.name {
            // As in metrics-server's own manifest.
            container["resources"] = json!({"requests": {"cpu": "100m", "memory": "200Mi"}});
        }
        let apply =
            cluster.try_kubectl(&["apply", "--server-side", "-f", "-"], &manifest.to_string());
        ensure!(apply.success, "deploying {}: {}", self.name, apply.stderr);
        Ok(apply.stdout)
    }
}

/// Starts a cluster with the examples, whose Deployments have one replica each.
pub(crate) fn open(operator: &Path) -> Result<Cluster> {
    ensure!(operator.is_file(), "there is no operator at {}: run `make build`", operator.display());
    println!("Starting a Kubernetes control plane, with {INITIAL_NODES} nodes of 4 cores");
    let builder = match Cluster::with_pods() {
        Ok(builder) => {
            println!("Pods are scheduled and reported as running, but no container runs");
            builder
        }
        Err(error) if env::var_os("CI").is_some() => {
            return Err(error.context("in CI the examples must run with pods"));
        }
        Err(error) => {
            println!("Going on without pods: {error:#}");
            Cluster::builder()
        }
    };
    let cluster = builder.admission_policies().try_start()?;
    cluster.resize(INITIAL_NODES);
    print!(
        "\n$ proportional-scaler crd --all | kubectl apply -f -\n{}",
        cluster.install_crd(operator).stdout
    );
    print!("$ kubectl apply -k config/guard-v1beta1\n{}", cluster.install_guard());
    for example in &EXAMPLES {
        example.deploy(&cluster)?;
        apply_example(&cluster, example.file)?;
    }
    Ok(cluster)
}

pub(crate) fn apply_example(cluster: &Cluster, file: &str) -> Result<()> {
    let path = Path::new(EXAMPLES_DIR).join(file);
    let manifest =
        fs::read_to_string(&path).with_context(|| format!("reading {}", path.display()))?;
    print!("$ kubectl apply -f examples/{file}\n{}", cluster.apply(&manifest).stdout);
    Ok(())
}

pub(crate) fn start_operator(cluster: &Cluster, binary: &Path) -> Operator {
    println!("$ proportional-scaler run --admission-policies &");
    cluster.operator(binary).args(&["--admission-policies"]).start()
}

/// Deletes the pods of nodes that are gone. Kubernetes would take a minute to do so.
pub(crate) fn collect_orphans(cluster: &Client) -> Result<()> {
    let pods = cluster.list("/api/v1/pods");
    let nodes = cluster.list("/api/v1/nodes");
    let names: BTreeSet<_> =
        nodes.iter().filter_map(|node| node["metadata"]["name"].as_str()).collect();
    for pod in pods.into_iter().map(Pod) {
        if !pod.node().is_empty() && !names.contains(pod.node()) {
            // A scale-down may have deleted it first.
            cluster.try_request("DELETE", &pod.path(), &json!({"gracePeriodSeconds": 0}))?;
        }
    }
    Ok(())
}

/// Prints a kubectl command as one would type it, then its output.
pub(crate) fn show_kubectl(cluster: &Cluster, args: &[&str]) {
    let typed: Vec<_> = args
        .iter()
        .map(|arg| if arg.contains(['"', '[']) { format!("'{arg}'") } else { arg.to_string() })
        .collect();
    print!("$ kubectl {}\n{}", typed.join(" "), cluster.kubectl(args));
}

/// Prints the scalers, once each has reported on a cluster of this size.
pub(crate) fn show_scalers(cluster: &Cluster, nodes: usize) {
    for example in &EXAMPLES {
        cluster.await_status(&example.scaler(), json!({"nodes": nodes}));
    }
    show_kubectl(cluster, &["get", "proportionalscalers", "-A"]);
}
