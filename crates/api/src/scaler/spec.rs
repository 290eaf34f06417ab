//! A scaler's spec as users write it. Doc comments here are the text of `kubectl explain`.
//!
//! The parser refuses unknown fields, so that none silently does nothing. A field added later must
//! therefore have no default in the schema: the CRD is upgraded first, and the older operator
//! would find that default in every object.

#![expect(clippy::duplicated_attributes, reason = "printer columns share their types")]
#![expect(missing_docs, reason = "the schema takes each text once, from a field or from its type")]

mod behavior;
mod formula;
mod placement;

use kube::CustomResource;
use scaling_core::MAX_REPLICAS;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::{behavior::*, formula::*, placement::*};
use super::Status;
use crate::spec::{
    API_VERSION_PATTERN, Inputs, KIND_PATTERN, MAX_LABEL_LENGTH, MAX_NAME_LENGTH, NAME_PATTERN,
    end_of_a_pin,
};
pub use crate::spec::{Combine, ExcludedTaint, Expression, InputSpec, Nodes, Selector};

pub(crate) const MAX_SCHEDULES: usize = 32;

/// The workload to scale, and how its replica count follows the size of the cluster.
#[derive(CustomResource, Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[kube(
    group = "autoscaling.proportional.dev",
    version = "v1",
    kind = "ProportionalScaler",
    namespaced,
    shortname = "pscaler",
    category = "autoscaling",
    status = "Status",
    derive = "PartialEq",
    doc = "ProportionalScaler keeps the replicas of one workload in proportion to the size of the cluster.",
    printcolumn(name = "Target", type_ = "string", json_path = ".status.target"),
    printcolumn(name = "Mode", type_ = "string", json_path = ".status.mode"),
    printcolumn(name = "Nodes", type_ = "integer", json_path = ".status.nodes"),
    printcolumn(name = "Cores", type_ = "integer", json_path = ".status.cores"),
    printcolumn(name = "Desired", type_ = "integer", json_path = ".status.desiredReplicas"),
    printcolumn(name = "Current", type_ = "integer", json_path = ".status.currentReplicas"),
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
    printcolumn(
        name = "Recommended",
        type_ = "integer",
        json_path = ".status.recommendedReplicas",
        priority = 1
    ),
    printcolumn(
        name = "Available",
        type_ = "integer",
        json_path = ".status.availableReplicas",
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
#[schemars(extend("x-kubernetes-validations" = [
    {
        "rule": "has(self.linear) != has(self.ladder)",
        "message": "set exactly one of linear and ladder",
    },
    {
        "rule": "!has(self.minReplicas) || !has(self.maxReplicas) || self.maxReplicas >= self.minReplicas",
        "message": "maxReplicas must not be below minReplicas",
    },
    {
        "rule": "!has(self.inputs) || self.inputs.all(i, (has(self.linear) && has(self.linear.inputsPerReplica) && i.name in self.linear.inputsPerReplica) || (has(self.ladder) && has(self.ladder.inputsToReplicas) && i.name in self.ladder.inputsToReplicas))",
        "message": "no term uses one of the inputs; name it in linear.inputsPerReplica or ladder.inputsToReplicas, or remove it",
    },
    {
        "rule": "!has(self.linear) || !has(self.linear.inputsPerReplica) || self.linear.inputsPerReplica.all(name, has(self.inputs) && self.inputs.exists(i, i.name == name))",
        "message": "a key of linear.inputsPerReplica names no input; add one of that name to spec.inputs",
    },
    {
        "rule": "!has(self.ladder) || !has(self.ladder.inputsToReplicas) || self.ladder.inputsToReplicas.all(name, has(self.inputs) && self.inputs.exists(i, i.name == name))",
        "message": "a key of ladder.inputsToReplicas names no input; add one of that name to spec.inputs",
    },
]))]
pub struct ProportionalScalerSpec {
    pub scale_target_ref: ScaleTargetRef,
    /// If true, the scaler reports its recommendation, but does not change the target.
    #[serde(default)]
    pub suspend: bool,
    /// The fewest replicas, whatever the formula, schedules and placement limit say. It applies at
    /// once. Only pin overrides it, or the range of a target that is an HPA or a ScaledObject.
    #[schemars(range(min = 0, max = MAX_REPLICAS))]
    pub min_replicas: Option<i32>,
    /// The most replicas, whatever the formula and schedules say. It applies at once, and 0 means 0.
    /// Only pin overrides it, or the range of a target that is an HPA or a ScaledObject.
    #[schemars(range(min = 0, max = MAX_REPLICAS))]
    pub max_replicas: Option<i32>,
    pub pin: Option<Pin>,
    pub nodes: Option<Nodes>,
    /// Up to four sets of objects to count, such as pods or services. Each must be used in
    /// linear.inputsPerReplica or ladder.inputsToReplicas.
    #[schemars(with = "Option<Inputs>")]
    pub inputs: Option<Vec<InputSpec>>,
    pub linear: Option<Linear>,
    pub ladder: Option<Ladder>,
    pub zones: Option<Zones>,
    pub placement_limit: Option<PlacementLimit>,
    /// Minimums and maximums that apply at set times. Where schedules overlap, the highest minimum
    /// and the lowest maximum apply. If those two disagree, the minimum wins.
    #[schemars(length(max = MAX_SCHEDULES))]
    pub schedules: Option<Vec<Schedule>>,
    #[serde(default)]
    #[schemars(extend("default" = {}))]
    pub behavior: Behavior,
}

/// The workload to scale, in the scaler's own namespace.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "has(self.apiVersion) || self.kind in ['Deployment', 'StatefulSet', 'ReplicaSet', 'ReplicationController', 'HorizontalPodAutoscaler', 'ScaledObject']",
    "message": "apiVersion is required unless kind is Deployment, StatefulSet, ReplicaSet, ReplicationController, HorizontalPodAutoscaler or ScaledObject, spelled just so",
}]))]
pub struct ScaleTargetRef {
    /// The target's API group and version, such as argoproj.io/v1alpha1. You can leave it out for a
    /// Deployment, StatefulSet, ReplicaSet, ReplicationController, HorizontalPodAutoscaler or
    /// ScaledObject.
    #[schemars(length(max = MAX_NAME_LENGTH), regex(pattern = API_VERSION_PATTERN))]
    pub api_version: Option<String>,
    /// Deployment (the default), StatefulSet, ReplicaSet, ReplicationController, or any other
    /// namespaced kind with a /scale subresource. It can also be another autoscaler, whose floor
    /// the scaler then sets: the minReplicas of a HorizontalPodAutoscaler, or the minReplicaCount of
    /// a KEDA ScaledObject.
    #[serde(default = "default_kind")]
    #[schemars(length(max = MAX_LABEL_LENGTH), regex(pattern = KIND_PATTERN))]
    pub kind: String,
    /// The target's name.
    #[schemars(length(max = MAX_NAME_LENGTH), regex(pattern = NAME_PATTERN))]
    pub name: String,
}

/// Sets the replica count at once and keeps it there, for use in an incident. It overrides the
/// formula, schedules, minReplicas and maxReplicas. When it ends, the count returns to normal as
/// fast as behavior allows.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Pin {
    /// The replica count. It may be 0.
    #[schemars(range(min = 0, max = MAX_REPLICAS))]
    pub replicas: i32,
    /// When the pin ends, such as "2027-03-01T05:00:00Z". Without it, the pin lasts until you remove
    /// it. A pin whose time has passed does nothing, so set this again, or to null, when you pin again.
    #[schemars(transform = end_of_a_pin)]
    pub until: Option<String>,
}

/// A minimum, a maximum or both. They apply from each start until the duration has passed.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    {
        "rule": "has(self.minReplicas) || has(self.maxReplicas)",
        "message": "set minReplicas, maxReplicas or both",
    },
    {
        "rule": "!has(self.minReplicas) || !has(self.maxReplicas) || self.maxReplicas >= self.minReplicas",
        "message": "maxReplicas must not be below minReplicas",
    },
]))]
pub struct Schedule {
    /// What the status calls this schedule.
    #[schemars(length(min = 1, max = MAX_LABEL_LENGTH))]
    pub name: String,
    /// A five-field cron line, such as "0 9 * * 1-5", or one RFC 3339 instant, such as
    /// "2027-03-01T20:00:00+09:00".
    #[schemars(length(min = 1, max = MAX_NAME_LENGTH))]
    pub start: String,
    /// How long the schedule lasts after each start, such as 9h30m or 2d. At most 31 days.
    #[schemars(length(min = 1, max = MAX_LABEL_LENGTH))]
    pub duration: String,
    /// The IANA time zone of the cron line, such as Asia/Tokyo. Defaults to UTC.
    #[serde(default = "default_time_zone")]
    #[schemars(length(min = 1, max = MAX_LABEL_LENGTH))]
    pub time_zone: String,
    /// The fewest replicas while the schedule lasts. It applies at once.
    #[schemars(range(min = 0, max = MAX_REPLICAS))]
    pub min_replicas: Option<i32>,
    /// The most replicas while the schedule lasts. It applies at once, and 0 means 0.
    #[schemars(range(min = 0, max = MAX_REPLICAS))]
    pub max_replicas: Option<i32>,
}

fn default_kind() -> String {
    "Deployment".into()
}

fn default_time_zone() -> String {
    "UTC".into()
}
