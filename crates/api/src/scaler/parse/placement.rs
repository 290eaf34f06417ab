//! `spec.zones` and `spec.placementLimit`. Tolerations follow Kubernetes.

use scaling_core::{NodeFilter, Placement, Policy, TaintPattern, Zones};

use crate::{
    InvalidSpec,
    parse::{
        FieldPath,
        nodes::{selector, taint_pattern},
        qualified_name,
    },
    scaler::spec as schema,
    spec::MAX_TAINTS,
};

const DEFAULT_ZONE_LABEL: &str = "topology.kubernetes.io/zone";

pub(super) fn zones(
    spec: schema::Zones,
    filter: &mut NodeFilter,
    at: &FieldPath,
) -> Result<Zones, InvalidSpec> {
    let label = spec.label.unwrap_or_else(|| DEFAULT_ZONE_LABEL.into());
    qualified_name(&label, &at.child("label"))?;
    filter.zone_label = Some(label);

    let even = spec.even.unwrap_or(false);
    let min_replicas_per_zone = match (spec.min_replicas_per_zone, at.child("minReplicasPerZone")) {
        (Some(min @ 1..), at) => at.replicas(min)?,
        (Some(_), at) => return Err(at.invalid("must be at least 1")),
        (None, _) if even => 0,
        (None, _) => return Err(at.invalid("set minReplicasPerZone, even: true or both")),
    };
    Ok(Zones { min_replicas_per_zone, even })
}

pub(super) fn limit(
    spec: schema::PlacementLimit,
    filter: &mut NodeFilter,
    policy: &mut Policy,
    at: &FieldPath,
) -> Result<(), InvalidSpec> {
    filter.placement = Some(Placement {
        selector: selector(spec.selector, &at.child("selector"))?,
        tolerations: at.child("tolerations").list(spec.tolerations, MAX_TAINTS, toleration)?,
    });

    if spec.replicas_per_node < 1 {
        return Err(at.child("replicasPerNode").invalid("must be at least 1"));
    }
    policy.replicas_per_node = at.child("replicasPerNode").replicas(spec.replicas_per_node)?;
    policy.spare_nodes = at.child("spareNodes").replicas(spec.spare_nodes)?;
    Ok(())
}

fn toleration(spec: schema::Toleration, at: &FieldPath) -> Result<TaintPattern, InvalidSpec> {
    let given = |text: Option<String>| text.filter(|text| !text.is_empty());
    let (key, value, effect) = (given(spec.key), given(spec.value), given(spec.effect));
    if spec.toleration_seconds.is_some() && effect.as_deref() != Some("NoExecute") {
        return Err(at.child("effect").invalid("must be NoExecute when tolerationSeconds is set"));
    }
    let value = match given(spec.operator).as_deref() {
        Some("Exists") if value.is_none() => None,
        Some("Exists") => return Err(at.child("value").invalid("must be empty for Exists")),
        None | Some("Equal") if key.is_some() => Some(value.unwrap_or_default()),
        None | Some("Equal") => {
            return Err(at.child("operator").invalid("must be Exists when key is empty"));
        }
        Some(_) => return Err(at.child("operator").invalid("must be Equal or Exists")),
    };
    taint_pattern(key, value, effect, at)
}
