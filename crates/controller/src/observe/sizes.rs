//! The size of the cluster as one formula sees it: its nodes and its inputs.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use proportional_scaler_api::Input;
use scaling_core::{ClusterSize, NodeFilter};
use tokio::time::sleep;

use super::{
    followers::Gauge,
    inputs::{InputFeed, Inputs},
    nodes::{Nodes, Totals},
    places::Claimant,
    stale::{Role, Stale},
};
use crate::{
    clock::Now,
    cluster::{Confirmation, Event, Protobuf, Query, Watcher},
    tasks::Spawner,
    telemetry::Requirement,
    trigger::{Trigger, WeakTrigger},
};

/// How long a status may lag behind the nodes when its result has not changed: 100 ms with 100
/// followers. Growing with their number keeps status updates to a small share of our one thread.
const LAG_FOR_EACH_FOLLOWER: Duration = Duration::from_millis(1);
const LONGEST_LAG: Duration = Duration::from_secs(1);
/// They are then woken a few at a time, so that a scaler that has to write never queues behind them all.
const WOKEN_TOGETHER: usize = 16;
const PAUSE_BETWEEN_BATCHES: Duration = Duration::from_millis(1);

#[derive(Clone)]
pub(crate) struct Sizes {
    nodes: Arc<Mutex<Nodes>>,
    confirmation: Arc<Confirmation>,
    inputs: Inputs,
}

pub(crate) struct SizeFeed {
    nodes: Arc<Mutex<Totals>>,
    confirmation: Arc<Confirmation>,
    inputs: Vec<(String, InputFeed)>,
}

/// The totals, as far as they are known.
#[derive(Clone, Debug, Default)]
pub(crate) struct Size {
    pub(crate) totals: Arc<ClusterSize>,
    pub(crate) has_nodes: bool,
    /// Whether the nodes and every input have been listed in full, at least once.
    pub(crate) is_complete: bool,
}

impl Sizes {
    /// Nodes are watched even with no user, so that a standby is ready to take over.
    pub(crate) fn start(watcher: &Watcher, spawner: &Spawner, listed: Requirement) -> Self {
        let nodes = Arc::new(Mutex::new(Nodes::new()));
        let query = Query::new(nodes.lock().resource.clone(), None);
        let watch = watcher.watch(query, false).starting_from_cache();
        let inputs = Inputs::new(watcher.clone(), spawner.clone());
        let sizes = Self { nodes: nodes.clone(), confirmation: Arc::default(), inputs };
        spawner.spawn(refresh_figures(nodes.clone()));
        spawner.spawn(watch.granting(sizes.confirmation.clone()).run(move |event| {
            let mut nodes = nodes.lock();
            match &event {
                Event::Modified(Protobuf(message)) if nodes.is_heartbeat(message) => return,
                Event::ListDone => listed.meet(),
                Event::Failed(_) => listed.note_failure(),
                _ => {}
            }
            nodes.handle(event.map(|Protobuf(message)| message.into()), Now::read().steady);
        }));
        sizes
    }

    /// Whether a node is known to be gone, or not Ready.
    pub(super) fn is_down(&self, node: &str) -> bool {
        self.nodes.lock().is_down(node)
    }

    pub(crate) fn subscribe(
        &self,
        filter: NodeFilter,
        gauge: Gauge,
        inputs: &[Input],
        user: &Claimant,
        trigger: &Trigger,
    ) -> SizeFeed {
        let count = |input| self.inputs.subscribe(input, user, trigger);
        SizeFeed {
            nodes: self.nodes.lock().subscribe(filter, gauge, trigger),
            confirmation: self.confirmation.clone(),
            inputs: inputs.iter().map(|input| (input.name.clone(), count(input))).collect(),
        }
    }
}

impl SizeFeed {
    /// Adds the watches that are stale to `stale`.
    pub(crate) fn read(&self, stale: &mut Vec<Stale>) -> Size {
        let nodes = self.nodes.lock();
        stale.extend(nodes.stale.as_ref().map(|it| it.in_role(Role::Nodes)));
        let has_nodes = nodes.size.is_some();
        let mut totals = nodes.size.clone().unwrap_or_default();
        for (name, input) in &self.inputs {
            let input = input.read();
            stale.extend(input.stale.as_ref().map(|it| it.in_role(Role::Input(name.clone()))));
            Arc::make_mut(&mut totals)
                .inputs
                .extend(input.count.map(|count| (name.clone(), count)));
        }
        Size {
            has_nodes,
            is_complete: has_nodes && totals.inputs.len() == self.inputs.len(),
            totals,
        }
    }

    /// Of the watches that a cut rests on. No cut is taken from a stale size, so one that is decided
    /// then comes from the spec, as with a pin, and rests on none of them.
    pub(crate) fn confirmations(&self) -> Vec<Arc<Confirmation>> {
        let inputs: Vec<_> = self.inputs.iter().map(|(_, input)| input.read()).collect();
        if self.nodes.lock().stale.is_some() || inputs.iter().any(|input| input.stale.is_some()) {
            return Vec::new();
        }
        let of_inputs = inputs.into_iter().map(|input| input.confirmation);
        of_inputs.chain([self.confirmation.clone()]).collect()
    }
}

async fn refresh_figures(nodes: Arc<Mutex<Nodes>>) {
    let changed = nodes.lock().changed.clone();
    loop {
        changed.notified().await;
        let followers = nodes.lock().follower_count().try_into().unwrap_or(u32::MAX);
        sleep(LAG_FOR_EACH_FOLLOWER.saturating_mul(followers).min(LONGEST_LAG)).await;
        let behind = nodes.lock().take_those_behind();
        for batch in behind.chunks(WOKEN_TOGETHER) {
            batch.iter().for_each(WeakTrigger::fire);
            sleep(PAUSE_BETWEEN_BATCHES).await;
        }
    }
}
