//! `spec.inputs`, and the rule that inputs and terms name each other.

use kube::core::GroupVersionKind;
use scaling_core::Dimension;

use super::{API_VERSION, FieldPath, InvalidSpec, KIND, Syntax, nodes::selector};
use crate::{
    Input,
    spec::{
        self as schema, MAX_INPUTS, MAX_LABEL_LENGTH, RESERVED_INPUT_NAME, RESERVED_INPUT_NAMES,
    },
};

static NAME: Syntax = Syntax::new(
    schema::INPUT_NAME_PATTERN,
    MAX_LABEL_LENGTH,
    "an input's name, of lower-case letters, digits and '-'",
);

pub(crate) fn parse(
    spec: Option<Vec<schema::InputSpec>>,
    at: &FieldPath,
) -> Result<Vec<Input>, InvalidSpec> {
    let inputs: Vec<Input> = at.list(spec, MAX_INPUTS, input)?;
    for (index, Input { name, .. }) in inputs.iter().enumerate() {
        if inputs[..index].iter().any(|earlier| earlier.name == *name) {
            let problem = format!("two inputs are named {name}; rename or remove one");
            return Err(at.item(index).child("name").invalid(problem));
        }
    }
    Ok(inputs)
}

/// The dimension of the term at `at`, which must name one of `inputs`.
pub(crate) fn dimension(
    name: String,
    inputs: &[Input],
    at: &FieldPath,
) -> Result<Dimension, InvalidSpec> {
    if !inputs.iter().any(|input| input.name == name) {
        return Err(at.invalid("names no input; add one of this name to spec.inputs"));
    }
    Ok(Dimension::Input(name))
}

/// An input that nothing uses would cost a watch and do nothing.
pub(crate) fn check_all_used(
    inputs: &[Input],
    used: &[Dimension],
    at: &FieldPath,
) -> Result<(), InvalidSpec> {
    for (index, Input { name, .. }) in inputs.iter().enumerate() {
        if !used.iter().any(|dimension| dimension.input() == Some(name)) {
            let problem = format!("no term uses the input {name}; use it or remove it");
            return Err(at.item(index).invalid(problem));
        }
    }
    Ok(())
}

fn input(spec: schema::InputSpec, at: &FieldPath) -> Result<Input, InvalidSpec> {
    NAME.check(&spec.name, &at.child("name"))?;
    if RESERVED_INPUT_NAMES.contains(&spec.name.as_str()) {
        return Err(at.child("name").invalid(RESERVED_INPUT_NAME));
    }
    KIND.check(&spec.kind, &at.child("kind"))?;
    let api_version = spec.api_version.as_deref().unwrap_or("v1");
    API_VERSION.check(api_version, &at.child("apiVersion"))?;
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    Ok(Input {
        name: spec.name,
        gvk: GroupVersionKind::gvk(group, version, &spec.kind),
        all_namespaces: spec.all_namespaces.unwrap_or(false),
        selector: selector(spec.selector, &at.child("selector"))?,
    })
}
