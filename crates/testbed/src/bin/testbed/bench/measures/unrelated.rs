//! The memory for Deployments that no scaler targets. They are never removed.

use anyhow::Result;

use crate::bench::figures::{FULL, Row, median};
use crate::bench::ours::Ours;
use crate::bench::{Bench, fleet, kernel, progress};

const MEMORY: Row = Row("Memory for each Deployment that no scaler targets", "B", "");
const NAMESPACE: &str = "unrelated";

pub(in crate::bench) fn measure(bench: &mut Bench<'_>) -> Result<()> {
    let without = median(&resident_after_start(bench)?);
    let count = bench.options.unrelated();
    progress(&format!("adding {count} unrelated Deployments"));
    bench.cluster.create_namespace(NAMESPACE);
    let names: Vec<_> = (0..count).map(|number| format!("bystander-{number:05}")).collect();
    fleet::in_parallel(&names, |name| fleet::create_deployment(bench.cluster, NAMESPACE, name));
    for with in resident_after_start(bench)? {
        let each = (with - without) * 1024.0 * 1024.0 / count as f64;
        bench.figures.record(MEMORY, FULL, each);
    }
    Ok(())
}

/// The MiB of a new operator in each run. It knows no count until it has listed all Deployments.
fn resident_after_start(bench: &Bench<'_>) -> Result<Vec<f64>> {
    let run = |_| {
        let ours = Ours::start(bench)?;
        let resident = kernel::resident_mebibytes(&ours)?;
        progress(&format!("    {resident:.2} MiB"));
        ours.stop()?;
        Ok(resident)
    };
    (0..bench.options.runs).map(run).collect()
}
