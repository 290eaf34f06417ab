//! A resizer's dealings with its target: the pod template, and failed writes.
//!
//! The watch keeps no template. It shows the workload's generation, and we read when that changes.

use http::StatusCode;
use proportional_scaler_api::resizer::TargetRef;
use scaling_core::resize::Write;
use serde_json::Value;
use tokio::time::Instant;

use super::template::Template;
use crate::{
    cluster::Failure,
    config::Timings,
    target::{Availability, Facts, FailedRequest, ReadError, Reading, Writes},
};

/// Any update of the workload's status changes its resource version, so a few 409 Conflicts in a row are
/// normal and are retried at once.
const CONFLICTS_BEFORE_A_PAUSE: u32 = 5;

#[derive(Debug)]
pub(crate) enum Request {
    Read,
    Write { patch: Value, change: Change },
}

#[derive(Debug)]
pub(crate) enum Reply {
    Read(Result<Template, ReadError>),
    Write(Change, Result<Template, FailedRequest>),
}

#[derive(Clone, Debug)]
pub(crate) struct Change {
    pub(super) write: Write,
    /// Whether any value falls, as one may beside another that rises.
    pub(super) is_cut: bool,
    /// Each value, old and new.
    pub(super) summary: String,
    /// The decision's explanation.
    pub(super) why: String,
}

pub(super) struct Target {
    pub(super) reference: TargetRef,
    pub(super) availability: Availability,
    pub(super) template: Reading<Template>,
    /// The `count_version` and generation of the last record that was compared with the template.
    compared: Option<(u64, i64)>,
    pub(super) writes: Writes<Change>,
    conflicts: u32,
    /// The last other field manager that we saw. It is kept because our own write replaces it in
    /// `managedFields`.
    pub(super) other_writer: Option<String>,
}

impl Target {
    pub(super) fn new(
        reference: TargetRef,
        availability: Availability,
        timings: &Timings,
        now: Instant,
    ) -> Self {
        Self {
            reference,
            availability,
            template: Reading::new(timings, now),
            compared: None,
            writes: Writes::new(timings),
            conflicts: 0,
            other_writer: None,
        }
    }

    /// Compares the watch with the template that we last read, and asks for a read if they disagree.
    pub(super) fn observe(&mut self, facts: &Facts) {
        let unwatched_since = facts.stale_target().map(|stale| stale.since);
        self.template.note_watch(facts.record.is_some(), unwatched_since);
        let Some(record) = &facts.record else { return };
        let version = Some((record.count_version, record.generation));
        let agrees = self.template.last().is_some_and(|template| {
            (&*template.uid, template.generation) == (&*record.count.uid, record.generation)
        });
        if std::mem::replace(&mut self.compared, version) != version && !agrees {
            self.template.doubt();
        }
    }

    /// Returns the change that the reply confirms.
    pub(super) fn handle(&mut self, reply: Reply, now: Instant) -> Option<Change> {
        let change = match reply {
            Reply::Read(reply) => {
                self.template.note_read(reply, now);
                let template = self.template.last()?;
                self.writes.confirm_late(|change| template.holds(change.write.values()), now)?
            }
            Reply::Write(change, Ok(template)) => {
                let was_kept = template.holds(change.write.values());
                self.template.set(template);
                if !was_kept {
                    // Taking this for a success would make us write in a loop.
                    let failure = Failure::unanswered("admission changed the values");
                    let failed = FailedRequest::retrying("patch", &self.reference, failure);
                    self.writes.fail(None, failed, now);
                    return None;
                }
                change
            }
            Reply::Write(change, Err(failed)) => {
                self.note_failed_write(change, failed, now);
                return None;
            }
        };
        self.conflicts = 0;
        self.writes.succeed();
        Some(change)
    }

    fn note_failed_write(&mut self, change: Change, failed: FailedRequest, now: Instant) {
        if failed.is(StatusCode::CONFLICT) || failed.is(StatusCode::NOT_FOUND) {
            self.template.doubt();
            self.conflicts = (self.conflicts + 1) % CONFLICTS_BEFORE_A_PAUSE;
            if self.conflicts != 0 {
                return;
            }
        }
        self.writes.fail(Some(change), failed, now);
    }
}
