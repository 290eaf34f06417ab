//! Whether the quotas would admit a pod in place of one that a rollout stops.
//!
//! Kubernetes applies a quota only to new pods, so pods can run that it would not admit again. A resize
//! that a quota refuses is usually taken back, but for those pods the old size would be refused too.

use std::fmt::{self, Display, Formatter};

use super::{Allowance, Field, Key, Measure, Quota, Resource, Workload, qos::Qos};
use crate::Quantity;

/// Why a quota refuses a new pod.
#[derive(Clone, Copy, Debug)]
pub(super) struct Refusal<'a> {
    quota: &'a str,
    measure: Measure,
    /// The container that lacks the value. With none, the quota is exceeded.
    lacking: Option<&'a str>,
}

impl Workload {
    /// Why a pod that stops could not be created again as it was.
    pub(super) fn why_irreplaceable(&self) -> Option<Refusal<'_>> {
        self.refusal_in_place_of(self, 1)
    }

    /// Why `pods` of these could not take the place of as many `old` ones, one by one.
    pub(super) fn refusal_in_place_of(&self, old: &Self, pods: u32) -> Option<Refusal<'_>> {
        let mut quotas = self.quotas.iter().filter(|quota| self.is_under(quota));
        quotas.find_map(|quota| {
            let old = old.is_under(quota).then_some(old);
            quota.allowances.iter().find_map(|&Allowance { measure, hard, used }| {
                let (taken, lacking) = (self.takes(measure), self.container_without(measure));
                let freed = old.map(|old| old.takes(measure)).unwrap_or_default();
                // Growth is at its peak with the last pod, and a shrink with the first.
                let pods = if taken > freed { pods.into() } else { 1 };
                let peak = used.plus(taken.times(pods)).minus(freed.times(pods));
                let is_exceeded = peak > hard && taken > Quantity::default();
                let refusal = Refusal { quota: &quota.name, measure, lacking };
                (is_exceeded || lacking.is_some()).then_some(refusal)
            })
        })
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

    fn takes(&self, measure: Measure) -> Quantity {
        let Measure::Amount(field, resource) = measure else { return Quantity::ONE };
        let of_pod = match field {
            Field::Requests => self.pod_resources.requests.get(&resource),
            Field::Limits => self.pod_resources.limits.get(&resource),
        };
        of_pod.copied().unwrap_or_else(|| self.total(field, resource))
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

/// It quotes no amount, as that would move with every pod of the namespace.
impl Display for Refusal<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { quota, measure, lacking } = self;
        match lacking {
            Some(container) => write!(
                f,
                "ResourceQuota {quota} requires {measure}, which container {container} lacks; add that \
                 value"
            ),
            None => write!(
                f,
                "the namespace is over the {measure} of ResourceQuota {quota}; raise the quota"
            ),
        }
    }
}
