//! A resizer's `status.history`: a stored format that every later release must read.

use scaling_core::resize::History;
use serde::{Deserialize, Serialize};

use super::TargetRef;
use crate::status::JsonText;

/// It stays as it is while new state goes beside `memory`, so that a rollback still reads the timers.
const VERSION: u32 = 1;

/// A resizer's history as its status holds it. Any JSON deserializes, so that a damaged history does not
/// make the rest of the status unreadable.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct StoredHistory(JsonText);

#[derive(Serialize, Deserialize)]
struct Envelope<H> {
    version: u32,
    target: String,
    #[serde(flatten)]
    history: H,
}

impl StoredHistory {
    /// The history of `target`, in the current format.
    pub fn new(target: &TargetRef, history: &History) -> Self {
        Self(JsonText::of(&Envelope { version: VERSION, target: target.identity(), history }))
    }

    /// `None` if the history is of another target, damaged, or from a newer release. Going on
    /// without it is safe: what is too low grows at once, and the wait to shrink starts again.
    pub fn recall(&self, wanted: &TargetRef) -> Option<History> {
        let Envelope { version, target, history } = self.0.parse()?;
        (version == VERSION && target == wanted.identity()).then_some(history)
    }
}
