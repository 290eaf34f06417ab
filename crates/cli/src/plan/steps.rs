//! The sizes at which a scaler's count changes, along one dimension at a time.

use scaling_core::{ClusterSize, Combine, Dimension, Formula, Policy, Quantity, Recommendation};

use super::{answer::Answer, question::Question};

/// A linear formula can have a million steps. This many show its pattern.
const MAX_STEPS: usize = 20;
/// Beyond any cluster, and still exact as a float.
const ENDLESS: u64 = 1 << 53;

pub(super) struct Table<'a> {
    pub(super) axis: Axis<'a>,
    /// What the other dimensions are held at, if there are any.
    pub(super) assumption: Option<String>,
    pub(super) steps: Vec<Step>,
}

/// A range of sizes with one count.
pub(super) struct Step {
    pub(super) from: u64,
    /// `None` if the count never changes again.
    pub(super) to: Option<u64>,
    pub(super) replicas: u32,
}

pub(super) struct Axis<'a> {
    question: &'a Question<'a>,
    policy: &'a Policy,
    pub(super) dimension: Dimension,
    /// Only this axis's dimension changes.
    size: ClusterSize,
    /// Between two of these the count never falls, so it can be bisected.
    thresholds: Vec<u64>,
}

/// One table for each dimension.
pub(super) fn tables<'a>(question: &'a Question<'a>, policy: &'a Policy) -> Vec<Table<'a>> {
    let mut dimensions: Vec<_> = policy.formula.dimensions().cloned().collect();
    if question.autoscaler.spec.depends_on_nodes() && !dimensions.contains(&Dimension::Nodes) {
        dimensions.push(Dimension::Nodes);
    }
    let table = |dimension: &Dimension| {
        let (mut axis, assumption) = Axis::new(question, policy, dimension, &dimensions);
        Table { steps: axis.steps(), axis, assumption }
    };
    dimensions.iter().map(table).collect()
}

impl<'a> Table<'a> {
    /// The answer for the lowest size of each step.
    pub(super) fn into_answers(self) -> impl Iterator<Item = Answer<'a>> {
        let Self { mut axis, assumption, steps } = self;
        steps.into_iter().map(move |step| {
            axis.move_to(step.from);
            let mut answer = Answer::at(axis.question, &axis.size, &[axis.dimension.clone()]);
            answer.notes.extend(assumption.clone());
            answer
        })
    }
}

impl<'a> Axis<'a> {
    /// The other dimensions are fixed where they affect the count least: at their smallest, or at
    /// `ENDLESS` with `combine: Min`.
    fn new(
        question: &'a Question<'a>,
        policy: &'a Policy,
        dimension: &Dimension,
        all: &[Dimension],
    ) -> (Self, Option<String>) {
        let formula = &policy.formula;
        let least_wins =
            matches!(formula, Formula::Linear(linear) if linear.combine == Combine::Min);
        let limits_placement = question.autoscaler.spec.filter().placement.is_some();
        // A placement limit shows only against a demand that exceeds it.
        let only_limits = limits_placement && !formula.dimensions().any(|read| read == dimension);
        let (mut size, mut held) = (question.size.cluster.clone(), Vec::new());
        for other in all.iter().filter(|&other| other != dimension) {
            let (amount, words) = match other {
                _ if least_wins || only_limits => (ENDLESS, "ample"),
                Dimension::Nodes => (1, "1"),
                _ => (0, "0"),
            };
            set(&mut size, other, amount);
            held.push(format!("{}: {words}", name(other)));
        }
        if limits_placement && *dimension == Dimension::Nodes {
            size.placeable = Some(0);
        } else if limits_placement {
            held.push("placementLimit: off".into());
        }
        let thresholds = match formula {
            Formula::Ladder(ladder) => ladder.thresholds(dimension).collect(),
            Formula::Linear(_) => Vec::new(),
        };
        let assumption = (!held.is_empty()).then(|| format!("assumes {}", held.join(", ")));
        (Self { question, policy, dimension: dimension.clone(), size, thresholds }, assumption)
    }

    fn steps(&mut self) -> Vec<Step> {
        let expects_zero = self.recommend(0).no_nodes().is_none();
        let (mut next, mut width) = (Some(u64::from(!expects_zero)), 1);
        let mut steps = Vec::new();
        while let Some(from) = next.filter(|_| steps.len() < MAX_STEPS + self.thresholds.len()) {
            let replicas = self.recommend(from).replicas();
            next = self.next_change(from, replicas, width);
            width = next.unwrap_or(from) - from;
            steps.push(Step { from, to: next.map(|next| next - 1), replicas });
        }
        // Where the steps that are left out end at a bound, show that too.
        let last = self.recommend(ENDLESS);
        let (replicas, is_bound) = (last.replicas(), last.limit().is_some());
        if let Some(from) = next.filter(|_| is_bound) {
            let from = self.thresholds.last().map_or(from, |&highest| highest.max(from));
            let from = first(from, ENDLESS, |n| self.recommend(n).replicas() == replicas);
            steps.push(Step { from, to: None, replicas });
        }
        steps
    }

    /// A step is most often as wide as the one before, so `width` is worth a try.
    fn next_change(&mut self, from: u64, replicas: u32, width: u64) -> Option<u64> {
        let mut low = from + 1;
        while low <= ENDLESS {
            // The placement limit is off at 0 nodes, so the count can fall between 0 and 1. The first
            // `width` is 1, so that this step is not missed.
            let rung = self.thresholds.get(self.thresholds.partition_point(|&edge| edge < low));
            let guess = Some(from + width).filter(|&guess| guess >= low);
            let edge = rung.copied().into_iter().chain(guess).fold(ENDLESS, u64::min);
            let mut differs = |amount| self.recommend(amount).replicas() != replicas;
            if edge > low && differs(edge - 1) {
                return Some(first(low, edge - 1, differs));
            } else if differs(edge) {
                return Some(edge);
            }
            low = edge + 1;
        }
        None
    }

    fn recommend(&mut self, amount: u64) -> Recommendation<'_> {
        self.move_to(amount);
        self.question.recommend(self.policy, &self.size)
    }

    fn move_to(&mut self, amount: u64) {
        set(&mut self.size, &self.dimension, amount);
        self.size.placeable = self.size.placeable.map(|_| amount);
    }
}

pub(super) fn name(dimension: &Dimension) -> &str {
    match dimension {
        Dimension::Cores => "cores",
        Dimension::Resource(name) if name == "pods" => "pod slots",
        Dimension::Resource(name) | Dimension::Input(name) => name,
        _ => "nodes",
    }
}

pub(super) fn quantity(amount: u64) -> Quantity {
    amount.min(ENDLESS).to_string().parse().expect("a whole number within a quantity's range")
}

pub(super) fn set(size: &mut ClusterSize, dimension: &Dimension, amount: u64) {
    match dimension {
        Dimension::Cores => size.cores = amount,
        Dimension::Resource(name) => _ = size.resources.insert(name.clone(), quantity(amount)),
        Dimension::Input(name) => _ = size.inputs.insert(name.clone(), amount),
        _ => size.nodes = amount,
    }
}

/// The smallest amount in `low..=high` for which `reached` is true. It must be true for `high`.
fn first(mut low: u64, mut high: u64, mut reached: impl FnMut(u64) -> bool) -> u64 {
    let start = low;
    while low < high {
        // The answer is mostly near the start, so stride out from there before halving.
        let middle = low.midpoint(high).min(low + (low - start) + 16);
        if reached(middle) { high = middle } else { low = middle + 1 }
    }
    high
}
