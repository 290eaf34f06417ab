//! The values that runs measure.

use std::collections::HashMap;

use super::{progress, requests};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Who {
    Ours,
    Peer,
    /// The plain client.
    Floor,
    /// The operator at a tenth of the size.
    Tenth,
    /// The operator with one scaler.
    Single,
    /// The operator with one scaler that counts pods.
    Counting,
    /// The operator with one scaler, beside a tenant's plain scalers and then its worst objects of some kind.
    BesidePlain,
    BesideSpecs,
    BesideWorkloads,
    BesideCounted,
    BesideSchedules,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Figure {
    PeakMemory,
    SettledMemory,
    LatencyMedian,
    LatencyP99,
    HeartbeatCpu,
    IdleRequests,
    FanOut,
    StartToScale,
    BurstWrites,
    BurstFirstWrite,
    BurstRefreshes,
    UnrelatedMemory,
    ChurnSpread,
    PodsMemory,
    PodEventCpu,
    NewNodeCpu,
}

#[derive(Default)]
pub(super) struct Figures {
    values: HashMap<(Who, Figure), Vec<f64>>,
}

impl Who {
    pub(super) fn user(self) -> &'static str {
        match self {
            Self::Peer => requests::PEER,
            Self::Floor => requests::PLAIN,
            _ => requests::OURS,
        }
    }
}

impl Figure {
    pub(super) fn show(self, value: f64) -> String {
        match self {
            Self::PeakMemory | Self::SettledMemory | Self::PodsMemory => format!("{value:.1} MiB"),
            Self::LatencyMedian | Self::LatencyP99 | Self::BurstFirstWrite => {
                format!("{value:.1} ms")
            }
            Self::HeartbeatCpu | Self::PodEventCpu | Self::NewNodeCpu => format!("{value:.3} ms"),
            Self::FanOut | Self::StartToScale => format!("{value:.0} ms"),
            Self::IdleRequests | Self::BurstWrites => format!("{value}"),
            Self::BurstRefreshes => format!("{value:.2} a second"),
            Self::UnrelatedMemory => format!("{value:.0} B"),
            Self::ChurnSpread => format!("{value:.2} MiB"),
        }
    }
}

impl Figures {
    pub(super) fn record(&mut self, who: Who, figure: Figure, value: f64) {
        progress(&format!("    {who:?} {figure:?} = {}", figure.show(value)));
        self.values.entry((who, figure)).or_default().push(value);
    }

    /// A value for each run.
    pub(super) fn of(&self, series: (Who, Figure)) -> Option<&[f64]> {
        self.values.get(&series).map(Vec::as_slice)
    }
}

/// Of at least one value.
pub(super) fn median(values: &[f64]) -> f64 {
    let sorted = sorted(values);
    sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2])
}

/// The least of at least one value that 99% do not exceed.
pub(super) fn p99(values: &[f64]) -> f64 {
    sorted(values)[(values.len() * 99).div_ceil(100) - 1]
}

fn sorted(values: &[f64]) -> Vec<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_go_by_rank() {
        let values: Vec<_> = (1..=200).rev().map(f64::from).collect();
        assert_eq!((median(&values), p99(&values)), (100.5, 198.0));
        assert_eq!((median(&[9.0, 1.0, 2.0]), p99(&[9.0, 1.0, 2.0])), (2.0, 9.0));
    }
}
