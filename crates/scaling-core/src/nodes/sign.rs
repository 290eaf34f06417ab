//! Adding a node to a total, or taking it out again.

use std::{borrow::Borrow, collections::BTreeMap};

use crate::Quantity;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sign {
    Add,
    Subtract,
}

impl Sign {
    pub(super) fn step(self, counter: &mut u64) {
        *counter = counter.saturating_add_signed(if self == Self::Add { 1 } else { -1 });
    }

    pub(super) fn sum(self, sum: &mut Quantity, amount: Quantity) {
        *sum = if self == Self::Add { sum.plus(amount) } else { sum.minus(amount) };
    }

    /// Steps the counter of `key`. One that reaches zero is removed.
    pub(super) fn step_key<K>(self, counters: &mut BTreeMap<K::Owned, u64>, key: &K)
    where
        K: ToOwned<Owned: Ord + Borrow<K>> + Ord + ?Sized,
    {
        match counters.get_mut(key) {
            Some(1) if self == Self::Subtract => _ = counters.remove(key),
            Some(counter) => self.step(counter),
            None if self == Self::Add => _ = counters.insert(key.to_owned(), 1),
            None => {}
        }
    }
}
