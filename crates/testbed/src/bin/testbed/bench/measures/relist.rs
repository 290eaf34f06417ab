//! Making every watch list again, by restarting the API server, which then has no history to resume from.

use std::thread::sleep;
use std::time::Duration;

use serde_json::json;
use testbed::{AuditEntry, Process, Signal, eventually};

use crate::bench::ours::Ours;
use crate::bench::requests::{OURS, PEER};
use crate::bench::{Bench, fleet, progress};

const SCRAPE_PAUSE: Duration = Duration::from_millis(200);

pub(super) fn force(bench: &mut Bench<'_>, ours: &Ours, peer: Option<&Process>) {
    progress("restarting the API server, to force a relist");
    let (size, programs) = (bench.fleet.node_count(), [&***ours].into_iter().chain(peer));
    // Paused, they build up no back-off, which would be most of the wait.
    programs.clone().for_each(|process| process.signal(Signal::STOP));
    // A watch that has seen the very last write could resume.
    let touch = json!({"metadata": {"annotations": {"touched": jiff::Timestamp::now()}}});
    bench.cluster.patch(&format!("/api/v1/namespaces/{}", fleet::NAMESPACE), &touch);
    bench.cluster.stop_api_server();
    bench.cluster.start_api_server();
    // With one more node, only the new list gives the right counts.
    bench.fleet.join(1);
    let mut log = bench.cluster.audit_tail();
    programs.for_each(|process| process.signal(Signal::CONT));

    let mut watches = vec![(OURS, "nodes"), (OURS, "deployments"), (OURS, "proportionalscalers")];
    watches.extend(peer.map(|_| (PEER, "nodes")));
    let still_to_list = || {
        ours.metrics();
        sleep(SCRAPE_PAUSE);
        let log = log.entries();
        watches.retain(|(user, resource)| !has_relisted(log, user, resource));
        watches.clone()
    };
    eventually("a new list of everything watched", still_to_list, Vec::is_empty);
    ours.await_counts(&bench.fleet);
    bench.fleet.shrink_to(size);
    ours.await_counts(&bench.fleet);
}

/// The watch that follows a list shows that its last page has been read.
fn has_relisted(log: &[AuditEntry], user: &str, resource: &str) -> bool {
    log.iter()
        .filter(|entry| entry.user == user && entry.resource == resource && entry.code == 200)
        .skip_while(|entry| entry.verb != "list")
        .any(|entry| entry.verb == "watch")
}
