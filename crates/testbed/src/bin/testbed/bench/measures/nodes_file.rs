//! `plan` on a file of all nodes, against only parsing that file.

use std::fs;
use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::bench::Bench;
use crate::bench::figures::Row;
use crate::bench::shapes::scaler::{self, PROBE};

const PARSING: &str = "parsing it into serde_json::Value";
const TIME: Row = Row("A JSON file of all nodes", "s", PARSING);

pub(in crate::bench) fn measure(bench: &mut Bench<'_>) -> Result<()> {
    let (cluster, count) = (bench.cluster, bench.fleet.node_count());
    let file = cluster.dir().join("nodes.json");
    fs::write(&file, cluster.try_get("/api/v1/nodes")?.body)?;
    let scaler = json!({
        "apiVersion": "autoscaling.proportional.dev/v1", "kind": "ProportionalScaler",
        "metadata": {"name": "dns"}, "spec": scaler::spec(PROBE),
    });
    bench.repeat("of plan", |bench| {
        let started = Instant::now();
        let nodes: Value = serde_json::from_str(&fs::read_to_string(&file)?)?;
        bench.figures.record(TIME, PARSING, started.elapsed().as_secs_f64());
        drop(nodes);

        let (mut plan, started) = (cluster.command(&bench.options.operator), Instant::now());
        let answer = testbed::succeed(
            plan.args(["plan", "-f", "-", "--nodes-file"]).arg(&file),
            &scaler.to_string(),
        );
        bench.figures.record(TIME, "plan --nodes-file", started.elapsed().as_secs_f64());
        ensure!(
            answer.contains(&format!("{count} nodes")),
            "plan did not count {count} nodes:\n{answer}"
        );
        Ok(())
    })
}
