//! Counts of objects other than nodes.
//!
//! A watch with a selector reports an object that enters or leaves the selection as added or
//! deleted. So a count is all that we keep, however many objects there are.

use std::{sync::Arc, time::Duration};

use http::StatusCode;
use kube::core::{ApiResource, GroupVersionKind};
use parking_lot::Mutex;
use proportional_scaler_api::Input;
use serde::Deserialize;
use tokio::{
    sync::{Notify, Semaphore},
    time::sleep,
};

use super::{
    shared::{Share, SharedWatches},
    stale::{Cause, Stale},
};
use crate::{
    cluster::{Backoff, Event, Failure, Query, ServedKind, Versioned, Watcher, discover, remedy},
    tasks::Spawner,
    trigger::{Subscribers, Trigger},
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
    permits: Semaphore,
}

/// What an input counts. Equal selections share a watch, whatever their inputs are called.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Selection {
    gvk: GroupVersionKind,
    namespace: Option<String>,
    labels: String,
    fields: Option<&'static str>,
}

pub(super) struct Counted {
    /// `None` before the first complete list.
    pub(super) count: Option<u64>,
    pub(super) stale: Option<Stale>,
    /// How many objects the list under way has shown.
    listed: u64,
    subscribers: Subscribers,
}

#[derive(Clone, Deserialize)]
struct Object {
    metadata: Metadata,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    resource_version: Option<String>,
}

impl Versioned for Object {
    fn resource_version(&self) -> Option<&str> {
        self.metadata.resource_version.as_deref()
    }
}

impl Inputs {
    pub(super) fn new(watcher: Watcher, spawner: Spawner) -> Self {
        let watches = SharedWatches::new(spawner, watcher.timings.watch_linger);
        Self(Arc::new(Inner { watcher, watches, permits: Semaphore::new(MAX_WATCHES) }))
    }

    /// `namespace` is that of the resource that has the input.
    pub(super) fn subscribe(
        &self,
        input: &Input,
        namespace: &str,
        trigger: &Trigger,
    ) -> Share<Counted> {
        let selection = Selection {
            gvk: input.gvk.clone(),
            namespace: (!input.all_namespaces).then(|| namespace.into()),
            labels: input.selector.to_string(),
            fields: input.field_selector(),
        };
        self.share(&selection, trigger)
    }

    fn share(&self, selection: &Selection, trigger: &Trigger) -> Share<Counted> {
        let counted = self.0.watches.share(
            selection,
            || Counted::new(&selection.gvk.kind),
            |counted| self.clone().count(selection.clone(), counted),
        );
        counted.lock().subscribers.add(trigger);
        counted
    }

    /// Never ends. The future is boxed because it may start another like itself.
    fn count(
        self,
        selection: Selection,
        counted: Arc<Mutex<Counted>>,
    ) -> futures::future::BoxFuture<'static, ()> {
        Box::pin(async move {
            let mut backoff = Backoff::new(self.0.watcher.timings.watch_backoff);
            loop {
                let kind = self.wait_until_served(&selection.gvk, &counted, &mut backoff).await;
                if !kind.namespaced && selection.namespace.is_some() {
                    return self
                        .mirror(&Selection { namespace: None, ..selection }, &counted)
                        .await;
                }
                self.count_while_served(&selection, kind.resource, &counted).await;
            }
        })
    }

    async fn wait_until_served(
        &self,
        gvk: &GroupVersionKind,
        counted: &Mutex<Counted>,
        backoff: &mut Backoff,
    ) -> ServedKind {
        // Only discovery knows the plural, so this is kube's guess.
        let _unhealthy = self.0.watcher.report_missing(&ApiResource::from_gvk(gvk).plural);
        loop {
            let (cause, failure) = match discover(&self.0.watcher.client, gvk).await {
                Ok(Some(kind)) => return kind,
                Ok(None) => {
                    let message = remedy::for_unserved_kind(&gvk.kind, &gvk.api_version());
                    (Cause::NotServed, Failure::unanswered(&message))
                }
                Err(failure) => (Cause::Failed, failure),
            };
            counted.lock().report(&gvk.kind, cause, failure.to_string());
            sleep(backoff.after(&failure)).await;
        }
    }

    /// A kind that has no namespace is counted once, for its users in all namespaces.
    async fn mirror(&self, whole: &Selection, counted: &Mutex<Counted>) {
        let (trigger, changed) = Trigger::notifying();
        let whole = self.share(whole, &trigger);
        loop {
            {
                let (whole, mut counted) = (whole.lock(), counted.lock());
                (counted.count, counted.stale) = (whole.count, whole.stale.clone());
            }
            wake_and_rest(counted).await;
            changed.notified().await;
        }
    }

    async fn count_while_served(
        &self,
        selection: &Selection,
        resource: ApiResource,
        counted: &Mutex<Counted>,
    ) {
        if self.0.permits.available_permits() == 0 {
            let message = format!(
                "the operator already counts {MAX_WATCHES} distinct inputs, which is its limit; \
                 remove one, or use the same kind, namespace and selector as another"
            );
            counted.lock().report(&resource.plural, Cause::TooManyInputs, message);
        }
        let _permit = self.0.permits.acquire().await;

        let query = Query {
            label_selector: Some(selection.labels.clone()).filter(|labels| !labels.is_empty()),
            field_selector: selection.fields.map(String::from),
            metadata_only: true,
            ..Query::new(resource.clone(), selection.namespace.clone())
        };
        let (mut watch, changed) = (self.0.watcher.watch(query, false), Notify::new());
        let mut handle = |event: Event<Object>| {
            if counted.lock().handle(event, &resource) {
                changed.notify_one();
            }
        };
        let follow = async { while !watch.attempt(&mut handle).await.is(StatusCode::NOT_FOUND) {} };
        let announce = async {
            loop {
                changed.notified().await;
                wake_and_rest(counted).await;
            }
        };
        tokio::select! {
            () = follow => {}
            () = announce => {}
        }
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

impl Counted {
    fn new(kind: &str) -> Self {
        let (stale, subscribers) = (Some(Stale::listing(kind)), Subscribers::default());
        Self { count: None, stale, listed: 0, subscribers }
    }

    fn report(&mut self, resource: &str, cause: Cause, message: String) {
        if Stale::new(resource, cause, &message).supersede(&mut self.stale) {
            self.subscribers.fire();
        }
    }

    /// Returns whether the count or its health has changed.
    fn handle<T>(&mut self, event: Event<T>, resource: &ApiResource) -> bool {
        let before = self.count;
        match event {
            Event::ListStarted => self.listed = 0,
            Event::Listed(_) => self.listed += 1,
            Event::ListDone => self.count = Some(self.listed),
            Event::Added(_) => self.count = before.map(|count| count + 1),
            Event::Deleted(_) => self.count = before.map(|count| count.saturating_sub(1)),
            Event::Modified(_) => {}
            Event::Failed(failure) => {
                return Stale::failed(resource, &failure).supersede(&mut self.stale);
            }
            Event::CaughtUp => return self.stale.take().is_some(),
        }
        self.count != before
    }
}

#[cfg(test)]
mod tests {
    use k8s_openapi::api::core::v1::Pod;

    use super::{Event::*, *};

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
            assert_eq!((counted.handle(event, &pods), counted.count), (is_news, count), "{step}");
        }
    }
}
