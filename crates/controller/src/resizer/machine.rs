//! One resizer's state machine.

use std::{mem, sync::Arc};

use proportional_scaler_api::resizer::{Spec, Status};
use scaling_core::resize::{History, Key};

use super::{
    evaluation::{Evaluation, Outcome},
    guard::Floors,
    new_pods::NewPodSize,
    news::{Change, News},
    pod_queue::Act,
    rights::Rights,
    surroundings::Subject,
    target::{Reply, Request, Target},
};
use crate::{
    clock::{Now, WakeAt},
    cluster::Priority,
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
    new_pods: NewPodSize,
    findings: Vec<News>,
}

impl Machine for Resizer {
    type Spec = Subject;
    type Status = Status;
    type Request = Request;
    type Reply = Reply;
    type Change = News;

    fn new(stored: Arc<Status>, timings: Arc<Timings>) -> Self {
        Self {
            timings,
            generation: stored.observed_generation,
            target: None,
            pin_changes: PinChanges::new(&stored.conditions),
            new_pods: NewPodSize::inherit(&stored),
            findings: Vec::new(),
            reports: Reports::new(stored),
        }
    }

    fn step(&mut self, observed: &Observed<'_, Subject>, now: Now) -> Step<Request, Status> {
        let (facts, mut wake_at) = (&observed.facts, WakeAt::after(now));
        self.new_pods.stand_by(observed.spec.ok().map(|subject| &subject.spec.target));
        let (outcome, [next_read, next_release, next_review]) = match observed.spec {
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
                    new_pods: &mut self.new_pods,
                    findings: &mut self.findings,
                    wake_at: &mut wake_at,
                    remarks: spec.idle_setting.map(String::from).into_iter().collect(),
                };
                let outcome = evaluation.run();
                // To only recommend with no rights is normal, and an idle operator sends nothing.
                let next_review = target.rights.next_review().filter(|_| !target.is_aside);
                let next_review = next_review.map(|at| (at, Priority::Poll));
                let next_release = target.next_release(facts, now.instant);
                (outcome, [target.template.next_read(now.instant), next_release, next_review])
            }
            Err(invalid) => (Outcome::Report(Box::new(invalid.draft()), None), [None; 3]),
        };
        let (request, draft, follow_up) = match outcome {
            Outcome::Wait => (None, None, None),
            Outcome::Request(request) => (Some(request), None, None),
            Outcome::Report(mut draft, follow_up) => {
                draft.status.new_pods = self.new_pods.published();
                (None, Some(*draft), follow_up)
            }
        };
        let pin_change = observed.spec.ok().and_then(|subject| self.note_pin(&subject.spec, now));
        let report = self.reports.next(draft, observed.generation, observed.is_last, now);
        let uid = facts.record.as_ref().map(|record| record.count.uid.clone());
        let release = Request::Release { uid: uid.unwrap_or_default() };
        let scheduled =
            [(Request::Read, next_read), (release, next_release), (Request::Review, next_review)];
        let step = Step::new(request, scheduled, report, wake_at);
        let request = step.request.or(follow_up.map(|request| (request, Priority::Poll)));
        Step { request, notices: pin_change.into_iter().collect(), ..step }
    }

    fn is_cut(request: &Request) -> bool {
        match request {
            Request::Write { change, .. } | Request::Adopt(change) => change.write.lowers(),
            Request::Pod { pod, .. } => matches!(&pod.act, Act::Resize(resize) if resize.lowers),
            Request::Read | Request::Review | Request::Release { .. } => false,
        }
    }

    fn handle(&mut self, reply: Reply, subject: &Subject, now: Now) -> Option<News> {
        if let (Reply::Write(change, Err(failed)), Some(history)) =
            (&reply, &mut self.reports.memory.current)
            && failed.failure.is_inconclusive()
        {
            history.note_unanswered(&change.write);
        }
        let mut news = self.target.as_mut()?.handle(reply, now.instant)?;
        if let News::Resized(change) = &mut news {
            self.record(change, &subject.spec, now)?;
        }
        Some(news)
    }

    fn take_findings(&mut self) -> Vec<News> {
        mem::take(&mut self.findings)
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
            target.rights = Rights::new(&self.timings);
            self.reports.memory.current.iter_mut().for_each(History::note_edit);
        }
        target
    }

    fn record(&mut self, change: &mut Change, spec: &Spec, now: Now) -> Option<()> {
        let target = self.target.as_mut()?;
        let stored = target.with_limit_ranges(&target.template.last()?.workload);
        target.floors.note_values(&stored);
        if let Some(history) = &mut self.reports.memory.current {
            history.record(&change.write, &stored, now.steady);
        }
        let asked = |key: &Key| change.write.for_the_template()?.get(key);
        let changed =
            stored.values.only(|key| asked(key).is_some_and(|it| *it != stored.values[key]));
        if !changed.is_empty() {
            change.summary += &format!("; admission set {}", spec.policy.list(&changed));
        }
        self.reports.note_change(now);
        Some(())
    }

    /// The pin of a resizer that is not deciding does nothing.
    fn note_pin(&mut self, spec: &Spec, now: Now) -> Option<Notice> {
        self.reports.memory.current.as_ref().and(self.target.as_ref()).filter(|it| !it.is_aside)?;
        let pin = spec.policy.pin.as_ref().map(|pin| (spec.policy.list(&pin.values), pin.until));
        self.pin_changes.note(pin, self.generation, &spec.target, now.wall)
    }
}
