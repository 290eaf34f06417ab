//! A workload's pods, in groups of equal ones. A reading costs as much as there are groups, and not pods.

use std::{collections::BTreeMap, sync::Arc};

use jiff::Timestamp;
use scaling_core::resize::Pod;

use super::{kills::PodKill, object::Unready};

/// By the pod's name.
pub(crate) type Members = BTreeMap<Box<str>, Member>;

#[derive(Default)]
pub(super) struct PodSet {
    /// A reading shares the members, and is dropped before they next change.
    groups: BTreeMap<Arc<Pod>, Arc<Members>>,
    unready: BTreeMap<Box<str>, Unready>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Member {
    pub(crate) uid: Arc<str>,
    pub(crate) created: Timestamp,
}

/// A workload's pods at one instant.
#[derive(Clone, Debug, Default)]
pub(crate) struct PodStates {
    pub(crate) ready: u32,
    /// They are starting or terminating.
    pub(crate) changing: u32,
    /// They are on a node that is down, where no pod can start or end.
    pub(crate) stranded: u32,
    pub(crate) unschedulable: u32,
    /// The name of one of those, and what the scheduler says of it.
    pub(crate) rejection: Option<(Box<str>, Box<str>)>,
    /// The name of a pod whose container cannot start, and the kubelet's word for why.
    pub(crate) trouble: Option<(Box<str>, Box<str>)>,
    pub(crate) groups: Vec<(Arc<Pod>, Arc<Members>)>,
    /// The OOM kills that the reader has not seen.
    pub(crate) kills: Vec<PodKill>,
}

impl PodSet {
    /// Returns whether anything changed.
    pub(super) fn put(
        &mut self,
        name: &str,
        member: Member,
        pod: Pod,
        unready: Option<Unready>,
    ) -> bool {
        let known = self.groups.get(&pod).and_then(|members| members.get(name));
        if known == Some(&member) && self.unready.get(name) == unready.as_ref() {
            return false;
        }
        self.remove(name);
        Arc::make_mut(self.groups.entry(Arc::new(pod)).or_default()).insert(name.into(), member);
        self.unready.extend(unready.map(|unready| (name.into(), unready)));
        true
    }

    /// Returns whether it was there.
    pub(super) fn remove(&mut self, name: &str) -> bool {
        self.unready.remove(name);
        let group = self.groups.iter_mut().find(|(_, members)| members.contains_key(name));
        let Some((pod, members)) = group else { return false };
        Arc::make_mut(members).remove(name);
        if let Some(emptied) = members.is_empty().then(|| pod.clone()) {
            self.groups.remove(&emptied);
        }
        true
    }

    pub(super) fn contains(&self, name: &str) -> bool {
        self.groups.values().any(|members| members.contains_key(name))
    }

    pub(super) fn states(&self, is_down: impl Fn(&str) -> bool) -> PodStates {
        let all: usize = self.groups.values().map(|members| members.len()).sum();
        let mut states = PodStates {
            ready: (all - self.unready.len()).try_into().unwrap_or(u32::MAX),
            groups: self.groups.clone().into_iter().collect(),
            ..PodStates::default()
        };
        for (name, unready) in &self.unready {
            match unready {
                Unready::OnNode(node, _) if is_down(node) => states.stranded += 1,
                Unready::OnNode(_, Some(why)) => {
                    states.changing += 1;
                    states.trouble.get_or_insert_with(|| (name.clone(), why.clone()));
                }
                Unready::OnNode(_, None) | Unready::Unscheduled => states.changing += 1,
                Unready::Unschedulable(message) => {
                    states.unschedulable += 1;
                    states.rejection.get_or_insert_with(|| (name.clone(), message.clone()));
                }
            }
        }
        states
    }
}
