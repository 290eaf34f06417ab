//! One look at a valid spec and the facts: whether to wait, only recommend, or decide.

mod deciding;
mod mode;

use proportional_scaler_api::resizer::{Spec, Status};
use scaling_core::resize::{Growth, History, Workload};

use super::{
    messages,
    new_pods::NewPodSize,
    news::News,
    surroundings::Surroundings,
    target::{Request, Target},
};
use crate::{
    clock::{Now, WakeAt},
    config::Timings,
    observe::{Cause, KnownRules, Rule, Stale},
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
    pub(super) new_pods: &'a mut NewPodSize,
    pub(super) findings: &'a mut Vec<News>,
    pub(super) wake_at: &'a mut WakeAt,
    /// Sentences for the end of the explanation, such as on what cannot be seen.
    pub(super) remarks: Vec<String>,
}

pub(super) enum Outcome {
    /// The last status is the best there is.
    Wait,
    /// It must be made before there is anything to report.
    Request(Request),
    /// With a request that can wait its turn.
    Report(Box<Draft<Status>>, Option<Request>),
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
        self.target.is_aside = aside.is_some();
        if aside.is_some() {
            let lasting = self.memory.current.as_ref().and_then(History::lasting);
            self.memory.forget();
            self.memory.current = lasting;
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
        let around = self.surroundings;
        let (Some(ranges), Some(quotas)) =
            (self.read(around.limit_ranges()), self.read(around.quotas()))
        else {
            return Outcome::Wait;
        };
        self.target.limit_ranges = ranges;
        let stated = Workload { quotas, ..self.target.with_limit_ranges(&template.workload) };
        if spec.suspend && !self.remark_on_rights() {
            return Outcome::Request(Request::Review);
        }
        // While a container is missing, the floors stand: nothing else would keep the others' values.
        match messages::missing_container(spec, &stated).or(aside) {
            Some(obstacle) => self.recommend(Some(&stated), obstacle, outage),
            None => self.decide(&template, &stated, outage),
        }
    }

    /// `None` while the first list is worth waiting for.
    fn read<R: Rule>(&mut self, known: KnownRules<R>) -> Option<Vec<R>> {
        let KnownRules { rules, left_out, stale } = known;
        let may_pass = stale.as_ref().is_some_and(|stale| self.may_pass(stale));
        self.remarks.extend(stale.filter(|_| !may_pass).map(|it| messages::no_rules::<R>(&it)));
        self.remarks.extend((left_out > 0).then(|| messages::too_many_rules::<R>(left_out)));
        rules.or((!may_pass).then(Vec::new))
    }

    /// Whether a stale watch is not worth a word yet. If so, this wakes when it is.
    fn may_pass(&mut self, stale: &Stale) -> bool {
        let until = stale.since + self.timings.watch_grace;
        let may_pass = !lasts(stale) && self.now.instant < until;
        self.wake_at.by(may_pass.then_some(until));
        may_pass
    }

    /// For a resizer that cannot or may not write. `stated` is the template.
    fn recommend(
        &mut self,
        stated: Option<&Workload>,
        obstacle: Ready,
        outage: Option<Ready>,
    ) -> Outcome {
        self.surroundings.reserve(Growth::default());
        let (size, policy) = (&self.facts.size, &self.spec.policy);
        let in_force = stated.zip(self.memory.current.as_ref());
        let in_force = in_force.map(|(stated, history)| history.in_force(policy, stated));
        in_force.iter().for_each(|in_force| self.new_pods.withdraw_if_refused(in_force));
        stated.into_iter().for_each(|stated| self.remark_on_new_pods(stated));
        let workload = in_force.as_ref().or(stated);
        if !size.is_complete {
            return outage.map_or(Outcome::Wait, |it| self.report(self.draft(workload, it), None));
        }
        let known = workload.unwrap_or(Workload::none());
        let recommendation = policy.recommend(&size.totals, known, self.now.wall);
        let why_not = obstacle.reason.as_str();
        let draft = self.draft(workload, outage.unwrap_or(obstacle));
        self.report(draft.recommending(&recommendation, why_not), None)
    }

    fn remark_on_new_pods(&mut self, stated: &Workload) {
        let values = Some(self.new_pods.left_over(stated)).filter(|values| !values.is_empty());
        self.remarks.extend(values.map(|values| messages::still_given(&self.spec.policy, &values)));
    }

    fn draft(&self, workload: Option<&Workload>, ready: Ready) -> Draft<Status> {
        Draft::of_resizer(self.spec, &self.facts.size, workload, ready, self.now.wall)
            .guarded_by(self.target.floors.published.clone())
    }

    fn report(&self, draft: Draft<Status>, request: Option<Request>) -> Outcome {
        Outcome::Report(Box::new(draft.adding(&self.remarks)), request)
    }
}

/// Whether only a person can end it.
fn lasts(stale: &Stale) -> bool {
    matches!(stale.cause, Cause::Forbidden | Cause::TooManyWatches)
}
