//! A namespace's rules for the requests and limits of its pods.

use std::collections::BTreeMap;

use super::Resource;
use crate::Quantity;

/// An amount for some of the resources.
pub type PerResource = BTreeMap<Resource, Quantity>;

/// A LimitRange. Kubernetes applies it to pods, and not to the template that they are made from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LimitRange {
    /// The object's name.
    pub name: String,
    /// The limit of a container that has none.
    pub default_limit: PerResource,
    /// The request of a container that has neither a request nor a limit.
    pub default_request: PerResource,
    /// What each container must keep to.
    pub container: Constraints,
    /// What a pod's containers must keep to together.
    pub pod: Constraints,
}

/// Kubernetes refuses a pod that breaks one of these.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Constraints {
    /// The lowest request or limit.
    pub min: PerResource,
    /// The highest request or limit.
    pub max: PerResource,
    /// How many times its request a limit may be.
    pub ratio: PerResource,
}
