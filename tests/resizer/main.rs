//! ProportionalResizer as users meet it: the built binary, kubectl and a real API server.

#![expect(clippy::unwrap_used, reason = "a test's helpers may panic too")]

mod hazards;
mod in_place;
mod lifecycle;
mod pods;
mod reporting;
mod resizer;
mod schema;
mod workload;

use serde_json::Value;

const BINARY: &str = env!("CARGO_BIN_EXE_proportional-scaler");

fn yaml(text: &str) -> Value {
    serde_saphyr::from_str(text).unwrap()
}
