//! Counts of objects other than nodes: finding each kind, and sharing its watch.

use std::{sync::Arc, time::Duration};

use futures::future::BoxFuture;
use kube::core::{ApiResource, GroupVersionKind};
use parking_lot::Mutex;
use proportional_scaler_api::Input;
use tokio::{sync::Notify, time::sleep};

use super::{
    counted::{Counted, Reading},
    places::{Claim, Claimant, Places},
    shared::{Share, SharedWatches},
    stale::Cause,
};
use crate::{
    cluster::{Backoff, Event, Failure, Metadata, Query, ServedKind, Watcher, discover, remedy},
    tasks::Spawner,
    trigger::Trigger,
};

/// Each input is a connection and a filter that the API server must run on every change.
const MAX_WATCHES: usize = 100;
/// Pods can change hundreds of times a second, so we pause after waking an input's users, for this long
/// per user: 5 ms for one, 5 s for a thousand. The CPU cost is then the same for both.
const REST_FOR_EACH_USER: Duration = Duration::from_millis(5);

#[derive(Clone)]
pub(super) struct Inputs(Arc<Inner>);

struct Inner {
    watcher: Watcher,
    watches: SharedWatches<Selection, Counted>,
    places: Arc<Places<Selection>>,
}

/// One object's use of one input.
pub(super) struct InputFeed {
    counted: Share<Counted>,
    _claim: Claim<Selection>,
}

/// What an input counts. Equal selections share a watch, whatever their inputs are called.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Selection {
    gvk: GroupVersionKind,
    namespace: Option<String>,
    labels: Arc<str>,
    fields: Option<&'static str>,
}

/// The task that keeps one selection counted.
struct Counter {
    inputs: Inputs,
    selection: Selection,
    counted: Arc<Mutex<Counted>>,
    backoff: Backoff,
}

impl Inputs {
    pub(super) fn new(watcher: Watcher, spawner: Spawner) -> Self {
        let places = Places::new(MAX_WATCHES);
        spawner.spawn(places.clone().allot_after_each_change());
        let watches = SharedWatches::new(spawner, watcher.timings.watch_linger);
        Self(Arc::new(Inner { watcher, watches, places }))
    }

    pub(super) fn subscribe(&self, input: &Input, user: &Claimant, trigger: &Trigger) -> InputFeed {
        let selection = Selection {
            gvk: input.gvk.clone(),
            namespace: (!input.all_namespaces).then(|| user.namespace.to_string()),
            labels: input.selector.to_string().into(),
            fields: input.field_selector(),
        };
        InputFeed {
            counted: self.share(&selection, trigger),
            _claim: self.0.places.claim(user, vec![selection.clone(), selection.whole()]),
        }
    }

    fn share(&self, selection: &Selection, trigger: &Trigger) -> Share<Counted> {
        let count = |counted| {
            let backoff = Backoff::new(self.0.watcher.timings.watch_backoff);
            Counter { inputs: self.clone(), selection: selection.clone(), counted, backoff }.run()
        };
        let counted = self.0.watches.share(selection, || Counted::new(&selection.gvk.kind), count);
        counted.lock().subscribers.add(trigger);
        counted
    }
}

impl InputFeed {
    pub(super) fn read(&self) -> Reading {
        self.counted.lock().read()
    }
}

impl Selection {
    /// The same in all namespaces.
    fn whole(&self) -> Self {
        Self { namespace: None, ..self.clone() }
    }
}

impl Counter {
    /// Never ends. The future is boxed because it may start another like itself.
    fn run(mut self) -> BoxFuture<'static, ()> {
        Box::pin(async move {
            loop {
                // Even discovery needs a place, or a thousand unserved kinds would all poll for theirs.
                let mut place = self.inputs.0.places.apply(self.selection.clone());
                place.granted(|| self.report_no_place()).await;
                tokio::select! {
                    // Boxed, so that those that wait for a place do not carry a watch's state.
                    () = Box::pin(self.count_while_it_has_a_scope_of_its_own()) => {
                        drop(place);
                        self.follow_the_whole().await;
                    }
                    () = place.revoked() => self.report_no_place(),
                }
            }
        })
    }

    /// Ends if the selection names a namespace, and the kind turns out to have none.
    async fn count_while_it_has_a_scope_of_its_own(&mut self) {
        loop {
            let kind = self.wait_until_countable().await;
            self.counted.lock().set_namespaced(kind.namespaced);
            if !kind.namespaced && self.selection.namespace.is_some() {
                return;
            }
            self.count_while_served_as(&kind).await;
        }
    }

    async fn wait_until_countable(&mut self) -> ServedKind {
        let (watcher, gvk) = (&self.inputs.0.watcher, &self.selection.gvk);
        // Only discovery knows the plural, so this is kube's guess.
        let _unhealthy = watcher.report_missing(&ApiResource::from_gvk(gvk).plural);
        loop {
            let unserved = |message: String| (Cause::NotServed, Failure::unanswered(&message));
            let (cause, failure) = match discover(&watcher.client, gvk).await {
                Ok(Some(kind)) => match kind.missing_watch_verb {
                    Some(verb) => unserved(remedy::for_uncountable_kind(&gvk.kind, verb)),
                    None => return kind,
                },
                Ok(None) => unserved(remedy::for_unserved_kind(&gvk.kind, &gvk.api_version())),
                Err(failure) => (Cause::Failed, failure),
            };
            self.counted.lock().report(&gvk.kind, cause, &failure.to_string());
            sleep(self.backoff.after(&failure)).await;
        }
    }

    async fn count_while_served_as(&mut self, kind: &ServedKind) {
        let Selection { namespace, labels, fields, .. } = &self.selection;
        let query = Query {
            label_selector: (!labels.is_empty()).then(|| labels.to_string()),
            field_selector: fields.map(String::from),
            metadata_only: true,
            ..Query::new(kind.resource.clone(), namespace.clone())
        };
        let (counted, changed) = (self.counted.clone(), Notify::new());
        let confirmation = counted.lock().confirmation();
        let mut watch = self.inputs.0.watcher.watch(query, false).granting(confirmation);
        let mut handle = |event: Event<Metadata>| {
            if counted.lock().handle(event, &kind.resource) {
                changed.notify_one();
            }
        };
        let follow = async {
            watch.attempt(&mut handle).await;
            // A CRD may have been created again with another scope, and its old list would still work.
            while self.is_still_served_as(kind).await {
                watch.attempt(&mut handle).await;
            }
        };
        let announce = async {
            loop {
                changed.notified().await;
                wake_and_rest(&counted).await;
            }
        };
        tokio::select! {
            () = follow => {}
            () = announce => {}
        }
    }

    async fn is_still_served_as(&mut self, kind: &ServedKind) -> bool {
        self.backoff.reset();
        loop {
            match discover(&self.inputs.0.watcher.client, &self.selection.gvk).await {
                Ok(served) => return served.as_ref() == Some(kind),
                Err(failure) => sleep(self.backoff.after(&failure)).await,
            }
        }
    }

    /// A kind that has no namespace is counted once, for its users in all namespaces. Ends if the kind
    /// comes to have them.
    async fn follow_the_whole(&mut self) {
        let (trigger, changed) = Trigger::notifying();
        let whole = self.inputs.share(&self.selection.whole(), &trigger);
        self.counted.lock().defer_to(whole);
        while self.counted.lock().defers() {
            wake_and_rest(&self.counted).await;
            changed.notified().await;
        }
        self.counted.lock().stop_deferring(&self.selection.gvk.kind);
        // Two API servers can disagree on a scope for a moment.
        sleep(self.backoff.after(&Failure::unanswered("the kind's scope has changed"))).await;
    }

    fn report_no_place(&self) {
        let message = format!(
            "the operator already counts {MAX_WATCHES} distinct inputs, which is its limit, and this \
             namespace's older objects use up its share; remove one, or use the same kind, namespace \
             and selector as another"
        );
        self.counted.lock().report(&self.selection.gvk.kind, Cause::TooManyWatches, &message);
    }
}

async fn wake_and_rest(counted: &Mutex<Counted>) {
    let users = {
        let mut counted = counted.lock();
        counted.subscribers.fire();
        counted.subscribers.count()
    };
    sleep(REST_FOR_EACH_USER.saturating_mul(users.try_into().unwrap_or(u32::MAX))).await;
}
