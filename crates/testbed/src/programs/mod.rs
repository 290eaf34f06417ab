//! Finding, and if need be installing, the programs that tests run.

mod archive;
mod cache;
mod conda;
mod debian;
mod guest;
mod tool;

use std::env;
use std::path::{self, Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::process::stdout_of;
use crate::sandbox::Sandbox;
use archive::Archive;
use cache::Cache;
use conda::Conda;
pub(crate) use guest::guest;
pub use tool::{Tool, skip};

const CONTROL_PLANE: [&str; 3] = ["etcd", "kube-apiserver", "kubectl"];
const FOR_PODS: [&str; 2] = ["kube-controller-manager", "kube-scheduler"];

/// A release of Kubernetes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kubernetes {
    /// 1.34.3 (1.34.1 as an envtest archive), or whichever release is in `KUBEBUILDER_ASSETS`.
    #[default]
    Newest,
    /// 1.29.4, the oldest that the operator supports. `KUBEBUILDER_ASSETS` serves only if it holds a 1.29.
    Oldest,
}

impl Kubernetes {
    /// Installs its programs now, for a caller that is about to lose the network.
    pub fn install(self) -> Result<()> {
        control_plane(self).map(drop)
    }

    fn minor(self) -> &'static str {
        match self {
            Self::Newest => "1.34",
            Self::Oldest => "1.29",
        }
    }

    fn version(self) -> &'static str {
        match self {
            Self::Newest => "1.34.3",
            Self::Oldest => "1.29.4",
        }
    }

    /// The conda-forge package of its `server` or its `client`.
    fn conda_package(self, part: &str) -> String {
        format!("kubernetes-{part}={}", self.version())
    }
}

/// The path of `program` from a conda-forge package, such as `helm` from `kubernetes-helm=4.2`, installed into the
/// testbed's cache on first use. The installation is moved into place, which suits self-contained programs.
pub fn conda_program(package: &str, program: &str) -> Result<PathBuf> {
    let entry = package
        .replace(|character: char| !character.is_ascii_alphanumeric() && character != '.', "-");
    let bin = Cache::for_user()?.get_or_install(&entry, &[program], |sandbox, prefix| {
        let conda = Conda::find()
            .with_context(|| format!("{program} comes from conda-forge: install micromamba"))?;
        conda.install(sandbox, prefix, &[package])
    })?;
    Ok(bin.join(program))
}

/// The directory that holds etcd, kube-apiserver and kubectl.
pub(crate) fn control_plane(kubernetes: Kubernetes) -> Result<PathBuf> {
    if let Some(assets) = env::var_os("KUBEBUILDER_ASSETS").filter(|assets| !assets.is_empty()) {
        let assets = path::absolute(assets)?;
        ensure_present(&assets, &CONTROL_PLANE).context("correct or unset KUBEBUILDER_ASSETS")?;
        if kubernetes == Kubernetes::Newest || holds_release(&assets, kubernetes)? {
            return Ok(assets);
        }
    }
    let entry = format!("kubernetes-{}", kubernetes.minor());
    Cache::for_user()?.get_or_install(&entry, &CONTROL_PLANE, |sandbox, prefix| {
        let packages = ["etcd", &kubernetes.conda_package("server"), &kubernetes.conda_package("client")];
        install(sandbox, prefix, &packages, |platform| Archive::envtest(kubernetes, platform))
            .context("no control plane: install micromamba, or set KUBEBUILDER_ASSETS to a directory with etcd, kube-apiserver and kubectl")
    })
}

/// The directory that holds kube-controller-manager and kube-scheduler, which the envtest archive lacks.
pub(crate) fn for_pods(kubernetes: Kubernetes) -> Result<PathBuf> {
    const REMEDY: &str = "no kube-controller-manager and kube-scheduler: install micromamba, or put them beside kube-apiserver in KUBEBUILDER_ASSETS";
    let control_plane = control_plane(kubernetes)?;
    if ensure_present(&control_plane, &FOR_PODS).is_ok() {
        return Ok(control_plane);
    }
    let install_beside = || {
        // A scheduler waits for ever for any kind that its API server is too old to serve.
        ensure!(
            holds_release(&control_plane, kubernetes)?,
            "that kube-apiserver is not Kubernetes {}",
            kubernetes.minor()
        );
        let entry = format!("kubernetes-server-{}", kubernetes.minor());
        Cache::for_user()?.get_or_install(&entry, &FOR_PODS, |sandbox, prefix| {
            let packages = [&*kubernetes.conda_package("server")];
            install(sandbox, prefix, &packages, |platform| Archive::server(kubernetes, platform))
        })
    };
    install_beside().context(REMEDY)
}

/// Installs from conda-forge, or else from the archive for this platform.
fn install(
    sandbox: &Sandbox,
    prefix: &Path,
    packages: &[&str],
    archive: impl FnOnce(&str) -> Result<Archive>,
) -> Result<()> {
    match Conda::find().map(|conda| conda.install(sandbox, prefix, packages)) {
        Some(Ok(())) => return Ok(()),
        // conda-forge does not build every package for every platform.
        Some(Err(error)) => {
            cache::progress(&format!("{error:#}\nTrying Kubernetes' own archive instead"))
        }
        None => {}
    }
    archive(&archive::platform(env::consts::OS, env::consts::ARCH))?.install(sandbox, prefix)
}

fn holds_release(bin: &Path, kubernetes: Kubernetes) -> Result<bool> {
    let version = stdout_of(Command::new(bin.join("kube-apiserver")).arg("--version"), "")?;
    Ok(version.contains(&format!("v{}.", kubernetes.minor())))
}

fn ensure_present(bin: &Path, programs: &[&str]) -> Result<()> {
    for program in programs {
        ensure!(bin.join(program).is_file(), "there is no {program} in {}", bin.display());
    }
    Ok(())
}
