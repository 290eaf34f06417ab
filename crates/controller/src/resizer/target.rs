//! A resizer's dealings with its target: the pod template, and failed writes.
//!
//! The watch keeps no template. It shows the workload's generation, and we read when that changes.

use std::{mem, sync::Arc, time::Duration};

use http::StatusCode;
use proportional_scaler_api::resizer::TargetRef;
use scaling_core::resize::{LimitRange, Workload, Write};
use serde_json::Value;
use tokio::time::Instant;

use super::{guard::Floors, rollout::Rollout, template::Template};
use crate::{
    cluster::Priority,
    config::Timings,
    report::Ready,
    target::{Availability, Facts, FailedRequest, ReadError, Reading, Release, Writes},
};

/// Any update of the workload's status changes its resource version, so a few 409 Conflicts in a row are
/// normal and are retried at once.
const CONFLICTS_BEFORE_A_PAUSE: u32 = 5;

#[derive(Debug)]
pub(crate) enum Request {
    Read,
    Write {
        patch: Value,
        change: Box<Change>,
    },
    /// Gives up our ownership of the values.
    Release {
        uid: Arc<str>,
    },
}

#[derive(Debug)]
pub(crate) enum Reply {
    Read(Result<Template, ReadError>),
    Write(Box<Change>, Result<Template, FailedRequest>),
    Released,
}

#[derive(Clone, Debug)]
pub(crate) struct Change {
    pub(super) write: Write,
    /// Each value, old and new.
    pub(super) summary: String,
    pub(super) why: String,
}

pub(super) struct Target {
    pub(super) reference: TargetRef,
    pub(super) availability: Availability,
    /// How many pods were expected when some were last missing.
    expected_when_short: Option<u32>,
    pub(super) template: Reading<Arc<Template>>,
    pub(super) limit_ranges: Vec<LimitRange>,
    /// The `count_version` and generation of the last record that was compared with the template.
    compared: Option<(u64, i64)>,
    pub(super) writes: Writes<Change>,
    conflicts: u32,
    /// The last other field manager that we saw. It is kept because our own write replaces it in
    /// `managedFields`.
    pub(super) other_writer: Option<String>,
    pub(super) floors: Floors,
    release: Release,
}

impl Target {
    pub(super) fn new(reference: TargetRef, timings: &Timings, now: Instant) -> Self {
        Self {
            reference,
            availability: Availability::default(),
            expected_when_short: None,
            limit_ranges: Vec::new(),
            template: Reading::new(timings, now),
            compared: None,
            writes: Writes::new(timings),
            conflicts: 0,
            other_writer: None,
            floors: Floors::default(),
            release: Release::default(),
        }
    }

    /// Compares the watch with the template that we last read, and asks for a read if they disagree.
    pub(super) fn observe(&mut self, facts: &Facts) {
        self.floors.observe(facts);
        let unwatched_since = facts.stale_target().map(|stale| stale.since);
        self.template.note_watch(facts.record.is_some(), unwatched_since);
        let Some(record) = &facts.record else { return };
        let version = Some((record.count_version, record.generation));
        let agrees = self.template.last().is_some_and(|template| template.is_shown_by(record));
        if mem::replace(&mut self.compared, version) != version && !agrees {
            self.template.doubt();
        }
    }

    pub(super) fn with_limit_ranges(&self, workload: &Workload) -> Workload {
        Workload { limit_ranges: self.limit_ranges.clone(), ..workload.clone() }
    }

    pub(super) fn stand_aside(&mut self) {
        self.writes.forget_failure();
        self.floors = Floors::default();
    }

    pub(super) fn next_release(
        &mut self,
        facts: &Facts,
        now: Instant,
    ) -> Option<(Instant, Priority)> {
        let next = self.release.next(facts, |ours| ours.directly, now);
        next.filter(|_| self.floors.published.is_some())
    }

    /// Says so if pods have been missing for `grace`.
    pub(super) fn shortfall(
        &mut self,
        rollout: Option<&Rollout<'_>>,
        grace: Duration,
        now: Instant,
    ) -> Option<Ready> {
        let (status, mut expected) =
            (rollout.map(|it| it.status), rollout.map_or(0, |it| it.expected));
        // When a stuck rollout gets a new template, its surge pod goes a moment before the next comes.
        if status.is_some_and(|status| status.is_rolling_out && status.available >= expected) {
            expected = self.expected_when_short.unwrap_or(expected);
        }
        let is_short = status.is_some_and(|status| status.available < expected);
        self.expected_when_short = is_short.then_some(expected);
        self.availability.note(status, expected, grace, now);
        self.availability.shortfall(status, expected, now)
    }

    /// Returns the change that the reply confirms.
    pub(super) fn handle(&mut self, reply: Reply, now: Instant) -> Option<Change> {
        let change = match reply {
            Reply::Read(reply) => {
                let earlier = self.template.note_read(reply.map(Arc::new), now);
                let template = self.template.last()?;
                if let Some(earlier) =
                    earlier.filter(|it| it.workload.values != template.workload.values)
                {
                    self.other_writer = template.writer_since(&earlier).map(String::from);
                }
                self.writes.confirm_late(|change| template.holds(&change.write), now)?
            }
            // If admission has changed the values, it is a resize all the same.
            Reply::Write(change, Ok(template)) => {
                self.template.set(Arc::new(template));
                *change
            }
            Reply::Write(change, Err(failed)) => {
                self.note_failed_write(*change, failed, now);
                return None;
            }
            Reply::Released => {
                self.release.note_sent(now);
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
