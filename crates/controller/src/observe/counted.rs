//! The count of one input.
//!
//! A watch with a selector reports an object that enters or leaves the selection as added or
//! deleted. So a count is all that we keep, however many objects there are.

use std::sync::Arc;

use kube::core::ApiResource;

use super::{
    shared::Share,
    stale::{Cause, Stale},
};
use crate::{
    cluster::{Confirmation, Event},
    trigger::Subscribers,
};

pub(super) struct Counted {
    own: Reading,
    /// How many objects the list under way has shown.
    listed: u64,
    /// As discovery last said.
    is_namespaced: bool,
    /// For a kind that has no namespace, the count that the users in all namespaces read.
    whole: Option<Share<Self>>,
    pub(super) subscribers: Subscribers,
}

#[derive(Clone)]
pub(super) struct Reading {
    /// `None` before the first complete list, and while the kind is not served.
    pub(super) count: Option<u64>,
    pub(super) stale: Option<Stale>,
    pub(super) confirmation: Arc<Confirmation>,
}

impl Reading {
    /// Returns whether this is news.
    fn turn_stale(&mut self, stale: Stale) -> bool {
        // A deleted CRD takes its objects along first, and that count of 0 says nothing of the need.
        self.count.take_if(|_| stale.cause == Cause::NotServed);
        stale.supersede(&mut self.stale)
    }
}

impl Counted {
    pub(super) fn new(kind: &str) -> Self {
        let stale = Some(Stale::listing(kind));
        Self {
            own: Reading { count: None, stale, confirmation: Arc::default() },
            listed: 0,
            is_namespaced: false,
            whole: None,
            subscribers: Subscribers::default(),
        }
    }

    pub(super) fn read(&self) -> Reading {
        let whole = self.whole.as_ref().filter(|_| self.defers());
        whole.map_or_else(|| self.own.clone(), |whole| whole.lock().read())
    }

    pub(super) fn confirmation(&self) -> Arc<Confirmation> {
        self.own.confirmation.clone()
    }

    pub(super) fn set_namespaced(&mut self, is_namespaced: bool) {
        if std::mem::replace(&mut self.is_namespaced, is_namespaced) != is_namespaced {
            self.subscribers.fire();
        }
    }

    pub(super) fn defer_to(&mut self, whole: Share<Self>) {
        self.whole = Some(whole);
    }

    /// Not for a moment longer than the kind has no namespaces, or it would count other tenants' objects.
    pub(super) fn defers(&self) -> bool {
        self.whole.as_ref().is_some_and(|whole| !whole.lock().is_namespaced)
    }

    pub(super) fn stop_deferring(&mut self, kind: &str) {
        self.whole = None;
        self.report(kind, Cause::NotServed, "the kind was created again, with another scope");
    }

    pub(super) fn report(&mut self, resource: &str, cause: Cause, message: &str) {
        if self.own.turn_stale(Stale::new(resource, cause, message)) {
            self.subscribers.fire();
        }
    }

    /// Returns whether the count or its staleness has changed.
    pub(super) fn handle<T>(&mut self, event: Event<T>, resource: &ApiResource) -> bool {
        let (before, count) = (self.own.count, &mut self.own.count);
        match event {
            Event::ListStarted => self.listed = 0,
            Event::Listed(_) => self.listed += 1,
            Event::ListDone => *count = Some(self.listed),
            Event::Added(_) => *count = before.map(|count| count + 1),
            Event::Deleted(_) => *count = before.map(|count| count.saturating_sub(1)),
            Event::Modified(_) => {}
            Event::Failed(failure) => {
                return self.own.turn_stale(Stale::failed(resource, &failure));
            }
            Event::CaughtUp => return self.own.stale.take().is_some(),
        }
        *count != before
    }
}

#[cfg(test)]
mod tests {
    use k8s_openapi::api::core::v1::Pod;

    use super::{Event::*, *};
    use crate::cluster::Failure;

    #[test]
    fn a_partial_list_never_counts_and_a_modification_is_no_news() {
        let (mut counted, pods) = (Counted::new("Pod"), ApiResource::erase::<Pod>(&()));
        let failed = || Failed(Failure::unanswered("cut"));
        for (step, (event, count, is_news)) in [
            (ListStarted, None, false),
            (Listed(()), None, false),
            (Listed(()), None, false),
            (ListDone, Some(2), true),
            (CaughtUp, Some(2), true),
            (Modified(()), Some(2), false),
            (Added(()), Some(3), true),
            (failed(), Some(3), true),
            (ListStarted, Some(3), false),
            (Listed(()), Some(3), false),
            (failed(), Some(3), false),
            (ListStarted, Some(3), false),
            (Listed(()), Some(3), false),
            (ListDone, Some(1), true),
            (Deleted(()), Some(0), true),
        ]
        .into_iter()
        .enumerate()
        {
            assert_eq!(
                (counted.handle(event, &pods), counted.own.count),
                (is_news, count),
                "{step}"
            );
        }
    }
}
