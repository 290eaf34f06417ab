//! The straight line that covers usage with the least excess.

use super::usage::Point;

/// The share of the readings that CPU covers. Beyond it a container is slowed, and not killed.
const PERCENTILE: f64 = 0.95;
/// Below this ratio of the largest size to the smallest, a slope would be mostly noise.
const LEAST_SPREAD: f64 = 1.25;
/// A moment at a small size, as when a scrape fails, does not make a spread.
const RARELY_SMALLER: f64 = 0.01;
/// A slope that adds less than this share to the base is left out.
const NEGLIGIBLE: f64 = 0.01;
const HALVINGS: usize = 36;

/// How much of the usage a line must lie above.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cover {
    EveryPeak,
    Mostly,
}

/// `base + slope * size`, and at least `min`. None is negative.
#[derive(Clone, Copy)]
pub(super) struct Line {
    pub(super) base: f64,
    pub(super) slope: f64,
    pub(super) min: Option<f64>,
}

impl Cover {
    /// At most `limit` points that stand for all.
    pub(super) fn thin(self, points: &[Point], limit: usize) -> Vec<Point> {
        let runs = points.chunks(points.len().div_ceil(limit).max(1));
        let picked = runs.filter_map(|run| match self {
            Self::EveryPeak => run.iter().max_by(|a, b| a.used.total_cmp(&b.used)),
            Self::Mostly => run.first(),
        });
        picked.copied().collect()
    }

    /// The lowest amount that covers a figure of the points, and 0 at least.
    fn level(self, points: &[Point], figure: impl Fn(&Point) -> f64) -> f64 {
        let figures = points.iter().map(figure);
        match self {
            Self::EveryPeak => figures.fold(0.0, f64::max),
            Self::Mostly => percentile(figures.collect(), PERCENTILE).max(0.0),
        }
    }
}

impl Line {
    pub(super) fn fit(cover: Cover, points: &[Point]) -> Self {
        // A lower bound must be covered, but says nothing of the slope: it is flat at the limit.
        let exact: Vec<_> = points.iter().filter(|point| !point.is_lower_bound).copied().collect();
        let sizes = exact.iter().map(|point| point.size);
        let (smallest, largest) =
            (percentile(sizes.clone().collect(), RARELY_SMALLER), sizes.fold(0.0, f64::max));
        if exact.is_empty() || largest < smallest * LEAST_SPREAD {
            return Self::proportion(cover, points);
        }

        let steepest = Cover::EveryPeak.level(points, |point| point.used / point.size);
        let cost = |slope| Self::sloping(slope, cover, points).cost(&exact);
        let mut slope = least(cost, steepest);
        if cover == Cover::EveryPeak {
            // One spike on a small cluster would tilt the line flat, and starve a larger one.
            slope = slope.max(trend(&exact).min(steepest));
        }
        let line = Self::sloping(slope, cover, points);
        if slope * largest < line.base * NEGLIGIBLE {
            Self::sloping(0.0, cover, points)
        } else {
            line
        }
    }

    /// A line of the same kind and slope that covers `points`.
    pub(super) fn raised_over(self, cover: Cover, points: &[Point]) -> Self {
        match self.min {
            Some(_) => Self::proportion(cover, points),
            None => Self::sloping(self.slope, cover, points),
        }
    }

    /// How far off the line is. Too little weighs 19 times as much as too much, which is the weight at
    /// which the 95th percentile misses least.
    pub(super) fn miss(self, point: &Point) -> f64 {
        let excess =
            (self.base + self.slope * point.size).max(self.min.unwrap_or(0.0)) - point.used;
        excess.max(-excess * PERCENTILE / (1.0 - PERCENTILE))
    }

    fn sloping(slope: f64, cover: Cover, points: &[Point]) -> Self {
        Self {
            base: cover.level(points, |point| point.used - slope * point.size),
            slope,
            min: None,
        }
    }

    /// No line with a base of 0 or more needs more than this on a larger cluster.
    fn proportion(cover: Cover, points: &[Point]) -> Self {
        let slope = cover.level(points, |point| point.used / point.size);
        Self { base: 0.0, slope, min: Some(cover.level(points, |point| point.used)) }
    }

    fn cost(self, points: &[Point]) -> f64 {
        points.iter().map(|point| self.miss(point)).sum()
    }
}

/// Where a convex function is least, from 0 to `high`. Of equals it takes the highest.
fn least(cost: impl Fn(f64) -> f64, mut high: f64) -> f64 {
    let mut low = 0.0_f64;
    for _ in 0..HALVINGS {
        let (middle, nudge) = (low.midpoint(high), (high - low) / 100.0);
        if cost(middle + nudge) <= cost(middle - nudge) * (1.0 + 1e-12) {
            low = middle - nudge;
        } else {
            high = middle + nudge;
        }
    }
    low
}

/// The slope by least squares. The sizes must differ.
fn trend(points: &[Point]) -> f64 {
    let mean = points.iter().map(|point| point.size).sum::<f64>() / points.len() as f64;
    let together: f64 = points.iter().map(|point| (point.size - mean) * point.used).sum();
    together / points.iter().map(|point| (point.size - mean).powi(2)).sum::<f64>()
}

/// The lowest figure that at least `share` of them do not exceed, or 0 if there is none.
fn percentile(mut figures: Vec<f64>, share: f64) -> f64 {
    let Some(rank) = ((figures.len() as f64 * share).ceil() as usize).checked_sub(1) else {
        return 0.0;
    };
    *figures.select_nth_unstable_by(rank, f64::total_cmp).1
}
