//! The right to write.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::time::Instant;

/// One term as the leader. Once it is over, winning the Lease again starts a new one.
#[derive(Clone)]
pub(crate) struct Leadership(Arc<Mutex<Option<Instant>>>);

impl Leadership {
    pub(crate) fn endless() -> Self {
        Self(Arc::default())
    }

    pub(super) fn until(expiry: Instant) -> Self {
        Self(Arc::new(Mutex::new(Some(expiry))))
    }

    pub(super) fn extend_to(&self, expiry: Instant) {
        *self.0.lock() = Some(expiry);
    }

    pub(super) fn end(&self) {
        self.extend_to(Instant::now());
    }

    /// Ask at the moment of writing: the process may have been frozen since any earlier check.
    pub(crate) fn is_over(&self) -> bool {
        self.0.lock().is_some_and(|expiry| expiry <= Instant::now())
    }
}
