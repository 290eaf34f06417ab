//! From a resizer's spec to types that can be trusted.

use jiff::Timestamp;
use scaling_core::{
    Dimension, NodeFilter, Quantity, Term,
    resize::{
        self, Delay, Formula, Headroom, Key, OnOomKill, PerValue, Pin, Policy, Resource,
        UpdateMode, Values,
    },
};
use serde_json::{Value, json, value::RawValue};

use super::{
    TargetRef,
    spec::{self as schema, ProportionalResizer},
};
use crate::{
    Input, InvalidSpec,
    parse::{FieldPath, NAME, Syntax, deserialize, from_raw, inputs, nodes, quantity, until},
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
    /// Why a setting does nothing, if one does. That is no reason to stop resizing.
    pub idle_setting: Option<&'static str>,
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
        let mut filter =
            NodeFilter { include_unschedulable: true, for_resizing: true, ..NodeFilter::default() };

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
        policy.update_mode = match spec.update_mode {
            None | Some(schema::UpdateMode::Rollout) => UpdateMode::Rollout,
            Some(schema::UpdateMode::InPlaceOrRollout) => UpdateMode::InPlaceOrRollout,
        };
        policy.on_oom_kill = match spec.on_oom_kill {
            None | Some(schema::OnOomKill::Raise) => OnOomKill::Raise,
            Some(schema::OnOomKill::Report) => OnOomKill::Report,
        };
        let pin = spec.pin.map(|spec| pin(spec, &policy.formulas, &at.child("pin")));
        policy.pin = pin.transpose()?;
        let has_limit = policy.managed_at(Timestamp::MIN).any(Key::is_memory_limit);
        let idle_setting = (spec.on_oom_kill.is_some() && !has_limit)
            .then_some("onOOMKill does nothing, as no container has a formula for limits.memory");
        Ok(Self { target, suspend: spec.suspend, filter, inputs, policy, idle_setting })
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

fn pin(
    spec: schema::Pin,
    formulas: &PerValue<Formula>,
    at: &FieldPath,
) -> Result<Pin, InvalidSpec> {
    let containers = at.child("containers");
    if spec.containers.is_empty() {
        return Err(containers.invalid("name at least one container, or set pin to null"));
    }
    let mut values = Values::default();
    for (name, container) in spec.containers {
        let at = containers.child(&name);
        if formulas.keys().all(|key| key.container != name) {
            return Err(at.invalid(schema::UNKNOWN_CONTAINER));
        }
        let fields = [container.requests, container.limits].map(|amounts| {
            let schema::Amounts { cpu, memory, ephemeral_storage } = amounts.unwrap_or_default();
            [cpu, memory, ephemeral_storage]
        });
        values.extend(each_value(&name, fields, &at, |value, resource, at| {
            let amount = upper_bound(Some(value), resource, at)?;
            let is_positive = amount > Quantity::default();
            is_positive.then_some(amount).ok_or_else(|| at.invalid(schema::NOT_POSITIVE))
        })?);
    }
    Ok(Pin { values, until: until(spec.until, &at.child("until"))? })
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
    let fields = [spec.requests, spec.limits].map(|resources| {
        let schema::Resources { cpu, memory, ephemeral_storage } = resources.unwrap_or_default();
        [cpu, memory, ephemeral_storage]
    });
    each_value(&spec.name, fields, at, |value, resource, at| formula(value, resource, inputs, at))
}

/// Parses a container's requests and then its limits, each in the order of [`Resource::ALL`].
fn each_value<T, U>(
    container: &str,
    fields: [[Option<T>; 3]; 2],
    at: &FieldPath,
    parse: impl Fn(T, Resource, &FieldPath) -> Result<U, InvalidSpec>,
) -> Result<Vec<(Key, U)>, InvalidSpec> {
    let mut parsed = Vec::new();
    for (field, values) in [resize::Field::Requests, resize::Field::Limits].into_iter().zip(fields)
    {
        for (&resource, value) in Resource::ALL.iter().zip(values) {
            let Some(value) = value else { continue };
            let at = at.child(field.as_str()).child(resource.as_str());
            parsed.push((Key::new(container, field, resource), parse(value, resource, &at)?));
        }
    }
    if parsed.is_empty() {
        return Err(at.invalid(schema::NO_VALUE));
    }
    Ok(parsed)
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
    let (min, max) = (read(spec.min, "min")?, upper_bound(spec.max, resource, &at.child("max"))?);
    let max = Some(max).filter(|&max| max != Quantity::default());
    let unbounded = at.check(Formula::new(base, step, terms))?;
    let mut formula = at.child("max").check(unbounded.between(min, max))?;
    if !has_amount {
        return Err(at.invalid(schema::NO_AMOUNT));
    }
    formula.combine = spec.combine.unwrap_or_default().into();
    Ok(formula)
}

/// A `max` or a pin cuts a value at once, so one that lacks its unit would kill the pods.
fn upper_bound(
    value: Option<Value>,
    resource: Resource,
    at: &FieldPath,
) -> Result<Quantity, InvalidSpec> {
    const MEGABYTE: f64 = 1e6;
    let amount = amount(value, resource, at)?;
    if resource != Resource::Cpu && (1.0..MEGABYTE).contains(&amount.as_f64()) {
        let bytes = amount.as_f64();
        return Err(at.invalid(format!("is only {bytes} bytes; give it a unit, as in 512Mi")));
    }
    Ok(amount)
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
