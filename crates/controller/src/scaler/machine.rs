//! One scaler's rules. It is given what was observed and the time, and does no I/O.

use std::sync::Arc;

use jiff::Timestamp;
use proportional_scaler_api::scaler::{Spec, Status};

use super::{
    evaluation::{Evaluation, Outcome},
    memory::Memory,
    status::{self, Draft},
    target::{Applied, Reply, Request, Target},
};
use crate::{
    clock::{Now, WakeAt, whole_second_before},
    config::Timings,
    runtime::{Availability, Observed, ReadyChanges, Report, Step},
};

pub(super) struct Machine<'a> {
    timings: &'a Timings,
    generation: i64,
    /// `None` until there has been a valid spec.
    target: Option<Target<'a>>,
    memory: Memory,
    availability: Availability,
    /// The last status reported.
    status: Arc<Status>,
    ready_changes: ReadyChanges,
    last_scale: Option<Timestamp>,
    has_unreported_write: bool,
}

impl<'a> Machine<'a> {
    pub(super) fn new(stored: Arc<Status>, timings: &'a Timings) -> Self {
        // If a pod was briefly unready when the status was saved, `availableReplicas` is too low. The
        // recommendation still counted that pod as running, so take the higher of the two.
        let running =
            stored.available_replicas.zip(stored.recommended_replicas).map(|(a, b)| a.max(b));
        Self {
            timings,
            generation: stored.observed_generation,
            target: None,
            memory: Memory::new(stored.history.clone()),
            availability: Availability::new(&stored.conditions).starting_from(running),
            ready_changes: ReadyChanges::default(),
            last_scale: stored.last_scale_time,
            has_unreported_write: false,
            status: stored,
        }
    }

    pub(super) fn step(
        &mut self,
        observed: &Observed<'_, Spec>,
        now: Now,
    ) -> Step<Request, Status> {
        let mut wake_at = WakeAt::after(now);
        let Outcome { request, draft } = match observed.spec {
            Ok(spec) => self.evaluation(spec, observed, now, &mut wake_at).run(),
            Err(invalid) => Outcome { request: None, draft: Some(Draft::invalid(invalid)) },
        };

        // Hold the status back until the write is done, so that it shows the result. Wait for one write
        // only, or a cluster that never settles would keep the history from being saved.
        let waits = request.is_some() && !self.has_unreported_write && !observed.is_last;
        let report = self.report(draft.filter(|_| !waits), observed, now);

        let target = self.target.as_ref().filter(|_| observed.spec.is_ok());
        let next_read = target.and_then(|target| target.next_read(now.instant));
        Step::new(request, (Request::Read, next_read), report, wake_at)
            .unless_last(observed.is_last)
    }

    /// Takes the outcome of the last step's request, and returns the change that it confirms.
    pub(super) fn handle(&mut self, reply: Reply, spec: &Spec, now: Now) -> Option<Applied> {
        let applied = self.target.as_mut()?.handle(reply, now.instant)?;
        if let Some(history) = &mut self.memory.live.current {
            history.record(applied.change.write, &spec.policy.behavior, now.wall);
        }
        (self.last_scale, self.has_unreported_write) = (Some(now.wall), true);
        Some(applied)
    }

    fn evaluation<'s>(
        &'s mut self,
        spec: &'s Spec,
        observed: &'s Observed<'_, Spec>,
        now: Now,
        wake_at: &'s mut WakeAt,
    ) -> Evaluation<'s, 'a> {
        // If only the target's `apiVersion` changed, it is the same object, so keep its history.
        let old = self.target.take_if(|target| target.reference != spec.target);
        if self.target.is_none()
            && old.is_none_or(|old| old.reference.identity() != spec.target.identity())
        {
            self.memory.follow(&spec.target);
        }
        let target =
            self.target.get_or_insert_with(|| Target::new(spec.target.clone(), self.timings));
        // The edit may have fixed the problem, so skip the retry backoff.
        if std::mem::replace(&mut self.generation, observed.generation) != observed.generation {
            target.forget_failed_write();
        }
        let (memory, availability) = (&mut self.memory, &mut self.availability);
        let (facts, timings) = (&observed.facts, self.timings);
        Evaluation { spec, facts, now, timings, target, memory, availability, wake_at }
    }

    fn report(
        &mut self,
        draft: Option<Draft>,
        observed: &Observed<'_, Spec>,
        now: Now,
    ) -> Option<Report<Status>> {
        let previous = &*self.status;
        let ready_change = draft
            .as_ref()
            .and_then(|it| self.ready_changes.note(&previous.conditions, &it.ready, now.instant));
        let mut status = match draft {
            Some(draft) => draft.finish(observed.generation, previous, now.wall),
            // With nothing new to say, the history is still worth saving.
            None if observed.is_last => previous.clone(),
            None => return None,
        };
        let target = self.target.as_ref().map(|target| &target.reference);
        let (history, urgency) =
            self.memory.to_save(target, previous.history.as_ref(), observed.is_last);
        status.history = history;
        status.last_scale_time = self.last_scale.map(whole_second_before);

        let urgency = urgency.max(status::urgency(previous, &status));
        (self.status, self.has_unreported_write) = (Arc::new(status), false);
        Some(Report { status: self.status.clone(), urgency, ready_change })
    }
}
