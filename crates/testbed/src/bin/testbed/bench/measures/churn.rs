//! Replacing nodes and scalers under new names, which shows whatever is kept by name and never dropped.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::sleep_until;
use crate::bench::figures::{FULL, Row};
use crate::bench::ours::Ours;
use crate::bench::{Bench, kernel, progress};

const SPREAD: Row = Row("Spread of anonymous memory over the long churn", "MiB", "");

/// At full size, ten minutes of this replace every node and every scaler three times.
const NODE_PERIOD: Duration = Duration::from_millis(40);
const NODES_FOR_EACH_SCALER: u32 = 5;
const NODES_FOR_EACH_SCRAPE: u32 = 125;

const READINGS: u32 = 12;
/// These are left out, while tables and buffers grow to their working size.
const WARM_UP_READINGS: usize = 2;

pub(in crate::bench) fn measure(bench: &mut Bench<'_>) -> Result<()> {
    let length = Duration::from_secs(bench.options.churn_seconds);
    progress(&format!("{length:?} of churn"));
    let ours = Ours::start(bench)?;
    let mut readings = Vec::new();
    for _ in 0..READINGS {
        let replaced = churn(bench, &ours, length / READINGS);
        let anonymous = kernel::anonymous_mebibytes(&ours)?;
        progress(&format!("    {anonymous:.2} MiB after {replaced} more nodes"));
        readings.push(anonymous);
    }
    ours.await_counts(&bench.fleet);
    ours.check_targets(&bench.fleet)?;

    let warm = || readings[WARM_UP_READINGS..].iter().copied();
    let spread = warm().fold(f64::MIN, f64::max) - warm().fold(f64::MAX, f64::min);
    bench.figures.record(SPREAD, FULL, spread);
    ours.stop()
}

/// Returns the number of nodes replaced, which falls short on a machine that cannot keep the pace.
pub(super) fn churn(bench: &mut Bench<'_>, ours: &Ours, length: Duration) -> u32 {
    let (start, mut replaced) = (Instant::now(), 0);
    while start.elapsed() < length {
        bench.fleet.replace_node();
        if replaced % NODES_FOR_EACH_SCALER == 0 {
            bench.fleet.replace_scaler();
        }
        if replaced % NODES_FOR_EACH_SCRAPE == 0 {
            ours.metrics();
        }
        replaced += 1;
        sleep_until(start + NODE_PERIOD * replaced);
    }
    replaced
}
