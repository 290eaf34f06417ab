//! Why these values and no others, in one line.

use std::fmt::{self, Display, Formatter};

use super::{
    Decision, Field, Formula, Key, Policy, Recommendation, Resource,
    decision::{Doubt, Hold},
    policy::{Amounts, Bound},
};
use crate::{Quantity, explain::amount, now::whole_second_after};

impl Display for Recommendation<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let values = self.policy.formulas.iter().zip(self.amounts.values());
        for (index, ((key, formula), amounts)) in values.enumerate() {
            let separator = if index == 0 { "" } else { ". " };
            write!(f, "{separator}{}: ", self.policy.label(key))?;
            self.explain_value(f, key, formula, amounts)?;
        }
        Ok(())
    }
}

impl Display for Decision<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.recommendation)?;
        if self.shrinks_part_way() {
            f.write_str(". Lowering only to the highest amounts recommended during the wait")?;
        }
        let Some(&hold) = self.holds.first() else { return Ok(()) };
        let policy = self.recommendation.policy;
        let (waiting, cause) = match hold {
            Hold::Contest(..) => ("correcting", "another writer keeps changing the values".into()),
            Hold::GrowTimer(_) => {
                ("growing", format!("growAfterSeconds {}", policy.grow_after.0.as_secs()))
            }
            Hold::ShrinkTimer(_) => {
                ("shrinking", format!("shrinkAfterSeconds {}", policy.shrink_after.0.as_secs()))
            }
            Hold::Rollout(_) => ("shrinking", "or until the rollout ends".into()),
            Hold::Doubt(Doubt::Stale) => ("shrinking", "a watch is stale".into()),
            Hold::Doubt(Doubt::NoNodes) => ("shrinking", "no node counts".into()),
            Hold::Doubt(Doubt::Unreadable) => ("shrinking", "a node's CPU cannot be read".into()),
        };
        // With the date, as a wait can take days.
        match hold.until() {
            Some(end) => write!(f, ". Not {waiting} until {} ({cause})", whole_second_after(end)),
            None => write!(f, ". Not {waiting} or adding a limit ({cause})"),
        }
    }
}

impl Policy {
    /// What to call a value: `memory` for a request, or `memory limit`, after the container's name
    /// if the resizer has several.
    pub fn label(&self, key: &Key) -> String {
        let several = self.formulas.keys().any(|other| other.container != key.container);
        let container = if several { format!("{} ", key.container) } else { String::new() };
        let limit = if key.field == Field::Limits { " limit" } else { "" };
        format!("{container}{}{limit}", key.resource.as_str())
    }
}

impl Recommendation<'_> {
    fn explain_value(
        &self,
        f: &mut Formatter<'_>,
        key: &Key,
        formula: &Formula,
        amounts: &Amounts,
    ) -> fmt::Result {
        let plain = key.resource.round_up(formula.unbounded(self.size, 1.0));
        if !formula.terms.is_empty() {
            self.explain_sum(f, key.resource, formula)?;
            f.write_str(" = ")?;
        }
        // A constant that is only a `min` has no amount of its own.
        let has_amount = !formula.terms.is_empty() || plain != Quantity::default();
        if has_amount && plain != amounts.needed {
            write!(f, "{plain}, so ")?;
        }
        write!(f, "{} needed", amounts.needed)?;
        let headroom = (self.policy.headroom.0 * 1e6).round() / 1e4;
        if amounts.recommended != amounts.needed {
            write!(f, "; {} with {headroom}% headroom", amounts.recommended)?;
        }
        match amounts.bound {
            None => Ok(()),
            Some(Bound::Min) => f.write_str(" (raised by min)"),
            Some(Bound::Max) => f.write_str(" (capped by max)"),
            Some(Bound::Request) => f.write_str(" (raised to the request)"),
            Some(Bound::UnmanagedLimit(limit)) => write!(
                f,
                " (capped by the container's limits.{} of {limit}, which the resizer does not manage)",
                key.resource.as_str(),
            ),
        }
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

/// People write half a millicore as 0.5m, not as 500u.
fn as_written(resource: Resource, amount: Quantity) -> String {
    if resource == Resource::Cpu && resource.round_up(amount) != amount {
        return format!("{}m", amount.times(1000).as_f64());
    }
    amount.to_string()
}
