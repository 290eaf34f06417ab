//! The operator, and the checks that it has done its work.

use std::collections::HashMap;
use std::ops::Deref;
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Result, ensure};
use jiff::Timestamp;
use testbed::{Cluster, Operator, PATIENCE, Signal, eventually, within};

use super::fleet::{self, Expected, Fleet};
use super::tenant::Tenant;
use super::{Bench, progress, requests};

/// A scrape costs the operator CPU, which it needs for the work that is being awaited.
const SCRAPE_PAUSE: Duration = Duration::from_millis(200);
/// Longer than the pause between two refreshes of node figures.
const QUIET: Duration = Duration::from_millis(500);

pub(super) struct Ours {
    operator: Operator,
    pub(super) spawned: Timestamp,
}

impl Ours {
    /// Starts the operator, and waits until all counts are right.
    pub(super) fn start(bench: &Bench<'_>) -> Result<Self> {
        let ours = Self::spawn(bench, &[]);
        ours.await_ready();
        ours.await_counts(&bench.fleet);
        ours.check_targets(&bench.fleet)?;
        Ok(ours)
    }

    /// An operator for one namespace, with a Lease of its own.
    pub(super) fn serve(bench: &Bench<'_>, tenant: &Tenant<'_>) -> Self {
        let namespace = tenant.namespace.as_str();
        let scope = ["--namespace", namespace, "--leader-election-namespace", namespace];
        Self::spawn(bench, &[&scope[..], tenant.operator_flags].concat())
    }

    pub(super) fn spawn(bench: &Bench<'_>, args: &[&str]) -> Self {
        let builder =
            bench.cluster.operator(&bench.options.operator).args(&["--leader-elect"]).args(args);
        let (spawned, operator) = (Timestamp::now(), builder.spawn());
        progress(&format!("the operator has pid {}", operator.pid()));
        Self { operator, spawned }
    }

    /// Scrapes `/metrics` until it shows the right nodes and replicas for every scaler, and no other scaler.
    #[track_caller]
    pub(super) fn await_counts(&self, fleet: &Fleet<'_>) {
        let expected = fleet.expected();
        let first_fault = || {
            sleep(SCRAPE_PAUSE);
            let metrics = self.metrics();
            let (nodes, replicas) = (gauge(&metrics, "nodes"), gauge(&metrics, "current_replicas"));
            let surplus =
                (nodes.len() > expected.len()).then(|| format!("{} scalers", nodes.len()));
            (mismatch("nodes", &nodes, &expected, |scaler| scaler.nodes))
                .or_else(|| mismatch("replicas", &replicas, &expected, |scaler| scaler.replicas))
                .or(surplus)
        };
        eventually("the operator to reach the right counts", first_fault, Option::is_none);
    }

    /// Asks the API server, which unlike the metrics is not the operator's own word.
    pub(super) fn check_targets(&self, fleet: &Fleet<'_>) -> Result<()> {
        let list = fleet.admin.get(&fleet::deployments_path(fleet::NAMESPACE));
        let replicas = (list["items"].as_array().into_iter().flatten())
            .filter_map(|item| {
                Some((
                    item["metadata"]["name"].as_str()?,
                    item["spec"]["replicas"].as_u64()? as usize,
                ))
            })
            .collect();
        let fault = mismatch("replicas", &replicas, &fleet.expected(), |scaler| scaler.replicas);
        ensure!(fault.is_none(), "the Deployment {}", fault.unwrap_or_default());
        Ok(())
    }

    /// Waits for a pause in its requests.
    #[track_caller]
    pub(super) fn await_quiet(&self, cluster: &Cluster) {
        let requests = || {
            let mut log = cluster.audit_tail();
            sleep(QUIET);
            requests::count(log.entries(), requests::OURS)
        };
        within(5 * PATIENCE, "the operator to fall quiet", requests, |count| *count == 0);
    }

    /// A kill would leave the next operator waiting for the Lease.
    pub(super) fn stop(self) -> Result<()> {
        self.signal(Signal::TERM);
        let status = self.await_exit();
        ensure!(status.success(), "the operator ended badly ({status}):\n{}", self.logs());
        Ok(())
    }
}

impl Deref for Ours {
    type Target = Operator;

    fn deref(&self) -> &Operator {
        &self.operator
    }
}

/// The values of one gauge, by scaler.
fn gauge<'a>(metrics: &'a str, name: &str) -> HashMap<&'a str, usize> {
    let prefix = format!("proportional_scaler_{name}{{");
    let sample = |line: &'a str| {
        let (labels, value) = line.strip_prefix(&prefix)?.rsplit_once(' ')?;
        Some((labels.split_once("scaler=\"")?.1.split_once('"')?.0, value.parse().ok()?))
    };
    metrics.lines().filter_map(sample).collect()
}

fn mismatch(
    what: &str,
    seen: &HashMap<&str, usize>,
    expected: &[Expected],
    wanted: fn(&Expected) -> usize,
) -> Option<String> {
    expected.iter().find_map(|scaler| {
        let (name, wanted, seen) = (&scaler.name, wanted(scaler), seen.get(&*scaler.name));
        (seen != Some(&wanted)).then(|| format!("{name} has {seen:?} {what}, not {wanted}"))
    })
}
