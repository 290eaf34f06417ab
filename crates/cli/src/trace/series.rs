//! One measure of the cluster over time.

use anyhow::{bail, ensure};
use jiff::SignedDuration;
use scaling_core::ClusterSize;

use super::{
    layout::{Column, Measure},
    text::quoted,
    time::Clock,
};

/// The largest quantity that Kubernetes allows, rounded down.
const MAX_AMOUNT: f64 = 9.2e18;
/// No container is smaller, and hardly a node larger.
const LEAST_PEAK_BYTES: f64 = 512.0 * 1024.0;
const MOST_CORES: f64 = 512.0;
/// In a regular series, a wait of more steps than this is a hole.
const HOLE_STEPS: i64 = 10;

/// What a format's reader finds, in any order.
pub(super) struct Readings {
    pub(super) series: Vec<Series>,
    pub(super) clock: Clock,
    /// What the format calls the places that points come from.
    pub(super) place: &'static str,
    pub(super) is_filtered: bool,
    pub(super) notes: Vec<String>,
}

pub(super) struct Series {
    pub(super) column: Column,
    pub(super) points: Vec<Point>,
}

#[derive(Clone, Copy)]
pub(super) struct Point {
    pub(super) millisecond: i64,
    pub(super) value: f64,
    /// Its line or position in the input.
    pub(super) place: u32,
}

impl Series {
    pub(super) fn new(column: &Column) -> Self {
        Self { column: column.clone(), points: Vec::new() }
    }

    pub(super) fn check_and_sort(&mut self, place: &str) -> anyhow::Result<()> {
        let name = quoted(&self.column.name);
        for &Point { value, place: at, .. } in &self.points {
            ensure!(value >= 0.0, "{place} {at}: {name} is {value}; it must be 0 or more");
            ensure!(value <= MAX_AMOUNT, "{place} {at}: {name} is more than Kubernetes can count");
            ensure!(
                !self.column.measure.is_count() || value.fract() == 0.0,
                "{place} {at}: {name} is {value}, which is no whole number; export the \
                 count itself, not an average"
            );
        }

        self.check_unit(place)?;

        self.points.sort_unstable_by_key(|point| (point.millisecond, point.place));
        let clash = |[a, b]: &&[Point; 2]| a.millisecond == b.millisecond && a.value != b.value;
        if let Some([a, b]) = self.points.array_windows().find(clash) {
            bail!(
                "{place} {}: {name} is {}, but {place} {} gives {} for the same time; keep one of \
                 them, or export times with their offset if the clocks went back",
                b.place,
                b.value,
                a.place,
                a.value,
            );
        }
        Ok(())
    }

    /// A bare `535` would be bytes, where a dashboard meant Mi, and a bare `250` cores.
    fn check_unit(&self, place: &str) -> anyhow::Result<()> {
        let peak = self.points.iter().max_by(|a, b| a.value.total_cmp(&b.value));
        let (odd, unit, example) = match self.column.measure {
            Measure::MemoryUsed | Measure::MemoryLimit => {
                let part_of_a_byte = self.points.iter().find(|p| p.value > 0.0 && p.value < 1.0);
                let tiny = peak.filter(|peak| peak.value > 0.0 && peak.value < LEAST_PEAK_BYTES);
                (tiny.or(part_of_a_byte), "bytes", "535Mi")
            }
            Measure::CpuUsed => (peak.filter(|peak| peak.value > MOST_CORES), "cores", "250m"),
            _ => return Ok(()),
        };
        let Some(Point { value, place: at, .. }) = odd else { return Ok(()) };
        let name = quoted(&self.column.name);
        bail!(
            "{place} {at}: {name} is {value} {unit}; if that is not its unit, write it as in {example}"
        )
    }

    /// Describes the longest hole, if the sorted points mostly come at one pace. Rows that record
    /// only changes have no pace, and so no holes.
    pub(super) fn hole(&self, place: &str) -> Option<String> {
        let waits = || {
            let pairs = self.points.array_windows();
            pairs
                .map(|[a, b]| (b.millisecond - a.millisecond, a.place))
                .filter(|&(wait, _)| wait > 0)
        };
        let mut lengths: Vec<_> = waits().map(|(wait, _)| wait).collect();
        let (longest, after) = waits().max()?;
        let middle = lengths.len() / 2;
        let step = *lengths.select_nth_unstable(middle).1;
        let regular = lengths.iter().filter(|&&wait| (wait - step).abs() <= step / 10).count();
        let holes = lengths.iter().filter(|&&wait| wait > HOLE_STEPS * step).count();
        (holes > 0 && 4 * regular >= 3 * lengths.len()).then(|| {
            format!(
                "{} comes every {:#}, but has no value for {:#} after {place} {after}; the last \
                 value is taken to hold (holes: {holes})",
                quoted(&self.column.name),
                SignedDuration::from_millis(step),
                SignedDuration::from_millis(longest),
            )
        })
    }

    /// Keeps the sorted points that change the value. Returns the first and the last time that the
    /// input had.
    pub(super) fn keep_changes(&mut self) -> anyhow::Result<(i64, i64)> {
        let (Some(&first), Some(&last)) = (self.points.first(), self.points.last()) else {
            bail!("has no row with a value for {}", quoted(&self.column.name));
        };
        self.points.dedup_by_key(|point| point.value);
        self.points.shrink_to_fit();
        Ok((first.millisecond, last.millisecond))
    }

    /// Applies the points up to `millisecond` that are not yet `read`, and returns the next's time.
    pub(super) fn advance(
        &self,
        read: &mut usize,
        millisecond: i64,
        size: &mut ClusterSize,
    ) -> Option<i64> {
        loop {
            let point = self.points.get(*read)?;
            if point.millisecond > millisecond {
                return Some(point.millisecond);
            }
            self.apply(point.value, size);
            *read += 1;
        }
    }

    fn apply(&self, value: f64, size: &mut ClusterSize) {
        match &self.column.measure {
            Measure::Nodes => size.nodes = value as u64,
            Measure::Cores => size.cores = whole(value),
            Measure::Zones => size.zones = Some(value as u64),
            Measure::Input(name) => _ = size.inputs.insert(name.clone(), value as u64),
            Measure::Resource(name) => {
                let amount = value.abs().to_string().parse().unwrap_or_default();
                size.resources.insert(name.clone(), amount);
            }
            Measure::MemoryUsed | Measure::CpuUsed | Measure::MemoryLimit | Measure::OomKills => {}
        }
    }
}

/// Rounds up. Prometheus sums in floats, so 25 nodes of 3.92 cores can come to 98.00000000000003.
pub(super) fn whole(value: f64) -> u64 {
    ((value * 1e6).round() / 1e6).ceil() as u64
}
