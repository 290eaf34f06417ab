//! A scaler's dealings with its target: the count, failed writes, and other writers.

use std::{mem, sync::Arc};

use http::StatusCode;
use proportional_scaler_api::scaler::{CountField, Guard, Kind, TargetRef};
use scaling_core::{TargetRange, Write};
use tokio::time::Instant;

use super::{messages, rival::Rival};
use crate::{
    clock::{Now, WakeAt},
    cluster::{Failure, Priority},
    config::Timings,
    observe::{Cause, Count, OwnedFields, Record},
    report::Ready,
    target::{Availability, Facts, FailedRequest, ReadError, Reading, Release, Unknown, Writes},
};

#[derive(Debug)]
pub(crate) enum Request {
    Read,
    /// Sets the count, but only if the target still holds `expected`.
    Write {
        expected: Count,
        change: Change,
    },
    /// Asks which field manager owns the count.
    FindWriter,
    /// Gives up our ownership of the count.
    Release {
        uid: Arc<str>,
    },
}

#[derive(Debug)]
pub(crate) enum Reply {
    Read(Result<Count, ReadError>),
    Write(Change, Result<Count, FailedRequest>),
    Writer(Option<String>),
    Released,
}

#[derive(Clone, Debug)]
pub(crate) struct Change {
    pub(super) write: Write,
    /// The decision's explanation.
    pub(super) why: String,
}

/// A change that is known to have been made.
#[derive(Debug)]
pub(crate) struct Applied {
    pub(super) change: Change,
    /// Whether it only put our count back, during a contest.
    pub(super) is_repeat: bool,
}

pub(super) struct Target {
    pub(super) reference: TargetRef,
    pub(super) availability: Availability,
    pub(super) count: Reading<Count>,
    /// The `count_version` of the last record that was compared with the count.
    compared_version: Option<u64>,
    writes: Writes<Change>,
    /// Whether the last write may have failed only because the count had changed.
    may_have_been_outdated: bool,
    /// Whether an HPA has refused a floor of 0. Only a write tells if the cluster allows one.
    refuses_zero: bool,
    pub(super) rival: Rival,
    must_find_writer: bool,
    /// What the admission policies are to go by. It stands while we cannot decide for lack of facts,
    /// so that an outage does not turn them off.
    pub(super) guard: Option<Guard>,
    release: Release,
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
            count: Reading::new(timings, now),
            compared_version: None,
            writes: Writes::new(timings),
            may_have_been_outdated: false,
            refuses_zero: false,
            rival: Rival::new(timings.contest),
            must_find_writer: false,
            guard: None,
            release: Release::default(),
        }
    }

    /// Compares the watch with the count that we know, and asks for a read if they disagree.
    /// `remembered` is the count that the history expects.
    pub(super) fn observe(&mut self, facts: &Facts, remembered: Option<u32>, now: Instant) {
        let unwatched_since = match (&self.reference.kind, facts.stale_target()) {
            (Kind::Custom(_), _) => Some(now),
            (_, Some(stale)) if stale.cause != Cause::NotServed => Some(stale.since),
            _ => None,
        };
        self.count.note_watch(facts.record.is_some(), unwatched_since);
        if let Some(record) = &facts.record {
            self.compare(record, remembered);
        }
        let is_the_same = |guard: &Guard| match &facts.record {
            Some(record) => *record.count.uid == guard.uid,
            None => unwatched_since.is_some(),
        };
        self.guard.take_if(|guard| !facts.guard.is_installed() || !is_the_same(guard));
    }

    /// Whether the admission policies cover this kind.
    pub(super) fn can_be_guarded(&self) -> bool {
        matches!(self.reference.kind, Kind::BuiltIn(_))
    }

    /// `is_foreign` says that someone else has set the count.
    pub(super) fn set_floor(&mut self, floor: u32, count: &Count, is_foreign: bool) {
        let declared = self.guard.take().and_then(|guard| guard.declared);
        let declared = is_foreign.then(|| count.replicas()).or(declared);
        self.guard = Some(Guard { uid: count.uid.to_string(), floor, declared });
    }

    pub(super) fn next_release(
        &mut self,
        facts: &Facts,
        now: Instant,
    ) -> Option<(Instant, Priority)> {
        let has_scale = self.reference.count_field().subresource().is_some();
        let owns = |ours: OwnedFields| if has_scale { ours.through_scale } else { ours.directly };
        self.release.next(facts, owns, now).filter(|_| self.guard.is_some())
    }

    /// The values that the target accepts, if its count is a floor.
    pub(super) fn range(&self, count: &Count) -> Option<TargetRange> {
        let range = count.spec.range(self.reference.count_field())?;
        Some(if self.refuses_zero && count.replicas() > 0 { range.with_least(1) } else { range })
    }

    /// A request that must be answered before the next decision.
    pub(super) fn urgent_request(&self) -> Option<Request> {
        match self.count.get() {
            Err(Unknown::Unread) => Some(Request::Read),
            // Ask before writing, because our write replaces the other field manager in `managedFields`.
            _ => self.must_find_writer.then_some(Request::FindWriter),
        }
    }

    /// Whether a write has to wait, after a failure or in a contest. If so, it asks to be woken.
    pub(super) fn holds_write(&self, now: Now, wake_at: &mut WakeAt) -> bool {
        let (retry, pause) =
            (self.writes.held_until(now.instant), self.rival.pause_ends(now.steady));
        wake_at.by(retry);
        wake_at.by_steady(pause);
        retry.is_some() || pause.is_some()
    }

    /// What keeps our writes from taking effect, if anything does.
    pub(super) fn write_problem(&self, now: Now) -> Option<Ready> {
        let (writer, is_guarded) = (self.rival.writer.as_deref(), self.guard.is_some());
        let contested = |_| messages::contested(&self.reference, writer, is_guarded);
        self.writes.problem().or_else(|| self.rival.contest_ends(now.steady).map(contested))
    }

    pub(super) fn forget_failed_write(&mut self) {
        self.writes.forget_failure();
    }

    /// Changes by others are no contest while we do not write.
    pub(super) fn stand_aside(&mut self) {
        self.writes.forget_failure();
        self.writes.forget_unanswered();
        self.rival.forget();
        (self.must_find_writer, self.guard) = (false, None);
    }

    pub(super) fn handle(&mut self, reply: Reply, now: Now) -> Option<Applied> {
        match reply {
            Reply::Read(reply) => self.handle_read(reply, now),
            Reply::Write(change, reply) => self.handle_write(change, reply, now),
            Reply::Writer(writer) => {
                self.rival.writer = writer.or(self.rival.writer.take());
                self.must_find_writer = false;
                None
            }
            Reply::Released => {
                self.release.note_sent(now.instant);
                None
            }
        }
    }

    fn compare(&mut self, record: &Record, remembered: Option<u32>) {
        if self.compared_version.replace(record.count_version) == Some(record.count_version) {
            return;
        }
        let agrees = match self.count.get() {
            Ok(count) => count.matches(&record.count),
            Err(Unknown::NotFound) => remembered.is_none_or(|it| it == record.count.replicas()),
            Err(_) => false,
        };
        if agrees { self.count.set(record.count.clone()) } else { self.count.doubt() }
    }

    fn handle_read(&mut self, reply: Result<Count, ReadError>, now: Now) -> Option<Applied> {
        // A custom kind is not watched, so after a failed poll its count is unknown.
        if matches!((&reply, &self.reference.kind), (Err(ReadError::Failed(_)), Kind::Custom(_))) {
            self.count.doubt();
        }
        let before = self.count.note_read(reply, now.instant)?;
        let count = self.count.last().filter(|count| !count.matches(&before))?;
        if mem::take(&mut self.may_have_been_outdated) {
            self.writes.forget_failure();
        }
        if count.uid != before.uid || count.replicas() == before.replicas() {
            return None;
        }

        let replicas = count.replicas();
        if let Some(change) = self.writes.confirm_late(|it| it.write.to() == replicas, now.instant)
        {
            return Some(self.confirm(change, now));
        }
        self.writes.forget_unanswered();
        self.must_find_writer = self.rival.note_overwrite(before.replicas(), now.steady);
        None
    }

    fn handle_write(
        &mut self,
        change: Change,
        reply: Result<Count, FailedRequest>,
        now: Now,
    ) -> Option<Applied> {
        let (unanswered, failed) = match reply {
            Ok(count) => {
                let replicas = count.replicas();
                self.count.set(count);
                if replicas == change.write.to() {
                    return Some(self.confirm(change, now));
                }
                // Taking this for a success would make us write in a loop.
                let failure =
                    Failure::unanswered(&format!("admission changed the count to {replicas}"));
                (None, FailedRequest::retrying("patch", &self.reference, failure))
            }
            Err(failed) if change.write.to() == 0 && self.is_refusal_of_floor(&failed) => {
                self.refuses_zero = true;
                return None;
            }
            Err(failed) => (Some(change), failed),
        };
        // A failed JSON Patch test and a rejection by admission can both be a 422. Reading the count
        // again tells them apart.
        self.may_have_been_outdated =
            failed.is(StatusCode::UNPROCESSABLE_ENTITY) || failed.is(StatusCode::NOT_FOUND);
        if self.may_have_been_outdated {
            self.count.doubt();
        }
        self.writes.fail(unanswered, failed, now.instant);
        None
    }

    fn is_refusal_of_floor(&self, failed: &FailedRequest) -> bool {
        self.reference.count_field() == CountField::HpaMinReplicas
            && failed.failure.says("spec.minReplicas: Invalid value")
    }

    fn confirm(&mut self, change: Change, now: Now) -> Applied {
        self.writes.succeed();
        Applied { is_repeat: self.rival.note_write(change.write.to(), now.steady), change }
    }
}
