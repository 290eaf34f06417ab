//! From what a decision found to the next status, for any kind.

use std::sync::Arc;

use jiff::Timestamp;
use proportional_scaler_api::Condition;
use scaling_core::LimitReason;
use serde::Serialize;
use serde_json::value::RawValue;

use super::{
    conditions::{conditions, urgency_of_conditions},
    history::{History, Memory},
    ready::{Ready, ReadyChange, ReadyChanges},
    urgency::Urgency,
};
use crate::clock::{Now, whole_second_before};

/// The status of one kind.
pub(crate) trait Status:
    Clone + Default + PartialEq + Serialize + Send + Sync + 'static
{
    type History: History;

    /// The message of `ScalingLimited` while it is False.
    const NOTHING_HELD: &str;

    fn from_raw(stored: &RawValue) -> Self;

    fn conditions(&self) -> &[Condition];

    fn last_change(&self) -> Option<Timestamp>;

    fn history(&self) -> Option<&<Self::History as History>::Stored>;

    fn common(&mut self) -> Common<'_, Self::History>;

    /// How soon the change to `next` must be written, apart from conditions and the history.
    fn urgency(&self, next: &Self) -> Urgency;
}

/// The fields that every kind's status has.
pub(crate) struct Common<'a, H: History> {
    pub(crate) observed_generation: &'a mut i64,
    pub(crate) target: &'a mut Option<String>,
    pub(crate) explanation: &'a mut Option<String>,
    pub(crate) conditions: &'a mut Vec<Condition>,
    /// When we last wrote the target.
    pub(crate) last_change: &'a mut Option<Timestamp>,
    pub(crate) history: &'a mut Option<H::Stored>,
}

/// A status without its conditions and its history. It starts empty, so that no figure outlives what
/// it was measured from.
pub(crate) struct Draft<S> {
    pub(crate) status: S,
    ready: Ready,
    /// Set once there is a result: what limits it, if anything.
    limit: Option<Option<LimitReason>>,
}

pub(crate) struct Report<S> {
    pub(crate) status: Arc<S>,
    pub(crate) urgency: Urgency,
    pub(super) ready_change: Option<ReadyChange>,
}

/// Makes one object's reports, each from the one before.
pub(crate) struct Reports<S: Status> {
    pub(crate) memory: Memory<S::History>,
    last: Arc<S>,
    /// When we last wrote the target, if that is not reported yet.
    unreported_change: Option<Timestamp>,
    ready_changes: ReadyChanges,
}

impl<S: Status> Draft<S> {
    /// `target` is as `kubectl get` shows it.
    pub(crate) fn new(target: Option<String>, ready: Ready) -> Self {
        let mut status = S::default();
        *status.common().target = target;
        Self { status, ready, limit: None }
    }

    pub(crate) fn explained(mut self, explanation: String, limit: Option<LimitReason>) -> Self {
        *self.status.common().explanation = Some(explanation);
        Self { limit: Some(limit), ..self }
    }

    fn finish(self, generation: i64, previous: &S, now: Timestamp) -> S {
        let Self { mut status, ready, limit } = self;
        let common = status.common();
        let explanation = common.explanation.get_or_insert_with(|| ready.message.clone());
        let limit = limit.map(|limit| (limit, limit.map_or(S::NOTHING_HELD, |_| explanation)));
        *common.conditions = conditions(&ready, limit, generation, previous.conditions(), now);
        *common.observed_generation = generation;
        *common.last_change = previous.last_change();
        status
    }
}

impl<S: Status> Reports<S> {
    /// `stored` is the status that the last leader left.
    pub(crate) fn new(stored: Arc<S>) -> Self {
        Self {
            memory: Memory::new(stored.history().cloned()),
            last: stored,
            unreported_change: None,
            ready_changes: ReadyChanges::default(),
        }
    }

    pub(crate) fn last(&self) -> &S {
        &self.last
    }

    /// Notes that we have written the target.
    pub(crate) fn note_change(&mut self, now: Now) {
        self.unreported_change = Some(whole_second_before(now.wall));
    }

    pub(crate) fn has_unreported_change(&self) -> bool {
        self.unreported_change.is_some()
    }

    /// `None` if there is no draft, and so the last status is the best there is. In the last report of
    /// a term, the history is worth saving even then.
    pub(crate) fn next(
        &mut self,
        draft: Option<Draft<S>>,
        generation: i64,
        is_last: bool,
        now: Now,
    ) -> Option<Report<S>> {
        let previous = &*self.last;
        let ready_change = (draft.as_ref())
            .and_then(|it| self.ready_changes.note(previous.conditions(), &it.ready, now.instant));
        let mut status = match draft {
            Some(draft) => draft.finish(generation, previous, now.wall),
            None if is_last => previous.clone(),
            None => return None,
        };
        let (history, urgency) = self.memory.to_save(previous.history(), is_last, now);
        let common = status.common();
        *common.history = history;
        *common.last_change = self.unreported_change.take().or(*common.last_change);

        let urgency = (urgency.max(previous.urgency(&status)))
            .max(urgency_of_conditions(previous.conditions(), status.conditions()));
        self.last = Arc::new(status);
        Some(Report { status: self.last.clone(), urgency, ready_change })
    }
}
