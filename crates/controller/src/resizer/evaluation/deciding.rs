//! The decision of a resizer that may write, and the request or the report that follows from it.

use std::ops::ControlFlow::{Break, Continue};

use proportional_scaler_api::resizer::WorkloadKind;
use scaling_core::resize::{
    Count, Decision, History, Kill, Observation, Progress, Quota, Room, Standing, Workload, Write,
};

use super::{Evaluation, Outcome};
use crate::{
    observe::{Cause, PodStates, Role, Stale},
    report::Ready,
    resizer::{
        messages,
        news::{Change, News},
        pod_queue::{Act, Leave},
        rollout::{Help, Rollout},
        survey::Survey,
        target::Request,
        template::Template,
    },
    target::Facts,
};

/// The target, as far as it is known.
struct Scene<'a> {
    template: &'a Template,
    /// The template, with the LimitRanges and quotas.
    stated: &'a Workload,
    /// The same with the size in force.
    workload: &'a Workload,
    rollout: Option<&'a Rollout<'a>>,
    survey: Option<&'a Survey>,
    is_in_place: bool,
    /// Whether the workload's controller has seen this template.
    is_observed: bool,
    /// Whether a status would lack figures that are about to come.
    is_early: bool,
    outage: Option<Ready>,
}

impl Evaluation<'_> {
    pub(super) fn decide(
        &mut self,
        template: &Template,
        stated: &Workload,
        outage: Option<Ready>,
    ) -> Outcome {
        let (spec, facts, now) = (self.spec, self.facts, self.now.instant);
        let states = self.surroundings.pods(spec, &template.selector, self.target.kills.serial());
        let (states, unseen) = (states.as_ref().ok(), states.as_ref().err());
        let is_in_place = match self.is_in_place(stated, unseen, outage.as_ref()) {
            Continue(is_in_place) => is_in_place,
            Break(outcome) => return outcome,
        };
        let may_pass = unseen.is_some_and(|stale| self.may_pass(stale));
        let awaits_pods = may_pass && unseen.is_some_and(Stale::is_first_list);
        // Only the pods tell which priority class they get, and so which quotas they are under.
        if awaits_pods && outage.is_none() && stated.quotas.iter().any(Quota::has_scopes) {
            return Outcome::Wait;
        }
        self.remarks.extend(unseen.filter(|_| !may_pass).map(messages::no_pods));
        let count = count(facts, outage.is_some());

        let mut history = self.memory.current.clone().unwrap_or_default();
        let pods = states.iter().flat_map(|states| &states.groups).map(|(pod, _)| &**pod);
        history.follow(&spec.policy, stated, is_in_place.then_some(&pods.collect::<Vec<_>>()));
        if let Some(states) = states.filter(|_| count != Count::Pending) {
            self.note_kills(states, stated, count, &mut history);
        }

        let rollout = (facts.record.as_ref().zip(facts.pods())).map(|(record, status)| {
            let help = Help { resizes: is_in_place, evicts: self.target.pods.can_evict() };
            Rollout::new(spec.target.kind, record.count.replicas(), status, states, help)
        });
        let workload =
            &self.beside_quotas(history.in_force(&spec.policy, stated), rollout.as_ref(), states);
        let size = match is_in_place {
            true => history.size_for_pods(stated),
            false => spec.policy.current(workload, self.now.wall),
        };
        let survey = states.map(|states| self.target.pods.survey(states, size, self.timings, now));
        let progress = is_in_place.then(|| self.progress(survey.as_ref(), rollout.as_ref()));
        let is_shown = facts.record.as_ref().is_some_and(|record| template.is_shown_by(record));
        let observation = Observation {
            size: &facts.size.totals,
            count,
            workload,
            is_stale: facts.stale.iter().any(|it| matches!(it.role, Role::Target | Role::Other)),
            rolling_out: facts.pods().is_some_and(|pods| pods.is_rolling_out),
            pods: rollout.as_ref().filter(|_| is_shown).and_then(Rollout::pods),
            in_place: progress.as_ref(),
            longest_stall: self.timings.stall.try_into().unwrap_or(Observation::LONGEST_STALL),
        };
        let decision = spec.policy.decide(observation, Some(history), self.now);
        self.surroundings.reserve(decision.reservation());

        if let Some(writer) = template.overwriter(decision.recommendation()) {
            self.target.other_writer = Some(writer.into());
        }
        if facts.guard.is_installed() {
            let is_stuck = observation.pods.is_some_and(|pods| pods.obstacle.is_some());
            self.target.floors.publish(&decision, stated, is_stuck);
        }
        self.new_pods.publish(&spec.target, decision.overrides(stated), now);
        self.remark_on_new_pods(stated);
        let is_early = count == Count::Pending || awaits_pods;
        let (rollout, survey) = (rollout.as_ref(), survey.as_ref());
        let is_observed = observation.pods.is_some();
        let scene = Scene {
            template,
            stated,
            workload,
            rollout,
            survey,
            is_in_place,
            is_observed,
            is_early,
            outage,
        };
        let outcome = self.act(&decision, scene);

        self.wake_at.by_steady(decision.wake_at());
        // Nothing wakes us when other pods leave room in a quota.
        let needs_room = decision.waits_for_quota() || decision.is_over_quota();
        self.wake_at.by(needs_room.then(|| now + self.timings.reread));
        self.memory.update(decision.into_history(), matches!(outcome, Outcome::Request(_)), now);
        self.wake_at.by(self.memory.wake_at());
        outcome
    }

    /// Adds what the quotas go by, and a template does not tell.
    fn beside_quotas(
        &self,
        workload: Workload,
        rollout: Option<&Rollout<'_>>,
        states: Option<&PodStates>,
    ) -> Workload {
        let of_a_pod = || states?.groups.iter().find_map(|(pod, _)| pod.priority_class.clone());
        Workload {
            priority_class: workload.priority_class.or_else(of_a_pod),
            replicas: rollout.map_or(1, |rollout| rollout.wanted),
            reserved: self.surroundings.reserved(),
            ..workload
        }
    }

    fn note_kills(
        &mut self,
        states: &PodStates,
        stated: &Workload,
        count: Count,
        history: &mut History,
    ) {
        let (policy, size, now) = (&self.spec.policy, &self.facts.size, self.now.wall);
        let size = Some(&*size.totals).filter(|_| size.is_complete && count != Count::Unserved);
        for killed in self.target.kills.take(&states.kills, policy, history, now) {
            // Some kubelets show a new limit and leave the old one in force. Such a pod is evicted, and
            // its replacement tells whether the new limit is too low.
            let limit =
                if self.target.pods.can_evict() { killed.lowest_limit } else { killed.kill.limit };
            let kill = Kill { limit, ..killed.kill.clone() };
            let verdict = history.note_kill(&kill, policy, (size, stated), now);
            self.findings.push(News::OomKilled(messages::oom_killed(&killed.pod, &kill, verdict)));
        }
    }

    /// While the pods cannot be seen, none is taken to have the size.
    fn progress(&self, survey: Option<&Survey>, rollout: Option<&Rollout<'_>>) -> Progress {
        let is_missing_pods = rollout.is_none_or(Rollout::is_missing_pods);
        let mut progress = survey.map(|it| it.progress(is_missing_pods)).unwrap_or_default();
        progress.refusal = self.target.pods.refusal();
        progress
    }

    fn act(&mut self, decision: &Decision<'_>, scene: Scene<'_>) -> Outcome {
        let now = self.now.instant;
        let has_stalled = decision.stall().is_some();
        let shortfall =
            self.target.shortfall(scene.rollout, has_stalled, self.timings.pods_grace, now);
        self.wake_at.by(self.target.availability.overdue_at());

        let (mut failure, mut request) = (None, None);
        if let Some(write) = decision.write() {
            let retry_at = self.target.writes.held_until(now).filter(|_| write.restarts_pods());
            // The pods of a rollout must not be born with the size before.
            let is_late = self.new_pods.is_late_until(now).filter(|_| write.restarts_pods());
            match retry_at.max(is_late) {
                None if self.findings.is_empty() => {
                    return Outcome::Request(self.request(write, decision, &scene));
                }
                // A kill's factor is saved first. The write replaces the pod that shows the kill, so a
                // new leader could not learn it again.
                None => request = Some(self.request(write, decision, &scene)),
                until => self.wake_at.by(until),
            }
            failure = retry_at.and(self.target.writes.problem());
        } else {
            self.target.writes.forget_failure();
            if scene.is_early && scene.outage.is_none() && !self.has_written {
                return Outcome::Wait;
            }
        }

        let request = request.or_else(|| self.next_pod(decision, &scene));
        let survey = scene.survey.filter(|_| scene.is_in_place);
        self.remarks.extend(survey.into_iter().flat_map(messages::pods_behind));
        let ready = (scene.outage.or(failure))
            .or_else(|| {
                decision.blocked().map(|why| messages::blocked_beside(why, shortfall.as_ref()))
            })
            .or_else(|| survey.and_then(|survey| self.problem_of_pods(survey, decision)))
            .or_else(|| self.problem(decision))
            .or(shortfall)
            .unwrap_or_else(|| Ready::reconciled(&self.spec.target));
        let mut draft = self.draft(Some(scene.workload), ready);
        draft.status.pods = scene.survey.map(Survey::counts);
        self.report(draft.deciding(decision, self.facts.size.is_complete), request)
    }

    fn request(&self, write: &Write, decision: &Decision<'_>, scene: &Scene<'_>) -> Request {
        // A right that was granted a moment ago saves a rollout, and one that was revoked must count.
        if self.wants_in_place(scene.stated) && !self.target.rights.is_fresh(self.now.instant) {
            return Request::Review;
        }
        let change = Box::new(self.change(write, decision, scene));
        match write.for_the_template() {
            Some(values) => Request::Write { patch: scene.template.patch(values, write), change },
            None => Request::Adopt(change),
        }
    }

    fn next_pod(&mut self, decision: &Decision<'_>, scene: &Scene<'_>) -> Option<Request> {
        let survey = scene.survey.filter(|_| decision.write().is_none())?;
        let is_late = self.new_pods.is_late_until(self.now.instant);
        self.wake_at.by(is_late);
        // A StatefulSet's rollout waits for ever for a pod that is not ready, although it would mend it.
        let is_stuck = self.spec.target.kind == WorkloadKind::StatefulSet
            && scene.is_observed
            && scene.stated.strategy.holdback.is_none();
        let leave = Leave {
            is_one_first: decision.resizes_one_pod_first(),
            is_in_place: scene.is_in_place,
            is_rolling_out: decision.leaves_pods_to_the_rollout(),
            is_cramped: decision.is_cramped(),
            is_out_of_room: decision.is_out_of_room(),
            may_lower: decision.may_lower_pods(),
            may_evict: (scene.is_in_place || is_stuck) && is_late.is_none(),
            is_over_quota: decision.is_over_quota(),
            unplaced: scene.rollout.and_then(Rollout::unplaced).filter(|_| is_stuck),
        };
        let pod = self.target.pods.next(survey, &leave, self.now.instant, self.wake_at)?;
        let (patch, news) = match &pod.act {
            Act::Resize(resize) => {
                let (pod, values) = (pod.name.clone(), self.spec.policy.list(&resize.values));
                let news = (!decision.is_under_way()).then_some(News::Corrected { pod, values });
                (scene.template.patch_of_a_pod(&resize.values, &[]), news)
            }
            Act::Withdraw(values, _) => (scene.template.patch_of_a_pod(values, &[]), None),
            &Act::Evict(plight, _) => {
                (Default::default(), Some(News::Evicted { pod: pod.name.clone(), plight }))
            }
        };
        Some(Request::Pod { pod, patch, news })
    }

    fn problem_of_pods(&self, survey: &Survey, decision: &Decision<'_>) -> Option<Ready> {
        let cramped = survey.name(|it| matches!(it, Standing::Lacks(Room::Taken | Room::TooSmall)));
        let cramped = cramped.filter(|_| decision.is_out_of_room());
        self.target.pods.problem().or(cramped.map(|pods| messages::out_of_room(&pods)))
    }

    /// What else keeps a decision from following the cluster, if anything does.
    fn problem(&self, decision: &Decision<'_>) -> Option<Ready> {
        let (recommendation, target) = (decision.recommendation(), &*self.target);
        let contested = || {
            let is_guarded = target.floors.published.is_some();
            messages::contested(&self.spec.target, target.other_writer.as_deref(), is_guarded)
        };
        let no_nodes = recommendation.no_nodes() && self.facts.size.has_nodes;
        (decision.is_contested().then(contested))
            .or_else(|| {
                recommendation.unreadable().map(|(node, it)| Ready::unreadable_node(node, it))
            })
            .or_else(|| no_nodes.then(messages::no_nodes))
    }

    fn change(&self, write: &Write, decision: &Decision<'_>, scene: &Scene<'_>) -> Change {
        let why = if let Some(cause) = write.takes_back() {
            format!("taken back: {cause}")
        } else if let Some(cause) = write.hands_over() {
            cause.to_string()
        } else if write.restores() {
            let writer = self.target.other_writer.as_deref();
            let guard = self.facts.guard.why_it_did_not_act(writer);
            format!("{} had cut it ({guard}). {decision}", messages::name_of(writer))
        } else if let Some(cause) = decision.why_not_in_place() {
            format!("{cause}. {decision}")
        } else {
            decision.to_string()
        };
        let summary = messages::summary(write, &self.spec.policy, scene.workload);
        let is_held_back = scene.stated.strategy.holdback.is_some();
        Change { write: write.clone(), summary, why, is_held_back }
    }
}

/// An input that stays uncounted is reported as an outage, and the other terms then go on without it.
fn count(facts: &Facts, has_outage: bool) -> Count {
    let is_input = |stale: &&Stale| matches!(stale.role, Role::Input(_));
    if !facts.size.has_nodes || !facts.size.is_complete && !has_outage {
        Count::Pending
    } else if facts.stale.iter().filter(is_input).any(|stale| stale.cause == Cause::NotServed) {
        Count::Unserved
    } else if facts.stale.iter().any(|stale| stale.role == Role::Nodes || is_input(&stale)) {
        Count::Stale
    } else {
        Count::Current
    }
}
