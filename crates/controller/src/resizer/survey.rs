//! A target's pods, compared with the size in force.

use std::{collections::HashSet, sync::Arc};

use proportional_scaler_api::resizer::PodCounts;
use scaling_core::resize::{Pod, Progress, Resize, Room, Standing, Values};

use crate::{
    observe::{Members, PodStates},
    report::figure,
};

pub(super) struct Survey {
    pub(super) groups: Vec<Group>,
}

/// Pods that are equal in all that a resize depends on.
pub(super) struct Group {
    pub(super) pod: Arc<Pod>,
    pub(super) standing: Standing,
    pub(super) members: Arc<Members>,
}

impl Group {
    /// What there is to resize in these pods, if anything.
    pub(super) fn resize(&self) -> Option<&Resize> {
        match &self.standing {
            Standing::Needs(resize) | Standing::Crashing(resize) => Some(resize),
            _ => None,
        }
        .filter(|resize| !resize.values.is_empty())
    }
}

impl Survey {
    /// `too_large` has the uids of the pods for which the API server has spoken in the kubelet's place.
    pub(super) fn new(states: &PodStates, size: &Values, too_large: &HashSet<Arc<str>>) -> Self {
        let mut groups = Vec::new();
        for (pod, members) in &states.groups {
            let standing = pod.standing(size);
            let group = |standing, members| Group { pod: pod.clone(), standing, members };
            if too_large.is_empty() || !matches!(standing, Standing::Needs(_)) {
                groups.push(group(standing, members.clone()));
                continue;
            }
            let (refused, others): (Members, Members) = Members::clone(members)
                .into_iter()
                .partition(|(_, it)| too_large.contains(&it.uid));
            groups.push(group(Standing::Lacks(Room::TooSmall), Arc::new(refused)));
            groups.push(group(standing, Arc::new(others)));
        }
        groups.retain(|group| !group.members.is_empty());
        Self { groups }
    }

    pub(super) fn progress(&self, is_missing_pods: bool) -> Progress {
        let groups = self.groups.iter().map(|group| (&*group.pod, &group.standing));
        Progress::of(groups, is_missing_pods)
    }

    pub(super) fn counts(&self) -> PodCounts {
        let total = self.count(|group| group.standing != Standing::Leaving);
        let resized = self.count(|group| group.standing == Standing::Sized);
        PodCounts { total: figure(total as u64), resized: figure(resized as u64) }
    }

    pub(super) fn count(&self, is_wanted: impl Fn(&Group) -> bool) -> usize {
        self.groups.iter().filter(|it| is_wanted(it)).map(|group| group.members.len()).sum()
    }

    /// As `pod a`, or `pod a and 2 more`, if any pod stands so.
    pub(super) fn name(&self, is_wanted: impl Fn(&Standing) -> bool) -> Option<String> {
        let groups = self.groups.iter().filter(|group| is_wanted(&group.standing));
        let first = groups.filter_map(|group| group.members.keys().next()).min()?;
        Some(match self.count(|group| is_wanted(&group.standing)) {
            1 => format!("pod {first}"),
            pods => format!("pod {first} and {} more", pods - 1),
        })
    }
}
