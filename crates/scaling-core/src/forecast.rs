//! When the count will next change, found by deciding at each wake-up to come.

use jiff::{SignedDuration, Timestamp};

use crate::{Decision, Recommendation, bounds::Timed, schedule::Phase};

/// How many wake-ups to look through: about a week of one daily schedule.
const STEPS: usize = 16;
/// The first wake-up that is further ahead is the last to be looked at.
const HORIZON: SignedDuration = SignedDuration::from_hours(366 * 24);

impl Decision<'_> {
    /// When the count will change if the cluster stays as it is, as far as can be seen, on the wall clock.
    pub fn next_change(&self) -> Option<Timestamp> {
        let (policy, mut at) = (self.recommendation.policy, self.wake_at()?);
        let (mut history, mut phases) = (self.history.clone(), Vec::new());
        for _ in 0..STEPS {
            let now = self.now.advanced_to(at);
            // Only a schedule whose phase has ended is looked up again.
            let mut known = phases.into_iter();
            let next = policy.schedules.iter().map(|schedule| {
                let lasting = known.next().filter(|phase: &Phase| phase.lasts_past(now.wall));
                lasting.unwrap_or_else(|| schedule.phase(now.wall))
            });
            phases = next.collect();

            let timed = Timed::in_phases(policy, phases.iter().copied(), now.wall);
            let recommendation = Recommendation::new(policy, timed, self.observation);
            let then = Decision::new(recommendation, Some(history), now);
            if then.desired != self.desired {
                return Some(now.wall);
            }
            if at.duration_since(self.now.steady) > HORIZON {
                break;
            }
            (at, history) = (then.wake_at()?, then.history);
        }
        None
    }
}
