//! A fight over the count, and with whom.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use scaling_core::{Contest, ContestRules};

const PAUSE_BETWEEN_CORRECTIONS: SignedDuration = SignedDuration::from_secs(1);

/// Its instants are on the steady clock.
pub(super) struct Rival {
    contest: Contest,
    rules: ContestRules,
    /// The count that we had set, while someone else's has replaced it.
    overwritten: Option<u32>,
    /// The field manager that we are fighting.
    pub(super) writer: Option<String>,
}

impl Rival {
    pub(super) fn new(period: Duration) -> Self {
        let period = period.try_into().unwrap_or(SignedDuration::MAX);
        let rules = ContestRules { period, pause: PAUSE_BETWEEN_CORRECTIONS };
        Self { contest: Contest::default(), rules, overwritten: None, writer: None }
    }

    pub(super) fn forget(&mut self) {
        (self.contest, self.overwritten, self.writer) = Default::default();
    }

    /// Returns whether there is a contest.
    pub(super) fn note_overwrite(&mut self, ours: u32, now: Timestamp) -> bool {
        self.overwritten.get_or_insert(ours);
        self.contest.note_overwrite(self.rules, now);
        let is_contest = self.contest_ends(now).is_some();
        self.writer.take_if(|_| !is_contest);
        is_contest
    }

    /// Returns whether the write only put our count back, in a contest.
    pub(super) fn note_write(&mut self, replicas: u32, now: Timestamp) -> bool {
        self.contest.end_if_calm(self.rules, now);
        self.contest.note_write(now);
        self.overwritten.take() == Some(replicas) && self.contest.is_on()
    }

    /// While there is a contest, when it will be over.
    pub(super) fn contest_ends(&self, now: Timestamp) -> Option<Timestamp> {
        self.contest.ends(self.rules).filter(|&end| end > now)
    }

    /// When the next correction may be made, if it has to wait.
    pub(super) fn pause_ends(&self, now: Timestamp) -> Option<Timestamp> {
        self.contest.pause_ends(self.rules, now)
    }
}
