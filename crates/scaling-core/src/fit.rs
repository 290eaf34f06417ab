//! Learns a resizer's formula from what a workload used as its cluster changed.
//!
//! A pod that used 100Mi and 2Mi for each node, on a cluster that grew for ten days:
//!
//! ```
//! use jiff::{SignedDuration, Timestamp};
//! use scaling_core::fit::{Fit, Reading, Usage};
//! use scaling_core::{Dimension, resize::Resource};
//!
//! let daily = |amount: fn(f64) -> f64| {
//!     let at = |day: i64| Timestamp::UNIX_EPOCH + SignedDuration::from_hours(24 * day);
//!     Vec::from_iter((1..=10).map(|day| Reading { at: at(day), amount: amount(day as f64) }))
//! };
//! let usage = Usage {
//!     sizes: vec![(Dimension::Nodes, daily(|day| 50.0 * day))],
//!     used: daily(|day| (100.0 + 2.0 * 50.0 * day) * 1024.0 * 1024.0),
//!     oom_kills: Vec::new(),
//! };
//!
//! let fit = Fit::new(Resource::Memory, &[usage]).expect("there are readings");
//! assert_eq!(fit.base.to_string(), "115Mi");
//! assert_eq!(fit.step.to_string(), "2360Ki");
//! ```

mod line;
mod usage;

use std::ops::RangeInclusive;

use self::line::{Cover, Line};
pub use self::usage::{Point, Reading, Usage};
use crate::{Dimension, Quantity, quantity::NANOS_PER_UNIT, resize::Resource};

/// What a formula gives beyond the usage that it covers.
pub const SPARE: f64 = 0.15;
/// The history is cut into this many periods, and each in turn is predicted from the others.
const FOLDS: usize = 4;
/// More points than this do not change a slope, and each is looked at hundreds of times.
const POINTS_FOR_A_SLOPE: usize = 20_000;
/// Dimensions mostly rise together, so a later one must beat an earlier one by more than chance does:
/// by a tenth of the error, and by half a percent of the usage.
const CLEARLY_BETTER: (f64, f64) = (0.9, 0.005);
/// The least number of steps up to the largest size, so that rounding up to a step costs little.
const FEWEST_STEPS: f64 = 100.0;

/// A formula for one resource, with the evidence for it.
#[derive(Clone, Debug)]
pub struct Fit {
    /// Memory or CPU.
    pub resource: Resource,
    /// What the formula follows.
    pub dimension: Dimension,
    /// The amount before any step.
    pub base: Quantity,
    /// The amount that each step adds. It is 0 if usage does not rise with size.
    pub step: Quantity,
    /// How much of the dimension makes one step.
    pub per_step: u64,
    /// Set if the sizes are too alike to show a slope. The formula is then plain proportion, and this
    /// covers the usage so far.
    pub min: Option<Quantity>,
    /// Each reading, against the size that it was judged by.
    pub points: Vec<Point>,
    /// For each dimension, how far it missed the readings that were held back, as a share of them.
    pub errors: Vec<(Dimension, f64)>,
}

impl Fit {
    /// Fits one cluster's usage, or a fleet's. It may follow any dimension that every cluster has, and
    /// prefers those that come first. `None` if nothing was used at a known size.
    pub fn new(resource: Resource, clusters: &[Usage]) -> Option<Self> {
        let cover = if resource == Resource::Cpu { Cover::Mostly } else { Cover::EveryPeak };
        let dimensions = Usage::shared_dimensions(clusters);
        let points = |dimension: &Dimension| -> Vec<Point> {
            clusters
                .iter()
                .flat_map(|usage| usage.points(resource, dimension, &dimensions))
                .collect()
        };
        let error =
            |dimension| held_back_error(cover, &cover.thin(&points(dimension), POINTS_FOR_A_SLOPE));
        let errors: Vec<_> = dimensions.iter().map(|each| (each.clone(), error(each))).collect();
        let (ratio, margin) = CLEARLY_BETTER;
        let (dimension, _) = (errors.iter())
            .reduce(|best, next| if next.1 < best.1 * ratio - margin { next } else { best })?;

        let points = points(dimension);
        let line = Line::fit(cover, &cover.thin(&points, POINTS_FOR_A_SLOPE));
        let Line { base, slope, min } = line.raised_over(cover, &points);
        let largest = points.iter().map(|point| point.size).fold(1.0, f64::max);
        let (coarse, fine) = units(resource);
        let mut per_step = 1.0;
        while slope * per_step < coarse && per_step * 10.0 * FEWEST_STEPS <= largest {
            per_step *= 10.0;
        }
        let fit = Self {
            resource,
            dimension: dimension.clone(),
            base: with_spare(base, coarse),
            step: with_spare(slope * per_step, fine),
            per_step: per_step as u64,
            min: min.map(|min| with_spare(min, coarse)),
            points,
            errors,
        };
        (fit.amount_at(largest) > 0.0).then_some(fit)
    }

    /// What the formula gives for a size, in cores or bytes.
    pub fn amount_at(&self, size: f64) -> f64 {
        let steps = (size / self.per_step as f64).ceil();
        (self.base.as_f64() + self.step.as_f64() * steps).max(self.min.unwrap_or_default().as_f64())
    }

    /// From the smallest size that was seen to the largest.
    pub fn sizes(&self) -> RangeInclusive<f64> {
        let sizes = self.points.iter().map(|point| point.size);
        sizes.clone().fold(f64::INFINITY, f64::min)..=sizes.fold(0.0, f64::max)
    }

    /// By how much the formula exceeds the usage on average. 0.25 is 25%.
    pub fn excess(&self) -> f64 {
        let given: f64 = self.points.iter().map(|point| self.amount_at(point.size)).sum();
        given / self.points.iter().map(|point| point.used).sum::<f64>() - 1.0
    }
}

/// Whole periods are held back, as a single reading is too like its neighbours to test anything.
fn held_back_error(cover: Cover, points: &[Point]) -> f64 {
    let (mut missed, mut used) = (0.0, 0.0);
    for fold in 0..FOLDS {
        let held = points.len() * fold / FOLDS..points.len() * (fold + 1) / FOLDS;
        let line = Line::fit(cover, &[&points[..held.start], &points[held.end..]].concat());
        for point in points[held].iter().filter(|point| !point.is_lower_bound) {
            missed += line.miss(point);
            used += point.used;
        }
    }
    if used > 0.0 { missed / used } else { 0.0 }
}

/// The units in which a base and a step are written.
fn units(resource: Resource) -> (f64, f64) {
    if resource == Resource::Cpu { (1e-3, 1e-6) } else { (1024.0 * 1024.0, 1024.0) }
}

/// Rounded up to whole units, and to three digits: more would claim a precision that is not there.
fn with_spare(amount: f64, unit: f64) -> Quantity {
    // The search for a slope ends a hair from the exact one, which must not cost a whole unit.
    let units = (amount * (1.0 + SPARE) / unit * (1.0 - 1e-6) - 1e-3).ceil() as u128;
    let last_digit = 10u128.pow(units.checked_ilog10().unwrap_or(0).saturating_sub(2));
    let nanos_per_unit = (unit * NANOS_PER_UNIT as f64).round() as u128;
    Quantity {
        nanos: units.div_ceil(last_digit).saturating_mul(last_digit).saturating_mul(nanos_per_unit),
    }
}
