//! A watch that may be missing changes.

use std::sync::Arc;

use http::StatusCode;
use kube::core::ApiResource;
use tokio::time::Instant;

use crate::cluster::{Failure, remedy};

/// Why a watch is stale, and since when. A watch that is up to date has none.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Stale {
    /// Each reader sets its own, as objects share a watch for different ends.
    pub(crate) role: Role,
    /// The watched kind, as in a URL.
    pub(crate) resource: Arc<str>,
    /// The first failure since the watch was last up to date.
    pub(crate) since: Instant,
    pub(crate) cause: Cause,
    /// What the server said, and what to do about it.
    pub(crate) message: Arc<str>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cause {
    /// The first list is under way, and nothing has gone wrong.
    Listing,
    Failed,
    Forbidden,
    NotServed,
    TooManyWatches,
}

/// What an object needs a watch for.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Role {
    Nodes,
    /// The input of this name.
    Input(String),
    Target,
    /// To learn of edits, and of others that claim the target.
    Other,
}

impl Stale {
    pub(crate) fn new(resource: &str, cause: Cause, message: &str) -> Self {
        let (resource, message) = (resource.into(), message.into());
        Self { role: Role::Other, resource, since: Instant::now(), cause, message }
    }

    pub(crate) fn listing(resource: &str) -> Self {
        Self::new(resource, Cause::Listing, "the first list is not in yet")
    }

    pub(crate) fn failed(resource: &ApiResource, failure: &Failure) -> Self {
        let cause = match failure {
            _ if failure.lacks_permission() => Cause::Forbidden,
            _ if failure.is(StatusCode::NOT_FOUND) => Cause::NotServed,
            _ => Cause::Failed,
        };
        let message = format!("{failure}; {}", remedy::for_watch(resource, failure));
        Self::new(&resource.plural, cause, &message)
    }

    /// Takes the place of what was known, but keeps its start. Returns whether this is news.
    pub(crate) fn supersede(self, known: &mut Option<Self>) -> bool {
        let since = known.as_ref().map_or(self.since, |known| known.since);
        known.replace(Self { since, ..self }) != *known
    }

    pub(crate) fn in_role(&self, role: Role) -> Self {
        Self { role, ..self.clone() }
    }

    pub(crate) fn is_first_list(&self) -> bool {
        self.cause == Cause::Listing
    }
}

#[cfg(test)]
impl Stale {
    pub(crate) fn of(role: Role, cause: Cause, since: Instant) -> Self {
        Self { role, since, ..Self::new("things", cause, "it failed") }
    }
}
