//! Whether the quotas would admit a workload's pods at another size.
//!
//! Taking a resize back is not enough here. Other pods may take the room of one that has stopped. And a
//! quota applies only to new pods, so pods can run that it would not admit again at any size.

use super::{Allowance, Field, Growth, Key, Measure, Order, Quota, Resource, Workload, qos::Qos};
use crate::Quantity;

/// The explanation names each.
const MOST_REFUSALS: usize = 8;

/// Why a quota refuses a pod.
#[derive(Clone, Debug)]
pub(super) struct Refusal {
    pub(super) quota: String,
    /// The name of the allowance.
    pub(super) line: String,
    pub(super) cause: Cause,
}

#[derive(Clone, Debug)]
pub(super) enum Cause {
    /// The quota would have to allow this much.
    Needs(Quantity),
    /// This container lacks the value.
    Unstated(String),
}

/// How pods get a new size.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Way {
    /// A quota then judges only what grows.
    InPlace,
    Rollout(Order),
}

impl Workload {
    /// Whether a pod that stops could not be created again as it was.
    pub(super) fn is_over_quota(&self) -> bool {
        !self.refusals_in_place_of(self, Way::Rollout(Order::OneStopsFirst)).is_empty()
    }

    /// Why these pods could not take the place of the `old` ones.
    pub(super) fn refusals_in_place_of(&self, old: &Self, way: Way) -> Vec<Refusal> {
        let refusals = self.own_quotas().flat_map(|quota| {
            let old = old.is_under(quota).then_some(old);
            quota.allowances.iter().filter_map(move |allowance| {
                let cause = self.breach(allowance, old, way)?;
                Some(Refusal { quota: quota.name.clone(), line: allowance.name.clone(), cause })
            })
        });
        refusals.take(MOST_REFUSALS).collect()
    }

    /// Whether a quota has no room for one more of these pods, and would have even less for `other`.
    pub(super) fn leaves_less_room_for(&self, other: &Self) -> bool {
        self.own_quotas().flat_map(|quota| &quota.allowances).any(|it| {
            let taken = self.takes(it.measure);
            it.used.plus(taken) > it.hard && other.takes(it.measure) > taken
        })
    }

    /// `stopped` pods have left the quota for a moment, and need their room back too.
    pub(super) fn growth_since(&self, old: &Self, stopped: u32) -> Growth {
        let measures = (Resource::ALL.iter()).flat_map(|&it| {
            [Field::Requests, Field::Limits].map(|field| Measure::Amount(field, it))
        });
        let growth = |measure| {
            let (taken, freed) = (self.takes(measure), old.takes(measure));
            let returning = taken.min(freed).times(stopped.into());
            (measure, taken.minus(freed).times(self.replicas.into()).plus(returning))
        };
        measures.map(growth).collect()
    }

    fn breach(&self, allowance: &Allowance, old: Option<&Self>, way: Way) -> Option<Cause> {
        let Allowance { measure, hard, used, .. } = *allowance;
        if let Some(container) = self.container_without(measure).filter(|_| way != Way::InPlace) {
            return Some(Cause::Unstated(container.into()));
        }
        let (taken, pods) = (self.takes(measure), self.replicas.into());
        let freed = old.map(|old| old.takes(measure)).unwrap_or_default();
        let (growth, saving) = (taken.minus(freed), freed.minus(taken));
        let grown = used.plus(self.reserved.of(measure)).plus(growth.times(pods));
        // Growth is at its peak with the last pod, and anything else with the first.
        let peak = match way {
            _ if taken == Quantity::default() => return None,
            Way::Rollout(Order::OneStartsFirst { .. }) if taken > freed => grown.plus(freed),
            _ if taken > freed => grown,
            Way::InPlace => return None,
            Way::Rollout(Order::OneStartsFirst { .. }) => used.plus(taken),
            Way::Rollout(Order::OneStopsFirst) => used.minus(saving),
            Way::Rollout(Order::AllStopFirst) => used.minus(saving.times(pods)),
        };
        (peak > hard).then_some(Cause::Needs(peak))
    }

    fn own_quotas(&self) -> impl Iterator<Item = &Quota> {
        self.quotas.iter().filter(|quota| self.is_under(quota))
    }

    /// A scope that the template does not tell us about is taken to apply.
    fn is_under(&self, quota: &Quota) -> bool {
        let is_best_effort = || !self.has_pod_resources() && self.qos() == Some(Qos::BestEffort);
        quota.scopes.matches(|scope| match scope {
            "PriorityClass" => self.priority_class.as_deref(),
            "BestEffort" => is_best_effort().then_some(""),
            "NotBestEffort" => (!is_best_effort()).then_some(""),
            // A workload's pods cannot have a deadline.
            "Terminating" => None,
            _ => Some(""),
        })
    }

    /// Of other resources, it tells only whether a pod takes any.
    fn takes(&self, measure: Measure) -> Quantity {
        let (of_pod, field, resource) = match measure {
            Measure::Other if !self.has_other_resources => return Quantity::default(),
            Measure::Pods | Measure::Other => return Quantity::ONE,
            Measure::Amount(field @ Field::Requests, it) => {
                (&self.pod_resources.requests, field, it)
            }
            Measure::Amount(field @ Field::Limits, it) => (&self.pod_resources.limits, field, it),
        };
        of_pod.get(&resource).copied().unwrap_or_else(|| self.total(field, resource))
    }

    /// A quota of CPU or memory wants a value from every container, unless the pod has its own resources.
    fn container_without(&self, measure: Measure) -> Option<&str> {
        let Measure::Amount(field, resource) = measure else { return None };
        if resource == Resource::EphemeralStorage || self.has_pod_resources() {
            return None;
        }
        let mut names = self.containers.iter().map(|container| container.name.as_str());
        names.find(|&name| self.effective(&Key::new(name, field, resource)).is_none())
    }
}
