//! The virtual clock of a replay.

use std::iter;

use jiff::{SignedDuration, Timestamp};
use scaling_core::ClusterSize;

use super::{layout::Measure, series::Series};

/// An instant of a trace.
pub(crate) struct Cursor<'a> {
    series: &'a [Series],
    /// The start, in the series' own milliseconds.
    first: i64,
    start: Timestamp,
    end: Timestamp,
    now: Timestamp,
    /// When the size is next to be updated.
    next_change: Option<Timestamp>,
    /// For each series, how many of its points have passed.
    read: Vec<usize>,
}

/// A period in which nothing happened.
pub(crate) struct Wait {
    /// Since the start of the trace.
    pub(crate) from: SignedDuration,
    pub(crate) lasts: SignedDuration,
    /// Whether nothing more happens before the trace ends.
    pub(crate) is_last: bool,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(series: &'a [Series], first: i64, start: Timestamp, end: Timestamp) -> Self {
        let read = vec![0; series.len()];
        Self { series, first, start, end, now: start, next_change: Some(start), read }
    }

    pub(crate) fn now(&self) -> Timestamp {
        self.now
    }

    pub(crate) fn elapsed(&self) -> SignedDuration {
        self.now.duration_since(self.start)
    }

    /// Applies what has changed since the last call, which must have had the same `size`.
    pub(crate) fn update(&mut self, size: &mut ClusterSize) {
        if self.next_change != Some(self.now) {
            return;
        }
        let Self { series, first, start, .. } = *self;
        let millisecond = first + self.elapsed().as_millis() as i64;
        let upcoming = iter::zip(series, &mut self.read)
            .filter_map(|(series, read)| series.advance(read, millisecond, size))
            .min();
        if series.iter().all(|series| series.column.measure != Measure::Nodes) {
            size.nodes = size.cores.min(1);
        }
        self.next_change =
            upcoming.and_then(|at| start.checked_add(SignedDuration::from_millis(at - first)).ok());
    }

    /// How far [`Self::wait`] would move on.
    pub(crate) fn horizon(&self, wake_at: Option<Timestamp>) -> Timestamp {
        self.next_change.into_iter().chain(wake_at).fold(self.end, Timestamp::min)
    }

    /// Moves on to the next change of size or to `wake_at`, whichever is first.
    pub(crate) fn wait(&mut self, wake_at: Option<Timestamp>) -> Wait {
        let end = self.end;
        let next = self.next_change.into_iter().chain(wake_at).min().filter(|&next| next <= end);
        let (from, until) = (self.elapsed(), next.unwrap_or(end));
        let lasts = until.duration_since(self.now);
        self.now = until;
        Wait { from, lasts, is_last: next.is_none() }
    }
}
