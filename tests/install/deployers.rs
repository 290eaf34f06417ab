//! The tools with which people deploy a workload.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};
use testbed::{Cluster, Output, Tool, Workload, run};

use crate::text;

#[derive(Clone, Debug)]
pub(crate) enum Deployer {
    Helm(PathBuf),
    /// With the flags of `kubectl apply`.
    Kubectl(&'static [&'static str]),
}

impl Deployer {
    /// Helm 3 and Helm 4.
    pub(crate) fn helms_or_skip() -> Option<[Self; 2]> {
        Some([Self::Helm(Tool::Helm3.or_skip()?), Self::Helm(Tool::Helm.or_skip()?)])
    }

    #[track_caller]
    pub(crate) fn deploy(&self, cluster: &Cluster, manifest: &Value) {
        let output = self.try_deploy(cluster, manifest, &[]);
        assert!(output.success, "{self:?}: {}", output.stderr);
    }

    /// Helm gets the manifest as the values of a chart that prints them.
    pub(crate) fn try_deploy(&self, cluster: &Cluster, manifest: &Value, flags: &[&str]) -> Output {
        match self {
            Self::Kubectl(own) => {
                let args = [&["apply", "-f", "-"], *own, flags].concat();
                cluster.try_kubectl(&args, &manifest.to_string())
            }
            Self::Helm(helm) => {
                let chart = cluster.dir().join("workload-chart");
                fs::create_dir_all(chart.join("templates")).unwrap();
                fs::write(
                    chart.join("Chart.yaml"),
                    "{apiVersion: v2, name: workload, version: 1.0.0}",
                )
                .unwrap();
                fs::write(chart.join("templates/workload.yaml"), "{{ toYaml .Values }}").unwrap();
                let mut helm = cluster.command(helm);
                helm.args(["upgrade", "--install", text(&manifest["metadata"]["name"])]).arg(chart);
                run(helm.arg("--values=-").args(flags), &manifest.to_string())
            }
        }
    }

    /// Goes back to the previous deploy, if the tool can.
    #[track_caller]
    pub(crate) fn roll_back(&self, cluster: &Cluster, workload: &Workload) {
        if let Self::Helm(helm) = self {
            testbed::succeed(cluster.command(helm).args(["rollback", &workload.name]), "");
        }
    }
}

/// A Deployment's manifest, which names its count and its memory request unless there is no size.
pub(crate) fn manifest(workload: &Workload, size: Option<(u32, &str)>) -> Value {
    let mut manifest = workload.json(0);
    let spec = &mut manifest["spec"];
    spec.as_object_mut().unwrap().remove("replicas");
    if let Some((replicas, memory)) = size {
        spec["replicas"] = json!(replicas);
        spec["template"]["spec"]["containers"][0]["resources"] =
            json!({"requests": {"memory": memory}});
    }
    manifest
}
