//! Telling a fight with another writer from an occasional edit.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

const OVERWRITES_IN_A_CONTEST: usize = 3;

/// How quickly a contest starts and ends, and how it is fought.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ContestRules {
    /// Three overwrites within this time start a contest, and a calm of this length ends it.
    pub period: SignedDuration,
    /// The time between our corrections during one.
    pub pause: SignedDuration,
}

/// Our last write, and the overwrites that led up to it. A resizer stores this in the cluster.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Contest {
    #[serde(skip_serializing_if = "Option::is_none")]
    last_write: Option<Timestamp>,
    /// Whether another writer has undone that write.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    undone: bool,
    /// The latest overwrites, oldest first. A full list is a contest.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    overwrites: Vec<Timestamp>,
}

impl Contest {
    /// Whether there is a contest, as of the last [`Self::end_if_calm`].
    pub fn is_on(&self) -> bool {
        self.overwrites.len() >= OVERWRITES_IN_A_CONTEST
    }

    /// Only the first overwrite after each of our writes counts. Someone who edits their own value again
    /// is not fighting us.
    pub fn note_overwrite(&mut self, rules: ContestRules, now: Timestamp) {
        if self.undone {
            return;
        }
        self.end_if_calm(rules, now);
        if self.is_on() {
            self.overwrites.remove(0);
        } else {
            self.overwrites.retain(|&at| now.duration_since(at) < rules.period);
        }
        self.overwrites.push(now);
        self.undone = true;
    }

    /// Notes a write of ours that has succeeded.
    pub fn note_write(&mut self, now: Timestamp) {
        (self.last_write, self.undone) = (Some(now), false);
    }

    /// When the next correction may be made, if it has to wait.
    pub fn pause_ends(&self, rules: ContestRules, now: Timestamp) -> Option<Timestamp> {
        let last = self.last_write.filter(|_| self.is_on() && self.undone)?;
        last.checked_add(rules.pause).ok().filter(|&end| end > now)
    }

    /// When a contest is over, unless there is another overwrite. Our correction of the last one
    /// prolongs it, and our later writes do not.
    pub fn ends(&self, rules: ContestRules) -> Option<Timestamp> {
        let overwrite = *self.overwrites.last().filter(|_| self.is_on())?;
        let latest_correction = overwrite.checked_add(rules.pause).ok()?;
        let last = self.last_write.map_or(overwrite, |at| at.clamp(overwrite, latest_correction));
        last.checked_add(rules.period).ok()
    }

    /// Ends a contest whose time has passed.
    pub fn end_if_calm(&mut self, rules: ContestRules, now: Timestamp) {
        if self.ends(rules).is_some_and(|end| end <= now) {
            self.overwrites.clear();
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Lets the next correction be made at once.
    pub(crate) fn end_pause(&mut self) {
        self.last_write = None;
    }

    pub(crate) fn instants(&mut self) -> impl Iterator<Item = &mut Timestamp> {
        self.overwrites.iter_mut().chain(&mut self.last_write)
    }
}
