//! What counting pods costs. The pods are never removed.

use std::thread::sleep;
use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};
use testbed::{PATIENCE, Process, within};

use super::relist;
use crate::bench::figures::{FULL, Row, SINGLE};
use crate::bench::kernel::{self, CpuTime};
use crate::bench::ours::Ours;
use crate::bench::shapes::{pod, scaler};
use crate::bench::tenant::Tenant;
use crate::bench::{Bench, fleet, progress};

const CPU: Row = Row("CPU for one event of a counted pod", "ms", SINGLE);
const PEAK: Row = Row("Peak memory with many pods, through a relist", "MiB", NOT_COUNTING);
const NOT_COUNTING: &str = "not counting them";
const NAMESPACE: &str = "pods";
const PODS: &str = "/api/v1/namespaces/pods/pods";
const OWNER: (&str, &str) = ("Deployment", "service");
const SCRAPE_PAUSE: Duration = Duration::from_secs(1);

pub(in crate::bench) fn measure(bench: &mut Bench<'_>) -> Result<()> {
    let (cluster, count) = (bench.cluster, bench.options.pods());
    fleet::create_namespace_for_pods(cluster, NAMESPACE);

    let counting = json!({
        "inputs": [{"name": "pods", "kind": "Pod", "allNamespaces": true, "selector": {"matchLabels": {"app.kubernetes.io/name": OWNER.1}}}],
        "linear": {"nodesPerReplica": 1_000_000, "inputsPerReplica": {"pods": 1_000_000}},
    });
    let (one, many) = (
        Tenant::new(cluster, 1, &counting),
        Tenant::new(cluster, bench.options.scalers, &counting),
    );
    bench.repeat("of pod events", |bench| measure_events(bench, &one, &many))?;
    many.remove();

    progress(&format!("adding {count} pods"));
    let admin = bench.fleet.admin;
    fleet::in_parallel(&(0..count).collect::<Vec<_>>(), |&id| {
        fleet::send(admin, "POST", PODS, &pod::json(OWNER, id))
    });
    let without = Tenant::new(cluster, 1, &scaler::constant());
    bench.repeat("of counting pods", |bench| measure_memory(bench, &one, &without))
}

/// Each event changes the count: the pods come one at a time, and then go.
fn measure_events(bench: &mut Bench<'_>, one: &Tenant<'_>, many: &Tenant<'_>) -> Result<()> {
    let operators = [(SINGLE, Ours::serve(bench, one)), (FULL, Ours::serve(bench, many))];
    for (_, operator) in &operators {
        await_figure(operator, "input", 0);
    }
    operators[1].1.await_quiet(bench.cluster);

    let pods = bench.options.samples * 4;
    let before = operators.iter().map(|(_, it)| CpuTime::of(it)).collect::<Result<Vec<_>>>()?;
    for id in 0..pods {
        fleet::send(bench.cluster, "POST", PODS, &pod::json(OWNER, id));
    }
    for id in 0..pods {
        fleet::send(
            bench.cluster,
            "DELETE",
            &format!("{PODS}/{}?gracePeriodSeconds=0", pod::name(id)),
            &Value::Null,
        );
    }
    for ((subject, _), cpu) in operators.iter().zip(&before) {
        bench.figures.record(CPU, subject, cpu.milliseconds_for_each(2 * pods)?);
    }
    operators.into_iter().try_for_each(|(_, operator)| operator.stop())
}

fn measure_memory(bench: &mut Bench<'_>, with: &Tenant<'_>, without: &Tenant<'_>) -> Result<()> {
    let (counting, plain) = (Ours::serve(bench, with), Ours::serve(bench, without));
    let pods = bench.options.pods();
    await_figure(&counting, "input", pods);

    // With one more pod and node, only new lists give the right counts.
    let (nodes, processes): (_, [&Process; 2]) = (bench.fleet.node_count(), [&counting, &plain]);
    relist::while_paused(bench, &processes, |bench| {
        fleet::send(bench.cluster, "POST", PODS, &pod::json(OWNER, pods));
        bench.fleet.join(1);
    });
    await_figure(&counting, "input", pods + 1);
    for (subject, operator) in [("counting them", counting), (NOT_COUNTING, plain)] {
        await_figure(&operator, "nodes", nodes + 1);
        bench.figures.record(PEAK, subject, kernel::peak_mebibytes(&operator)?);
        operator.stop()?;
    }
    fleet::send(
        bench.cluster,
        "DELETE",
        &format!("{PODS}/{}?gracePeriodSeconds=0", pod::name(pods)),
        &Value::Null,
    );
    bench.fleet.shrink_to(nodes);
    Ok(())
}

/// Waits until the first scaler shows the figure, and its operator's watches are all up to date.
#[track_caller]
fn await_figure(operator: &Ours, name: &str, expected: usize) {
    let read = || {
        sleep(SCRAPE_PAUSE);
        let is_stale = |line: &str| {
            line.starts_with("proportional_scaler_watch_healthy") && line.ends_with(" 0")
        };
        let figure =
            operator.metric(&format!("proportional_scaler_{name}"), &[("scaler", "service-0")]);
        figure.filter(|_| !operator.metrics().lines().any(is_stale))
    };
    within(10 * PATIENCE, &format!("{name} to be {expected}"), read, |it| {
        *it == Some(expected as f64)
    });
}
