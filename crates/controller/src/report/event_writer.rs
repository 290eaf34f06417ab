//! Writing one object's events.
//!
//! kube's `Recorder` folds events that differ only in their message, and keeps the first. Ours
//! differ in just that: "scaled from 2 to 3", then "from 3 to 4".

use std::{collections::VecDeque, mem, sync::Arc};

use k8s_openapi::{
    api::core::v1::{self, EventSource, ObjectReference},
    apimachinery::pkg::apis::meta::v1::Time,
    jiff::Timestamp,
};
use kube::{Api, core::ObjectMeta};
use parking_lot::Mutex;
use tokio::{sync::Notify, time::timeout};

use super::destination::Destination;
use crate::cluster::{Backoff, Failure, NAME, Priority, post_params};

/// Beyond this the oldest event is dropped: events are a courtesy, and must not pile up.
const MAX_WAITING: usize = 16;

/// What a Kubernetes event says.
#[derive(Debug)]
pub(crate) struct Notice {
    type_: &'static str,
    reason: &'static str,
    message: String,
}

pub(super) struct EventWriter {
    pub(super) to: Destination,
    state: Mutex<State>,
    closed: Notify,
}

#[derive(Default)]
struct State {
    waiting: VecDeque<(Notice, Timestamp)>,
    is_delivering: bool,
    /// So that a run of failures is one line in the log.
    is_failing: bool,
    is_closed: bool,
}

impl Notice {
    pub(crate) fn normal(reason: &'static str, message: String) -> Self {
        Self { type_: "Normal", reason, message }
    }

    pub(crate) fn warning(reason: &'static str, message: String) -> Self {
        Self { type_: "Warning", reason, message }
    }

    fn to_event(&self, about: &Destination, at: Timestamp) -> v1::Event {
        // The API server shortens the prefix to fit, and adds a random suffix.
        let prefix = about.id.name.split('.').next().unwrap_or_default();
        v1::Event {
            metadata: ObjectMeta {
                generate_name: Some(format!("{prefix}-")),
                ..Default::default()
            },
            involved_object: ObjectReference {
                api_version: Some(about.resource.api_version.clone()),
                kind: Some(about.resource.kind.clone()),
                namespace: Some(about.id.namespace.to_string()),
                name: Some(about.id.name.clone()),
                uid: Some(about.id.uid.clone()),
                ..Default::default()
            },
            type_: Some(self.type_.into()),
            reason: Some(self.reason.into()),
            message: Some(self.message.clone()),
            source: Some(EventSource { component: Some(NAME.into()), host: None }),
            reporting_component: Some(NAME.into()),
            first_timestamp: Some(Time(at)),
            last_timestamp: Some(Time(at)),
            count: Some(1),
            ..Default::default()
        }
    }
}

impl EventWriter {
    pub(super) fn new(to: Destination) -> Self {
        Self { to, state: Mutex::default(), closed: Notify::new() }
    }

    pub(super) fn post(self: &Arc<Self>, notice: Notice) {
        let mut state = self.state.lock();
        if state.waiting.len() >= MAX_WAITING {
            state.waiting.pop_front();
        }
        state.waiting.push_back((notice, Timestamp::now()));
        if !mem::replace(&mut state.is_delivering, true) {
            self.to.outbox.deliver(self.clone().deliver());
        }
    }

    pub(super) fn close(&self) {
        self.state.lock().is_closed = true;
        self.closed.notify_one();
    }

    /// A throttled event is sent again, unless the writer is closed. Any other failure drops it.
    async fn deliver(self: Arc<Self>) {
        let mut backoff = Backoff::new(self.to.outbox.timings.backoff);
        while let Some((notice, at)) = self.next() {
            let result = self.create(&notice, at).await;
            let was_failing = mem::replace(&mut self.state.lock().is_failing, result.is_err());
            let Err(failure) = result else {
                backoff.reset();
                continue;
            };
            if !was_failing {
                self.to.warn("create", "", "events", &failure);
            }
            if failure.is_throttled() {
                self.state.lock().waiting.push_front((notice, at));
                let is_closed = self.state.lock().is_closed;
                if is_closed
                    || timeout(backoff.after(&failure), self.closed.notified()).await.is_ok()
                {
                    return;
                }
            }
        }
    }

    fn next(&self) -> Option<(Notice, Timestamp)> {
        let mut state = self.state.lock();
        let next = state.waiting.pop_front();
        state.waiting.shrink_to_fit();
        state.is_delivering = next.is_some();
        next
    }

    async fn create(&self, notice: &Notice, at: Timestamp) -> Result<(), Failure> {
        let to = &self.to;
        let slot = to.slot(Priority::Event).await;
        if !to.leadership.is_over() {
            let events = Api::<v1::Event>::namespaced(to.outbox.client.clone(), &to.id.namespace);
            slot.run(async { events.create(&post_params(), &notice.to_event(to, at)).await })
                .await?;
        }
        Ok(())
    }
}
