//! The latest OOM kill of each container. A pod's status says when that was, but not at which limit, so
//! the limit is noted when the kill first shows.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use scaling_core::{
    Quantity,
    resize::{Kill, Values},
};

use super::object::{CRASH_LOOP, Killed};

/// Across all watches, so that a reader can go on from one to the next.
static NEXT_SERIAL: AtomicU64 = AtomicU64::new(1);

#[derive(Default)]
pub(super) struct Kills {
    by_pod: HashMap<Arc<str>, Vec<PodKill>>,
    latest_serial: u64,
}

#[derive(Clone, Debug)]
pub(crate) struct PodKill {
    pub(crate) pod: Arc<str>,
    pub(crate) kill: Kill,
    /// A kill that shows later has a higher one.
    pub(crate) serial: u64,
    /// Whether it first showed in a list, and so may be old.
    pub(crate) was_listed: bool,
    /// The lowest limit since the container last ran for long. Some kubelets show a new limit, and
    /// leave the old one in force.
    pub(crate) lowest_limit: Quantity,
    /// The limit with which the container has been seen to run since.
    pub(crate) runs_with: Option<Quantity>,
}

impl Kills {
    /// Returns the pod's crash loops, and whether a kill is new.
    pub(super) fn note(
        &mut self,
        pod: &str,
        kills: Vec<Killed>,
        was_listed: bool,
    ) -> (Values, bool) {
        let earlier = self.by_pod.remove(pod).unwrap_or_default();
        let (mut noted, mut crash_loops) = (Vec::new(), Values::default());
        let serial_before = self.latest_serial;
        for Killed { kill, is_looping, is_running } in kills {
            let shown = kill.limit;
            let last = earlier.iter().find(|last| last.kill.key == kill.key);
            let mut latest =
                last.filter(|last| last.kill.at == kill.at).cloned().unwrap_or_else(|| {
                    let recent =
                        last.filter(|last| kill.at.duration_since(last.kill.at) < CRASH_LOOP);
                    let lowest_limit =
                        recent.map_or(kill.limit, |it| it.lowest_limit.min(kill.limit));
                    self.latest_serial = NEXT_SERIAL.fetch_add(1, Ordering::Relaxed);
                    PodKill {
                        pod: pod.into(),
                        kill,
                        serial: self.latest_serial,
                        was_listed,
                        lowest_limit,
                        runs_with: None,
                    }
                });
            // A limit that has changed under a running container is in force on every kubelet.
            if is_running && latest.runs_with.replace(shown).is_some_and(|before| before != shown) {
                latest.lowest_limit = shown;
            }
            crash_loops.extend(is_looping.then(|| (latest.kill.key.clone(), latest.lowest_limit)));
            noted.push(latest);
        }
        self.by_pod.extend(noted.first().map(|first| first.pod.clone()).zip(Some(noted)));
        (crash_loops, self.latest_serial != serial_before)
    }

    pub(super) fn retain(&mut self, exists: impl Fn(&str) -> bool) {
        self.by_pod.retain(|pod, _| exists(pod));
    }

    pub(super) fn remove(&mut self, pod: &str) {
        self.by_pod.remove(pod);
    }

    /// In the order in which they showed.
    pub(super) fn after(&self, serial: u64) -> Vec<PodKill> {
        if serial >= self.latest_serial {
            return Vec::new();
        }
        let kills = self.by_pod.values().flatten();
        let mut kills: Vec<_> = kills.filter(|kill| kill.serial > serial).cloned().collect();
        kills.sort_by_key(|kill| kill.serial);
        kills
    }
}
