//! Where a target keeps its count, and which values it accepts.

use scaling_core::{MAX_REPLICAS, TargetRange};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::CappedList;

/// KEDA's default for `maxReplicaCount`.
const DEFAULT_MAX_REPLICA_COUNT: u32 = 100;

/// The field that a scaler sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CountField {
    /// `spec.replicas` of the `/scale` subresource.
    Scale,
    /// `spec.minReplicas` of a HorizontalPodAutoscaler.
    HpaMinReplicas,
    /// `spec.minReplicaCount` of a KEDA ScaledObject.
    ScaledObjectMinReplicaCount,
}

/// The counts in the `spec` of a Scale, workload, HorizontalPodAutoscaler or ScaledObject. A field
/// that holds anything but a count reads as absent, so that one odd object cannot fail a list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(from = "Wire")]
pub struct CountSpec {
    stored: Option<u32>,
    most: Option<u32>,
    idle: Option<u32>,
    /// Whether an HPA takes a `minReplicas` of 0, on a cluster that allows any to.
    may_rest: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Wire {
    replicas: Option<Lenient>,
    min_replicas: Option<Lenient>,
    max_replicas: Option<Lenient>,
    min_replica_count: Option<Lenient>,
    max_replica_count: Option<Lenient>,
    idle_replica_count: Option<Lenient>,
    metrics: CappedList<Metric, 64>,
}

/// Any JSON, at the cost of its bytes.
type Lenient = Box<RawValue>;

#[derive(Deserialize)]
struct Metric {
    r#type: MetricType,
}

#[derive(Deserialize, PartialEq)]
enum MetricType {
    /// Measured without a pod, and so able to wake a workload that has none.
    #[serde(alias = "Object")]
    External,
    #[serde(other)]
    OfPods,
}

impl CountField {
    /// The subresource through which the field is read and set, if any.
    pub fn subresource(self) -> Option<&'static str> {
        (self == Self::Scale).then_some("scale")
    }

    /// The field's name under `spec`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Scale => "replicas",
            Self::HpaMinReplicas => "minReplicas",
            Self::ScaledObjectMinReplicaCount => "minReplicaCount",
        }
    }

    /// Whether the count is another autoscaler's floor, and not the number of pods.
    pub fn is_floor(self) -> bool {
        self != Self::Scale
    }
}

impl CountSpec {
    /// The value that a JSON Patch must test for, or `None` if the field is absent. A workload at 0
    /// gives `None` too, since its Scale leaves a zero out.
    pub fn stored(&self) -> Option<u32> {
        self.stored
    }

    /// The count. An absent one is 0.
    pub fn replicas(&self) -> u32 {
        self.stored.unwrap_or(0)
    }

    /// Whether KEDA goes below the floor while no trigger is active.
    pub fn has_idle_count(&self) -> bool {
        self.idle.is_some()
    }

    /// The values that `field` accepts, if it is a floor.
    pub fn range(&self, field: CountField) -> Option<TargetRange> {
        match field {
            CountField::Scale => None,
            CountField::HpaMinReplicas => {
                let range = TargetRange::hpa(self.most.unwrap_or(MAX_REPLICAS));
                Some(if self.may_rest { range.with_least(0) } else { range })
            }
            CountField::ScaledObjectMinReplicaCount => {
                let most = self.most.unwrap_or(DEFAULT_MAX_REPLICA_COUNT);
                Some(TargetRange::scaled_object(self.idle, most))
            }
        }
    }
}

impl From<Wire> for CountSpec {
    fn from(wire: Wire) -> Self {
        let count = |field: Option<Lenient>| field?.get().parse::<u32>().ok();
        let hpa_floor = count(wire.min_replicas);
        let can_wake = wire.metrics.0.iter().any(|metric| metric.r#type == MetricType::External);
        Self {
            stored: (count(wire.replicas).filter(|&replicas| replicas != 0))
                .or(hpa_floor)
                .or(count(wire.min_replica_count)),
            most: count(wire.max_replicas).or(count(wire.max_replica_count)),
            idle: count(wire.idle_replica_count),
            may_rest: can_wake || hpa_floor == Some(0),
        }
    }
}
