//! The room in each namespace's quotas that resizes under way are about to take.
//!
//! Resizers follow the same nodes, so they grow together. Each alone might fit where both do not.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use scaling_core::resize::Growth;

/// The sum for each namespace that has any.
#[derive(Clone, Default)]
pub(crate) struct Reservations(Arc<Mutex<HashMap<String, Growth>>>);

/// One resizer's part. It lasts until it is dropped.
pub(crate) struct Reservation {
    all: Reservations,
    namespace: String,
    own: Mutex<Growth>,
}

impl Reservations {
    pub(crate) fn join(&self, namespace: &str) -> Reservation {
        Reservation { all: self.clone(), namespace: namespace.into(), own: Mutex::default() }
    }
}

impl Reservation {
    pub(crate) fn of_others(&self) -> Growth {
        let mut sum = self.all.0.lock().get(&self.namespace).cloned().unwrap_or_default();
        sum.replace(&self.own.lock(), &Growth::default());
        sum
    }

    pub(crate) fn set(&self, growth: Growth) {
        let (mut all, mut own) = (self.all.0.lock(), self.own.lock());
        let mut sum = all.remove(&self.namespace).unwrap_or_default();
        sum.replace(&own, &growth);
        all.extend((!sum.is_empty()).then(|| (self.namespace.clone(), sum)));
        *own = growth;
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.set(Growth::default());
    }
}

#[cfg(test)]
mod tests {
    use scaling_core::resize::Measure;

    use super::*;

    #[test]
    fn each_sees_what_the_others_of_its_namespace_reserve_while_they_last() {
        let pods = |count: &str| Growth::from_iter([(Measure::Pods, count.parse().unwrap())]);
        let all = Reservations::default();
        let [first, second, third, stranger] = ["a", "a", "a", "b"].map(|it| all.join(it));
        for (reservation, count) in [(&first, "9"), (&first, "1"), (&second, "2"), (&third, "4")] {
            reservation.set(pods(count));
        }
        assert_eq!((third.of_others(), stranger.of_others()), (pods("3"), pods("0")));
        drop(first);
        assert_eq!(third.of_others(), pods("2"));
        drop((second, third));
        assert!(all.0.lock().is_empty());
    }
}
