//! One resizer's state machine.

use std::{mem, sync::Arc};

use proportional_scaler_api::resizer::{Spec, Status};
use scaling_core::resize::{Decision, History, Observation, Values, Write};

use super::{
    messages,
    target::{Change, Reply, Request, Target},
    template::Template,
};
use crate::{
    clock::{Now, WakeAt},
    config::Timings,
    kind::{Machine, Observed, Step},
    report::{Draft, Ready, Reports},
    target::{Availability, Facts, Unknown},
};

pub(crate) struct Resizer {
    timings: Arc<Timings>,
    generation: i64,
    /// `None` until there has been a valid spec.
    target: Option<Target>,
    reports: Reports<Status>,
}

/// `Ok` holds the status to report, if any. `Err` holds a request that must be made first.
type Outcome = Result<Option<Draft<Status>>, Request>;

impl Machine for Resizer {
    type Spec = Spec;
    type Status = Status;
    type Request = Request;
    type Reply = Reply;
    type Change = Change;

    fn new(stored: Arc<Status>, timings: Arc<Timings>) -> Self {
        let generation = stored.observed_generation;
        Self { timings, generation, target: None, reports: Reports::new(stored) }
    }

    fn step(&mut self, observed: &Observed<'_, Spec>, now: Now) -> Step<Request, Status> {
        let mut wake_at = WakeAt::after(now);
        let (outcome, next_read) = match observed.spec {
            Ok(spec) => {
                let mut target = self.follow(spec, observed.generation, now);
                let outcome = self.evaluate(spec, &observed.facts, &mut target, now, &mut wake_at);
                (outcome, self.target.insert(target).template.next_read(now.instant))
            }
            Err(invalid) => (Ok(Some(invalid.draft())), None),
        };
        let (draft, request) =
            outcome.map_or_else(|request| (None, Some(request)), |draft| (draft, None));
        let report = self.reports.next(draft, observed.generation, observed.is_last, now);
        Step::new(request, [(Request::Read, next_read)], report, wake_at)
    }

    fn is_cut(request: &Request) -> bool {
        matches!(request, Request::Write { change, .. } if change.is_cut)
    }

    fn handle(&mut self, reply: Reply, _: &Spec, now: Now) -> Option<Change> {
        let change = self.target.as_mut()?.handle(reply, now.instant)?;
        if let Some(history) = &mut self.reports.memory.current {
            history.record(&change.write, now.wall);
        }
        self.reports.note_change(now);
        Some(change)
    }
}

impl Resizer {
    /// The target that a spec names, with the history brought in line.
    fn follow(&mut self, spec: &Spec, generation: i64, now: Now) -> Target {
        let same = self.target.take().filter(|target| target.reference == spec.target);
        let mut target = same.unwrap_or_else(|| {
            self.reports.memory.follow(&spec.target, now);
            let stored = Some(self.reports.last())
                .filter(|stored| stored.target == Some(spec.target.to_string()));
            let availability = stored.map(|stored| Availability::new(&stored.conditions));
            Target::new(
                spec.target.clone(),
                availability.unwrap_or_default(),
                &self.timings,
                now.instant,
            )
        });
        // The edit may have fixed the problem, so skip the retry backoff and the contest's hour-long
        // pause.
        if mem::replace(&mut self.generation, generation) != generation {
            target.writes.forget_failure();
            self.reports.memory.current.iter_mut().for_each(History::end_contest);
        }
        target
    }

    fn evaluate(
        &mut self,
        spec: &Spec,
        facts: &Facts,
        target: &mut Target,
        now: Now,
        wake_at: &mut WakeAt,
    ) -> Outcome {
        let (size, grace) = (&facts.size, self.timings.watch_grace);
        let outage = facts.outage(grace, now.instant);
        wake_at.by(facts.next_outage(grace, now.instant));
        if outage.is_none() && facts.awaits_target() {
            return Ok(None);
        }

        target.observe(facts);
        if let Some(until) = target.template.awaited_until(now.instant) {
            wake_at.by(Some(until));
            return Ok(None);
        }
        let older =
            facts.older_claimant.as_ref().map(|older| messages::older_resizer(&spec.target, older));
        let aside = spec.suspend.then(|| Ready::suspended(&spec.target)).or(older);
        if aside.is_some() {
            self.reports.memory.forget();
            target.writes.forget_failure();
        }
        let (template, obstacle) = match target.template.get() {
            Ok(template) => (Some(template), messages::missing_container(spec, template).or(aside)),
            Err(Unknown::Unread) => return Err(Request::Read),
            Err(Unknown::Unreadable(ready)) => (None, Some(ready)),
            Err(Unknown::NotFound) => (None, Some(messages::not_found(&spec.target))),
        };
        let draft = |ready| Draft::of_resizer(spec, size, template, ready);
        if !size.is_complete {
            return Ok(outage.map(draft));
        }
        let no_values = Values::default();
        let values = template.map_or(&no_values, |template| &template.values);
        let (Some(template), None) = (template, &obstacle) else {
            let recommendation = spec.policy.recommend(&size.totals, values);
            return Ok(obstacle.map(|obstacle| {
                let why_not = obstacle.reason.as_str();
                draft(outage.unwrap_or(obstacle)).recommending(&recommendation, why_not)
            }));
        };

        let mut observation = Observation::new(&size.totals, values);
        observation.is_stale = !facts.stale.is_empty();
        observation.rolling_out = facts.pods().is_some_and(|pods| pods.is_rolling_out);
        let decision =
            spec.policy.decide(observation, self.reports.memory.current.clone(), now.wall);
        if let Some(writer) = template.overwriter(decision.recommendation()) {
            target.other_writer = Some(writer.into());
        }

        let retry_at = decision.write().and(target.writes.held_until(now.instant));
        let outcome = match decision.write().filter(|_| retry_at.is_none()) {
            Some(write) => Err(write_request(spec, template, write, &decision)),
            None => {
                let failed = retry_at.and(target.writes.problem());
                let (pods, grace) = (facts.pods(), self.timings.pods_grace);
                let expected = pods.map_or(0, |pods| pods.expected);
                target.availability.note(pods, expected, grace, now.instant);
                let ready = (outage.or(failed))
                    .or_else(|| problem(spec, &decision, target.other_writer.as_deref()))
                    .or_else(|| target.availability.shortfall(pods, expected, now.instant))
                    .unwrap_or_else(|| Ready::reconciled(&spec.target));
                Ok(Some(draft(ready).deciding(&decision)))
            }
        };
        let has_write = decision.write().is_some();
        wake_at.by_wall(decision.wake_at());
        self.reports.memory.update(decision.into_history(), outcome.is_err(), now.instant);
        [retry_at, self.reports.memory.wake_at(), target.availability.overdue_at()]
            .into_iter()
            .for_each(|at| wake_at.by(at));
        if !has_write {
            target.writes.forget_failure();
        }
        outcome
    }
}

/// What keeps a decision from following the cluster, if anything does.
fn problem(spec: &Spec, decision: &Decision<'_>, other_writer: Option<&str>) -> Option<Ready> {
    let recommendation = decision.recommendation();
    (decision.is_contested().then(|| messages::contested(&spec.target, other_writer)))
        .or_else(|| {
            recommendation.unreadable().map(|(node, what)| Ready::unreadable_node(node, what))
        })
        .or_else(|| recommendation.no_nodes().then(messages::no_nodes))
}

fn write_request(
    spec: &Spec,
    template: &Template,
    write: &Write,
    decision: &Decision<'_>,
) -> Request {
    let changes = write.values().iter().map(|(key, new)| {
        let from = template.values.get(key).map(|old| format!(" from {old}")).unwrap_or_default();
        format!("{}{from} to {new}", spec.policy.label(key))
    });
    let summary = changes.collect::<Vec<_>>().join(", ");
    let is_cut = write.values().iter().any(|(key, new)| template.values.get(key) > Some(new));
    let change = Change { write: write.clone(), is_cut, summary, why: decision.to_string() };
    Request::Write { patch: template.patch(write.values()), change }
}
