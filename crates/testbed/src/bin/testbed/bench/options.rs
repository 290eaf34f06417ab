//! The benchmark's command line.

use std::path::PathBuf;
use std::time::Duration;

use clap::ValueEnum;
use clap::builder::RangedU64ValueParser;

use super::peer;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The proportional-scaler binary
    pub(super) operator: PathBuf,

    /// A cluster-proportional-autoscaler binary to compare with. Everything then runs in new network and mount
    /// namespaces, which takes unshare, ip and mount
    #[arg(long, value_name = "PATH")]
    pub(super) peer: Option<PathBuf>,

    /// The nodes at full size. A burst adds a tenth as many, and a DaemonSet has as many pods
    #[arg(long, default_value_t = 5000, value_parser = between(100, 50_000))]
    pub(super) nodes: usize,

    /// The scalers at full size. There are a tenth as many resizers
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
    /// Start, latency, cuts, heartbeats and peak memory with the whole load, beside the peer
    Load,
    /// A tenth of the size against all of it
    Growth,
    /// Memory, CPU and the start beside one namespace's worst objects
    Tenants,
    /// Memory over a long churn
    Churn,
    /// Resizing a DaemonSet's pods in place
    Resize,
    /// What the admission policies add to a request
    Policies,
    /// `plan --nodes-file`
    NodesFile,
}

impl Options {
    pub(super) fn wants(&self, measure: Measure) -> bool {
        (self.only.is_empty() || self.only.contains(&measure)) && !self.skip.contains(&measure)
    }

    pub(super) fn wants_any(&self) -> bool {
        Measure::value_variants().iter().any(|measure| self.wants(*measure))
    }

    /// The length of a round of samples. It has to hold one poll of the peer.
    pub(super) fn period(&self) -> Duration {
        let without_peer = Duration::from_millis(50) * self.samples as u32;
        self.peer.as_ref().map_or(without_peer, |_| peer::POLL_PERIOD)
    }
}

fn between(least: u64, most: u64) -> RangedU64ValueParser<usize> {
    (least..=most).into()
}
