//! What gives workloads their pods: the real controller manager and scheduler, and a stand-in for the kubelets.

use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::kubelets::Kubelets;
use crate::wait::POLL_INTERVAL;
use crate::{Client, Cluster, PATIENCE, Process};

/// The user of all three, so that an audit log tells them from a test.
pub(crate) const USER: &str = "kubernetes";

/// The plugin would refuse a new namespace's first pods, which shows as a passing `ReplicaFailure`.
pub(crate) const API_SERVER_FLAG: &str = "--disable-admission-plugins=ServiceAccount";

const CONTROLLERS: &str = "clusterrole-aggregation,daemonset,deployment,disruption,garbagecollector,\
    horizontalpodautoscaling,job,namespace,nodelifecycle,podgc,replicaset,replicationcontroller,resourcequota,\
    serviceaccount,statefulset,taint-eviction-controller";

/// The controller manager creates this once it runs.
const SIGN_OF_LIFE: &str = "/api/v1/namespaces/default/serviceaccounts/default";

/// Whether a node turns NotReady when its kubelet stops.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Silence {
    /// Each node costs a write every few seconds.
    Noticed,
    /// Nodes cost nothing, so there can be thousands, and none fails because the machine slept.
    Unnoticed,
}

impl Silence {
    fn grace_period(self) -> Duration {
        match self {
            Self::Noticed => Duration::from_secs(15),
            Self::Unnoticed => Duration::from_hours(365 * 24),
        }
    }

    fn lease_renewal(self) -> Option<Duration> {
        (self == Self::Noticed).then(|| self.grace_period() / 5)
    }
}

pub(crate) struct PodRuntime {
    pub(crate) silence: Silence,
    pub(crate) kubelets: Kubelets,
    _processes: [Process; 2],
}

impl PodRuntime {
    pub(crate) fn start(cluster: &Cluster, programs: &Path, silence: Silence) -> Result<Self> {
        let kubeconfig = cluster.kubeconfig_for(cluster.token(USER), None);
        let spawn = |program: &str, flags: &[&str]| {
            let mut command = cluster.command(programs.join(program));
            command.arg("--kubeconfig").arg(&kubeconfig).args(flags);
            command.args([
                "--leader-elect=false",
                "--secure-port=0",
                "--kube-api-qps=200",
                "--kube-api-burst=400",
            ]);
            cluster.spawn(program, &mut command).quiet()
        };
        let controller_flags = [
            &format!("--controllers={CONTROLLERS}"),
            &format!("--flex-volume-plugin-dir={}", cluster.dir().join("volume-plugins").display()),
            &format!("--node-monitor-grace-period={}s", silence.grace_period().as_secs()),
            "--node-monitor-period=1s",
            "--horizontal-pod-autoscaler-sync-period=1s",
        ];
        let processes =
            [spawn("kube-controller-manager", &controller_flags), spawn("kube-scheduler", &[])];
        let kubelets =
            Kubelets::start(Client::from_kubeconfig(&kubeconfig)?, silence.lease_renewal());

        let start = Instant::now();
        while cluster.try_get(SIGN_OF_LIFE)?.code != 200 {
            processes.iter().try_for_each(Process::ensure_running)?;
            ensure!(
                start.elapsed() < 2 * PATIENCE,
                "kube-controller-manager did not get ready:\n{}",
                processes[0].log_tail(20)
            );
            sleep(2 * POLL_INTERVAL);
        }
        Ok(Self { silence, kubelets, _processes: processes })
    }
}
