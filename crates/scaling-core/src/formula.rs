//! Step 2: from the size of the cluster to demand, a real number of replicas.

use std::collections::BTreeMap;

use crate::{ClusterSize, InvalidValue, MAX_REPLICAS, nodes::CPU};

/// Absorbs floating-point error: 21 nodes / 0.7 per replica comes to 30.000000000000004, which would
/// round up to 31 replicas.
const WHOLE_NUMBER_TOLERANCE: f64 = 1e-9;

/// How demand follows the cluster.
#[derive(Clone, Debug, PartialEq)]
pub enum Formula {
    /// In proportion.
    Linear(Linear),
    /// In steps.
    Ladder(Ladder),
}

/// `base + combine(size / perReplica)`, with the bounds that belong to it.
#[derive(Clone, Debug, PartialEq)]
pub struct Linear {
    pub(crate) terms: Vec<Term>,
    /// How several terms make one.
    pub combine: Combine,
    /// Added to the combined terms.
    pub base: f64,
    /// The fewest replicas. Zero reads as one.
    pub min: u32,
    /// The most replicas.
    pub max: Option<u32>,
    /// At least two replicas when more than one node counts.
    pub prevent_single_point_failure: bool,
    /// No replicas when the combined terms are zero.
    pub scale_to_zero: bool,
}

/// How much of one dimension calls for one replica, such as 16 nodes.
#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    pub(crate) dimension: Dimension,
    pub(crate) per_replica: f64,
}

/// A measure of the cluster.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Dimension {
    /// The number of nodes.
    Nodes,
    /// Whole cores.
    Cores,
    /// An allocatable resource, by name.
    Resource(String),
    /// The count of an input, by name.
    Input(String),
}

/// How several terms make one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Combine {
    /// The largest.
    Max,
    /// The smallest.
    Min,
    /// All added up.
    Sum,
}

/// A list of rungs for each of cores, nodes and inputs. The largest result wins.
#[derive(Clone, Debug, PartialEq)]
pub struct Ladder {
    /// Every list has at least one rung.
    lists: Vec<(Dimension, Rungs)>,
}

/// Pairs of threshold and replicas, sorted, with no threshold twice.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rungs(Vec<(u64, u32)>);

impl Formula {
    /// The measures of the cluster that this formula reads.
    pub fn dimensions(&self) -> impl Iterator<Item = &Dimension> {
        let (terms, lists) = match self {
            Self::Linear(linear) => (&linear.terms[..], &[][..]),
            Self::Ladder(ladder) => (&[][..], &ladder.lists[..]),
        };
        terms.iter().map(|term| &term.dimension).chain(lists.iter().map(|list| &list.0))
    }

    /// Whether the formula reads anything but inputs.
    pub fn uses_nodes(&self) -> bool {
        self.dimensions().any(|dimension| dimension.input().is_none())
    }

    /// Demand rounded up, before any bound. An input that `size` lacks adds nothing.
    pub fn replicas(&self, size: &ClusterSize) -> u32 {
        round_up(self.demand(size, 1.0))
    }

    /// Whether each replica calls for at least one more, if the replicas are among the objects that
    /// these inputs count.
    pub fn runs_away(&self, counts_replicas: impl Fn(&str) -> bool) -> bool {
        let feeds_back = |dimension: &Dimension| dimension.input().is_some_and(&counts_replicas);
        match self {
            Self::Linear(Linear { terms, combine, .. }) => {
                let gain = |term: &Term| {
                    if feeds_back(&term.dimension) { term.per_replica.recip() } else { 0.0 }
                };
                snap(combine.all(terms.iter().map(gain))) >= 1.0
            }
            Self::Ladder(ladder) => (ladder.lists.iter())
                .any(|(dimension, rungs)| feeds_back(dimension) && rungs.climb_by_themselves()),
        }
    }

    /// The demand if the cluster were `divisor` times smaller.
    pub(crate) fn demand(&self, size: &ClusterSize, divisor: f64) -> f64 {
        match self {
            Self::Linear(linear) => snap(linear.base + linear.combined(size) / divisor),
            Self::Ladder(ladder) => {
                let toward_real_size = if divisor > 1.0 { f64::ceil } else { f64::floor };
                let replicas = ladder.counted_lists(size).filter_map(|(dimension, rungs)| {
                    let amount = toward_real_size(snap(dimension.amount(size) / divisor));
                    rungs.at(amount).map(|(_, replicas)| replicas)
                });
                replicas.max().unwrap_or(0).into()
            }
        }
    }

    pub(crate) fn uncounted_input(&self, size: &ClusterSize) -> Option<&str> {
        self.dimensions().find(|dimension| !dimension.is_counted(size))?.input()
    }

    /// Whether demand comes to nothing for want of a resource, as after a typo in its name or while a
    /// device plugin is down.
    pub(crate) fn rests_on_missing_resource(&self, size: &ClusterSize) -> bool {
        let is_missing = |it: &Dimension| it.resource().is_some() && it.amount(size) == 0.0;
        match self {
            Self::Linear(Linear { combine: Combine::Min, .. }) => self.dimensions().any(is_missing),
            _ => self.dimensions().all(is_missing),
        }
    }

    /// Whether the formula itself says what an empty cluster needs.
    pub(crate) fn expects_no_nodes(&self) -> bool {
        match self {
            Self::Linear(linear) => linear.scale_to_zero,
            Self::Ladder(ladder) => ladder.lists.iter().any(|(dimension, rungs)| {
                dimension.input().is_none() && matches!(rungs.0[..], [(0, _), ..])
            }),
        }
    }
}

impl From<Linear> for Formula {
    fn from(linear: Linear) -> Self {
        Self::Linear(linear)
    }
}

impl From<Ladder> for Formula {
    fn from(ladder: Ladder) -> Self {
        Self::Ladder(ladder)
    }
}

impl Linear {
    /// The largest of `terms`, and at least one replica.
    pub fn new(terms: Vec<Term>) -> Result<Self, InvalidValue> {
        if terms.is_empty() {
            return Err(InvalidValue::new(
                "set coresPerReplica, nodesPerReplica or one of resourcesPerReplica above 0, or use \
                 inputsPerReplica",
            ));
        }
        Ok(Self {
            terms,
            combine: Combine::Max,
            base: 0.0,
            min: 1,
            max: None,
            prevent_single_point_failure: false,
            scale_to_zero: false,
        })
    }

    pub(crate) fn combined(&self, size: &ClusterSize) -> f64 {
        self.combine.of(&self.terms, size)
    }
}

impl Combine {
    pub(crate) fn of(self, terms: &[Term], size: &ClusterSize) -> f64 {
        self.all(terms.iter().map(|term| term.demand(size)))
    }

    fn all(self, amounts: impl Iterator<Item = f64>) -> f64 {
        let combine = match self {
            Self::Max => f64::max,
            Self::Min => f64::min,
            Self::Sum => |a, b| a + b,
        };
        amounts.reduce(combine).unwrap_or(0.0)
    }

    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Max => "max",
            Self::Min => "min",
            Self::Sum => "sum",
        }
    }
}

impl Term {
    /// One replica for each `per_replica` of `dimension`.
    pub fn new(dimension: Dimension, per_replica: f64) -> Result<Self, InvalidValue> {
        if !(per_replica > 0.0 && per_replica.is_finite()) {
            return Err(InvalidValue::new("must be a number above 0"));
        }
        Ok(Self { dimension, per_replica })
    }

    pub(crate) fn demand(&self, size: &ClusterSize) -> f64 {
        self.dimension.amount(size) / self.per_replica
    }
}

impl Dimension {
    pub(crate) fn amount(&self, size: &ClusterSize) -> f64 {
        match self {
            Self::Nodes => size.nodes as f64,
            Self::Cores => size.cores as f64,
            Self::Resource(name) => size.resources.get(name).map_or(0.0, |sum| sum.as_f64()),
            Self::Input(name) => size.inputs.get(name).map_or(0.0, |&count| count as f64),
        }
    }

    fn is_counted(&self, size: &ClusterSize) -> bool {
        self.input().is_none_or(|name| size.inputs.contains_key(name))
    }

    /// The allocatable resource that this dimension sums.
    pub fn resource(&self) -> Option<&str> {
        match self {
            Self::Nodes | Self::Input(_) => None,
            Self::Cores => Some(CPU),
            Self::Resource(name) => Some(name),
        }
    }

    /// The input that this dimension counts.
    pub fn input(&self) -> Option<&str> {
        if let Self::Input(name) = self { Some(name) } else { None }
    }
}

impl Ladder {
    /// Either list may be empty, but not both.
    pub fn new(cores: Rungs, nodes: Rungs) -> Result<Self, InvalidValue> {
        Self::with_inputs(cores, nodes, BTreeMap::new())
    }

    /// With a list for each input too. Any list may be empty, but not all.
    pub fn with_inputs(
        cores: Rungs,
        nodes: Rungs,
        inputs: BTreeMap<String, Rungs>,
    ) -> Result<Self, InvalidValue> {
        let lists: Vec<_> = [(Dimension::Cores, cores), (Dimension::Nodes, nodes)]
            .into_iter()
            .chain(inputs.into_iter().map(|(name, rungs)| (Dimension::Input(name), rungs)))
            .filter(|(_, rungs)| !rungs.0.is_empty())
            .collect();
        if lists.is_empty() {
            return Err(InvalidValue::new(
                "give coresToReplicas or nodesToReplicas a rung, or use inputsToReplicas",
            ));
        }
        Ok(Self { lists })
    }

    pub(crate) fn counted_lists(
        &self,
        size: &ClusterSize,
    ) -> impl Iterator<Item = &(Dimension, Rungs)> {
        self.lists.iter().filter(|(dimension, _)| dimension.is_counted(size))
    }

    /// The amounts of one dimension at which a rung starts, in rising order.
    pub fn thresholds(&self, dimension: &Dimension) -> impl Iterator<Item = u64> {
        let list = self.lists.iter().find(|(its, _)| its == dimension);
        list.into_iter().flat_map(|(_, rungs)| rungs.0.iter().map(|&(threshold, _)| threshold))
    }
}

impl Rungs {
    /// From pairs of threshold and replicas, in any order.
    pub fn new(mut rungs: Vec<(u64, u32)>) -> Result<Self, InvalidValue> {
        rungs.sort_unstable();
        match rungs.array_windows().find(|[a, b]| a.0 == b.0) {
            Some([(threshold, _), _]) => {
                Err(InvalidValue(format!("two rungs have the threshold {threshold}; keep one")))
            }
            None => Ok(Self(rungs)),
        }
    }

    /// Whether each rung's replicas alone reach the next rung.
    fn climb_by_themselves(&self) -> bool {
        let climbs = |[(_, replicas), (next, more)]: &[(u64, u32); 2]| {
            u64::from(*replicas) >= *next && more > replicas
        };
        self.0.len() > 1 && self.0.array_windows().all(climbs)
    }

    /// The highest rung that `amount` reaches, or else the lowest one.
    pub(crate) fn at(&self, amount: f64) -> Option<(u64, u32)> {
        let reached = self.0.partition_point(|&(threshold, _)| threshold as f64 <= amount);
        self.0.get(reached.saturating_sub(1)).copied()
    }
}

/// Rounds to a whole number if only floating-point error separates `value` from it.
pub(crate) fn snap(value: f64) -> f64 {
    let whole = value.round();
    if (value - whole).abs() <= whole * WHOLE_NUMBER_TOLERANCE { whole } else { value }
}

pub(crate) fn round_up(demand: f64) -> u32 {
    (demand.ceil() as u32).min(MAX_REPLICAS)
}
