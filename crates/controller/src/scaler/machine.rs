//! One scaler's state machine.

use std::{mem, sync::Arc};

use proportional_scaler_api::scaler::{Spec, Status};

use super::{
    evaluation::{Evaluation, Outcome},
    target::{Applied, Reply, Request, Target},
};
use crate::{
    clock::{Now, WakeAt},
    config::Timings,
    kind::{Machine, Observed, Step},
    report::{Notice, PinChanges, Reports},
    target::Availability,
};

pub(crate) struct Scaler {
    timings: Arc<Timings>,
    generation: i64,
    /// `None` until there has been a valid spec.
    target: Option<Target>,
    reports: Reports<Status>,
    pin_changes: PinChanges,
}

impl Machine for Scaler {
    type Spec = Spec;
    type Status = Status;
    type Request = Request;
    type Reply = Reply;
    type Change = Applied;

    fn new(stored: Arc<Status>, timings: Arc<Timings>) -> Self {
        let generation = stored.observed_generation;
        let pin_changes = PinChanges::new(&stored.conditions);
        Self { timings, generation, target: None, reports: Reports::new(stored), pin_changes }
    }

    fn step(&mut self, observed: &Observed<'_, Spec>, now: Now) -> Step<Request, Status> {
        let mut wake_at = WakeAt::after(now);
        let (Outcome { request, draft }, next_read, next_release) = match observed.spec {
            Ok(spec) => {
                let target = self.follow(spec, observed.generation, now);
                let target = self.target.insert(target);
                let evaluation = Evaluation {
                    spec,
                    facts: &observed.facts,
                    now,
                    timings: &self.timings,
                    target,
                    memory: &mut self.reports.memory,
                    wake_at: &mut wake_at,
                };
                let outcome = evaluation.run();
                let next_release = target.next_release(&observed.facts, now.instant);
                (outcome, target.count.next_read(now.instant), next_release)
            }
            Err(invalid) => (Outcome { request: None, draft: Some(invalid.draft()) }, None, None),
        };

        // Hold the status back until the write is done, so that it shows the result. Wait for one write
        // only, or a cluster that never settles would keep the history from being saved.
        let waits = request.is_some() && !self.reports.has_unreported_change() && !observed.is_last;
        let draft = draft.filter(|_| !waits);
        let report = self.reports.next(draft, observed.generation, observed.is_last, now);
        let uid = observed.facts.record.as_ref().map(|record| record.count.uid.clone());
        let release = Request::Release { uid: uid.unwrap_or_default() };
        let scheduled = [(Request::Read, next_read), (release, next_release)];
        let pin_change = observed.spec.ok().and_then(|spec| self.note_pin(spec, now));
        Step {
            notices: pin_change.into_iter().collect(),
            ..Step::new(request, scheduled, report, wake_at)
        }
    }

    fn is_cut(request: &Request) -> bool {
        matches!(request, Request::Write { change, .. } if change.write.to() < change.write.from())
    }

    fn handle(&mut self, reply: Reply, spec: &Spec, now: Now) -> Option<Applied> {
        let applied = self.target.as_mut()?.handle(reply, now)?;
        if let Some(history) = &mut self.reports.memory.current {
            history.record(applied.change.write, &spec.policy.behavior, now.steady);
        }
        self.reports.note_change(now);
        Some(applied)
    }
}

impl Scaler {
    /// A scaler that has no history is not deciding, and its pin does nothing.
    fn note_pin(&mut self, spec: &Spec, now: Now) -> Option<Notice> {
        self.reports.memory.current.as_ref()?;
        let pin = spec.policy.pin.map(|pin| (pin.replicas.to_string(), pin.until));
        self.pin_changes.note(pin, self.generation, &spec.target, now.wall)
    }

    /// The target that a spec names, with the history brought in line.
    fn follow(&mut self, spec: &Spec, generation: i64, now: Now) -> Target {
        let fresh = |availability| {
            Target::new(spec.target.clone(), availability, &self.timings, now.instant)
        };
        let mut target = match self.target.take() {
            Some(same) if same.reference == spec.target => same,
            // Only its `apiVersion` has changed.
            Some(old) if old.reference.identity() == spec.target.identity() => {
                fresh(old.availability)
            }
            _ => {
                self.reports.memory.follow(&spec.target, now);
                let mut target = fresh(inherited_availability(self.reports.last(), spec));
                target.guard.clone_from(&self.reports.last().guard);
                target
            }
        };
        // The edit may have fixed the problem, so skip the retry backoff.
        if mem::replace(&mut self.generation, generation) != generation {
            target.forget_failed_write();
        }
        target
    }
}

fn inherited_availability(stored: &Status, spec: &Spec) -> Availability {
    if stored.target != Some(spec.target.to_string()) {
        return Availability::default();
    }
    // If a pod was briefly unready when the status was saved, `availableReplicas` is too low. The
    // recommendation still counted that pod as running, so take the higher of the two.
    let running = stored.available_replicas.zip(stored.recommended_replicas).map(|(a, b)| a.max(b));
    Availability::new(&stored.conditions).starting_from(running)
}
