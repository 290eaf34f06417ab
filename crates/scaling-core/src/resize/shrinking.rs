//! When values that are too high are lowered.

use jiff::{SignedDuration, Timestamp};

use super::{
    Decision, Key, Values,
    history::Surplus,
    hold::{Doubt, Hold},
    trial::Trial,
};
use crate::{Quantity, now::shift};

/// A shrink does not wait for ever, because some rollouts never end.
const LONGEST_WAIT_FOR_A_ROLLOUT: SignedDuration = SignedDuration::from_mins(10);
/// With a short `shrinkAfterSeconds`, a pod that uses more would be asked over and over.
const SHORTEST_WAIT_IF_IN_USE: SignedDuration = SignedDuration::from_mins(10);

impl Decision<'_> {
    /// These amounts do not depend on the cluster's size, so they wait for no timer and no count.
    pub(super) fn above_highest_allowed(&mut self) -> Values {
        let above = self.managed().filter_map(|(key, found, amounts)| {
            let highest = self.highest_allowed(key, amounts)?;
            (found > Some(highest)).then(|| (key.clone(), highest))
        });
        let above: Values = above.collect();
        if self.observation.is_stale && !above.is_empty() {
            self.holds.push(Hold::Doubt(Doubt::Stale));
            return Values::default();
        }
        above
    }

    /// A raise of ours whose pods cannot run, or cannot grow, is not kept for a day once its typo is
    /// mended or its pin removed. It goes no lower than where it came from.
    pub(super) fn stalled_and_no_longer_wanted(&self) -> Values {
        let lacks_room = self.observation.in_place.is_some_and(|it| it.lacks.is_some());
        let is_stalled =
            |trial: &&Trial| (trial.stall.is_some() || lacks_room) && self.doubt.is_none();
        let Some(trial) = self.history.trial.as_ref().filter(is_stalled) else {
            return Values::default();
        };
        let tried = trial.tried();
        let unwanted = self.managed().filter_map(|(key, found, amounts)| {
            let before = trial.before.get(key).copied().unwrap_or_default();
            let allowed = self.highest_allowed(key, amounts).into_iter();
            let back = allowed.fold(before.max(amounts.recommended), Quantity::min);
            let may_be_withdrawn = trial.is_outdated || self.history.pinned.contains_key(key);
            let is_unwanted =
                may_be_withdrawn && tried.contains_key(key) && found > Some(amounts.most.max(back));
            is_unwanted.then(|| (key.clone(), back))
        });
        unwanted.collect()
    }

    pub(super) fn shrink(&mut self) -> Values {
        let has_surplus = self.managed().any(|(_, found, amounts)| found > Some(amounts.most));
        let running = self.history.memory.surplus.take();
        if !has_surplus {
            return Values::default();
        }
        let (recommended, now) = (self.recommendation.recommended(), self.now.steady);
        let running = running.map(|Surplus { since, highest }| {
            let higher = |(key, &amount): (&Key, &Quantity)| {
                (key.clone(), highest.get(key).map_or(amount, |&high| high.max(amount)))
            };
            Surplus { since, highest: recommended.iter().map(higher).collect() }
        });
        // A size that is in doubt must not start the shrink timer.
        if let Some(doubt) = self.doubt {
            self.history.memory.surplus = running.filter(|_| !doubt.restarts_the_wait());
            self.holds.push(Hold::Doubt(doubt));
            return Values::default();
        }

        // A timer that ends with nothing to lower starts afresh too.
        let useful = |surplus: &Surplus| {
            self.shrink_hold(surplus).is_some() || !self.above_highest(surplus).is_empty()
        };
        let surplus =
            running.filter(useful).unwrap_or(Surplus { since: now, highest: recommended });
        let hold = self.shrink_hold(&surplus);
        let lowered = if hold.is_none() { self.above_highest(&surplus) } else { Values::default() };
        self.holds.extend(hold);
        self.history.memory.surplus = Some(surplus);
        lowered
    }

    /// After a shrink that was taken back as a pod used more, the earliest time for the next.
    pub(super) fn shrinks_again_at(&self) -> Option<Timestamp> {
        Some(shift(self.history.sizing.as_ref()?.in_use_at?, SHORTEST_WAIT_IF_IN_USE))
    }

    fn shrink_hold(&self, surplus: &Surplus) -> Option<Hold> {
        let due = shift(surplus.since, self.recommendation.policy.shrink_after.0);
        let (latest, now) = (shift(due, LONGEST_WAIT_FOR_A_ROLLOUT), self.now.steady);
        if now < due {
            return Some(Hold::ShrinkTimer(due));
        }
        let in_use = self.shrinks_again_at().filter(|&at| now < at).map(Hold::InUse);
        in_use.or((self.is_resizing() && now < latest).then_some(Hold::Rollout(latest)))
    }

    fn above_highest(&self, surplus: &Surplus) -> Values {
        let above = self.managed().filter_map(|(key, found, amounts)| {
            let allowed = self.highest_allowed(key, amounts).into_iter();
            let highest = allowed.fold(*surplus.highest.get(key)?, Quantity::min);
            (found > Some(highest)).then(|| (key.clone(), highest))
        });
        above.collect()
    }
}
