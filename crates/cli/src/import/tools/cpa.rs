//! The cluster-proportional-autoscaler.

pub(crate) mod chart;
pub(crate) mod coredns;
pub(crate) mod params;
mod selector;
pub(crate) mod setup;
mod version;
pub(crate) mod workload;
