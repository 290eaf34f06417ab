//! From a scaler's spec to types that can be trusted.

mod behavior;
mod formula;
mod placement;
mod schedule;

use scaling_core::{Formula, NodeFilter, Pin, Policy, Selector};
use serde_json::{Value, json, value::RawValue};

use super::{
    Kind, TargetRef,
    spec::{self as schema, ProportionalScaler},
};
use crate::{
    Input, InvalidSpec,
    parse::{API_VERSION, FieldPath, KIND, NAME, deserialize, from_raw, inputs, nodes, until},
};

/// A valid spec.
#[derive(Clone, Debug, PartialEq)]
pub struct Spec {
    /// What to size.
    pub target: TargetRef,
    /// Whether only to recommend.
    pub suspend: bool,
    /// The nodes to count.
    pub filter: NodeFilter,
    /// The other objects to count. The formula uses each of them.
    pub inputs: Vec<Input>,
    /// How the cluster's size becomes a replica count.
    pub policy: Policy,
}

impl ProportionalScaler {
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

    /// Parses the `spec` of a ProportionalScaler, applying the schema's defaults.
    pub fn parse(spec: Value) -> Result<Self, InvalidSpec> {
        let at = FieldPath::spec();
        let spec = deserialize::<ProportionalScaler>(spec)?;
        let target = target(spec.scale_target_ref, &at.child("scaleTargetRef"))?;
        let inputs = inputs::parse(spec.inputs, &at.child("inputs"))?;
        let mut filter = NodeFilter::default();
        let formula: Formula = match (spec.linear, spec.ladder) {
            (Some(linear), None) => {
                formula::linear(linear, &inputs, &mut filter, &at.child("linear"))?.into()
            }
            (None, Some(ladder)) => {
                formula::ladder(ladder, &inputs, &mut filter, &at.child("ladder"))?.into()
            }
            _ => return Err(at.invalid("set exactly one of linear and ladder")),
        };
        inputs::check_all_used(
            &inputs,
            &formula.dimensions().cloned().collect::<Vec<_>>(),
            &at.child("inputs"),
        )?;

        let mut policy = Policy::new(formula);
        policy.pin = spec.pin.map(|spec| pin(spec, &at.child("pin"))).transpose()?;
        (policy.min_replicas, policy.max_replicas) =
            at.replica_range(spec.min_replicas, spec.max_replicas)?;
        policy.schedules =
            at.child("schedules").list(spec.schedules, schema::MAX_SCHEDULES, schedule::parse)?;
        policy.behavior = behavior::parse(spec.behavior, &at.child("behavior"))?;
        policy.allow_empty = nodes::counted(spec.nodes, &mut filter, &at.child("nodes"))?;
        if let Some(zones) = spec.zones {
            policy.zones = Some(placement::zones(zones, &mut filter, &at.child("zones"))?);
        }
        if let Some(limit) = spec.placement_limit {
            placement::limit(limit, &mut filter, &mut policy, &at.child("placementLimit"))?;
        }
        Ok(Self { target, suspend: spec.suspend, filter, inputs, policy })
    }

    /// Refuses a formula in which each of the target's pods calls for another. `label` gives the value
    /// that those pods have for a key.
    pub fn check_own_pods<'a>(
        &self,
        label: impl Fn(&str) -> Option<&'a str>,
    ) -> Result<(), InvalidSpec> {
        self.refuse_runaway(|selector| selector.matches(&label))
    }

    /// As [`Self::check_own_pods`] for pods whose labels are unknown, so that only an input with no
    /// selector is sure to count them.
    pub fn check_unknown_pods(&self) -> Result<(), InvalidSpec> {
        self.refuse_runaway(|selector| *selector == Selector::default())
    }

    fn refuse_runaway(&self, selects_them: impl Fn(&Selector) -> bool) -> Result<(), InvalidSpec> {
        let counts_them = |input: &Input| input.counts_pods() && selects_them(&input.selector);
        let is_circular =
            |name: &str| self.inputs.iter().any(|it| it.name == name && counts_them(it));
        match self.inputs.iter().position(counts_them) {
            Some(index) if self.policy.formula.runs_away(is_circular) => {
                Err(FieldPath::spec().child("inputs").item(index).invalid(format_args!(
                    "counts the pods of {}, so each replica would call for another; add a selector \
                     that leaves them out",
                    self.target,
                )))
            }
            _ => Ok(()),
        }
    }

    /// `linear` or `ladder`.
    pub fn mode(&self) -> &'static str {
        if matches!(self.policy.formula, Formula::Linear(_)) { "linear" } else { "ladder" }
    }
}

fn pin(spec: schema::Pin, at: &FieldPath) -> Result<Pin, InvalidSpec> {
    let until = until(spec.until, &at.child("until"))?;
    Ok(Pin { replicas: at.child("replicas").replicas(spec.replicas)?, until })
}

fn target(target: schema::ScaleTargetRef, at: &FieldPath) -> Result<TargetRef, InvalidSpec> {
    NAME.check(&target.name, &at.child("name"))?;
    KIND.check(&target.kind, &at.child("kind"))?;
    if let Some(api_version) = &target.api_version {
        API_VERSION.check(api_version, &at.child("apiVersion"))?;
    }
    let kind = Kind::new(target.api_version.as_deref(), &target.kind).ok_or_else(|| {
        at.invalid(
            "apiVersion is required unless kind is Deployment, StatefulSet, ReplicaSet, \
             ReplicationController, HorizontalPodAutoscaler or ScaledObject, spelled just so",
        )
    })?;
    Ok(TargetRef { kind, name: target.name })
}
