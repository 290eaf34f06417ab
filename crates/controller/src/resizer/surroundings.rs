//! What only a resizer watches: the LimitRanges of its namespace, and the pods of its target.

use parking_lot::Mutex;
use proportional_scaler_api::resizer::{Spec, TargetRef};

use crate::{
    observe::{KnownRanges, LimitRangeFeed, PodFeed, PodOwner, PodStates, PodWatches, Stale},
    target::Sources,
    trigger::Trigger,
};

/// One generation of a resizer.
pub(crate) struct Subject {
    pub(super) spec: Spec,
    pub(super) surroundings: Box<dyn Surroundings>,
}

/// These are not among the facts, as the selector of the pods is known only once the target is read.
pub(super) trait Surroundings: Send + Sync {
    fn limit_ranges(&self) -> KnownRanges;

    fn pods(&self, workload: &TargetRef, selector: &str) -> Result<PodStates, Stale>;
}

pub(super) struct Watched {
    namespace: String,
    limit_ranges: LimitRangeFeed,
    pod_watches: PodWatches,
    trigger: Trigger,
    /// The last selector that was asked for, and its feed.
    pods: Mutex<Option<(String, PodFeed)>>,
}

impl Watched {
    pub(super) fn new(namespace: &str, sources: &Sources, trigger: &Trigger) -> Self {
        Self {
            namespace: namespace.into(),
            limit_ranges: sources.limit_ranges.subscribe(namespace, trigger),
            pod_watches: sources.pods.clone(),
            trigger: trigger.clone(),
            pods: Mutex::default(),
        }
    }
}

impl Surroundings for Watched {
    fn limit_ranges(&self) -> KnownRanges {
        self.limit_ranges.read()
    }

    fn pods(&self, workload: &TargetRef, selector: &str) -> Result<PodStates, Stale> {
        let mut pods = self.pods.lock();
        pods.take_if(|(followed, _)| followed != selector);
        let (_, feed) = pods.get_or_insert_with(|| {
            let (namespace, workload) = (self.namespace.clone(), workload.clone());
            let owner = PodOwner { namespace, workload, selector: selector.into() };
            (selector.into(), self.pod_watches.subscribe(&owner, &self.trigger))
        });
        feed.read()
    }
}
