//! What only a resizer watches: the LimitRanges and quotas of its namespace, and the pods of its target.

use parking_lot::Mutex;
use proportional_scaler_api::resizer::Spec;
use scaling_core::resize::{Growth, LimitRange, Quota};

use crate::{
    observe::{KnownRules, PodFeed, PodOwner, PodStates, PodWatches, RuleFeed, Stale},
    target::{Reservation, Sources},
    trigger::Trigger,
};

/// One generation of a resizer.
pub(crate) struct Subject {
    pub(super) spec: Spec,
    pub(super) surroundings: Box<dyn Surroundings>,
}

/// These are not among the facts, as the selector of the pods is known only once the target is read.
pub(super) trait Surroundings: Send + Sync {
    fn namespace(&self) -> &str;

    fn limit_ranges(&self) -> KnownRules<LimitRange>;

    fn quotas(&self) -> KnownRules<Quota>;

    /// What other resizes are about to take of the quotas.
    fn reserved(&self) -> Growth;

    fn reserve(&self, growth: Growth);

    /// With the OOM kills that have shown after the one with this serial number.
    fn pods(&self, spec: &Spec, selector: &str, last_kill: u64) -> Result<PodStates, Stale>;
}

pub(super) struct Watched {
    namespace: String,
    limit_ranges: RuleFeed<LimitRange>,
    quotas: RuleFeed<Quota>,
    reservation: Reservation,
    pod_watches: PodWatches,
    trigger: Trigger,
    /// The last selector that was asked for, and its feed.
    pods: Mutex<Option<(String, PodFeed)>>,
}

impl Watched {
    pub(super) fn new(namespace: &str, sources: &Sources, trigger: &Trigger) -> Self {
        Self {
            namespace: namespace.into(),
            limit_ranges: sources.pod_rules.limit_ranges(namespace, trigger),
            quotas: sources.pod_rules.quotas(namespace, trigger),
            reservation: sources.reservations.join(namespace),
            pod_watches: sources.pods.clone(),
            trigger: trigger.clone(),
            pods: Mutex::default(),
        }
    }
}

impl Surroundings for Watched {
    fn namespace(&self) -> &str {
        &self.namespace
    }

    fn limit_ranges(&self) -> KnownRules<LimitRange> {
        self.limit_ranges.read()
    }

    fn quotas(&self) -> KnownRules<Quota> {
        self.quotas.read()
    }

    fn reserved(&self) -> Growth {
        self.reservation.of_others()
    }

    fn reserve(&self, growth: Growth) {
        self.reservation.set(growth);
    }

    fn pods(&self, spec: &Spec, selector: &str, last_kill: u64) -> Result<PodStates, Stale> {
        let mut pods = self.pods.lock();
        pods.take_if(|(followed, _)| followed != selector);
        let (_, feed) = pods.get_or_insert_with(|| {
            let (namespace, workload) = (self.namespace.clone(), spec.target.clone());
            let containers = spec.policy.containers();
            let owner = PodOwner { namespace, workload, selector: selector.into(), containers };
            (selector.into(), self.pod_watches.subscribe(&owner, &self.trigger))
        });
        feed.read(last_kill)
    }
}
