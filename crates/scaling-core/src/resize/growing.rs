//! When values that are too low are raised.

use jiff::{SignedDuration, Timestamp};

use super::{
    Decision, Field, Key, Recommendation, Values,
    decision::Managed,
    history::Shortage,
    hold::{Doubt, Hold},
};
use crate::{Quantity, now::shift};

/// Growth does not wait for ever, because some nodes stay cordoned.
const LONGEST_WAIT_FOR_A_POOL_UPGRADE: SignedDuration = SignedDuration::from_hours(1);

impl Decision<'_> {
    /// Once one value is due, all grow together, so that a burst of nodes is one rollout.
    pub(super) fn grow(&mut self) -> Values {
        let is_withheld = |(key, found, amounts): &Managed<'_>| match self.doubt {
            _ if amounts.is_pinned => false,
            None => false,
            Some(Doubt::Pending) => true,
            // Adding a limit restricts the container, so it waits like a shrink.
            Some(_) => key.field == Field::Limits && found.is_none(),
        };
        let (withheld, low): (Vec<_>, Vec<_>) = (self.managed())
            .filter(|(_, found, amounts)| *found < Some(amounts.recommended))
            .partition(is_withheld);

        let now = self.now.steady;
        let waits = low.iter().filter_map(|&(key, found, _)| {
            let was_killed = self.history.kills.due.contains_key(key).then_some(Shortage::Urgent);
            Some(match was_killed.or(self.history.memory.values.get(key)?.short)? {
                Shortage::Since(since) => self.wait_to_grow(key, found, since),
                Shortage::Urgent => Hold::GrowTimer(now),
            })
        });
        let wait = waits.min_by_key(|wait| wait.until());
        let is_due = wait.is_some_and(|wait| wait.until() <= Some(now));
        let raised = low.into_iter().filter(|_| is_due);
        let wish = |key| self.history.kills.due.get(key).copied();
        let raised = raised.map(|(key, _, it)| (key.clone(), it.grown(wish(key)))).collect();
        let doubt = self.doubt.filter(|_| !withheld.is_empty()).map(Hold::Doubt);
        self.holds.extend(wait.filter(|_| !is_due).into_iter().chain(doubt));
        raised
    }

    /// In a pool upgrade, the old nodes and the new ones both count for a while, and a rollout would get
    /// in the way of the drains. Only a memory limit cannot wait, as a pod that passes it is killed.
    fn wait_to_grow(&self, key: &Key, found: Option<Quantity>, since: Timestamp) -> Hold {
        let Recommendation { policy, size, workload, .. } = self.recommendation;
        let would_suffice = || {
            let staying = size.without_leaving_nodes();
            let amounts = policy.recommend(&staying, workload, self.now.wall).amounts;
            staying.nodes < size.nodes && found >= amounts.get(key).map(|amounts| amounts.needed)
        };
        if !key.is_memory_limit() && would_suffice() {
            return Hold::PoolUpgrade(shift(since, LONGEST_WAIT_FOR_A_POOL_UPGRADE));
        }
        Hold::GrowTimer(shift(since, policy.grow_after.0))
    }
}
