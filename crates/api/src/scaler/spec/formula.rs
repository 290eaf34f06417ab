//! `spec.linear` and `spec.ladder`.

use std::collections::BTreeMap;

use scaling_core::MAX_REPLICAS;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::spec::{Combine, InputTerms, MAX_INPUTS, MAX_RESOURCES, quantity};

pub(crate) const MAX_RUNGS: usize = 2048;
/// Comparing all pairs of rungs would cost more than the API server allows a rule, so in a longer list
/// only the parser finds a threshold that is given twice.
const MAX_COMPARED_RUNGS: usize = 64;

/// Replicas in proportion to the cluster. With nodesPerReplica: 16, 44 nodes give 2.75, which is
/// rounded up to 3. Each field that ends in PerReplica gives such a term, and by default the largest
/// wins. A cluster-proportional-autoscaler's linear block can be pasted here.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    {
        "rule": "(has(self.coresPerReplica) && self.coresPerReplica > 0.0) || (has(self.nodesPerReplica) && self.nodesPerReplica > 0.0) || (has(self.resourcesPerReplica) && self.resourcesPerReplica.exists(name, type(self.resourcesPerReplica[name]) == int ? self.resourcesPerReplica[name] > 0 : self.resourcesPerReplica[name].matches('^[+0.]*[1-9]'))) || (has(self.inputsPerReplica) && size(self.inputsPerReplica) > 0)",
        "message": "set coresPerReplica, nodesPerReplica or one of resourcesPerReplica above 0, or use inputsPerReplica",
    },
    {
        "rule": "self.max == 0 || self.max >= self.min",
        "message": "max must not be below min; 0 means no limit",
    },
    {
        "rule": "!self.preventSinglePointFailure || self.max != 1",
        "message": "preventSinglePointFailure needs a max of at least 2",
    },
]))]
pub struct Linear {
    /// One replica for this many allocatable cores. May be fractional; 0 or absent is unused.
    #[schemars(range(min = 0))]
    pub cores_per_replica: Option<f64>,
    /// One replica for this many nodes. May be fractional; 0 or absent is unused.
    #[schemars(range(min = 0))]
    pub nodes_per_replica: Option<f64>,
    /// One replica for this quantity of an allocatable resource, such as memory: 512Gi or
    /// nvidia.com/gpu: 8. Write a fraction as 500m or "0.5"; 0 is unused. The resource pods
    /// is the room that nodes have for pods; to count the pods themselves, use inputsPerReplica. A name
    /// with no "/" must be one of Kubernetes' own. A virtual node has no resources.
    #[schemars(
        with = "Option<BTreeMap<String, Quantity>>",
        extend("maxProperties" = MAX_RESOURCES)
    )]
    pub resources_per_replica: Option<BTreeMap<String, Value>>,
    /// One replica for this many objects of an input, by its name in spec.inputs, such as pods: 1000.
    /// The number must be above 0, and may be fractional. If the input counts the target's own pods,
    /// it must be above 1.
    #[schemars(with = "Option<InputTerms>")]
    pub inputs_per_replica: Option<BTreeMap<String, f64>>,
    /// With several terms, whether to take the largest (Max, the default), the smallest (Min) or
    /// their total (Sum).
    #[serde(default)]
    pub combine: Combine,
    /// Replicas to add before rounding up. Defaults to 0.
    #[serde(default)]
    #[schemars(range(min = 0, max = MAX_REPLICAS))]
    pub base: f64,
    /// The fewest replicas. Defaults to 1. A value of 0 is treated as 1; use scaleToZero to allow 0.
    #[serde(default = "default_min")]
    #[schemars(range(min = 0, max = MAX_REPLICAS))]
    pub min: i32,
    /// The most replicas. 0, the default, means no limit.
    #[serde(default)]
    #[schemars(range(min = 0, max = MAX_REPLICAS))]
    pub max: i32,
    /// If true, at least 2 replicas when more than one node counts.
    #[serde(default)]
    pub prevent_single_point_failure: bool,
    /// If true, cordoned and NotReady nodes count too.
    #[serde(default)]
    pub include_unschedulable_nodes: bool,
    /// If true, 0 replicas when the combined terms are 0, whatever base and min say.
    #[serde(default)]
    pub scale_to_zero: bool,
}

/// Replicas in steps. Each list gives the highest rung whose threshold the cluster has reached, or
/// its lowest rung if it has reached none. The list that gives most replicas wins. A
/// cluster-proportional-autoscaler's ladder block can be pasted here.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "(has(self.coresToReplicas) && size(self.coresToReplicas) > 0) || (has(self.nodesToReplicas) && size(self.nodesToReplicas) > 0) || (has(self.inputsToReplicas) && size(self.inputsToReplicas) > 0)",
    "message": "give coresToReplicas or nodesToReplicas a rung, or use inputsToReplicas",
}]))]
pub struct Ladder {
    /// Rungs of [cores, replicas], in any order. At most 2048.
    #[schemars(with = "Option<Rungs>")]
    pub cores_to_replicas: Option<Vec<Vec<i64>>>,
    /// Rungs of [nodes, replicas], in any order. At most 2048.
    #[schemars(with = "Option<Rungs>")]
    pub nodes_to_replicas: Option<Vec<Vec<i64>>>,
    /// Rungs of [objects, replicas] for each input, by its name in spec.inputs, such as
    /// routes: [[0, 2], [500, 4]].
    #[schemars(with = "Option<BTreeMap<String, InputRungs>>", extend("maxProperties" = MAX_INPUTS))]
    pub inputs_to_replicas: Option<BTreeMap<String, Vec<Vec<i64>>>>,
    /// If true, cordoned and NotReady nodes count too.
    #[serde(default)]
    pub include_unschedulable_nodes: bool,
}

#[derive(JsonSchema)]
struct Rungs(#[schemars(schema_with = "rungs")] ());

#[derive(JsonSchema)]
struct InputRungs(#[schemars(schema_with = "input_rungs")] ());

#[derive(JsonSchema)]
struct Quantity(#[schemars(schema_with = "quantity")] ());

fn rungs(_: &mut SchemaGenerator) -> Schema {
    // The API server prices a loop by the longest list that it could get, so this one is a literal.
    let indexes = Vec::from_iter((0..MAX_COMPARED_RUNGS).map(|index| index.to_string())).join(",");
    json_schema!({
        "type": "array",
        "maxItems": MAX_RUNGS,
        "x-kubernetes-validations": [{
            "rule": format!(
                "size(self) > {MAX_COMPARED_RUNGS} || [{indexes}].all(i, i >= size(self) || \
                 self.exists_one(rung, rung[0] == self[i][0]))"
            ),
            "message": "two rungs have the same threshold; keep one",
        }],
        "items": {
            "type": "array",
            "minItems": 2,
            "maxItems": 2,
            "items": { "type": "integer", "format": "int64", "minimum": 0 },
            "x-kubernetes-validations": [{
                "rule": format!("size(self) == 2 && self[1] <= {MAX_REPLICAS}"),
                "message": format!("a rung is [threshold, replicas], with at most {MAX_REPLICAS} replicas"),
            }],
        },
    })
}

fn input_rungs(generator: &mut SchemaGenerator) -> Schema {
    let mut schema = rungs(generator);
    schema.insert("minItems".into(), 1.into());
    schema
}

fn default_min() -> i32 {
    1
}
