//! What one object keeps between its reconciles, for one term of leadership.

use std::{
    sync::Arc,
    task::{self, Poll},
    time::Duration,
};

use futures::FutureExt;
use kube::runtime::controller::Action;
use tokio::time::Instant;

use super::operator::Operator;
use crate::{
    clock::Now,
    cluster::{Leadership, Priority, Slot, Ticket},
    kind::{Kind, Observed},
    report::{ObjectId, READY, Report, Reporter, Series, Status},
    telemetry::Row,
    trigger::Trigger,
};

/// A timer that fires this late means that the process was paused. The watches then get `CATCH_UP` to
/// deliver what they missed. Otherwise a stabilization window that ended during the pause would scale
/// down to an outdated cluster size.
const LATE: Duration = Duration::from_millis(100);
const CATCH_UP: Duration = Duration::from_secs(1);

pub(super) struct State<K: Kind> {
    operator: Arc<Operator>,
    leadership: Leadership,
    id: Arc<ObjectId>,
    machine: K,
    endpoint: K::Endpoint,
    reporter: Arc<Reporter<K::Status>>,
    series: Row<Series<K::Status, K::Counters>>,
    /// Its place in the queue for a request slot.
    ticket: Option<Ticket>,
    /// When the machine's timer is due.
    wake_at: Option<Instant>,
    catching_up_until: Option<Instant>,
    /// When it was woken, if it has had a request to make ever since.
    busy_since: Option<Instant>,
    is_finished: bool,
}

impl<K: Kind> State<K> {
    pub(super) fn new(
        operator: Arc<Operator>,
        leadership: Leadership,
        id: Arc<ObjectId>,
        machine: K,
        reporter: Arc<Reporter<K::Status>>,
        series: Row<Series<K::Status, K::Counters>>,
    ) -> Self {
        Self {
            operator,
            leadership,
            id,
            machine,
            endpoint: K::Endpoint::default(),
            reporter,
            series,
            ticket: None,
            wake_at: None,
            catching_up_until: None,
            busy_since: None,
            is_finished: false,
        }
    }

    /// Starts a reconcile, or says until when nothing may be decided. Await nothing between this and a
    /// write.
    pub(super) fn wake(&mut self, now: Instant) -> Result<(), Action> {
        if self.wake_at.take().is_some_and(|at| now > at + LATE) {
            self.catching_up_until = Some(now + CATCH_UP);
        }
        let wait = if self.is_finished || self.leadership.is_over() {
            Action::await_change()
        } else if let Some(until) = self.catching_up_until.filter(|&until| until > now) {
            Action::requeue(until - now)
        } else {
            return Ok(());
        };
        self.ticket = None;
        Err(wait)
    }

    /// Decides, publishes what there is to report, and returns the request to make.
    pub(super) fn step(
        &mut self,
        observed: &Observed<'_, K::Spec>,
        now: Now,
    ) -> Option<(K::Request, Priority)> {
        let started = self.busy_since.unwrap_or(now.instant);
        let step = self.machine.step(observed, now);
        (self.wake_at, self.busy_since) = (step.wake_at, step.request.as_ref().map(|_| started));
        step.notices.into_iter().for_each(|notice| self.reporter.announce(notice));
        if let Ok(spec) = observed.spec {
            self.machine.take_findings().into_iter().for_each(|found| self.announce(found, spec));
        }
        if let Some(report) = step.report {
            self.publish(report, started);
        }
        step.request
    }

    /// If no slot is free, `trigger` fires once one is. A reconcile for another reason keeps the place in
    /// the queue.
    pub(super) fn queue_for_slot(&mut self, priority: Priority, trigger: &Trigger) -> Option<Slot> {
        let mut ticket = (self.ticket.take().filter(|ticket| ticket.priority() == priority))
            .unwrap_or_else(|| self.operator.slots.enqueue(priority, &self.id.namespace));
        match ticket.poll_unpin(&mut task::Context::from_waker(&trigger.waker())) {
            Poll::Ready(slot) => Some(slot),
            Poll::Pending => {
                self.ticket = Some(ticket);
                None
            }
        }
    }

    /// Makes the request, gives the reply to the machine, and announces the change that it confirms.
    pub(super) async fn send(&mut self, request: K::Request, slot: Slot, spec: &K::Spec) {
        // A slow reply is no sign of a pause.
        self.wake_at = None;
        let request = K::send(&mut self.endpoint, &self.operator.client, &self.id, spec, request);
        let reply = slot.run(request).await;
        if let Some(change) = self.machine.handle(reply, spec, Now::read()) {
            self.announce(change, spec);
        }
    }

    /// There is nothing to send for now, so it gives up its place in the queue.
    pub(super) fn rest(&mut self) -> Action {
        self.ticket = None;
        self.next_timer()
    }

    pub(super) fn next_timer(&self) -> Action {
        let until = |at: Instant| Action::requeue(at - Instant::now());
        self.wake_at.map_or(Action::await_change(), until)
    }

    pub(super) fn finish(&mut self, observed: &Observed<'_, K::Spec>) {
        if !self.leadership.is_over() {
            self.step(observed, Now::read());
        }
        (self.is_finished, self.ticket) = (true, None);
        self.reporter.close();
    }

    fn announce(&self, change: K::Change, spec: &K::Spec) {
        self.series.update(|series| {
            let notice = K::announce(change, &self.id, spec, &mut series.counters);
            notice.into_iter().for_each(|notice| self.reporter.announce(notice));
        });
    }

    fn publish(&self, report: Report<K::Status>, started: Instant) {
        let mut conditions = report.status.conditions().iter();
        let is_ready = conditions.any(|it| it.type_ == READY && it.status == "True");
        self.operator.metrics.count_reconcile(is_ready, started.elapsed());
        self.series.update(|series| series.status = report.status.clone());
        self.reporter.publish(report);
    }
}
