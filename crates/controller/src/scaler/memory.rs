//! A scaler's history, between `status.history` and the decision.

use jiff::Timestamp;
use proportional_scaler_api::scaler::{Recalled, StoredHistory, TargetRef};
use scaling_core::History;

use crate::runtime::{self, LiveHistory, Urgency};

#[derive(Default)]
pub(super) struct Memory {
    /// What the last leader left, until a valid spec says whose history we want. One that cannot be
    /// read is carried along until the first decision.
    inherited: Option<StoredHistory>,
    pub(super) live: LiveHistory<History>,
}

impl Memory {
    pub(super) fn new(inherited: Option<StoredHistory>) -> Self {
        Self { inherited, live: LiveHistory::default() }
    }

    /// Starts on a target, and drops whatever belongs to another.
    pub(super) fn follow(&mut self, target: &TargetRef) {
        let recalled = self.inherited.as_ref().map(|stored| stored.recall(target));
        self.live = LiveHistory::default();
        self.inherited.take_if(|_| recalled != Some(Recalled::Lost));
        if let Some(Recalled::History(history)) = recalled {
            self.live.current = Some(history);
        }
    }

    pub(super) fn replicas(&self) -> Option<u32> {
        self.live.current.as_ref().map(History::replicas)
    }

    /// The history to decide from, for a target that holds `replicas`.
    pub(super) fn recall(&mut self, replicas: u32, now: Timestamp) -> Option<History> {
        self.inherited
            .take()
            .map(|_| History::lost(replicas, now))
            .or_else(|| self.live.current.clone())
    }

    /// What to put in the place of `saved`, and how soon.
    pub(super) fn to_save(
        &self,
        target: Option<&TargetRef>,
        saved: Option<&StoredHistory>,
        is_last: bool,
    ) -> (Option<StoredHistory>, Urgency) {
        let live = target.and_then(|target| {
            let saved = match saved.map(|saved| saved.recall(target)) {
                Some(Recalled::History(history)) => Some(history),
                _ => None,
            };
            let (history, urgency) = self.live.to_save(saved, is_last)?;
            Some((Some(StoredHistory::new(target, history)), urgency))
        });
        let (history, urgency) = live.unwrap_or_else(|| (self.inherited.clone(), Urgency::Prompt));
        let urgency = if history.as_ref() == saved { Urgency::Figures } else { urgency };
        (history, urgency)
    }
}

impl runtime::History for History {
    fn covers(&self, later: &Self) -> bool {
        self.covers(later)
    }

    fn cautious(&self) -> Self {
        self.cautious()
    }
}
