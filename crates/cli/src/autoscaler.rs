//! A scaler or a resizer from a manifest, and what the two have in common.

use std::fmt::{self, Display};

use anyhow::ensure;
use jiff::Timestamp;
use kube::api::ApiResource;
use proportional_scaler_api::{
    self as api, Input, InvalidSpec, resizer,
    scaler::{CountField, Kind},
};
use scaling_core::{Dimension, Formula, MAX_REPLICAS, NodeFilter, TargetRange};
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

#[derive(PartialEq)]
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

    pub(crate) fn api_resource(&self) -> ApiResource {
        self.scaler().map_or_else(resizer::api_resource, |_| api::scaler::api_resource())
    }

    /// A quick test, before another spec of the same kind is parsed.
    pub(crate) fn has_target_named_in(&self, other: &Value) -> bool {
        match self {
            Self::Scaler(spec) => other["scaleTargetRef"]["name"] == spec.target.name,
            Self::Resizer(spec) => other["targetRef"]["name"] == spec.target.name,
        }
    }

    /// Another spec of the same kind, if it is valid.
    pub(crate) fn parse_sibling(&self, other: Value) -> Option<Self> {
        match self {
            Self::Scaler(_) => api::scaler::Spec::parse(other).ok().map(Box::new).map(Self::Scaler),
            Self::Resizer(_) => resizer::Spec::parse(other).ok().map(Box::new).map(Self::Resizer),
        }
    }

    /// Refuses a runaway that shows without the target. A custom kind's replicas need not be pods.
    pub(crate) fn check_unknown_pods(&self) -> Result<(), InvalidSpec> {
        let built_in = self.scaler().filter(|spec| matches!(spec.target.kind, Kind::BuiltIn(_)));
        built_in.map_or(Ok(()), |spec| spec.check_unknown_pods())
    }

    /// [`Self::check_unknown_pods`] as a warning.
    pub(crate) fn runaway(&self) -> Option<String> {
        Some(format!("the operator would report InvalidSpec: {}", self.check_unknown_pods().err()?))
    }

    /// Whether it has a schedule, or a pin that ends.
    pub(crate) fn depends_on_time(&self) -> bool {
        self.pin_end().flatten().is_some()
            || self.scaler().is_some_and(|spec| !spec.policy.schedules.is_empty())
    }

    /// If it has a pin, when that ends.
    pub(crate) fn pin_end(&self) -> Option<Option<Timestamp>> {
        match self {
            Self::Scaler(spec) => spec.policy.pin.map(|pin| pin.until),
            Self::Resizer(spec) => spec.policy.pin.as_ref().map(|pin| pin.until),
        }
    }

    /// `count` or `values`.
    pub(crate) fn what_it_sets(&self) -> &'static str {
        self.scaler().map_or("values", |_| "count")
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
