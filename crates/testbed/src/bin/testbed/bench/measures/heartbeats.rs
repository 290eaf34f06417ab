//! What the nodes' heartbeats cost.

use std::thread::sleep;
use std::time::Duration;

use anyhow::{Result, ensure};
use testbed::Process;

use crate::bench::figures::median;
use crate::bench::kernel::CpuTime;
use crate::bench::{Bench, progress};

const BATCHES: usize = 8;
/// For the last heartbeat to be read.
const DELIVERY: Duration = Duration::from_millis(20);

/// Each program's milliseconds of CPU for one. They go one at a time, as a real cluster spreads them, so that no program
/// gains by reading several at once. The median of several batches leaves out a poll or a renewal of the watches.
pub(super) fn cost(bench: &mut Bench<'_>, programs: &[&Process]) -> Result<Vec<f64>> {
    progress(&format!("{} heartbeats", BATCHES * bench.options.samples));
    let batches = (0..BATCHES).map(|_| batch(bench, programs)).collect::<Result<Vec<_>>>()?;
    let costs = |program: usize| batches.iter().map(|batch| batch[program]).collect::<Vec<_>>();
    Ok((0..programs.len()).map(|program| median(&costs(program))).collect())
}

fn batch(bench: &mut Bench<'_>, programs: &[&Process]) -> Result<Vec<f64>> {
    let count = bench.options.samples;
    let mut version = bench.fleet.heartbeat()?;
    let before = programs.iter().copied().map(CpuTime::of).collect::<Result<Vec<_>>>()?;
    for _ in 0..count {
        let previous = std::mem::replace(&mut version, bench.fleet.heartbeat()?);
        ensure!(version > previous, "a heartbeat changed nothing, so no watch saw it");
    }
    sleep(DELIVERY);
    before.iter().map(|cpu| cpu.milliseconds_for_each(count)).collect()
}
