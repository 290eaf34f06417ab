//! The users whom the audit log records, and what their requests mean. The load comes from `admin`, unrecorded.

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::Result;
use jiff::Timestamp;
use testbed::{AuditEntry, AuditTail, Client, Cluster, PATIENCE};

pub(super) const OURS: &str = "operator";
pub(super) const PEER: &str = "peer";
/// The client that sets the floor for writes.
pub(super) const PLAIN: &str = "plain";
/// Makes the node events from which times are taken.
pub(super) const KUBELET: &str = "kubelet";
pub(super) const USERS: [&str; 4] = [OURS, PEER, PLAIN, KUBELET];

pub(super) fn client(cluster: &Cluster, user: &str) -> Result<Client> {
    Client::from_kubeconfig(&cluster.kubeconfig_for(cluster.token(user), None))
}

/// Successful writes of any target's count.
pub(super) fn scale_writes<'a>(
    log: &'a [AuditEntry],
    user: &'a str,
) -> impl Iterator<Item = &'a AuditEntry> {
    log.iter().filter(move |entry| {
        entry.user == user && entry.subresource == "scale" && entry.is_write() && entry.code == 200
    })
}

pub(super) fn node_events(log: &[AuditEntry]) -> impl Iterator<Item = &AuditEntry> {
    log.iter().filter(|entry| entry.user == KUBELET)
}

/// How many requests a user made, watches and the Lease aside.
pub(super) fn count(log: &[AuditEntry], user: &str) -> usize {
    let counts = |entry: &&AuditEntry| entry.verb != "watch" && entry.resource != "leases";
    log.iter().filter(|entry| entry.user == user).filter(counts).count()
}

/// Waits until `find` has an answer. Unlike asking the API server, this does not slow what is being timed.
#[track_caller]
pub(super) fn await_logged<T>(
    log: &mut AuditTail,
    what: &str,
    find: impl Fn(&[AuditEntry]) -> Option<T>,
) -> T {
    let (start, patience) = (Instant::now(), 5 * PATIENCE);
    loop {
        if let Some(found) = find(log.entries()) {
            return found;
        }
        assert!(start.elapsed() < patience, "waited {patience:?} for {what} in the audit log");
        sleep(Duration::from_millis(5));
    }
}

pub(super) fn milliseconds(from: Timestamp, to: Timestamp) -> f64 {
    to.duration_since(from).as_millis_f64()
}
