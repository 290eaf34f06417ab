//! A size given as bare numbers, and what must be assumed to answer from it.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, bail, ensure};
use scaling_core::{ClusterSize, Dimension, Selector};

use crate::{
    autoscaler::{Autoscaler, Spec},
    output,
};

/// How many names a message lists.
const LISTED_INPUTS: usize = 20;
/// A node's `pods` is how many it could run, which is easily taken for how many it does.
pub(super) const POD_SLOTS: &str = "resourcesPerReplica.pods counts the nodes' pod slots, not \
    pods; to count pods, add an entry of kind Pod to spec.inputs, and use inputsPerReplica";

#[derive(clap::Args)]
pub(super) struct BareSize {
    /// How many nodes count
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    nodes: Option<u32>,
    /// How many allocatable cores they have in all; a fraction is rounded up
    #[arg(long, value_name = "N", value_parser = whole_cores, allow_negative_numbers = true)]
    cores: Option<u32>,
    /// How many zones they are in, for spec.zones
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), allow_negative_numbers = true)]
    zones: Option<u32>,
    /// How many objects an entry of spec.inputs counts, as in pods=1200; may be repeated
    #[arg(long = "input", value_name = "NAME=N", value_parser = named_count)]
    inputs: Vec<(String, u32)>,
}

/// The size to answer for.
pub(super) struct Size {
    pub(super) cluster: ClusterSize,
    /// The nodes and cores to report: `None` where the user gave none.
    pub(super) nodes: Option<u64>,
    pub(super) cores: Option<u64>,
    /// Whether it is that of real nodes.
    pub(super) is_counted: bool,
    pub(super) notes: Vec<String>,
}

impl BareSize {
    /// Whether no size was given, so that tables are shown. `--zones` does not count, as it applies to
    /// the tables too.
    pub(super) fn is_absent(&self) -> bool {
        self.nodes.is_none() && self.cores.is_none() && self.inputs.is_empty()
    }

    /// Refuses or warns of a flag that would have no effect.
    pub(super) fn check(&self, autoscalers: &[Autoscaler]) -> anyhow::Result<()> {
        let mut specs = autoscalers.iter().map(|each| &each.spec);
        let known: BTreeSet<_> = specs.clone().flat_map(Spec::inputs).map(|i| &*i.name).collect();
        for (index, (name, _)) in self.inputs.iter().enumerate() {
            let is_repeat = self.inputs[..index].iter().any(|(earlier, _)| earlier == name);
            ensure!(!is_repeat, "--input has {name} twice; keep one");
            if !known.contains(name.as_str()) {
                let names = Vec::from_iter(known.into_iter().take(LISTED_INPUTS)).join(", ");
                let only = if names.is_empty() { names } else { format!(", only {names}") };
                bail!("--input {name}: no entry of spec.inputs has that name{only}");
            }
        }
        if self.zones.is_some() && !specs.any(Spec::depends_on_zones) {
            output::warn("--zones has no effect, as no scaler has spec.zones");
        }
        Ok(())
    }

    pub(super) fn input(&self, name: &str) -> Option<u64> {
        self.inputs.iter().find(|(given, _)| given == name).map(|&(_, count)| count.into())
    }

    pub(super) fn size(&self, spec: &Spec) -> anyhow::Result<Size> {
        let mut inputs = BTreeMap::new();
        for dimension in spec.dimensions() {
            match dimension {
                Dimension::Resource(name) => bail!(
                    "it counts {name}, which a bare size does not give; use --nodes-file or --live{}",
                    if name == "pods" { format!(". {POD_SLOTS}") } else { String::new() },
                ),
                Dimension::Cores => ensure!(
                    self.cores.is_some(),
                    "it counts cores; add --cores, or use --nodes-file or --live"
                ),
                Dimension::Input(name) => {
                    let count = self.input(&name).with_context(|| lacks_input(&name))?;
                    inputs.insert(name, count);
                }
                _ => {}
            }
        }
        ensure!(
            self.nodes.is_some() || !spec.depends_on_nodes(),
            "it counts nodes; add --nodes, or use --nodes-file or --live",
        );
        ensure!(
            self.zones.is_some() || !spec.depends_on_zones(),
            "it counts zones; add --zones, or use --nodes-file or --live",
        );

        let mut size = self.for_tables(spec);
        (size.nodes, size.cores) = (self.nodes.map(u64::from), self.cores.map(u64::from));
        size.cluster.cores = size.cores.unwrap_or(0);
        size.cluster.nodes = size.nodes.unwrap_or(size.cluster.cores.min(1));
        size.cluster.placeable = spec.filter().placement.as_ref().map(|_| size.cluster.nodes);
        size.cluster.inputs = inputs;
        Ok(size)
    }

    /// The smallest cluster, which the tables start from.
    pub(super) fn for_tables(&self, spec: &Spec) -> Size {
        let mut cluster = ClusterSize::new(1, 0);
        cluster.zones = spec.depends_on_zones().then(|| self.zones.unwrap_or(1).into());
        let mut notes: Vec<_> = assumptions(spec).collect();
        if spec.depends_on_zones() && self.zones.is_none() {
            notes.push("assumes 1 zone; choose with --zones".into());
        }
        Size { cluster, nodes: None, cores: None, is_counted: false, notes }
    }
}

pub(super) fn lacks_input(name: &str) -> String {
    format!("it counts the input {name}; add --input {name}=N, or use --live")
}

/// Rounds up, as the operator does with the nodes' sum.
fn whole_cores(text: &str) -> Result<u32, String> {
    let cores = text.parse().ok().filter(|cores| (0.0..=f64::from(u32::MAX)).contains(cores));
    let remedy = || format!("give a number from 0 to {}, such as 156.8", u32::MAX);
    cores.map(|cores: f64| cores.ceil() as u32).ok_or_else(remedy)
}

fn named_count(text: &str) -> Result<(String, u32), &'static str> {
    let (name, count) = text.split_once('=').unzip();
    (name.map(|name| name.trim().into()).zip(count.and_then(|count| count.trim().parse().ok())))
        .ok_or("give an input's name and a whole number, such as pods=1200")
}

/// What only real nodes could tell.
fn assumptions(spec: &Spec) -> impl Iterator<Item = String> {
    let filter = spec.filter();
    [
        (filter.selector != Selector::default(), "matches nodes.selector"),
        (!filter.exclude_taints.is_empty(), "is free of nodes.excludeTaints"),
        (filter.placement.is_some(), "is placeable, and that no other is"),
    ]
    .into_iter()
    .filter(|&(applies, _)| applies)
    .map(|(_, what)| format!("assumes that every node {what}; --nodes-file or --live would check"))
}
