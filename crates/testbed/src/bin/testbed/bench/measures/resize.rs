//! Resizing in place the pods of a DaemonSet, one on each node. No kubelet runs, so only the first pod says that it
//! has the new size, which is all that the operator waits for.

use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::json;
use testbed::{AuditEntry, PATIENCE, Pod, eventually_eq, within};

use super::{latency, start};
use crate::bench::figures::{PLAIN_CLIENT, Row};
use crate::bench::requests::{self, OURS, PLAIN, await_logged, milliseconds};
use crate::bench::shapes::scaler::{self, PROBE};
use crate::bench::shapes::{deployment, pod, resizer};
use crate::bench::tenant::Tenant;
use crate::bench::{Bench, fleet, kernel, progress};

const TIME: Row = Row("Resizing a DaemonSet's pods in place", "ms", PLAIN_CLIENT);
const MEMORY: Row = Row("Peak memory that those pods add", "MiB", "");
const SUBJECT: &str = "one scaler, and a resizer at work";

const DAEMON_SET: (&str, &str) = ("DaemonSet", "agent");
/// Between the nodes that are added meanwhile.
const PAUSE: Duration = Duration::from_millis(100);

pub(in crate::bench) fn measure(bench: &mut Bench<'_>) -> Result<()> {
    let mut dns = Tenant::new(bench.cluster, 1, &scaler::spec(PROBE));
    dns.operator_flags = &["--admission-policies"];
    let (admin, namespace) = (bench.fleet.admin, dns.namespace.as_str());
    let ids: Vec<_> = (0..bench.options.nodes).collect();
    progress(&format!("adding {} pods", ids.len()));
    let mut daemon_set = deployment::json(DAEMON_SET.1, 1);
    daemon_set["spec"]["replicas"].take();
    admin.create(&format!("/apis/apps/v1/namespaces/{namespace}/daemonsets"), &daemon_set);
    fleet::in_parallel(&ids, |&id| fleet::run_pod(admin, namespace, &pod::json(DAEMON_SET, id)));

    let mut mebibytes = 128;
    bench.repeat("of resizing", |bench| {
        mebibytes += 2;
        resize(bench, &dns, mebibytes - 1)?;
        resize_plainly(bench, namespace, mebibytes)
    })?;
    dns.remove();
    Ok(())
}

fn resize(bench: &mut Bench<'_>, dns: &Tenant<'_>, mebibytes: usize) -> Result<()> {
    let (cluster, pods, nodes) = (bench.cluster, bench.options.nodes, bench.fleet.node_count());
    let (ours, _) = start::for_tenant(bench, dns);
    ours.await_quiet(cluster);
    let without = kernel::peak_mebibytes(&ours)?;

    let resizers = resizer::collection(&dns.namespace);
    let path = format!("{resizers}/{}", DAEMON_SET.1);
    cluster.create(&resizers, &resizer::in_place(DAEMON_SET, mebibytes - 1));
    eventually_eq(
        "the pods that it sees",
        || cluster.get(&path)["status"]["pods"]["total"].take(),
        json!(pods),
    );
    let mut log = cluster.audit_tail();
    cluster.patch(&path, &resizer::in_place(DAEMON_SET, mebibytes));
    let first = await_logged(&mut log, "the first resize", |log| {
        Some(resizes(log, OURS).next()?.name.clone())
    });
    let first = cluster.get(&format!("{}/{first}", fleet::pods_path(&dns.namespace)));
    fleet::report_running(cluster, &dns.namespace, &first);

    let mut samples = Vec::new();
    let resized = || {
        samples.push(latency::sample(bench));
        sleep(PAUSE);
        resizes(log.entries(), OURS).count()
    };
    within(5 * PATIENCE, "a resize of every pod", resized, |&count| count >= pods);
    bench.figures.record(TIME, SUBJECT, span(log.entries(), OURS)?);
    bench.figures.record(MEMORY, SUBJECT, kernel::peak_mebibytes(&ours)? - without);
    latency::record(bench, SUBJECT, &samples);
    ours.stop()?;
    cluster.delete(&path);
    bench.fleet.shrink_to(nodes);
    Ok(())
}

/// One request at a time, like the operator.
fn resize_plainly(bench: &mut Bench<'_>, namespace: &str, mebibytes: usize) -> Result<()> {
    let (client, mut log) = (requests::client(bench.cluster, PLAIN)?, bench.cluster.audit_tail());
    let resources = json!({"requests": {"memory": format!("{mebibytes}Mi")}});
    let mut pod = Pod(pod::json(DAEMON_SET, 0));
    pod.0["metadata"]["namespace"] = namespace.into();
    for id in 0..bench.options.nodes {
        pod.0["metadata"]["name"] = pod::name(id).into();
        client.resize_pod(&pod, "service", &resources);
    }
    bench.figures.record(TIME, PLAIN_CLIENT, span(log.entries(), PLAIN)?);
    Ok(())
}

fn resizes<'a>(log: &'a [AuditEntry], user: &'a str) -> impl Iterator<Item = &'a AuditEntry> {
    log.iter().filter(move |it| it.user == user && it.subresource == "resize" && it.code == 200)
}

/// The milliseconds from the first resize to the last.
fn span(log: &[AuditEntry], user: &str) -> Result<f64> {
    let ends = resizes(log, user).next().zip(resizes(log, user).last());
    let (first, last) = ends.context("no resize is on record")?;
    Ok(milliseconds(first.received, last.finished))
}
