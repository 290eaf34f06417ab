//! A running control plane, and the ways to reach it.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsStr;
use std::net::SocketAddr;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use anyhow::{Context, Result};
use serde_json::json;

use crate::control_plane::{ControlPlane, Setup};
use crate::credentials::{ADMIN, Access, Credentials, OPERATOR};
use crate::pod_runtime::{self, PodRuntime, Silence};
use crate::process::stdout_of;
use crate::sandbox::Sandbox;
use crate::{
    AuditEntry, AuditTail, Client, HangingWebhook, HttpProxy, Kubernetes, OperatorBuilder, Output,
    PATIENCE, Process, Proxy, SecondServer, Webhook, Workload, audit, kubelets, must, programs,
    run, skip,
};

/// Variables that could lead a child to another cluster, or to the user's own files, matched in any letter case.
const HIDDEN_PREFIXES: [&str; 7] =
    ["KUBERNETES_", "KUBECACHEDIR", "HELM_", "XDG_", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"];

/// The settings of a [`Cluster`].
#[must_use]
pub struct ClusterBuilder {
    kubernetes: Kubernetes,
    users: BTreeMap<String, Access>,
    audit_policy: Option<String>,
    api_server_flags: Vec<String>,
    pods: Option<Silence>,
}

impl ClusterBuilder {
    /// Chooses the release of Kubernetes.
    pub fn kubernetes(self, kubernetes: Kubernetes) -> Self {
        Self { kubernetes, ..self }
    }

    /// Adds a user who may do everything. `admin`, whom the helpers use, and `operator` always exist.
    pub fn admin(mut self, name: &str) -> Self {
        self.users.insert(name.into(), Access::Everything);
        self
    }

    /// Adds a user who may do only what RBAC grants.
    pub fn user(mut self, name: &str) -> Self {
        self.users.insert(name.into(), Access::OnlyByRbac);
        self
    }

    /// Records requests for [`Cluster::audit_log`].
    pub fn audit(self) -> Self {
        Self { audit_policy: Some(audit::FULL_POLICY.into()), ..self }
    }

    /// Records only the requests of these users, and no [`body`](AuditEntry::body).
    pub fn audit_only(self, users: &[&str]) -> Self {
        Self { audit_policy: Some(audit::policy_for(users)), ..self }
    }

    /// Adds a kube-apiserver flag, written as `--name=value`.
    pub fn api_server_flag(mut self, flag: &str) -> Self {
        self.api_server_flags.push(flag.into());
        self
    }

    /// Runs pods, and has the kubelets renew their nodes' Leases, which [`Cluster::set_silent`] needs.
    pub fn node_leases(self) -> Self {
        Self { pods: Some(Silence::Noticed), ..self }
    }

    /// Starts the cluster, installing its programs if need be, and waits until it is ready.
    #[track_caller]
    pub fn start(self) -> Cluster {
        must(self.try_start())
    }

    /// [`start`](Self::start), with an error in place of a panic.
    pub fn try_start(mut self) -> Result<Cluster> {
        if self.pods.is_some() {
            self = self.admin(pod_runtime::USER).api_server_flag(pod_runtime::API_SERVER_FLAG);
        }
        let programs = programs::control_plane(self.kubernetes)?;
        let sandbox = Arc::new(Sandbox::new_in(&env::temp_dir())?);
        let credentials = Credentials::generate(sandbox.dir(), &self.users)?;
        let mut api_server_flags = match &self.audit_policy {
            Some(policy) => audit::enable(sandbox.dir(), policy)?,
            None => Vec::new(),
        };
        api_server_flags.extend(self.api_server_flags);
        let setup = Setup { sandbox, programs, credentials, api_server_flags };
        let plane = ControlPlane::start(&setup)?;
        let kubeconfig = setup.sandbox.dir().join("kubeconfig");
        setup.kubeconfig(plane.address(), setup.credentials.token(ADMIN)?).write(&kubeconfig)?;
        let mut cluster =
            Cluster { pod_runtime: None, plane, setup, kubeconfig, audit: Mutex::default() };
        if let Some(silence) = self.pods {
            let programs = programs::for_pods(self.kubernetes)?;
            cluster.pod_runtime = Some(PodRuntime::start(&cluster, &programs, silence)?);
        }
        Ok(cluster)
    }
}

/// A real etcd and kube-apiserver. It dereferences to the [`Client`] of the user `admin`.
pub struct Cluster {
    pod_runtime: Option<PodRuntime>,
    plane: ControlPlane,
    setup: Setup,
    kubeconfig: PathBuf,
    audit: Mutex<audit::Reader>,
}

impl Cluster {
    /// Starts a cluster with the default settings.
    #[track_caller]
    pub fn start() -> Self {
        Self::builder().start()
    }

    /// The default settings, to be changed.
    pub fn builder() -> ClusterBuilder {
        let users = [ADMIN, OPERATOR].map(|name| (name.into(), Access::Everything)).into();
        ClusterBuilder {
            kubernetes: Kubernetes::default(),
            users,
            audit_policy: None,
            api_server_flags: Vec::new(),
            pods: None,
        }
    }

    /// The settings of a cluster whose workloads get pods, or why the programs for that cannot be had.
    pub fn with_pods() -> Result<ClusterBuilder> {
        programs::for_pods(Kubernetes::default())?;
        Ok(ClusterBuilder { pods: Some(Silence::Unnoticed), ..Self::builder() })
    }

    /// [`with_pods`](Self::with_pods), or `None` after a [`skip`].
    #[track_caller]
    pub fn with_pods_or_skip() -> Option<ClusterBuilder> {
        // Otherwise each test would wait for the same download to fail.
        static OBSTACLE: LazyLock<Option<String>> =
            LazyLock::new(|| Cluster::with_pods().err().map(|error| format!("{error:#}")));
        if let Some(obstacle) = &*OBSTACLE {
            skip(obstacle);
            return None;
        }
        Some(must(Self::with_pods()))
    }

    /// Whether workloads get pods.
    pub fn has_pods(&self) -> bool {
        self.pod_runtime.is_some()
    }

    /// Stops or resumes a node's kubelet. About 15 s after it stops, Kubernetes marks the node and its pods not ready.
    #[track_caller]
    pub fn set_silent(&self, node: &str, silent: bool) {
        assert!(
            self.pod_runtime.as_ref().is_some_and(|runtime| runtime.silence == Silence::Noticed),
            "nothing would notice: start the cluster with ClusterBuilder::node_leases"
        );
        let annotations = json!({kubelets::SILENT: silent.then_some("true")});
        self.patch(
            &format!("/api/v1/nodes/{node}"),
            &json!({"metadata": {"annotations": annotations}}),
        );
    }

    /// Says how much memory a container uses in every pod of a workload, present and future, and returns at once.
    /// Under a lower limit the container is OOM-killed, and a running one's limit cannot be lowered that far.
    #[track_caller]
    pub fn set_memory_use(&self, workload: &Workload, container: &str, mebibytes: u32) {
        let runtime = must(self.pod_runtime.as_ref().context("this cluster runs no pods"));
        runtime.kubelets.set_memory_use(workload, container, i128::from(mebibytes) << 20);
    }

    /// Runs `kubectl drain`, which has to end within [`PATIENCE`].
    #[track_caller]
    pub fn drain(&self, node: &str) {
        let timeout = format!("--timeout={}s", PATIENCE.as_secs());
        self.kubectl(&["drain", node, "--ignore-daemonsets", &timeout]);
    }

    /// A directory that is removed with the cluster.
    pub fn dir(&self) -> &Path {
        self.setup.sandbox.dir()
    }

    /// The directory that holds `kubectl`, `etcd` and `kube-apiserver`.
    pub fn programs(&self) -> &Path {
        &self.setup.programs
    }

    /// Where the API server listens.
    pub fn address(&self) -> SocketAddr {
        self.plane.address()
    }

    /// The PEM file that a client must trust.
    pub fn certificate(&self) -> &Path {
        &self.setup.credentials.certificate
    }

    /// The kubeconfig of the user `admin`.
    pub fn kubeconfig(&self) -> &Path {
        &self.kubeconfig
    }

    /// The bearer token of a user named to the builder.
    #[track_caller]
    pub fn token(&self, user: &str) -> &str {
        must(self.setup.credentials.token(user))
    }

    /// Writes a kubeconfig for any bearer token, which leads through `proxy` if there is one.
    #[track_caller]
    pub fn kubeconfig_for(&self, token: &str, proxy: Option<&Proxy>) -> PathBuf {
        let path = self.setup.sandbox.unique_path("kubeconfig");
        must(
            self.setup.kubeconfig(proxy.map_or(self.address(), Proxy::address), token).write(&path),
        );
        path
    }

    /// Starts a proxy before the API server.
    #[track_caller]
    pub fn proxy(&self) -> Proxy {
        Proxy::start(self.address())
    }

    /// Starts a proxy that can take the API server's place for chosen requests.
    #[track_caller]
    pub fn http_proxy(&self) -> HttpProxy {
        HttpProxy::start(self, &self.setup.credentials)
    }

    /// Starts a webhook for one namespace, and waits until the API server consults it.
    #[track_caller]
    pub fn webhook(&self, namespace: &str) -> Webhook {
        Webhook::start(self, &self.setup.credentials, namespace)
    }

    /// Makes every write in a namespace take this long, up to 10 s, and waits until the API server does so.
    #[track_caller]
    pub fn hanging_webhook(&self, namespace: &str, seconds: u32) -> HangingWebhook {
        HangingWebhook::start(self, namespace, seconds)
    }

    /// Starts another API server on the same etcd, and waits until it is ready.
    #[track_caller]
    pub fn second_server(&self) -> SecondServer {
        must(SecondServer::start(&self.setup, self.plane.etcd_address()))
    }

    /// Kills the API server. etcd keeps the data.
    pub fn stop_api_server(&self) {
        self.plane.stop_api_server();
    }

    /// Starts a stopped API server again on the same port, and waits until it is ready.
    #[track_caller]
    pub fn start_api_server(&self) {
        must(self.plane.start_api_server(&self.setup));
    }

    /// The requests so far, without the API server's own. One may appear a moment after its client has the reply.
    #[track_caller]
    pub fn audit_log(&self) -> Vec<AuditEntry> {
        self.audit_log_where(|_| true)
    }

    /// The part of [`audit_log`](Self::audit_log) that is wanted.
    #[track_caller]
    pub fn audit_log_where(&self, wanted: impl Fn(&AuditEntry) -> bool) -> Vec<AuditEntry> {
        let mut reader = self.audit.lock().unwrap_or_else(PoisonError::into_inner);
        must(reader.read(self.dir())).iter().filter(|entry| wanted(entry)).cloned().collect()
    }

    /// Follows the audit log from now on.
    #[track_caller]
    pub fn audit_tail(&self) -> AuditTail {
        must(AuditTail::open(self.dir()))
    }

    /// A command that sees this cluster alone, as `admin`, has its home in [`dir`](Self::dir), and ends with it.
    /// Give it to [`run`] or [`spawn`](Self::spawn).
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = self.setup.sandbox.command(program);
        for (name, _) in env::vars_os() {
            let upper = name.to_string_lossy().to_uppercase();
            if HIDDEN_PREFIXES.iter().any(|prefix| upper.starts_with(prefix)) {
                command.env_remove(name);
            }
        }
        command.env("KUBECONFIG", &self.kubeconfig).env("HOME", self.dir());
        command
    }

    /// Starts a [`command`](Self::command) in the background, and captures its output.
    #[track_caller]
    pub fn spawn(&self, name: &str, command: &mut Command) -> Process {
        must(Process::spawn(&self.setup.sandbox, name, command))
    }

    /// Prepares `<binary> run` against this cluster.
    #[track_caller]
    pub fn operator(&self, binary: impl AsRef<Path>) -> OperatorBuilder<'_> {
        OperatorBuilder::new(self, binary.as_ref())
    }

    /// Runs kubectl, which has to succeed, and returns its standard output.
    #[track_caller]
    pub fn kubectl(&self, args: &[&str]) -> String {
        must(stdout_of(&mut self.kubectl_command(args), ""))
    }

    /// Runs kubectl with `stdin` as its input, whatever comes of it.
    #[track_caller]
    pub fn try_kubectl(&self, args: &[&str], stdin: &str) -> Output {
        run(&mut self.kubectl_command(args), stdin)
    }

    /// Runs `kubectl apply` on a manifest, which has to be accepted.
    #[track_caller]
    pub fn apply(&self, yaml: &str) -> Output {
        let output = self.try_apply(yaml);
        assert!(output.success, "kubectl apply failed:\n{}", output.stderr);
        output
    }

    /// Runs `kubectl apply` on a manifest, whatever comes of it.
    #[track_caller]
    pub fn try_apply(&self, yaml: &str) -> Output {
        self.try_kubectl(&["apply", "-f", "-"], yaml)
    }

    /// [`apply_crds`](Self::apply_crds) for every CRD that the binary has.
    #[track_caller]
    pub fn install_crd(&self, binary: impl AsRef<Path>) -> Output {
        self.apply_crds(&must(stdout_of(self.command(binary.as_ref()).args(["crd", "--all"]), "")))
    }

    /// [`apply_crds`](Self::apply_crds) for the scaler's CRD alone.
    #[track_caller]
    pub fn install_scaler_crd(&self, binary: impl AsRef<Path>) -> Output {
        self.apply_crds(&must(stdout_of(self.command(binary.as_ref()).arg("crd"), "")))
    }

    /// Applies any CRDs, and waits until their kinds are served. Warnings are in the result's `stderr`.
    #[track_caller]
    pub fn apply_crds(&self, yaml: &str) -> Output {
        let output = self.apply(yaml);
        self.await_crds_usable();
        output
    }

    fn kubectl_command(&self, args: &[&str]) -> Command {
        let mut command = self.command(self.programs().join("kubectl"));
        command.args(args);
        command
    }
}

impl Deref for Cluster {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.plane.admin
    }
}
