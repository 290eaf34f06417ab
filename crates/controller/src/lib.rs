//! The operator: watches, a reconcile loop for scalers and resizers, leadership, metrics and probes.
//!
//! It is built in layers, and each uses only those below it:
//!
//! | Layer | Job |
//! |---|---|
//! | `reconcile` | The loop, on kube-runtime |
//! | `scaler`, `resizer` | One `kind` of resource: a pure state machine, its requests and its status |
//! | `target` | What a target is known to hold, failed writes, available pods and claims |
//! | `report` | Status, conditions, events, history and each object's metrics |
//! | `observe` | Nodes, workloads, HPAs and counted objects, and whether each is stale |
//! | `cluster` | Requests, retries, request slots, watches and the Lease |
//! | `telemetry` | Metrics and probes |

mod clock;
mod cluster;
mod config;
mod error;
mod kind;
mod observe;
mod reconcile;
mod report;
mod resizer;
mod scaler;
mod target;
mod tasks;
mod telemetry;
mod trigger;
mod vitals;

use std::{pin::pin, sync::Arc, time::Duration};

pub use config::{Config, LeaderElection, Timings};
pub use error::Error;
use futures::future::BoxFuture;
pub use observe::Inspected;
use tokio::{
    net::TcpListener,
    runtime::Handle,
    sync::{oneshot, watch},
};

use crate::{
    cluster::{Elector, Leadership, Slots, Watcher},
    observe::{PodRules, PodWatches, Sizes, Workloads},
    reconcile::Operator,
    report::Outbox,
    resizer::Resizer,
    scaler::Scaler,
    tasks::Tasks,
    telemetry::{Metrics, Probes},
};

/// A client for the cluster that kubectl would use, or else the pod's own. Requests time out, and
/// a read that the API server throttles is retried.
pub async fn connect() -> Result<kube::Client, Error> {
    cluster::client(cluster::find_cluster()?, Duration::from_secs(30), Arc::default())
}

/// Runs the operator until `shutdown`, then finishes its writes and gives up leadership.
// With a type parameter, or unboxed, the whole operator would be compiled as part of its caller, and for speed.
pub fn run(config: Config, shutdown: BoxFuture<'_, ()>) -> BoxFuture<'_, Result<(), Error>> {
    Box::pin(operate(config, shutdown))
}

async fn operate(config: Config, shutdown: BoxFuture<'_, ()>) -> Result<(), Error> {
    let cluster = cluster::find_cluster()?;
    let listen = move |error| Error::Listen(config.http_address, error);
    let listener = telemetry::listen(config.http_address).await.map_err(listen)?;
    tracing::info!(
        version = env!("CARGO_PKG_VERSION"),
        address = %listener.local_addr().map_err(listen)?,
        cluster = %cluster.config.cluster_url,
        "serving metrics and probes",
    );

    // It moves to the runtime of another thread.
    let listener = listener.into_std().map_err(listen)?;

    let (timings, tasks) = (config.timings, Tasks::default());
    let (metrics, probes) = (Arc::<Metrics>::default(), Arc::<Probes>::default());
    let client = cluster::client(cluster.clone(), timings.request_timeout, metrics.clone())?;
    let watcher = Watcher::new(client.clone(), timings, metrics.clone());

    let (spawner, slots) = (tasks.spawner(), Slots::default());
    // A term that began a moment after the watches would make them start again.
    let terms = watch::Sender::new(config.leader_election.is_none().then(Leadership::endless));
    let sizes = Sizes::start(&watcher, &spawner, probes.require("nodes are not listed yet"));
    let operator = Arc::new(Operator {
        pods: PodWatches::new(&watcher, spawner.clone(), sizes.clone()),
        pod_rules: PodRules::new(&watcher, spawner.clone()),
        sizes,
        workloads: Workloads::new(&watcher, spawner.clone()),
        outbox: Arc::new(Outbox::new(client.clone(), timings, slots.clone(), spawner.clone())),
        leadership: terms.subscribe(),
        timings: Arc::new(timings),
        has_admission_policies: config.admission_policies,
        metrics: metrics.clone(),
        client,
        watcher,
        slots,
    });
    let (scopes, stop) = (config.scopes(), watch::Sender::new(()));
    reconcile::start::<Scaler>(&operator, &scopes, &probes, &spawner, &stop.subscribe());
    reconcile::start::<Resizer>(&operator, &scopes, &probes, &spawner, &stop.subscribe());

    let ((working, work_done), decisions) = (oneshot::channel::<()>(), Handle::current());
    let mut vitals = pin!(vitals::on_own_thread(move || async move {
        let elector = Elector::new(config.leader_election.as_ref(), cluster, timings, &metrics)?;
        let listener = TcpListener::from_std(listener).map_err(listen)?;
        let serve = async {
            tokio::select! {
                _ = work_done => Ok(()),
                () = telemetry::serve(listener, metrics, probes) => Ok(()),
                error = vitals::until_stuck(decisions, vitals::STUCK_AFTER) => Err(error),
            }
        };
        elector.lead_during(&terms, serve).await
    }));

    let work = async {
        shutdown.await;
        tracing::info!("shutting down");
        stop.send_replace(());
        let drained = async {
            stop.closed().await;
            operator.outbox.emptied().await;
        };
        if tokio::time::timeout(timings.drain, drained).await.is_err() {
            tracing::warn!(
                "stopping with writes unfinished; the next leader fixes what is missing"
            );
        }
    };

    // The Lease is renewed until the last write is done, and only then released.
    tokio::select! {
        () = work => drop(working),
        outcome = &mut vitals => return outcome,
        error = tasks.first_panic() => return Err(error),
    }
    vitals.await
}
