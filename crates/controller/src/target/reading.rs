//! What a target is known to hold, and when to ask again.
//!
//! A watch often shows our own write late. So what we know comes from our last reply, and the watch
//! serves only as a hint: when it disagrees, we ask the API server.

use std::time::Duration;

use tokio::time::Instant;

use super::retry::{ReadError, Retry};
use crate::{cluster::Priority, config::Timings, report::Ready};

/// A target that was created just before its object may reach its watch later.
const WATCH_LAG: Duration = Duration::from_secs(1);

pub(crate) struct Reading<T> {
    value: Option<T>,
    /// Nothing may be decided from `value` until a read has succeeded.
    is_doubted: bool,
    /// Why a read found no target.
    absence: Option<Ready>,
    failed_read: Retry,
    last_read: Option<Instant>,
    /// Set while no watch follows the target, which is then polled.
    unwatched_since: Option<Instant>,
    reread: Duration,
    /// Until when the watch may be late, if it has never shown the target.
    awaited_until: Option<Instant>,
}

/// Why there is nothing to decide from.
pub(crate) enum Unknown {
    /// A read is due, and nothing has gone wrong.
    Unread,
    Unreadable(Ready),
    /// The watch shows no such object.
    NotFound,
}

impl<T> Reading<T> {
    pub(crate) fn new(timings: &Timings, now: Instant) -> Self {
        Self {
            value: None,
            is_doubted: false,
            absence: None,
            failed_read: Retry::new(timings.backoff),
            last_read: None,
            unwatched_since: None,
            reread: timings.reread,
            awaited_until: Some(now + WATCH_LAG),
        }
    }

    pub(crate) fn get(&self) -> Result<&T, Unknown> {
        if self.is_doubted {
            return Err(self.failed_read.ready().map_or(Unknown::Unread, Unknown::Unreadable));
        }
        let absence = || self.absence.clone().map_or(Unknown::NotFound, Unknown::Unreadable);
        self.value.as_ref().ok_or_else(absence)
    }

    /// The latest value, even if it is doubted.
    pub(crate) fn last(&self) -> Option<&T> {
        self.value.as_ref()
    }

    pub(crate) fn set(&mut self, value: T) {
        (self.value, self.absence) = (Some(value), None);
    }

    pub(crate) fn doubt(&mut self) {
        self.is_doubted = true;
    }

    /// Takes in whether a watch shows the target, and since when none has followed it.
    pub(crate) fn note_watch(&mut self, shows_target: bool, unwatched_since: Option<Instant>) {
        self.unwatched_since = unwatched_since.and(self.unwatched_since.or(unwatched_since));
        self.awaited_until.take_if(|_| shows_target || unwatched_since.is_some());
        match (shows_target, unwatched_since) {
            (true, _) => {}
            // With no watch to say that the target exists, a read must.
            (false, Some(_)) => self.is_doubted |= self.value.is_none() && self.absence.is_none(),
            // It is gone, and the watch will tell of its return.
            (false, None) => {
                (self.value, self.absence, self.is_doubted) = (None, None, false);
                self.failed_read.reset();
            }
        }
    }

    /// While it is too early to say that the target does not exist, until when.
    pub(crate) fn awaited_until(&self, now: Instant) -> Option<Instant> {
        self.awaited_until.filter(|&until| until > now)
    }

    /// Takes in a read. If it succeeded, returns the value that it replaces.
    pub(crate) fn note_read(&mut self, reply: Result<T, ReadError>, now: Instant) -> Option<T> {
        self.last_read = Some(now);
        let (value, absence) = match reply {
            Ok(value) => (Some(value), None),
            Err(ReadError::Absent(ready)) => (None, Some(ready)),
            Err(ReadError::Failed(request)) => {
                self.failed_read.fail(request, now);
                return None;
            }
        };
        self.failed_read.reset();
        (self.absence, self.is_doubted) = (absence, false);
        std::mem::replace(&mut self.value, value).filter(|_| self.value.is_some())
    }

    /// When the next read is due.
    pub(crate) fn next_read(&self, now: Instant) -> Option<(Instant, Priority)> {
        let poll =
            self.unwatched_since.map(|since| self.last_read.map_or(since, |at| at.max(since)));
        let poll = poll.map(|last| last + self.reread);
        match (self.is_doubted, self.failed_read.at()) {
            (true, None) => Some((now, Priority::Target)),
            (true, Some(retry)) => Some((retry, Priority::Poll)),
            (false, retry) => {
                poll.map(|poll| (retry.map_or(poll, |at| at.max(poll)), Priority::Poll))
            }
        }
    }
}
