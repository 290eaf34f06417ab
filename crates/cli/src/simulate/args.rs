//! The flags of `simulate`.

use std::path::PathBuf;

use anyhow::{bail, ensure};
use jiff::Timestamp;
use scaling_core::{Dimension, MAX_REPLICAS};

use super::setting::Choices;
use crate::{
    autoscaler::Autoscaler,
    manifest,
    output::Format,
    trace::{self, Column, Layout, Measure},
};

/// How many names a message lists.
const LISTED_NAMES: usize = 20;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  proportional-scaler simulate -f examples/damped.yaml --trace examples/traces/synthetic-churn.csv
  proportional-scaler simulate -f scaler.yaml --trace week.json --sweep window=0,5m,30m")]
pub(crate) struct Args {
    /// The manifest that holds the scaler or resizer; - is standard input
    #[arg(short, long = "filename", value_name = "FILE")]
    pub(super) file: PathBuf,
    /// The one to replay, if the manifest has several; KIND is scaler or resizer
    #[arg(long, value_name = "[KIND:][NAMESPACE/]NAME")]
    pub(super) name: Option<String>,
    /// CSV with the columns time, nodes and cores, or a Prometheus range query's JSON; - is standard input. A
    /// resizer is also compared with the columns memory-used and cpu-used, if they are there
    #[arg(long, value_name = "FILE")]
    pub(super) trace: PathBuf,
    /// A scaler's replica count at the start [default: the recommendation for the first row]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=i64::from(MAX_REPLICAS)))]
    pub(super) replicas: Option<u32>,
    /// How many zones the nodes are in, for spec.zones [default: the column zones]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub(super) zones: Option<u32>,
    /// The container whose usage the trace holds, if the resizer has several [default: the first by name]
    #[arg(long, value_name = "NAME")]
    pub(super) container: Option<String>,
    #[command(flatten)]
    pub(super) columns: trace::Flags,
    /// Move the trace so that it begins at this instant, such as 2027-03-01T09:00:00+09:00
    #[arg(long, value_name = "TIME")]
    pub(super) start: Option<Timestamp>,
    /// Compare values of window or tolerance (a scaler's, for scaling down), or of headroom or
    /// shrinkAfter (a resizer's), as in window=0,5m,30m; may be repeated
    #[arg(long, value_name = "SETTING=VALUES", value_parser = Choices::parse, conflicts_with = "svg")]
    pub(super) sweep: Vec<Choices>,
    /// Also draw the chart into this file
    #[arg(long, value_name = "FILE")]
    pub(super) svg: Option<PathBuf>,
    /// The format of standard output
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    pub(super) output: Format,
}

impl Args {
    /// The one that `--name` asks for, or the only one.
    pub(super) fn choose(&self, mut all: Vec<Autoscaler>) -> anyhow::Result<Autoscaler> {
        let is_mixed = all.iter().any(|each| each.spec.noun() != all[0].spec.noun());
        let with_kind = |each: &Autoscaler, name: &str| format!("{}:{name}", each.spec.noun());
        let mut names: Vec<_> = (all.iter().take(LISTED_NAMES))
            .map(
                |each| if is_mixed { with_kind(each, &each.to_string()) } else { each.to_string() },
            )
            .collect();
        names.extend((all.len() > LISTED_NAMES).then(|| "...".into()));
        let (names, source) = (names.join(", "), manifest::source_name(&self.file));
        let noun = all.first().filter(|_| !is_mixed).map_or("object", |each| each.spec.noun());

        if let Some(wanted) = &self.name {
            all.retain(|each| {
                let names = [each.name.clone(), each.to_string()];
                names.iter().any(|name| name == wanted || with_kind(each, name) == *wanted)
            });
        }
        match (all.pop(), &self.name) {
            (Some(chosen), _) if all.is_empty() => Ok(chosen),
            (None, Some(name)) => bail!("{source} has no {noun} called {name:?}, only {names}"),
            _ => bail!("{source} has several {noun}s; choose one of {names} with --name"),
        }
    }

    /// The columns that the spec needs. Nodes are read if they are there, for the chart.
    pub(super) fn layout(&self, autoscaler: &Autoscaler) -> anyhow::Result<Layout> {
        let Autoscaler { name, namespace, spec } = autoscaler;
        let dimensions = spec.dimensions();
        for input in spec.inputs() {
            ensure!(
                !dimensions.contains(&Dimension::Resource(input.name.clone())),
                "an input and a resource are both called {}, and so would their columns be; rename \
                 the input",
                input.name,
            );
        }

        // The nodes column is optional if the formula reads cores, which also show whether any node
        // counts, or if it reads only inputs.
        let can_spare_nodes = !spec.depends_on_nodes()
            && (dimensions.contains(&Dimension::Cores)
                || !dimensions.is_empty() && dimensions.iter().all(|d| d.input().is_some()));
        let column = |measure| self.columns.column(measure);
        let mut columns = vec![column(Measure::Nodes).optional_if(can_spare_nodes)];
        let others = dimensions.into_iter().filter(|dimension| *dimension != Dimension::Nodes);
        columns.extend(others.map(|dimension| column(dimension.into())));
        if spec.depends_on_zones() && self.zones.is_none() {
            columns.push(column(Measure::Zones));
        }
        if spec.scaler().is_none() {
            let usage = [Measure::MemoryUsed, Measure::CpuUsed].map(column);
            let is_free =
                |usage: &Column| spec.inputs().iter().all(|input| input.name != usage.name);
            columns.extend(usage.into_iter().filter(is_free).map(|usage| usage.optional_if(true)));
        }
        Ok(self.columns.layout(columns, namespace.as_deref(), name))
    }
}
