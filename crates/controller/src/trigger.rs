//! Asking for another look when something has changed.

use std::{
    sync::{Arc, Weak},
    task::{Wake, Waker},
};

use tokio::sync::Notify;

/// Has one object reconciled, or wakes one task. Its subscriptions end with its last clone.
#[derive(Clone)]
pub(crate) struct Trigger(Arc<Action>);

/// Fires a trigger without keeping its subscriptions alive.
#[derive(Clone)]
pub(crate) struct WeakTrigger(Weak<Action>);

#[derive(Default)]
pub(crate) struct Subscribers(Vec<WeakTrigger>);

struct Action(Box<dyn Fn() + Send + Sync>);

impl Trigger {
    pub(crate) fn new(action: impl Fn() + Send + Sync + 'static) -> Self {
        Self(Arc::new(Action(Box::new(action))))
    }

    /// For a task, which waits on the `Notify`.
    pub(crate) fn notifying() -> (Self, Arc<Notify>) {
        let fired = Arc::new(Notify::new());
        let notify = fired.clone();
        (Self::new(move || notify.notify_one()), fired)
    }

    pub(crate) fn fire(&self) {
        self.0.0();
    }

    /// A future that is polled with this fires the trigger once it is ready.
    pub(crate) fn waker(&self) -> Waker {
        self.0.clone().into()
    }

    pub(crate) fn downgrade(&self) -> WeakTrigger {
        WeakTrigger(Arc::downgrade(&self.0))
    }
}

impl Wake for Action {
    fn wake(self: Arc<Self>) {
        self.0();
    }
}

impl WeakTrigger {
    pub(crate) fn fire(&self) {
        self.0.upgrade().inspect(|action| action.0());
    }

    pub(crate) fn is_alive(&self) -> bool {
        self.0.strong_count() > 0
    }
}

impl Subscribers {
    pub(crate) fn add(&mut self, trigger: &Trigger) {
        if self.0.len() == self.0.capacity() {
            self.count();
        }
        self.0.push(trigger.downgrade());
    }

    pub(crate) fn fire(&self) {
        self.0.iter().for_each(WeakTrigger::fire);
    }

    /// Forgets those that are gone.
    pub(crate) fn count(&mut self) -> usize {
        self.0.retain(WeakTrigger::is_alive);
        self.0.len()
    }
}

#[cfg(test)]
impl Trigger {
    /// With a way to ask whether it has fired since the last time of asking.
    pub(crate) fn watched() -> (Self, impl Fn() -> bool) {
        let (trigger, fired) = Self::notifying();
        (trigger, move || futures::FutureExt::now_or_never(fired.notified()).is_some())
    }
}
