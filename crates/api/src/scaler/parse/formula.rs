//! `spec.linear` and `spec.ladder`.

use std::collections::BTreeMap;

use scaling_core::{Dimension, Ladder, Linear, MAX_REPLICAS, NodeFilter, Quantity, Rungs, Term};

use crate::{
    Input, InvalidSpec,
    parse::{FieldPath, inputs, qualified_name, quantity},
    scaler::spec as schema,
    spec::MAX_RESOURCES,
};

pub(super) fn linear(
    spec: schema::Linear,
    inputs: &[Input],
    filter: &mut NodeFilter,
    at: &FieldPath,
) -> Result<Linear, InvalidSpec> {
    let mut terms = Vec::new();
    let mut add = |dimension, per_replica: Option<f64>, at: FieldPath| {
        let term = per_replica.filter(|&n| n != 0.0).map(|n| at.check(Term::new(dimension, n)));
        term.transpose().map(|term| terms.extend(term))
    };
    add(Dimension::Cores, spec.cores_per_replica, at.child("coresPerReplica"))?;
    add(Dimension::Nodes, spec.nodes_per_replica, at.child("nodesPerReplica"))?;

    let resources = spec.resources_per_replica.unwrap_or_default();
    let resources_at = at.child("resourcesPerReplica");
    resources_at.at_most(MAX_RESOURCES, resources.len())?;
    for (name, per_replica) in resources {
        let at = resources_at.child(&name);
        qualified_name(&name, &at)?;
        let per_replica = quantity(&per_replica, &at)?.as_f64();
        refuse_likely_typos(&name, per_replica, &at)?;
        add(Dimension::Resource(name.clone()), Some(per_replica), at)?;
        filter.resources.insert(name);
    }
    for (name, per_replica) in spec.inputs_per_replica.unwrap_or_default() {
        let at = at.child("inputsPerReplica").child(&name);
        terms.push(at.check(Term::new(inputs::dimension(name, inputs, &at)?, per_replica))?);
    }
    filter.include_unschedulable = spec.include_unschedulable_nodes;

    let mut linear = at.check(Linear::new(terms))?;
    linear.combine = spec.combine.into();
    linear.base = spec.base;
    linear.min = at.child("min").replicas(spec.min)?;
    linear.max = Some(at.child("max").replicas(spec.max)?).filter(|&max| max != 0);
    linear.prevent_single_point_failure = spec.prevent_single_point_failure;
    linear.scale_to_zero = spec.scale_to_zero;

    if !(0.0..=MAX_REPLICAS.into()).contains(&linear.base) {
        return Err(at.child("base").invalid(format_args!("must be from 0 to {MAX_REPLICAS}")));
    }
    if linear.max.is_some_and(|max| max < linear.min) {
        return Err(at.child("max").invalid("must not be below min; 0 means no limit"));
    }
    if linear.prevent_single_point_failure && linear.max == Some(1) {
        return Err(at.invalid("preventSinglePointFailure needs a max of at least 2"));
    }
    Ok(linear)
}

pub(super) fn ladder(
    spec: schema::Ladder,
    inputs: &[Input],
    filter: &mut NodeFilter,
    at: &FieldPath,
) -> Result<Ladder, InvalidSpec> {
    filter.include_unschedulable = spec.include_unschedulable_nodes;
    let rungs =
        |list, at: FieldPath| at.check(Rungs::new(at.list(list, schema::MAX_RUNGS, rung)?));
    let cores = rungs(spec.cores_to_replicas, at.child("coresToReplicas"))?;
    let nodes = rungs(spec.nodes_to_replicas, at.child("nodesToReplicas"))?;
    let mut by_input = BTreeMap::new();
    for (name, list) in spec.inputs_to_replicas.unwrap_or_default() {
        let at = at.child("inputsToReplicas").child(&name);
        inputs::dimension(name.clone(), inputs, &at)?;
        if list.is_empty() {
            return Err(at.invalid("needs at least one rung"));
        }
        by_input.insert(name, rungs(Some(list), at)?);
    }
    at.check(Ladder::with_inputs(cores, nodes, by_input))
}

/// Catches two typos that are otherwise valid. No node can have `memroy`, so it would sum to 0. And
/// `512m` of memory is half a byte, so it would ask for a million pods.
fn refuse_likely_typos(
    resource: &str,
    per_replica: f64,
    at: &FieldPath,
) -> Result<(), InvalidSpec> {
    let standard = ["cpu", "memory", "ephemeral-storage", "pods"];
    let page_size = resource.strip_prefix("hugepages-").map(str::parse::<Quantity>);
    let can_exist = resource.contains('/')
        || resource.starts_with("attachable-volumes-")
        || page_size.is_some_and(|size| size.is_ok());
    match standard.into_iter().find(|name| name.eq_ignore_ascii_case(resource)) {
        Some(name) if name != resource => Err(at.invalid(format_args!("nodes call this {name}"))),
        Some("memory" | "ephemeral-storage") if per_replica > 0.0 && per_replica < 1.0 => {
            Err(at.invalid("is less than a byte: m means a thousandth; write Mi or M"))
        }
        None if !can_exist => Err(at.invalid(
            "no node can have this resource; use cpu, memory, ephemeral-storage, pods, a page size \
             such as hugepages-2Mi, or a name with a domain such as nvidia.com/gpu",
        )),
        _ => Ok(()),
    }
}

fn rung(rung: Vec<i64>, at: &FieldPath) -> Result<(u64, u32), InvalidSpec> {
    match rung[..] {
        [threshold, replicas] if threshold >= 0 => {
            Ok((threshold.unsigned_abs(), at.replicas(replicas)?))
        }
        [_, _] => Err(at.invalid("the threshold must not be negative")),
        _ => Err(at.invalid("a rung is a pair, [threshold, replicas]")),
    }
}
