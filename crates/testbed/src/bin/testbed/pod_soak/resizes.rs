//! No resize of ours leaves a workload with fewer pods for good.

use std::thread::sleep;
use std::time::{Duration, Instant};

use testbed::{AuditEntry, AuditTail, Cluster};

use super::app::{APPS, App};
use super::serving::Sample;

/// A resizer takes a stalled rollout back after 30 s, and the pods then have to return.
const FOR_GOOD: Duration = Duration::from_secs(60);
/// A rollout passes through moments in which no pod is missing.
const STEADY: Duration = Duration::from_secs(2);

/// The pods before an event.
pub(super) struct Baseline<'a> {
    cluster: &'a Cluster,
    before: Sample,
    requests: AuditTail,
}

impl<'a> Baseline<'a> {
    pub(super) fn take(cluster: &'a Cluster) -> Self {
        Self { cluster, requests: cluster.audit_tail(), before: Sample::take(cluster) }
    }

    /// Waits for the workloads that were resized since then to have their pods again.
    pub(super) fn violations(mut self) -> Vec<String> {
        let started = Instant::now();
        let mut whole_since = started;
        loop {
            let losses = self.losses();
            if !losses.is_empty() && started.elapsed() > FOR_GOOD {
                return losses;
            } else if !losses.is_empty() {
                whole_since = Instant::now();
            } else if whole_since.elapsed() > STEADY {
                return losses;
            }
            sleep(Duration::from_millis(500));
        }
    }

    fn losses(&mut self) -> Vec<String> {
        let (now, requests) = (Sample::take(self.cluster), self.requests.entries());
        let was_resized = |app: &&App| {
            requests.iter().any(|entry| {
                is_ours(entry) && is_resize(entry) && entry.namespace == app.namespace()
            })
        };
        let loss = |app: &App| {
            let (name, workload) = (app.namespace(), self.cluster.get(&app.workload().path()));
            let wanted = workload["spec"]["replicas"].as_u64();
            let wanted = wanted.or(workload["status"]["desiredNumberScheduled"].as_u64())?;
            let (before, after) = (self.before.of(name).pods, now.of(name).pods);
            (after < before && u64::from(after) < wanted).then(|| {
                format!(
                    "{name} had {before} serving pods, and a resize left it {after} of {wanted}"
                )
            })
        };
        APPS.iter().filter(was_resized).filter_map(loss).collect()
    }
}

pub(super) fn is_ours(entry: &AuditEntry) -> bool {
    entry.user == "operator" && entry.verb == "patch" && entry.code == 200
}

pub(super) fn is_resize(entry: &AuditEntry) -> bool {
    matches!(
        (&*entry.resource, &*entry.subresource),
        ("deployments" | "daemonsets", "") | ("pods", "resize")
    )
}
