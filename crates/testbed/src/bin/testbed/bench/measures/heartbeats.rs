//! What the nodes' heartbeats cost.

use std::thread::sleep;
use std::time::Duration;

use anyhow::{Result, ensure};
use testbed::Process;

use crate::bench::kernel::CpuTime;
use crate::bench::{Bench, progress};

/// For the last heartbeat to be read.
const DELIVERY: Duration = Duration::from_millis(100);

/// Each program's milliseconds of CPU for one, which include the Lease's renewals and the peer's polls. They go one at
/// a time, as a real cluster spreads them, so that no program gains by reading several at once.
pub(super) fn cost(bench: &mut Bench<'_>, programs: &[&Process]) -> Result<Vec<f64>> {
    let count = bench.options.heartbeats();
    progress(&format!("{count} heartbeats"));
    let mut version = bench.fleet.heartbeat()?;
    let before = programs.iter().copied().map(CpuTime::of).collect::<Result<Vec<_>>>()?;
    for _ in 0..count {
        let previous = std::mem::replace(&mut version, bench.fleet.heartbeat()?);
        ensure!(version > previous, "a heartbeat changed nothing, so no watch saw it");
    }
    sleep(DELIVERY);
    before.iter().map(|cpu| cpu.milliseconds_for_each(count)).collect()
}
