//! What a resizer remembers between decisions.
//!
//! The serialized form is stored in clusters, and every later release must read it. Earlier releases
//! read `memory` and refuse it if it has a field that they do not know, so new state goes beside it.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{
    Key, PerValue, Values, Workload, Write,
    amounts::Amounts,
    oom::Kills,
    rival::{RULES, Rival},
    sizing::Sizing,
    trial::{Attempt, Setback, Trial},
    write::Purpose,
};
use crate::{Contest, Quantity, now::shift};

/// A resizer's timers, and the values that it last saw. Its instants are on the steady clock.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct History {
    pub(super) memory: Memory,
    /// The target that all of this is about. Empty if that is not known.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    uid: String,
    #[serde(default, skip_serializing_if = "Rival::is_unknown")]
    rival: Rival,
    /// Whether another writer has cut a value that we have yet to raise.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) was_cut: bool,
    #[serde(default, skip_serializing_if = "PerValue::is_empty")]
    admitted: PerValue<Admitted>,
    /// Amounts that a pin set, for as long as they stand. A `max` does not cut them at once.
    #[serde(default, skip_serializing_if = "PerValue::is_empty")]
    pub(super) pinned: Values,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) trial: Option<Trial>,
    /// A write that may have been applied. If it shows, it goes on trial like any other.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) unanswered: Option<Attempt>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) setback: Option<Setback>,
    #[serde(default, rename = "inPlace", skip_serializing_if = "Option::is_none")]
    pub(super) sizing: Option<Sizing>,
    #[serde(default, rename = "oomKills", skip_serializing_if = "Kills::is_empty")]
    pub(super) kills: Kills,
    /// Set from an edit of the spec until the next decision.
    #[serde(skip)]
    pub(super) was_edited: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Memory {
    pub(super) values: PerValue<Seen>,
    /// The shrink timer. It runs while any value is above its *most* amount.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) surplus: Option<Surplus>,
    #[serde(default, skip_serializing_if = "Contest::is_empty")]
    pub(super) contest: Contest,
}

/// One managed value, as last set or found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Seen {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) amount: Option<Quantity>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) short: Option<Shortage>,
}

/// A value is absent, or below its *needed*.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Shortage {
    /// The cluster outgrew it, and may go on growing.
    Since(Timestamp),
    /// It is absent, below `min`, lowered by someone else or seen for the first time. Waiting for more
    /// nodes would not help, so it is raised at once.
    Urgent,
}

/// The timer that ends in a shrink.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Surplus {
    pub(super) since: Timestamp,
    /// The highest *recommended* of each value since then.
    pub(super) highest: Values,
}

/// What admission made of our write. Writing again would only give the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Admitted {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    amount: Option<Quantity>,
    /// We accept the amount for as long as this is what we recommend.
    recommended: Quantity,
}

/// What a decision has found, for the history to compare with what it remembers.
pub(super) struct Sighting<'a> {
    pub(super) workload: &'a Workload,
    pub(super) amounts: &'a PerValue<Amounts<'a>>,
    /// Amounts that are kept whatever the formulas give. A cut below one is not taken in.
    pub(super) held: &'a Values,
    /// Whether the amounts come from a count that is not finished, and so say nothing of a shortage.
    pub(super) is_pending: bool,
}

impl History {
    /// Remembers a write that has succeeded, and the template as the API server now has it. Decide again
    /// afterwards.
    pub fn record(&mut self, write: &Write, template: &Workload, now: Timestamp) {
        self.sizing.iter_mut().for_each(|sizing| sizing.record(write, template));
        let stored = &self.sized(template);
        let resize = match &write.purpose {
            Purpose::Resize(resize) => resize,
            Purpose::TakeBack(cause) => {
                return self.record_setback(cause, !write.restarts_pods(), stored, now);
            }
            Purpose::InUse(_) => return self.record_usage(stored, now),
            Purpose::HandOver(_) => return,
        };
        for (key, seen) in self.memory.values.iter_mut() {
            let (asked, amount) = (write.values.get(key).copied(), stored.effective(key));
            // Admission may also change a value that we did not write.
            let is_settable = asked.is_some() || stored.stated(key).is_some();
            let was_changed = is_settable && amount != asked.or(seen.amount);
            if let Some(&recommended) = resize.recommended.get(key).filter(|_| was_changed) {
                self.admitted.insert(key.clone(), Admitted { amount, recommended });
            }
            if asked.is_some() || amount != seen.amount {
                *seen = Seen { amount, short: None };
            }
        }
        if resize.ends_surplus {
            self.memory.surplus = None;
        }
        self.was_cut = false;
        self.trial = Trial::new(self.trial.take(), &resize.attempt, &stored.values);
        self.unanswered = None;
        self.memory.contest.note_write(now);
    }

    /// Remembers a write that got no clear answer.
    pub fn note_unanswered(&mut self, write: &Write) {
        if let Purpose::Resize(resize) = &write.purpose {
            self.unanswered = Some(resize.attempt.clone());
        }
    }

    /// Whether it is safe to put off saving `later` while this history is the saved one. It is if a new
    /// leader that starts from this one would never shrink a value sooner, and would repeat no write.
    /// When unsure, this is false.
    pub fn covers(&self, later: &Self) -> bool {
        let without_timers = |history: &Self| {
            let mut history = history.cautious();
            history.memory.values.values_mut().for_each(|seen| seen.short = None);
            history
        };
        let stall = |history: &Self| history.trial.as_ref().and_then(|trial| trial.stall);
        without_timers(self) == without_timers(later)
            && (self.memory.surplus.is_none() || self.memory.surplus == later.memory.surplus)
            && (stall(self).is_none() || stall(self) == stall(later))
    }

    /// A history that stays safe to fail over to until the pod template changes (see [`Self::covers`]).
    /// A leader that starts from it restarts the timers.
    #[must_use]
    pub fn cautious(&self) -> Self {
        let mut cautious = self.clone();
        cautious.memory.surplus = None;
        for seen in cautious.memory.values.values_mut() {
            seen.short.take_if(|shortage| matches!(shortage, Shortage::Since(_)));
        }
        cautious.trial.iter_mut().for_each(|trial| trial.stall = None);
        cautious
    }

    /// The same history on a clock that is ahead by so much.
    #[must_use]
    pub fn shifted(mut self, by: SignedDuration) -> Self {
        self.instants().for_each(|at| *at = shift(*at, by));
        self
    }

    /// Forgets a contest and a resize that was taken back, so that the next write is made at once. An
    /// edit of the spec may have mended either.
    pub fn note_edit(&mut self) {
        (self.memory.contest, self.rival) = Default::default();
        self.was_edited = true;
        self.sizing.iter_mut().for_each(|sizing| sizing.in_use_at = None);
        self.trial.iter_mut().for_each(|trial| trial.is_outdated = true);
    }

    /// A target that was created again has no contest and no timers.
    pub(super) fn of(history: Option<Self>, workload: &Workload) -> Self {
        let is_same = |history: &Self| history.uid.is_empty() || history.uid == workload.uid;
        let kept = history.and_then(|it| if is_same(&it) { Some(it) } else { it.lasting() });
        Self { uid: workload.uid.clone(), ..kept.unwrap_or_default() }
    }

    /// What outlasts a suspension, if anything does: the size that new pods get, and the factors.
    pub fn lasting(&self) -> Option<Self> {
        let (sizing, kills) =
            (self.sizing.as_ref().and_then(Sizing::at_rest), self.kills.lasting());
        (sizing.is_some() || !kills.is_empty()).then(|| Self { sizing, kills, ..Self::default() })
    }

    /// The template with the size in force.
    pub(super) fn sized(&self, template: &Workload) -> Workload {
        self.sizing.as_ref().map_or_else(|| template.clone(), |sizing| sizing.apply(template))
    }

    /// The amount that admission made of our write, if that is still accepted.
    pub(super) fn admitted(&self, key: &Key) -> Option<Option<Quantity>> {
        self.admitted.get(key).map(|admitted| admitted.amount)
    }

    /// Compares the workload with what was last seen. If a value is new, or someone raised it, the
    /// shrink timer is reset: that value has not been too high for the whole wait.
    pub(super) fn observe(&mut self, sighting: &Sighting<'_>, now: Timestamp) {
        let Sighting { workload, amounts, held, is_pending } = *sighting;
        // A wrong clock must not hold a value for ever.
        self.instants().for_each(|at| *at = now.min(*at));
        self.admitted.retain(|key, admitted| {
            let recommended = amounts.get(key).map(|amounts| amounts.recommended);
            is_pending || recommended == Some(admitted.recommended)
        });
        self.pinned.retain(|key, &mut amount| workload.effective(key) == Some(amount));
        if let Some(attempt) = self.unanswered.take_if(|it| it.shows_in(&workload.values)) {
            self.trial = Trial::new(self.trial.take(), &attempt, &workload.values);
        }

        let before = std::mem::take(&mut self.memory.values);
        let (mut was_overwritten, mut is_short) = (false, false);
        for (key, amounts) in amounts.iter() {
            let (amount, last) = (workload.effective(key), before.get(key).copied());
            let is_accepted = self.admitted(key) == Some(amount);
            let is_below_hold = amount < held.get(key).copied() && !is_accepted;
            if last.is_none_or(|last| amount > last.amount) {
                self.memory.surplus = None;
            }
            if amounts.is_pinned {
                self.pinned
                    .extend(amount.filter(|_| amounts.admit(amount)).map(|it| (key.clone(), it)));
            }
            let seen = match last {
                Some(last) if is_below_hold => last,
                _ if is_accepted => Seen { amount, short: None },
                _ => Seen::now(amount, last, amounts, is_pending && !amounts.is_pinned, now),
            };
            let is_low = is_below_hold || seen.short.is_some();
            if let Some(last) = last.filter(|last| amount != last.amount) {
                was_overwritten |= is_below_hold || !amounts.admit(amount);
                self.was_cut |= is_low && amount < last.amount;
            }
            is_short |= is_low;
            self.memory.values.insert(key.clone(), seen);
        }
        self.was_cut &= is_short;
        self.kills.due.retain(|key, &mut wish| {
            amounts.get(key).is_some_and(|it| workload.effective(key) < Some(it.grown(Some(wish))))
        });
        if was_overwritten {
            self.note_overwrite(workload.values.only(|key| amounts.contains_key(key)), now);
        }
    }

    fn note_overwrite(&mut self, theirs: Values, now: Timestamp) {
        let contest = &mut self.memory.contest;
        // Before our first write, there is nothing of ours to overwrite.
        if contest.is_empty() {
            return;
        }
        contest.note_overwrite(RULES, now);
        let is_new = self.rival.sets_something_new(theirs);
        let is_paused = contest.pause_ends(RULES, now).is_some();
        if is_new && is_paused && self.rival.allow_early_correction(now) {
            contest.end_pause();
        }
    }

    fn record_usage(&mut self, stored: &Workload, now: Timestamp) {
        self.memory.values.iter_mut().for_each(|(key, seen)| seen.amount = stored.effective(key));
        (self.memory.surplus, self.trial) = (None, None);
        self.sizing.iter_mut().for_each(|sizing| sizing.in_use_at = Some(now));
    }

    fn record_setback(
        &mut self,
        cause: &str,
        was_in_place: bool,
        stored: &Workload,
        now: Timestamp,
    ) {
        for (key, seen) in self.memory.values.iter_mut() {
            *seen = Seen { amount: stored.effective(key), short: Some(Shortage::Urgent) };
        }
        let Some(trial) = self.trial.take().filter(|trial| !trial.is_outdated) else { return };
        let is_of_pin =
            self.setback.is_some() || trial.tried().keys().all(|key| self.pinned.contains_key(key));
        self.setback = Some(Setback { at: now, cause: cause.into(), is_of_pin, was_in_place });
    }

    fn instants(&mut self) -> impl Iterator<Item = &mut Timestamp> {
        let Memory { values, surplus, contest } = &mut self.memory;
        let shortages = values.values_mut().filter_map(|seen| match &mut seen.short {
            Some(Shortage::Since(since)) => Some(since),
            _ => None,
        });
        (shortages.chain(surplus.as_mut().map(|surplus| &mut surplus.since)))
            .chain(contest.instants())
            .chain(&mut self.rival.early_corrections)
            .chain(self.trial.iter_mut().flat_map(Trial::instants))
            .chain(self.sizing.iter_mut().flat_map(Sizing::instants))
            .chain(self.setback.as_mut().map(|setback| &mut setback.at))
    }
}

impl Seen {
    fn now(
        amount: Option<Quantity>,
        last: Option<Self>,
        amounts: &Amounts<'_>,
        is_pending: bool,
        now: Timestamp,
    ) -> Self {
        let short = match (amount, last) {
            (_, last) if is_pending => last.map_or(Some(Shortage::Urgent), |last| last.short),
            (Some(enough), _) if enough >= amounts.needed => None,
            (Some(low), Some(last)) if amount >= last.amount && low >= amounts.lowest_allowed() => {
                last.short.or(Some(Shortage::Since(now)))
            }
            _ => Some(Shortage::Urgent),
        };
        Self { amount, short }
    }
}
