//! What becomes of a container that uses more memory than the limit that a resizer gives it.

use jiff::{SignedDuration, Timestamp};
use scaling_core::{
    ClusterSize, Quantity,
    fit::Reading,
    resize::{Key, Kill, Values, Write},
};

use crate::rehearsal::Rehearsal;

/// The kubelet's first wait before it starts a killed container again.
const RESTART_DELAY: SignedDuration = SignedDuration::from_secs(10);

pub(super) struct Container<'a> {
    /// Names its memory limit.
    key: &'a Key,
    used: &'a [Reading],
    /// The limit that it runs with. That is above the one in force while a shrink in place cannot be made.
    limit: Quantity,
    /// The limit at which it is crashing, if it is.
    crashes_at: Option<Quantity>,
    restarts_at: Timestamp,
    /// A crash loop at one limit counts once.
    pub(super) kills: u64,
}

impl<'a> Container<'a> {
    pub(super) fn new(key: &'a Key, used: &'a [Reading], values: &Values) -> Self {
        let limit = values[key];
        Self { key, used, limit, crashes_at: None, restarts_at: Timestamp::MIN, kills: 0 }
    }

    /// Takes on the limit in force, as a kubelet would, and tells the resizer what came of that. `write`
    /// is the one that has just been made, if any.
    pub(super) fn run(
        &mut self,
        resizer: &mut Rehearsal<'_>,
        write: Option<&Write>,
        size: &ClusterSize,
        now: Timestamp,
    ) {
        let used = Reading::amount_at(self.used, now).unwrap_or(0.0);
        let in_force = resizer.workload().values[self.key];
        let is_in_use = in_force < self.limit && used > in_force.as_f64();
        if !is_in_use || write.is_some_and(Write::restarts_pods) {
            self.limit = in_force;
        }
        let kept = (self.limit > in_force).then(|| (self.key.clone(), self.limit));
        resizer.note_limits_in_use(kept.into_iter().collect());

        if used <= self.limit.as_f64() {
            self.crashes_at = None;
        } else if now >= self.restarts_at {
            let kill = Kill { key: self.key.clone(), limit: self.limit, at: now };
            resizer.note_kill(&kill, size, now);
            self.kills += u64::from(self.crashes_at.replace(self.limit) != Some(self.limit));
            self.restarts_at = now.saturating_add(RESTART_DELAY).unwrap_or(Timestamp::MAX);
        }
    }

    /// When it is next to be [run](Self::run), if that is before `until`: when its usage crosses its
    /// limit or the one in force, or when it starts again with a limit that it has yet to crash at.
    pub(super) fn wake_at(
        &self,
        values: &Values,
        now: Timestamp,
        until: Timestamp,
    ) -> Option<Timestamp> {
        let passes = |used: f64| [self.limit, values[self.key]].map(|limit| used > limit.as_f64());
        let at_present @ [is_over, _] = passes(Reading::amount_at(self.used, now).unwrap_or(0.0));
        let later = self.used[self.used.partition_point(|used| used.at <= now)..].iter();
        let crossing = later
            .take_while(|used| used.at <= until)
            .find(|used| passes(used.amount) != at_present);
        let is_due = is_over && self.crashes_at != Some(self.limit) && self.restarts_at > now;
        crossing.map(|used| used.at).into_iter().chain(is_due.then_some(self.restarts_at)).min()
    }
}
