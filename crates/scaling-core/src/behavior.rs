//! Damping, in the shape of the HorizontalPodAutoscaler's `behavior`.

use jiff::SignedDuration;

use crate::InvalidValue;

const DEFAULT_SCALE_DOWN_WINDOW: Window = Window(SignedDuration::from_secs(300));
pub(crate) const LONGEST_PERIOD: SignedDuration = SignedDuration::from_secs(1800);

/// The rules for each direction. By default only scaling down is damped, by a window of 300 s.
#[derive(Clone, Debug, PartialEq)]
pub struct Behavior {
    /// For adding replicas.
    pub up: Rules,
    /// For removing replicas.
    pub down: Rules,
}

/// Which way a count moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    /// More replicas.
    Up,
    /// Fewer replicas.
    Down,
}

/// The damping of one direction. The default is none.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rules {
    /// The change in cluster size to ignore.
    pub tolerance: Tolerance,
    /// The stabilization window: how long an earlier recommendation still holds the count back.
    pub window: Window,
    /// Which of the policies applies.
    pub select: Select,
    /// Limits on the rate of change.
    pub policies: Vec<RatePolicy>,
}

/// A fraction in `[0, 1)`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tolerance(pub(crate) f64);

/// A stabilization window of at most an hour.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Window(pub(crate) SignedDuration);

/// Which of several rate policies applies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Select {
    /// The one that allows most change.
    #[default]
    Max,
    /// The one that allows least change.
    Min,
    /// The count does not move in this direction.
    Disabled,
}

/// A limit on the rate of change, such as 4 pods or 10% in 60 seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RatePolicy {
    pub(crate) rate: Rate,
    pub(crate) value: u32,
    pub(crate) period: SignedDuration,
}

/// The unit of a rate policy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rate {
    /// Replicas.
    Pods,
    /// Percent of the count at the start of the period.
    Percent,
}

impl Behavior {
    /// No damping at all: the count is always the recommendation.
    pub fn undamped() -> Self {
        Self { up: Rules::default(), down: Rules::default() }
    }

    pub(crate) fn rules(&self, direction: Direction) -> &Rules {
        match direction {
            Direction::Up => &self.up,
            Direction::Down => &self.down,
        }
    }

    pub(crate) fn longest_period(&self) -> SignedDuration {
        let policies = self.up.policies.iter().chain(&self.down.policies);
        policies.map(|policy| policy.period).max().unwrap_or_default()
    }
}

impl Default for Behavior {
    fn default() -> Self {
        let down = Rules { window: DEFAULT_SCALE_DOWN_WINDOW, ..Rules::default() };
        Self { up: Rules::default(), down }
    }
}

impl Direction {
    /// `None` if the two are equal.
    pub fn of<T: PartialOrd>(from: T, to: T) -> Option<Self> {
        if to > from { Some(Self::Up) } else { (to < from).then_some(Self::Down) }
    }

    /// Whether `a` lies further in this direction than `b`.
    pub(crate) fn is_beyond<T: PartialOrd>(self, a: T, b: T) -> bool {
        Self::of(b, a) == Some(self)
    }

    /// Of two counts, the one that lies less far in this direction.
    pub(crate) fn nearer(self, a: u32, b: u32) -> u32 {
        if self.is_beyond(a, b) { b } else { a }
    }

    pub(crate) fn further(self, a: u32, b: u32) -> u32 {
        if self.is_beyond(a, b) { a } else { b }
    }
}

impl Tolerance {
    /// `0.1` ignores a change of up to 10%.
    pub fn new(fraction: f64) -> Result<Self, InvalidValue> {
        if !(0.0..1.0).contains(&fraction) {
            return Err(InvalidValue::new("must be at least 0 and below 1; write 5% as 0.05"));
        }
        Ok(Self(fraction))
    }
}

impl Window {
    /// From 0 to 3600.
    pub fn from_secs(seconds: i64) -> Result<Self, InvalidValue> {
        if !(0..=3600).contains(&seconds) {
            return Err(InvalidValue::new("must be from 0 to 3600"));
        }
        Ok(Self(SignedDuration::from_secs(seconds)))
    }
}

impl RatePolicy {
    /// `value` is at least 1, and the period from 1 to 1800 seconds.
    pub fn new(rate: Rate, value: i32, period_seconds: i64) -> Result<Self, InvalidValue> {
        let period = SignedDuration::from_secs(period_seconds);
        if !period.is_positive() || period > LONGEST_PERIOD {
            return Err(InvalidValue::new("periodSeconds must be from 1 to 1800"));
        }
        match u32::try_from(value) {
            Ok(value @ 1..) => Ok(Self { rate, value, period }),
            _ => Err(InvalidValue::new("value must be at least 1")),
        }
    }

    /// The furthest count allowed, given the count at the start of the period.
    pub(crate) fn reach(&self, direction: Direction, start: i128) -> u32 {
        let value = i128::from(self.value);
        let reach = match (self.rate, direction) {
            (Rate::Pods, Direction::Up) => start + value,
            (Rate::Pods, Direction::Down) => start - value,
            (Rate::Percent, Direction::Up) => ((start * (100 + value) + 99) / 100).max(1),
            (Rate::Percent, Direction::Down) => start.max(0) * (100 - value) / 100,
        };
        u32::try_from(reach.max(0)).unwrap_or(u32::MAX)
    }
}
