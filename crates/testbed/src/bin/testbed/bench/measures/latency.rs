//! From the arrival of a node's create request to the end of the scale write, both by the API server's clock.

use std::time::Instant;

use jiff::Timestamp;
use testbed::AuditEntry;

use super::sleep_until;
use crate::bench::figures::{CPA, Row, SINGLE, median, p99};
use crate::bench::requests::{OURS, PEER, await_logged, milliseconds, node_events, scale_writes};
use crate::bench::{Bench, peer, progress};

const MEDIAN: Row = Row("Node added to scale written, median", "ms", SINGLE);
const P99: Row = Row("Node added to scale written, p99", "ms", SINGLE);

pub(super) fn measure(bench: &mut Bench<'_>, subject: &str, with_peer: bool) {
    let size = bench.fleet.node_count();
    let mut log = bench.cluster.audit_tail();
    let samples = take_samples(bench);
    record(bench, subject, &samples);
    if with_peer {
        peer::await_count(&bench.fleet);
        let samples = await_logged(&mut log, "the peer's last write", peer_samples);
        record(bench, CPA, &samples);
    }
    bench.fleet.shrink_to(size);
}

fn take_samples(bench: &mut Bench<'_>) -> Vec<f64> {
    progress("adding nodes one by one");
    let mut samples = Vec::new();
    // One node at a random moment in each slot of whole poll periods covers the peer's phases evenly, and one of its
    // polls answers many nodes. The spare slots make up for those that a slow sample overruns.
    let slots = bench.options.samples as u32 * 5 / 4;
    let (slot, mut slot_start) = (bench.options.period() / slots, Instant::now());
    while samples.len() < bench.options.samples {
        for _ in 0..slots {
            if Instant::now() < slot_start + slot {
                sleep_until(slot_start + slot.mul_f64(fastrand::f64()));
                samples.push(sample(bench));
            }
            slot_start += slot;
        }
    }
    samples
}

/// The next node waits for this one's write, so no write can be taken for another node's.
pub(super) fn sample(bench: &mut Bench<'_>) -> f64 {
    let mut log = bench.cluster.audit_tail();
    bench.fleet.join(1);
    await_logged(&mut log, "the write for a new node", |log| {
        let added = node_events(log).next()?.received;
        Some(milliseconds(added, next_write(log, OURS, added)?))
    })
}

/// A node that comes while a poll is under way may be credited to that poll, which favours the peer.
fn peer_samples(log: &[AuditEntry]) -> Option<Vec<f64>> {
    let sample = |node: &AuditEntry| {
        Some(milliseconds(node.received, next_write(log, PEER, node.received)?))
    };
    node_events(log).map(sample).collect()
}

fn next_write(log: &[AuditEntry], user: &str, after: Timestamp) -> Option<Timestamp> {
    scale_writes(log, user).find(|write| write.received > after).map(|write| write.finished)
}

pub(super) fn record(bench: &mut Bench<'_>, subject: &str, samples: &[f64]) {
    progress(&format!("{} samples", samples.len()));
    bench.figures.record(MEDIAN, subject, median(samples));
    bench.figures.record(P99, subject, p99(samples));
}
