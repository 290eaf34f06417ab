//! Which nodes count towards the cluster's size, and which can take pods.

use std::{collections::BTreeSet, fmt};

use super::node::{SharedNode, Taint, TaintEffect};

/// Kubernetes sets and clears these taints itself, on nodes that keep their pods meanwhile.
const LIFECYCLE_TAINT_PREFIX: &str = "node.kubernetes.io/";

/// What to count. Scalers with equal filters can share one [`Tally`](super::Tally).
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct NodeFilter {
    /// Only nodes that match count.
    pub selector: Selector,
    /// A node with a matching taint does not count.
    pub exclude_taints: BTreeSet<TaintPattern>,
    /// Whether cordoned and NotReady nodes count.
    pub include_unschedulable: bool,
    /// The allocatable resources to sum, besides cores.
    pub resources: BTreeSet<String>,
    /// If set, placeable nodes are counted too.
    pub placement: Option<Placement>,
    /// If set, the distinct values of this label are counted too.
    pub zone_label: Option<String>,
}

/// Where a workload's pods can run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Placement {
    /// The pods' node selector.
    pub selector: Selector,
    /// The taints that the pods tolerate.
    pub tolerations: BTreeSet<TaintPattern>,
}

/// A label selector: every requirement on a key must hold. An empty one matches all nodes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Selector(BTreeSet<(String, Requirement)>);

/// What a selector asks of one label.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Requirement {
    /// The label has one of these values.
    In(BTreeSet<String>),
    /// The label is absent, or has none of these values.
    NotIn(BTreeSet<String>),
    /// The label is present.
    Exists,
    /// The label is absent.
    DoesNotExist,
}

/// Matches a taint if every part given is equal. Used for both `excludeTaints` and tolerations.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TaintPattern {
    /// `None` matches any key.
    pub key: Option<String>,
    /// `None` matches any value.
    pub value: Option<String>,
    /// `None` matches any effect.
    pub effect: Option<TaintEffect>,
}

/// The first reason why a node does not count.
pub(super) enum Exclusion {
    Selector,
    Tainted,
    Cordoned,
    NotReady,
}

impl NodeFilter {
    pub(super) fn exclusion(&self, node: &SharedNode) -> Option<Exclusion> {
        if !self.selector.matches(node) {
            Some(Exclusion::Selector)
        } else if node.taints.iter().any(|taint| taint.matches_any(&self.exclude_taints)) {
            Some(Exclusion::Tainted)
        } else if self.include_unschedulable {
            None
        } else if node.cordoned {
            Some(Exclusion::Cordoned)
        } else if !node.ready {
            Some(Exclusion::NotReady)
        } else {
            None
        }
    }

    /// Cordoned and NotReady nodes keep their zone, so that an outage does not lower a floor.
    pub(super) fn zone<'a>(&self, node: &'a SharedNode) -> Option<&'a str> {
        let zone = node.label(self.zone_label.as_ref()?)?;
        let is_left_out =
            matches!(self.exclusion(node), Some(Exclusion::Selector | Exclusion::Tainted));
        (!is_left_out).then_some(zone)
    }
}

impl Placement {
    pub(super) fn admits(&self, node: &SharedNode) -> bool {
        self.selector.matches(node)
            && node.taints.iter().all(|t| !t.keeps_pods_out() || t.matches_any(&self.tolerations))
    }
}

impl Selector {
    fn matches(&self, node: &SharedNode) -> bool {
        self.0.iter().all(|(key, requirement)| {
            let value = node.label(key);
            match requirement {
                Requirement::In(values) => value.is_some_and(|value| values.contains(value)),
                Requirement::NotIn(values) => value.is_none_or(|value| !values.contains(value)),
                Requirement::Exists => value.is_some(),
                Requirement::DoesNotExist => value.is_none(),
            }
        })
    }
}

/// In the syntax of `kubectl --selector`, sorted. Keys and values are written as they are.
impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let requirements = self.0.iter().map(|(key, requirement)| {
            let (values, one, several) = match requirement {
                Requirement::In(values) => (values, "=", "in"),
                Requirement::NotIn(values) => (values, "!=", "notin"),
                Requirement::Exists => return key.clone(),
                Requirement::DoesNotExist => return format!("!{key}"),
            };
            match &values.iter().map(String::as_str).collect::<Vec<_>>()[..] {
                [value] => format!("{key}{one}{value}"),
                values => format!("{key} {several} ({})", values.join(",")),
            }
        });
        f.write_str(&requirements.collect::<Vec<_>>().join(","))
    }
}

impl FromIterator<(String, Requirement)> for Selector {
    fn from_iter<I: IntoIterator<Item = (String, Requirement)>>(requirements: I) -> Self {
        Self(requirements.into_iter().collect())
    }
}

impl Taint {
    fn keeps_pods_out(&self) -> bool {
        matches!(self.effect, TaintEffect::NoSchedule | TaintEffect::NoExecute)
            && !self.key.starts_with(LIFECYCLE_TAINT_PREFIX)
            && !self.marks_departure()
    }

    fn matches_any(&self, patterns: &BTreeSet<TaintPattern>) -> bool {
        patterns.iter().any(|pattern| {
            pattern.key.as_ref().is_none_or(|key| *key == self.key)
                && pattern.value.as_ref().is_none_or(|value| *value == self.value)
                && pattern.effect.is_none_or(|effect| effect == self.effect)
        })
    }
}
