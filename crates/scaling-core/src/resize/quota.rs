//! A namespace's limits on what its pods take together.

use std::fmt::{self, Display, Formatter};

use super::{Field, Resource};
use crate::{Quantity, Selector};

/// A ResourceQuota, as far as it concerns pods.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Quota {
    /// The object's name.
    pub name: String,
    /// The pods that it applies to. Each key is the name of a scope.
    pub scopes: Selector,
    /// What it limits.
    pub allowances: Vec<Allowance>,
}

/// One line of a quota.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allowance {
    /// What is limited.
    pub measure: Measure,
    /// How much the pods may have together.
    pub hard: Quantity,
    /// How much they have.
    pub used: Quantity,
}

/// What a quota adds up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// The number of pods.
    Pods,
    /// Their requests or limits.
    Amount(Field, Resource),
}

impl Display for Measure {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pods => f.write_str("pods"),
            Self::Amount(field, resource) => write!(f, "{}.{}", field.as_str(), resource.as_str()),
        }
    }
}
