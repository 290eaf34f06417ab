//! One look at a valid spec and the facts: whether to wait, only recommend, or decide.

use proportional_scaler_api::resizer::{Spec, Status};
use scaling_core::resize::{Count, Decision, History, Observation, Workload, Write};

use super::{
    messages,
    rollout::Rollout,
    surroundings::Surroundings,
    target::{Change, Request, Target},
    template::Template,
};
use crate::{
    clock::{Now, WakeAt},
    config::Timings,
    observe::{Cause, KnownRanges, Role, Stale},
    report::{Draft, Memory, Ready},
    target::{Facts, Unknown},
};

pub(super) struct Evaluation<'a> {
    pub(super) spec: &'a Spec,
    pub(super) facts: &'a Facts,
    pub(super) surroundings: &'a dyn Surroundings,
    pub(super) timings: &'a Timings,
    pub(super) now: Now,
    /// Whether a write of ours has yet to be reported.
    pub(super) has_written: bool,
    pub(super) target: &'a mut Target,
    pub(super) memory: &'a mut Memory<History>,
    pub(super) wake_at: &'a mut WakeAt,
    /// What cannot be seen, for the end of the explanation.
    pub(super) blind_spots: Vec<String>,
}

pub(super) enum Outcome {
    /// The last status is the best there is.
    Wait,
    /// It must be made before there is anything to report.
    Request(Request),
    Report(Box<Draft<Status>>),
}

impl Evaluation<'_> {
    pub(super) fn run(mut self) -> Outcome {
        let (spec, facts, now) = (self.spec, self.facts, self.now.instant);
        let outage = facts.outage(self.timings.watch_grace, now);
        self.wake_at.by(facts.next_outage(self.timings.watch_grace, now));
        if outage.is_none() && facts.awaits_target() {
            return Outcome::Wait;
        }

        self.target.observe(facts);
        if let Some(until) = self.target.template.awaited_until(now) {
            self.wake_at.by(Some(until));
            return Outcome::Wait;
        }
        let older =
            facts.older_claimant.as_ref().map(|it| messages::older_resizer(&spec.target, it));
        let aside = spec.suspend.then(|| Ready::suspended(&spec.target)).or(older);
        if aside.is_some() {
            self.memory.forget();
            self.target.stand_aside();
        }
        let template = match self.target.template.get() {
            Ok(template) => template.clone(),
            Err(Unknown::Unread) => return Outcome::Request(Request::Read),
            Err(Unknown::Unreadable(ready)) => return self.recommend(None, ready, outage),
            Err(Unknown::NotFound) => {
                return self.recommend(None, messages::not_found(&spec.target), outage);
            }
        };
        if !self.read_limit_ranges() {
            return Outcome::Wait;
        }
        let workload = self.target.with_limit_ranges(&template.workload);
        // While a container is missing, the floors stand: nothing else would keep the others' values.
        match messages::missing_container(spec, &workload).or(aside) {
            Some(obstacle) => self.recommend(Some(&workload), obstacle, outage),
            None => self.decide(&template, &workload, outage),
        }
    }

    /// Returns false while the first list is worth waiting for.
    fn read_limit_ranges(&mut self) -> bool {
        let KnownRanges { ranges, left_out, stale } = self.surroundings.limit_ranges();
        let may_pass = stale.as_ref().is_some_and(|stale| self.may_pass(stale));
        let is_awaited = may_pass && ranges.is_none();
        self.blind_spots
            .extend(stale.filter(|_| !may_pass).map(|it| messages::no_limit_ranges(&it)));
        self.blind_spots.extend((left_out > 0).then(|| messages::too_many_limit_ranges(left_out)));
        self.target.limit_ranges = ranges.unwrap_or_default();
        !is_awaited
    }

    /// Whether a stale watch is not worth a word yet. If so, this wakes when it is.
    fn may_pass(&mut self, stale: &Stale) -> bool {
        let until = stale.since + self.timings.watch_grace;
        let lasts = matches!(stale.cause, Cause::Forbidden | Cause::TooManyWatches);
        let may_pass = !lasts && self.now.instant < until;
        self.wake_at.by(may_pass.then_some(until));
        may_pass
    }

    /// For a resizer that cannot or may not write.
    fn recommend(
        &self,
        workload: Option<&Workload>,
        obstacle: Ready,
        outage: Option<Ready>,
    ) -> Outcome {
        let size = &self.facts.size;
        if !size.is_complete {
            return outage
                .map_or(Outcome::Wait, |outage| self.report(self.draft(workload, outage)));
        }
        let known = workload.unwrap_or(Workload::none());
        let recommendation = self.spec.policy.recommend(&size.totals, known, self.now.wall);
        let why_not = obstacle.reason.as_str();
        let draft = self.draft(workload, outage.unwrap_or(obstacle));
        self.report(draft.recommending(&recommendation, why_not))
    }

    fn decide(
        &mut self,
        template: &Template,
        workload: &Workload,
        outage: Option<Ready>,
    ) -> Outcome {
        let (spec, facts, now) = (self.spec, self.facts, self.now.instant);
        let states = self.surroundings.pods(&spec.target, &template.selector);
        if let Err(stale) = &states
            && !self.may_pass(stale)
        {
            self.blind_spots.push(messages::no_pods(stale));
        }
        let is_shown = facts.record.as_ref().is_some_and(|record| template.is_shown_by(record));
        let rollout = facts.record.as_ref().zip(facts.pods()).map(|(record, status)| {
            Rollout::new(spec.target.kind, record.count.replicas(), status, states.as_ref().ok())
        });
        let observation = Observation {
            size: &facts.size.totals,
            count: count(facts, outage.is_some()),
            workload,
            is_stale: facts.stale.iter().any(|it| matches!(it.role, Role::Target | Role::Other)),
            rolling_out: facts.pods().is_some_and(|pods| pods.is_rolling_out),
            pods: rollout.as_ref().filter(|_| is_shown).and_then(Rollout::pods),
            longest_stall: self.timings.stall.try_into().unwrap_or(Observation::LONGEST_STALL),
        };
        let decision = spec.policy.decide(observation, self.memory.current.clone(), self.now);
        if let Some(writer) = template.overwriter(decision.recommendation()) {
            self.target.other_writer = Some(writer.into());
        }
        if facts.guard.is_installed() {
            let is_stuck = observation.pods.is_some_and(|pods| pods.obstacle.is_some());
            self.target.floors.publish(&decision, workload, is_stuck);
        }
        let shortfall = self.target.shortfall(rollout.as_ref(), self.timings.pods_grace, now);
        // The scheduler's reason is known, and if our resize is to blame there is no need to wait.
        let is_short = shortfall.is_some() || decision.stall().is_some();
        let unschedulable = rollout.as_ref().filter(|_| is_short).and_then(Rollout::unschedulable);
        let shortfall = unschedulable.or(shortfall);

        let retry_at = decision.write().and(self.target.writes.held_until(now));
        let is_pending = observation.count == Count::Pending;
        let outcome = match decision.write().filter(|_| retry_at.is_none()) {
            Some(write) => Outcome::Request(Request::Write {
                patch: template.patch(write),
                change: Box::new(self.change(write, workload, &decision)),
            }),
            None if is_pending && outage.is_none() && !self.has_written => Outcome::Wait,
            None => {
                let ready = (outage.or(retry_at.and(self.target.writes.problem())))
                    .or_else(|| self.problem(&decision))
                    .or(shortfall)
                    .unwrap_or_else(|| Ready::reconciled(&spec.target));
                let draft = self.draft(Some(workload), ready);
                self.report(draft.deciding(&decision, facts.size.is_complete))
            }
        };
        if decision.write().is_none() {
            self.target.writes.forget_failure();
        }
        self.wake_at.by_steady(decision.wake_at());
        self.memory.update(decision.into_history(), matches!(outcome, Outcome::Request(_)), now);
        for at in [retry_at, self.memory.wake_at(), self.target.availability.overdue_at()] {
            self.wake_at.by(at);
        }
        outcome
    }

    /// What keeps a decision from following the cluster, if anything does.
    fn problem(&self, decision: &Decision<'_>) -> Option<Ready> {
        let (recommendation, target) = (decision.recommendation(), &*self.target);
        let contested = || {
            let is_guarded = target.floors.published.is_some();
            messages::contested(&self.spec.target, target.other_writer.as_deref(), is_guarded)
        };
        let no_nodes = recommendation.no_nodes() && self.facts.size.has_nodes;
        (decision.blocked().map(messages::blocked))
            .or_else(|| decision.is_contested().then(contested))
            .or_else(|| {
                recommendation.unreadable().map(|(node, it)| Ready::unreadable_node(node, it))
            })
            .or_else(|| no_nodes.then(messages::no_nodes))
    }

    fn change(&self, write: &Write, workload: &Workload, decision: &Decision<'_>) -> Change {
        let policy = &self.spec.policy;
        let set = write.values().iter().map(|(key, new)| {
            let from = workload.effective(key).map(|old| format!(" from {old}"));
            format!("{}{} to {new}", policy.label(key), from.unwrap_or_default())
        });
        let removed = write.removals().iter().map(|key| format!("{} removed", policy.label(key)));
        let why = match write.takes_back() {
            Some(cause) => format!("taken back: {cause}"),
            None if write.restores() => {
                let writer = self.target.other_writer.as_deref();
                let guard = self.facts.guard.why_it_did_not_act(writer);
                format!("{} had cut it ({guard}). {decision}", messages::name_of(writer))
            }
            None => decision.to_string(),
        };
        Change {
            write: write.clone(),
            summary: set.chain(removed).collect::<Vec<_>>().join(", "),
            why,
        }
    }

    fn draft(&self, workload: Option<&Workload>, ready: Ready) -> Draft<Status> {
        Draft::of_resizer(self.spec, &self.facts.size, workload, ready, self.now.wall)
            .guarded_by(self.target.floors.published.clone())
    }

    fn report(&self, draft: Draft<Status>) -> Outcome {
        Outcome::Report(Box::new(draft.adding(&self.blind_spots)))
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
