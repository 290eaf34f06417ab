//! A change of requests and limits.

use super::Values;
use crate::Direction;

/// A change to make to the pod template. Once it is made, [record](super::History::record) it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Write {
    pub(super) values: Values,
    pub(super) direction: Direction,
    pub(super) ends_surplus: bool,
}

impl Write {
    /// The values that change, and no others.
    pub fn values(&self) -> &Values {
        &self.values
    }

    /// Up if any value is raised, or set for the first time.
    pub fn direction(&self) -> Direction {
        self.direction
    }
}
