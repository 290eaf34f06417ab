//! One node event lowers every target, once their windows have ended. No node changes meanwhile, so the confirmation
//! has to read them all.

use anyhow::{Context, Result};
use jiff::SignedDuration;

use crate::bench::Bench;
use crate::bench::figures::{FULL, Row};
use crate::bench::ours::Ours;
use crate::bench::requests::{OURS, await_logged, milliseconds, node_events, scale_writes};
use crate::bench::shapes::scaler::WINDOW_SECONDS;

const FIRST: Row = Row("Cutting every target: the windows' end to the first write", "ms", "");
const LAST: Row = Row("Cutting every target: the windows' end to the last write", "ms", "");
const CONFIRMATIONS: Row = Row("Cutting every target: lists of the nodes", "", "");

pub(super) fn measure(bench: &mut Bench<'_>, ours: &Ours) -> Result<()> {
    let (mut log, targets) = (bench.cluster.audit_tail(), bench.fleet.expected().len());
    bench.fleet.add_gpus(-1);
    await_logged(&mut log, "a cut of every target", |log| {
        scale_writes(log, OURS).nth(targets - 1).map(drop)
    });
    let log = log.entries();
    let event = node_events(log).next().context("no node event is on record")?;
    let end = event.received + SignedDuration::from_secs(WINDOW_SECONDS);

    // The probe has no window, and is cut long before.
    let waits = || scale_writes(log, OURS).map(|write| milliseconds(end, write.finished)).skip(1);
    let lists = log.iter().filter(|it| it.user == OURS && it.verb == "list" && it.received > end);
    let lists = lists.filter(|it| it.resource == "nodes" && !it.uri.contains("continue="));
    bench.figures.record(FIRST, FULL, waits().fold(f64::MAX, f64::min));
    bench.figures.record(LAST, FULL, waits().fold(f64::MIN, f64::max));
    bench.figures.record(CONFIRMATIONS, FULL, lists.count() as f64);
    ours.await_quiet(bench.cluster);
    ours.check_targets(&bench.fleet)
}
