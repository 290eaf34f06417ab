//! The same steps at two sizes, to show that nothing grows faster than the cluster.

use anyhow::Result;

use super::{fan_out, heartbeats, start};
use crate::bench::figures::Row;
use crate::bench::{Bench, kernel};

pub(in crate::bench) const TENTH: &str = "a tenth of the size";
pub(in crate::bench) const WHOLE: &str = "the full size";

pub(in crate::bench) fn measure(bench: &mut Bench<'_>, size: &str) -> Result<()> {
    let (ours, started) = start::ours(bench);
    let moved = fan_out::move_all(bench, &ours)?;
    let heartbeat = heartbeats::cost(bench, &[&ours])?[0];
    for (label, unit, value) in [
        ("Growth: start to the first scale", "ms", started),
        ("Growth: moving every target", "ms", moved),
        ("Growth: CPU for one node heartbeat", "ms", heartbeat),
        ("Growth: peak memory", "MiB", kernel::peak_mebibytes(&ours)?),
    ] {
        bench.figures.record(Row(label, unit, TENTH), size, value);
    }
    ours.stop()
}
