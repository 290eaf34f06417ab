//! The LimitRanges and ResourceQuotas of each namespace that has a resizer.

use std::{collections::BTreeMap, mem, sync::Arc};

use k8s_openapi::api::core::v1;
use kube::core::ApiResource;
use proportional_scaler_api::resizer::{LimitRangeObject, QuotaObject};
use scaling_core::resize::{LimitRange, Quota};
use serde::de::DeserializeOwned;

use super::{
    shared::{Share, SharedWatches},
    stale::Stale,
};
use crate::{
    cluster::{Event, Query, Versioned, Watcher},
    tasks::Spawner,
    trigger::{Subscribers, Trigger},
};

/// A namespace has one or two of each kind. A decision must stay quick in one that has thousands.
const MOST_APPLIED: usize = 16;

/// What we keep of an object that decides which pods a namespace admits.
pub(crate) trait Rule: Clone + Send + From<Self::Object> + 'static {
    type Object: Versioned + DeserializeOwned + Send + 'static;

    fn resource() -> ApiResource;

    fn name(&self) -> &str;

    /// Whether the change from `earlier` is worth waking every resizer of the namespace.
    fn is_news(&self, earlier: &Self) -> bool;
}

#[derive(Clone)]
pub(crate) struct PodRules {
    watcher: Watcher,
    limit_ranges: Arc<SharedWatches<String, Cache<LimitRange>>>,
    quotas: Arc<SharedWatches<String, Cache<Quota>>>,
}

pub(crate) struct RuleFeed<R>(Share<Cache<R>>);

/// A namespace's rules of one kind, as far as they are known.
#[derive(Clone, Debug, Default)]
pub(crate) struct KnownRules<R> {
    /// `None` before the first complete list.
    pub(crate) rules: Option<Vec<R>>,
    /// How many more there are, which come later by name.
    pub(crate) left_out: usize,
    pub(crate) stale: Option<Stale>,
}

struct Cache<R> {
    rules: Option<BTreeMap<String, R>>,
    /// The list under way.
    staged: BTreeMap<String, R>,
    stale: Option<Stale>,
    subscribers: Subscribers,
}

impl PodRules {
    pub(crate) fn new(watcher: &Watcher, spawner: Spawner) -> Self {
        let linger = watcher.timings.watch_linger;
        Self {
            watcher: watcher.clone(),
            limit_ranges: Arc::new(SharedWatches::new(spawner.clone(), linger)),
            quotas: Arc::new(SharedWatches::new(spawner, linger)),
        }
    }

    pub(crate) fn limit_ranges(&self, namespace: &str, trigger: &Trigger) -> RuleFeed<LimitRange> {
        self.subscribe(&self.limit_ranges, namespace, trigger)
    }

    /// The trigger does not fire when only the use of a quota changes.
    pub(crate) fn quotas(&self, namespace: &str, trigger: &Trigger) -> RuleFeed<Quota> {
        self.subscribe(&self.quotas, namespace, trigger)
    }

    fn subscribe<R: Rule>(
        &self,
        watches: &SharedWatches<String, Cache<R>>,
        namespace: &str,
        trigger: &Trigger,
    ) -> RuleFeed<R> {
        let query = Query::new(R::resource(), Some(namespace.into()));
        // The operator may lack the right, and then goes on without.
        let follow = |cache: Arc<parking_lot::Mutex<Cache<R>>>| {
            self.watcher.watch(query, true).run(move |event| cache.lock().handle(event))
        };
        let cache = watches.share(&namespace.into(), Cache::new, follow);
        cache.lock().subscribers.add(trigger);
        RuleFeed(cache)
    }
}

impl<R: Rule> RuleFeed<R> {
    /// A stale watch still answers with what it last saw.
    pub(crate) fn read(&self) -> KnownRules<R> {
        let Cache { rules, stale, .. } = &*self.0.lock();
        KnownRules {
            rules: rules.as_ref().map(|all| all.values().take(MOST_APPLIED).cloned().collect()),
            left_out: rules.as_ref().map_or(0, |all| all.len().saturating_sub(MOST_APPLIED)),
            stale: stale.clone(),
        }
    }
}

impl<R: Rule> Cache<R> {
    fn new() -> Self {
        let (rules, staged, subscribers) = Default::default();
        Self { rules, staged, stale: Some(Stale::listing(&R::resource().plural)), subscribers }
    }

    fn handle(&mut self, event: Event<R::Object>) {
        let named = |object| {
            let rule = R::from(object);
            (rule.name().to_owned(), rule)
        };
        match event {
            Event::ListStarted => return self.staged.clear(),
            Event::Listed(object) => return self.staged.extend([named(object)]),
            Event::ListDone => self.rules = Some(mem::take(&mut self.staged)),
            Event::Added(object) | Event::Modified(object) => {
                let (name, rule) = named(object);
                let earlier = self.rules.get_or_insert_default().insert(name, rule.clone());
                if earlier.is_some_and(|earlier| !rule.is_news(&earlier)) {
                    return;
                }
            }
            Event::Deleted(object) => {
                _ = self.rules.get_or_insert_default().remove(&named(object).0)
            }
            Event::Failed(failure) => {
                if !Stale::failed(&R::resource(), &failure).supersede(&mut self.stale) {
                    return;
                }
            }
            Event::CaughtUp => self.stale = None,
        }
        self.subscribers.fire();
    }
}

impl Rule for LimitRange {
    type Object = LimitRangeObject;

    fn resource() -> ApiResource {
        ApiResource::erase::<v1::LimitRange>(&())
    }

    fn name(&self) -> &str {
        &self.name
    }

    fn is_news(&self, earlier: &Self) -> bool {
        self != earlier
    }
}

impl Rule for Quota {
    type Object = QuotaObject;

    fn resource() -> ApiResource {
        ApiResource::erase::<v1::ResourceQuota>(&())
    }

    fn name(&self) -> &str {
        &self.name
    }

    /// Its use changes with every pod.
    fn is_news(&self, earlier: &Self) -> bool {
        let [now, before] =
            [self, earlier].map(|quota| quota.allowances.iter().map(|it| (it.measure, it.hard)));
        self.scopes != earlier.scopes || !now.eq(before)
    }
}

impl Versioned for LimitRangeObject {
    fn resource_version(&self) -> Option<&str> {
        self.resource_version()
    }
}

impl Versioned for QuotaObject {
    fn resource_version(&self) -> Option<&str> {
        self.resource_version()
    }
}
