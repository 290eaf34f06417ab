//! The image, run as a kubelet would run the pod of config/default.

use std::io::{self, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, thread};

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use testbed::{Cluster, Process, Signal, eventually, succeed};

use crate::{NAME, VERSION, build_tool, dns, repository, storage_flags};

/// Set, to the directory of buildah's storage, for the run inside the namespaces.
const STORAGE: &str = "RELEASE_CHECK_STORAGE";
const MAX_BYTES: u64 = 20_000_000;
/// Not 127.0.0.1, so that a server bound to that alone, which no kubelet could reach, fails.
const POD_IP: &str = "127.0.0.2";
const NAME_SERVER: &str = "127.0.0.53";

/// A container's files, and what its image says about running it.
struct Container {
    root: PathBuf,
    config: Value,
}

#[test]
#[ignore = "slow: make release-check"]
fn the_image_scales_a_workload_as_a_pod() {
    if let Some(storage) = env::var_os(STORAGE) {
        return run_as_a_pod(Path::new(&storage));
    }
    // Inside there is no network, so whatever has to be fetched is fetched now.
    drop(Cluster::start());
    let storage = tempfile::tempdir().unwrap();
    let engine = format!("ENGINE=buildah {}", storage_flags(storage.path()).join(" "));
    succeed(build_tool("make", &repository()).args(["image", "BUILD=host", &engine]), "");

    let mut again = Command::new("unshare");
    again.args(["--net", "--mount"]).arg(env::current_exe().unwrap()).env(STORAGE, storage.path());
    again.args(["--ignored", "--nocapture", "--exact", thread::current().name().unwrap()]);
    let report = succeed(&mut again, "");
    assert!(report.contains("1 passed"), "{report}");
}

fn run_as_a_pod(storage: &Path) {
    succeed(Command::new("ip").args(["link", "set", "lo", "up"]), "");
    dns::serve(NAME_SERVER);
    let cluster = Cluster::start();
    cluster.kubectl(&["apply", "-k", repository().join("config/default").to_str().unwrap()]);
    cluster.await_scalers_served();
    let deployment =
        cluster.get(&format!("/apis/apps/v1/namespaces/kube-system/deployments/{NAME}"));
    let pod = &deployment["spec"]["template"]["spec"];
    let spec = &pod["containers"][0];

    let container = Container::from_image(storage, spec["image"].as_str().unwrap());
    container.furnish(&cluster, pod["serviceAccountName"].as_str().unwrap());
    // The image has no /etc/hosts, so the name takes DNS, as where the variable holds a provider's name.
    for (host, replicas) in [("127.0.0.1", 5), ("localhost", 7)] {
        let process = container.start(&cluster, host, &spec["args"]);
        assert_reachable(&cluster, spec);
        assert_follows_a_schedule(&cluster, replicas);
        let status = fs::read_to_string(format!("/proc/{}/status", process.pid())).unwrap();
        assert!(
            status.contains("Uid:\t65532\t65532") && status.contains("CapEff:\t0000000000000000")
        );
        process.signal(Signal::TERM);
        assert!(process.await_exit().success());
    }
}

fn assert_reachable(cluster: &Cluster, container: &Value) {
    let await_ok = |port: &Value, path: &str| {
        let mut ports = container["ports"].as_array().unwrap().iter();
        let number = &ports.find(|named| named["name"] == *port).unwrap()["containerPort"];
        let fetch = || get(&format!("{POD_IP}:{number}"), path).unwrap_or_else(|e| e.to_string());
        eventually(&format!("{path} to answer"), fetch, |reply| reply.starts_with("HTTP/1.1 200"))
    };
    for probe in ["livenessProbe", "readinessProbe"] {
        let request = &container[probe]["httpGet"];
        await_ok(&request["port"], request["path"].as_str().unwrap());
    }
    let service = cluster.get(&format!("/api/v1/namespaces/kube-system/services/{NAME}"));
    let metrics = await_ok(&service["spec"]["ports"][0]["targetPort"], "/metrics");
    assert!(
        metrics.contains(&format!("proportional_scaler_build_info{{version=\"{VERSION}\"}} 1"))
    );
}

/// The schedule is active only if its start is read in Kathmandu's time, 5:45 ahead of UTC.
fn assert_follows_a_schedule(cluster: &Cluster, replicas: u32) {
    let start = (Timestamp::now() - SignedDuration::from_mins(5)).in_tz("Asia/Kathmandu").unwrap();
    let name = format!("web-{replicas}");
    let web = cluster.create_deployment("default", &name, 1);
    cluster.resize(2);
    cluster.create_scaler(
        "default",
        &name,
        json!({
            "scaleTargetRef": web.reference(),
            "linear": {"nodesPerReplica": 1},
            "schedules": [{
                "name": "now",
                "start": format!("{} {} * * *", start.minute(), start.hour()),
                "duration": "30m",
                "timeZone": "Asia/Kathmandu",
                "minReplicas": replicas,
            }],
        }),
    );
    cluster.await_replicas(&web, replicas);
}

impl Container {
    fn from_image(storage: &Path, image: &str) -> Self {
        let buildah = |args: &[&str]| {
            let mut command = Command::new("buildah");
            succeed(command.args(storage_flags(storage)).args(args), "").trim().to_owned()
        };
        let root = PathBuf::from(buildah(&["mount", &buildah(&["from", "--pull-never", image])]));
        let usage = succeed(Command::new("du").args(["--summarize", "--bytes"]).arg(&root), "");
        let bytes: u64 = usage.split_whitespace().next().unwrap().parse().unwrap();
        assert!(bytes < MAX_BYTES, "the image holds {bytes} bytes");
        let mut description: Value =
            serde_json::from_str(&buildah(&["inspect", "--type=image", image])).unwrap();
        Self { root, config: description["OCIv1"]["config"].take() }
    }

    /// Adds what a kubelet would, and makes the root read-only, which `buildah run` cannot.
    fn furnish(&self, cluster: &Cluster, account: &str) {
        let secrets = "var/run/secrets/kubernetes.io/serviceaccount";
        for (dir, name, contents) in [
            (secrets, "token", cluster.service_account_token("kube-system", account)),
            (secrets, "ca.crt", fs::read_to_string(cluster.certificate()).unwrap()),
            (secrets, "namespace", "kube-system".into()),
            ("etc", "resolv.conf", format!("nameserver {NAME_SERVER}\n")),
        ] {
            fs::create_dir_all(self.root.join(dir)).unwrap();
            fs::write(self.root.join(dir).join(name), contents).unwrap();
        }
        let proc = self.root.join("proc");
        fs::create_dir(&proc).unwrap();
        // Every runtime provides these, and a static binary seeds kube-runtime's maps from them.
        let devices = ["dev/random", "dev/urandom"];
        fs::create_dir_all(self.root.join("dev")).unwrap();
        devices.iter().for_each(|device| fs::write(self.root.join(device), "").unwrap());
        succeed(Command::new("mount").args(["-o", "bind,ro"]).args([&self.root, &self.root]), "");
        succeed(Command::new("mount").args(["-t", "proc", "proc"]).arg(proc), "");
        for device in devices {
            let ends = [Path::new("/").join(device), self.root.join(device)];
            succeed(Command::new("mount").arg("--bind").args(ends), "");
        }
    }

    fn start(&self, cluster: &Cluster, host: &str, args: &Value) -> Process {
        let words = |list: &Value| serde_json::from_value::<Vec<String>>(list.clone()).unwrap();
        let (user, group) = self.config["User"].as_str().unwrap().split_once(':').unwrap();
        let mut command = cluster.command("unshare");
        command.env_clear().env("KUBERNETES_SERVICE_HOST", host);
        command.env("KUBERNETES_SERVICE_PORT", cluster.address().port().to_string());
        command.arg("--root").arg(&self.root).args(["--setuid", user, "--setgid", group]);
        command.args(words(&self.config["Entrypoint"])).args(words(args));
        cluster.spawn("the container", &mut command)
    }
}

fn get(address: &str, path: &str) -> io::Result<String> {
    let mut stream = TcpStream::connect(address)?;
    stream.set_read_timeout(Some(testbed::PATIENCE))?;
    write!(stream, "GET {path} HTTP/1.1\r\nHost: {address}\r\nConnection: close\r\n\r\n")?;
    io::read_to_string(stream)
}
