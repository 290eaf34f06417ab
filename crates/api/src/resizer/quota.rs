//! A Kubernetes `ResourceQuota`.

use scaling_core::{
    Requirement,
    resize::{Allowance, Field, Measure, Quota, Resource},
};
use serde::Deserialize;

use super::metadata::Metadata;
use crate::{CappedList, capped::CappedMap};

/// Deserializes from a `v1` `ResourceQuota`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct QuotaObject {
    metadata: Metadata,
    spec: Spec,
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    scopes: CappedList<String, 16>,
    scope_selector: ScopeSelector,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ScopeSelector {
    match_expressions: CappedList<Expression, 16>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Expression {
    scope_name: String,
    operator: String,
    values: CappedList<String, 256>,
}

/// Admission goes by the status, and not by the spec.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Status {
    hard: CappedMap<String, 1024>,
    used: CappedMap<String, 1024>,
}

impl QuotaObject {
    /// `metadata.resourceVersion`.
    pub fn resource_version(&self) -> Option<&str> {
        self.metadata.resource_version.as_deref()
    }
}

impl From<QuotaObject> for Quota {
    fn from(QuotaObject { metadata, spec, status }: QuotaObject) -> Self {
        let scopes = spec.scopes.0.into_iter().map(|scope| (scope, Requirement::Exists));
        let expressions = spec.scope_selector.match_expressions.0.into_iter();
        let allowance = |(name, hard): &(String, String)| {
            let measure = measure(name)?;
            let (_, used) = status.used.0.iter().find(|(other, _)| other == name)?;
            let (hard, used) = (hard.parse().ok()?, used.parse().ok()?);
            Some(Allowance { name: name.clone(), measure, hard, used })
        };
        Self {
            name: metadata.name,
            scopes: scopes.chain(expressions.map(Expression::requirement)).collect(),
            allowances: status.hard.0.iter().filter_map(allowance).collect(),
        }
    }
}

impl Expression {
    fn requirement(self) -> (String, Requirement) {
        let values = || self.values.0.iter().collect();
        let requirement = match self.operator.as_str() {
            "In" => Requirement::In(values()),
            "NotIn" => Requirement::NotIn(values()),
            "DoesNotExist" => Requirement::DoesNotExist,
            _ => Requirement::Exists,
        };
        (self.scope_name, requirement)
    }
}

fn measure(name: &str) -> Option<Measure> {
    let (field, resource) = match name.split_once('.') {
        None if matches!(name, "pods" | "count/pods") => return Some(Measure::Pods),
        None => (Field::Requests, name),
        Some(("requests", resource)) => (Field::Requests, resource),
        Some(("limits", resource)) => (Field::Limits, resource),
        Some(_) => return None,
    };
    let settable = Resource::named(resource);
    let is_other = resource.starts_with("hugepages-")
        || name.starts_with("requests.") && resource.contains('/');
    settable.map(|it| Measure::Amount(field, it)).or(is_other.then_some(Measure::Other))
}
