//! `spec.nodes`. Selectors and taints follow Kubernetes.

use scaling_core::{NodeFilter, Requirement, Selector, TaintEffect, TaintPattern};

use super::{FieldPath, InvalidSpec, names::LABEL_VALUE, qualified_name};
use crate::spec::{self as schema, MAX_LABEL_VALUES, MAX_REQUIREMENTS, MAX_TAINTS};

/// Narrows `filter`, and returns `allowEmpty`.
pub(crate) fn counted(
    spec: Option<schema::Nodes>,
    filter: &mut NodeFilter,
    at: &FieldPath,
) -> Result<bool, InvalidSpec> {
    let spec = spec.unwrap_or_default();
    filter.selector = selector(spec.selector, &at.child("selector"))?;
    filter.exclude_taints =
        at.child("excludeTaints").list(spec.exclude_taints, MAX_TAINTS, excluded_taint)?;
    Ok(spec.allow_empty)
}

pub(crate) fn selector(
    spec: Option<schema::Selector>,
    at: &FieldPath,
) -> Result<Selector, InvalidSpec> {
    let Some(spec) = spec else { return Ok(Selector::default()) };
    let mut requirements: Vec<_> =
        at.child("matchExpressions").list(spec.match_expressions, MAX_REQUIREMENTS, expression)?;
    let labels = spec.match_labels.unwrap_or_default();
    at.child("matchLabels").at_most(MAX_REQUIREMENTS, labels.len())?;
    for (key, value) in labels {
        let at = at.child("matchLabels").child(&key);
        qualified_name(&key, &at)?;
        LABEL_VALUE.check(&value, &at)?;
        requirements.push((key, Requirement::In([value].into_iter().collect())));
    }
    Ok(requirements.into_iter().collect())
}

fn expression(
    spec: schema::Expression,
    at: &FieldPath,
) -> Result<(String, Requirement), InvalidSpec> {
    qualified_name(&spec.key, &at.child("key"))?;
    let label_value = |value: String, at: &FieldPath| LABEL_VALUE.check(&value, at).map(|()| value);
    let values: Vec<_> = at.child("values").list(spec.values, MAX_LABEL_VALUES, label_value)?;
    let requirement = match (spec.operator.as_str(), values.is_empty()) {
        ("In", false) => Requirement::In(values.into_iter().collect()),
        ("NotIn", false) => Requirement::NotIn(values.into_iter().collect()),
        ("Exists", true) => Requirement::Exists,
        ("DoesNotExist", true) => Requirement::DoesNotExist,
        ("In" | "NotIn", true) => {
            return Err(at.child("values").invalid("In and NotIn need at least one value"));
        }
        ("Exists" | "DoesNotExist", false) => {
            return Err(at.child("values").invalid("Exists and DoesNotExist take no values"));
        }
        _ => return Err(at.child("operator").invalid("must be In, NotIn, Exists or DoesNotExist")),
    };
    Ok((spec.key, requirement))
}

fn excluded_taint(
    spec: schema::ExcludedTaint,
    at: &FieldPath,
) -> Result<TaintPattern, InvalidSpec> {
    if spec.key.is_none() && spec.effect.is_none() {
        return Err(at.invalid("set key, effect or both"));
    }
    taint_pattern(spec.key, spec.value, spec.effect, at)
}

pub(crate) fn taint_pattern(
    key: Option<String>,
    value: Option<String>,
    effect: Option<String>,
    at: &FieldPath,
) -> Result<TaintPattern, InvalidSpec> {
    key.iter().try_for_each(|key| qualified_name(key, &at.child("key")))?;
    value.iter().try_for_each(|value| LABEL_VALUE.check(value, &at.child("value")))?;
    let effect = effect.map(|effect| match effect.as_str() {
        "NoSchedule" => Ok(TaintEffect::NoSchedule),
        "PreferNoSchedule" => Ok(TaintEffect::PreferNoSchedule),
        "NoExecute" => Ok(TaintEffect::NoExecute),
        _ => Err(at.child("effect").invalid("must be NoSchedule, PreferNoSchedule or NoExecute")),
    });
    Ok(TaintPattern { key, value, effect: effect.transpose()? })
}
