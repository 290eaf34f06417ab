//! Our writes to one target, as far as they went wrong.

use std::time::Duration;

use tokio::time::Instant;

use super::retry::{FailedRequest, Retry};
use crate::{config::Timings, report::Ready};

/// `C` is the change that a write makes.
pub(crate) struct Writes<C> {
    retry: Retry,
    /// A write that got no clear answer, and until when it may turn out to have been applied.
    unanswered: Option<Box<(C, Instant)>>,
    patience: Duration,
}

impl<C> Writes<C> {
    pub(crate) fn new(timings: &Timings) -> Self {
        Self { retry: Retry::new(timings.backoff), unanswered: None, patience: timings.unanswered }
    }

    pub(crate) fn succeed(&mut self) {
        self.unanswered = None;
        self.retry.reset();
    }

    /// Holds the next write back. If the answer was unclear, a read may yet show `change`.
    pub(crate) fn fail(&mut self, change: Option<C>, failed: FailedRequest, now: Instant) {
        if let Some(change) = change.filter(|_| failed.failure.is_inconclusive()) {
            self.unanswered = Some(Box::new((change, now + self.patience)));
        }
        self.retry.fail(failed, now);
    }

    /// The unanswered change, if a read has shown that it `was_applied` after all.
    pub(crate) fn confirm_late(
        &mut self,
        was_applied: impl FnOnce(&C) -> bool,
        now: Instant,
    ) -> Option<C> {
        self.unanswered.take_if(|it| now < it.1 && was_applied(&it.0)).map(|it| it.0)
    }

    /// Someone else has changed the target, so a write that is still under way will fail.
    pub(crate) fn forget_unanswered(&mut self) {
        self.unanswered = None;
    }

    /// The write is no longer needed, or its obstacle may be gone.
    pub(crate) fn forget_failure(&mut self) {
        self.retry.reset();
    }

    /// When the next write may be made, if not now.
    pub(crate) fn held_until(&self, now: Instant) -> Option<Instant> {
        self.retry.at().filter(|&at| at > now)
    }

    /// Why the last write failed.
    pub(crate) fn problem(&self) -> Option<Ready> {
        self.retry.ready()
    }
}
