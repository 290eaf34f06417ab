//! How far a workload's pods have followed the size in force.

use super::{Phase, Pod, Room, Standing, Values};

/// The sum of the pods' standings.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    /// Whether a running pod has taken the size, or there is none that could.
    pub(super) is_accepted: bool,
    /// Whether no pod is left to resize, and no node is left to act.
    pub(super) is_done: bool,
    /// Whether, besides, the workload has all its pods, and each has had room.
    pub(super) is_complete: bool,
    pub(super) is_outgrown: bool,
    /// How many pods are ready, and how many of those have at least the size.
    pub(super) ready: usize,
    pub(super) sized: usize,
    /// The worst lack of room.
    pub(super) lacks: Option<Room>,
    /// The highest memory limits that pods keep, as they use more than the size in force.
    pub(super) in_use: Values,
    /// Why the API server refuses to resize a pod, if it does.
    pub refusal: Option<String>,
}

impl Progress {
    /// Every pod has the size.
    pub fn complete() -> Self {
        Self { is_accepted: true, is_done: true, is_complete: true, ..Self::default() }
    }

    /// Each of `pods` comes with how many there are like it. `is_missing_pods` says whether the workload has fewer pods than it wants.
    pub fn of<'a>(
        pods: impl IntoIterator<Item = (&'a Pod, &'a Standing, usize)>,
        is_missing_pods: bool,
    ) -> Self {
        let mut progress = Self::complete();
        let (mut could_take, mut is_changing) = (false, false);
        for (pod, standing, count) in pods {
            // The node of a pod that is not ready may be down, and never act.
            let is_ready = pod.phase == Phase::Ready;
            let ready = if is_ready { count } else { 0 };
            progress.ready += ready;
            match standing {
                Standing::Sized | Standing::Larger => progress.sized += ready,
                Standing::Needs(_) if pod.phase == Phase::Pending => is_changing = true,
                Standing::Needs(_) => progress.is_done = false,
                Standing::Waiting => progress.is_done &= !is_ready,
                Standing::Lacks(room) => progress.lacks = progress.lacks.max(Some(*room)),
                Standing::InUse(limits) => progress.in_use.raise_to(limits),
                Standing::Outgrown => progress.is_outgrown = true,
                Standing::Leaving => is_changing = true,
                Standing::Crashing(_) => {}
            }
            could_take |= is_ready && !matches!(standing, Standing::Outgrown);
        }
        progress.is_accepted = progress.sized > 0 || !could_take;
        progress.is_done &= progress.in_use.is_empty();
        progress.is_complete =
            progress.is_done && progress.lacks.is_none() && !is_changing && !is_missing_pods;
        progress
    }
}
