//! An object's history, and which form of it to save how soon.
//!
//! The history is saved in the status, for the next leader. Saving it late may lengthen a wait after a
//! failover, but must never shorten one, so a change that could shorten a wait is saved at once. If such
//! changes keep coming, as with a flapping node, one cautious history is saved instead, which restarts
//! every wait. The exact one is saved again after a minute without a change.

use std::time::Duration;

use jiff::SignedDuration;
use tokio::time::Instant;

use super::urgency::Urgency;
use crate::clock::Now;

const CALM: Duration = Duration::from_secs(60);

/// What the decisions of one kind remember.
pub(crate) trait History: Clone + PartialEq + Send {
    /// The form in `status.history`.
    type Stored: Clone + PartialEq + Send;
    type Target: Clone + Send;

    fn store(self, target: &Self::Target) -> Self::Stored;

    /// `None` if `stored` is of another target, or lost.
    fn recall(stored: &Self::Stored, target: &Self::Target) -> Option<Self>;

    /// Whether `stored` cannot be read, and going on without it would be unsafe.
    fn is_lost(stored: &Self::Stored) -> bool;

    /// With all its times moved. They are steady ones in memory, and wall times in the status.
    fn shifted(self, by: SignedDuration) -> Self;

    /// Whether a leader that starts from this history, in place of `later`, never acts sooner.
    fn covers(&self, later: &Self) -> bool;

    /// A history that covers all later ones, until the target changes.
    fn cautious(&self) -> Self;
}

/// A history, between `status.history` and the decision.
pub(crate) struct Memory<H: History> {
    pub(crate) current: Option<H>,
    target: Option<H::Target>,
    /// What the last leader left, until a valid spec says whose history we want. One that is lost is
    /// carried along until the first decision.
    inherited: Option<H::Stored>,
    /// A minute after the last change that came with no write.
    calm_at: Option<Instant>,
    is_flapping: bool,
}

impl<H: History> Memory<H> {
    pub(super) fn new(inherited: Option<H::Stored>) -> Self {
        Self { current: None, target: None, inherited, calm_at: None, is_flapping: false }
    }

    /// Starts on a target, and drops whatever belongs to another.
    pub(crate) fn follow(&mut self, target: &H::Target, now: Now) {
        let inherited = self.inherited.take();
        *self = Self {
            current: inherited.as_ref().and_then(|stored| recall(stored, target, now)),
            target: Some(target.clone()),
            ..Self::new(inherited.filter(H::is_lost))
        };
    }

    pub(crate) fn forget(&mut self) {
        *self = Self { target: self.target.take(), ..Self::new(None) };
    }

    /// Whether the next decision must allow for a history that was lost. It is true only once.
    pub(crate) fn take_loss(&mut self) -> bool {
        self.inherited.take().is_some()
    }

    /// Takes the history of a decision. One that leads to a write is saved with that write.
    pub(crate) fn update(&mut self, history: H, leads_to_write: bool, now: Instant) {
        let is_calm = self.calm_at.is_none_or(|at| at <= now);
        self.is_flapping &= !is_calm;
        if let Some(before) = self.current.as_ref().filter(|it| **it != history && !leads_to_write)
        {
            self.is_flapping |= !is_calm && !before.covers(&history);
            self.calm_at = Some(now + CALM);
        }
        self.current = Some(history);
    }

    /// When the exact history can be saved again.
    pub(crate) fn wake_at(&self) -> Option<Instant> {
        self.calm_at.filter(|_| self.is_flapping)
    }

    /// What to put in the place of `saved`, and how soon. The last save of a term is exact.
    pub(super) fn to_save(
        &self,
        saved: Option<&H::Stored>,
        is_last: bool,
        now: Now,
    ) -> (Option<H::Stored>, Urgency) {
        let (stored, urgency) = match self.current.as_ref().zip(self.target.as_ref()) {
            Some((current, target)) => {
                let is_exact = is_last || !self.is_flapping;
                let history = if is_exact { current.clone() } else { current.cautious() };
                let urgency = match saved.and_then(|saved| recall::<H>(saved, target, now)) {
                    Some(saved) if saved == history => Urgency::Figures,
                    Some(saved) if saved.covers(current) => Urgency::Routine,
                    _ => Urgency::History,
                };
                (Some(history.shifted(offset(now)).store(target)), urgency)
            }
            None => (self.inherited.clone(), Urgency::Prompt),
        };
        let urgency = if stored.as_ref() == saved { Urgency::Figures } else { urgency };
        (stored, urgency)
    }
}

fn recall<H: History>(stored: &H::Stored, target: &H::Target, now: Now) -> Option<H> {
    H::recall(stored, target).map(|history| history.shifted(-offset(now)))
}

fn offset(now: Now) -> SignedDuration {
    scaling_core::Now::from(now).offset()
}
