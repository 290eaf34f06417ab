//! The operator under test, as a child process.

use std::ffi::OsStr;
use std::net::{Ipv4Addr, SocketAddr};
use std::ops::Deref;
use std::path::Path;
use std::process::Command;
use std::sync::OnceLock;

use anyhow::{Context, Result};
use ureq::tls::RootCerts;

use crate::credentials::OPERATOR;
use crate::http::loopback_agent;
use crate::wall_clock::SharedMemory;
use crate::{Cluster, Process, Proxy, Response, WallClock, eventually_eq, must};

const ANNOUNCEMENT: &str = "serving metrics and probes";

/// The settings of an [`Operator`], from [`Cluster::operator`].
#[must_use]
pub struct OperatorBuilder<'a> {
    cluster: &'a Cluster,
    command: Command,
    name: String,
    token: String,
    proxy: Option<&'a Proxy>,
    has_own_clock: bool,
}

impl<'a> OperatorBuilder<'a> {
    #[track_caller]
    pub(crate) fn new(cluster: &'a Cluster, binary: &Path) -> Self {
        let mut command = cluster.command(binary);
        // The developer's own filter could hide the announcement.
        command.args(["run", "--http-address", "127.0.0.1:0"]).env_remove("RUST_LOG");
        Self {
            cluster,
            command,
            name: OPERATOR.into(),
            token: cluster.token(OPERATOR).into(),
            proxy: None,
            has_own_clock: false,
        }
    }

    /// Runs as one of the cluster's users in place of `operator`.
    #[track_caller]
    pub fn user(self, user: &str) -> Self {
        Self { name: format!("operator {user:?}"), token: self.cluster.token(user).into(), ..self }
    }

    /// Runs with any bearer token, such as a service account's.
    pub fn token(self, token: &str) -> Self {
        Self { token: token.into(), ..self }
    }

    /// Reaches the API server through a proxy.
    pub fn via(self, proxy: &'a Proxy) -> Self {
        Self { proxy: Some(proxy), ..self }
    }

    /// Reads the time of day from `clock`, and not from the machine.
    pub fn clock(mut self, clock: &WallClock) -> Self {
        clock.apply_to(&mut self.command);
        Self { has_own_clock: true, ..self }
    }

    /// Adds arguments to `run`.
    pub fn args(mut self, args: &[&str]) -> Self {
        self.command.args(args);
        self
    }

    /// Sets an environment variable.
    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        assert_ne!(
            name, "KUBECONFIG",
            "choose the operator's kubeconfig with `user`, `token` and `via`"
        );
        self.command.env(name, value);
        self
    }

    /// Runs in another working directory.
    pub fn current_dir(mut self, dir: &Path) -> Self {
        self.command.current_dir(dir);
        self
    }

    /// Starts the operator and waits until it is ready.
    #[track_caller]
    pub fn start(self) -> Operator {
        let operator = self.spawn();
        operator.await_ready();
        operator
    }

    /// Starts the operator and returns at once.
    #[track_caller]
    pub fn spawn(mut self) -> Operator {
        self.command.env("KUBECONFIG", self.cluster.kubeconfig_for(&self.token, self.proxy));
        let process = self.cluster.spawn(&self.name, &mut self.command);
        let _clock_memory = self.has_own_clock.then(|| SharedMemory(process.pid()));
        Operator { process, address: OnceLock::new(), _clock_memory }
    }
}

/// A running operator. It dereferences to its [`Process`], for logs, signals and the exit status.
#[must_use = "dropping an operator kills it"]
pub struct Operator {
    process: Process,
    address: OnceLock<SocketAddr>,
    _clock_memory: Option<SharedMemory>,
}

impl Operator {
    /// Where it serves metrics and probes, once its log has said so.
    #[track_caller]
    pub fn address(&self) -> SocketAddr {
        *self.address.get_or_init(|| {
            let line = self.await_log(ANNOUNCEMENT);
            must(announced_address(&line).with_context(|| format!("no address in {line:?}")))
        })
    }

    /// Gets a path such as `/healthz`, whatever the status code.
    #[track_caller]
    pub fn get(&self, path: &str) -> Response {
        must(self.try_get(path).with_context(|| format!("GET {path} from the operator")))
    }

    /// [`get`](Self::get), with an error if no response comes.
    #[track_caller]
    pub fn try_get(&self, path: &str) -> Result<Response> {
        Response::read(
            loopback_agent(RootCerts::WebPki)
                .get(format!("http://{}{path}", self.address()))
                .call()?,
        )
    }

    /// Waits until `/readyz` answers 200.
    #[track_caller]
    pub fn await_ready(&self) {
        eventually_eq("the operator's /readyz", || self.get("/readyz").code, 200);
    }

    /// The text of `/metrics`.
    #[track_caller]
    pub fn metrics(&self) -> String {
        let response = self.get("/metrics");
        assert_eq!(response.code, 200, "GET /metrics: {}", response.body);
        response.body
    }

    /// The one sample with this full name and at least these labels. Panics if several match.
    #[track_caller]
    pub fn metric(&self, name: &str, labels: &[(&str, &str)]) -> Option<f64> {
        let values = samples(&self.metrics(), name, labels);
        assert!(values.len() <= 1, "{} samples of {name} have the labels {labels:?}", values.len());
        values.first().copied()
    }

    /// The sum of the samples with this full name and at least these labels.
    #[track_caller]
    pub fn metric_sum(&self, name: &str, labels: &[(&str, &str)]) -> f64 {
        samples(&self.metrics(), name, labels).iter().sum()
    }
}

impl Deref for Operator {
    type Target = Process;

    fn deref(&self) -> &Process {
        &self.process
    }
}

fn announced_address(line: &str) -> Option<SocketAddr> {
    let (_, rest) = line.split_once("127.0.0.1:")?;
    let port = rest.split(|character: char| !character.is_ascii_digit()).next()?.parse().ok()?;
    Some((Ipv4Addr::LOCALHOST, port).into())
}

fn samples(exposition: &str, name: &str, labels: &[(&str, &str)]) -> Vec<f64> {
    let escape = |value: &str| value.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
    let wanted: Vec<_> =
        labels.iter().map(|(label, value)| format!(",{label}=\"{}\"", escape(value))).collect();
    let value_if_wanted = |line: &str| {
        let (series, value) = line.rsplit_once(' ')?;
        let (found_name, found_labels) = series.split_once('{').unwrap_or((series, ""));
        let found_labels = format!(",{found_labels}");
        (found_name == name && wanted.iter().all(|label| found_labels.contains(label)))
            .then(|| must(value.parse()))
    };
    exposition.lines().filter_map(value_if_wanted).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_address_is_found_in_text_and_json_logs() {
        for line in [
            "2026-01-01T00:00:00Z  INFO serving metrics and probes address=127.0.0.1:4321",
            r#"{"fields":{"message":"serving metrics and probes","address":"127.0.0.1:4321"},"line":7}"#,
        ] {
            assert_eq!(announced_address(line), "127.0.0.1:4321".parse().ok());
        }
    }

    #[test]
    fn samples_match_whole_names_and_whole_labels() {
        let exposition = r#"# HELP nodes Counted nodes
nodes{scaler="dns",zone="a \"b\""} 3
nodes{scaler="dns-2",other_scaler="dns"} 4
nodes_total 5"#;
        assert_eq!(samples(exposition, "nodes", &[]), [3.0, 4.0]);
        assert_eq!(samples(exposition, "nodes", &[("scaler", "dns")]), [3.0]);
        assert_eq!(samples(exposition, "nodes", &[("zone", "a \"b\""), ("scaler", "dns")]), [3.0]);
        assert_eq!(samples(exposition, "nodes_total", &[]), [5.0]);
        assert!(samples(exposition, "nodes_total", &[("scaler", "dns")]).is_empty());
    }
}
