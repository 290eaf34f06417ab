//! Steps 4 to 8: from the recommendation to the count to set now.

use jiff::Timestamp;

use crate::{
    Direction, History, LimitReason, NotReadyHold, Now, Observation, Policy, RatePolicy,
    Recommendation, Select, Stale, Write,
    bounds::{Bound, earliest},
    history::Allowance,
    nodes::Loss,
    not_ready::HOLD,
};

/// The count to set, and why. It displays as its explanation.
#[derive(Clone, Debug)]
pub struct Decision<'a> {
    pub(crate) recommendation: Recommendation<'a>,
    pub(crate) observation: Observation<'a>,
    pub(crate) current: u32,
    pub(crate) desired: u32,
    /// Why `desired` differs from the recommendation. If several steps held it back, this is the last.
    pub(crate) hold: Option<Hold<'a>>,
    pub(crate) now: Now,
    pub(crate) history: History,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Hold<'a> {
    Tolerance(Direction),
    NoNodes,
    Uncounted,
    Unreadable,
    Stale(Stale<'a>),
    NotReady(Timestamp),
    Window(Direction, Option<Timestamp>),
    Rate(Direction, &'a RatePolicy, Option<Timestamp>),
    Disabled(Direction),
    /// Damping would have left the count outside this bound, so the count is at the bound.
    Bound(Bound<'a>),
}

impl Policy {
    /// Decides the count. With no history, the target's count is accepted as it is.
    pub fn decide<'a>(
        &'a self,
        observation: Observation<'a>,
        history: Option<History>,
        now: impl Into<Now>,
    ) -> Decision<'a> {
        let now = now.into();
        Decision::new(self.recommend(observation, now.wall), history, now)
    }
}

impl<'a> Decision<'a> {
    pub(crate) fn new(
        recommendation: Recommendation<'a>,
        history: Option<History>,
        now: Now,
    ) -> Self {
        let observation = recommendation.observation;
        let mut decision = Self {
            recommendation,
            observation,
            current: observation.replicas,
            desired: observation.replicas,
            hold: None,
            now,
            history: history.unwrap_or_else(|| History::new(observation.replicas)),
        };
        let now = now.steady;
        decision.history.clamp_to(now);
        decision.settle_current(now);
        if decision.recommendation.is_pinned() {
            decision.follow_pin(now);
        } else if decision.awaits_input() {
            decision.hold_for_input(now);
        } else {
            decision.damp(now);
        }
        decision
    }

    /// The count before damping.
    pub fn recommendation(&self) -> &Recommendation<'a> {
        &self.recommendation
    }

    /// The count that the target should hold now.
    pub fn desired(&self) -> u32 {
        self.desired
    }

    /// The lowest count that would be left alone if someone else set it, once the target holds
    /// [`Self::desired`]. It is not the recommendation, which is 1 while 8 replicas are held for lack of
    /// nodes.
    pub fn floor(&self) -> u32 {
        self.needed_at(self.desired).1.min(self.desired)
    }

    /// The write to make, unless the target already holds the count.
    pub fn write(&self) -> Option<Write> {
        let from = self.observation.replicas;
        (self.desired != from).then_some(Write { from, current: self.current, to: self.desired })
    }

    /// What makes the count differ from what the formula alone gives, if anything does.
    pub fn limit(&self) -> Option<LimitReason> {
        use Direction::{Down, Up};
        match self.hold {
            None => self.recommendation.limit(),
            Some(Hold::Bound(bound)) => bound.source.reason(),
            Some(Hold::Tolerance(_)) => Some(LimitReason::Tolerance),
            Some(Hold::Window(Up, _)) => Some(LimitReason::ScaleUpStabilized),
            Some(Hold::Window(Down, _) | Hold::NotReady(_)) => {
                Some(LimitReason::ScaleDownStabilized)
            }
            Some(Hold::Rate(Up, ..) | Hold::Disabled(Up)) => Some(LimitReason::ScaleUpLimit),
            Some(
                Hold::Rate(Down, ..)
                | Hold::Disabled(Down)
                | Hold::NoNodes
                | Hold::Uncounted
                | Hold::Unreadable
                | Hold::Stale(_),
            ) => Some(LimitReason::ScaleDownLimit),
        }
    }

    /// When to decide again if nothing else changes, on the steady clock. If there is a write, make it
    /// and decide again before relying on this.
    pub fn wake_at(&self) -> Option<Timestamp> {
        let edge = self.recommendation.wake_at().map(|edge| self.now.to_steady(edge));
        earliest(self.hold.and_then(Hold::until), edge)
    }

    /// The history to give the next decision.
    pub fn into_history(self) -> History {
        self.history
    }

    /// Step 4: checks whether someone else changed the count. A scale-down to fewer replicas than are
    /// needed is undone. Any other change becomes the new starting point.
    fn settle_current(&mut self, now: Timestamp) {
        let (found, remembered) = (self.observation.replicas, self.history.replicas);
        if found < remembered {
            let (uncut, needed) = self.needed_at(remembered);
            let room = uncut.bounds.placement_limit.filter(|_| !uncut.is_pinned());
            let mut restored = remembered.min(room.unwrap_or(u32::MAX));
            if uncut.uncounted_input().is_some() && !uncut.is_pinned() {
                // No later step will cut, so the maximums apply here.
                restored = restored.min(needed);
            }
            if found < restored && found < needed {
                (self.current, self.recommendation) = (restored, uncut);
                return;
            }
        }
        if found != remembered {
            self.history.accept(found, &self.recommendation.policy.behavior, now);
        }
    }

    /// The recommendation for a target that holds `replicas`, and below which count a cut from there is
    /// undone. The pods that a cut removed were running, so the placement limit has room for them.
    fn needed_at(&self, replicas: u32) -> (Recommendation<'a>, u32) {
        let uncut = Observation { replicas, running: None, ..self.observation };
        let uncut = self.recommendation.for_other(uncut);
        // Without nodes or an input, the recommendation is too low to trust. Otherwise a wrong node
        // selector plus an upgrade that resets the count would leave one replica.
        let is_too_low = uncut.is_empty() || uncut.uncounted_input().is_some();
        let needed =
            if is_too_low { uncut.bounds.apply_to_kept(replicas) } else { uncut.replicas() };
        (uncut, needed)
    }

    /// Step 5: keeps the current count if the cluster's size is within tolerance of it.
    fn tolerate(&mut self) {
        let (current, recommended) = (self.current, self.recommendation.replicas());
        let own = self.recommendation.own_replicas();
        let mut recovering =
            if current == 0 { Some(Direction::Up) } else { self.history.recovering };
        recovering.take_if(|direction| !direction.is_beyond(own, current));

        (self.desired, self.hold) = match self.recommendation.tolerated(current, recovering) {
            Some((kept, direction)) => (kept, Some(Hold::Tolerance(direction))),
            None => (recommended, None),
        };

        let forced = Direction::of(recommended, own).filter(|_| self.desired == recommended);
        self.history.recovering = forced.or(recovering);
    }

    /// A pin does not depend on the cluster's size, so doubts about the size do not hold it back.
    fn follow_pin(&mut self, now: Timestamp) {
        self.tolerate();
        self.history.set_result(self.desired, &self.recommendation.policy.behavior, now);
        if let Some(&stale) = self.observation.stale.iter().find(|it| matches!(it, Stale::Other(_)))
        {
            self.keep_at_least(self.observation.replicas, Hold::Stale(stale));
        }
    }

    fn awaits_input(&self) -> bool {
        let is_counting = self.observation.stale.iter().any(|it| matches!(it, Stale::Counting(_)));
        is_counting && self.recommendation.uncounted_input().is_some()
    }

    /// The windows run on, as this happens at every start of the operator.
    fn hold_for_input(&mut self, now: Timestamp) {
        (self.desired, self.hold) = (self.current, Some(Hold::Uncounted));
        if self.emptiness().is_some() {
            self.history.set_result(self.current, &self.recommendation.policy.behavior, now);
        }
    }

    /// Steps 5 to 8.
    fn damp(&mut self, now: Timestamp) {
        self.tolerate();
        self.remember_failed_nodes(now);
        self.remember_result(now);
        if let Some(direction) = Direction::of(self.current, self.desired) {
            self.stabilize(direction, now);
            self.limit_rate(direction, now);
            if direction == Direction::Down {
                self.wait_for_failed_nodes();
            }
        }
        self.enforce_bounds();
        if let Some(blindness) = self.blindness() {
            self.block_cut(blindness);
        }
    }

    /// What blocks every cut, even one to a maximum.
    fn blindness(&self) -> Option<Hold<'a>> {
        let uncounted = self.recommendation.uncounted_input().map(|_| Hold::Uncounted);
        uncounted.or(self.observation.first_stale().map(Hold::Stale))
    }

    /// What makes the scale-down window start afresh once it ends.
    fn emptiness(&self) -> Option<Hold<'a>> {
        let unserved = self.observation.stale.iter().find(|it| matches!(it, Stale::Unserved(_)));
        self.recommendation
            .is_empty()
            .then_some(Hold::NoNodes)
            .or(unserved.copied().map(Hold::Stale))
    }

    fn remember_failed_nodes(&mut self, now: Timestamp) {
        // A hold that ends further ahead than this began before the clock was set back, so it is
        // ignored.
        let is_running =
            |loss: &&Loss| now < loss.until && loss.until.duration_since(now) < 2 * HOLD;
        let (mut holds, mut floor) = (Vec::new(), self.desired);
        for loss in self.observation.size.losses.iter().filter(is_running) {
            if floor >= self.current {
                break;
            }
            let replicas = self.result_before(loss).min(self.current);
            if replicas > floor {
                holds.push(NotReadyHold { replicas, until: Some(loss.until) });
                floor = replicas;
            }
        }
        self.history.seen_holds = holds;
    }

    /// What step 5 would give if the nodes of `loss` had not failed.
    fn result_before(&self, loss: &Loss) -> u32 {
        let Recommendation { policy, observation, .. } = self.recommendation;
        let size = observation.size.before(loss);
        let pods = loss.hosts.saturating_mul(policy.replicas_per_node.into());
        let pods = u32::try_from(pods).unwrap_or(u32::MAX);
        let running = observation.running.map(|running| running.saturating_add(pods));
        let before =
            self.recommendation.for_other(Observation { size: &size, running, ..observation });
        let tolerated = before.tolerated(self.current, self.history.recovering);
        tolerated.map_or(before.replicas(), |(kept, _)| kept)
    }

    fn remember_result(&mut self, now: Timestamp) {
        if let Some(emptiness) = self.emptiness() {
            self.keep_at_least(self.current, emptiness);
        }
        // A stale watch or an unreadable node may make the cluster look too small, so it must not start
        // a scale-down window. A window that has already started keeps running.
        let unreadable = self.recommendation.unreadable().map(|_| Hold::Unreadable);
        if let Some(doubt) = self.blindness().or(unreadable) {
            self.keep_at_least(self.history.result.min(self.current), doubt);
        }
        self.history.set_result(self.desired, &self.recommendation.policy.behavior, now);
    }

    /// Step 6: applies the stabilization window.
    fn stabilize(&mut self, direction: Direction, now: Timestamp) {
        let window = self.recommendation.policy.behavior.rules(direction).window.0;
        let allowed = self.history.stabilize(direction, self.current, window, now);
        self.hold_at(direction, allowed.replicas, Hold::Window(direction, allowed.until));
    }

    /// Scales down no further than if the nodes that just turned NotReady were still Ready. This hold is
    /// kept apart from the result of step 5, so that it runs alongside the stabilization window: 60 s
    /// and 300 s make a wait of 300 s, not 360 s.
    fn wait_for_failed_nodes(&mut self) {
        let Some((replicas, until)) = self.history.not_ready_floor(self.current) else {
            return;
        };
        let ends_sooner = matches!(self.hold, Some(Hold::Window(_, Some(end))) if end < until);
        if self.desired < replicas || self.desired == replicas && ends_sooner {
            (self.desired, self.hold) = (replicas, Some(Hold::NotReady(until)));
        }
    }

    /// Step 7: applies the rate policies.
    fn limit_rate(&mut self, direction: Direction, now: Timestamp) {
        let rules = self.recommendation.policy.behavior.rules(direction);
        let allowances = (rules.policies.iter())
            .map(|policy| (policy, self.history.rate_limit(direction, self.current, policy, now)));
        let distance = |(_, allowed): &(_, Allowance)| allowed.replicas.abs_diff(self.current);
        let until = allowances.clone().filter_map(|(_, allowed)| allowed.until).min();
        let selected = match rules.select {
            Select::Max => allowances.max_by_key(distance),
            Select::Min => allowances.min_by_key(distance),
            Select::Disabled => {
                // `Disabled` outlasts any window, so report it even while a window is running.
                (self.desired, self.hold) = (self.current, Some(Hold::Disabled(direction)));
                return;
            }
        };
        if let Some((policy, allowed)) = selected {
            self.hold_at(direction, allowed.replicas, Hold::Rate(direction, policy, until));
        }
    }

    /// Step 8: if damping left the count outside a minimum or a maximum, moves it to that bound.
    fn enforce_bounds(&mut self) {
        // An unreadable node blocks scale-down. That comes before the bounds, so that a maximum still
        // applies: such a node may stay for days.
        if self.recommendation.unreadable().is_some() {
            self.keep_at_least(self.current, Hold::Unreadable);
        }
        let recommended = self.recommendation.replicas();
        if let Some(bound) = self.recommendation.bounds.breached_by(self.desired, recommended) {
            self.desired = bound.replicas;
            self.hold = (bound.replicas != recommended).then_some(Hold::Bound(bound));
        }
    }

    fn block_cut(&mut self, blindness: Hold<'a>) {
        // Nothing scales down while a watch is stale, even when a window or a rate period ends. So
        // report the stale watch, and not an end time at which nothing would happen.
        let awaits_cut = self.history.result < self.current && self.desired == self.current;
        if self.desired < self.current || awaits_cut && self.hold.and_then(Hold::until).is_some() {
            (self.desired, self.hold) = (self.current, Some(blindness));
        }
    }

    fn keep_at_least(&mut self, replicas: u32, hold: Hold<'a>) {
        self.hold_at(Direction::Down, replicas, hold);
    }

    /// Stops a move in `direction` at `replicas`, if it would go further.
    fn hold_at(&mut self, direction: Direction, replicas: u32, hold: Hold<'a>) {
        if direction.is_beyond(self.desired, replicas) {
            (self.desired, self.hold) = (replicas, Some(hold));
        }
    }
}

impl Hold<'_> {
    pub(crate) fn until(self) -> Option<Timestamp> {
        match self {
            Self::Window(_, until) | Self::Rate(_, _, until) => until,
            Self::NotReady(until) => Some(until),
            _ => None,
        }
    }
}
