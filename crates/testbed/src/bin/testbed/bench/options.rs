//! The benchmark's command line.

use std::path::PathBuf;

use clap::ValueEnum;
use clap::builder::RangedU64ValueParser;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The proportional-scaler binary
    pub(super) operator: PathBuf,

    /// A cluster-proportional-autoscaler binary to compare with. Everything then runs in new network and mount
    /// namespaces, which takes unshare, ip and mount
    #[arg(long, value_name = "PATH")]
    pub(super) peer: Option<PathBuf>,

    /// The nodes at full size. A burst adds a tenth as many, and there are 30 times as many pods
    #[arg(long, default_value_t = 5000, value_parser = between(100, 50_000))]
    pub(super) nodes: usize,

    /// The scalers at full size. There are a tenth as many resizers, and ten times as many unrelated Deployments
    #[arg(long, default_value_t = 1000, value_parser = between(20, 10_000))]
    pub(super) scalers: usize,

    /// The runs of which the table shows medians. The long churn runs once
    #[arg(long, default_value_t = 3, value_parser = between(1, 100))]
    pub(super) runs: usize,

    /// The fewest samples of latency in a run. There are eight times as many heartbeats
    #[arg(long, default_value_t = 200, value_parser = between(10, 1000))]
    pub(super) samples: usize,

    /// The length of the long churn
    #[arg(long, default_value_t = 600, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    pub(super) churn_seconds: u64,

    /// Take only these measures
    #[arg(long, value_name = "MEASURE,...", value_delimiter = ',', conflicts_with = "skip")]
    only: Vec<Measure>,

    /// Take all measures but these
    #[arg(long, value_name = "MEASURE,...", value_delimiter = ',', hide_possible_values = true)]
    skip: Vec<Measure>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum Measure {
    /// Peak memory through the other measures, a short churn and a forced relist
    Memory,
    /// Node added to scale written
    Latency,
    /// CPU for one node heartbeat
    Heartbeat,
    /// Requests while idle and under heartbeats
    Idle,
    /// One node event moves all targets
    FanOut,
    /// Start to the first scale
    Start,
    /// Many nodes join at once
    Burst,
    /// A tenth of the size against all of it
    Growth,
    /// Memory, CPU and the start beside one namespace's worst objects
    Tenants,
    /// Memory for Deployments that no scaler targets
    Unrelated,
    /// Memory over a long churn
    Churn,
    /// Memory and CPU for counting pods
    Pods,
}

impl Options {
    pub(super) fn wants(&self, measure: Measure) -> bool {
        (self.only.is_empty() || self.only.contains(&measure)) && !self.skip.contains(&measure)
    }

    pub(super) fn wants_any_but(&self, others: &[Measure]) -> bool {
        Measure::value_variants().iter().any(|m| self.wants(*m) && !others.contains(m))
    }

    pub(super) fn heartbeats(&self) -> usize {
        self.samples * 8
    }

    pub(super) fn burst(&self) -> usize {
        self.nodes / 10
    }

    pub(super) fn resizers(&self) -> usize {
        self.scalers / 10
    }

    /// Kubernetes allows 150,000 on 5,000 nodes.
    pub(super) fn pods(&self) -> usize {
        self.nodes * 30
    }

    pub(super) fn unrelated(&self) -> usize {
        self.scalers * 10
    }
}

fn between(least: u64, most: u64) -> RangedU64ValueParser<usize> {
    (least..=most).into()
}
