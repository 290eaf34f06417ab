//! How soon a changed status must be written.

use std::time::Duration;

use tokio::{
    sync::Mutex,
    time::{Interval, MissedTickBehavior, interval},
};

/// The pauses between paced writes, across all objects: five and ten a second.
const FIGURES_PERIOD: Duration = Duration::from_millis(200);
const ROUTINE_PERIOD: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Urgency {
    /// Only counts of nodes, inputs or pods have changed, and the texts that quote them.
    Figures,
    /// The decision has changed, but neither the target nor `Ready`. The first such change is
    /// prompt, and repeats are paced.
    Routine,
    /// Like `Routine`, but a failover to the saved history would end a wait too soon, so it is always
    /// written at once.
    History,
    Prompt,
}

/// The limit on status writes that are not urgent, shared by all objects.
pub(super) struct RateLimiter {
    figures: Mutex<Interval>,
    routine: Mutex<Interval>,
}

impl RateLimiter {
    pub(super) async fn wait(&self, urgency: Urgency) {
        let ticks = match urgency {
            Urgency::Figures => &self.figures,
            Urgency::Routine => &self.routine,
            Urgency::History | Urgency::Prompt => return,
        };
        ticks.lock().await.tick().await;
    }
}

impl Default for RateLimiter {
    fn default() -> Self {
        let every = |period| {
            let mut ticks = interval(period);
            ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
            Mutex::new(ticks)
        };
        Self { figures: every(FIGURES_PERIOD), routine: every(ROUTINE_PERIOD) }
    }
}
