//! Which nodes count towards the cluster's size, and which can take pods.

use std::collections::BTreeSet;

use super::node::{SharedNode, Taint, TaintEffect};
use crate::Selector;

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
    /// Whether to find the largest node and the leaving ones too, as a resizer needs.
    pub for_resizing: bool,
}

/// Where a workload's pods can run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Placement {
    /// The pods' node selector.
    pub selector: Selector,
    /// The taints that the pods tolerate.
    pub tolerations: BTreeSet<TaintPattern>,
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
        if !self.selector.matches(|key| node.label(key)) {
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
        self.selector.matches(|key| node.label(key))
            && node.taints.iter().all(|t| !t.keeps_pods_out() || t.matches_any(&self.tolerations))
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
