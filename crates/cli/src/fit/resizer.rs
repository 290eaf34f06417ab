//! The fitted formulas as a manifest.

use proportional_scaler_api::{
    ProportionalResizer,
    resizer::{Spec, TargetRef},
};
use scaling_core::{Dimension, Quantity, fit::Fit, resize::Resource};
use serde_json::{Value, json};

use super::recording::PODS;
use crate::manifest;

const KIBIBYTE: f64 = 1024.0;
pub(super) const MEBIBYTE: f64 = KIBIBYTE * KIBIBYTE;

/// A suspended resizer. With `limit_ratio`, it manages the memory limit too.
pub(super) fn yaml(
    workload: &TargetRef,
    namespace: Option<&str>,
    container: &str,
    fits: &[Fit],
    limit_ratio: Option<f64>,
) -> anyhow::Result<String> {
    let mut container = json!({"name": container});
    for fit in fits {
        container["requests"][fit.resource.as_str()] = formula(fit, 1.0);
        if let Some(ratio) = limit_ratio.filter(|_| fit.resource == Resource::Memory) {
            container["limits"]["memory"] = formula(fit, ratio);
        }
    }
    let pods = json!([{"name": PODS, "kind": "Pod", "allNamespaces": true}]);
    let spec = json!({
        "targetRef": {"kind": workload.kind, "name": workload.name},
        "suspend": true,
        "inputs": fits.iter().any(follows_pods).then_some(pods),
        "containers": [container],
    });
    Spec::parse(spec.clone())?;
    let mut resizer = ProportionalResizer::new(&workload.name, serde_json::from_value(spec)?);
    resizer.metadata.namespace = namespace.map(Into::into);
    manifest::to_yaml(&resizer)
}

pub(super) fn has_step(fit: &Fit) -> bool {
    fit.step != Quantity::default()
}

pub(super) fn follows_pods(fit: &Fit) -> bool {
    has_step(fit) && fit.dimension.input().is_some()
}

/// As people write them: `0.5m` and `1024Mi`, and not `500u` and `1Gi`.
pub(super) fn amount(resource: Resource, amount: f64) -> String {
    match resource {
        Resource::Cpu => format!("{}m", (amount * 1e6).round() / 1e3),
        _ if amount % MEBIBYTE == 0.0 => format!("{}Mi", amount / MEBIBYTE),
        _ => format!("{}Ki", (amount / KIBIBYTE).ceil()),
    }
}

/// Rounded up to a millicore or to a Mi.
pub(super) fn whole_amount(resource: Resource, exact: f64) -> String {
    match resource {
        Resource::Cpu => format!("{}m", ((exact * 1e6).round() / 1e3).ceil()),
        _ => format!("{}Mi", (exact / MEBIBYTE).ceil()),
    }
}

fn formula(fit: &Fit, ratio: f64) -> Value {
    let mut formula = json!({});
    for (field, quantity) in [("base", fit.base), ("min", fit.min.unwrap_or_default())] {
        if quantity != Quantity::default() {
            formula[field] = whole_amount(fit.resource, quantity.as_f64() * ratio).into();
        }
    }
    if !has_step(fit) {
        return formula;
    }
    formula["step"] = amount(fit.resource, fit.step.as_f64() * ratio).into();
    match &fit.dimension {
        Dimension::Nodes => formula["nodesPerStep"] = fit.per_step.into(),
        Dimension::Cores => formula["coresPerStep"] = fit.per_step.into(),
        Dimension::Input(name) | Dimension::Resource(name) => {
            formula["inputsPerStep"][name] = fit.per_step.into()
        }
    }
    formula
}
