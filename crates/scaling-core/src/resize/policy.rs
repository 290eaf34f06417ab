//! A resizer's parameters, and the three amounts that they give each value.

use jiff::SignedDuration;

use super::{Field, Formula, Key, PerValue, Values};
use crate::{ClusterSize, Dimension, InvalidValue, LimitReason, Quantity};

const MAX_HEADROOM: f64 = 4.0;

/// Everything in a spec that turns a cluster size into requests and limits.
#[derive(Clone, Debug, PartialEq)]
pub struct Policy {
    /// The values that the resizer manages.
    pub formulas: PerValue<Formula>,
    /// How far the cluster can grow after a write before the next one.
    pub headroom: Headroom,
    /// For how long a value must be too low before it is raised.
    pub grow_after: Delay,
    /// For how long a value must be too high before it is lowered.
    pub shrink_after: Delay,
    /// Whether it is normal for no node to count, as with a node pool that scales to zero.
    pub allow_empty: bool,
}

/// A fraction of the cluster's size, from 0 to 4. The default is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Headroom(pub(super) f64);

/// A wait of whole seconds. The default is none.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Delay(pub(super) SignedDuration);

/// The amounts for a cluster size, before any timer. It displays as its explanation.
#[derive(Clone, Debug)]
pub struct Recommendation<'a> {
    pub(super) policy: &'a Policy,
    pub(super) size: &'a ClusterSize,
    pub(super) amounts: PerValue<Amounts>,
}

/// What one request or limit should be. Anything from `needed` to `most` is left alone, and a resize
/// sets `recommended`. At 100 nodes and 25% headroom, the three are the formula's amounts for 100, 125
/// and 156.25 nodes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Amounts {
    pub(super) needed: Quantity,
    pub(super) recommended: Quantity,
    pub(super) most: Quantity,
    /// The formula's `min`. For a request, it is capped by a limit that the resizer does not manage.
    pub(super) min: Quantity,
    /// The formula's `max`, or more where a limit has to make room for its request.
    pub(super) max: Option<Quantity>,
    /// The last thing that moved `needed` or `recommended` from what the formula gives.
    pub(super) bound: Option<Bound>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Bound {
    Min,
    Max,
    /// A managed limit is raised to its request.
    Request,
    /// A request is capped by a limit that the resizer does not manage.
    UnmanagedLimit(Quantity),
}

impl Policy {
    /// The headroom of a spec that gives none.
    pub const DEFAULT_HEADROOM: f64 = 0.25;
    /// The `growAfterSeconds` of a spec that gives none.
    pub const DEFAULT_GROW_AFTER: u32 = 30;
    /// The `shrinkAfterSeconds` of a spec that gives none.
    pub const DEFAULT_SHRINK_AFTER: u32 = 86_400;

    /// With the default headroom and timers.
    pub fn new(formulas: PerValue<Formula>) -> Self {
        Self {
            formulas,
            headroom: Headroom(Self::DEFAULT_HEADROOM),
            grow_after: Delay::from_secs(Self::DEFAULT_GROW_AFTER),
            shrink_after: Delay::from_secs(Self::DEFAULT_SHRINK_AFTER),
            allow_empty: false,
        }
    }

    /// The same formulas with no headroom and no timers, so that every change is followed at once.
    pub fn undamped(&self) -> Self {
        let (headroom, grow_after, shrink_after) = Default::default();
        Self { headroom, grow_after, shrink_after, ..self.clone() }
    }

    /// The measures of the cluster that the formulas read, each once.
    pub fn dimensions(&self) -> Vec<Dimension> {
        let mut distinct = Vec::new();
        for dimension in self.formulas.values().flat_map(Formula::dimensions) {
            if !distinct.contains(dimension) {
                distinct.push(dimension.clone());
            }
        }
        distinct
    }

    /// `template` holds the target's values, of which only the unmanaged ones matter here. It is
    /// empty if there is no target.
    pub fn recommend<'a>(&'a self, size: &'a ClusterSize, template: &Values) -> Recommendation<'a> {
        let amounts = self.formulas.iter().map(|(key, formula)| {
            let own = self.amounts(key, formula, size);
            let other = key.counterpart();
            let found = template.get(&other).copied();
            let amounts = match (key.field, self.formulas.get(&other), found) {
                (Field::Requests, None, Some(limit)) => own.capped_by(limit),
                (Field::Limits, None, Some(request)) => own.raised_to([request; 3], request),
                (Field::Limits, Some(request), _) => {
                    let Amounts { needed, recommended, most, .. } =
                        self.amounts(&other, request, size);
                    own.raised_to([needed, recommended, most], found.unwrap_or_default())
                }
                _ => own,
            };
            (key.clone(), amounts)
        });
        Recommendation { policy: self, size, amounts: amounts.collect() }
    }

    fn amounts(&self, key: &Key, formula: &Formula, size: &ClusterSize) -> Amounts {
        let round = |amount| key.resource.round_up(amount);
        let (min, max) = (round(formula.min), formula.max.map(round));
        let factor = 1.0 + self.headroom.0;
        let plain = [1.0, factor, factor * factor].map(|f| round(formula.unbounded(size, f)));
        let [needed, recommended, most] = plain.map(|a| max.map_or(a, |max| a.min(max)).max(min));
        let bound = (recommended < plain[1]).then_some(Bound::Max);
        let bound = bound.or((needed > plain[0]).then_some(Bound::Min));
        Amounts { needed, recommended, most, min, max, bound }
    }
}

impl Amounts {
    pub(super) fn admit(&self, amount: Option<Quantity>) -> bool {
        amount.is_some_and(|amount| (self.needed..=self.most).contains(&amount))
    }

    fn capped_by(self, limit: Quantity) -> Self {
        let bound = (self.recommended > limit).then_some(Bound::UnmanagedLimit(limit));
        let [needed, recommended, most, min] =
            [self.needed, self.recommended, self.most, self.min].map(|amount| amount.min(limit));
        Self { needed, recommended, most, min, max: self.max, bound: bound.or(self.bound) }
    }

    fn raised_to(self, [needed, recommended, most]: [Quantity; 3], request: Quantity) -> Self {
        let raised = needed > self.needed || recommended > self.recommended;
        Self {
            needed: self.needed.max(needed),
            recommended: self.recommended.max(recommended),
            most: self.most.max(most),
            min: self.min,
            // A limit must be at least its request, even above `max`. Raise `max` to match, or such a
            // limit would be rewritten each time a node leaves.
            max: self.max.map(|max| max.max(most).max(request)),
            bound: raised.then_some(Bound::Request).or(self.bound),
        }
    }
}

impl Recommendation<'_> {
    /// The amounts for the cluster as it is.
    pub fn needed(&self) -> Values {
        self.pick(|amounts| amounts.needed)
    }

    /// The amounts with headroom. These are what a write sets.
    pub fn recommended(&self) -> Values {
        self.pick(|amounts| amounts.recommended)
    }

    /// The amounts with headroom twice over. Anything higher is lowered in time.
    pub fn most(&self) -> Values {
        self.pick(|amounts| amounts.most)
    }

    /// Whether a value is set, and lies from its needed amount to its most.
    pub fn fits(&self, key: &Key, values: &Values) -> bool {
        self.amounts.get(key).is_some_and(|amounts| amounts.admit(values.get(key).copied()))
    }

    /// The kind of bound that decided an amount, if one did. A maximum is named before a minimum.
    pub fn limit(&self) -> Option<LimitReason> {
        let mut bounds = self.amounts.values().filter_map(|amounts| amounts.bound).peekable();
        bounds.peek()?;
        let capped = bounds.any(|bound| matches!(bound, Bound::Max | Bound::UnmanagedLimit(_)));
        Some(if capped { LimitReason::Maximum } else { LimitReason::Minimum })
    }

    /// Whether no node counts although the spec expects some. The cause is more often an outdated label
    /// in a selector than an empty node pool.
    pub fn no_nodes(&self) -> bool {
        let reads_nodes = |dimension| matches!(dimension, Dimension::Nodes | Dimension::Cores);
        self.size.nodes == 0
            && !self.policy.allow_empty
            && self.policy.dimensions().into_iter().any(reads_nodes)
    }

    /// Node and resource of a figure that a formula needs and that could not be read.
    pub fn unreadable(&self) -> Option<&(String, String)> {
        self.size.unreadable.iter().find(|(_, resource)| {
            self.policy.dimensions().iter().any(|d| d.resource() == Some(resource))
        })
    }

    fn pick(&self, amount: impl Fn(&Amounts) -> Quantity) -> Values {
        self.amounts.iter().map(|(key, amounts)| (key.clone(), amount(amounts))).collect()
    }
}

impl Headroom {
    /// 0.25 leaves room for a cluster that is a quarter larger.
    pub fn new(fraction: f64) -> Result<Self, InvalidValue> {
        if !(0.0..=MAX_HEADROOM).contains(&fraction) {
            return Err(InvalidValue(format!(
                "must be from 0 to {MAX_HEADROOM}; write 25% as 0.25"
            )));
        }
        Ok(Self(fraction))
    }
}

impl Delay {
    /// A wait of so many seconds.
    pub fn from_secs(seconds: u32) -> Self {
        Self(SignedDuration::from_secs(seconds.into()))
    }
}
