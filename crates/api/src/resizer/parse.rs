//! From a resizer's spec to types that can be trusted.

use scaling_core::{
    Dimension, NodeFilter, Quantity, Term,
    resize::{self, Delay, Formula, Headroom, Key, PerValue, Policy, Resource},
};
use serde_json::{Value, json, value::RawValue};

use super::{
    TargetRef,
    spec::{self as schema, ProportionalResizer},
};
use crate::{
    Input, InvalidSpec,
    parse::{FieldPath, NAME, Syntax, deserialize, from_raw, inputs, nodes, quantity},
    spec::{MAX_INPUTS, MAX_LABEL_LENGTH},
};

static CONTAINER: Syntax = Syntax::new(
    schema::CONTAINER_PATTERN,
    MAX_LABEL_LENGTH,
    "a container's name, of lower-case letters, digits and '-'",
);

/// A valid spec of a resizer.
#[derive(Clone, Debug, PartialEq)]
pub struct Spec {
    /// What to resize.
    pub target: TargetRef,
    /// Whether only to recommend.
    pub suspend: bool,
    /// Which nodes to count.
    pub filter: NodeFilter,
    /// What else to count.
    pub inputs: Vec<Input>,
    /// How the counts become requests and limits.
    pub policy: Policy,
}

impl ProportionalResizer {
    /// Checks the spec as the operator does.
    pub fn parse_spec(&self) -> Result<Spec, InvalidSpec> {
        Spec::parse(json!(self.spec))
    }
}

impl Spec {
    /// Parses a stored `spec`. One that is too large is refused before it costs any memory.
    pub fn from_raw(spec: &RawValue) -> Result<Self, InvalidSpec> {
        Self::parse(from_raw(spec)?)
    }

    /// Parses the `spec` of a ProportionalResizer, applying the schema's defaults.
    pub fn parse(spec: Value) -> Result<Self, InvalidSpec> {
        let at = FieldPath::spec();
        let spec = deserialize::<ProportionalResizer>(spec)?;

        let target = target(spec.target_ref, &at.child("targetRef"))?;
        let inputs = inputs::parse(spec.inputs, &at.child("inputs"))?;
        let mut filter = NodeFilter { include_unschedulable: true, ..NodeFilter::default() };

        let mut policy = Policy::new(formulas(spec.containers, &inputs, &at.child("containers"))?);
        inputs::check_all_used(&inputs, &policy.dimensions(), &at.child("inputs"))?;
        policy.allow_empty = nodes::counted(spec.nodes, &mut filter, &at.child("nodes"))?;
        policy.headroom = at.child("headroom").check(Headroom::new(spec.headroom))?;
        policy.grow_after =
            delay(spec.grow_after_seconds, schema::MAX_GROW_AFTER, &at.child("growAfterSeconds"))?;
        policy.shrink_after = delay(
            spec.shrink_after_seconds,
            schema::MAX_SHRINK_AFTER,
            &at.child("shrinkAfterSeconds"),
        )?;
        Ok(Self { target, suspend: spec.suspend, filter, inputs, policy })
    }
}

fn target(spec: schema::TargetRef, at: &FieldPath) -> Result<TargetRef, InvalidSpec> {
    NAME.check(&spec.name, &at.child("name"))?;
    if spec.api_version.is_some_and(|version| version != "apps/v1") {
        return Err(at.child("apiVersion").invalid("must be apps/v1, or left out"));
    }
    Ok(TargetRef { kind: spec.kind, name: spec.name })
}

fn delay(seconds: i64, longest: u32, at: &FieldPath) -> Result<Delay, InvalidSpec> {
    let seconds = u32::try_from(seconds).ok().filter(|&seconds| seconds <= longest);
    seconds.map(Delay::from_secs).ok_or_else(|| at.invalid(format!("must be from 0 to {longest}")))
}

fn formulas(
    containers: Vec<schema::Container>,
    inputs: &[Input],
    at: &FieldPath,
) -> Result<PerValue<Formula>, InvalidSpec> {
    if containers.is_empty() {
        return Err(at.invalid("name at least one container"));
    }
    let names: Vec<_> = containers.iter().map(|container| container.name.clone()).collect();
    let parsed: Vec<_> = at.list(Some(containers), schema::MAX_CONTAINERS, |spec, at| {
        if names.iter().filter(|name| **name == spec.name).count() > 1 {
            let problem = format!("two entries name {:?}; merge them into one", spec.name);
            return Err(at.child("name").invalid(problem));
        }
        container(spec, inputs, at)
    })?;
    Ok(parsed.into_iter().flatten().collect())
}

fn container(
    spec: schema::Container,
    inputs: &[Input],
    at: &FieldPath,
) -> Result<Vec<(Key, Formula)>, InvalidSpec> {
    CONTAINER.check(&spec.name, &at.child("name"))?;
    let mut formulas = Vec::new();
    for (field, resources) in
        [(resize::Field::Requests, spec.requests), (resize::Field::Limits, spec.limits)]
    {
        let schema::Resources { cpu, memory, ephemeral_storage } = resources.unwrap_or_default();
        for (resource, value) in [
            (Resource::Cpu, cpu),
            (Resource::Memory, memory),
            (Resource::EphemeralStorage, ephemeral_storage),
        ] {
            let Some(value) = value else { continue };
            let at = at.child(field.as_str()).child(resource.as_str());
            let key = Key::new(&spec.name, field, resource);
            formulas.push((key, formula(value, resource, inputs, &at)?));
        }
    }
    if formulas.is_empty() {
        return Err(at.invalid(schema::NO_VALUE));
    }
    Ok(formulas)
}

fn formula(
    spec: schema::Formula,
    resource: Resource,
    inputs: &[Input],
    at: &FieldPath,
) -> Result<Formula, InvalidSpec> {
    let has_amount = [&spec.base, &spec.step, &spec.min].iter().any(|amount| amount.is_some());
    let mut terms = Vec::new();
    for (dimension, per_step, name) in [
        (Dimension::Cores, spec.cores_per_step, "coresPerStep"),
        (Dimension::Nodes, spec.nodes_per_step, "nodesPerStep"),
    ] {
        if let Some(per_step) = per_step.filter(|&per_step| per_step != 0.0) {
            terms.push(at.child(name).check(Term::new(dimension, per_step))?);
        }
    }
    let per_input = spec.inputs_per_step.unwrap_or_default();
    at.child("inputsPerStep").at_most(MAX_INPUTS, per_input.len())?;
    for (name, per_step) in per_input {
        let at = at.child("inputsPerStep").child(&name);
        let dimension = inputs::dimension(name, inputs, &at)?;
        if per_step != 0.0 {
            terms.push(at.check(Term::new(dimension, per_step))?);
        }
    }

    let read = |value, name| amount(value, resource, &at.child(name));
    let (base, step) = (read(spec.base, "base")?, read(spec.step, "step")?);
    let (min, max) = (read(spec.min, "min")?, read(spec.max, "max")?);
    let max = Some(max).filter(|&max| max != Quantity::default());
    let unbounded = at.check(Formula::new(base, step, terms))?;
    let mut formula = at.child("max").check(unbounded.between(min, max))?;
    if !has_amount {
        return Err(at.invalid(schema::NO_AMOUNT));
    }
    formula.combine = spec.combine.unwrap_or_default().into();
    Ok(formula)
}

fn amount(
    value: Option<Value>,
    resource: Resource,
    at: &FieldPath,
) -> Result<Quantity, InvalidSpec> {
    let amount = value.map(|value| quantity(&value, at)).transpose()?.unwrap_or_default();
    if resource != Resource::Cpu && amount.as_f64() > 0.0 && amount.as_f64() < 1.0 {
        return Err(at.invalid(schema::LESS_THAN_A_BYTE));
    }
    Ok(amount)
}
