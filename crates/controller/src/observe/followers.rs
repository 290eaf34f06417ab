//! The scalers and resizers that use one node filter, and the order in which a change wakes them.
//!
//! A new node changes `status.nodes` of every scaler, but the replica count of only a few. Those few are
//! woken first, so that their writes do not queue behind a thousand status updates.

use scaling_core::ClusterSize;

use crate::trigger::{Trigger, WeakTrigger};

/// A quick estimate of a follower's result, such as the formula's replica count. If it changes, the
/// follower is woken at once. A wrong estimate only delays a decision, since every follower is woken
/// soon anyway.
pub(crate) type Gauge = Box<dyn Fn(&ClusterSize) -> u64 + Send>;

#[derive(Default)]
pub(super) struct Followers(Vec<Follower>);

struct Follower {
    trigger: WeakTrigger,
    gauge: Gauge,
    reading: Option<u64>,
    is_behind: bool,
}

impl Followers {
    pub(super) fn add(&mut self, trigger: &Trigger, gauge: Gauge, size: Option<&ClusterSize>) {
        if self.0.len() == self.0.capacity() {
            self.0.retain(|follower| follower.trigger.is_alive());
        }
        let reading = size.map(&gauge);
        self.0.push(Follower { trigger: trigger.downgrade(), gauge, reading, is_behind: false });
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    /// Wakes the followers whose gauge has changed, or all of them if `concerns_all`. The others wait
    /// for [`Self::take_those_behind`].
    pub(super) fn announce(&mut self, size: Option<&ClusterSize>, concerns_all: bool) {
        for follower in &mut self.0 {
            let reading = size.map(&follower.gauge);
            let has_moved = std::mem::replace(&mut follower.reading, reading) != reading;
            follower.is_behind = !has_moved && !concerns_all;
            if !follower.is_behind {
                follower.trigger.fire();
            }
        }
    }

    /// The caller is to wake them.
    pub(super) fn take_those_behind(&mut self, behind: &mut Vec<WeakTrigger>) {
        self.0.retain_mut(|follower| {
            if std::mem::take(&mut follower.is_behind) {
                behind.push(follower.trigger.clone());
            }
            follower.trigger.is_alive()
        });
    }
}
