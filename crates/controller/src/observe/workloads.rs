//! Watches of the kinds that can be a target, and of the HPAs that may claim one.

use std::{
    collections::{BTreeSet, HashMap},
    mem,
    sync::Arc,
};

use kube::core::ApiResource;

use super::{
    record::{ObjectKey, Owner, Record, Workload},
    shared::{Share, SharedWatches},
    stale::{Role, Stale},
};
use crate::{
    cluster::{Confirmation, Event, Query, Watcher},
    tasks::Spawner,
    trigger::{Subscribers, Trigger},
};

#[derive(Clone)]
pub(crate) struct Workloads {
    watcher: Watcher,
    watches: Arc<SharedWatches<Query, Cache>>,
}

/// What one watch shows of one object.
pub(crate) struct WorkloadFeed {
    cache: Share<Cache>,
    key: ObjectKey,
}

/// An HPA that scales a workload.
#[derive(Clone, Debug)]
pub(crate) struct Autoscaler {
    pub(crate) name: String,
    pub(crate) owner: Option<Box<Owner>>,
}

struct Cache {
    resource: ApiResource,
    stale: Option<Stale>,
    confirmation: Arc<Confirmation>,
    records: HashMap<ObjectKey, Arc<Record>>,
    /// The list under way.
    staged: HashMap<ObjectKey, Arc<Record>>,
    /// Each workload that an HPA scales, with that HPA.
    autoscaled: BTreeSet<(ObjectKey, ObjectKey)>,
    last_count_version: u64,
    subscribers: HashMap<ObjectKey, Subscribers>,
}

impl Workloads {
    pub(crate) fn new(watcher: &Watcher, spawner: Spawner) -> Self {
        let watches = Arc::new(SharedWatches::new(spawner, watcher.timings.watch_linger));
        Self { watcher: watcher.clone(), watches }
    }

    /// Follows an object through the watch of `resource` in `scope`, or in all namespaces. If that
    /// is the watch of HPAs, it also follows those that scale the object.
    pub(crate) fn subscribe(
        &self,
        resource: ApiResource,
        scope: Option<&str>,
        key: ObjectKey,
        trigger: &Trigger,
    ) -> WorkloadFeed {
        let query = Query::new(resource, scope.map(String::from));
        let cache = self.watches.share(
            &query,
            || Cache::new(query.resource.clone()),
            |cache| {
                let confirmation = cache.lock().confirmation.clone();
                let watch = self.watcher.watch(query.clone(), false).granting(confirmation);
                watch.run(move |event| cache.lock().handle(event))
            },
        );
        cache.lock().subscribe(key.clone(), trigger);
        WorkloadFeed { cache, key }
    }
}

impl WorkloadFeed {
    /// A stale watch still answers with what it last saw.
    pub(crate) fn record(&self) -> Option<Arc<Record>> {
        self.cache.lock().records.get(&self.key).cloned()
    }

    pub(crate) fn autoscaler(&self) -> Option<Autoscaler> {
        self.cache.lock().autoscaler_of(&self.key)
    }

    /// `None` while the watch is stale.
    pub(crate) fn confirmation(&self) -> Option<Arc<Confirmation>> {
        let cache = self.cache.lock();
        cache.stale.is_none().then(|| cache.confirmation.clone())
    }

    pub(crate) fn stale(&self, role: Role) -> Option<Stale> {
        self.cache.lock().stale.as_ref().map(|stale| stale.in_role(role))
    }
}

impl Cache {
    fn new(resource: ApiResource) -> Self {
        let (confirmation, records, staged, autoscaled, subscribers) = Default::default();
        let stale = Some(Stale::listing(&resource.plural));
        Self {
            resource,
            stale,
            confirmation,
            records,
            staged,
            autoscaled,
            last_count_version: 0,
            subscribers,
        }
    }

    fn subscribe(&mut self, key: ObjectKey, trigger: &Trigger) {
        if self.subscribers.len() == self.subscribers.capacity() {
            self.subscribers.retain(|_, subscribers| subscribers.count() > 0);
        }
        self.subscribers.entry(key).or_default().add(trigger);
    }

    fn autoscaler_of(&self, key: &ObjectKey) -> Option<Autoscaler> {
        let first = self.autoscaled.range((key.clone(), ObjectKey::default())..).next();
        let (_, hpa) = first.filter(|(workload, _)| workload == key)?;
        Some(Autoscaler { name: hpa.name().into(), owner: self.records.get(hpa)?.owner.clone() })
    }

    fn handle(&mut self, event: Event<Workload>) {
        let concerns_all = match event {
            Event::ListStarted => {
                self.staged.clear();
                false
            }
            Event::Listed(object) => {
                let record = self.record(&object);
                self.staged.insert(object.key(&self.resource), Arc::new(record));
                false
            }
            Event::ListDone => {
                self.records = mem::take(&mut self.staged);
                let hpas = self.records.iter();
                self.autoscaled = hpas
                    .filter_map(|(key, hpa)| Some((hpa.scales.clone()?, key.clone())))
                    .collect();
                true
            }
            Event::Added(object) | Event::Modified(object) => {
                self.update(&object);
                false
            }
            Event::Deleted(object) => {
                self.replace(object.key(&self.resource), None);
                false
            }
            Event::Failed(failure) => {
                Stale::failed(&self.resource, &failure).supersede(&mut self.stale)
            }
            Event::CaughtUp => self.stale.take().is_some(),
        };
        if concerns_all {
            self.subscribers.values().for_each(Subscribers::fire);
        }
    }

    fn record(&mut self, object: &Workload) -> Record {
        self.last_count_version += 1;
        object.record(&self.resource, self.last_count_version)
    }

    fn update(&mut self, object: &Workload) {
        let (key, mut record) = (object.key(&self.resource), self.record(object));
        if let Some(old) = self.records.get(&key).filter(|old| old.count == record.count) {
            record.count_version = old.count_version;
            if **old == record {
                return;
            }
        }
        self.replace(key, Some(record));
    }

    fn replace(&mut self, key: ObjectKey, record: Option<Record>) {
        let wake = |key| self.subscribers.get(key).inspect(|subscribers| subscribers.fire());
        let was_scaling = self.records.remove(&key).and_then(|old| old.scales.clone());
        let is_scaling = record.as_ref().and_then(|new| new.scales.clone());
        [&key].into_iter().chain(&was_scaling).chain(&is_scaling).for_each(|key| _ = wake(key));

        if let Some(workload) = was_scaling {
            self.autoscaled.remove(&(workload, key.clone()));
        }
        self.autoscaled.extend(is_scaling.map(|workload| (workload, key.clone())));
        self.records.extend(record.map(|record| (key, Arc::new(record))));
    }
}

#[cfg(test)]
mod tests {
    use proportional_scaler_api::scaler::BuiltInKind;
    use serde_json::{Value, json};

    use super::*;

    fn object(name: &str, spec: Value, status: Value) -> Workload {
        let metadata = json!({ "namespace": "a", "name": name, "uid": "1" });
        serde_json::from_value(json!({ "metadata": metadata, "spec": spec, "status": status }))
            .unwrap()
    }

    fn subscribed(kind: BuiltInKind) -> (Cache, ObjectKey, Trigger, impl Fn() -> bool) {
        let (mut cache, (trigger, has_fired)) =
            (Cache::new(kind.api_resource()), Trigger::watched());
        let key = ObjectKey::new("a", "Deployment.apps/dns");
        cache.subscribe(key.clone(), &trigger);
        (cache, key, trigger, has_fired)
    }

    #[test]
    fn the_count_version_shows_every_change_of_the_count_and_no_other() {
        let (mut cache, key, _trigger, has_fired) = subscribed(BuiltInKind::Deployment);
        let mut modify = |replicas: u32, available: u32| {
            let status = json!({ "replicas": 9, "availableReplicas": available });
            cache.handle(Event::Modified(object("dns", json!({ "replicas": replicas }), status)));
            (cache.records[&key].count_version, has_fired())
        };
        let (first, _) = modify(3, 3);
        assert_eq!(modify(3, 3), (first, false));
        assert_eq!(modify(3, 2), (first, true));
        modify(5, 2);
        assert_ne!(modify(3, 2).0, first);
    }

    #[test]
    fn an_hpa_wakes_the_users_of_the_workload_that_it_takes_or_leaves() {
        let (mut cache, key, _trigger, has_fired) =
            subscribed(BuiltInKind::HorizontalPodAutoscaler);
        let mut point_at = |name: &str| {
            let spec = json!({ "scaleTargetRef": { "kind": "Deployment", "name": name } });
            cache.handle(Event::Modified(object("hpa", spec, json!({}))));
            (cache.autoscaler_of(&key).map(|hpa| hpa.name), has_fired())
        };
        assert_eq!(point_at("web"), (None, false));
        assert_eq!(point_at("dns"), (Some("hpa".into()), true));
        assert_eq!(point_at("web"), (None, true));
    }
}
