//! The pods of each resized workload, as slim records.

mod kills;
mod object;
mod set;
#[cfg(test)]
mod tests;

use std::{
    collections::HashMap,
    mem,
    sync::{Arc, Weak},
};

use k8s_openapi::api::core::v1;
use kube::core::ApiResource;
use parking_lot::Mutex;
use proportional_scaler_api::resizer::TargetRef;
use tokio::sync::Semaphore;

use self::{kills::Kills, object::PodObject, set::PodSet};
pub(crate) use self::{
    kills::PodKill,
    set::{Member, Members, PodStates},
};
use super::{
    shared::{Share, SharedWatches},
    sizes::Sizes,
    stale::{Cause, Stale},
};
use crate::{
    cluster::{Event, Query, Watcher},
    tasks::Spawner,
    trigger::{Subscribers, Trigger},
};

/// Each watch costs a connection, and anyone who may edit a namespace may create resizers there.
const WATCHES_IN_A_NAMESPACE: usize = 32;
const NOT_FINISHED: &str = "status.phase!=Succeeded,status.phase!=Failed";

#[derive(Clone)]
pub(crate) struct PodWatches {
    watcher: Watcher,
    sizes: Sizes,
    watches: Arc<SharedWatches<PodOwner, Cache>>,
    allowances: Arc<Mutex<HashMap<String, Weak<Semaphore>>>>,
}

/// A workload, and how to find its pods.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PodOwner {
    pub(crate) namespace: String,
    pub(crate) workload: TargetRef,
    pub(crate) selector: String,
    /// Of its other containers, next to nothing is kept.
    pub(crate) containers: Vec<String>,
}

pub(crate) struct PodFeed {
    cache: Share<Cache>,
    sizes: Sizes,
}

struct Cache {
    owner: PodOwner,
    pods: PodSet,
    /// The list under way.
    staged: PodSet,
    kills: Kills,
    stale: Option<Stale>,
    subscribers: Subscribers,
}

impl PodWatches {
    pub(crate) fn new(watcher: &Watcher, spawner: Spawner, sizes: Sizes) -> Self {
        let watches = Arc::new(SharedWatches::new(spawner, watcher.timings.watch_linger));
        Self { watcher: watcher.clone(), sizes, watches, allowances: Arc::default() }
    }

    pub(crate) fn subscribe(&self, owner: &PodOwner, trigger: &Trigger) -> PodFeed {
        let follow = |cache: Arc<Mutex<Cache>>| {
            let query = Query {
                label_selector: Some(owner.selector.clone()),
                field_selector: Some(NOT_FINISHED.into()),
                ..Query::new(resource(), Some(owner.namespace.clone()))
            };
            let (watcher, allowance) = (self.watcher.clone(), self.allowance(&owner.namespace));
            async move {
                if allowance.available_permits() == 0 {
                    cache.lock().report_no_place();
                }
                let _permit = allowance.acquire().await;
                // The operator may lack the right, and then goes on without.
                watcher.watch(query, true).run(move |event| cache.lock().handle(event)).await;
            }
        };
        let cache = self.watches.share(owner, || Cache::new(owner.clone()), follow);
        cache.lock().subscribers.add(trigger);
        PodFeed { cache, sizes: self.sizes.clone() }
    }

    fn allowance(&self, namespace: &str) -> Arc<Semaphore> {
        let mut allowances = self.allowances.lock();
        allowances.get(namespace).and_then(Weak::upgrade).unwrap_or_else(|| {
            let allowance = Arc::new(Semaphore::new(WATCHES_IN_A_NAMESPACE));
            allowances.retain(|_, other| other.strong_count() > 0);
            allowances.insert(namespace.into(), Arc::downgrade(&allowance));
            allowance
        })
    }
}

impl PodFeed {
    /// With the OOM kills that have shown after the one with this serial number.
    pub(crate) fn read(&self, last_kill: u64) -> Result<PodStates, Stale> {
        let cache = self.cache.lock();
        cache.read(last_kill, |node| self.sizes.is_down(node))
    }
}

impl Cache {
    fn new(owner: PodOwner) -> Self {
        let stale = Some(Stale::listing(&resource().plural));
        let (pods, staged, kills, subscribers) = Default::default();
        Self { owner, pods, staged, kills, stale, subscribers }
    }

    fn read(&self, last_kill: u64, is_down: impl Fn(&str) -> bool) -> Result<PodStates, Stale> {
        let states =
            || PodStates { kills: self.kills.after(last_kill), ..self.pods.states(is_down) };
        self.stale.clone().map_or_else(|| Ok(states()), Err)
    }

    fn report_no_place(&mut self) {
        let message = format!(
            "the operator already watches the pods of {WATCHES_IN_A_NAMESPACE} workloads in this \
             namespace, which is its limit"
        );
        Stale::new(&resource().plural, Cause::TooManyWatches, &message).supersede(&mut self.stale);
        self.subscribers.fire();
    }

    fn handle(&mut self, event: Event<PodObject>) {
        let is_news = match event {
            Event::ListStarted => {
                self.staged = PodSet::default();
                false
            }
            Event::Listed(pod) => {
                self.put(&pod, true);
                false
            }
            Event::ListDone => {
                self.pods = mem::take(&mut self.staged);
                self.kills.retain(|name| self.pods.contains(name));
                true
            }
            Event::Added(pod) | Event::Modified(pod) => self.put(&pod, false),
            Event::Deleted(pod) => {
                self.kills.remove(pod.name());
                self.pods.remove(pod.name())
            }
            Event::Failed(failure) => {
                Stale::failed(&resource(), &failure).supersede(&mut self.stale)
            }
            Event::CaughtUp => self.stale.take().is_some(),
        };
        if is_news {
            self.subscribers.fire();
        }
    }

    /// Returns whether anything changed.
    fn put(&mut self, object: &PodObject, is_listed: bool) -> bool {
        let (pods, name) =
            (if is_listed { &mut self.staged } else { &mut self.pods }, object.name());
        if !object.belongs_to(&self.owner.workload) {
            self.kills.remove(name);
            return pods.remove(name);
        }
        let (mut pod, kills) = object.size(&self.owner.containers);
        let is_newly_killed;
        (pod.crash_loops, is_newly_killed) = self.kills.note(name, kills, is_listed);
        let member = Member { uid: object.uid(), created: object.created() };
        pods.put(name, member, pod, object.unready()) || is_newly_killed
    }
}

fn resource() -> ApiResource {
    ApiResource::erase::<v1::Pod>(&())
}
