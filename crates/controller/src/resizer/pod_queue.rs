//! Which pod to resize or evict next. One request is made at a time, so that a DaemonSet of thousands
//! takes one slot.

use std::{collections::HashMap, mem, sync::Arc, time::Duration};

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
/// After this, a pod that could not grow is asked again.
const REST: Duration = Duration::from_secs(3600);

/// What has been done to give the pods one size.
pub(super) struct PodQueue {
    size: Values,
    /// Or when this size came, as the last leader may have just resized a pod.
    last_resize: Instant,
    /// By the pod's uid.
    resized: HashMap<Arc<str>, Pause>,
    withdrawn: HashMap<Arc<str>, Pause>,
    evicted: HashMap<Arc<str>, Pause>,
    /// Pods that are left as they are, how they stand, and until when.
    unable: HashMap<Arc<str>, (Standing, Instant)>,
    last_eviction: Option<Instant>,
    /// When the youngest pod at the first eviction was created. Any younger one is a replacement.
    evicts_up_to: Option<Timestamp>,
    /// Whether the last eviction was refused, or led to a pod that was born with the wrong size.
    evictions_fail: bool,
    writes: Writes<()>,
    refusal: Option<String>,
}

/// What the decision allows.
pub(super) struct Leave<'a> {
    /// Whether the size has yet to be tried on one pod.
    pub(super) is_one_first: bool,
    pub(super) is_in_place: bool,
    /// Whether a rollout of ours is replacing the pods.
    pub(super) is_rolling_out: bool,
    /// Whether some node has had no room for the size.
    pub(super) is_cramped: bool,
    /// Whether we have stopped waiting for room.
    pub(super) is_out_of_room: bool,
    pub(super) may_lower: bool,
    /// Whether a replacement would be born with the size.
    pub(super) may_evict: bool,
    /// Whether a quota would refuse a replacement.
    pub(super) is_over_quota: bool,
    /// A pod that finds no node, and that its workload will not replace.
    pub(super) unplaced: Option<&'a str>,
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
    /// Sets the spec back to these values, as the node has no room for more.
    Withdraw(Values, Room),
    /// With the time at which the workload's youngest pod was created.
    Evict(Plight, Timestamp),
}

/// Why a pod cannot run at the size that it has, although it could at the size in force.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Plight {
    CrashLoop,
    NoNode,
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
        let (size, resized, withdrawn, evicted, unable, last_eviction, refusal) =
            Default::default();
        let (evicts_up_to, evictions_fail) = (None, false);
        let writes = Writes::new(timings);
        Self {
            size,
            last_resize: now,
            resized,
            withdrawn,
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
        for pauses in [&mut self.resized, &mut self.withdrawn, &mut self.evicted] {
            pauses.retain(|_, pause| now < pause.until + pause.length);
            pauses.shrink_to(2 * pauses.len());
        }
        self.unable.retain(|_, (_, until)| now < *until);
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

    /// Whether a pod that cannot run can be replaced by one that has the size.
    pub(super) fn can_evict(&self) -> bool {
        !self.evictions_fail
    }

    pub(super) fn next(
        &mut self,
        survey: &Survey,
        leave: &Leave<'_>,
        now: Instant,
        wake_at: &mut WakeAt,
    ) -> Option<PodRequest> {
        let is_useless = self.is_eviction_useless(survey, leave);
        self.evictions_fail |= is_useless;
        let is_useless = is_useless || leave.is_over_quota;
        let eviction = (leave.may_evict && !leave.is_one_first && !is_useless)
            .then(|| self.next_eviction(survey, leave, now, wake_at));
        if let Some(eviction) = eviction.flatten() {
            return Some(eviction);
        }
        let held_until =
            self.writes.held_until(now).or_else(|| self.awaits_answer(survey, leave, now));
        wake_at.by(held_until);
        wake_at.by(self.unable.values().map(|&(_, until)| until).min());
        if held_until.is_some() || !leave.is_in_place {
            return None;
        }
        let mut lacking =
            survey.groups.iter().filter(|it| matches!(it.standing, Standing::Lacks(_)));
        let withdrawal = lacking.find_map(|group| {
            let (values, room) = group.pod.withdrawal().filter(|_| leave.is_out_of_room)?;
            first_due(group.named(), &self.withdrawn, Act::Withdraw(values, room), now, wake_at)
        });
        if withdrawal.is_some() {
            return withdrawal;
        }

        // A pod that is not ready proves nothing. Once the size is proved it goes first, as it has the
        // most to gain.
        let is_ready = |group: &&Group| group.pod.phase == Phase::Ready;
        let unready = survey.groups.iter().filter(|group| !is_ready(group) && !leave.is_one_first);
        unready.chain(survey.groups.iter().filter(is_ready)).find_map(|group| {
            let resize = group.resize().filter(|resize| leave.allows(resize, group.pod.phase))?;
            let stays = |member: &Member| {
                let was_refused = self.evicted.get(&member.uid).is_some_and(|it| !it.has_succeeded);
                !matches!(group.standing, Standing::Crashing(_)) || is_useless || was_refused
            };
            let members = group.named().filter(|(_, member)| stays(member));
            first_due(members, &self.resized, Act::Resize(resize.clone()), now, wake_at)
        })
    }

    /// Returns what an eviction was for and why it has failed, unless the last one failed too.
    pub(super) fn note(
        &mut self,
        PodRequest { uid, act, .. }: &PodRequest,
        reply: Result<(), PodFailure>,
        now: Instant,
    ) -> Option<(Plight, String)> {
        let has_succeeded = reply.is_ok();
        let pauses = match act {
            Act::Resize(_) => &mut self.resized,
            Act::Withdraw(..) => &mut self.withdrawn,
            Act::Evict(..) => &mut self.evicted,
        };
        let length = pauses.get(uid).map_or(FIRST_PAUSE, |it| (2 * it.length).min(LONGEST_PAUSE));
        pauses.insert(uid.clone(), Pause { until: now + length, length, has_succeeded });
        match (act, reply) {
            (Act::Evict(_, youngest), Ok(())) => {
                (self.last_eviction, self.evictions_fail) = (Some(now), false);
                self.evicts_up_to.get_or_insert(*youngest);
            }
            (_, Err(PodFailure::Other(failed))) if has_changed(&failed) => {}
            (Act::Evict(plight, _), Err(PodFailure::Other(failed))) => {
                let is_news = !mem::replace(&mut self.evictions_fail, true);
                return is_news.then(|| (*plight, failed.failure.to_string()));
            }
            (Act::Withdraw(_, room), Ok(())) => self.rest(uid, Standing::Lacks(*room), now),
            (Act::Withdraw(..) | Act::Evict(..), Err(_)) => {}
            (Act::Resize(_), Ok(())) => {
                self.last_resize = now;
                self.forget_failure();
            }
            (Act::Resize(_), Err(PodFailure::TooLarge)) => {
                self.rest(uid, Standing::Lacks(Room::TooSmall), now);
            }
            (Act::Resize(resize), Err(PodFailure::Unsupported)) => {
                let standing = if resize.raises { Standing::Outgrown } else { Standing::Larger };
                self.rest(uid, standing, now);
            }
            (Act::Resize(_), Err(PodFailure::Other(failed))) => {
                let is_refused = failed.failure.is_refusal() && !failed.failure.lacks_rbac_rule();
                self.refusal = is_refused.then(|| failed.failure.to_string());
                self.writes.fail(None, failed, now);
            }
        }
        None
    }

    fn rest(&mut self, uid: &Arc<str>, standing: Standing, now: Instant) {
        self.unable.insert(uid.clone(), (standing, now + REST));
    }

    /// Whether a replacement was born with the wrong size, as the next one would be.
    fn is_eviction_useless(&self, survey: &Survey, leave: &Leave<'_>) -> bool {
        let mut stuck = crashing(survey).chain(leave.too_large_to_place(survey));
        self.evicts_up_to.is_some_and(|up_to| stuck.any(|(_, it)| it.created > up_to))
    }

    fn next_eviction(
        &self,
        survey: &Survey,
        leave: &Leave<'_>,
        now: Instant,
        wake_at: &mut WakeAt,
    ) -> Option<PodRequest> {
        let unplaced = leave.too_large_to_place(survey);
        crashing(survey).next().or(unplaced)?;
        let members = survey.groups.iter().flat_map(|group| group.members.values());
        let youngest = members.map(|member| member.created).max()?;
        let is_changing = |it: &Group| {
            matches!(it.pod.phase, Phase::Terminating | Phase::Pending | Phase::Unready)
        };
        let wait = if survey.count(is_changing) > 0 { PATIENCE } else { FIRST_PAUSE };
        let held_until = self.last_eviction.map(|at| at + wait).filter(|&at| at > now);
        wake_at.by(held_until);
        let act = |plight| Act::Evict(plight, youngest);
        first_due(crashing(survey), &self.evicted, act(Plight::CrashLoop), now, wake_at)
            .or_else(|| {
                first_due(unplaced.into_iter(), &self.evicted, act(Plight::NoNode), now, wake_at)
            })
            .filter(|_| held_until.is_none())
    }

    /// While the pods that try the size first have no answer, when one more may try.
    fn awaits_answer(&self, survey: &Survey, leave: &Leave<'_>, now: Instant) -> Option<Instant> {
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

impl Leave<'_> {
    /// A pod that has yet to start may need to be smaller to start at all, and a StatefulSet's rollout
    /// would wait for it for ever.
    fn allows(&self, resize: &Resize, phase: Phase) -> bool {
        let is_held = match phase {
            Phase::Pending => resize.raises && (self.is_rolling_out || self.is_cramped),
            _ => self.is_rolling_out,
        };
        !is_held && (self.may_lower || !resize.lowers)
    }

    /// The unplaced pod, if it has more than the size in force and no resize will change that.
    fn too_large_to_place<'s>(&'s self, survey: &'s Survey) -> Option<(&'s str, &'s Member)> {
        let mut too_large = survey.groups.iter().filter(|group| match &group.standing {
            Standing::Needs(resize) => resize.lowers && !self.is_in_place,
            standing => *standing == Standing::Larger,
        });
        let name = self.unplaced?;
        too_large.find_map(|group| group.members.get(name)).map(|member| (name, member))
    }
}

fn crashing(survey: &Survey) -> impl Iterator<Item = (&str, &Member)> {
    let groups = survey.groups.iter().filter(|it| matches!(it.standing, Standing::Crashing(_)));
    groups.flat_map(Group::named)
}

fn first_due<'a>(
    mut members: impl Iterator<Item = (&'a str, &'a Member)>,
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
    Some(PodRequest { name: name.into(), uid: member.uid.clone(), act })
}

/// Whether the pod is gone, or was changed or created again since we saw it.
fn has_changed(failed: &FailedRequest) -> bool {
    failed.is(StatusCode::NOT_FOUND)
        || failed.is(StatusCode::CONFLICT)
        || failed.failure.says("metadata.uid")
}
