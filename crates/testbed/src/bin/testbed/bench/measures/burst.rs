//! Many nodes join at once. Each moves the probe, and changes only the node figures of the other scalers.

use anyhow::Result;

use crate::bench::figures::{FULL, Row};
use crate::bench::ours::Ours;
use crate::bench::requests::{OURS, await_logged, milliseconds, node_events, scale_writes};
use crate::bench::{Bench, progress};

const FIRST: Row = Row("A burst of nodes: the first node to the first write", "ms", "");
const WRITES: Row = Row("A burst of nodes: writes to the target that each moves", "", "");

/// The operator has to be at rest, so that every write belongs to the burst.
pub(super) fn measure(bench: &mut Bench<'_>, ours: &Ours) -> Result<()> {
    let (size, joining) = (bench.fleet.node_count(), bench.options.nodes / 10);
    progress(&format!("{joining} nodes join"));
    let mut log = bench.cluster.audit_tail();
    bench.fleet.join(joining);
    ours.await_counts(&bench.fleet);

    let wait = await_logged(&mut log, "a write for the burst", |log| {
        let start = node_events(log).map(|node| node.received).min()?;
        Some(milliseconds(start, scale_writes(log, OURS).next()?.finished))
    });
    bench.figures.record(FIRST, FULL, wait);
    bench.figures.record(WRITES, FULL, scale_writes(log.entries(), OURS).count() as f64);
    bench.fleet.shrink_to(size);
    ours.await_counts(&bench.fleet);
    Ok(())
}
