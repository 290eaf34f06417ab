//! A target's pods, compared with the size in force.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use proportional_scaler_api::resizer::PodCounts;
use scaling_core::resize::{Phase, Pod, Progress, Resize, Standing, Values};
use tokio::time::Instant;

use crate::{
    observe::{Member, Members, PodStates},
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
    pub(super) fn named(&self) -> impl Iterator<Item = (&str, &Member)> {
        self.members.iter().map(|(name, member)| (&**name, member))
    }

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
    /// `unable` has, by uid, the pods that are known not to take the size, although they do not show it.
    pub(super) fn new(
        states: &PodStates,
        size: &Values,
        unable: &HashMap<Arc<str>, (Standing, Instant)>,
    ) -> Self {
        let mut groups = Vec::new();
        for (pod, members) in &states.groups {
            let standing = pod.standing(size);
            if unable.is_empty() || !matches!(standing, Standing::Needs(_)) {
                groups.push(Group { pod: pod.clone(), standing, members: members.clone() });
                continue;
            }
            let mut apart = BTreeMap::<_, Members>::new();
            for (name, member) in members.iter() {
                let standing = unable.get(&member.uid).map_or(&standing, |(standing, _)| standing);
                apart.entry(standing).or_default().insert(name.clone(), member.clone());
            }
            groups.extend(apart.into_iter().map(|(standing, members)| Group {
                pod: pod.clone(),
                standing: standing.clone(),
                members: Arc::new(members),
            }));
        }
        Self { groups }
    }

    pub(super) fn progress(&self, is_missing_pods: bool) -> Progress {
        let groups = self.groups.iter().map(|it| (&*it.pod, &it.standing, it.members.len()));
        Progress::of(groups, is_missing_pods)
    }

    pub(super) fn counts(&self) -> PodCounts {
        let total = self.count(|group| group.standing != Standing::Leaving);
        let resized =
            self.count(|it| it.standing == Standing::Sized && it.pod.phase != Phase::Pending);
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
