//! One resizer's state machine.

use std::{mem, sync::Arc};

use proportional_scaler_api::resizer::{Spec, Status};
use scaling_core::resize::History;

use super::{
    evaluation::{Evaluation, Outcome},
    guard::Floors,
    surroundings::Subject,
    target::{Change, Reply, Request, Target},
};
use crate::{
    clock::{Now, WakeAt},
    config::Timings,
    kind::{Machine, Observed, Step},
    report::{Notice, PinChanges, Reports},
    target::Availability,
};

pub(crate) struct Resizer {
    timings: Arc<Timings>,
    generation: i64,
    /// `None` until there has been a valid spec.
    target: Option<Target>,
    reports: Reports<Status>,
    pin_changes: PinChanges,
}

impl Machine for Resizer {
    type Spec = Subject;
    type Status = Status;
    type Request = Request;
    type Reply = Reply;
    type Change = Change;

    fn new(stored: Arc<Status>, timings: Arc<Timings>) -> Self {
        let (generation, pin_changes) =
            (stored.observed_generation, PinChanges::new(&stored.conditions));
        Self { timings, generation, target: None, reports: Reports::new(stored), pin_changes }
    }

    fn step(&mut self, observed: &Observed<'_, Subject>, now: Now) -> Step<Request, Status> {
        let (facts, mut wake_at) = (&observed.facts, WakeAt::after(now));
        let (outcome, next_read, next_release) = match observed.spec {
            Ok(Subject { spec, surroundings }) => {
                let target = self.follow(spec, observed.generation, now);
                let target = self.target.insert(target);
                let evaluation = Evaluation {
                    spec,
                    facts,
                    surroundings: &**surroundings,
                    timings: &self.timings,
                    now,
                    has_written: self.reports.has_unreported_change(),
                    target,
                    memory: &mut self.reports.memory,
                    wake_at: &mut wake_at,
                    blind_spots: Vec::new(),
                };
                let outcome = evaluation.run();
                let next_release = target.next_release(facts, now.instant);
                (outcome, target.template.next_read(now.instant), next_release)
            }
            Err(invalid) => (Outcome::Report(Box::new(invalid.draft())), None, None),
        };
        let (request, draft) = match outcome {
            Outcome::Wait => (None, None),
            Outcome::Request(request) => (Some(request), None),
            Outcome::Report(draft) => (None, Some(*draft)),
        };
        let pin_change = observed.spec.ok().and_then(|subject| self.note_pin(&subject.spec, now));
        let report = self.reports.next(draft, observed.generation, observed.is_last, now);
        let uid = facts.record.as_ref().map(|record| record.count.uid.clone());
        let release = Request::Release { uid: uid.unwrap_or_default() };
        let scheduled = [(Request::Read, next_read), (release, next_release)];
        Step {
            notices: pin_change.into_iter().collect(),
            ..Step::new(request, scheduled, report, wake_at)
        }
    }

    fn is_cut(request: &Request) -> bool {
        matches!(request, Request::Write { change, .. } if change.write.lowers())
    }

    fn handle(&mut self, reply: Reply, subject: &Subject, now: Now) -> Option<Change> {
        let target = self.target.as_mut()?;
        if let (Reply::Write(change, Err(failed)), Some(history)) =
            (&reply, &mut self.reports.memory.current)
            && failed.failure.is_inconclusive()
        {
            history.note_unanswered(&change.write);
        }
        let mut change = target.handle(reply, now.instant)?;
        let stored = target.with_limit_ranges(&target.template.last()?.workload);
        target.floors.note_values(&stored);
        if let Some(history) = &mut self.reports.memory.current {
            history.record(&change.write, &stored, now.steady);
        }
        let asked = change.write.values();
        let changed =
            stored.values.only(|key| asked.get(key).is_some_and(|it| *it != stored.values[key]));
        if !changed.is_empty() {
            change.summary += &format!("; admission set {}", subject.spec.policy.list(&changed));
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
            let mut target = Target::new(spec.target.clone(), &self.timings, now.instant);
            let stored = self.reports.last();
            if stored.target == Some(spec.target.to_string()) {
                target.availability = Availability::new(&stored.conditions);
                target.floors = Floors::inherit(stored);
            }
            target
        });
        // The edit may have fixed the problem, so skip the retry backoff and every long pause.
        if mem::replace(&mut self.generation, generation) != generation {
            target.writes.forget_failure();
            self.reports.memory.current.iter_mut().for_each(History::note_edit);
        }
        target
    }

    /// A resizer that has no history is not deciding, and its pin does nothing.
    fn note_pin(&mut self, spec: &Spec, now: Now) -> Option<Notice> {
        self.reports.memory.current.as_ref()?;
        let pin = spec.policy.pin.as_ref().map(|pin| (spec.policy.list(&pin.values), pin.until));
        self.pin_changes.note(pin, self.generation, &spec.target, now.wall)
    }
}
