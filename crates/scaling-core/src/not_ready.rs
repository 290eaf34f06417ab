//! The hold on cuts after a node stops being Ready.
//!
//! Kubernetes takes a while to mark such a node's pods as not ready. Until it has, a ReplicaSet that
//! is scaled down may delete a healthy pod and keep a dead one.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::now::{shift, whole_second_after};

pub(crate) const HOLD: SignedDuration = SignedDuration::from_secs(60);

/// A temporary minimum replica count, because a node has just turned NotReady. Only a maximum or a pin
/// can go below it.
///
/// The serialized form is stored in clusters, and every later release must read it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NotReadyHold {
    pub(crate) replicas: u32,
    /// `None` starts the hold at the next decision.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) until: Option<Timestamp>,
}

impl NotReadyHold {
    pub(crate) fn end(self) -> Timestamp {
        self.until.unwrap_or(Timestamp::MAX)
    }

    pub(crate) fn covers(self, other: Self) -> bool {
        self.replicas >= other.replicas && self.end() >= other.end()
    }
}

/// When the hold for a node that fails `now` ends. Nodes that fail in one second share an end, so
/// there are about 60 holds at most, however many nodes fail.
pub(crate) fn hold_end(now: Timestamp) -> Timestamp {
    whole_second_after(shift(now, HOLD))
}

/// Drops each hold for which another is at least as high and lasts at least as long. The rest are sorted
/// highest first, which is also the order in which they end.
pub(crate) fn drop_covered(holds: &mut Vec<NotReadyHold>) {
    holds.sort_unstable_by_key(|hold| std::cmp::Reverse((hold.replicas, hold.end())));
    holds.dedup_by(|hold, kept| kept.covers(*hold));
}
