//! Why this count and no other, in one line.

use std::fmt::{self, Display, Formatter};

use jiff::Timestamp;

use crate::{
    ClusterSize, Decision, Dimension, Direction, Formula, Ladder, Linear, NoNodes, Observation,
    Quantity, Rate, RatePolicy, Recommendation,
    bounds::{Bound, Source},
    decision::Hold,
    formula::round_up,
    not_ready::HOLD,
    now::whole_second_after,
    observation::{RangeOwner, Stale},
};

impl Display for Recommendation<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.explain_count(f)?;
        explain_floor(f, &self.observation)
    }
}

impl Display for Decision<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.recommendation.explain_count(f)?;
        if self.write().is_some_and(|write| write.restores()) {
            write!(f, "; undoing another writer's cut to {}", self.observation.replicas)?;
        }
        if let Some(hold) = self.hold {
            self.explain_hold(f, hold)?;
        }
        explain_floor(f, &self.observation)
    }
}

impl Decision<'_> {
    fn explain_hold(&self, f: &mut Formatter<'_>, hold: Hold<'_>) -> fmt::Result {
        let rules = |direction| self.recommendation.policy.behavior.rules(direction);
        let cause = match hold {
            Hold::Bound(bound) => {
                let bound = self.recommendation.explain_bound(bound, bound.replicas);
                return write!(f, "; damped, but {bound}");
            }
            Hold::Uncounted => return write!(f, "; holding {}", self.desired),
            Hold::NoNodes if self.observation.size.nodes == 0 => "no node counts".into(),
            Hold::NoNodes => "no counted node has the resource".into(),
            Hold::Unreadable => "the node count is in doubt".into(),
            Hold::Stale(Stale::Nodes) => {
                "the node count is in doubt: the watch of nodes is stale".into()
            }
            Hold::Stale(Stale::Unserved(name)) => format!("the kind of input {name} is not served"),
            Hold::Stale(Stale::Input(name) | Stale::Counting(name)) => {
                format!("the watch of input {name} is stale")
            }
            Hold::Stale(Stale::Other(watch)) => format!("the watch of {watch} is stale"),
            Hold::NotReady(_) => {
                format!("no cut for {}s after a node turns NotReady", HOLD.as_secs())
            }
            Hold::Tolerance(way) => format!("scale-{way} tolerance {}", rules(way).tolerance.0),
            Hold::Window(way, _) => {
                format!("scale-{way} window {}s", rules(way).window.0.as_secs())
            }
            Hold::Disabled(way) => format!("scale-{way} is Disabled"),
            Hold::Rate(way, policy, _) => format!("scale-{way} policy {}", explain_rate(policy)),
        };
        match (self.desired, hold.until()) {
            (count, _) if count != self.current && self.write().is_some() => {
                write!(f, "; going only to {count} ({cause})")
            }
            (count, Some(end)) => {
                write!(
                    f,
                    "; holding {count} until {} ({cause})",
                    time_of_day(self.now.to_wall(end))
                )
            }
            (count, None) => write!(f, "; holding {count} ({cause})"),
        }
    }
}

impl Recommendation<'_> {
    fn explain_count(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.uncounted_input() {
            _ if self.precedes_nodes() => f.write_str("the nodes are not counted yet")?,
            Some(name) if self.is_pinned() => write!(f, "input {name} is not counted yet")?,
            Some(name) if self.demand == 0.0 => {
                return write!(f, "input {name} is not counted yet");
            }
            Some(name) => {
                write!(f, "input {name} is not counted yet; without it, ")?;
                self.explain_demand(f)?;
            }
            None => self.explain_demand(f)?,
        }
        let mut replicas = round_up(self.demand);
        let bounds: Vec<_> = self.bounds.acting_on(replicas).collect();
        // Whatever came before `scaleToZero` or the pin made no difference.
        let overrides =
            |bound: &Bound<'_>| matches!(bound.source, Source::ScaleToZero | Source::Pin);
        for &bound in bounds.iter().skip(bounds.iter().rposition(overrides).unwrap_or(0)) {
            replicas = bound.apply(replicas);
            write!(f, "; {}", self.explain_bound(bound, replicas))?;
        }
        if self.policy.zones.is_some() && self.observation.size.zones == Some(0) {
            f.write_str("; no node has the zone label, so there is one zone")?;
        }
        if let Some(note) = virtual_nodes(self.policy.formula.dimensions(), self.observation.size) {
            write!(f, "; {note}")?;
        }
        if self.no_nodes() == Some(NoNodes::Placeable) {
            f.write_str("; placementLimit is off, as no node is placeable")?;
        }
        Ok(())
    }

    fn explain_demand(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let size = self.observation.size;
        match &self.policy.formula {
            Formula::Linear(linear) => explain_linear(f, linear, size, self.demand)?,
            Formula::Ladder(ladder) => explain_ladder(f, ladder, size, self.demand)?,
        }
        let rounded = round_up(self.demand);
        if self.saturates() {
            write!(f, "; cut to {rounded}, the most that a scaler sets")?;
        } else if f64::from(rounded) != self.demand {
            write!(f, ", so {rounded}")?;
        }
        Ok(())
    }

    /// `replicas` is the count that the bound gives.
    fn explain_bound(&self, bound: Bound<'_>, replicas: u32) -> String {
        let zones = || counted(self.observation.size.zones_or_one(), "zone");
        let setting = match bound.source {
            Source::Pin => {
                return match self.timed.pin.and_then(|pin| pin.until) {
                    Some(end) => format!("pinned at {replicas} until {}", whole_second_after(end)),
                    None => format!("pinned at {replicas}"),
                };
            }
            Source::Min => "min".into(),
            Source::PreventSinglePointFailure => "preventSinglePointFailure".into(),
            Source::ZoneMin => format!("zones.minReplicasPerZone ({})", zones()),
            Source::ZoneMultiple => format!("zones.even ({})", zones()),
            Source::ScaleToZero => "scaleToZero".into(),
            Source::Max => "max".into(),
            Source::ScheduleMax(name) | Source::ScheduleMin(name) => {
                format!("schedule {}", name.escape_debug())
            }
            Source::Placement => self.explain_placement(replicas),
            Source::MinReplicas => "minReplicas".into(),
            Source::MaxReplicas => "maxReplicas".into(),
            Source::TargetMin(RangeOwner::Hpa) => "the least that an HPA allows".into(),
            Source::TargetMax(RangeOwner::Hpa) => "the HPA's maxReplicas".into(),
            Source::TargetMin(RangeOwner::ScaledObject) => {
                "the ScaledObject's idleReplicaCount, which must be lower".into()
            }
            Source::TargetMax(RangeOwner::ScaledObject) => {
                "the ScaledObject's maxReplicaCount".into()
            }
        };
        let verb = match bound.source {
            Source::ScaleToZero if self.demand == 0.0 => "left at",
            _ if bound.raises() => "raised to",
            _ => "cut to",
        };
        format!("{verb} {replicas} by {setting}")
    }

    fn explain_placement(&self, limit: u32) -> String {
        let (size, policy) = (self.observation.size, self.policy);
        let placeable = size.placeable.unwrap_or(0);
        let closed = placeable.saturating_sub(size.open.unwrap_or(placeable));
        let mut figures = vec![format!("{placeable} placeable")];
        if closed > 0 {
            let departing = if size.departing > 0 { ", departing" } else { "" };
            figures.push(format!("{closed} of them cordoned{departing} or NotReady"));
            if self.observation.running_pods() == limit {
                let pods = counted(limit.into(), "pod");
                figures.push(match self.observation.running {
                    Some(_) => format!("{pods} running"),
                    None => format!("{pods} taken to run, as during a rollout"),
                });
            }
        }
        let (spare, per_node) = (policy.spare_nodes, policy.replicas_per_node);
        format!("placementLimit ({}, {spare} spare, {per_node} per node)", figures.join(", "))
    }
}

/// Says so if the count is another autoscaler's floor.
fn explain_floor(f: &mut Formatter<'_>, observation: &Observation<'_>) -> fmt::Result {
    let floor = match observation.range.map(|range| range.owner) {
        Some(RangeOwner::Hpa) => "the HPA's minReplicas",
        Some(RangeOwner::ScaledObject) => "the ScaledObject's minReplicaCount",
        None => return Ok(()),
    };
    write!(f, "; this is a floor ({floor}), not the number of pods")
}

impl Display for Direction {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Up { "up" } else { "down" })
    }
}

fn explain_linear(
    f: &mut Formatter<'_>,
    linear: &Linear,
    size: &ClusterSize,
    demand: f64,
) -> fmt::Result {
    if linear.base != 0.0 {
        write!(f, "base {} + ", linear.base)?;
    }
    let terms = linear.terms.iter().map(|term| {
        let per_replica = match term.dimension {
            Dimension::Resource(_) => as_quantity(term.per_replica),
            _ => term.per_replica.to_string(),
        };
        format!("{} / {per_replica} per replica", amount(&term.dimension, size))
    });
    let combine = linear.combine.as_str();
    match &terms.collect::<Vec<_>>()[..] {
        [only] => f.write_str(only)?,
        several => write!(f, "{combine}({})", several.join(", "))?,
    }
    write!(f, " = {}", decimal(demand))
}

fn explain_ladder(
    f: &mut Formatter<'_>,
    ladder: &Ladder,
    size: &ClusterSize,
    demand: f64,
) -> fmt::Result {
    let lists = ladder.counted_lists(size).filter_map(|(dimension, rungs)| {
        let have = dimension.amount(size);
        let (threshold, replicas) = rungs.at(have)?;
        let place = if have < threshold as f64 { "below lowest rung" } else { "on rung" };
        Some(format!("{} {place} [{threshold}, {replicas}]", amount(dimension, size)))
    });
    write!(f, "{}, so {demand}", lists.collect::<Vec<_>>().join(" and "))
}

fn explain_rate(policy: &RatePolicy) -> String {
    let change = match policy.rate {
        Rate::Percent => format!("{}%", policy.value),
        Rate::Pods => counted(policy.value.into(), "pod"),
    };
    format!("{change} per {}s", policy.period.as_secs())
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Such as `12 nodes` or `1,200 pods`.
pub(crate) fn amount(dimension: &Dimension, size: &ClusterSize) -> String {
    match dimension {
        Dimension::Nodes => counted(size.nodes, "node"),
        Dimension::Cores => counted(size.cores, "core"),
        Dimension::Resource(name) => {
            // Allocatable pods are room for pods, and not the pods that run.
            let unit = if name == "pods" { "pod slots" } else { name };
            format!("{} {unit}", size.resources.get(name).copied().unwrap_or_default())
        }
        Dimension::Input(name) => {
            format!("{} {name}", with_commas(size.inputs.get(name).copied().unwrap_or(0)))
        }
    }
}

/// Says so if virtual nodes are missing from a sum that a formula reads.
pub(crate) fn virtual_nodes<'a>(
    mut dimensions: impl Iterator<Item = &'a Dimension>,
    size: &ClusterSize,
) -> Option<String> {
    let matters = size.virtual_nodes > 0 && dimensions.any(|it| it.resource().is_some());
    matters.then(|| {
        format!("the resources of {} are left out", counted(size.virtual_nodes, "virtual node"))
    })
}

fn with_commas(count: u64) -> String {
    match count / 1000 {
        0 => count.to_string(),
        thousands => format!("{},{:03}", with_commas(thousands), count % 1000),
    }
}

fn as_quantity(units: f64) -> String {
    let plain = units.to_string();
    plain.parse::<Quantity>().map_or(plain, |quantity| quantity.to_string())
}

/// Two decimals, or as many more as it takes for 2.001 not to read as 2.
fn decimal(value: f64) -> String {
    let mut rounded =
        (2..10).map(|digits| 10f64.powi(digits)).map(|scale| (value * scale).round() / scale);
    let shown = rounded.find(|rounded| rounded.fract() != 0.0).unwrap_or(value);
    if shown < 1e15 { shown.to_string() } else { format!("{shown:.2e}") }
}

/// Rounded up, so that a hold is over by the time shown.
fn time_of_day(instant: Timestamp) -> impl Display {
    whole_second_after(instant).strftime("%H:%M:%SZ")
}
