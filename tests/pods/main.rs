//! What the operator's counts do to pods, beside the real controller manager and scheduler.
//!
//! Tests start in the order of their names, so those that wait longest have names that come first.

mod dead_zone;
mod drains;
mod drains_that_stick;
mod gitops;
mod hpa;
mod inputs;
mod mistakes;
mod node_autoscalers;
mod rollouts;
mod scene;
mod unavailable;
