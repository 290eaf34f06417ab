//! `status.history`: a stored format that every later release must read.

use scaling_core::{History, NotReadyHold};
use serde::{Deserialize, Serialize};

use super::TargetRef;
use crate::status::JsonText;

/// Raise this, and keep reading the older forms, whenever the serialized [`History`] changes.
const VERSION: u32 = 1;

/// A scaler's history as its status holds it. One that cannot be read is carried along untouched.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct StoredHistory(Form);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Form {
    Readable {
        version: Version,
        target: String,
        memory: History,
        /// Kept outside `memory`, because older releases ignore unknown fields here but refuse them
        /// there.
        #[serde(rename = "notReady", default, skip_serializing_if = "Vec::is_empty")]
        not_ready: Vec<NotReadyHold>,
    },
    Unreadable(JsonText),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
struct Version;

/// What a stored history says about a target.
#[derive(Clone, Debug, PartialEq)]
pub enum Recalled {
    /// There is no history, or it is of another target.
    Nothing,
    /// The history is damaged, or from a newer release.
    Lost,
    /// The target's history.
    History(History),
}

impl StoredHistory {
    /// The history of `target`, in the current format.
    pub fn new(target: &TargetRef, memory: History) -> Self {
        let not_ready = memory.not_ready_holds();
        let memory = memory.with_not_ready_holds(Vec::new());
        Self(Form::Readable { version: Version, target: target.identity(), memory, not_ready })
    }

    /// False if the history is damaged, or from a newer release.
    pub fn is_readable(&self) -> bool {
        matches!(self.0, Form::Readable { .. })
    }

    /// What this says about `wanted`.
    pub fn recall(&self, wanted: &TargetRef) -> Recalled {
        match &self.0 {
            Form::Readable { target, memory, not_ready, .. } if *target == wanted.identity() => {
                Recalled::History(memory.clone().with_not_ready_holds(not_ready.clone()))
            }
            Form::Readable { .. } => Recalled::Nothing,
            Form::Unreadable(_) => Recalled::Lost,
        }
    }
}

impl TryFrom<u32> for Version {
    type Error = &'static str;

    fn try_from(version: u32) -> Result<Self, Self::Error> {
        if version == VERSION { Ok(Self) } else { Err("unknown version") }
    }
}

impl From<Version> for u32 {
    fn from(_: Version) -> Self {
        VERSION
    }
}
