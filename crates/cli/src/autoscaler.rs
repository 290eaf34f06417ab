//! A scaler or a resizer from a manifest, and what the two have in common.

use std::fmt::{self, Display};

use anyhow::ensure;
use proportional_scaler_api::{self as api, Input, resizer, scaler::CountField};
use scaling_core::{Dimension, Formula, MAX_REPLICAS, NodeFilter, Policy, TargetRange, resize};
use serde_json::Value;

/// The most fields and listed names in all specs together. Limiting the file's size is not enough, as a
/// selector's label takes fifty times as much memory as its text.
const MAX_SETTINGS: usize = 3_000_000;

/// An object that both the API server and the operator accept.
pub(crate) struct Autoscaler {
    pub(crate) name: String,
    pub(crate) namespace: Option<String>,
    pub(crate) spec: Spec,
}

pub(crate) enum Spec {
    Scaler(Box<api::scaler::Spec>),
    Resizer(Box<resizer::Spec>),
}

/// How much the specs that have been read hold in all.
#[derive(Default)]
pub(crate) struct Settings(usize);

impl Settings {
    pub(crate) fn add(&mut self, spec: &Value) -> anyhow::Result<()> {
        self.0 += settings_in(spec);
        ensure!(
            self.0 <= MAX_SETTINGS,
            "the specs have more than {MAX_SETTINGS} fields and listed names in all; give fewer at a time"
        );
        Ok(())
    }
}

/// Numbers in lists are a ladder's rungs, which take little room.
fn settings_in(value: &Value) -> usize {
    match value {
        Value::Object(fields) => fields.values().map(|value| 1 + settings_in(value)).sum(),
        Value::Array(items) => {
            items.iter().map(|item| usize::from(item.is_string()) + settings_in(item)).sum()
        }
        _ => 0,
    }
}

impl Spec {
    pub(crate) fn scaler(&self) -> Option<&api::scaler::Spec> {
        match self {
            Self::Scaler(spec) => Some(spec),
            Self::Resizer(_) => None,
        }
    }

    /// `scaler` or `resizer`.
    pub(crate) fn noun(&self) -> &'static str {
        self.scaler().map_or("resizer", |_| "scaler")
    }

    pub(crate) fn target(&self) -> &dyn Display {
        match self {
            Self::Scaler(spec) => &spec.target,
            Self::Resizer(spec) => &spec.target,
        }
    }

    pub(crate) fn target_identity(&self) -> String {
        match self {
            Self::Scaler(spec) => spec.target.identity(),
            Self::Resizer(spec) => spec.target.identity(),
        }
    }

    pub(crate) fn is_suspended(&self) -> bool {
        match self {
            Self::Scaler(spec) => spec.suspend,
            Self::Resizer(spec) => spec.suspend,
        }
    }

    pub(crate) fn filter(&self) -> &NodeFilter {
        match self {
            Self::Scaler(spec) => &spec.filter,
            Self::Resizer(spec) => &spec.filter,
        }
    }

    pub(crate) fn inputs(&self) -> &[Input] {
        match self {
            Self::Scaler(spec) => &spec.inputs,
            Self::Resizer(spec) => &spec.inputs,
        }
    }

    /// What its formulas read.
    pub(crate) fn dimensions(&self) -> Vec<Dimension> {
        match self {
            Self::Scaler(spec) => spec.policy.formula.dimensions().cloned().collect(),
            Self::Resizer(spec) => spec.policy.dimensions(),
        }
    }

    /// Whether the number of nodes bears on the result, through a formula or a bound.
    pub(crate) fn depends_on_nodes(&self) -> bool {
        let formula = self.scaler().map(|spec| &spec.policy.formula);
        self.dimensions().contains(&Dimension::Nodes)
            || self.filter().placement.is_some()
            || matches!(formula, Some(Formula::Linear(linear)) if linear.prevent_single_point_failure)
    }

    pub(crate) fn depends_on_zones(&self) -> bool {
        self.filter().zone_label.is_some()
    }
}

pub(crate) fn depends_on_time(policy: &Policy) -> bool {
    !policy.schedules.is_empty() || policy.pin.is_some_and(|pin| pin.until.is_some())
}

/// For an HPA or a ScaledObject that cannot be read: the widest range that it could allow for its
/// minimum, and that assumption in words for the user.
pub(crate) fn widest_range(spec: &api::scaler::Spec) -> Option<(TargetRange, &'static str)> {
    match spec.target.count_field() {
        CountField::HpaMinReplicas => {
            Some((TargetRange::hpa(MAX_REPLICAS), "the HPA's maxReplicas is no lower"))
        }
        CountField::ScaledObjectMinReplicaCount => Some((
            TargetRange::scaled_object(None, MAX_REPLICAS),
            "the ScaledObject's maxReplicaCount (100 if unset) is no lower, and that it has no \
             idleReplicaCount",
        )),
        CountField::Scale => None,
    }
}

/// As `cpu 103m, memory 535Mi`.
pub(crate) fn list_values(policy: &resize::Policy, values: &resize::Values) -> String {
    let values = values.iter().map(|(key, amount)| format!("{} {amount}", policy.label(key)));
    values.collect::<Vec<_>>().join(", ")
}

/// As `kube-system/coredns`.
impl Display for Autoscaler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.namespace.iter().try_for_each(|namespace| write!(f, "{namespace}/"))?;
        f.write_str(&self.name)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn fields_and_listed_names_count_towards_the_limit_and_rungs_do_not() {
        let mut settings = Settings(MAX_SETTINGS - 5);
        let spec = json!({"ladder": {"nodesToReplicas": [[1, 1], [2, 2]]}, "values": ["a", "b"]});
        assert!(settings.add(&spec).is_ok());
        let refusal = settings.add(&json!({"suspend": true})).unwrap_err();
        assert!(refusal.to_string().contains("give fewer at a time"), "{refusal}");
    }
}
