//! The etcd and kube-apiserver processes.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::sleep;
use std::time::Instant;

use anyhow::{Result, ensure};

use crate::credentials::{ADMIN, Credentials};
use crate::kubeconfig::Kubeconfig;
use crate::port::Port;
use crate::sandbox::Sandbox;
use crate::wait::POLL_INTERVAL;
use crate::{Client, PATIENCE, Process};

const PORT_ATTEMPTS: u32 = 3;

/// The namespaces come from a loop of their own, which `/readyz` does not wait for.
const READY_WHEN_SERVED: [&str; 3] =
    ["/readyz", "/api/v1/namespaces/default", "/api/v1/namespaces/kube-system"];

pub(crate) struct Setup {
    pub(crate) sandbox: Arc<Sandbox>,
    pub(crate) programs: PathBuf,
    pub(crate) credentials: Credentials,
    pub(crate) api_server_flags: Vec<String>,
}

impl Setup {
    pub(crate) fn kubeconfig(&self, server: SocketAddr, token: &str) -> Kubeconfig {
        Kubeconfig {
            server,
            certificate: self.credentials.certificate.clone(),
            token: token.into(),
        }
    }
}

pub(crate) struct ControlPlane {
    pub(crate) admin: Client,
    api_server: Mutex<Option<Process>>,
    etcd: Process,
    api_port: Port,
    etcd_port: Port,
}

impl ControlPlane {
    pub(crate) fn start(setup: &Setup) -> Result<Self> {
        // A reservation keeps other testbeds away, but an unrelated program may still bind the port first.
        for _ in 1..PORT_ATTEMPTS {
            match Self::start_on_new_ports(setup) {
                Err(error) if error.to_string().contains("address already in use") => {}
                result => return result,
            }
        }
        Self::start_on_new_ports(setup)
    }

    fn start_on_new_ports(setup: &Setup) -> Result<Self> {
        let (api_port, etcd_port) = (Port::reserve()?, Port::reserve()?);
        let admin =
            Client::new(&setup.kubeconfig(api_port.address, setup.credentials.token(ADMIN)?))?;
        let etcd = spawn_etcd(setup, etcd_port.address)?;
        let plane = Self { admin, api_server: Mutex::default(), etcd, api_port, etcd_port };
        plane.start_api_server(setup)?;
        Ok(plane)
    }

    pub(crate) fn address(&self) -> SocketAddr {
        self.api_port.address
    }

    pub(crate) fn etcd_address(&self) -> SocketAddr {
        self.etcd_port.address
    }

    pub(crate) fn start_api_server(&self, setup: &Setup) -> Result<()> {
        let mut slot = self.api_server();
        ensure!(slot.is_none(), "the API server is already running");
        let check_etcd = || self.etcd.ensure_running();
        *slot = Some(start_api_server(setup, self.address(), self.etcd_address(), check_etcd)?);
        Ok(())
    }

    pub(crate) fn stop_api_server(&self) {
        *self.api_server() = None;
    }

    fn api_server(&self) -> MutexGuard<'_, Option<Process>> {
        self.api_server.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Waits until it is ready, or `check_etcd` fails.
pub(crate) fn start_api_server(
    setup: &Setup,
    address: SocketAddr,
    etcd: SocketAddr,
    check_etcd: impl Fn() -> Result<()>,
) -> Result<Process> {
    let admin = Client::new(&setup.kubeconfig(address, setup.credentials.token(ADMIN)?))?;
    let is_served = |path| admin.try_get(path).is_ok_and(|reply| reply.code == 200);
    let api_server = spawn_api_server(setup, address, etcd)?;
    let start = Instant::now();
    while !READY_WHEN_SERVED.into_iter().all(is_served) {
        check_etcd()?;
        api_server.ensure_running()?;
        ensure!(
            start.elapsed() < 2 * PATIENCE,
            "kube-apiserver did not get ready:\n{}",
            api_server.log_tail(20)
        );
        sleep(2 * POLL_INTERVAL);
    }
    Ok(api_server)
}

fn spawn_etcd(setup: &Setup, address: SocketAddr) -> Result<Process> {
    let mut command = setup.sandbox.command(setup.programs.join("etcd"));
    command.arg("--data-dir").arg(setup.sandbox.unique_path("etcd")).args([
        &format!("--listen-client-urls=http://{address}"),
        &format!("--advertise-client-urls=http://{address}"),
        "--listen-peer-urls=http://127.0.0.1:0",
        "--unsafe-no-fsync",
        // A lone member still waits for an election before it serves.
        "--heartbeat-interval=20",
        "--election-timeout=100",
    ]);
    // etcd 3.4 refuses to run on arm64 without this.
    if cfg!(target_arch = "aarch64") {
        command.env("ETCD_UNSUPPORTED_ARCH", "arm64");
    }
    Ok(Process::spawn(&setup.sandbox, "etcd", &mut command)?.quiet())
}

fn spawn_api_server(setup: &Setup, address: SocketAddr, etcd: SocketAddr) -> Result<Process> {
    let Credentials { certificate, key, token_file, .. } = &setup.credentials;
    let mut command = setup.sandbox.command(setup.programs.join("kube-apiserver"));
    for (flag, file) in [
        ("--tls-cert-file", certificate),
        ("--tls-private-key-file", key),
        ("--service-account-key-file", certificate),
        ("--service-account-signing-key-file", key),
        ("--token-auth-file", token_file),
    ] {
        command.arg(flag).arg(file);
    }
    command.args([
        &format!("--etcd-servers=http://{etcd}"),
        &format!("--secure-port={}", address.port()),
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        "--authorization-mode=RBAC",
        "--service-account-issuer=https://kubernetes.default.svc",
        "--service-cluster-ip-range=10.96.0.0/16",
        // It would taint every new node as not ready, and only a controller manager lifts that.
        "--disable-admission-plugins=TaintNodesByCondition",
    ]);
    command.args(&setup.api_server_flags);
    Ok(Process::spawn(&setup.sandbox, "kube-apiserver", &mut command)?.quiet())
}
