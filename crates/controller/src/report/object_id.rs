//! What never changes about a scaler or resizer.

use std::{fmt, sync::Arc};

use jiff::Timestamp;

/// It displays as `namespace/name`.
#[derive(Debug)]
pub(crate) struct ObjectId {
    pub(crate) noun: Noun,
    pub(crate) namespace: Arc<str>,
    pub(crate) name: String,
    pub(crate) uid: String,
    pub(crate) created: Timestamp,
}

/// What logs call an object.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Noun {
    Scaler,
    Resizer,
}

impl ObjectId {
    /// The values of the log fields `scaler` and `resizer`. One is set, and the other left out.
    pub(crate) fn log_fields(&self) -> [Option<impl tracing::Value>; 2] {
        [Noun::Scaler, Noun::Resizer]
            .map(|noun| (noun == self.noun).then(|| tracing::field::display(self)))
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}
