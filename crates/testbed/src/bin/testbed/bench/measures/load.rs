//! One run of the operator with the whole load, beside the peer, an operator with one scaler and a plain client.

use std::thread::sleep;
use std::time::Duration;

use anyhow::Result;
use testbed::Process;

use super::{burst, churn, cut, fan_out, heartbeats, latency, relist, start};
use crate::bench::figures::{CPA, FULL, PLAIN_CLIENT, Row, SINGLE};
use crate::bench::kernel::{self, CpuTime};
use crate::bench::peer::{self, Peer};
use crate::bench::requests::{self, OURS, PEER};
use crate::bench::shapes::scaler::{self, PROBE};
use crate::bench::tenant::Tenant;
use crate::bench::{Bench, progress};

const START: Row = Row("Start to the first scale", "ms", CPA);
const FAN_OUT: Row = Row("Moving every target", "ms", PLAIN_CLIENT);
const HEARTBEAT: Row = Row("CPU for one node heartbeat", "ms", CPA);
const AT_REST: Row = Row("CPU while no node changes", "millicores", CPA);
const IDLE: Row = Row("Requests under heartbeats and idle, watches and the Lease aside", "", CPA);
const PEAK: Row = Row("Peak memory, through all that, churn and a relist", "MiB", CPA);
const FILE: Row = Row("Of that, pages of the program's file", "MiB", CPA);

/// The churn that counts towards the peak of memory. The long one is a measure of its own.
const SHORT_CHURN: Duration = Duration::from_secs(5);

/// What a program is called in the table and in the audit log, and its process.
type Contender<'a> = (&'static str, &'static str, &'a Process);

pub(in crate::bench) fn measure(bench: &mut Bench<'_>, peer: Option<&Peer<'_>>) -> Result<()> {
    let floor = fan_out::move_all_plainly(bench)?;
    bench.figures.record(FAN_OUT, PLAIN_CLIENT, floor);
    with_one_scaler(bench)?;

    let (ours, took) = start::ours(bench);
    bench.figures.record(START, FULL, took);
    let peer = peer.map(|peer| start::peer(bench, peer)).transpose()?;
    let mut contenders = vec![(FULL, OURS, &**ours)];
    if let Some((process, took)) = &peer {
        bench.figures.record(START, CPA, *took);
        contenders.push((CPA, PEER, process));
    }

    let moved = fan_out::move_all(bench, &ours)?;
    bench.figures.record(FAN_OUT, FULL, moved);
    cut::measure(bench, &ours)?;
    at_rest(bench, &contenders)?;
    burst::measure(bench, &ours)?;
    latency::measure(bench, FULL, peer.is_some());
    ours.await_counts(&bench.fleet);

    progress("churn");
    churn::churn(bench, &ours, SHORT_CHURN);
    relist::force(bench, &ours, peer.as_ref().map(|(process, _)| process));
    for (name, _, process) in contenders {
        bench.figures.record(PEAK, name, kernel::peak_mebibytes(process)?);
        bench.figures.record(FILE, name, kernel::file_mebibytes(process)?);
    }
    if peer.is_some() {
        peer::await_count(&bench.fleet);
    }

    let tenant = Tenant::new(
        bench.cluster,
        bench.options.scalers * 15 / 100,
        &scaler::with_rare_schedules(),
    );
    tenant.await_served();
    latency::measure(bench, "all scalers, and a tenant's with rare schedules", false);
    tenant.remove();
    ours.await_counts(&bench.fleet);
    ours.stop()
}

fn with_one_scaler(bench: &mut Bench<'_>) -> Result<()> {
    let tenant = Tenant::new(bench.cluster, 1, &scaler::spec(PROBE));
    let (ours, took) = start::for_tenant(bench, &tenant);
    bench.figures.record(START, SINGLE, took);
    ours.await_quiet(bench.cluster);
    latency::measure(bench, SINGLE, false);
    tenant.remove();
    ours.stop()
}

fn at_rest(bench: &mut Bench<'_>, contenders: &[Contender<'_>]) -> Result<()> {
    let mut log = bench.cluster.audit_tail();
    let processes: Vec<_> = contenders.iter().map(|(.., process)| *process).collect();
    let costs = heartbeats::cost(bench, &processes)?;
    progress("idling");
    let before = processes.into_iter().map(CpuTime::of).collect::<Result<Vec<_>>>()?;
    // At full size, that holds one renewal of every watch.
    let idle = 4 * bench.options.period();
    sleep(idle);
    for (((name, user, _), cost), cpu) in contenders.iter().zip(costs).zip(before) {
        bench.figures.record(HEARTBEAT, name, cost);
        bench.figures.record(AT_REST, name, cpu.milliseconds_for_each(1)? / idle.as_secs_f64());
        bench.figures.record(IDLE, name, requests::count(log.entries(), user) as f64);
    }
    Ok(())
}
