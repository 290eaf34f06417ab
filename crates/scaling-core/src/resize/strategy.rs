//! How a new template reaches a workload's pods.

/// A workload's update strategy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Strategy {
    /// Whether old pods stop before new ones start.
    pub order: Order,
    /// Whether each pod has to run on a given node, as a DaemonSet's does.
    pub is_per_node: bool,
    /// What keeps pods from being replaced, if anything does.
    pub holdback: Option<Holdback>,
}

/// The order in which a rollout replaces pods.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    /// A new pod takes the place of one that has stopped.
    #[default]
    OneStopsFirst,
    /// No pod starts until all the old ones have stopped.
    AllStopFirst,
    /// A new pod starts without waiting for an old one to stop.
    OneStartsFirst {
        /// Up to this many replicas, no pod stops before a new one is available.
        keeps_all_pods_up_to: u32,
    },
}

/// A setting that leaves running pods at their old size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holdback {
    /// The Deployment is paused.
    Paused,
    /// Pods are replaced only when someone deletes them.
    OnDelete,
    /// A StatefulSet's pods below this ordinal are not replaced.
    Partition(u32),
}

impl Strategy {
    pub(super) fn starts_new_pod_first(self) -> bool {
        matches!(self.order, Order::OneStartsFirst { .. })
    }

    /// Of the orders that it allows for this many replicas, the one that needs the least room.
    pub(super) fn leanest_order(self, replicas: u32) -> Order {
        match self.order {
            Order::OneStartsFirst { keeps_all_pods_up_to } if replicas > keeps_all_pods_up_to => {
                Order::OneStopsFirst
            }
            order => order,
        }
    }
}
