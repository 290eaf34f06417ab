//! Which pod to resize or evict next. One request is made at a time, so that a DaemonSet of thousands
//! takes one slot.

use std::{collections::HashMap, sync::Arc, time::Duration};

use http::StatusCode;
use jiff::Timestamp;
use scaling_core::resize::{Phase, Resize, Room, Standing, Values};
use tokio::time::Instant;

use super::survey::{Group, Survey};
use crate::{
    clock::WakeAt,
    config::Timings,
    observe::{Member, PodStates},
    report::Ready,
    target::{FailedRequest, Writes},
};

/// A pod that needs the same request again gets it after these pauses. The first outlasts the watch's
/// lag, and the others pace a fight with admission or another autoscaler.
const FIRST_PAUSE: Duration = Duration::from_secs(4);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);
/// For how long one pod can hold up the next: by its node's silence, or by its replacement's slow start.
const PATIENCE: Duration = Duration::from_secs(30);

/// What has been done to give the pods one size.
pub(super) struct PodQueue {
    size: Values,
    /// Or when this size came, as the last leader may have just resized a pod.
    last_resize: Instant,
    /// By the pod's uid.
    resized: HashMap<Arc<str>, Pause>,
    evicted: HashMap<Arc<str>, Pause>,
    unable: HashMap<Arc<str>, Standing>,
    last_eviction: Option<Instant>,
    /// When the youngest pod at the first eviction was created. Any younger one is a replacement.
    evicts_up_to: Option<Timestamp>,
    /// Whether the last eviction was refused, or led to a pod that was born too small.
    evictions_fail: bool,
    writes: Writes<()>,
    refusal: Option<String>,
}

/// What the decision allows.
pub(super) struct Leave {
    /// Whether the size has yet to be tried on one pod.
    pub(super) is_one_first: bool,
    pub(super) may_resize: bool,
    pub(super) may_lower: bool,
    /// Whether a replacement would be born with the size.
    pub(super) may_evict: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct PodRequest {
    pub(super) name: Box<str>,
    pub(super) uid: Arc<str>,
    pub(super) act: Act,
}

#[derive(Clone, Debug)]
pub(super) enum Act {
    Resize(Resize),
    /// With the time at which the workload's youngest pod was created.
    Evict(Timestamp),
}

#[derive(Debug)]
pub(crate) enum PodFailure {
    /// The API server knows that the pod's node is too small.
    TooLarge,
    /// No pod on that node can be resized.
    Unsupported,
    Other(FailedRequest),
}

#[derive(Clone, Copy)]
struct Pause {
    until: Instant,
    length: Duration,
    has_succeeded: bool,
}

impl PodQueue {
    pub(super) fn new(timings: &Timings, now: Instant) -> Self {
        let (size, resized, evicted, unable, last_eviction, refusal) = Default::default();
        let (evicts_up_to, evictions_fail) = (None, false);
        let writes = Writes::new(timings);
        Self {
            size,
            last_resize: now,
            resized,
            evicted,
            unable,
            last_eviction,
            evicts_up_to,
            evictions_fail,
            writes,
            refusal,
        }
    }

    /// Compares the pods with `size`. With a new size, all that was tried is forgotten.
    pub(super) fn survey(
        &mut self,
        states: &PodStates,
        size: Values,
        timings: &Timings,
        now: Instant,
    ) -> Survey {
        if size != self.size {
            let Self { last_eviction, evictions_fail, .. } = *self;
            *self = Self { size, last_eviction, evictions_fail, ..Self::new(timings, now) };
        }
        for pauses in [&mut self.resized, &mut self.evicted] {
            pauses.retain(|_, pause| now < pause.until + pause.length);
            pauses.shrink_to(2 * pauses.len());
        }
        let survey = Survey::new(states, &self.size, &self.unable);
        if survey.groups.iter().all(|group| group.resize().is_none()) {
            self.forget_failure();
        }
        survey
    }

    /// Why the API server has refused the last resize, if it has.
    pub(super) fn refusal(&self) -> Option<String> {
        self.refusal.clone()
    }

    pub(super) fn problem(&self) -> Option<Ready> {
        self.writes.problem()
    }

    pub(super) fn forget_failure(&mut self) {
        self.writes.forget_failure();
        self.refusal = None;
    }

    /// Whether a pod in a crash loop can be replaced by one that has the size.
    pub(super) fn can_evict(&self) -> bool {
        !self.evictions_fail
    }

    pub(super) fn next(
        &mut self,
        survey: &Survey,
        leave: &Leave,
        now: Instant,
        wake_at: &mut WakeAt,
    ) -> Option<PodRequest> {
        let is_useless = self.is_eviction_useless(survey);
        self.evictions_fail |= is_useless;
        let eviction = (leave.may_evict && !leave.is_one_first && !is_useless)
            .then(|| self.next_eviction(survey, now, wake_at));
        if let Some(eviction) = eviction.flatten() {
            return Some(eviction);
        }
        let held_until =
            self.writes.held_until(now).or_else(|| self.awaits_answer(survey, leave, now));
        wake_at.by(held_until);
        if held_until.is_some() || !leave.may_resize {
            return None;
        }

        // A pod that is not ready proves nothing. Once the size is proved it goes first, as it has the
        // most to gain.
        let is_ready = |group: &&Group| group.pod.phase == Phase::Ready;
        let unready = survey.groups.iter().filter(|group| !is_ready(group) && !leave.is_one_first);
        unready.chain(survey.groups.iter().filter(is_ready)).find_map(|group| {
            let resize = group.resize().filter(|resize| leave.may_lower || !resize.lowers)?;
            let stays = |member: &Member| {
                let was_refused = self.evicted.get(&member.uid).is_some_and(|it| !it.has_succeeded);
                !matches!(group.standing, Standing::Crashing(_)) || is_useless || was_refused
            };
            let members = group.members.iter().filter(|(_, member)| stays(member));
            first_due(members, &self.resized, Act::Resize(resize.clone()), now, wake_at)
        })
    }

    pub(super) fn note(
        &mut self,
        PodRequest { uid, act, .. }: &PodRequest,
        reply: Result<(), PodFailure>,
        now: Instant,
    ) {
        let has_succeeded = reply.is_ok();
        let pauses = if let Act::Evict(_) = act { &mut self.evicted } else { &mut self.resized };
        let length = pauses.get(uid).map_or(FIRST_PAUSE, |it| (2 * it.length).min(LONGEST_PAUSE));
        pauses.insert(uid.clone(), Pause { until: now + length, length, has_succeeded });
        match (act, reply) {
            (Act::Evict(youngest), Ok(())) => {
                (self.last_eviction, self.evictions_fail) = (Some(now), false);
                self.evicts_up_to.get_or_insert(*youngest);
            }
            (_, Err(PodFailure::Other(failed))) if has_changed(&failed) => {}
            (Act::Evict(_), Err(_)) => self.evictions_fail = true,
            (Act::Resize(_), Ok(())) => {
                self.last_resize = now;
                self.forget_failure();
            }
            (Act::Resize(_), Err(PodFailure::TooLarge)) => {
                self.unable.insert(uid.clone(), Standing::Lacks(Room::TooSmall));
            }
            (Act::Resize(resize), Err(PodFailure::Unsupported)) => {
                let standing = if resize.raises { Standing::Outgrown } else { Standing::Larger };
                self.unable.insert(uid.clone(), standing);
            }
            (Act::Resize(_), Err(PodFailure::Other(failed))) => {
                let is_refused = failed.failure.is_refusal() && !failed.failure.lacks_rbac_rule();
                self.refusal = is_refused.then(|| failed.failure.to_string());
                self.writes.fail(None, failed, now);
            }
        }
    }

    /// Whether a replacement was born too small, as the next one would be.
    fn is_eviction_useless(&self, survey: &Survey) -> bool {
        self.evicts_up_to.is_some_and(|up_to| crashing(survey).any(|(_, it)| it.created > up_to))
    }

    fn next_eviction(
        &self,
        survey: &Survey,
        now: Instant,
        wake_at: &mut WakeAt,
    ) -> Option<PodRequest> {
        crashing(survey).next()?;
        let members = survey.groups.iter().flat_map(|group| group.members.values());
        let youngest = members.map(|member| member.created).max()?;
        let is_changing = |it: &Group| matches!(it.pod.phase, Phase::Terminating | Phase::Unready);
        let wait = if survey.count(is_changing) > 0 { PATIENCE } else { FIRST_PAUSE };
        let held_until = self.last_eviction.map(|at| at + wait).filter(|&at| at > now);
        wake_at.by(held_until);
        first_due(crashing(survey), &self.evicted, Act::Evict(youngest), now, wake_at)
            .filter(|_| held_until.is_none())
    }

    /// While the pods that try the size first have no answer, when one more may try.
    fn awaits_answer(&self, survey: &Survey, leave: &Leave, now: Instant) -> Option<Instant> {
        let mut ready =
            survey.groups.iter().filter(|it| it.pod.phase == Phase::Ready && leave.is_one_first);
        let was_sent = |it: &Member| self.resized.get(&it.uid).is_some_and(|it| it.has_succeeded);
        let is_waiting = ready.any(|group| match group.standing {
            Standing::Waiting => true,
            Standing::Needs(_) => group.members.values().any(was_sent),
            _ => false,
        });
        Some(self.last_resize + PATIENCE).filter(|&at| is_waiting && at > now)
    }
}

fn crashing(survey: &Survey) -> impl Iterator<Item = (&Box<str>, &Member)> {
    let groups = survey.groups.iter().filter(|it| matches!(it.standing, Standing::Crashing(_)));
    groups.flat_map(|group| group.members.iter())
}

fn first_due<'a>(
    mut members: impl Iterator<Item = (&'a Box<str>, &'a Member)>,
    pauses: &HashMap<Arc<str>, Pause>,
    act: Act,
    now: Instant,
    wake_at: &mut WakeAt,
) -> Option<PodRequest> {
    let (name, member) = members.find(|(_, member)| {
        let until = pauses.get(&member.uid).map(|pause| pause.until).filter(|&until| until > now);
        wake_at.by(until);
        until.is_none()
    })?;
    Some(PodRequest { name: name.clone(), uid: member.uid.clone(), act })
}

/// Whether the pod is gone, or was changed or created again since we saw it.
fn has_changed(failed: &FailedRequest) -> bool {
    failed.is(StatusCode::NOT_FOUND)
        || failed.is(StatusCode::CONFLICT)
        || failed.failure.says("metadata.uid")
}
