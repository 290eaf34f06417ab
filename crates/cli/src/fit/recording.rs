//! What was measured in one cluster.

use std::{collections::HashMap, path::Path};

use jiff::SignedDuration;
use scaling_core::{
    Dimension,
    fit::{Reading, Usage},
    resize::Resource,
};

use crate::{
    manifest, output,
    trace::{self, Layout, Measure, Trace},
};

/// The input that counts the cluster's pods.
pub(super) const PODS: &str = "pods";

pub(super) struct Recording {
    /// The file or the server that it came from.
    pub(super) source: String,
    /// Each in order of time.
    pub(super) readings: HashMap<Measure, Vec<Reading>>,
}

impl Recording {
    pub(super) fn of_trace(path: &Path, layout: &Layout) -> anyhow::Result<Self> {
        let (trace, source) = (Trace::open(path, layout)?, manifest::source_name(path));
        trace.notes.iter().for_each(|note| output::warn(format_args!("{source}: {note}")));
        let readings =
            layout.columns.iter().map(|c| (c.measure.clone(), trace.readings(&c.measure)));
        Ok(Self { source, readings: readings.collect() })
    }

    /// `None` if the resource was not measured.
    pub(super) fn usage(&self, resource: Resource) -> Option<Usage> {
        let (used, oom_kills) = match resource {
            Resource::Cpu => (self.of(&Measure::CpuUsed), Vec::new()),
            _ => (self.of(&Measure::MemoryUsed), self.oom_kills()),
        };
        let sizes = dimensions().map(|each| (each.clone(), self.of(&each.into()).to_vec())).into();
        (!used.is_empty()).then(|| Usage { sizes, used: used.into(), oom_kills })
    }

    /// A scrape seldom sees the peak that ends in a kill, but the limit is known to have been reached.
    pub(super) fn oom_kills(&self) -> Vec<Reading> {
        let kills = self.of(&Measure::OomKills).iter().filter(|kills| kills.amount > 0.0);
        let with_memory = kills.map(|&Reading { at, .. }| {
            let amount = |measure| Reading::amount_at(self.of(measure), at).unwrap_or(0.0);
            Reading { at, amount: amount(&Measure::MemoryUsed).max(amount(&Measure::MemoryLimit)) }
        });
        with_memory.collect()
    }

    pub(super) fn has_memory_limit(&self) -> bool {
        self.of(&Measure::MemoryLimit).last().is_some_and(|limit| limit.amount > 0.0)
    }

    /// From the first reading of usage to the last.
    pub(super) fn span(&self) -> SignedDuration {
        let span = |measure| {
            Some(self.of(measure).last()?.at.duration_since(self.of(measure).first()?.at))
        };
        span(&Measure::MemoryUsed).max(span(&Measure::CpuUsed)).unwrap_or_default()
    }

    pub(super) fn of(&self, measure: &Measure) -> &[Reading] {
        self.readings.get(measure).map_or(&[], Vec::as_slice)
    }
}

pub(super) fn layout(flags: &trace::Flags, namespace: Option<&str>, name: &str) -> Layout {
    let of_workload =
        [Measure::MemoryUsed, Measure::CpuUsed, Measure::MemoryLimit, Measure::OomKills];
    let measures = dimensions().map(Measure::from).into_iter().chain(of_workload);
    let columns = measures.map(|measure| flags.column(measure).optional_if(true));
    Layout { needs_usage: true, ..flags.layout(columns.collect(), namespace, name) }
}

/// In order of preference. Pods come last, as counting them takes a watch and a permission.
fn dimensions() -> [Dimension; 3] {
    [Dimension::Nodes, Dimension::Cores, Dimension::Input(PODS.into())]
}

/// To the nearest of its largest unit, as `14 days`.
pub(super) fn roughly(span: SignedDuration) -> String {
    let units = [(86_400.0, "days"), (3600.0, "hours"), (60.0, "minutes")];
    let unit = units.into_iter().find(|(seconds, _)| span.as_secs_f64() >= 2.0 * seconds);
    let (seconds, name) = unit.unwrap_or((1.0, "seconds"));
    format!("{:.0} {name}", span.as_secs_f64() / seconds)
}
