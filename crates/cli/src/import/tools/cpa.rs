//! The cluster-proportional-autoscaler.

pub(crate) mod chart;
pub(crate) mod coredns;
pub(crate) mod params;
pub(crate) mod render;
pub(crate) mod selector;
pub(crate) mod setup;
pub(crate) mod version;
pub(crate) mod workload;
