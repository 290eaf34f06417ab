//! ProportionalScaler: a pure state machine, and a short task that does its I/O.

mod contest;
mod endpoint;
mod evaluation;
mod feeds;
mod machine;
mod memory;
mod messages;
mod series;
mod status;
mod target;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use kube::{Client, core::ApiResource};
use proportional_scaler_api::scaler::{Status, TargetRef};
use serde_json::Value;
use tokio::time::Instant;

use self::{endpoint::Endpoint, feeds::Feeds, machine::Machine, series::Series, target::Applied};
use crate::{
    clock::Now,
    cluster::Slot,
    config::Timings,
    observe::Wakeup,
    runtime::{Assignment, Controller, Event, Invalid, ObjectId, READY, Sources},
    telemetry::{Metrics, Table},
};

pub(crate) struct Scalers {
    client: Client,
    timings: Timings,
    sources: Sources,
    metrics: Arc<Metrics>,
    series: Arc<Table<Series>>,
}

impl Scalers {
    pub(crate) fn new(
        client: Client,
        timings: Timings,
        sources: Sources,
        metrics: Arc<Metrics>,
    ) -> Self {
        let series = series::table();
        metrics.add_table(series.clone());
        Self { client, timings, sources, metrics, series }
    }
}

impl Controller for Scalers {
    type Spec = Result<Feeds, Invalid>;
    type Status = Status;

    const IS_OPTIONAL: bool = false;

    fn resource() -> ApiResource {
        proportional_scaler_api::scaler::api_resource()
    }

    fn read_status(stored: &Value) -> Status {
        Status::read(stored)
    }

    fn subscribe(
        &self,
        id: &Arc<ObjectId>,
        spec: Value,
        scope: Option<&str>,
        wakeup: &Wakeup,
    ) -> Self::Spec {
        Feeds::subscribe(&self.sources, id, spec, scope, wakeup)
    }

    /// Decide, wait for a request slot, decide again, write. The wait can be long, so the first decision
    /// only queues for the slot, and the second one chooses what to send.
    async fn run(&self, object: Assignment<'_, Self>) {
        let Assignment { id, stored, mut turns, reporter } = object;
        if stored.history.as_ref().is_some_and(|history| !history.is_readable()) {
            tracing::warn!(scaler = %id, "status.history is damaged or too new; windows start again");
        }
        let series = self.series.insert(&id.namespace, &id.name, Series::new(stored.clone()));
        let mut machine = Machine::new(stored, &self.timings);
        let mut endpoint = Endpoint::new(&self.client, &id.namespace);
        let (mut slot, mut woken_at): (Option<Slot>, _) = (None, None);

        while let Some(turn) = turns.take() {
            let now = Now::read();
            let started = *woken_at.get_or_insert(now.instant);
            let step = machine.step(&feeds::observe(&turn), now);
            let priority = step.priority();

            if let Some(report) = step.report {
                let is_ready = report.status.condition(READY).is_some_and(|it| it.status == "True");
                self.metrics.count_reconcile(is_ready, Instant::now() - started);
                series.update(|series| series.status = report.status.clone());
                reporter.publish(report);
            }

            if let (Some(((request, _), slot)), Ok(Feeds { spec, .. })) =
                (step.request.zip(slot.take()), &turn.revision.spec)
            {
                let reply = slot.run(endpoint.send(&spec.target, request)).await;
                if let Some(applied) = machine.handle(reply, spec, Now::read()) {
                    series.update(|series| series.count(applied.change.write));
                    announce(id, &spec.target, &applied)
                        .into_iter()
                        .for_each(|it| reporter.events.post(it));
                }
                continue;
            }
            woken_at = woken_at.filter(|_| priority.is_some());
            slot = turns.wait(&turn, priority, step.wake_at).await;
        }
    }
}

/// Logs a change of the count, and returns its event.
fn announce(scaler: &ObjectId, target: &TargetRef, applied: &Applied) -> Option<Event> {
    let (write, why) = (applied.change.write, applied.change.why.as_str());
    let (from, to) = (write.from(), write.to());
    // No event for each correction: `Contested` has already reported the fight, and the metrics count
    // every write.
    if applied.is_repeat {
        tracing::debug!(%scaler, %target, from, to, why, "corrected");
        return None;
    }
    let verb = if write.restores() { "restored" } else { "scaled" };
    tracing::info!(%scaler, %target, from, to, why, "{verb}");
    let message = format!("{verb} {target} from {from} to {to}: {why}");
    Some(if write.restores() {
        Event::warning("ReplicasRestored", message)
    } else {
        Event::normal("Scaled", message)
    })
}
