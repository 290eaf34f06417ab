//! A resizer's dealings with its target: the pod template, the pods, and failed writes.
//!
//! The watch keeps no template. It shows the workload's generation, and we read when that changes.

use std::{mem, sync::Arc, time::Duration};

use http::StatusCode;
use proportional_scaler_api::resizer::TargetRef;
use scaling_core::resize::{LimitRange, Workload};
use serde_json::Value;
use tokio::time::Instant;

use super::{
    guard::Floors,
    kills::SeenKills,
    news::{Change, News},
    pod_queue::{Act, PodFailure, PodQueue, PodRequest},
    rights::{Right, Rights},
    rollout::Rollout,
    template::Template,
};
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
    /// Makes a size the one in force, with nothing to send. It is a request so that a cut waits for a
    /// current view, as any other does.
    Adopt(Box<Change>),
    /// `news` is what to announce if it succeeds.
    Pod {
        pod: PodRequest,
        patch: Value,
        news: Option<News>,
    },
    /// Asks for our rights.
    Review,
    /// Gives up our ownership of the values.
    Release {
        uid: Arc<str>,
    },
}

#[derive(Debug)]
pub(crate) enum Reply {
    Read(Result<Template, ReadError>),
    Write(Box<Change>, Result<Template, FailedRequest>),
    Adopted(Box<Change>),
    Pod(PodRequest, Result<Option<News>, PodFailure>),
    Review(Result<Option<Right>, FailedRequest>),
    Released,
}

pub(super) struct Target {
    pub(super) reference: TargetRef,
    /// Whether the resizer is suspended, or yields to another.
    pub(super) is_aside: bool,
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
    pub(super) rights: Rights,
    pub(super) pods: PodQueue,
    pub(super) kills: SeenKills,
}

impl Target {
    pub(super) fn new(reference: TargetRef, timings: &Timings, now: Instant) -> Self {
        Self {
            reference,
            is_aside: false,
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
            rights: Rights::new(timings),
            pods: PodQueue::new(timings, now),
            kills: SeenKills::default(),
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
        (self.floors, self.kills) = Default::default();
    }

    pub(super) fn next_release(
        &mut self,
        facts: &Facts,
        now: Instant,
    ) -> Option<(Instant, Priority)> {
        let next = self.release.next(facts, |ours| ours.directly, now);
        next.filter(|_| self.floors.published.is_some())
    }

    /// Says so if pods have been missing for `grace`, or for a cause that will not pass.
    pub(super) fn shortfall(
        &mut self,
        rollout: Option<&Rollout<'_>>,
        has_stalled: bool,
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
        let shortfall = self.availability.shortfall(status, expected, now);
        // The pods' own cause is known, and if our size is to blame there is no need to wait.
        let is_due = shortfall.is_some() || has_stalled;
        let cause = rollout.and_then(|it| it.crash_loop().or(it.trouble().filter(|_| is_due)));
        cause.or(shortfall)
    }

    /// Returns what the reply confirms.
    pub(super) fn handle(&mut self, reply: Reply, now: Instant) -> Option<News> {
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
            Reply::Adopted(change) => *change,
            Reply::Pod(request, reply) => return self.note_pod(&request, reply, now),
            Reply::Review(reply) => {
                self.rights.note(reply, now);
                return None;
            }
            Reply::Released => {
                self.release.note_sent(now);
                return None;
            }
        };
        self.conflicts = 0;
        self.writes.succeed();
        Some(News::Resized(Box::new(change)))
    }

    fn note_pod(
        &mut self,
        request: &PodRequest,
        reply: Result<Option<News>, PodFailure>,
        now: Instant,
    ) -> Option<News> {
        if let (Act::Resize(_), Err(PodFailure::Other(failed))) = (&request.act, &reply)
            && failed.failure.lacks_rbac_rule()
        {
            self.rights.note(Ok(Some(Right::ResizePods)), now);
        }
        let news = reply.as_ref().ok().cloned().flatten();
        let refusal = self.pods.note(request, reply.map(drop), now);
        news.or(refusal.map(|(plight, why)| News::NotEvicted {
            pod: request.name.clone(),
            plight,
            why,
        }))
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
