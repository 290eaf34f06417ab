//! The milliseconds from starting a program to its first write. Each starts while the other is at rest.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use jiff::Timestamp;
use testbed::{AuditTail, Process};

use crate::bench::ours::Ours;
use crate::bench::peer::{self, Peer};
use crate::bench::requests::{OURS, PEER, await_logged, milliseconds, scale_writes};
use crate::bench::shapes::scaler::PROBE;
use crate::bench::tenant::Tenant;
use crate::bench::{Bench, fleet};

pub(super) fn ours(bench: &Bench<'_>) -> (Ours, f64) {
    fleet::scale(bench.cluster, &fleet::target(PROBE), 1);
    let mut log = bench.cluster.audit_tail();
    let ours = Ours::spawn(bench, &[]);
    let took = milliseconds(ours.spawned, first_write(&mut log, OURS, &ours));
    ours.await_counts(&bench.fleet);
    await_logged(&mut log, "a watch of each resizer's pods", |log| {
        let watches = log.iter().filter(|it| it.verb == "watch" && it.resource == "pods");
        let selectors =
            watches.filter_map(|it| it.uri.split('&').find(|it| it.starts_with("label")));
        (selectors.collect::<HashSet<_>>().len() == bench.fleet.resizers).then_some(())
    });
    (ours, took)
}

pub(super) fn for_tenant(bench: &Bench<'_>, tenant: &Tenant<'_>) -> (Ours, f64) {
    fleet::scale(bench.cluster, &tenant.target(), 1);
    let mut log = bench.cluster.audit_tail();
    let ours = Ours::serve(bench, tenant);
    let took = milliseconds(ours.spawned, first_write(&mut log, OURS, &ours));
    (ours, took)
}

pub(super) fn peer(bench: &Bench<'_>, peer: &Peer<'_>) -> Result<(Process, f64)> {
    fleet::scale(bench.cluster, &peer::target(), 1);
    let mut log = bench.cluster.audit_tail();
    let (spawned, process) = (Timestamp::now(), peer.spawn());
    let took = milliseconds(spawned, first_write(&mut log, PEER, &process));
    let (replicas, nodes) = (bench.cluster.replicas(&peer::target()), bench.fleet.node_count());
    ensure!(replicas as usize == nodes, "the peer set {replicas} replicas for {nodes} nodes");
    Ok((process, took))
}

fn first_write(log: &mut AuditTail, user: &str, process: &Process) -> Timestamp {
    await_logged(log, &format!("the first scale write of {user}"), |log| {
        assert!(process.exit_status().is_none(), "the {user} ended:\n{}", process.logs());
        scale_writes(log, user).next().map(|write| write.finished)
    })
}
