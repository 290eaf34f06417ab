//! A scaler's parameters.

use jiff::Timestamp;

use crate::{Behavior, Formula, Schedule};

/// Everything in a spec that turns a cluster size into a count.
#[derive(Clone, Debug, PartialEq)]
pub struct Policy {
    /// How demand follows the cluster.
    pub formula: Formula,
    /// Bounds by the number of zones.
    pub zones: Option<Zones>,
    /// Bounds by the clock.
    pub schedules: Vec<Schedule>,
    /// For the placement limit, which applies if the cluster size has placeable nodes.
    pub replicas_per_node: u32,
    /// Placeable nodes that the placement limit leaves empty.
    pub spare_nodes: u32,
    /// The fewest replicas. It beats the formula, schedules and the placement limit.
    pub min_replicas: Option<u32>,
    /// The most replicas. It beats the formula, schedules and `min_replicas`.
    pub max_replicas: Option<u32>,
    /// A count that beats every other setting.
    pub pin: Option<Pin>,
    /// Whether it is normal for no node to count, as with a node pool that scales to zero.
    pub allow_empty: bool,
    /// Damping.
    pub behavior: Behavior,
}

/// Bounds that follow the number of zones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Zones {
    /// At least this many replicas for each zone.
    pub min_replicas_per_zone: u32,
    /// Whether the recommendation is rounded up to a multiple of the number of zones.
    pub even: bool,
}

/// A count to set at once and keep, whatever the cluster's size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pin {
    /// The count.
    pub replicas: u32,
    /// When the pin ends, if ever.
    pub until: Option<Timestamp>,
}

impl Policy {
    /// A formula with no further bound, and the default damping.
    pub fn new(formula: impl Into<Formula>) -> Self {
        Self {
            formula: formula.into(),
            zones: None,
            schedules: Vec::new(),
            replicas_per_node: 1,
            spare_nodes: 0,
            min_replicas: None,
            max_replicas: None,
            pin: None,
            allow_empty: false,
            behavior: Behavior::default(),
        }
    }

    /// Whether there is a pin that has not ended.
    pub fn is_pinned(&self, now: Timestamp) -> bool {
        self.pin.is_some_and(|pin| pin.until.is_none_or(|until| now < until))
    }
}
