//! Moving every target: the operator after one node event, and a plain client.

use anyhow::Result;
use jiff::Timestamp;
use testbed::{AuditEntry, Workload};

use crate::bench::ours::Ours;
use crate::bench::requests::{self, OURS, PLAIN, await_logged, milliseconds, scale_writes};
use crate::bench::{Bench, fleet};

/// Milliseconds from the arrival of the node event to the end of the last write. Returns once the operator is at rest.
/// It rewrites every status, where refreshes of outdated node figures would take minutes.
pub(in crate::bench) fn move_all(bench: &mut Bench<'_>, ours: &Ours) -> Result<f64> {
    let targets = bench.fleet.expected().len();
    let mut log = bench.cluster.audit_tail();
    bench.fleet.add_gpus(1);
    let took = await_logged(&mut log, "a write to every target", |log| {
        let event = requests::node_events(log).next()?;
        Some(milliseconds(event.received, end_of_writes(log, OURS, targets)?))
    });
    ours.await_quiet(bench.cluster);
    ours.await_counts(&bench.fleet);
    ours.check_targets(&bench.fleet)?;
    Ok(took)
}

/// While no operator runs, raises every target, which warms the connections, and times putting them back.
pub(super) fn move_all_plainly(bench: &Bench<'_>) -> Result<f64> {
    let (client, targets) = (requests::client(bench.cluster, PLAIN)?, bench.fleet.expected());
    let mut took = 0.0;
    for raise in [1, 0] {
        let mut log = bench.cluster.audit_tail();
        fleet::in_parallel(&targets, |target| {
            let deployment = Workload::deployment(fleet::NAMESPACE, &target.name);
            fleet::scale(&client, &deployment, target.replicas + raise);
        });
        took = await_logged(&mut log, "the plain client's writes", |log| {
            let start = scale_writes(log, PLAIN).map(|write| write.received).min()?;
            Some(milliseconds(start, end_of_writes(log, PLAIN, targets.len())?))
        });
    }
    Ok(took)
}

/// When the last write ended, once there are `count`.
fn end_of_writes(log: &[AuditEntry], user: &str, count: usize) -> Option<Timestamp> {
    let ends = || scale_writes(log, user).map(|write| write.finished);
    (ends().count() >= count).then(|| ends().max())?
}
