//! Where reports go, and for how long they may.

use std::sync::Arc;

use futures::FutureExt;
use http::StatusCode;
use kube::{Client, core::ApiResource};
use tokio::sync::watch;

use super::{object_id::ObjectId, urgency::RateLimiter};
use crate::{
    cluster::{Failure, Leadership, Priority, Slots, Ticket, remedy},
    config::Timings,
    tasks::Spawner,
};

/// What the reports of all objects share.
pub(crate) struct Outbox {
    pub(super) client: Client,
    pub(super) timings: Timings,
    pub(super) rate_limiter: RateLimiter,
    slots: Slots,
    spawner: Spawner,
    /// Each delivery holds a receiver until it has ended.
    deliveries: watch::Sender<()>,
}

/// One object, during one term.
pub(super) struct Destination {
    pub(super) outbox: Arc<Outbox>,
    pub(super) leadership: Leadership,
    pub(super) resource: Arc<ApiResource>,
    pub(super) id: Arc<ObjectId>,
}

impl Outbox {
    pub(crate) fn new(client: Client, timings: Timings, slots: Slots, spawner: Spawner) -> Self {
        let (rate_limiter, deliveries) = Default::default();
        Self { client, timings, rate_limiter, slots, spawner, deliveries }
    }

    /// Ends once nothing is on its way.
    pub(crate) async fn emptied(&self) {
        self.deliveries.closed().await;
    }

    /// A delivery has its own task, so that a slow report cannot delay the next write to a target.
    pub(super) fn deliver(&self, delivery: impl Future<Output = ()> + Send + 'static) {
        let under_way = self.deliveries.subscribe();
        self.spawner.spawn(delivery.map(|()| drop(under_way)));
    }
}

impl Destination {
    pub(super) fn slot(&self, priority: Priority) -> Ticket {
        self.outbox.slots.enqueue(priority, &self.id.namespace)
    }

    /// Logs a failed report, and returns the remedy if there is one.
    pub(super) fn warn(
        &self,
        verb: &str,
        group: &str,
        resource: &str,
        error: &Failure,
    ) -> Option<String> {
        let advice = remedy::for_refusal(error, group, resource, verb);
        // Not found: the object or its namespace was deleted meanwhile.
        if !error.is(StatusCode::NOT_FOUND) {
            let [scaler, resizer] = self.id.log_fields();
            tracing::warn!(scaler, resizer, %error, advice, "cannot {verb} {resource}");
        }
        advice
    }
}
