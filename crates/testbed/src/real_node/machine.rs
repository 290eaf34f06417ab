//! The emulated computer of a real node, and a shell on it.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::Ipv4Addr;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::images;
use crate::kubeconfig::Kubeconfig;
use crate::process::stdout_of;
use crate::{Cluster, Process, must, pod_runtime, programs, within};

/// An emulated processor is many times slower than a real one.
pub(super) const PATIENCE: Duration = Duration::from_mins(5);

/// Where pods expect the API server. The machine can reach nothing else.
const API_SERVER: (Ipv4Addr, u16) = (Ipv4Addr::new(10, 96, 0, 1), 443);
/// The second line spares the emulator work: at random addresses, it would translate each program at each start.
/// The rest unpacks the second drive, which holds what differs from run to run.
const KERNEL_ARGUMENTS: &str = "root=/dev/nvme0n1 rw rootwait console=ttyS0 quiet panic=-1 \
    norandmaps mitigations=off init_on_alloc=0 audit=0 apparmor=0 tsc=reliable \
    init=/bin/busybox -- sh -c \"busybox mount -t devtmpfs dev /dev; \
    busybox tar -xf /dev/nvme0n2 && exec busybox sh /node/boot.sh\"";
const END_OF_OUTPUT: &str = "exit status ";

pub(super) struct Machine {
    pub(super) qemu: Process,
    shell: Mutex<BufReader<UnixStream>>,
}

impl Machine {
    pub(super) fn start(cluster: &Cluster, operator: &Path) -> Result<Self> {
        stdout_of(cluster.command("qemu-system-x86_64").arg("--version"), "")
            .context("a real node needs Debian's package qemu-system-x86")?;
        let guest = programs::guest()?;
        let settings = pack_settings(cluster, &guest, operator)?;
        let socket = cluster.dir().join("shell");
        let listener = UnixListener::bind(&socket)?;
        listener.set_nonblocking(true)?;
        let qemu = cluster.spawn("the node", &mut qemu(cluster, &guest, &settings, &socket));
        let accept = || {
            must(qemu.ensure_running());
            listener.accept()
        };
        let (shell, _) = within(PATIENCE, "qemu to start", accept, |it| it.is_ok())?;
        shell.set_read_timeout(Some(PATIENCE))?;
        Ok(Self { qemu, shell: Mutex::new(BufReader::new(shell)) })
    }

    pub(super) fn run(&self, command: &str) -> Result<String> {
        let mut shell = self.shell.lock().unwrap_or_else(PoisonError::into_inner);
        writeln!(shell.get_mut(), r#"({command}) </dev/null; printf '\n{END_OF_OUTPUT}%d\n' $?"#)?;
        let mut output = Vec::new();
        for line in (&mut *shell).lines() {
            let line = line?;
            match line.strip_prefix(END_OF_OUTPUT) {
                Some("0") => return Ok(output.join("\n").trim_end().into()),
                Some(_) => break,
                None => output.push(line),
            }
        }
        bail!("`{command}` failed on the node:\n{}", output.join("\n"))
    }
}

/// A tar file of the node's `/node`.
fn pack_settings(cluster: &Cluster, guest: &Path, operator: &Path) -> Result<PathBuf> {
    let dir = cluster.dir().join("node");
    fs::create_dir_all(dir.join("images"))?;
    fs::write(dir.join("boot.sh"), include_str!("boot.sh"))?;
    fs::copy(cluster.certificate(), dir.join("ca.crt"))?;
    let token = cluster.token(pod_runtime::USER).into();
    Kubeconfig { server: API_SERVER.into(), certificate: "ca.crt".into(), token }
        .write(&dir.join("kubeconfig"))?;
    images::build_busybox(cluster, &guest.join("busybox"), &dir.join("images/busybox"))?;
    images::build_operator(cluster, operator, &dir.join("images/operator"))?;

    let archive = cluster.dir().join("node.tar");
    let mut tar = cluster.command("tar");
    stdout_of(tar.arg("-cf").arg(&archive).arg("node").current_dir(cluster.dir()), "")?;
    Ok(archive)
}

fn qemu(cluster: &Cluster, guest: &Path, settings: &Path, shell: &Path) -> Command {
    let mut qemu = cluster.command("qemu-system-x86_64");
    qemu.args(["-accel", "tcg", "-m", "2G", "-nodefaults", "-display", "none", "-no-reboot"]);
    qemu.arg("-kernel").arg(guest.join("kernel")).args(["-append", KERNEL_ARGUMENTS]);

    let (address, port) = API_SERVER;
    let relay = format!("{}/busybox nc 127.0.0.1 {}", guest.display(), cluster.address().port());
    let network = "user,model=virtio-net-pci,restrict=on,ipv6=off,net=10.96.0.0/16,host=10.96.0.2";
    qemu.args(["-nic", &format!("{network},guestfwd=tcp:{address}:{port}-cmd:{relay}")]);

    qemu.args([
        "-serial",
        "stdio",
        "-chardev",
        &format!("socket,id=shell,path={}", shell.display()),
    ]);
    qemu.args(["-device", "virtio-serial-pci", "-device", "virtserialport,chardev=shell"]);

    qemu.args(["-device", "nvme,serial=node"]);
    for (id, file) in [(1, &*guest.join("disk")), (2, settings)] {
        let drive = format!("if=none,id=drive{id},format=raw,snapshot=on,file={}", file.display());
        qemu.args(["-drive", &drive, "-device", &format!("nvme-ns,drive=drive{id},nsid={id}")]);
    }
    qemu
}
