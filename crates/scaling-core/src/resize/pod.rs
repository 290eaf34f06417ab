//! Where one pod stands against the size in force, and so what is to be done with it.

use std::{cmp::Ordering, collections::BTreeSet};

use super::{Field, Key, Values, Workload, qos::Qos};

/// A pod, reduced to what resizing depends on. Most pods of a workload are equal in this.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pod {
    /// What its spec says of the containers that the resizer names.
    values: Values,
    /// Those of the containers that it has. A pod of an older template may lack some.
    containers: Vec<String>,
    fixed: BTreeSet<Key>,
    /// The class that its other containers would make, if it has any.
    others: Option<Qos>,
    /// Admission fills it in from the cluster's default, so a template may lack it.
    pub priority_class: Option<String>,
    /// Whether it serves.
    pub phase: Phase,
    /// How far its node has followed its spec.
    pub kubelet: Kubelet,
    /// For each container in an OOM crash loop, the lowest memory limit at which it was killed.
    pub crash_loops: Values,
}

/// Whether a pod serves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// No node has started it yet.
    Pending,
    /// It is starting, or failing.
    Unready,
    /// A container has just been killed, and is about to start again. Some kubelets would lose a resize.
    Restarting,
    /// It serves.
    #[default]
    Ready,
    /// It is being deleted.
    Terminating,
}

/// What a node has made of its pod's spec.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kubelet {
    /// The running containers have that size.
    #[default]
    Done,
    /// It has yet to act.
    Busy,
    /// The node has no room, so the containers still have these lower values.
    Lacks(Room, Values),
    /// It will not lower a value, as under the static CPU policy.
    Unwilling,
    /// These higher memory limits stay, as the containers use more than the spec allows.
    InUse(Values),
}

/// Why a node has no room for a pod to grow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Room {
    /// Other pods have it. Kubernetes calls this `Deferred`.
    Taken,
    /// The node is too small. Kubernetes calls this `Infeasible`.
    TooSmall,
}

/// How a pod compares with the size in force.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// It has that size.
    Sized,
    /// It is to be resized.
    Needs(Resize),
    /// It is in an OOM crash loop below that size, and is to be evicted. If that is refused, it is to
    /// be resized.
    Crashing(Resize),
    /// Its spec has that size, and its node has yet to act. Or it is too early to say what it needs.
    Waiting,
    /// Its spec has that size, and its node has no room.
    Lacks(Room),
    /// Its spec has that size, but these memory limits stay.
    InUse(Values),
    /// It has more than that size, which it cannot give up in place.
    Larger,
    /// It has less than that size, and cannot grow in place.
    Outgrown,
    /// It is being deleted.
    Leaving,
}

/// A change that Kubernetes allows on a running pod.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Resize {
    /// The values that change, and no others.
    pub values: Values,
    /// Whether any is lowered.
    pub lowers: bool,
    /// Whether any is raised.
    pub raises: bool,
}

impl Pod {
    /// A ready pod with this spec, for a resizer of the `named` containers.
    pub fn new(spec: &Workload, named: &[String]) -> Self {
        let names = spec.containers.iter().map(|container| &container.name);
        let (containers, others): (Vec<_>, Vec<_>) = names.partition(|name| named.contains(name));
        let keys = containers.iter().flat_map(|name| Key::all_of(name));
        let others = others.into_iter().map(|name| Qos::of(name, |key| spec.stated(key)));
        Self {
            values: spec.values.only(|key| named.contains(&key.container)),
            fixed: keys.filter(|key| spec.why_fixed(key).is_some()).collect(),
            containers: containers.into_iter().cloned().collect(),
            others: others.reduce(Qos::beside),
            priority_class: spec.priority_class.clone(),
            ..Self::default()
        }
    }

    /// What its spec says of the containers that the resizer names.
    pub fn values(&self) -> &Values {
        &self.values
    }

    /// Compares it with the size that it should have.
    pub fn standing(&self, size: &Values) -> Standing {
        let wanted = size.only(|key| {
            self.containers.contains(&key.container) && self.values.get(key) != size.get(key)
        });
        let resize = self.possible(&wanted);
        let was_killed_below = |(key, limit)| size.get(key) > Some(limit);
        // No limit is the highest of all.
        let is_short = |(key, amount): (&Key, _)| match self.values.get(key) {
            None => key.field == Field::Requests,
            Some(found) => found < amount,
        };
        match (self.phase, &self.kubelet) {
            (Phase::Terminating, _) => Standing::Leaving,
            _ if self.crash_loops.iter().any(was_killed_below) => Standing::Crashing(resize),
            (Phase::Restarting, _) if !wanted.is_empty() => Standing::Waiting,
            _ if !resize.values.is_empty() => Standing::Needs(resize),
            (_, Kubelet::Busy) => Standing::Waiting,
            (_, Kubelet::Lacks(room, _)) => Standing::Lacks(*room),
            (_, Kubelet::InUse(limits)) => Standing::InUse(limits.clone()),
            _ if wanted.iter().any(is_short) => Standing::Outgrown,
            (_, Kubelet::Done) if wanted.is_empty() => Standing::Sized,
            _ => Standing::Larger,
        }
    }

    /// If its node has no room, what takes the wish for more out of its spec. The scheduler counts that
    /// wish as if it were granted, and it holds up a higher limit, which takes no room.
    pub fn withdrawal(&self) -> Option<(Values, Room)> {
        let Kubelet::Lacks(room, running) = &self.kubelet else { return None };
        let values = running.only(|key| {
            key.field == Field::Requests
                || self.values.get(key) == self.values.get(&key.counterpart())
        });
        (!values.is_empty()).then_some((values, *room))
    }

    /// As much of `wanted` as can be set in place.
    fn possible(&self, wanted: &Values) -> Resize {
        let free = wanted.only(|key| !self.fixed.contains(key));
        let values = free.only(|key| {
            let [request, limit] = [Field::Requests, Field::Limits].map(|field| {
                let key = Key { field, ..key.clone() };
                free.get(&key).or(self.values.get(&key))
            });
            limit.is_none() || request <= limit
        });
        if self.qos(&values) != self.qos(&Values::default()) {
            return Resize::default();
        }
        let changes = || values.iter().map(|(key, amount)| Some(amount).cmp(&self.values.get(key)));
        Resize {
            lowers: changes().any(Ordering::is_lt),
            raises: changes().any(Ordering::is_gt),
            values,
        }
    }

    fn qos(&self, changes: &Values) -> Option<Qos> {
        let value = |key: &Key| changes.get(key).or(self.values.get(key)).copied();
        let named = self.containers.iter().map(|name| Qos::of(name, value));
        named.chain(self.others).reduce(Qos::beside)
    }
}
