//! The metrics of each scaler.

use std::sync::Arc;

use proportional_scaler_api::scaler::Status;
use scaling_core::Write;

use crate::{
    report::{Series, emit_conditions},
    telemetry::{Family, Table},
};

#[derive(Clone, Default)]
pub(crate) struct Counters {
    raises: u64,
    cuts: u64,
    restores: u64,
}

const FAMILIES: &[Family<Series<Status, Counters>>] = &[
    ("desired_replicas", "The count that the target should hold now.", |it, emit| {
        emit(&[], it.status.desired_replicas.map(f64::from));
    }),
    ("current_replicas", "The count that the target holds.", |it, emit| {
        emit(&[], it.status.current_replicas.map(f64::from));
    }),
    ("available_replicas", "The target's pods that are available.", |it, emit| {
        emit(&[], it.status.available_replicas.map(f64::from));
    }),
    ("recommended_replicas", "The count before damping, and without any pin.", |it, emit| {
        emit(&[], it.status.unpinned_replicas.or(it.status.recommended_replicas).map(f64::from));
    }),
    ("nodes", "The nodes that count for the scaler.", |it, emit| {
        emit(&[], it.status.nodes.map(|nodes| nodes as f64));
    }),
    ("cores", "The cores of the nodes that count.", |it, emit| {
        emit(&[], it.status.cores.map(|cores| cores as f64));
    }),
    ("input", "The objects that an input counts.", |it, emit| {
        for (name, &count) in &it.status.inputs {
            emit(&[("input", name)], Some(count as f64));
        }
    }),
    ("condition", "1 for each condition that the scaler has now.", |it, emit| {
        emit_conditions(&it.status.conditions, emit);
    }),
    ("scale_operations_total", "Changes made to the target's count.", |it, emit| {
        emit(&[("direction", "up")], Some(it.counters.raises as f64));
        emit(&[("direction", "down")], Some(it.counters.cuts as f64));
    }),
    ("restores_total", "Cuts by another writer that were undone.", |it, emit| {
        emit(&[], Some(it.counters.restores as f64));
    }),
];

pub(super) fn table() -> Arc<Table<Series<Status, Counters>>> {
    // A plain `namespace` would clash with the one that Prometheus gives our pod.
    Table::new(["scaler_namespace", "scaler"], FAMILIES)
}

impl Counters {
    pub(super) fn count(&mut self, write: Write) {
        *(if write.to() > write.from() { &mut self.raises } else { &mut self.cuts }) += 1;
        self.restores += u64::from(write.restores());
    }
}
