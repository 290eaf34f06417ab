//! What a workload used, and the size that each reading is judged by.

use std::collections::VecDeque;

use jiff::{SignedDuration, Timestamp};

use crate::{Dimension, resize::Resource};

/// Memory is slow to fall when a cluster shrinks, and so is a resizer.
const MEMORY_LAG: SignedDuration = SignedDuration::from_hours(24);
/// A container that was killed is still filling its caches, or is about to be killed again.
const RECOVERY: SignedDuration = SignedDuration::from_hours(1);

/// One resource of one workload, in one cluster. Each list is in order of time.
#[derive(Clone, Debug)]
pub struct Usage {
    /// The cluster's size, by each measure of it. A size holds until the next.
    pub sizes: Vec<(Dimension, Vec<Reading>)>,
    /// What the busiest pod used, in cores or bytes.
    pub used: Vec<Reading>,
    /// When the container ran out of memory, and how much it had.
    pub oom_kills: Vec<Reading>,
}

/// An amount at an instant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading {
    /// When it was measured.
    pub at: Timestamp,
    /// Finite, and not negative.
    pub amount: f64,
}

/// Usage against size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    /// At least 1. For memory, it is the largest size of the preceding day.
    pub size: f64,
    /// In cores or bytes.
    pub used: f64,
    /// Whether an OOM kill kept the container from using what it needed.
    pub is_lower_bound: bool,
}

impl Usage {
    pub(super) fn shared_dimensions(clusters: &[Self]) -> Vec<Dimension> {
        let dimensions =
            clusters.iter().take(1).flat_map(|usage| &usage.sizes).map(|(name, _)| name);
        let is_shared = |dimension: &&Dimension| {
            clusters.iter().all(|usage| usage.size(dimension).iter().any(|size| size.amount > 0.0))
        };
        dimensions.filter(is_shared).cloned().collect()
    }

    /// Readings from before all of `rivals` were known are left out, so that each dimension is judged
    /// on the same ones.
    pub(super) fn points(
        &self,
        resource: Resource,
        dimension: &Dimension,
        rivals: &[Dimension],
    ) -> Vec<Point> {
        let known_from = rivals.iter().filter_map(|rival| Some(self.size(rival).first()?.at)).max();
        let mut readings = [&self.used[..], &self.oom_kills].concat();
        readings.retain(|reading| Some(reading.at) >= known_from);
        readings.sort_by_key(|reading| reading.at);

        let lag = if resource == Resource::Cpu { SignedDuration::ZERO } else { MEMORY_LAG };
        let mut largest =
            Largest::new(self.size(dimension), lag, readings.last().map(|last| last.at));
        let point = |Reading { at, amount }| {
            let kill = latest(&self.oom_kills, at);
            let is_lower_bound = kill.is_some_and(|kill| at.duration_since(kill.at) <= RECOVERY);
            Point { size: largest.at(at).ceil().max(1.0), used: amount, is_lower_bound }
        };
        readings.into_iter().map(point).collect()
    }

    fn size(&self, dimension: &Dimension) -> &[Reading] {
        self.sizes.iter().find(|(its, _)| its == dimension).map_or(&[], |(_, sizes)| sizes)
    }
}

impl Reading {
    /// The amount that holds at an instant, among readings in order of time.
    pub fn amount_at(readings: &[Self], at: Timestamp) -> Option<f64> {
        latest(readings, at).map(|reading| reading.amount)
    }
}

fn latest(readings: &[Reading], at: Timestamp) -> Option<&Reading> {
    readings[..readings.partition_point(|reading| reading.at <= at)].last()
}

/// The largest size in a window that moves forward.
struct Largest<'a> {
    ahead: &'a [Reading],
    window: SignedDuration,
    current: f64,
    /// Earlier sizes that may still be the largest, each with the time at which it ended. They fall.
    ended: VecDeque<Reading>,
}

impl<'a> Largest<'a> {
    fn new(sizes: &'a [Reading], window: SignedDuration, end: Option<Timestamp>) -> Self {
        let current = end.and_then(|end| peak_before(sizes, window, end)).unwrap_or(0.0);
        Self { ahead: sizes, window, current, ended: VecDeque::new() }
    }

    fn at(&mut self, now: Timestamp) -> f64 {
        while let [next, rest @ ..] = self.ahead
            && next.at <= now
        {
            while self.ended.pop_back_if(|earlier| earlier.amount <= self.current).is_some() {}
            self.ended.push_back(Reading { at: next.at, amount: self.current });
            (self.current, self.ahead) = (next.amount, rest);
        }
        while self.ended.pop_front_if(|size| now.duration_since(size.at) >= self.window).is_some() {
        }
        self.ended.front().map_or(self.current, |size| size.amount.max(self.current))
    }
}

/// Guesses the largest size of the day before the history. A history that starts at night would
/// otherwise charge the memory of yesterday's peak to its smallest size. The start is taken to be as
/// far below that peak as the same hour of the next day is below its own.
fn peak_before(sizes: &[Reading], day: SignedDuration, end: Timestamp) -> Option<f64> {
    let first = sizes.first()?;
    let next_day = first.at.checked_add(day).ok().filter(|&next_day| next_day <= end)?;
    let first_day = sizes.iter().take_while(|size| size.at <= next_day);
    let peak = first_day.map(|size| size.amount).fold(0.0, f64::max);
    Some((peak * first.amount / latest(sizes, next_day)?.amount).min(peak))
}
