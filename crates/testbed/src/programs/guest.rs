//! The kernel and the disk of a real node, from Debian's and conda-forge's packages.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::cache::Cache;
use super::{Kubernetes, conda_program};
use crate::process::stdout_of;
use crate::sandbox::Sandbox;

const PACKAGES: &str =
    "busybox-static,containerd,containernetworking-plugins,crun,linux-image-cloud-amd64,mount";

/// The directory that holds `kernel`, `disk`, and a static `busybox`.
pub(crate) fn guest() -> Result<PathBuf> {
    let kubernetes = Kubernetes::Newest;
    let kubelet = conda_program(&kubernetes.conda_package("node"), "kubelet")?;
    let entry = format!("real-node-{}", kubernetes.minor());
    Cache::for_user()?.get_or_install(&entry, &["busybox", "disk", "kernel"], |sandbox, prefix| {
        install(sandbox, &kubelet, &prefix.join("bin"))
    })
}

fn install(sandbox: &Sandbox, kubelet: &Path, bin: &Path) -> Result<()> {
    let root = sandbox.unique_path("root");
    // Only unpacked, which takes seconds. The node needs nothing that the packages' scripts would do.
    let mut bootstrap = sandbox.command("mmdebstrap");
    bootstrap.args(["--variant=extract", "--include", PACKAGES, "bookworm"]).arg(&root);
    stdout_of(&mut bootstrap, "").context("a real node needs Debian's package mmdebstrap")?;
    fs::copy(kubelet, root.join("usr/bin/kubelet"))?;

    let modules =
        fs::read_dir(root.join("lib/modules"))?.next().context("there is no kernel")??;
    let (busybox, release) = (root.join("bin/busybox"), modules.file_name());
    stdout_of(sandbox.command(&busybox).args(["depmod", "-b"]).arg(&root).arg(&release), "")?;

    fs::create_dir_all(bin)?;
    fs::copy(busybox, bin.join("busybox"))?;
    fs::copy(root.join(format!("boot/vmlinuz-{}", release.display())), bin.join("kernel"))?;
    let mut format = sandbox.command("mkfs.ext4");
    stdout_of(format.arg("-d").arg(&root).arg(bin.join("disk")).arg("4G"), "").map(drop)
}
