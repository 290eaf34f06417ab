//! The guard's policies on a real API server, with statuses that the tests write. tests/install has
//! them beside the operator, Helm and pods.

#![expect(clippy::unwrap_used, reason = "a helper that fails should fail its test")]

mod counts;
mod new_pods;
mod outages;
mod resources;
mod scene;
