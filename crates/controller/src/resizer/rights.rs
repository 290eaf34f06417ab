//! Whether the operator may resize a target's pods in place.
//!
//! RBAC cannot limit `pods/resize` to one workload, and the policy that sizes new pods asks for no right
//! at all. So we ask the API server whether we may patch the workload itself, and go by that.

use std::time::Duration;

use tokio::time::Instant;

use crate::{
    config::Timings,
    report::Ready,
    target::{FailedRequest, Writes},
};

/// An answer is good for a write within this time.
const FRESH: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Right {
    PatchWorkload,
    ResizePods,
    /// Kubernetes lets everyone ask, unless an administrator has taken that away.
    Ask,
}

pub(super) struct Rights {
    /// The right that is missing, and since when.
    missing: Option<(Right, Instant)>,
    asked_at: Option<Instant>,
    requests: Writes<()>,
    reread: Duration,
}

impl Rights {
    pub(super) fn new(timings: &Timings) -> Self {
        Self {
            missing: None,
            asked_at: None,
            requests: Writes::new(timings),
            reread: timings.reread,
        }
    }

    pub(super) fn is_known(&self) -> bool {
        self.asked_at.is_some()
    }

    pub(super) fn is_fresh(&self, now: Instant) -> bool {
        self.asked_at.is_some_and(|at| now < at + FRESH)
    }

    pub(super) fn missing(&self) -> Option<(Right, Instant)> {
        self.missing
    }

    /// While there is no answer at all: why not, and when to ask again.
    pub(super) fn failure(&self, now: Instant) -> Option<(Ready, Instant)> {
        self.requests.problem().zip(self.requests.held_until(now))
    }

    /// A right that is missing may be granted at any time, and no watch would tell.
    pub(super) fn next_review(&self) -> Option<Instant> {
        self.missing.and(self.asked_at).map(|at| at + self.reread)
    }

    /// If the question fails, the last answer stands.
    pub(super) fn note(&mut self, reply: Result<Option<Right>, FailedRequest>, now: Instant) {
        match reply {
            Ok(missing) => {
                let since = self.missing.map_or(now, |(_, since)| since);
                self.missing = missing.map(|right| (right, since));
            }
            Err(failed) if !self.is_known() => return self.requests.fail(None, failed, now),
            Err(_) => {}
        }
        self.asked_at = Some(now);
    }
}
