//! One object's status and events, on their way to the API server. Neither waits for the other.

use std::sync::Arc;

use kube::core::ApiResource;
use serde_json::value::RawValue;

use super::{
    destination::{Destination, Outbox},
    event_writer::{EventWriter, Notice},
    object_id::ObjectId,
    ready::ReadyChange,
    status::{Report, Status},
    status_writer::StatusWriter,
};
use crate::cluster::Leadership;

/// Dropping it abandons a status that is not yet written, unless it was closed first.
pub(crate) struct Reporter<S> {
    status: Arc<StatusWriter<S>>,
    events: Arc<EventWriter>,
}

impl<S: Status> Reporter<S> {
    /// `stored` is the status at the start of the term, parsed and as it was listed.
    pub(crate) fn new(
        outbox: Arc<Outbox>,
        leadership: Leadership,
        resource: Arc<ApiResource>,
        id: Arc<ObjectId>,
        stored: (Arc<S>, &RawValue),
    ) -> Self {
        let events = Arc::new(EventWriter::new(Destination { outbox, leadership, resource, id }));
        Self { status: Arc::new(StatusWriter::new(events.clone(), stored.0, stored.1)), events }
    }

    /// A change of `Ready` is logged, and is an event too if it is for the worse.
    pub(crate) fn publish(&self, report: Report<S>) {
        self.status.post(report.status, report.urgency);
        let [scaler, resizer] = self.events.to.id.log_fields();
        match report.ready_change {
            Some(ReadyChange::Recovered(reason)) => {
                tracing::info!(scaler, resizer, reason = reason.as_str(), "ready again");
            }
            Some(ReadyChange::Warning(ready)) => {
                let reason = ready.reason.as_str();
                tracing::warn!(scaler, resizer, reason, "{}", ready.message);
                self.events.post(Notice::warning(reason, ready.message));
            }
            None => {}
        }
    }

    pub(crate) fn announce(&self, notice: Notice) {
        self.events.post(notice);
    }

    /// Takes the status as the watch shows it, to repair it if it is not ours.
    pub(crate) fn note_watched(&self, status: &RawValue) {
        self.status.note_watched(status);
    }

    /// The operator is shutting down: what matters is sent at once, and the rest not at all.
    pub(crate) fn close(&self) {
        self.status.close();
        self.events.close();
    }
}

impl<S> Drop for Reporter<S> {
    fn drop(&mut self) {
        self.status.abandon();
        self.events.close();
    }
}
