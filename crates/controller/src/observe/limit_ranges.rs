//! The LimitRanges of each namespace that has a resizer.

use std::{collections::BTreeMap, mem, sync::Arc};

use k8s_openapi::api::core::v1;
use kube::core::ApiResource;
use proportional_scaler_api::resizer::LimitRangeObject;
use scaling_core::resize::LimitRange;

use super::{
    shared::{Share, SharedWatches},
    stale::Stale,
};
use crate::{
    cluster::{Event, Query, Versioned, Watcher},
    tasks::Spawner,
    trigger::{Subscribers, Trigger},
};

/// A namespace has one or two. A decision must stay quick in one that has thousands.
const MOST_APPLIED: usize = 16;

#[derive(Clone)]
pub(crate) struct LimitRanges {
    watcher: Watcher,
    watches: Arc<SharedWatches<String, Cache>>,
}

pub(crate) struct LimitRangeFeed(Share<Cache>);

/// A namespace's LimitRanges, as far as they are known.
#[derive(Clone, Debug, Default)]
pub(crate) struct KnownRanges {
    /// `None` before the first complete list.
    pub(crate) ranges: Option<Vec<LimitRange>>,
    /// How many more there are, which come later by name.
    pub(crate) left_out: usize,
    pub(crate) stale: Option<Stale>,
}

struct Cache {
    ranges: Option<BTreeMap<String, LimitRange>>,
    /// The list under way.
    staged: BTreeMap<String, LimitRange>,
    stale: Option<Stale>,
    subscribers: Subscribers,
}

impl LimitRanges {
    pub(crate) fn new(watcher: &Watcher, spawner: Spawner) -> Self {
        let watches = Arc::new(SharedWatches::new(spawner, watcher.timings.watch_linger));
        Self { watcher: watcher.clone(), watches }
    }

    pub(crate) fn subscribe(&self, namespace: &str, trigger: &Trigger) -> LimitRangeFeed {
        let query = Query::new(resource(), Some(namespace.into()));
        // The operator may lack the right, and then goes on without.
        let follow = |cache: Arc<parking_lot::Mutex<Cache>>| {
            self.watcher.watch(query, true).run(move |event| cache.lock().handle(event))
        };
        let cache = self.watches.share(&namespace.into(), Cache::new, follow);
        cache.lock().subscribers.add(trigger);
        LimitRangeFeed(cache)
    }
}

impl LimitRangeFeed {
    /// A stale watch still answers with what it last saw.
    pub(crate) fn read(&self) -> KnownRanges {
        let Cache { ranges, stale, .. } = &*self.0.lock();
        KnownRanges {
            ranges: ranges.as_ref().map(|all| all.values().take(MOST_APPLIED).cloned().collect()),
            left_out: ranges.as_ref().map_or(0, |all| all.len().saturating_sub(MOST_APPLIED)),
            stale: stale.clone(),
        }
    }
}

impl Cache {
    fn new() -> Self {
        let (ranges, staged, subscribers) = Default::default();
        Self { ranges, staged, stale: Some(Stale::listing(&resource().plural)), subscribers }
    }

    fn handle(&mut self, event: Event<LimitRangeObject>) {
        let named = |object| {
            let range = LimitRange::from(object);
            (range.name.clone(), range)
        };
        match event {
            Event::ListStarted => return self.staged.clear(),
            Event::Listed(object) => return self.staged.extend([named(object)]),
            Event::ListDone => self.ranges = Some(mem::take(&mut self.staged)),
            Event::Added(object) | Event::Modified(object) => {
                self.ranges.get_or_insert_default().extend([named(object)]);
            }
            Event::Deleted(object) => {
                _ = self.ranges.get_or_insert_default().remove(&named(object).0)
            }
            Event::Failed(failure) => {
                if !Stale::failed(&resource(), &failure).supersede(&mut self.stale) {
                    return;
                }
            }
            Event::CaughtUp => self.stale = None,
        }
        self.subscribers.fire();
    }
}

impl Versioned for LimitRangeObject {
    fn resource_version(&self) -> Option<&str> {
        self.resource_version()
    }
}

fn resource() -> ApiResource {
    ApiResource::erase::<v1::LimitRange>(&())
}
