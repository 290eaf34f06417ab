//! When a resize needs a rollout although pods are resized in place, and when it is taken back.

use jiff::Timestamp;

use super::{
    Decision, Field, Key, Observation, Override, PerValue, Progress, Room, Values, Workload, Write,
    hold::{Doubt, Hold},
    sizing::{Sizing, Stage},
    workload::Fixed,
    write::{HandOver, Purpose},
};
use crate::{Direction, now::shift};

impl Decision<'_> {
    /// Where a new pod is to differ from `template`. If the write is a rollout, this is what its pods
    /// need, so publish it first.
    pub fn overrides(&self, template: &Workload) -> PerValue<Override> {
        let rollout = self.write().filter(|it| it.restarts_pods() && self.history.sizing.is_some());
        let policy = self.recommendation().policy;
        let Some(write) = rollout else { return self.history.overrides(policy, template) };
        let (mut history, mut template) = (self.history.clone(), template.clone());
        write.apply_to(&mut template.values);
        history.record(write, &template, self.now.steady);
        history.overrides(policy, &template)
    }

    /// Whether a pod that is above the size in force may be brought down to it. It may have that size
    /// from a leader that was stopped before it could save its decision.
    pub fn may_lower_pods(&self) -> bool {
        let wants_more = |hold: &Hold| {
            matches!(
                hold,
                Hold::GrowTimer(_)
                    | Hold::PoolUpgrade(_)
                    | Hold::Contest(..)
                    | Hold::Quota(Direction::Up)
            )
        };
        !matches!(self.doubt, Some(Doubt::Pending | Doubt::Stale))
            && !self.holds.iter().any(wants_more)
    }

    /// Whether a pod may be resized only once the one before it has its answer.
    pub fn resizes_one_pod_first(&self) -> bool {
        self.stage() == Some(Stage::Trying)
    }

    /// Whether a rollout of ours is replacing the pods, which makes it needless to resize them.
    pub fn leaves_pods_to_the_rollout(&self) -> bool {
        let is_under_way = self.observation.rolling_out || self.observation.pods.is_none();
        self.stage() == Some(Stage::RolledOut)
            && is_under_way
            && self.observation.workload.strategy.holdback.is_none()
    }

    /// Whether a resize, or the way back from one, accounts for pods of another size.
    pub fn is_under_way(&self) -> bool {
        self.history.sizing.as_ref().is_some_and(|sizing| sizing.is_under_way)
    }

    /// Whether a pod has no room to grow, and neither waiting nor a rollout will help.
    pub fn is_out_of_room(&self) -> bool {
        self.has_given_up_on_room() && !self.may_roll_out() && !self.leaves_pods_to_the_rollout()
    }

    /// Whether a pod that has yet to start must not grow, as its node might then refuse it altogether.
    pub fn is_cramped(&self) -> bool {
        self.history.sizing.as_ref().is_some_and(|sizing| sizing.cramped.is_some())
    }

    /// Why the write is a rollout although pods are resized in place, if it is a resize.
    pub fn why_not_in_place(&self) -> Option<String> {
        let write =
            self.write().filter(|it| it.restarts_pods() && self.observation.in_place.is_some())?;
        Some(match obstacle(self.observation.workload, write.values())? {
            (_, Fixed::Class) => Fixed::Class.to_string(),
            (key, fixed) => format!("the {} {fixed}", self.recommendation.policy.label(key)),
        })
    }

    pub(super) fn note_progress(&mut self) {
        let Observation { workload, in_place, pods, rolling_out, .. } = self.observation;
        let Some(sizing) = &mut self.history.sizing else { return };
        if pods.is_some() && !rolling_out {
            sizing.note_no_rollout();
        }
        if let Some(progress) = in_place {
            sizing.note(progress, workload.strategy.is_per_node, self.now.steady);
        }
    }

    /// Whether pods have yet to get the size, by a rollout or in place.
    pub(super) fn is_resizing(&self) -> bool {
        let is_per_node = self.observation.workload.strategy.is_per_node;
        let is_behind = |it: &Progress| !it.is_done || it.lacks.is_some() && !is_per_node;
        self.observation.rolling_out || self.observation.in_place.is_some_and(is_behind)
    }

    /// Whether pods get the size in force only by being replaced.
    pub(super) fn is_rolled_out(&self) -> bool {
        self.observation.in_place.is_none() || self.stage() == Some(Stage::RolledOut)
    }

    pub(super) fn refusal(&self) -> Option<&str> {
        self.observation.in_place?.refusal.as_deref().filter(|_| !self.is_rolled_out())
    }

    pub(super) fn next_look_at_room(&self) -> Option<Timestamp> {
        let forgets_at = self.history.sizing.as_ref()?.forgets_the_node_at();
        self.gives_up_on_room_at().or(forgets_at).filter(|&at| at > self.now.steady)
    }

    /// While a pod has no room, when we stop waiting for some.
    fn gives_up_on_room_at(&self) -> Option<Timestamp> {
        let since = self.history.sizing.as_ref()?.deferred_since?;
        Some(match self.observation.in_place?.lacks? {
            Room::Taken => shift(since, self.observation.longest_stall),
            Room::TooSmall => since,
        })
    }

    /// What a write has to set in the template, unless it is made in place.
    pub(super) fn for_the_template(&self, values: &Values, purpose: &Purpose) -> Option<Values> {
        let Some(sizing) = &self.history.sizing else { return Some(values.clone()) };
        // A size that cannot run must not stay in the template.
        let is_stalled = self.history.trial.as_ref().is_some_and(|trial| trial.stall.is_some());
        let is_needed = match purpose {
            _ if self.observation.in_place.is_none() => true,
            Purpose::HandOver(_) => true,
            Purpose::InUse(_) => false,
            Purpose::TakeBack(_) => self.is_rolled_out(),
            Purpose::Resize(_) if is_stalled && self.is_rolled_out() => true,
            // The pods may still have the template's size. If not, the rollout follows.
            Purpose::Resize(_) if sizing.regrows(values) => false,
            Purpose::Resize(_) => obstacle(self.observation.workload, values).is_some(),
        };
        is_needed.then(|| sizing.unwritten().into_iter().chain(values.clone()).collect())
    }

    /// Moves the size in force to the template.
    pub(super) fn hand_over(&self) -> Option<Write> {
        let cause = self.needs_a_rollout().filter(|_| !self.observation.is_stale)?;
        Some(self.write_of(Values::default(), Vec::new(), Purpose::HandOver(cause)))
    }

    /// Takes back a shrink that has put a memory limit below what a pod uses. A `max`, a pin or a
    /// LimitRange leaves no way back, and the kubelet lowers the limit once it can.
    pub(super) fn take_back_shrink(&self) -> Option<Write> {
        let (in_use, amounts) = (&self.observation.in_place?.in_use, &self.recommendation.amounts);
        let mut values = Values::default();
        for (key, &limit) in in_use.iter().filter(|(key, it)| self.found(key) < Some(**it)) {
            let was_equal = self.found(&key.counterpart()) == self.found(key);
            values.extend(was_equal.then(|| (key.counterpart(), limit)));
            values.insert(key.clone(), limit);
        }
        let (key, _) = values.iter().find(|(key, _)| key.field == Field::Limits)?;
        let cause = format!(
            "a pod uses more than the {} of {}",
            self.recommendation.policy.label(key),
            self.found(key)?
        );
        if let Some(trial) = &self.history.trial {
            values.raise_to(&trial.before.only(|key| trial.before.get(key) > trial.after.get(key)));
        }
        values.retain(|key, _| amounts.contains_key(key));
        let is_allowed = values.iter().all(|(key, amount)| {
            self.highest_allowed(key, &amounts[key]).is_none_or(|highest| *amount <= highest)
        });
        let is_repeated = self.shrinks_again_at().is_some_and(|at| self.now.steady < at);
        (is_allowed && !is_repeated && !values.is_empty())
            .then(|| self.write_of(values, Vec::new(), Purpose::InUse(cause)))
    }

    fn needs_a_rollout(&self) -> Option<HandOver> {
        let sizing = self.history.sizing.as_ref()?;
        let Some(progress) = self.observation.in_place else {
            return sizing.owes_a_rollout().then_some(HandOver::NoLongerInPlace);
        };
        // Someone else's rollout will replace those pods anyway, and the new ones get the size.
        let is_settled = !self.observation.rolling_out && self.observation.pods.is_some();
        if self.has_given_up_on_room() && self.may_roll_out() {
            Some(HandOver::NoRoom)
        } else {
            (progress.is_outgrown && is_settled && !self.is_rolled_out())
                .then_some(HandOver::Outgrown)
        }
    }

    fn has_given_up_on_room(&self) -> bool {
        self.gives_up_on_room_at().is_some_and(|at| at <= self.now.steady)
    }

    /// A DaemonSet's pod has nowhere else to go.
    fn may_roll_out(&self) -> bool {
        !self.observation.workload.strategy.is_per_node && !self.is_rolled_out()
    }

    fn stage(&self) -> Option<Stage> {
        self.history.sizing.as_ref().map(|Sizing { stage, .. }| *stage)
    }
}

/// What keeps a value from growing in place. A shrink is never worth a rollout, so it meets none.
fn obstacle<'a>(workload: &Workload, values: &'a Values) -> Option<(&'a Key, Fixed)> {
    let raised = || values.keys().filter(|key| workload.effective(key) < values.get(key).copied());
    let mut after = workload.clone();
    after.values.extend(values.clone());
    let class = raised().next().zip((after.qos() != workload.qos()).then_some(Fixed::Class));
    raised().find_map(|key| Some((key, workload.why_fixed(key)?))).or(class)
}
