//! A namespace's limits on what its pods take together.

use std::collections::BTreeMap;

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
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Allowance {
    /// As the quota spells it.
    pub name: String,
    /// What is limited.
    pub measure: Measure,
    /// How much the pods may have together.
    pub hard: Quantity,
    /// How much they have.
    pub used: Quantity,
}

/// What a quota adds up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Measure {
    /// The number of pods.
    Pods,
    /// Their requests or limits.
    Amount(Field, Resource),
    /// Huge pages or an extended resource, which no resize changes.
    Other,
}

/// How much more of a namespace's quotas some resizes take, once they have reached every pod.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Growth(BTreeMap<Measure, Quantity>);

impl Quota {
    /// Whether it applies only to some pods.
    pub fn has_scopes(&self) -> bool {
        self.scopes != Selector::default()
    }
}

impl Growth {
    /// Whether it takes nothing.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Takes `old` out of this sum, and puts `new` in.
    pub fn replace(&mut self, old: &Self, new: &Self) {
        let measures = self.0.keys().chain(new.0.keys());
        let sums = measures.map(|&it| (it, self.of(it).minus(old.of(it)).plus(new.of(it))));
        *self = sums.collect();
    }

    pub(super) fn of(&self, measure: Measure) -> Quantity {
        self.0.get(&measure).copied().unwrap_or_default()
    }
}

impl FromIterator<(Measure, Quantity)> for Growth {
    fn from_iter<I: IntoIterator<Item = (Measure, Quantity)>>(amounts: I) -> Self {
        let mut growth = Self::default();
        growth.0.extend(amounts.into_iter().filter(|(_, amount)| *amount > Quantity::default()));
        growth
    }
}
