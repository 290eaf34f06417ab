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
}

const FAMILIES: &[Family<Series<Status, Counters>>] = &[
    ("resizer_current", "The value that a new pod gets, in cores or bytes.", |it, emit| {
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
    ("resizer_resizes_total", "Changes made to the pod template.", |it, emit| {
        emit(&[("direction", "up")], Some(it.counters.growths as f64));
        emit(&[("direction", "down")], Some(it.counters.shrinks as f64));
    }),
    ("resizer_restores_total", "Cuts by another writer that were undone.", |it, emit| {
        emit(&[], Some(it.counters.restores as f64));
    }),
];

pub(super) fn table() -> Arc<Table<Series<Status, Counters>>> {
    Table::new(["resizer_namespace", "resizer"], FAMILIES)
}

impl Counters {
    pub(super) fn count(&mut self, write: &Write) {
        self.restores += u64::from(write.restores());
        match write.direction() {
            Direction::Up => self.growths += 1,
            Direction::Down => self.shrinks += 1,
        }
    }
}

fn emit_values(values: Option<&Values>, emit: Emit<'_>) {
    for (key, amount) in values.into_iter().flat_map(|values| values.iter()) {
        let (field, resource) = (key.field.as_str(), key.resource.as_str());
        let labels = [("container", &*key.container), ("field", field), ("resource", resource)];
        emit(&labels, Some(amount.as_f64()));
    }
}
