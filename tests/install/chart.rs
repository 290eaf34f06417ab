//! Rendering and installing the chart, and standing in for the kubelet.

use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use testbed::{Cluster, Operator, Output, Tool, run, succeed};

use crate::{BINARY, items, objects, run_as_documented, source, text};

/// The release's name, and so that of its objects.
pub(crate) const NAME: &str = "proportional-scaler";

pub(crate) const SCALER_CRD: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/proportionalscalers.autoscaling.proportional.dev";

pub(crate) struct Chart {
    helm: PathBuf,
    path: PathBuf,
}

pub(crate) struct Release<'a> {
    chart: &'a Chart,
    pub(crate) cluster: &'a Cluster,
    pub(crate) namespace: &'a str,
}

impl Chart {
    pub(crate) fn or_skip() -> Option<Self> {
        Tool::Helm.or_skip().map(|helm| Self { helm, path: source("config/chart") })
    }

    /// The chart of version 0.1.0, as `helm package` packed it.
    pub(crate) fn released(&self) -> Self {
        let path = source("tests/install/fixtures/proportional-scaler-0.1.0.tgz");
        Self { helm: self.helm.clone(), path }
    }

    /// A release that upgrades to this chart, whichever it was installed from.
    pub(crate) fn release<'a>(&'a self, cluster: &'a Cluster, namespace: &'a str) -> Release<'a> {
        Release { chart: self, cluster, namespace }
    }

    /// Runs a command of helm's on the chart, with no cluster.
    pub(crate) fn offline(&self, args: &[&str], values: &Value) -> Output {
        let mut command = Command::new(&self.helm);
        command.env("KUBECONFIG", "/dev/null").args(args).arg(&self.path);
        run(command.args(["--kube-version=1.34.0", "--values=-"]), &values.to_string())
    }

    #[track_caller]
    pub(crate) fn render(&self, release: &str, namespace: &str, values: &Value) -> Vec<Value> {
        let output = self.offline(&["template", release, "--namespace", namespace], values);
        assert!(output.success, "{}", output.stderr);
        objects(&output.stdout)
    }

    #[track_caller]
    pub(crate) fn install<'a>(
        &'a self,
        cluster: &'a Cluster,
        namespace: &'a str,
        values: &Value,
    ) -> Release<'a> {
        self.install_with(cluster, namespace, values, &["--create-namespace"])
    }

    #[track_caller]
    pub(crate) fn install_with<'a>(
        &'a self,
        cluster: &'a Cluster,
        namespace: &'a str,
        values: &Value,
        flags: &[&str],
    ) -> Release<'a> {
        let release = self.release(cluster, namespace);
        succeed(release.with_chart("upgrade").arg("--install").args(flags), &values.to_string());
        release
    }

    /// Installs a release that serves only the namespace of its own name.
    pub(crate) fn try_install_another(
        &self,
        cluster: &Cluster,
        name: &str,
        flags: &[&str],
    ) -> Output {
        let mut helm = cluster.command(&self.helm);
        helm.args(["install", name]).arg(&self.path).args(["--create-namespace", "-n", name]);
        run(helm.arg(format!("--set=watchNamespaces={{{name}}}")).args(flags), "")
    }
}

impl Release<'_> {
    #[track_caller]
    pub(crate) fn upgrade(&self, values: &Value) {
        succeed(&mut self.with_chart("upgrade"), &values.to_string());
    }

    pub(crate) fn try_upgrade(&self, values: &Value) -> Output {
        self.try_upgrade_with(values, &[])
    }

    pub(crate) fn try_upgrade_with(&self, values: &Value, flags: &[&str]) -> Output {
        run(self.with_chart("upgrade").args(flags), &values.to_string())
    }

    #[track_caller]
    pub(crate) fn uninstall(self) {
        succeed(&mut self.helm("uninstall"), "");
    }

    /// The name under which the API server knows the operator.
    pub(crate) fn user(&self) -> String {
        format!("system:serviceaccount:{}:{NAME}", self.namespace)
    }

    /// Runs the operator with the installed pod's arguments and account, but on a loopback port.
    pub(crate) fn start_operator(&self, more_args: &[&str]) -> Operator {
        let path = format!("/apis/apps/v1/namespaces/{}/deployments/{NAME}", self.namespace);
        let pod = &self.cluster.get(&path)["spec"]["template"]["spec"];
        let args: Vec<_> = items(&pod["containers"][0]["args"]).map(text).collect();
        let ["run", address, args @ ..] = &args[..] else {
            panic!("unexpected arguments {args:?}");
        };
        assert!(address.starts_with("--http-address="), "{address}");
        let account = text(&pod["serviceAccountName"]);
        let token = self.cluster.service_account_token(self.namespace, account);
        self.cluster.operator(BINARY).token(&token).args(args).args(more_args).start()
    }

    fn with_chart(&self, verb: &str) -> Command {
        let mut command = self.helm(verb);
        command.arg(&self.chart.path).arg("--values=-");
        command
    }

    fn helm(&self, verb: &str) -> Command {
        let mut command = self.cluster.command(&self.chart.helm);
        command.args([verb, NAME, "--namespace", self.namespace]);
        command
    }
}

/// The step before an upgrade that docs/guides/upgrade.md gives.
pub(crate) fn apply_crds_as_documented(cluster: &Cluster) {
    run_as_documented(cluster, "docs/guides/upgrade.md", "--force-conflicts -f config/chart/crds/");
    cluster.await_crds_usable();
}
