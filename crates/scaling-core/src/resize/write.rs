//! A change of requests and limits.

use std::fmt::{self, Display, Formatter};

use super::{Key, Values, trial::Attempt};
use crate::Direction;

/// A change of the size in force, or of the pod template. Once it is made, [record](super::History::record) it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Write {
    pub(super) values: Values,
    pub(super) removals: Vec<Key>,
    /// `None` if it is made in place.
    pub(super) template: Option<Values>,
    pub(super) direction: Direction,
    pub(super) lowers: bool,
    pub(super) purpose: Purpose,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Purpose {
    Resize(Basis),
    /// Undoes our own resize. The text says what that did to the pods.
    TakeBack(String),
    /// Undoes a shrink, as a pod uses more. The text says more than what.
    InUse(String),
    /// Writes the size in force to the template.
    HandOver(HandOver),
}

/// Why pods are replaced to get a size that was meant to be set in place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HandOver {
    /// A pod's node has no room for it.
    NoRoom,
    /// A pod cannot grow to it while it runs.
    Outgrown,
    /// The mode has changed, or something that it needs is gone.
    NoLongerInPlace,
}

/// What the history needs to know of the decision behind a resize.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Basis {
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

    /// Whether it is made in the pod template. If not, there is nothing to write: record it, and resize
    /// the pods.
    pub fn restarts_pods(&self) -> bool {
        self.template.is_some()
    }

    /// What to set in the pod template, if anything: the values that change, and the rest of the size in
    /// force.
    pub fn for_the_template(&self) -> Option<&Values> {
        self.template.as_ref()
    }

    /// If it only moves the size in force to the template, why.
    pub fn hands_over(&self) -> Option<HandOver> {
        match self.purpose {
            Purpose::HandOver(cause) => Some(cause),
            _ => None,
        }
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
            Purpose::TakeBack(cause) | Purpose::InUse(cause) => Some(cause),
            Purpose::Resize(_) | Purpose::HandOver(_) => None,
        }
    }

    /// Makes the change to a template's values. One that is made in place leaves them alone.
    pub fn apply_to(&self, template: &mut Values) {
        if let Some(values) = &self.template {
            template.retain(|key, _| !self.removals.contains(key));
            template.extend(values.clone());
        }
    }

    /// Makes the change to the size in force, whichever way the pods get it.
    pub(super) fn apply_to_size(&self, size: &mut Values) {
        size.retain(|key, _| !self.removals.contains(key));
        size.extend(self.values.clone());
    }
}

impl Display for HandOver {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NoRoom => "a pod's node has no room for it to grow",
            Self::Outgrown => "a pod cannot grow to this size while it runs",
            Self::NoLongerInPlace => "pods are no longer resized in place",
        })
    }
}
