//! Many nodes join at once. Each moves the probe, and changes only the node figures of the other scalers.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::sleep_until;
use crate::bench::figures::{FULL, Row};
use crate::bench::ours::Ours;
use crate::bench::requests::{OURS, milliseconds, node_events, scale_writes};
use crate::bench::shapes::scaler::{self, PROBE};
use crate::bench::{Bench, progress};

/// The least time over which the rate of status writes is taken.
const WINDOW: Duration = Duration::from_secs(4);

/// The operator has to be at rest, so that every write belongs to the burst.
pub(super) fn measure(bench: &mut Bench<'_>, ours: &Ours) -> Result<()> {
    let (size, joining) = (bench.fleet.node_count(), bench.options.burst());
    progress(&format!("{joining} nodes join"));
    let (mut log, window_end) = (bench.cluster.audit_tail(), Instant::now() + WINDOW);
    bench.fleet.join(joining);
    ours.await_counts(&bench.fleet);
    sleep_until(window_end);

    let (log, end) = (log.entries(), Timestamp::now());
    let start = node_events(log).map(|node| node.received).min().context("no node is on record")?;
    let first = scale_writes(log, OURS).next().context("no scale write is on record")?;
    let probe = scaler::name(PROBE);
    let refreshes =
        log.iter().filter(|e| e.user == OURS && e.subresource == "status" && e.name != probe);
    // A rate counts the gaps between writes.
    let gaps = refreshes.count().checked_sub(1).context("no status was refreshed")?;
    for (label, unit, value) in [
        (
            "A burst of nodes: writes to the target that each moves",
            "",
            scale_writes(log, OURS).count() as f64,
        ),
        (
            "A burst of nodes: the first node to the first write",
            "ms",
            milliseconds(start, first.finished),
        ),
        (
            "A burst of nodes: other scalers' status writes",
            "a second",
            gaps as f64 / end.duration_since(start).as_secs_f64(),
        ),
    ] {
        bench.figures.record(Row(label, unit, ""), FULL, value);
    }
    bench.fleet.shrink_to(size);
    ours.await_counts(&bench.fleet);
    Ok(())
}
