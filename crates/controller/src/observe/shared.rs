//! Watches that start with their first user, and stop soon after their last.

use std::{collections::HashMap, hash::Hash, sync::Arc, time::Duration};

use parking_lot::{Mutex, MutexGuard};
use tokio::{sync::watch, time::sleep};

use crate::tasks::Spawner;

/// The running watches by key. Each keeps an `S` up to date.
pub(super) struct SharedWatches<K, S> {
    running: Arc<Mutex<HashMap<K, Running<S>>>>,
    spawner: Spawner,
    linger: Duration,
}

struct Running<S> {
    state: Arc<Mutex<S>>,
    /// Nothing is ever sent. Its receivers are the users.
    users: watch::Sender<()>,
}

/// Keeps a watch running.
pub(super) struct Share<S> {
    state: Arc<Mutex<S>>,
    _user: watch::Receiver<()>,
}

impl<K: Clone + Eq + Hash + Send + 'static, S: Send + 'static> SharedWatches<K, S> {
    pub(super) fn new(spawner: Spawner, linger: Duration) -> Self {
        Self { running: Arc::default(), spawner, linger }
    }

    /// Calls `initial` and `follow` only if the watch is not running yet.
    pub(super) fn share<F: Future<Output = ()> + Send + 'static>(
        &self,
        key: &K,
        initial: impl FnOnce() -> S,
        follow: impl FnOnce(Arc<Mutex<S>>) -> F,
    ) -> Share<S> {
        let mut running = self.running.lock();
        let Running { state, users } = running.entry(key.clone()).or_insert_with(|| {
            let (state, users) = (Arc::new(Mutex::new(initial())), watch::Sender::new(()));
            // Unboxed, the task would have room for it twice: as it is captured, and as it is polled.
            let watch = Box::pin(follow(state.clone()));
            let unused = self.until_unused(key.clone(), &users);
            self.spawner.spawn(async {
                tokio::select! {
                    () = watch => {}
                    () = unused => {}
                }
            });
            Running { state, users }
        });
        Share { state: state.clone(), _user: users.subscribe() }
    }

    fn until_unused(
        &self,
        key: K,
        users: &watch::Sender<()>,
    ) -> impl Future<Output = ()> + use<K, S> {
        let (running, users, linger) = (self.running.clone(), users.clone(), self.linger);
        async move {
            loop {
                users.closed().await;
                sleep(linger).await;
                let mut running = running.lock();
                if users.is_closed() {
                    running.remove(&key);
                    return;
                }
            }
        }
    }
}

impl<S> Share<S> {
    pub(super) fn lock(&self) -> MutexGuard<'_, S> {
        self.state.lock()
    }
}
