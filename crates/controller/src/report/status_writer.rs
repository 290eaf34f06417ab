//! Writing one object's status. Only the latest is kept, so a burst of decisions is one write.

use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    sync::Arc,
    time::Duration,
};

use http::StatusCode;
use kube::{
    Resource,
    core::{DynamicObject, Request},
};
use parking_lot::Mutex;
use proportional_scaler_api::Readiness;
use serde::Deserialize;
use serde_json::{
    json,
    value::{RawValue, to_raw_value},
};
use tokio::{
    sync::Notify,
    time::{Instant, sleep, timeout},
};

use super::{
    destination::Destination,
    event_writer::{EventWriter, Notice},
    status::Status,
    urgency::Urgency,
};
use crate::cluster::{Backoff, Failure, Priority, json_patch, patch_params};

/// A routine change is written at once if the object has had no other for this long.
const QUIET: Duration = Duration::from_secs(60);

pub(super) struct StatusWriter<S> {
    /// Tells users why there is no status.
    events: Arc<EventWriter>,
    state: Mutex<State<S>>,
    changed: Notify,
}

struct State<S> {
    latest: (Arc<S>, Fingerprint),
    /// The highest urgency since `latest` was last taken to be written.
    unsent: Option<Urgency>,
    last_routine: Option<Instant>,
    /// What we last wrote, or found at the start of the term. In a cluster that changes, most objects
    /// have a status waiting, and would otherwise hold two.
    written: Fingerprint,
    /// That status as the API server keeps it. An older CRD prunes our newer fields, so comparing
    /// the watch with what we sent would make us write for ever.
    stored: Fingerprint,
    /// What the watch shows, if that is something else.
    foreign: Option<Fingerprint>,
    phase: Phase,
    is_delivering: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Open,
    /// The operator is shutting down.
    Closed,
    /// The object is gone, or the term is over.
    Abandoned,
}

#[derive(Clone, Copy, PartialEq)]
struct Fingerprint(u64);

#[derive(Clone, Copy, PartialEq)]
enum Due {
    Write(Urgency),
    /// The stored status is not the one that we last wrote: a late write arrived, from an old leader or
    /// from a request of ours that timed out. Write ours again, so that the next leader does not start
    /// from an outdated history.
    Repair,
}

/// The spec is skipped, since it may be nested too deep for `kube::Api`'s types.
#[derive(Deserialize)]
struct Reply {
    #[serde(default)]
    status: Box<RawValue>,
}

impl<S: Status> StatusWriter<S> {
    pub(super) fn new(events: Arc<EventWriter>, status: Arc<S>, stored: &RawValue) -> Self {
        let written = Fingerprint::of_own(&*status);
        let state = State {
            written,
            latest: (status, written),
            unsent: None,
            last_routine: None,
            stored: Fingerprint::of(stored),
            foreign: None,
            phase: Phase::Open,
            is_delivering: false,
        };
        Self { events, state: Mutex::new(state), changed: Notify::new() }
    }

    pub(super) fn post(self: &Arc<Self>, status: Arc<S>, mut urgency: Urgency) {
        let fingerprint = Fingerprint::of_own(&*status);
        self.update(|state| {
            if matches!(urgency, Urgency::Routine | Urgency::History) {
                let last = state.last_routine.replace(Instant::now());
                if urgency == Urgency::History || last.is_none_or(|at| at.elapsed() > QUIET) {
                    urgency = Urgency::Prompt;
                }
            }
            (state.latest, state.unsent) = ((status, fingerprint), state.unsent.max(Some(urgency)));
        });
    }

    pub(super) fn note_watched(self: &Arc<Self>, status: &RawValue) {
        let watched = Fingerprint::of(status);
        self.update(|state| state.foreign = (watched != state.stored).then_some(watched));
    }

    pub(super) fn close(self: &Arc<Self>) {
        self.update(|state| state.phase = Phase::Closed);
    }

    /// Starts a delivery if the change calls for one, and none is under way.
    fn update(self: &Arc<Self>, change: impl FnOnce(&mut State<S>)) {
        let mut state = self.state.lock();
        change(&mut state);
        if state.is_delivering {
            self.changed.notify_one();
        } else if state.due().is_some() {
            state.is_delivering = true;
            self.events.to.outbox.deliver(self.clone().deliver());
        }
    }

    async fn deliver(self: Arc<Self>) {
        let mut backoff = Backoff::new(self.events.to.outbox.timings.backoff);
        let mut reported = None;
        while self.wait_for_turn().await && !self.events.to.leadership.is_over() {
            let Err(failure) = self.write().await else {
                backoff.reset();
                reported = None;
                continue;
            };
            if reported.replace(failure.code) != Some(failure.code) {
                self.explain(&failure);
            }
            let phase = self.state.lock().phase;
            if phase == Phase::Abandoned || phase == Phase::Closed && failure.is_refusal() {
                return;
            }
            // A shutdown cuts the pause short, for one more try at saving the history.
            _ = timeout(backoff.after(&failure), self.until(|state| state.phase != phase)).await;
        }
    }

    /// Returns false, and so ends the delivery, once nothing is due.
    async fn wait_for_turn(&self) -> bool {
        let outbox = &self.events.to.outbox;
        while let Some(due) = self.due_or_stop() {
            let turn = async {
                match due {
                    Due::Write(urgency) => outbox.rate_limiter.wait(urgency).await,
                    // The pause lets the watch catch up with our own writes, and paces any fight.
                    Due::Repair => sleep(outbox.timings.reread).await,
                }
            };
            tokio::select! {
                biased;
                () = turn => return true,
                () = self.until(|state| state.due() != Some(due)) => {}
            }
        }
        false
    }

    fn due_or_stop(&self) -> Option<Due> {
        let mut state = self.state.lock();
        let due = state.due();
        state.is_delivering = due.is_some();
        due
    }

    async fn write(&self) -> Result<(), Failure> {
        let to = &self.events.to;
        let slot = to.slot(Priority::Status).await;
        let ((status, sent), unsent, foreign) = {
            let mut state = self.state.lock();
            if to.leadership.is_over() || state.phase == Phase::Abandoned {
                return Ok(());
            }
            (state.latest.clone(), state.unsent.take(), state.foreign.take())
        };
        // Boxed, as a thousand deliveries may be waiting while a few are sent.
        let reply = Box::pin(slot.run(patch(to, &*status))).await;

        let mut state = self.state.lock();
        match reply {
            Ok(stored) => {
                (state.written, state.stored) = (sent, stored);
                // The watch may have been quicker than the reply.
                state.foreign.take_if(|watched| *watched == stored);
                Ok(())
            }
            Err(failure) => {
                (state.unsent, state.foreign) =
                    (state.unsent.max(unsent), state.foreign.or(foreign));
                Err(failure)
            }
        }
    }

    /// Logs a failure. If trying again will not help, users of `kubectl` need an event too.
    fn explain(&self, failure: &Failure) {
        let to = &self.events.to;
        let resource = format!("{}/status", to.resource.plural);
        let remedy = to.warn("patch", &to.resource.group, &resource, failure);
        if failure.is_refusal() && !failure.is(StatusCode::NOT_FOUND) {
            let remedy = remedy.map(|remedy| format!("; {remedy}")).unwrap_or_default();
            let message = format!(
                "cannot write the status, so it is missing or out of date: {failure}{remedy}"
            );
            self.events.post(Notice::warning(Readiness::Forbidden.as_str(), message));
        }
    }

    async fn until(&self, holds: impl Fn(&mut State<S>) -> bool) {
        while !holds(&mut self.state.lock()) {
            self.changed.notified().await;
        }
    }
}

impl<S> StatusWriter<S> {
    /// The last save of a term goes on all the same.
    pub(super) fn abandon(&self) {
        let mut state = self.state.lock();
        if state.phase == Phase::Open {
            state.phase = Phase::Abandoned;
            self.changed.notify_one();
        }
    }
}

impl<S> State<S> {
    /// Call this only while no write is in flight: it drops a pending change if the status is back to
    /// what was last written.
    fn due(&mut self) -> Option<Due> {
        self.unsent.take_if(|_| self.latest.1 == self.written);
        let matters = self.unsent > Some(Urgency::Figures) || self.foreign.is_some();
        match self.phase {
            Phase::Open => self.unsent.map(Due::Write).or(self.foreign.map(|_| Due::Repair)),
            Phase::Closed => matters.then_some(Due::Write(Urgency::Prompt)),
            Phase::Abandoned => None,
        }
    }
}

async fn patch(to: &Destination, status: &impl Status) -> Result<Fingerprint, Failure> {
    let objects = Request::new(DynamicObject::url_path(&to.resource, Some(&to.id.namespace)));
    let patch = json_patch(&to.id.uid, &["status"], None, json!(status));
    let request = objects.patch_subresource("status", &to.id.name, &patch_params(), &patch)?;
    let reply: Reply = to.outbox.client.request(request).await?;
    Ok(Fingerprint::of(&reply.status))
}

impl Fingerprint {
    /// The API server writes the same status as the same text, in a reply, a list and a watch.
    fn of(status: &RawValue) -> Self {
        Self(BuildHasherDefault::<DefaultHasher>::new().hash_one(status.get()))
    }

    /// Of a status as we would write it.
    fn of_own(status: &impl Status) -> Self {
        Self::of(&to_raw_value(status).unwrap_or_default())
    }
}
