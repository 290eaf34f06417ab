//! What the caller has seen of the cluster and of the target.

use crate::{ClusterSize, MAX_REPLICAS};

/// The world at the moment of a decision.
#[derive(Clone, Copy, Debug)]
pub struct Observation<'a> {
    /// The cluster.
    pub size: &'a ClusterSize,
    /// The watches that may have missed a change.
    pub stale: &'a [Stale<'a>],
    /// The count that the target holds.
    pub replicas: u32,
    /// The target's highest `availableReplicas` of the last 10 s, for the placement limit. `None`,
    /// as in a rollout, means that all of `replicas` are running.
    pub running: Option<u32>,
    /// The counts that the target accepts, if its count is another autoscaler's floor.
    pub range: Option<TargetRange>,
}

/// The values that another autoscaler accepts for its floor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TargetRange {
    least: u32,
    most: u32,
    pub(crate) owner: RangeOwner,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RangeOwner {
    Hpa,
    ScaledObject,
}

/// A watch that may have missed a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stale<'a> {
    /// That of the nodes. Only a pin scales down.
    Nodes,
    /// That of an input whose kind is not served. Only a pin scales down, and the scale-down window
    /// starts afresh afterwards: the objects may come back one by one.
    Unserved(&'a str),
    /// That of an input whose first count is expected shortly. The count stays as it is.
    Counting(&'a str),
    /// That of an input, by its name. Only a pin scales down.
    Input(&'a str),
    /// That of any other resource, such as `deployments`. Nothing scales down.
    Other(&'a str),
}

impl<'a> Observation<'a> {
    /// A workload with `replicas`, on a cluster whose size is up to date.
    pub fn new(size: &'a ClusterSize, replicas: u32) -> Self {
        Self { size, stale: &[], replicas, running: None, range: None }
    }

    /// With no target at hand, the placement limit counts every placeable node.
    pub fn without_target(size: &'a ClusterSize) -> Self {
        Self::new(size, MAX_REPLICAS)
    }

    pub(crate) fn running_pods(&self) -> u32 {
        self.running.map_or(self.replicas, |running| running.min(self.replicas))
    }

    /// The one to name as the cause of a hold.
    pub(crate) fn first_stale(&self) -> Option<Stale<'a>> {
        self.stale.iter().copied().min()
    }
}

impl TargetRange {
    /// For a HorizontalPodAutoscaler's `minReplicas`.
    pub fn hpa(max_replicas: u32) -> Self {
        Self { least: 1, most: max_replicas, owner: RangeOwner::Hpa }
    }

    /// For the `minReplicaCount` of a KEDA ScaledObject.
    pub fn scaled_object(idle_replica_count: Option<u32>, max_replica_count: u32) -> Self {
        let least = idle_replica_count.map_or(0, |idle| idle.saturating_add(1));
        Self { least, most: max_replica_count, owner: RangeOwner::ScaledObject }
    }

    /// With another lowest value, such as 0 for an HPA that can scale to zero.
    #[must_use]
    pub fn with_least(self, least: u32) -> Self {
        Self { least, ..self }
    }

    /// The lowest value.
    pub fn least(self) -> u32 {
        self.least
    }

    /// The highest value. It wins if it is below [`Self::least`].
    pub fn most(self) -> u32 {
        self.most
    }
}
