//! From the needed, recommended and most amounts to the requests and limits to write now.

use jiff::{SignedDuration, Timestamp};

use super::{
    Field, History, Key, Policy, Recommendation, Values, Write,
    history::{Shortage, Surplus},
    policy::Amounts,
};
use crate::{ClusterSize, Direction, LimitReason, Quantity};

/// A shrink does not wait for ever, because some rollouts never end.
const LONGEST_WAIT_FOR_A_ROLLOUT: SignedDuration = SignedDuration::from_mins(10);
/// Enough for [`Decision::next_change`] to look past a contest and two rounds of the shrink timer.
const FORECAST_STEPS: usize = 8;

/// The world at the moment of a decision.
#[derive(Clone, Copy, Debug)]
pub struct Observation<'a> {
    /// The cluster.
    pub size: &'a ClusterSize,
    /// Whether anything observed may be out of date. If so, nothing shrinks.
    pub is_stale: bool,
    /// The values in the target's pod template, managed or not.
    pub template: &'a Values,
    /// Whether the target is still replacing its pods.
    pub rolling_out: bool,
}

/// The values to write, and why. It displays as its explanation.
#[derive(Clone, Debug)]
pub struct Decision<'a> {
    pub(super) recommendation: Recommendation<'a>,
    observation: Observation<'a>,
    write: Option<Write>,
    /// What keeps a value from changing, the most pressing first.
    pub(super) holds: Vec<Hold>,
    history: History,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Hold {
    Contest(Direction, Timestamp),
    GrowTimer(Timestamp),
    ShrinkTimer(Timestamp),
    Rollout(Timestamp),
    Doubt(Doubt),
}

/// Why the cluster's size is not safe to shrink on.
#[derive(Clone, Copy, Debug)]
pub(super) enum Doubt {
    Stale,
    NoNodes,
    Unreadable,
}

impl<'a> Observation<'a> {
    /// A workload at rest, on a cluster whose size is up to date.
    pub fn new(size: &'a ClusterSize, template: &'a Values) -> Self {
        Self { size, is_stale: false, template, rolling_out: false }
    }
}

impl Policy {
    /// Decides the values. With no history, the resizer meets the template for the first time.
    pub fn decide<'a>(
        &'a self,
        observation: Observation<'a>,
        history: Option<History>,
        now: Timestamp,
    ) -> Decision<'a> {
        let recommendation = self.recommend(observation.size, observation.template);
        let mut history = history.unwrap_or_default();
        history.observe(&recommendation.amounts, observation.template, now);
        let mut decision =
            Decision { recommendation, observation, write: None, holds: Vec::new(), history };

        let raised = decision.grow(now);
        let shrunk = decision.shrink(now);
        let ends_surplus = !shrunk.is_empty();
        let changes = [raised, shrunk, decision.enforce_max()].concat();
        decision.write = decision.prepare_write(changes.into_iter().collect(), ends_surplus);
        decision.yield_to_contest(now);
        decision
    }
}

impl<'a> Decision<'a> {
    /// The amounts before any timer.
    pub fn recommendation(&self) -> &Recommendation<'a> {
        &self.recommendation
    }

    /// The write to make, if any value should change now.
    pub fn write(&self) -> Option<&Write> {
        self.write.as_ref()
    }

    /// What keeps a value from what its formula gives, if anything does.
    pub fn limit(&self) -> Option<LimitReason> {
        let bound = self.recommendation.limit();
        match self.holds.first() {
            None => bound,
            Some(Hold::Contest(Direction::Up, _)) => Some(LimitReason::ScaleUpLimit),
            Some(Hold::GrowTimer(_)) => Some(LimitReason::ScaleUpStabilized),
            // A day's wait for one value must not hide that another cannot grow.
            Some(Hold::ShrinkTimer(_)) if bound == Some(LimitReason::Maximum) => bound,
            Some(Hold::ShrinkTimer(_)) => Some(LimitReason::ScaleDownStabilized),
            Some(Hold::Contest(Direction::Down, _) | Hold::Rollout(_) | Hold::Doubt(_)) => {
                Some(LimitReason::ScaleDownLimit)
            }
        }
    }

    /// Whether another writer keeps undoing the resizer's writes.
    pub fn is_contested(&self) -> bool {
        self.history.contest.is_on()
    }

    /// When to decide again if nothing else changes, such as at the end of a timer. If there is a write,
    /// make it and decide again before relying on this.
    pub fn wake_at(&self) -> Option<Timestamp> {
        let contest_ends = self.history.contest.ends();
        self.holds.iter().filter_map(|hold| hold.until()).chain(contest_ends).min()
    }

    /// When a value will change if the cluster stays as it is, as far as can be seen.
    pub fn next_change(&self) -> Option<Timestamp> {
        let (mut at, mut history) = (self.wake_at()?, self.history.clone());
        for _ in 0..FORECAST_STEPS {
            let then = self.recommendation.policy.decide(self.observation, Some(history), at);
            if then.write.is_some() {
                return Some(at);
            }
            (at, history) = (then.wake_at()?, then.history);
        }
        None
    }

    /// The history to give the next decision.
    pub fn into_history(self) -> History {
        self.history
    }

    /// Whether the write ends a wait during which the cluster was larger than it is now.
    pub(super) fn shrinks_part_way(&self) -> bool {
        let surplus = self.history.surplus.as_ref();
        self.write.as_ref().is_some_and(|write| write.ends_surplus)
            && surplus.is_some_and(|surplus| surplus.highest != self.recommendation.recommended())
    }

    /// Once one value is due, all grow together, so that a burst of nodes is one rollout.
    fn grow(&mut self, now: Timestamp) -> Vec<(Key, Quantity)> {
        // Adding a limit restricts the container, so like a shrink it waits while the size is in doubt.
        let doubt = self.doubt();
        let withheld = |key: &Key, found: Option<Quantity>| {
            doubt.is_some() && key.field == Field::Limits && found.is_none()
        };
        let (left, low): (Vec<_>, Vec<_>) = (self.managed())
            .filter(|(_, found, amounts)| *found < Some(amounts.recommended))
            .partition(|(key, found, _)| withheld(key, *found));

        let wait = self.recommendation.policy.grow_after.0;
        let shortages = low.iter().filter_map(|(key, ..)| self.history.values.get(key)?.short);
        let due = shortages.map(|shortage| match shortage {
            Shortage::Since(since) => later(since, wait),
            Shortage::Urgent => now,
        });
        let (raised, timer) = match due.min() {
            Some(due) if due <= now => (to_recommended(low), None),
            due => (Vec::new(), due.map(Hold::GrowTimer)),
        };
        let doubt = doubt.filter(|_| !left.is_empty()).map(Hold::Doubt);
        self.holds.extend(timer.into_iter().chain(doubt));
        raised
    }

    fn shrink(&mut self, now: Timestamp) -> Vec<(Key, Quantity)> {
        if !self.managed().any(|(_, found, amounts)| found > Some(amounts.most)) {
            self.history.surplus = None;
            return Vec::new();
        }
        let recommended = self.recommendation.recommended();
        let afresh = || Surplus { since: now, highest: recommended.clone() };
        let running = self.history.surplus.take().map(|Surplus { since, highest }| {
            let higher = |(key, &amount): (&Key, &Quantity)| {
                (key.clone(), highest.get(key).map_or(amount, |&high| high.max(amount)))
            };
            Surplus { since, highest: recommended.iter().map(higher).collect() }
        });
        // A size that is in doubt must not start the shrink timer. A timer that has already started
        // keeps running.
        if let Some(doubt) = self.doubt() {
            self.history.surplus = running;
            self.holds.push(Hold::Doubt(doubt));
            return Vec::new();
        }

        // A timer that ends with nothing to lower starts afresh too.
        let useful = |surplus: &Surplus| {
            self.shrink_hold(surplus, now).is_some() || !self.above_highest(surplus).is_empty()
        };
        let surplus = running.filter(useful).unwrap_or_else(afresh);
        let hold = self.shrink_hold(&surplus, now);
        let lowered = if hold.is_none() { self.above_highest(&surplus) } else { Vec::new() };
        self.holds.extend(hold);
        self.history.surplus = Some(surplus);
        lowered
    }

    fn shrink_hold(&self, surplus: &Surplus, now: Timestamp) -> Option<Hold> {
        let due = later(surplus.since, self.recommendation.policy.shrink_after.0);
        let latest = later(due, LONGEST_WAIT_FOR_A_ROLLOUT);
        if now < due {
            return Some(Hold::ShrinkTimer(due));
        }
        (self.observation.rolling_out && now < latest).then_some(Hold::Rollout(latest))
    }

    fn above_highest(&self, surplus: &Surplus) -> Vec<(Key, Quantity)> {
        let above = |(key, high): &(&Key, &Quantity)| self.found(key) > Some(**high);
        surplus.highest.iter().filter(above).map(|(key, &high)| (key.clone(), high)).collect()
    }

    /// This waits for no timer and no rollout: it is how a user takes back a size that fits no node.
    fn enforce_max(&self) -> Vec<(Key, Quantity)> {
        let above = self.managed().filter(|(_, found, amounts)| {
            self.doubt().is_none() && amounts.max.is_some_and(|max| *found > Some(max))
        });
        to_recommended(above)
    }

    fn prepare_write(&self, mut values: Values, ends_surplus: bool) -> Option<Write> {
        // Never write a limit below its request, which the API server would refuse. A request that is
        // not changing may be above the amount recommended for its limit.
        let limits = values.keys().filter(|key| key.field == Field::Limits);
        let requests: Vec<_> = (limits.map(Key::counterpart))
            .filter_map(|key| Some((values.get(&key).copied().or(self.found(&key))?, key)))
            .collect();
        for (request, key) in requests {
            values.entry(key.counterpart()).and_modify(|limit| *limit = request.max(*limit));
        }
        values.retain(|key, amount| self.found(key) != Some(*amount));

        let grows = values.iter().any(|(key, &amount)| Some(amount) > self.found(key));
        let direction = if grows { Direction::Up } else { Direction::Down };
        (!values.is_empty()).then_some(Write { values, direction, ends_surplus })
    }

    fn yield_to_contest(&mut self, now: Timestamp) {
        match (&self.write, self.history.contest.pause_ends(now)) {
            (None, _) => self.history.contest.end_if_calm(now),
            (Some(write), Some(end)) => {
                self.holds.insert(0, Hold::Contest(write.direction, end));
                self.write = None;
            }
            (Some(_), None) => {}
        }
    }

    fn doubt(&self) -> Option<Doubt> {
        if self.observation.is_stale {
            Some(Doubt::Stale)
        } else if self.recommendation.no_nodes() {
            Some(Doubt::NoNodes)
        } else {
            self.recommendation.unreadable().map(|_| Doubt::Unreadable)
        }
    }

    /// An absent value compares below every amount.
    fn found(&self, key: &Key) -> Option<Quantity> {
        self.observation.template.get(key).copied()
    }

    fn managed(&self) -> impl Iterator<Item = Managed<'_>> {
        self.recommendation.amounts.iter().map(|(key, amounts)| (key, self.found(key), amounts))
    }
}

/// A value, what the template holds, and what it should hold.
type Managed<'a> = (&'a Key, Option<Quantity>, &'a Amounts);

fn to_recommended<'a>(values: impl IntoIterator<Item = Managed<'a>>) -> Vec<(Key, Quantity)> {
    values.into_iter().map(|(key, _, amounts)| (key.clone(), amounts.recommended)).collect()
}

fn later(instant: Timestamp, by: SignedDuration) -> Timestamp {
    instant.checked_add(by).unwrap_or(Timestamp::MAX)
}

impl Hold {
    pub(super) fn until(self) -> Option<Timestamp> {
        match self {
            Self::Contest(_, until)
            | Self::GrowTimer(until)
            | Self::ShrinkTimer(until)
            | Self::Rollout(until) => Some(until),
            Self::Doubt(_) => None,
        }
    }
}
