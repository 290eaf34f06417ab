//! Where a target keeps its count, and which values it accepts.

use scaling_core::{MAX_REPLICAS, TargetRange};
use serde::{Deserialize, de::IgnoredAny};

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
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Lenient {
    Count(u32),
    Other(IgnoredAny),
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

    /// The values that `field` accepts, if it is a floor.
    pub fn range(&self, field: CountField) -> Option<TargetRange> {
        match field {
            CountField::Scale => None,
            CountField::HpaMinReplicas => Some(TargetRange::hpa(self.most.unwrap_or(MAX_REPLICAS))),
            CountField::ScaledObjectMinReplicaCount => {
                let most = self.most.unwrap_or(DEFAULT_MAX_REPLICA_COUNT);
                Some(TargetRange::scaled_object(self.idle, most))
            }
        }
    }
}

impl From<Wire> for CountSpec {
    fn from(wire: Wire) -> Self {
        let count =
            |field| if let Some(Lenient::Count(count)) = field { Some(count) } else { None };
        Self {
            stored: (count(wire.replicas).filter(|&replicas| replicas != 0))
                .or(count(wire.min_replicas))
                .or(count(wire.min_replica_count)),
            most: count(wire.max_replicas).or(count(wire.max_replica_count)),
            idle: count(wire.idle_replica_count),
        }
    }
}
