//! The pods of each resized workload. Of a ready pod, only the name is kept.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    mem,
    sync::{Arc, Weak},
};

use k8s_openapi::api::core::v1;
use kube::core::ApiResource;
use parking_lot::Mutex;
use proportional_scaler_api::{
    CappedList,
    resizer::{TargetRef, WorkloadKind},
};
use serde::{Deserialize, de::IgnoredAny};
use tokio::sync::Semaphore;

use super::{
    shared::{Share, SharedWatches},
    sizes::Sizes,
    stale::{Cause, Stale},
};
use crate::{
    cluster::{Event, Query, Versioned, Watcher, one_line},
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
}

pub(crate) struct PodFeed {
    cache: Share<Cache>,
    sizes: Sizes,
}

/// How many of a workload's pods are in each state.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct PodStates {
    pub(crate) ready: u32,
    /// They are starting or terminating.
    pub(crate) changing: u32,
    /// They are on a node that is down, where no pod can start or end.
    pub(crate) stranded: u32,
    pub(crate) unschedulable: u32,
    /// The name of one of those, and what the scheduler says of it.
    pub(crate) rejection: Option<(Box<str>, Box<str>)>,
}

struct Cache {
    workload: TargetRef,
    pods: PodSet,
    /// The list under way.
    staged: PodSet,
    stale: Option<Stale>,
    subscribers: Subscribers,
}

/// Nearly all pods are ready, and a reading looks only at the others.
#[derive(Default)]
struct PodSet {
    ready: HashSet<Box<str>>,
    others: BTreeMap<Box<str>, Unready>,
}

#[derive(PartialEq)]
enum Unready {
    Unscheduled,
    Unschedulable(Box<str>),
    OnNode(Box<str>),
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Pod {
    metadata: Metadata,
    spec: Spec,
    status: Status,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    name: Box<str>,
    resource_version: Option<String>,
    deletion_timestamp: Option<IgnoredAny>,
    owner_references: CappedList<Owner, 16>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Owner {
    kind: String,
    name: String,
    controller: bool,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    node_name: Option<Box<str>>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Status {
    conditions: CappedList<Condition, 64>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Condition {
    r#type: String,
    status: String,
    reason: String,
    message: String,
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
        let cache = self.watches.share(owner, || Cache::new(owner.workload.clone()), follow);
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
    pub(crate) fn read(&self) -> Result<PodStates, Stale> {
        let cache = self.cache.lock();
        let states = || cache.pods.states(|node| self.sizes.is_down(node));
        cache.stale.clone().map_or_else(|| Ok(states()), Err)
    }
}

impl Cache {
    fn new(workload: TargetRef) -> Self {
        let stale = Some(Stale::listing(&resource().plural));
        let (pods, staged, subscribers) = Default::default();
        Self { workload, pods, staged, stale, subscribers }
    }

    fn report_no_place(&mut self) {
        let message = format!(
            "the operator already watches the pods of {WATCHES_IN_A_NAMESPACE} workloads in this \
             namespace, which is its limit"
        );
        Stale::new(&resource().plural, Cause::TooManyWatches, &message).supersede(&mut self.stale);
        self.subscribers.fire();
    }

    fn handle(&mut self, event: Event<Pod>) {
        let is_news = match event {
            Event::ListStarted => {
                self.staged = PodSet::default();
                false
            }
            Event::Listed(pod) => {
                self.staged.put(pod, &self.workload);
                false
            }
            Event::ListDone => {
                self.pods = mem::take(&mut self.staged);
                true
            }
            Event::Added(pod) | Event::Modified(pod) => self.pods.put(pod, &self.workload),
            Event::Deleted(pod) => self.pods.remove(&pod.metadata.name),
            Event::Failed(failure) => {
                Stale::failed(&resource(), &failure).supersede(&mut self.stale)
            }
            Event::CaughtUp => self.stale.take().is_some(),
        };
        if is_news {
            self.subscribers.fire();
        }
    }
}

impl PodSet {
    /// Returns whether anything changed.
    fn put(&mut self, pod: Pod, workload: &TargetRef) -> bool {
        if !pod.belongs_to(workload) {
            return self.remove(&pod.metadata.name);
        }
        let (unready, name) = (pod.unready(), pod.metadata.name);
        let Some(unready) = unready else {
            self.others.remove(&name);
            return self.ready.insert(name);
        };
        let is_news = self.others.get(&name) != Some(&unready);
        self.ready.remove(&name);
        self.others.insert(name, unready);
        is_news
    }

    fn remove(&mut self, name: &str) -> bool {
        self.ready.remove(name) || self.others.remove(name).is_some()
    }

    fn states(&self, is_down: impl Fn(&str) -> bool) -> PodStates {
        let ready = self.ready.len().try_into().unwrap_or(u32::MAX);
        let mut states = PodStates { ready, ..PodStates::default() };
        for (name, unready) in &self.others {
            match unready {
                Unready::OnNode(node) if is_down(node) => states.stranded += 1,
                Unready::OnNode(_) | Unready::Unscheduled => states.changing += 1,
                Unready::Unschedulable(message) => {
                    states.unschedulable += 1;
                    states.rejection.get_or_insert_with(|| (name.clone(), message.clone()));
                }
            }
        }
        states
    }
}

impl Pod {
    /// Other workloads may carry the same labels. A ReplicaSet is named after its Deployment.
    fn belongs_to(&self, workload: &TargetRef) -> bool {
        let mut controllers = self.metadata.owner_references.0.iter().filter(|it| it.controller);
        controllers.any(|Owner { kind, name, .. }| match workload.kind {
            WorkloadKind::Deployment => {
                let stem = name.rsplit_once('-').map(|(stem, _hash)| stem);
                kind == "ReplicaSet" && stem == Some(workload.name.as_str())
            }
            own => (kind.as_str(), name) == (own.as_str(), &workload.name),
        })
    }

    fn unready(&self) -> Option<Unready> {
        let condition = |name: &str| self.status.conditions.0.iter().find(|it| it.r#type == name);
        let is_ready = condition("Ready").is_some_and(|ready| ready.status == "True");
        let rejection = condition("PodScheduled").filter(|it| it.reason == "Unschedulable");
        match (&self.spec.node_name, rejection) {
            _ if is_ready && self.metadata.deletion_timestamp.is_none() => None,
            (Some(node), _) => Some(Unready::OnNode(node.clone())),
            (None, Some(it)) => Some(Unready::Unschedulable(one_line(&it.message).into())),
            (None, None) => Some(Unready::Unscheduled),
        }
    }
}

impl Versioned for Pod {
    fn resource_version(&self) -> Option<&str> {
        self.metadata.resource_version.as_deref()
    }
}

fn resource() -> ApiResource {
    ApiResource::erase::<v1::Pod>(&())
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn pod(name: &str, replica_set: &str, node: Option<&str>, condition: &Value) -> Pod {
        let owner = json!({ "kind": "ReplicaSet", "name": replica_set, "controller": true });
        let pod = json!({
            "metadata": { "name": name, "ownerReferences": [owner] },
            "spec": { "nodeName": node },
            "status": { "conditions": [condition] },
        });
        Pod::deserialize(pod).unwrap()
    }

    #[test]
    fn each_of_a_workloads_own_pods_is_counted_under_one_state() {
        let workload = TargetRef { kind: WorkloadKind::Deployment, name: "dns".into() };
        let [ready, unready] = ["True", "False"].map(|it| json!({ "type": "Ready", "status": it }));
        let rejected =
            json!({ "type": "PodScheduled", "reason": "Unschedulable", "message": "full" });
        let mut terminating = pod("a", "dns-7f9", Some("up"), &ready);
        terminating.metadata.deletion_timestamp = Some(IgnoredAny);

        let mut pods = PodSet::default();
        for (pod, is_news) in [
            (pod("a", "dns-7f9", Some("up"), &ready), true),
            (terminating, true),
            (pod("b", "dns-7f9", Some("up"), &unready), true),
            (pod("b", "dns-7f9", Some("up"), &ready), true),
            (pod("b", "dns-7f9", Some("up"), &ready), false),
            (pod("c", "dns-7f9", Some("down"), &unready), true),
            (pod("d", "dns-5c4", None, &rejected), true),
            (pod("e", "dns-canary-5c4", None, &rejected), false),
        ] {
            assert_eq!(pods.put(pod, &workload), is_news);
        }
        let rejection = Some(("d".into(), "full".into()));
        assert_eq!(
            pods.states(|node| node == "down"),
            PodStates { ready: 1, changing: 1, stranded: 1, unschedulable: 1, rejection }
        );
    }
}
