//! One look at a valid spec and the facts: whether to wait, only recommend, or decide.

use proportional_scaler_api::scaler::{BuiltInKind, Kind, Spec, Status};
use scaling_core::{Decision, History, Observation, Stale, Write};

use super::{
    messages, obstacles,
    target::{Change, Request, Target},
};
use crate::{
    clock::{Now, WakeAt},
    config::Timings,
    observe::{Cause, Count, Role},
    report::{Draft, Memory, Ready},
    target::{Facts, Unknown},
};

pub(super) struct Evaluation<'a> {
    pub(super) spec: &'a Spec,
    pub(super) facts: &'a Facts,
    pub(super) now: Now,
    pub(super) timings: &'a Timings,
    pub(super) target: &'a mut Target,
    pub(super) memory: &'a mut Memory<History>,
    pub(super) wake_at: &'a mut WakeAt,
}

#[derive(Default)]
pub(super) struct Outcome {
    /// A request that the status should wait for.
    pub(super) request: Option<Request>,
    pub(super) draft: Option<Draft<Status>>,
}

impl<'a> Evaluation<'a> {
    pub(super) fn run(mut self) -> Outcome {
        let (facts @ Facts { size, .. }, now) = (self.facts, self.now.instant);
        let outage = facts.outage(self.timings.watch_grace, now);
        self.wake_at.by(facts.next_outage(self.timings.watch_grace, now));
        if outage.is_none() && facts.awaits_target() {
            return Outcome::default();
        }

        self.target.observe(facts, self.memory.current.as_ref().map(History::replicas), now);
        if let Some(until) = self.target.count.awaited_until(now) {
            self.wake_at.by(Some(until));
            return Outcome::default();
        }
        let aside = self.reason_to_stand_aside();
        if aside.is_some() {
            self.memory.forget();
            self.target.stand_aside();
        }
        if let Some(request) = self.target.urgent_request() {
            return Outcome { request: Some(request), draft: None };
        }

        let count = self.target.count.get().cloned();
        // A decision copes with an uncounted input, and a pin needs no size at all.
        let can_decide = aside.is_none() && count.is_ok() && (size.has_nodes || self.is_pinned());
        if self.is_owner_unknown() || !size.is_complete && !can_decide {
            let draft = outage.map(|outage| self.draft(outage, count.as_ref().ok()));
            return Outcome { request: None, draft };
        }

        match (count, aside) {
            (Ok(count), None) => self.decide(&count, outage),
            (Ok(count), Some(aside)) => {
                let outage = outage.filter(|_| aside.reason.is_ready());
                self.recommend(Some(&count), aside, outage)
            }
            (Err(Unknown::Unreadable(ready)), _) => self.recommend(None, ready, outage),
            (Err(_), _) => self.recommend(None, messages::not_found(&self.spec.target), outage),
        }
    }

    /// Why the count is not ours to set.
    fn reason_to_stand_aside(&self) -> Option<Ready> {
        let (target, facts) = (&self.spec.target, self.facts);
        let owner = facts.record.as_ref().and_then(|record| record.owner.as_deref());
        obstacles::runaway(self.spec, facts)
            .or_else(|| self.spec.suspend.then(|| Ready::suspended(target)))
            .or_else(|| {
                facts.older_claimant.as_ref().map(|older| messages::older_scaler(target, older))
            })
            .or_else(|| {
                owner.filter(|_| self.obeys_owner()).map(|owner| messages::owned(target, owner))
            })
            .or_else(|| facts.autoscaler.as_ref().map(|hpa| messages::autoscaled(target, hpa)))
    }

    /// Whether the target is of a kind whose owners always set the count themselves.
    fn obeys_owner(&self) -> bool {
        use BuiltInKind::{HorizontalPodAutoscaler, ReplicaSet};
        matches!(self.spec.target.kind, Kind::BuiltIn(ReplicaSet | HorizontalPodAutoscaler))
    }

    fn is_owner_unknown(&self) -> bool {
        self.obeys_owner() && self.facts.record.is_none() && self.facts.stale_target().is_some()
    }

    fn recommend(
        &mut self,
        count: Option<&Count>,
        why_not: Ready,
        outage: Option<Ready>,
    ) -> Outcome {
        let (policy, size) = (&self.spec.policy, &self.facts.size.totals);
        let stale = self.stale_watches();
        let recommendation = match count {
            Some(count) => policy.recommend(self.observe(&stale, count), self.now.wall),
            None => policy.recommend(Observation::without_target(size), self.now.wall),
        };
        self.wake_at.by_wall(recommendation.wake_at());
        let reason = why_not.reason.as_str();
        let draft =
            self.draft(outage.unwrap_or(why_not), count).recommending(&recommendation, reason);
        Outcome { request: None, draft: Some(draft) }
    }

    fn decide(&mut self, count: &Count, outage: Option<Ready>) -> Outcome {
        let Now { instant, steady, .. } = self.now;
        let stale = self.stale_watches();
        let observation = self.observe(&stale, count);
        let history = if self.memory.take_loss() {
            Some(History::lost(count.replicas(), steady))
        } else {
            self.memory.current.clone()
        };
        let is_foreign = history.as_ref().is_none_or(|it| it.replicas() != count.replicas());
        let decision = self.spec.policy.decide(observation, history, self.now);
        if self.facts.guard.is_installed() && self.target.can_be_guarded() {
            self.target.set_floor(decision.floor(), count, is_foreign);
        }

        let write = decision.write();
        if write.is_none() {
            self.target.forget_failed_write();
        }
        let due = write.filter(|_| !self.target.holds_write(self.now, self.wake_at));
        let request = due.map(|write| Request::Write {
            expected: count.clone(),
            change: Change { write, why: self.why(write, &decision) },
        });

        // A scaler may decide before the first lists are in, and reports once they are.
        let is_listing = outage.is_none() && self.facts.stale.iter().any(|it| it.is_first_list());
        let ready = outage.unwrap_or_else(|| self.ready(&decision, count));
        let draft = (!is_listing).then(|| {
            self.draft(ready, Some(count)).deciding(&decision, obstacles::stuck_drain(self.facts))
        });

        self.wake_at.by_steady(decision.wake_at());
        self.memory.update(decision.into_history(), request.is_some(), instant);
        self.wake_at.by_steady(self.target.rival.contest_ends(steady));
        self.wake_at.by(self.memory.wake_at());
        self.wake_at.by(self.target.availability.overdue_at());
        Outcome { request, draft }
    }

    fn why(&self, write: Write, decision: &Decision<'_>) -> String {
        if write.restores() && self.target.can_be_guarded() {
            format!("{decision} ({})", self.facts.guard.why_it_did_not_act(None))
        } else {
            decision.to_string()
        }
    }

    fn ready(&self, decision: &Decision<'_>, count: &Count) -> Ready {
        let recommendation = decision.recommendation();
        let no_nodes = recommendation.no_nodes().filter(|_| self.facts.size.has_nodes);
        (self.target.write_problem(self.now))
            .or_else(|| {
                recommendation.unreadable().map(|(node, what)| Ready::unreadable_node(node, what))
            })
            .or_else(|| no_nodes.map(messages::no_nodes))
            .or_else(|| {
                obstacles::ignored_floor(self.spec, self.facts, count.replicas(), self.is_pinned())
            })
            .or_else(|| self.shortfall(count))
            .unwrap_or_else(|| Ready::reconciled(&self.spec.target))
    }

    fn shortfall(&self, count: &Count) -> Option<Ready> {
        let (pods, wanted) = (self.facts.pods(), count.replicas());
        let mut ready = self.target.availability.shortfall(pods, wanted, self.now.instant)?;
        ready
            .message
            .extend(obstacles::stuck_drain(self.facts).map(|advice| format!("; {advice}")));
        Some(ready)
    }

    fn is_pinned(&self) -> bool {
        self.spec.policy.is_pinned(self.now.wall)
    }

    fn observe<'s>(&mut self, stale: &'s [Stale<'a>], count: &Count) -> Observation<'s> {
        let (size, replicas) = (&*self.facts.size.totals, count.replicas());
        Observation {
            size,
            stale,
            replicas,
            running: self.running(count),
            range: self.target.range(count),
        }
    }

    fn stale_watches(&mut self) -> Vec<Stale<'a>> {
        let (facts, mut watches) = (self.facts, Vec::new());
        for stale in &facts.stale {
            watches.push(match (&stale.role, stale.cause) {
                (Role::Nodes, _) => Stale::Nodes,
                (Role::Input(name), Cause::NotServed) => Stale::Unserved(name),
                (Role::Input(name), _) => Stale::Input(name),
                (Role::Target | Role::Other, _) => Stale::Other(&stale.resource),
            });
            let overdue_at = stale.since + self.timings.watch_grace;
            if let Role::Input(name) = &stale.role
                && !facts.size.totals.inputs.contains_key(name)
                && self.now.instant < overdue_at
            {
                watches.push(Stale::Counting(name));
                self.wake_at.by(Some(overdue_at));
            }
        }
        watches
    }

    /// Notes the available pods, and returns how many count as running.
    fn running(&mut self, count: &Count) -> Option<u32> {
        let pods = self.facts.pods();
        self.target.availability.note(
            pods,
            count.replicas(),
            self.timings.pods_grace,
            self.now.instant,
        );
        if self.facts.size.totals.placeable.is_some() {
            self.wake_at.by(self.target.availability.peak_ends());
        }
        self.target.availability.running(pods)
    }

    fn draft(&self, ready: Ready, count: Option<&Count>) -> Draft<Status> {
        let available = self.facts.pods().map(|pods| pods.available);
        Draft::of_scaler(self.spec, &self.facts.size, ready)
            .with_target(count.map(Count::replicas), available)
            .guarded_by(self.target.guard.clone())
    }
}
