//! A resizer's spec as users write it. Doc comments here are the text of `kubectl explain`.

#![expect(clippy::duplicated_attributes, reason = "printer columns share their types")]
#![expect(missing_docs, reason = "the schema takes each text once, from a field or from its type")]

use std::collections::BTreeMap;

use kube::CustomResource;
use scaling_core::resize::Policy;
use schemars::{JsonSchema, Schema};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub(super) use super::status::MAX_CONTAINERS;
use super::{Status, WorkloadKind};
pub use crate::spec::{Combine, ExcludedTaint, Expression, InputSpec, Nodes, Selector};
use crate::spec::{
    Inputs, MAX_INPUTS, MAX_LABEL_LENGTH, MAX_NAME_LENGTH, NAME_PATTERN, end_of_a_pin, quantity,
};

pub(crate) const MAX_GROW_AFTER: u32 = 3600;
pub(crate) const MAX_SHRINK_AFTER: u32 = 7 * 86_400;
pub(crate) const CONTAINER_PATTERN: &str = r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$";
pub(crate) const NO_AMOUNT: &str = "give a base, a step or a min; without one, the amount is 0";
pub(crate) const NO_VALUE: &str = "set cpu, memory or ephemeral-storage under requests or limits";
pub(crate) const NOT_POSITIVE: &str = "must be above 0";
pub(crate) const UNKNOWN_CONTAINER: &str = "pin names a container that is not in spec.containers";
pub(crate) const LESS_THAN_A_BYTE: &str =
    "is less than a byte: m means a thousandth; write Mi or M";

/// The workload to resize, and how its requests and limits follow the cluster.
#[derive(CustomResource, Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[kube(
    group = "autoscaling.proportional.dev",
    version = "v1",
    kind = "ProportionalResizer",
    namespaced,
    shortname = "presizer",
    category = "autoscaling",
    status = "Status",
    derive = "PartialEq",
    doc = "ProportionalResizer keeps the requests and limits of one workload in proportion to the size of the cluster.",
    printcolumn(name = "Target", type_ = "string", json_path = ".status.target"),
    printcolumn(name = "Nodes", type_ = "integer", json_path = ".status.nodes"),
    printcolumn(name = "CPU", type_ = "string", json_path = ".status.cpu"),
    printcolumn(name = "Memory", type_ = "string", json_path = ".status.memory"),
    printcolumn(
        name = "Ready",
        type_ = "string",
        json_path = r#".status.conditions[?(@.type=="Ready")].status"#
    ),
    printcolumn(
        name = "Reason",
        type_ = "string",
        json_path = r#".status.conditions[?(@.type=="Ready")].reason"#
    ),
    printcolumn(
        name = "Limit",
        type_ = "string",
        json_path = r#".status.conditions[?(@.type=="ScalingLimited")].reason"#
    ),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"),
    printcolumn(name = "Pods", type_ = "integer", json_path = ".status.pods.total", priority = 1),
    printcolumn(
        name = "Resized",
        type_ = "integer",
        json_path = ".status.pods.resized",
        priority = 1
    ),
    printcolumn(name = "Guarded", type_ = "boolean", json_path = ".status.guarded", priority = 1),
    printcolumn(
        name = "Explanation",
        type_ = "string",
        json_path = ".status.explanation",
        priority = 1
    )
)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = spec_rules()))]
pub struct ProportionalResizerSpec {
    pub target_ref: TargetRef,
    /// The containers to resize, at most 8.
    #[schemars(
        length(min = 1, max = MAX_CONTAINERS),
        extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"])
    )]
    pub containers: Vec<Container>,
    /// How much larger a cluster a resize provides for, as a fraction from 0 to 4. With the default,
    /// 0.25, a resize at 100 nodes sets what 125 nodes need. More headroom means fewer resizes.
    #[serde(default = "default_headroom")]
    #[schemars(range(min = 0, max = 4))]
    pub headroom: f64,
    /// For how long a value must be too low before it is raised, so that a burst of nodes causes one
    /// resize. From 0 to 3600; defaults to 30.
    #[serde(default = "default_grow_after")]
    #[schemars(range(min = 0, max = MAX_GROW_AFTER))]
    pub grow_after_seconds: i64,
    /// For how long a value must be too high before it is lowered. From 0 to 604800, a week; defaults
    /// to 86400, a day.
    #[serde(default = "default_shrink_after")]
    #[schemars(range(min = 0, max = MAX_SHRINK_AFTER))]
    pub shrink_after_seconds: i64,
    /// How a new size reaches the pods. Rollout, the default, writes the pod template, so the pods are
    /// replaced. InPlaceOrRollout resizes them while they run, and writes the template only for growth
    /// that cannot be made so. It does not suit a program that reads its limit only at its start, such
    /// as a JVM. Without the chart's admission policies, it acts as Rollout.
    pub update_mode: Option<UpdateMode>,
    /// What to do when a container is OOM-killed at a memory limit that the resizer manages. Raise, the
    /// default, raises the limit by half, with a factor on its formula. The factor reaches 4 at most,
    /// and lasts until you edit the formula's base, step or terms. Report only reports the kill.
    #[serde(rename = "onOOMKill")]
    pub on_oom_kill: Option<OnOomKill>,
    /// If true, the resizer reports what it would set, but does not change the target. Its timers
    /// start again when it resumes.
    #[serde(default)]
    pub suspend: bool,
    /// Amounts to set at once and keep, as in an incident. A pin beats the formulas, min, max, the
    /// timers and a contest, but not what Kubernetes would refuse. When it ends, the shrink timer
    /// starts, also for a value above its max.
    pub pin: Option<Pin>,
    /// Which nodes count. By default all do, cordoned and NotReady ones too.
    #[schemars(transform = describe_allow_empty)]
    pub nodes: Option<Nodes>,
    /// Objects to count besides nodes, such as pods or services, at most 4. Use each by its name under
    /// inputsPerStep.
    #[schemars(with = "Option<Inputs>")]
    pub inputs: Option<Vec<InputSpec>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum UpdateMode {
    Rollout,
    InPlaceOrRollout,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum OnOomKill {
    Raise,
    Report,
}

/// The workload to resize, in the resizer's own namespace.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TargetRef {
    /// May be left out, as it is always apps/v1.
    #[schemars(extend("enum" = ["apps/v1"]))]
    pub api_version: Option<String>,
    /// Deployment (the default), StatefulSet or DaemonSet.
    #[serde(default)]
    pub kind: WorkloadKind,
    /// The target's name.
    #[schemars(length(max = MAX_NAME_LENGTH), regex(pattern = NAME_PATTERN))]
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct Pin {
    /// The amounts, by the name of a container in spec.containers, such as
    /// {metrics-server: {limits: {memory: 2Gi}}}. A value that has no formula stays as it is when the
    /// pin ends.
    #[schemars(extend("minProperties" = 1, "maxProperties" = MAX_CONTAINERS))]
    pub containers: BTreeMap<String, PinnedContainer>,
    /// When the pin ends, such as "2027-03-01T05:00:00Z". Without it, the pin lasts until you remove
    /// it. A pin whose time has passed does nothing, so set this again, or to null, when you pin again.
    #[schemars(transform = end_of_a_pin)]
    pub until: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[schemars(extend("x-kubernetes-validations" = any_value_rule()))]
pub struct PinnedContainer {
    /// The requests to pin. A managed limit is raised to its request.
    pub requests: Option<Amounts>,
    /// The limits to pin. A managed request is lowered to its limit.
    pub limits: Option<Amounts>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
#[schemars(transform = pinned_amounts)]
pub struct Amounts {
    /// CPU, such as 500m.
    #[schemars(schema_with = "quantity", skip_serializing_if = "Option::is_none")]
    pub cpu: Option<Value>,
    /// Memory, such as 2Gi.
    #[schemars(schema_with = "quantity", skip_serializing_if = "Option::is_none")]
    pub memory: Option<Value>,
    /// Ephemeral storage, such as 10Gi.
    #[schemars(schema_with = "quantity", skip_serializing_if = "Option::is_none")]
    pub ephemeral_storage: Option<Value>,
}

/// The values to manage in one container. Values that are not named here are left as they are.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[schemars(extend("x-kubernetes-validations" = any_value_rule()))]
pub struct Container {
    /// The container's name, under containers or initContainers in the pod template.
    #[schemars(length(max = MAX_LABEL_LENGTH), regex(pattern = CONTAINER_PATTERN))]
    pub name: String,
    /// The requests to manage. A request is capped by a limit that the resizer does not manage, by a
    /// LimitRange and by pod-level resources. One that would take the pod past 80% of the largest node
    /// is not set.
    pub requests: Option<Resources>,
    /// The limits to manage. A limit is raised to its request if it would be lower. It is capped by a
    /// LimitRange and by pod-level resources.
    pub limits: Option<Resources>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Resources {
    /// CPU: base + step * ceil(size / perStep), kept between min and max, in whole millicores. A CPVPA
    /// block can be pasted here.
    pub cpu: Option<Formula>,
    /// Memory: base + step * ceil(size / perStep), kept between min and max.
    #[schemars(transform = in_bytes)]
    pub memory: Option<Formula>,
    /// Ephemeral storage: base + step * ceil(size / perStep), kept between min and max.
    #[schemars(transform = in_bytes)]
    pub ephemeral_storage: Option<Formula>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = formula_rules()))]
pub struct Formula {
    /// The amount before any step, such as 40m or 35Mi. Defaults to 0. With no step, the value is
    /// this constant. Write a fraction as 500m or "0.5".
    #[serde(default)]
    #[schemars(schema_with = "quantity", skip_serializing_if = "Option::is_none")]
    pub base: Option<Value>,
    /// The amount that each step adds, such as 0.5m or 4Mi.
    #[serde(default)]
    #[schemars(schema_with = "quantity", skip_serializing_if = "Option::is_none")]
    pub step: Option<Value>,
    /// One step for this many nodes. May be fractional; 0 is unused.
    #[schemars(range(min = 0))]
    pub nodes_per_step: Option<f64>,
    /// One step for this many allocatable cores. May be fractional; 0 is unused.
    #[schemars(range(min = 0))]
    pub cores_per_step: Option<f64>,
    /// One step for this many objects, by the name of an entry in spec.inputs, such as pods: 1000. May
    /// be fractional; 0 is unused.
    #[schemars(extend(
        "maxProperties" = MAX_INPUTS,
        "additionalProperties" = { "type": "number", "minimum": 0 },
    ))]
    pub inputs_per_step: Option<BTreeMap<String, f64>>,
    /// How several terms make one number of steps: Max (the default), Min or Sum.
    pub combine: Option<Combine>,
    /// The lowest amount. A value below it is raised at once.
    #[serde(default)]
    #[schemars(schema_with = "quantity", skip_serializing_if = "Option::is_none")]
    pub min: Option<Value>,
    /// The highest amount; 0 means no maximum. A value above it is lowered to it at once, even during a
    /// rollout. With a max, a Deployment that starts new pods first may outgrow today's nodes, so that
    /// a node autoscaler can add a bigger one.
    #[serde(default)]
    #[schemars(schema_with = "quantity", skip_serializing_if = "Option::is_none")]
    pub max: Option<Value>,
}

/// Kubernetes 1.29 ignores the `maxLength` of an amount, and prices each look at one as if it filled
/// the whole request. So these rules and [`in_bytes`] read each amount once, and match no pattern.
fn formula_rules() -> Value {
    let has_term = "(has(self.nodesPerStep) && self.nodesPerStep > 0.0) \
        || (has(self.coresPerStep) && self.coresPerStep > 0.0) \
        || (has(self.inputsPerStep) && self.inputsPerStep.exists(name, self.inputsPerStep[name] > 0.0))";
    let has_step = "has(self.step) && quantity(string(self.step)).asApproximateFloat() > 0.0";
    json!([
        { "rule": "has(self.base) || has(self.step) || has(self.min)", "message": NO_AMOUNT },
        {
            "rule": format!("({has_step}) == ({has_term})"),
            "messageExpression": format!(
                "({has_term}) ? 'nodesPerStep, coresPerStep and inputsPerStep need a step above 0' \
                 : 'a step needs nodesPerStep, coresPerStep or one of inputsPerStep above 0'"
            ),
        },
        {
            "rule": "!has(self.min) || !has(self.max) || [quantity(string(self.max))].all(max, \
                max.asApproximateFloat() == 0.0 || !max.isLessThan(quantity(string(self.min))))",
            "message": "max must not be below min; 0 means no maximum",
        },
    ])
}

/// A CEL test of whether `test` holds for any of the six values that a container can have.
fn any_value(container: &str, test: impl Fn(&str) -> String) -> String {
    let fields = ["requests", "limits"].map(|field| {
        let values = ["cpu", "memory", "ephemeral__dash__storage"]
            .map(|resource| test(&format!("{container}.{field}.{resource}")));
        format!("(has({container}.{field}) && ({}))", values.join(" || "))
    });
    fields.join(" || ")
}

fn any_value_rule() -> Value {
    json!([{ "rule": any_value("self", |value| format!("has({value})")), "message": NO_VALUE }])
}

fn spec_rules() -> Value {
    let any_term = |test: &str| {
        let in_value = |value: &str| {
            let terms = format!("{value}.inputsPerStep");
            format!("(has({value}) && has({terms}) && {})", test.replace("TERMS", &terms))
        };
        format!("self.containers.exists(c, {})", any_value("c", in_value))
    };
    let used = any_term("i.name in TERMS && TERMS[i.name] > 0.0");
    let unknown =
        any_term("TERMS.exists(name, !has(self.inputs) || !self.inputs.exists(i, i.name == name))");
    json!([
        {
            "rule": format!("!has(self.inputs) || self.inputs.all(i, {used})"),
            "message": "an input is not used; name it under inputsPerStep with a number above 0, or remove it",
        },
        {
            "rule": format!("!{unknown}"),
            "message": "inputsPerStep names an input that is not in spec.inputs",
        },
        {
            "rule": "!has(self.pin) || self.pin.containers.all(name, self.containers.exists(c, c.name == name))",
            "message": UNKNOWN_CONTAINER,
        },
    ])
}

fn in_bytes(formula: &mut Schema) {
    let rule = "type(self) == int \
        || [quantity(self).asApproximateFloat()].all(size, size <= 0.0 || size >= 1.0)";
    for field in ["base", "step", "min", "max"] {
        if let Some(amount) = formula.pointer_mut(&format!("/properties/{field}")) {
            amount["x-kubernetes-validations"] =
                json!([{ "rule": rule, "message": LESS_THAN_A_BYTE }]);
        }
    }
}

/// The CPU gets a pattern and no rule, as Kubernetes 1.29's budget for rules is nearly spent.
fn pinned_amounts(amounts: &mut Schema) {
    if let Some(cpu) = amounts.pointer_mut("/properties/cpu") {
        cpu["minimum"] = 1.into();
        cpu["pattern"] = r"^(0*[1-9][0-9]*\.?[0-9]*|0*\.0*[1-9][0-9]*)m?$".into();
    }
    let rule = "type(self) == int ? self > 0 : quantity(self).asApproximateFloat() >= 1.0";
    let message = format!("{NOT_POSITIVE}, and not less than a byte: m means a thousandth");
    for resource in ["memory", "ephemeral-storage"] {
        if let Some(amount) = amounts.pointer_mut(&format!("/properties/{resource}")) {
            amount["x-kubernetes-validations"] = json!([{ "rule": rule, "message": message }]);
        }
    }
}

fn describe_allow_empty(nodes: &mut Schema) {
    if let Some(text) = nodes.pointer_mut("/properties/allowEmpty/description") {
        *text = "If true, counting no node is normal. By default it is taken for a mistake in the \
                 selector: the resizer shrinks nothing, and reports NoNodesCounted."
            .into();
    }
}

fn default_headroom() -> f64 {
    Policy::DEFAULT_HEADROOM
}

fn default_grow_after() -> i64 {
    Policy::DEFAULT_GROW_AFTER.into()
}

fn default_shrink_after() -> i64 {
    Policy::DEFAULT_SHRINK_AFTER.into()
}
