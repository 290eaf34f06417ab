//! A change of requests and limits.

use super::{Key, Values, trial::Attempt};
use crate::Direction;

/// A change to make to the pod template. Once it is made, [record](super::History::record) it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Write {
    pub(super) values: Values,
    pub(super) removals: Vec<Key>,
    pub(super) direction: Direction,
    pub(super) lowers: bool,
    pub(super) purpose: Purpose,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Purpose {
    Resize(Resize),
    /// Undoes our own resize. The text says what that did to the pods.
    TakeBack(String),
}

/// What the history needs to know of the decision behind a resize.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Resize {
    pub(super) ends_surplus: bool,
    pub(super) restores: bool,
    pub(super) recommended: Values,
    pub(super) attempt: Attempt,
}

impl Write {
    /// The values that change, and no others.
    pub fn values(&self) -> &Values {
        &self.values
    }

    /// The values to remove from the template. Only a write that takes a resize back has any.
    pub fn removals(&self) -> &[Key] {
        &self.removals
    }

    /// Up if any value is raised, or set for the first time.
    pub fn direction(&self) -> Direction {
        self.direction
    }

    /// Whether any value is lowered. A write can raise one and lower another.
    pub fn lowers(&self) -> bool {
        self.lowers
    }

    /// Whether it undoes another writer's cut.
    pub fn restores(&self) -> bool {
        matches!(&self.purpose, Purpose::Resize(resize) if resize.restores)
    }

    /// If it takes a resize of ours back, what that did to the pods.
    pub fn takes_back(&self) -> Option<&str> {
        match &self.purpose {
            Purpose::TakeBack(cause) => Some(cause),
            Purpose::Resize(_) => None,
        }
    }

    /// Makes the change to a template's values.
    pub fn apply_to(&self, template: &mut Values) {
        template.retain(|key, _| !self.removals.contains(key));
        template.extend(self.values.clone());
    }
}
