//! The one watch of nodes, reduced to running totals for each distinct filter.

use std::{collections::HashMap, mem, sync::Arc};

use jiff::Timestamp;
use k8s_openapi::api::core::v1::Node;
use kube::core::ApiResource;
use parking_lot::Mutex;
use proportional_scaler_api::NodeObject;
use scaling_core::{Census, ClusterSize, NodeChange, NodeFilter, Tally};
use tokio::sync::Notify;

use super::{
    followers::{Followers, Gauge},
    node_message::NodeMessage,
    stale::Stale,
};
use crate::{
    cluster::Event,
    trigger::{Trigger, WeakTrigger},
};

pub(super) struct Nodes {
    pub(super) resource: ApiResource,
    census: Census,
    /// Room to read a heartbeat into.
    scratch: scaling_core::Node,
    is_listed: bool,
    /// Woken when a total changes, so that the followers that were not woken at once are woken later.
    pub(super) changed: Arc<Notify>,
    stale: Option<Stale>,
    totals: HashMap<NodeFilter, (Tally, Arc<Mutex<Totals>>)>,
}

/// The cluster through one filter. It changes only when a total does, so never for a heartbeat.
pub(super) struct Totals {
    /// `None` before the first complete list.
    pub(super) size: Option<Arc<ClusterSize>>,
    pub(super) stale: Option<Stale>,
    followers: Followers,
}

impl Nodes {
    pub(super) fn new() -> Self {
        let resource = ApiResource::erase::<Node>(&());
        let stale = Some(Stale::listing(&resource.plural));
        let (census, scratch, changed, totals) = Default::default();
        Self { resource, census, scratch, is_listed: false, changed, stale, totals }
    }

    /// A new filter is counted from memory. Its totals are dropped after their last user.
    pub(super) fn subscribe(
        &mut self,
        filter: NodeFilter,
        gauge: Gauge,
        trigger: &Trigger,
    ) -> Arc<Mutex<Totals>> {
        if !self.totals.contains_key(&filter) {
            self.drop_unused_totals();
        }
        let (_, totals) = self.totals.entry(filter).or_insert_with_key(|filter| {
            let tally = self.census.count(filter);
            let size = self.is_listed.then(|| Arc::new(tally.size().clone()));
            let (stale, followers) = (self.stale.clone(), Followers::default());
            (tally, Arc::new(Mutex::new(Totals { size, stale, followers })))
        });
        let Totals { size, followers, .. } = &mut *totals.lock();
        followers.add(trigger, gauge, size.as_deref());
        totals.clone()
    }

    pub(super) fn is_down(&self, node: &str) -> bool {
        self.is_listed && !self.census.is_ready(node)
    }

    pub(super) fn follower_count(&self) -> usize {
        self.totals.values().map(|(_, totals)| totals.lock().followers.len()).sum()
    }

    pub(super) fn take_those_behind(&self) -> Vec<WeakTrigger> {
        let mut behind = Vec::new();
        for (_, totals) in self.totals.values() {
            totals.lock().followers.take_those_behind(&mut behind);
        }
        behind
    }

    /// Whether the node is as we know it, as after nearly every change.
    pub(super) fn is_heartbeat(&mut self, message: &NodeMessage) -> bool {
        let mut node = mem::take(&mut self.scratch);
        message.write_to(&mut node);
        let is_known = self.census.knows(message.name(), &node);
        if is_known {
            self.scratch = node;
        }
        is_known
    }

    pub(super) fn handle(&mut self, event: Event<NodeObject>, now: Timestamp) {
        match event {
            Event::ListStarted => self.census.start_list(),
            Event::Listed(object) => self.census.stage(&object.name, object.node),
            Event::ListDone => {
                self.census.finish_list(now);
                self.is_listed = true;
                for (filter, (tally, _)) in &mut self.totals {
                    *tally = self.census.count(filter);
                }
                self.publish();
            }
            Event::Added(object) | Event::Modified(object) => {
                let change = self.census.put(&object.name, object.node, now);
                self.apply(change);
            }
            Event::Deleted(object) => {
                let change = self.census.remove(&object.name);
                self.apply(change);
            }
            Event::Failed(failure) => {
                Stale::failed(&self.resource, &failure).supersede(&mut self.stale);
                self.publish();
            }
            Event::CaughtUp => {
                self.stale = None;
                self.publish();
            }
        }
    }

    fn apply(&mut self, change: Option<NodeChange<'_>>) {
        if let Some(change) = change {
            self.totals.values_mut().for_each(|(tally, _)| tally.apply(&change));
            self.publish();
        }
    }

    fn publish(&mut self) {
        self.drop_unused_totals();
        for (tally, totals) in self.totals.values() {
            let (size, mut totals) = (self.is_listed.then(|| tally.size()), totals.lock());
            if totals.size.as_deref() != size || totals.stale != self.stale {
                let concerns_all = totals.stale != self.stale
                    || totals.size.as_deref().map(bounds) != size.map(bounds);
                (totals.size, totals.stale) = (size.cloned().map(Arc::new), self.stale.clone());
                totals.followers.announce(size, concerns_all);
                self.changed.notify_one();
            }
        }
    }

    fn drop_unused_totals(&mut self) {
        self.totals.retain(|_, (_, totals)| Arc::strong_count(totals) > 1);
    }
}

/// The parts of a size that can change a decision even if the formula's result stays the same.
fn bounds(size: &ClusterSize) -> impl PartialEq {
    (size.nodes == 0, size.placeable, size.open, size.zones, &size.unreadable)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{Event::*, *};
    use crate::cluster::Failure;

    fn node(name: &str) -> NodeObject {
        let status = json!({ "conditions": [{ "type": "Ready", "status": "True" }] });
        serde_json::from_value(json!({ "metadata": { "name": name }, "status": status })).unwrap()
    }

    fn feed(nodes: &mut Nodes, events: impl IntoIterator<Item = Event<NodeObject>>) {
        events.into_iter().for_each(|event| nodes.handle(event, Timestamp::UNIX_EPOCH));
    }

    fn count_and_staleness(totals: &Mutex<Totals>) -> (Option<u64>, bool) {
        let totals = totals.lock();
        (totals.size.as_ref().map(|s| s.nodes), totals.stale.is_some())
    }

    #[test]
    fn only_a_complete_list_counts_and_a_heartbeat_wakes_nothing() {
        let (mut nodes, (trigger, has_fired)) = (Nodes::new(), Trigger::watched());
        let totals = nodes.subscribe(NodeFilter::default(), Box::new(|size| size.nodes), &trigger);
        feed(&mut nodes, [ListStarted, Listed(node("a")), Listed(node("b"))]);
        assert_eq!(count_and_staleness(&totals), (None, true));
        feed(&mut nodes, [ListDone, CaughtUp]);
        assert_eq!(count_and_staleness(&totals), (Some(2), false));
        assert!(has_fired());

        feed(&mut nodes, [Modified(node("a"))]);
        assert!(!has_fired());

        let failed = || Failed(Failure::unanswered("cut"));
        feed(&mut nodes, [failed(), ListStarted, Listed(node("gone")), failed()]);
        feed(&mut nodes, [ListStarted, Listed(node("c"))]);
        assert_eq!(count_and_staleness(&totals), (Some(2), true));
        feed(&mut nodes, [ListDone]);
        assert_eq!(count_and_staleness(&totals), (Some(1), true));
        feed(&mut nodes, [CaughtUp]);
        assert_eq!(count_and_staleness(&totals), (Some(1), false));
    }

    #[test]
    fn a_follower_whose_gauge_stands_still_is_woken_after_the_others() {
        let (mut nodes, (trigger, has_fired)) = (Nodes::new(), Trigger::watched());
        let _totals =
            nodes.subscribe(NodeFilter::default(), Box::new(|size| size.nodes / 3), &trigger);
        feed(&mut nodes, [ListStarted, Listed(node("a")), ListDone, CaughtUp]);
        assert!(has_fired());

        feed(&mut nodes, [Added(node("b"))]);
        assert!(!has_fired());
        nodes.take_those_behind().iter().for_each(WeakTrigger::fire);
        assert!(has_fired());

        feed(&mut nodes, [Added(node("c"))]);
        assert!(has_fired());
        nodes.take_those_behind().iter().for_each(WeakTrigger::fire);
        assert!(!has_fired());
    }

    #[test]
    fn equal_filters_share_totals_that_go_with_their_last_user() {
        let (mut nodes, (trigger, _)) = (Nodes::new(), Trigger::watched());
        let users = [(); 2].map(|()| {
            nodes.subscribe(NodeFilter::default(), Box::new(|size| size.nodes), &trigger)
        });
        assert!(Arc::ptr_eq(&users[0], &users[1]));
        drop(users);
        feed(&mut nodes, [Added(node("a"))]);
        assert!(nodes.totals.is_empty());
    }
}
