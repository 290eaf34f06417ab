//! The metrics of each resizer.

use std::sync::Arc;

use proportional_scaler_api::resizer::Status;
use scaling_core::{
    Direction,
    resize::{Values, Write},
};

use crate::{
    report::{Series, emit_conditions},
    telemetry::{Emit, Family, Table},
};

#[derive(Clone, Default)]
pub(crate) struct Counters {
    growths: u64,
    shrinks: u64,
    restores: u64,
    rollouts: u64,
    oom_kills: u64,
}

const FAMILIES: &[Family<Series<Status, Counters>>] = &[
    ("resizer_current", "The value in force, in cores or bytes.", |it, emit| {
        emit_values(it.status.current.as_ref(), emit);
    }),
    ("resizer_needed", "The value for the cluster as it is, in cores or bytes.", |it, emit| {
        emit_values(it.status.needed.as_ref(), emit);
    }),
    ("resizer_recommended", "The value with headroom, in cores or bytes.", |it, emit| {
        emit_values(it.status.recommended.as_ref(), emit);
    }),
    ("resizer_condition", "1 for each condition that the resizer has now.", |it, emit| {
        emit_conditions(&it.status.conditions, emit);
    }),
    ("resizer_resizes_total", "Changes of the size, in place or by a rollout.", |it, emit| {
        emit(&[("direction", "up")], Some(it.counters.growths as f64));
        emit(&[("direction", "down")], Some(it.counters.shrinks as f64));
    }),
    ("resizer_restores_total", "Cuts by another writer that were undone.", |it, emit| {
        emit(&[], Some(it.counters.restores as f64));
    }),
    ("resizer_rollouts_total", "Writes of the pod template, which restart pods.", |it, emit| {
        emit(&[], Some(it.counters.rollouts as f64));
    }),
    ("resizer_oom_kills_total", "OOM kills at a managed memory limit.", |it, emit| {
        emit(&[], Some(it.counters.oom_kills as f64));
    }),
    ("resizer_pods", "The target's pods.", |it, emit| {
        emit(&[], it.status.pods.map(|pods| pods.total as f64));
    }),
    ("resizer_resized_pods", "The target's pods that have the size in force.", |it, emit| {
        emit(&[], it.status.pods.map(|pods| pods.resized as f64));
    }),
];

pub(super) fn table() -> Arc<Table<Series<Status, Counters>>> {
    Table::new(["resizer_namespace", "resizer"], FAMILIES)
}

impl Counters {
    pub(super) fn count(&mut self, write: &Write) {
        self.restores += u64::from(write.restores());
        self.rollouts += u64::from(write.restarts_pods());
        match write.direction() {
            _ if write.hands_over().is_some() => {}
            Direction::Up => self.growths += 1,
            Direction::Down => self.shrinks += 1,
        }
    }

    pub(super) fn count_oom_kill(&mut self) {
        self.oom_kills += 1;
    }
}

fn emit_values(values: Option<&Values>, emit: Emit<'_>) {
    for (key, amount) in values.into_iter().flat_map(|values| values.iter()) {
        let (field, resource) = (key.field.as_str(), key.resource.as_str());
        let labels = [("container", &*key.container), ("field", field), ("resource", resource)];
        emit(&labels, Some(amount.as_f64()));
    }
}
