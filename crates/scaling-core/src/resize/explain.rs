//! Why these values and no others, in one line.

use std::fmt::{self, Display, Formatter};

use super::{
    Count, Decision, Formula, Holdback, Key, Obstacle, Recommendation, Resource, Write,
    amounts::{Amounts, Block, Bound, Source},
    bounds::PERCENT_OF_A_NODE,
    hold::{Doubt, Hold},
    replacement::{Cause, Refusal},
    workload::Fixed,
};
use crate::{
    Direction, Quantity,
    explain::{amount, virtual_nodes},
    now::whole_second_after,
};

impl Display for Recommendation<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (index, (key, amounts)) in self.amounts.iter().enumerate() {
            let separator = if index == 0 { "" } else { ". " };
            write!(f, "{separator}{}: ", self.policy.label(key))?;
            self.explain_value(f, key, amounts)?;
        }
        match virtual_nodes(self.policy.dimensions().iter(), self.size) {
            Some(note) => write!(f, "; {note}"),
            None => Ok(()),
        }
    }
}

impl Display for Decision<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.explain_amounts(f)?;
        for key in self.recommendation.amounts.keys().filter(|key| self.is_accepted(key)) {
            let label = self.recommendation.policy.label(key);
            match self.found(key) {
                Some(found) => write!(f, ". Admission set {label} to {found}, which is accepted")?,
                None => write!(f, ". Admission removed {label}, which is accepted")?,
            }
        }
        if self.shrinks_part_way() {
            f.write_str(". Lowering only to the highest amounts recommended during the wait")?;
        }
        if let Some(&hold) = self.holds.first() {
            self.explain_hold(f, hold)?;
        }
        let is_replacing = self.observation.rolling_out && self.is_rolled_out();
        let has_old_pods = self.write().map_or(is_replacing, Write::restarts_pods);
        match self.observation.workload.strategy.holdback.filter(|_| has_old_pods) {
            Some(holdback) => write!(f, ". {holdback}"),
            None => Ok(()),
        }
    }
}

impl Display for Holdback {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Paused => f.write_str("Pods keep their old size while the Deployment is paused"),
            Self::OnDelete => {
                f.write_str("Each pod keeps its old size until it is deleted (strategy OnDelete)")
            }
            Self::Partition(ordinal) => {
                write!(f, "Pods below the partition of {ordinal} keep their old size")
            }
        }
    }
}

impl Display for Fixed {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Kind => "cannot be resized in place",
            Self::ReadAtStart => "is read by an env, or has the resizePolicy RestartContainer",
            Self::OfInitContainer => "is an init container's",
            Self::FirstLimit => "is new, and could not be taken off a running pod again",
            Self::Class => "the pods' QoS class changes",
        })
    }
}

impl Display for Obstacle<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused(message) => write!(f, "new pods were refused ({message})"),
            Self::Missing => f.write_str("a new pod was not created (the target's events say why)"),
            Self::Unschedulable(message) => write!(f, "a new pod found no node ({message})"),
        }
    }
}

impl Decision<'_> {
    /// Why a value is not resized although it should be, and what to do about it.
    pub fn blocked(&self) -> Option<String> {
        if let Some(Refusal { quota, line, cause }) = self.quota_refusals.first() {
            return Some(match cause {
                Cause::Needs(_) => format!(
                    "the resize waits, as its pods would not fit in the {line} of ResourceQuota \
                     {quota}; raise that to the amount in the explanation"
                ),
                Cause::Unstated(container) => format!(
                    "the resize waits, as ResourceQuota {quota} would refuse a new pod whose \
                     container {container} has no {line}; give it one"
                ),
            });
        }
        let (Some(&Hold::Setback(_, retry_at)), Some(setback)) =
            (self.holds.first(), &self.history.setback)
        else {
            return self.recommendation.blocked();
        };
        let retry_at = retry_at.map(|at| whole_second_after(self.now.to_wall(at)));
        let or_at = retry_at.map(|at| format!(" at {at}, or")).unwrap_or_default();
        let edit = if self.pin_outlives_setback() { "pin is removed" } else { "spec is edited" };
        Some(format!(
            "the resize was taken back: {}. It is tried again{or_at} when the resizer's {edit}",
            setback.cause
        ))
    }

    /// What the quotas would have to allow for the resize that waits.
    pub fn quota_demands(&self) -> String {
        Vec::from_iter(self.quota_refusals.iter().map(demand)).join("; ")
    }

    fn explain_amounts(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let recommendation = &self.recommendation;
        if self.observation.count != Count::Pending {
            write!(f, "{recommendation}")?;
            return match recommendation.uncounted_input() {
                Some(name) => write!(f, ". Input {name} is not counted yet, so more may be needed"),
                None => Ok(()),
            };
        }
        f.write_str("the cluster is not counted yet")?;
        for (key, amounts) in recommendation.amounts.iter().filter(|(_, it)| it.is_pinned) {
            write!(f, ". {}: ", recommendation.policy.label(key))?;
            recommendation.explain_pin(f, key, amounts)?;
        }
        Ok(())
    }

    fn explain_hold(&self, f: &mut Formatter<'_>, hold: Hold) -> fmt::Result {
        let policy = self.recommendation.policy;
        let (waiting, cause) = match hold {
            Hold::Setback(..) => ("resizing", "the last resize was taken back".into()),
            Hold::Quota(_) => ("resizing", self.quota_demands()),
            Hold::Contest(..) => ("correcting", "another writer keeps changing the values".into()),
            Hold::GrowTimer(_) => {
                ("growing", format!("growAfterSeconds {}", policy.grow_after.0.as_secs()))
            }
            Hold::PoolUpgrade(_) => (
                "growing",
                "the values suffice once the cordoned and departing nodes are gone".into(),
            ),
            Hold::ShrinkTimer(_) => {
                ("shrinking", format!("shrinkAfterSeconds {}", policy.shrink_after.0.as_secs()))
            }
            Hold::InUse(_) => ("shrinking", "a pod used more than the last shrink left it".into()),
            Hold::Rollout(_) => ("shrinking", "or until the rollout ends".into()),
            Hold::Doubt(Doubt::Pending) => return Ok(()),
            Hold::Doubt(doubt) => ("shrinking or adding a limit", describe(doubt).into()),
        };
        // With the date, as a wait can take days.
        match hold.until().map(|end| whole_second_after(self.now.to_wall(end))) {
            Some(end) => write!(f, ". Not {waiting} until {end} ({cause})"),
            None => write!(f, ". Not {waiting} ({cause})"),
        }
    }
}

fn demand(Refusal { quota, line, cause }: &Refusal) -> String {
    match cause {
        Cause::Needs(amount) => {
            format!("ResourceQuota {quota} would have to allow {amount} {line}")
        }
        Cause::Unstated(container) => {
            format!("ResourceQuota {quota} requires {line} of container {container}")
        }
    }
}

fn describe(doubt: Doubt) -> &'static str {
    match doubt {
        Doubt::Pending | Doubt::Uncounted => "the count is not complete",
        Doubt::NoNodes => "no node counts",
        Doubt::Unserved => "an input's kind is not served",
        Doubt::Stale => "a watch is stale",
        Doubt::Unreadable => "a node's CPU cannot be read",
    }
}

impl Recommendation<'_> {
    /// Why a value has to stay as it is, and what to do about it. It quotes no figure that moves with
    /// each node.
    pub fn blocked(&self) -> Option<String> {
        self.amounts.iter().find_map(|(key, amounts)| {
            let block = amounts.block?;
            let remedy = match block {
                Block::Counterpart => return None,
                Block::NoRoom(Bound { source: Source::LargestNode, .. }) => {
                    "check the formula's units, give it a max that fits, or set spec.pin"
                }
                Block::NoRoom(_) => "raise that, or lower the other containers",
                Block::Crossed(..) => "change one of the two",
            };
            Some(format!(
                "{} stays as it is, as {}; {remedy}",
                self.policy.label(key),
                why(key, block)
            ))
        })
    }

    fn explain_value(
        &self,
        f: &mut Formatter<'_>,
        key: &Key,
        amounts: &Amounts<'_>,
    ) -> fmt::Result {
        let Some(formula) = self.policy.formulas.get(key) else {
            return self.explain_pin(f, key, amounts);
        };
        let plain = key.resource.round_up(formula.unbounded(self.size, 1.0));
        if !formula.terms.is_empty() {
            self.explain_sum(f, key.resource, formula)?;
            f.write_str(" = ")?;
        }
        if amounts.is_pinned {
            write!(f, "{plain}; ")?;
            return self.explain_pin(f, key, amounts);
        }
        // A constant that is only a `min` has no amount of its own.
        let has_amount = !formula.terms.is_empty() || plain != Quantity::default();
        if let Some(factor) = self.workload.oom_factors.get(key) {
            let at_least_min = if plain < formula.min { ", at least min" } else { "" };
            write!(f, "{plain}{at_least_min}, x {factor} since an OOM kill, so ")?;
        } else if has_amount && plain != amounts.needed {
            write!(f, "{plain}, so ")?;
        }
        write!(f, "{} needed", amounts.needed)?;
        let headroom = (self.policy.headroom.0 * 1e6).round() / 1e4;
        if amounts.recommended != amounts.needed {
            write!(f, "; {} with {headroom}% headroom", amounts.recommended)?;
        }
        explain_bound(f, key, amounts)
    }

    fn explain_pin(&self, f: &mut Formatter<'_>, key: &Key, amounts: &Amounts<'_>) -> fmt::Result {
        write!(f, "pinned at {}", amounts.recommended)?;
        if let Some(until) = self.pin.and_then(|pin| pin.until) {
            write!(f, " until {}", whole_second_after(until))?;
        }
        explain_bound(f, key, amounts)
    }

    fn explain_sum(
        &self,
        f: &mut Formatter<'_>,
        resource: Resource,
        formula: &Formula,
    ) -> fmt::Result {
        if formula.base != Quantity::default() {
            write!(f, "{} + ", as_written(resource, formula.base))?;
        }
        let step = as_written(resource, formula.step);
        if let [only] = &formula.terms[..]
            && only.per_replica == 1.0
        {
            return write!(f, "{} x {step}", amount(&only.dimension, self.size));
        }
        let terms = formula.terms.iter().map(|term| {
            format!("{} / {} per step", amount(&term.dimension, self.size), term.per_replica)
        });
        let terms = terms.collect::<Vec<_>>().join(", ");
        let steps = formula.steps(self.size, 1.0);
        match formula.terms.len() {
            1 => write!(f, "{steps} x {step} ({terms})"),
            _ => write!(f, "{steps} x {step} ({} of {terms})", formula.combine.as_str()),
        }
    }
}

fn explain_bound(f: &mut Formatter<'_>, key: &Key, amounts: &Amounts<'_>) -> fmt::Result {
    match (amounts.block, amounts.moved) {
        (Some(block), _) => write!(f, " (not set, as {})", why(key, block)),
        (None, Some((_, Bound { source: Source::Request, .. }))) => {
            f.write_str(" (raised to the request)")
        }
        (None, Some((Direction::Up, bound))) => write!(f, " (raised by {})", name(key, bound)),
        (None, Some((Direction::Down, bound))) => write!(f, " (capped by {})", name(key, bound)),
        (None, None) => Ok(()),
    }
}

fn why(key: &Key, block: Block<'_>) -> String {
    match block {
        Block::Crossed(lower, upper) => format!(
            "it must be at least {} for {} and at most {} for {}",
            lower.amount,
            name(key, lower),
            upper.amount,
            name(key, upper)
        ),
        Block::NoRoom(room @ Bound { source: Source::LargestNode, .. }) => {
            format!("the pod's requests would pass {}", name(key, room))
        }
        Block::NoRoom(room) => format!("the other containers take all of {}", name(key, room)),
        Block::Counterpart => "a request and its limit move together".into(),
    }
}

fn name(key: &Key, Bound { amount, source }: Bound<'_>) -> String {
    let resource = key.resource.as_str();
    match source {
        Source::Min => "min".into(),
        Source::Max => "max".into(),
        Source::Request => "the request".into(),
        Source::Limit => "the limit".into(),
        Source::UnmanagedLimit => format!(
            "the container's limits.{resource} of {amount}, which the resizer does not manage"
        ),
        Source::DefaultLimit(range) => format!("the default limit of LimitRange {range}"),
        Source::RangeMin(range) => format!("the min of LimitRange {range}"),
        Source::RangeMax(range) => format!("the max of LimitRange {range}"),
        Source::RangeRatio(range) => format!("the maxLimitRequestRatio of LimitRange {range}"),
        Source::PodResources(field) => format!("the pod's resources.{}.{resource}", field.as_str()),
        Source::LargestNode => format!("{PERCENT_OF_A_NODE}% of the largest node"),
    }
}

/// People write half a millicore as 0.5m, not as 500u.
fn as_written(resource: Resource, amount: Quantity) -> String {
    if resource == Resource::Cpu && resource.round_up(amount) != amount {
        return format!("{}m", amount.times(1000).as_f64());
    }
    amount.to_string()
}
