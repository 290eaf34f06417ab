//! Tells a resizer's new OOM kills from those that it, or the last leader, has dealt with.

use jiff::Timestamp;
use scaling_core::resize::{History, Policy};

use crate::observe::PodKill;

#[derive(Default)]
pub(super) struct SeenKills {
    /// `None` until this leader has first looked.
    serial: Option<u64>,
}

impl SeenKills {
    /// The kills after this one are still to be looked at.
    pub(super) fn serial(&self) -> u64 {
        self.serial.unwrap_or_default()
    }

    /// Those of `kills` that are new, and at a limit that the policy manages. What happened before the
    /// resizer first watched the pods is not new.
    pub(super) fn take<'a>(
        &mut self,
        kills: &'a [PodKill],
        policy: &Policy,
        history: &mut History,
        now: Timestamp,
    ) -> Vec<&'a PodKill> {
        let limits: Vec<_> = policy.managed_at(now).filter(|key| key.is_memory_limit()).collect();
        let was_watching = self.serial.is_some();
        self.serial = Some(kills.last().map_or(self.serial(), |latest| latest.serial));
        if limits.is_empty() {
            return Vec::new();
        }

        let seen_up_to = history.kills_seen_up_to();
        let latest = kills.iter().map(|it| it.kill.at).max();
        history.note_kills_seen(latest.unwrap_or(Timestamp::UNIX_EPOCH));
        // Nodes' clocks differ, so the time decides only where we did not see the kill arrive.
        let is_new = |it: &PodKill| {
            was_watching && !it.was_listed || seen_up_to.is_some_and(|seen| it.kill.at > seen)
        };
        kills.iter().filter(|it| is_new(it) && limits.contains(&&it.kill.key)).collect()
    }
}
