//! When a watch was last shown to be current, and who waits for the next time.

use std::{mem, sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::{sync::watch, time::Instant};

use crate::trigger::{Subscribers, Trigger};

/// For how long one confirmation serves every cut that comes due.
pub(super) const VALIDITY: Duration = Duration::from_secs(5);

/// A quiet watch looks the same as one on a server that has lost etcd. So whoever is about to lower
/// something asks for the watch to be compared with etcd first.
#[derive(Default)]
pub(crate) struct Confirmation {
    confirmed_at: Mutex<Option<Instant>>,
    is_wanted: watch::Sender<bool>,
    waiting: Mutex<Subscribers>,
}

impl Confirmation {
    /// Whether each has been granted recently. If not, they are asked for, and `trigger` fires as they
    /// come. A watch whose confirmation cannot be had turns stale instead.
    pub(crate) fn require_all(all: &[Arc<Self>], now: Instant, trigger: &Trigger) -> bool {
        if all.iter().all(|it| it.is_valid_at(now)) {
            return true;
        }
        // Those about to expire too, or on a slow server they would take turns at being valid.
        for confirmation in all.iter().filter(|it| !it.is_valid_at(now + VALIDITY / 2)) {
            confirmation.waiting.lock().add(trigger);
            confirmation.ask();
        }
        false
    }

    fn is_valid_at(&self, instant: Instant) -> bool {
        self.confirmed_at.lock().is_some_and(|at| instant < at + VALIDITY)
    }

    pub(super) fn ask(&self) {
        self.is_wanted.send_replace(true);
    }

    pub(super) async fn wanted(&self) {
        _ = self.is_wanted.subscribe().wait_for(|&is_wanted| is_wanted).await;
    }

    pub(super) fn grant(&self, at: Instant) {
        *self.confirmed_at.lock() = Some(at);
        self.is_wanted.send_replace(false);
        let waiting = mem::take(&mut *self.waiting.lock());
        waiting.fire();
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    fn is_wanted(confirmation: &Confirmation) -> bool {
        confirmation.wanted().now_or_never().is_some()
    }

    #[test]
    fn one_confirmation_serves_all_who_wait_and_then_lasts_five_seconds() {
        let (nodes, start) = (Arc::<Confirmation>::default(), Instant::now());
        let users = [(); 2].map(|()| Trigger::watched());
        let require = |user: usize, now| {
            Confirmation::require_all(std::slice::from_ref(&nodes), now, &users[user].0)
        };
        assert!(!is_wanted(&nodes));
        assert!(!require(0, start) && !require(1, start) && is_wanted(&nodes));

        nodes.grant(start);
        assert!(users.iter().all(|(_, has_fired)| has_fired()));
        assert!(require(0, start + Duration::from_millis(4999)) && !is_wanted(&nodes));
        assert!(!require(0, start + Duration::from_secs(5)) && is_wanted(&nodes));
    }

    #[test]
    fn one_that_would_expire_during_the_wait_for_another_is_asked_for_too() {
        let (all, start) = (<[Arc<Confirmation>; 3]>::default(), Instant::now());
        let [old, fresh, _missing] = &all;
        let now = start + Duration::from_secs(3);
        old.grant(start);
        fresh.grant(now);
        assert!(!Confirmation::require_all(&all, now, &Trigger::watched().0));
        assert_eq!(all.each_ref().map(|it| is_wanted(it)), [true, false, true]);
    }
}
