//! The `Ready` condition, and which of its changes to announce.

use std::{fmt::Display, time::Duration};

use proportional_scaler_api::{Condition, InvalidSpec, Readiness};
use tokio::time::Instant;

pub(crate) const READY: &str = "Ready";

/// An object that flaps gets this many warnings at once, and then one in each interval.
const WARNING_BURST: u32 = 10;
const WARNING_INTERVAL: Duration = Duration::from_secs(300);

/// A reason and its message. The message says what follows, or what to do.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Ready {
    pub(crate) reason: Readiness,
    pub(crate) message: String,
}

#[derive(Debug, PartialEq)]
pub(super) enum ReadyChange {
    Warning(Ready),
    Recovered(Readiness),
}

#[derive(Default)]
pub(super) struct ReadyChanges {
    /// When the budget for warnings will be full again.
    refilled_at: Option<Instant>,
    has_warned: bool,
}

impl Ready {
    pub(crate) fn new(reason: Readiness, message: impl Into<String>) -> Self {
        Self { reason, message: message.into() }
    }

    pub(crate) fn invalid(error: &InvalidSpec) -> Self {
        Self::new(Readiness::InvalidSpec, error.to_string())
    }

    pub(crate) fn reconciled(target: &impl Display) -> Self {
        Self::new(Readiness::Reconciled, format!("{target} follows the cluster"))
    }

    pub(crate) fn suspended(target: &impl Display) -> Self {
        Self::new(
            Readiness::Suspended,
            format!("spec.suspend is true, so {target} is left as it is"),
        )
    }

    /// `field` is the one that names the target.
    pub(crate) fn not_found(target: &impl Display, field: &str) -> Self {
        let message = format!(
            "{target} does not exist in this namespace; create it, correct {field}, or delete this \
             object (with the chart, remove its entry from the values)"
        );
        Self::new(Readiness::TargetNotFound, message)
    }

    pub(crate) fn unreadable_node(node: &str, resource: &str) -> Self {
        let message = format!(
            "node {node} reports an allocatable {resource} that is out of range, so nothing scales \
             down; fix the node or exclude it with spec.nodes"
        );
        Self::new(Readiness::NodesUnavailable, message)
    }

    fn deserves_warning(&self) -> bool {
        !self.reason.is_ready()
            || matches!(self.reason, Readiness::PodsUnavailable | Readiness::FloorIgnored)
    }
}

impl ReadyChanges {
    /// What to announce as `ready` replaces the `previous` conditions, if anything.
    pub(super) fn note(
        &mut self,
        previous: &[Condition],
        ready: &Ready,
        now: Instant,
    ) -> Option<ReadyChange> {
        if previous.iter().any(|it| it.type_ == READY && it.reason == ready.reason.as_str()) {
            return None;
        }
        if !ready.deserves_warning() {
            let has_warned = std::mem::take(&mut self.has_warned);
            return has_warned.then_some(ReadyChange::Recovered(ready.reason));
        }
        let refilled_at = self.refilled_at.map_or(now, |at| at.max(now)) + WARNING_INTERVAL;
        (refilled_at <= now + WARNING_INTERVAL * WARNING_BURST).then(|| {
            (self.refilled_at, self.has_warned) = (Some(refilled_at), true);
            ReadyChange::Warning(ready.clone())
        })
    }
}
