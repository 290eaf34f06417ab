//! From the needed, recommended and most amounts to the requests and limits to write now.

use std::mem;

use jiff::{SignedDuration, Timestamp};

use super::{
    Count, History, Key, Observation, Obstacle, Policy, Recommendation, Values, Write,
    amounts::Amounts,
    history::Sighting,
    hold::{Doubt, Hold},
    pairs,
    replacement::Refusal,
    rival::RULES,
    trial::{Attempt, holds_pair},
    write::{Basis, Purpose},
};
use crate::{Direction, LimitReason, Now, Quantity, now::shift};

const WAIT_AFTER_A_SETBACK: SignedDuration = SignedDuration::from_hours(1);
/// Enough for [`Decision::next_change`] to look past a pin, a contest and two rounds of the shrink timer.
const FORECAST_STEPS: usize = 8;

/// The values to write, and why. It displays as its explanation.
#[derive(Clone, Debug)]
pub struct Decision<'a> {
    pub(super) recommendation: Recommendation<'a>,
    pub(super) observation: Observation<'a>,
    pub(super) now: Now,
    pub(super) doubt: Option<Doubt>,
    /// What each value is kept at while its formula cannot be followed.
    held: Values,
    write: Option<Write>,
    /// What keeps a value from changing, the most pressing first.
    pub(super) holds: Vec<Hold>,
    pub(super) quota_refusals: Vec<Refusal>,
    pub(super) history: History,
}

/// A value that may change, what a new pod gets for it, and what it should get.
pub(super) type Managed<'a> = (&'a Key, Option<Quantity>, &'a Amounts<'a>);

impl Policy {
    /// Decides the values. With no history, the resizer meets the workload for the first time.
    pub fn decide<'a>(
        &'a self,
        observation: Observation<'a>,
        history: Option<History>,
        now: impl Into<Now>,
    ) -> Decision<'a> {
        let now = now.into();
        let recommendation = self.recommend(observation.size, observation.workload, now.wall);
        let mut decision = Decision {
            doubt: doubt(&observation, &recommendation),
            history: History::of(history, observation.workload),
            recommendation,
            observation,
            now,
            held: Values::default(),
            write: None,
            holds: Vec::new(),
            quota_refusals: Vec::new(),
        };
        decision.update_history();
        decision.write = (decision.take_back().or_else(|| decision.take_back_shrink()))
            .or_else(|| decision.resize())
            .or_else(|| decision.hand_over())
            .and_then(|write| decision.unless_a_quota_refuses(write));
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

    /// For each value, the lowest amount that the resizer would leave alone if someone set it. A value
    /// that it would leave alone at any amount is missing.
    pub fn floors(&self) -> Values {
        let floor = |key: &Key, amounts: &Amounts<'_>| {
            let by_formula = Some(amounts.needed).filter(|_| self.follows_the_formula(amounts));
            let floor = by_formula.max(self.held.get(key).copied());
            self.history.admitted(key).map_or(floor, |admitted| admitted.min(floor))
        };
        let amounts = self.recommendation.amounts.iter();
        amounts.filter_map(|(key, amounts)| Some((key.clone(), floor(key, amounts)?))).collect()
    }

    /// What keeps a value from what its formula gives, if anything does.
    pub fn limit(&self) -> Option<LimitReason> {
        match (self.holds.first(), self.recommendation.limit()) {
            (Some(block @ (Hold::Setback(..) | Hold::Quota(_))), _) => Some(block.reason()),
            (None, bound) | (_, bound @ Some(LimitReason::Pinned)) => bound,
            // A day's wait for one value must not hide that another cannot grow.
            (Some(Hold::ShrinkTimer(_)), bound @ Some(LimitReason::Maximum)) => bound,
            (Some(hold), _) => Some(hold.reason()),
        }
    }

    /// What keeps the pods of our last resize from running, while it has cost some.
    pub fn stall(&self) -> Option<Obstacle<'a>> {
        self.trial_fails_at().and(self.observation.pods?.obstacle)
    }

    /// Whether another writer keeps undoing the resizer's writes.
    pub fn is_contested(&self) -> bool {
        self.history.memory.contest.is_on()
    }

    /// When to decide again if nothing else changes, on the steady clock. If there is a write, make it
    /// and decide again before relying on this.
    pub fn wake_at(&self) -> Option<Timestamp> {
        let pin_ends = self.recommendation.pin.and_then(|pin| pin.until);
        let others = [
            pin_ends.map(|until| self.now.to_steady(until)),
            self.history.memory.contest.ends(RULES),
            self.trial_fails_at(),
            self.retry_at(),
            self.next_look_at_room(),
        ];
        self.holds.iter().map(|hold| hold.until()).chain(others).flatten().min()
    }

    /// When a value will change if the cluster stays as it is, on the wall clock.
    pub fn next_change(&self) -> Option<Timestamp> {
        let (mut steady, mut history) = (self.wake_at()?, self.history.clone());
        for _ in 0..FORECAST_STEPS {
            let at = self.now.advanced_to(steady);
            let then = self.recommendation.policy.decide(self.observation, Some(history), at);
            if then.write.is_some() {
                return Some(at.wall);
            }
            (steady, history) = (then.wake_at()?, then.history);
        }
        None
    }

    /// The history to give the next decision.
    pub fn into_history(self) -> History {
        self.history
    }

    /// Whether the write ends a wait during which the cluster was larger than it is now.
    pub(super) fn shrinks_part_way(&self) -> bool {
        let surplus = self.history.memory.surplus.as_ref();
        let purpose = self.write.as_ref().map(|write| &write.purpose);
        matches!(purpose, Some(Purpose::Resize(resize)) if resize.ends_surplus)
            && surplus.is_some_and(|surplus| surplus.highest != self.recommendation.recommended())
    }

    /// Whether a value is what admission made of our write.
    pub(super) fn is_accepted(&self, key: &Key) -> bool {
        self.history.admitted(key) == Some(self.found(key))
    }

    /// An absent value compares below every amount.
    pub(super) fn found(&self, key: &Key) -> Option<Quantity> {
        self.observation.workload.effective(key)
    }

    fn update_history(&mut self) {
        let now = self.now.steady;
        // A pin is set in an incident, when another try of the formulas would cost pods again.
        let is_retried = mem::take(&mut self.history.was_edited) && !self.pin_outlives_setback();
        if is_retried || self.retry_at().is_some_and(|at| at <= now) {
            self.history.setback = None;
        }
        let amounts = &self.recommendation.amounts;
        let held = amounts.iter().filter_map(|(key, it)| Some((key.clone(), self.hold(key, it)?)));
        self.held = held.collect();
        let (workload, is_pending) =
            (self.observation.workload, self.doubt == Some(Doubt::Pending));
        self.history.observe(&Sighting { workload, amounts, held: &self.held, is_pending }, now);
        self.note_progress();
        let (trial, is_resizing) = (self.history.trial.take(), self.is_resizing());
        self.history.trial = trial.and_then(|it| it.follow(&self.observation, is_resizing, now));
    }

    /// While a formula cannot be followed, a value stays as we last saw it, whoever cuts it.
    fn hold(&self, key: &Key, amounts: &Amounts<'_>) -> Option<Quantity> {
        let last = self.history.memory.values.get(key)?.amount?;
        let held = if !amounts.is_pinned && self.doubt.is_some_and(Doubt::hides_the_size) {
            last
        } else if self.follows_the_formula(amounts) {
            return None;
        } else {
            last.min(amounts.recommended)
        };
        Some(self.highest_allowed(key, amounts).map_or(held, |highest| highest.min(held)))
    }

    fn follows_the_formula(&self, amounts: &Amounts<'_>) -> bool {
        amounts.block.is_none() && self.history.setback.is_none()
    }

    pub(super) fn highest_allowed(&self, key: &Key, amounts: &Amounts<'_>) -> Option<Quantity> {
        let max = amounts.max.filter(|_| !self.history.pinned.contains_key(key));
        max.into_iter().chain(amounts.highest_possible()).min()
    }

    /// Whether a pin applies although a resize was taken back.
    pub(super) fn pin_outlives_setback(&self) -> bool {
        self.recommendation.pin.is_some()
            && self.history.setback.as_ref().is_some_and(|setback| !setback.is_of_pin)
    }

    fn trial_fails_at(&self) -> Option<Timestamp> {
        let at = self.history.trial.as_ref()?.fails_at(self.observation.longest_stall);
        at.filter(|_| !self.would_going_back_need_more())
    }

    /// Trying again costs a workload its pods, unless the new ones start first or none has to stop.
    fn retry_at(&self) -> Option<Timestamp> {
        let setback = self.history.setback.as_ref()?;
        let is_harmless =
            setback.was_in_place || self.observation.workload.strategy.starts_new_pod_first();
        is_harmless.then(|| shift(setback.at, WAIT_AFTER_A_SETBACK))
    }

    fn take_back(&self) -> Option<Write> {
        let has_failed = self.trial_fails_at().is_some_and(|at| at <= self.now.steady);
        let stall = self.stall().filter(|_| has_failed).map(|obstacle| obstacle.to_string());
        let refusal = || Some(format!("a pod could not be resized ({})", self.refusal()?));
        let (trial, obstacle) = (self.history.trial.as_ref()?, stall.or_else(refusal)?);
        let differs = |key: &Key| trial.before.get(key) != trial.after.get(key);
        let (values, tried) = (trial.before.only(differs), trial.tried());
        let removals = tried.keys().filter(|key| !values.contains_key(key)).cloned().collect();
        let cause = format!("with {}, {obstacle}", self.recommendation.policy.list(&tried));
        Some(self.write_of(values, removals, Purpose::TakeBack(cause)))
    }

    fn resize(&mut self) -> Option<Write> {
        let mut values = self.held.only(|key| self.is_below_hold(key));
        let mut ends_surplus = false;
        if self.history.setback.is_some() {
            values.extend(self.pins_despite_setback());
            self.wait_after_setback();
        } else {
            values.raise_to(&self.grow());
            values.extend(self.above_highest_allowed());
            values.extend(self.stalled_and_no_longer_wanted());
            let shrunk = self.shrink();
            ends_surplus = !shrunk.is_empty();
            values.extend(shrunk);
        }
        values.retain(|key, amount| self.found(key) != Some(*amount));
        for (key, amounts) in self.recommendation.amounts.iter() {
            // With nothing else to write, a limit is mended only for the sake of a LimitRange's ratio.
            let may_mend =
                self.follows_the_formula(amounts) && self.doubt.is_none() && !self.is_accepted(key);
            if may_mend || holds_pair(&values, key) {
                pairs::keep_valid(&self.recommendation, key, &mut values);
            }
        }

        let now = self.now.steady;
        if values.is_empty() {
            self.history.memory.contest.end_if_calm(RULES, now);
            self.history.unanswered.take_if(|_| !self.observation.is_stale);
            return None;
        }
        let is_pinned = values.keys().any(|key| self.recommendation.amounts[key].is_pinned);
        let resize = Basis {
            ends_surplus,
            restores: self.history.was_cut,
            recommended: self.recommendation.recommended(),
            attempt: Attempt::new(&values, &self.observation),
        };
        let write = self.write_of(values, Vec::new(), Purpose::Resize(resize));
        let pause = self.history.memory.contest.pause_ends(RULES, now).filter(|_| !is_pinned);
        self.holds.splice(..0, pause.map(|end| Hold::Contest(write.direction, end)));
        pause.is_none().then_some(write)
    }

    fn is_below_hold(&self, key: &Key) -> bool {
        self.found(key) < self.held.get(key).copied() && !self.is_accepted(key)
    }

    fn pins_despite_setback(&self) -> Values {
        let pins = self.managed().filter(|(_, found, amounts)| {
            let may_set = *found < Some(amounts.needed) || !self.observation.is_stale;
            amounts.is_pinned && may_set && self.pin_outlives_setback()
        });
        pins.map(|(key, _, amounts)| (key.clone(), amounts.needed)).collect()
    }

    fn wait_after_setback(&mut self) {
        self.history.memory.surplus = None;
        let outside = self.managed().filter(|(_, found, amounts)| !amounts.admit(*found));
        let is_low = outside.map(|(_, found, amounts)| found < Some(amounts.needed)).max();
        let direction = is_low.map(|is_low| if is_low { Direction::Up } else { Direction::Down });
        self.holds.extend(direction.map(|direction| Hold::Setback(direction, self.retry_at())));
    }

    pub(super) fn write_of(&self, values: Values, removals: Vec<Key>, purpose: Purpose) -> Write {
        let changes = || values.iter().map(|(key, &amount)| Some(amount).cmp(&self.found(key)));
        let direction =
            if changes().any(|it| it.is_gt()) { Direction::Up } else { Direction::Down };
        let lowers = changes().any(|change| change.is_lt()) || !removals.is_empty();
        let template = self.for_the_template(&values, &purpose);
        Write { values, removals, template, direction, lowers, purpose }
    }

    pub(super) fn managed(&self) -> impl Iterator<Item = Managed<'_>> {
        (self.recommendation.amounts.iter())
            .filter(|(key, amounts)| amounts.block.is_none() && !self.is_accepted(key))
            .map(|(key, amounts)| (key, self.found(key), amounts))
    }
}

fn doubt(observation: &Observation<'_>, recommendation: &Recommendation<'_>) -> Option<Doubt> {
    let doubts = [
        (Doubt::Pending, observation.count == Count::Pending),
        (Doubt::NoNodes, recommendation.no_nodes()),
        (Doubt::Unserved, observation.count == Count::Unserved),
        (Doubt::Uncounted, recommendation.uncounted_input().is_some()),
        (Doubt::Stale, observation.count == Count::Stale || observation.is_stale),
        (Doubt::Unreadable, recommendation.unreadable().is_some()),
    ];
    doubts.into_iter().find_map(|(doubt, applies)| applies.then_some(doubt))
}
