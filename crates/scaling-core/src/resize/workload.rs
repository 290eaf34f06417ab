//! The target: its pod template, what Kubernetes adds to that, and how it replaces its pods.

use std::{collections::BTreeSet, sync::LazyLock};

use super::{
    Factor, Field, Growth, Key, LimitRange, PerResource, PerValue, Quota, Resource, Strategy,
    Values, qos::Qos,
};
use crate::Quantity;

/// What a resizer knows of its target.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Workload {
    /// Tells a target that was created again from the one before it.
    pub uid: String,
    /// The values that the pod template states, managed or not. Where pods are resized in place, the
    /// [history](super::History::follow) puts the size in force here.
    pub values: Values,
    /// The values that a container learns only when it starts: an `env` reads them, or their
    /// `resizePolicy` is `RestartContainer`.
    pub read_at_start: BTreeSet<Key>,
    /// What OOM kills have added to the formulas. The history puts them here too.
    pub oom_factors: PerValue<Factor>,
    /// The template's containers, in its order.
    pub containers: Vec<Container>,
    /// The template's pod-level `resources`.
    pub pod_resources: PodResources,
    /// Whether a container has huge pages or an extended resource.
    pub has_other_resources: bool,
    /// The pods' `priorityClassName`.
    pub priority_class: Option<String>,
    /// The LimitRanges of the namespace.
    pub limit_ranges: Vec<LimitRange>,
    /// Its ResourceQuotas.
    pub quotas: Vec<Quota>,
    /// What other workloads' resizes are about to take of them.
    pub reserved: Growth,
    /// How many pods it should have, and so needs room for in a quota.
    pub replicas: u32,
    /// How a new template reaches the pods.
    pub strategy: Strategy,
}

/// A container of the pod template.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Container {
    /// Its name.
    pub name: String,
    /// When it runs.
    pub role: Role,
}

/// When a container runs, which decides what it shares the pod with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It is under `containers`.
    App,
    /// An init container that runs to its end before the next one starts.
    Init,
    /// An init container that keeps running.
    Sidecar,
}

/// The budget that a pod's containers share.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PodResources {
    /// The containers' requests may add up to these.
    pub requests: PerResource,
    /// No container's limit may be higher.
    pub limits: PerResource,
}

/// Why a value cannot be changed in a running pod.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fixed {
    Kind,
    ReadAtStart,
    OfInitContainer,
    /// It could be added, but never taken off again if the container turns out to use more.
    FirstLimit,
    Class,
}

impl Workload {
    /// Stands in for a target that is not known. It has no value, and sets no bound.
    pub fn none() -> &'static Self {
        static NONE: LazyLock<Workload> = LazyLock::new(Workload::default);
        &NONE
    }

    /// The value that a new pod gets. Kubernetes takes an absent request from the limit, and
    /// whatever is still absent from a LimitRange.
    pub fn effective(&self, key: &Key) -> Option<Quantity> {
        let limit = || self.stated(&key.counterpart()).filter(|_| key.field == Field::Requests);
        self.stated(key).or_else(limit).or_else(|| Some(self.default_for(key)?.0))
    }

    /// Whether its pods can be resized in place at all. With pod-level `resources` they cannot.
    pub fn can_resize_in_place(&self) -> bool {
        !self.has_pod_resources()
    }

    /// Whether a LimitRange's bounds for a container refuse pods with this value.
    pub fn is_refused(&self, key: &Key) -> bool {
        let (resource, [request, limit]) = (key.resource, [Field::Requests, Field::Limits]);
        let value = |field| self.effective(&Key { field, ..key.clone() });
        let (min, max) = (
            self.highest(resource, |range| &range.container.min),
            self.lowest(resource, |range| &range.container.max),
        );
        let greatest = (value(request).zip(self.ratio(resource)))
            .map(|(request, (ratio, _))| resource.greatest_limit(request, ratio));
        min.is_some_and(|(min, _)| value(key.field) < Some(min))
            || max.is_some_and(|(max, _)| value(key.field) > Some(max))
            || greatest.is_some_and(|greatest| value(limit) > Some(greatest))
    }

    /// Whether the template has this container.
    pub fn has(&self, container: &str) -> bool {
        self.containers.iter().any(|it| it.name == container)
    }

    /// Why a running pod has to keep this value, if it has to.
    pub(super) fn why_fixed(&self, key: &Key) -> Option<Fixed> {
        let has_ended = |it: &Container| it.name == key.container && it.role == Role::Init;
        let causes = [
            (
                Fixed::Kind,
                key.resource == Resource::EphemeralStorage || !self.can_resize_in_place(),
            ),
            (Fixed::ReadAtStart, self.read_at_start.contains(key)),
            (Fixed::OfInitContainer, self.containers.iter().any(has_ended)),
            (Fixed::FirstLimit, key.is_memory_limit() && self.effective(key).is_none()),
        ];
        causes.into_iter().find_map(|(cause, applies)| applies.then_some(cause))
    }

    pub(super) fn has_pod_resources(&self) -> bool {
        self.pod_resources != PodResources::default()
    }

    pub(super) fn qos(&self) -> Option<Qos> {
        let of = |container: &Container| Qos::of(&container.name, |key| self.effective(key));
        self.containers.iter().map(of).reduce(Qos::beside)
    }

    pub(super) fn stated(&self, key: &Key) -> Option<Quantity> {
        self.values.get(key).copied()
    }

    /// With the name of its LimitRange. Kubernetes may pick any of several, so this is the lowest.
    pub(super) fn default_for(&self, key: &Key) -> Option<(Quantity, &str)> {
        match key.field {
            Field::Requests => self.lowest(key.resource, |range| &range.default_request),
            Field::Limits => self.lowest(key.resource, |range| &range.default_limit),
        }
    }

    /// The tightest `maxLimitRequestRatio`, with the name of its LimitRange. A pod's ratio is a
    /// container's only if there is no other.
    pub(super) fn ratio(&self, resource: Resource) -> Option<(Quantity, &str)> {
        let of_pod = self.lowest(resource, |range| &range.pod.ratio);
        let of_container = self.lowest(resource, |range| &range.container.ratio);
        of_container.into_iter().chain(of_pod.filter(|_| self.containers.len() <= 1)).min()
    }

    /// The lowest amount that any LimitRange has in one of its fields, with that range's name.
    pub(super) fn lowest(
        &self,
        resource: Resource,
        field: fn(&LimitRange) -> &PerResource,
    ) -> Option<(Quantity, &str)> {
        self.in_ranges(resource, field).min()
    }

    pub(super) fn highest(
        &self,
        resource: Resource,
        field: fn(&LimitRange) -> &PerResource,
    ) -> Option<(Quantity, &str)> {
        self.in_ranges(resource, field).max()
    }

    /// The most that the containers take at one time.
    pub(super) fn total(&self, field: Field, resource: Resource) -> Quantity {
        let of = |role| {
            let containers = self.containers.iter().filter(move |it| it.role == role);
            containers.filter_map(move |it| self.effective(&Key::new(&it.name, field, resource)))
        };
        of(Role::Init).fold(of(Role::App).sum(), Quantity::max).plus(of(Role::Sidecar).sum())
    }

    /// What the containers that run at the same time as `key`'s take of the same field and resource.
    /// Those in `planned` count with that amount.
    pub(super) fn beside(&self, key: &Key, planned: &Values) -> Quantity {
        let others = |role| {
            let others = self.containers.iter();
            others.filter(move |it| it.role == role && it.name != key.container).filter_map(|it| {
                let key = Key::new(&it.name, key.field, key.resource);
                planned.get(&key).copied().or_else(|| self.effective(&key))
            })
        };
        let own = self.containers.iter().find(|container| container.name == key.container);
        let apps = others(Role::App).sum();
        let rest = match own.map_or(Role::App, |container| container.role) {
            Role::App => apps,
            Role::Init => Quantity::default(),
            Role::Sidecar => others(Role::Init).fold(apps, Quantity::max),
        };
        rest.plus(others(Role::Sidecar).sum())
    }

    fn in_ranges(
        &self,
        resource: Resource,
        field: fn(&LimitRange) -> &PerResource,
    ) -> impl Iterator<Item = (Quantity, &str)> {
        let ranges = self.limit_ranges.iter();
        ranges.filter_map(move |range| Some((*field(range).get(&resource)?, range.name.as_str())))
    }
}

/// A workload of which only the values are known, and so the containers that have any.
impl From<Values> for Workload {
    fn from(values: Values) -> Self {
        let names: BTreeSet<_> = values.keys().map(|key| key.container.clone()).collect();
        let containers = names.into_iter().map(|name| Container { name, role: Role::App });
        Self { containers: containers.collect(), values, ..Self::default() }
    }
}
