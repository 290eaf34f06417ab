//! What an object's metrics are read from.

use std::sync::Arc;

use proportional_scaler_api::Condition;

use crate::telemetry::Emit;

/// The last status reported, and the counters of one kind.
#[derive(Clone)]
pub(crate) struct Series<S, C> {
    pub(crate) status: Arc<S>,
    pub(crate) counters: C,
}

/// The samples of a kind's `condition` metric.
pub(crate) fn emit_conditions(conditions: &[Condition], emit: Emit<'_>) {
    for it in conditions {
        emit(&[("type", &it.type_), ("status", &it.status), ("reason", &it.reason)], Some(1.0));
    }
}
