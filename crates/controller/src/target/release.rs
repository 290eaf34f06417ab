//! Leaving a guarded field with no owner.

use std::time::Duration;

use tokio::time::Instant;

use super::facts::Facts;
use crate::{cluster::Priority, observe::OwnedFields};

const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(600);

/// Gives up a field that we own, so that a server-side apply of it meets no conflict.
///
/// The policies remove our entry in `managedFields` from any write of ours, but only once the stored
/// status says that the field is guarded. For an entry from before then, one write that changes nothing
/// is enough. It may take several tries, as an API server skips the policies just after it starts.
#[derive(Default)]
pub(crate) struct Release {
    /// When the next try is due, and the pause before it.
    retry: Option<(Instant, Duration)>,
}

impl Release {
    /// When to send that write. `owns` picks our entry for the field.
    pub(crate) fn next(
        &mut self,
        facts: &Facts,
        owns: impl FnOnce(OwnedFields) -> bool,
        now: Instant,
    ) -> Option<(Instant, Priority)> {
        let is_needed =
            facts.guard.is_on() && facts.record.as_ref().is_some_and(|it| owns(it.ours));
        self.retry.take_if(|_| !is_needed);
        is_needed.then(|| (self.retry.map_or(now, |(at, _)| at), Priority::Poll))
    }

    /// Whatever the reply, only the watch tells whether it worked.
    pub(crate) fn note_sent(&mut self, now: Instant) {
        let pause = self.retry.map_or(FIRST_PAUSE, |(_, pause)| (pause * 2).min(LONGEST_PAUSE));
        self.retry = Some((now + pause, pause));
    }
}
