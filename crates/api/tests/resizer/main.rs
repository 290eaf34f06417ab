//! From a resizer's JSON, as a cluster stores it, to requests and limits.
#![expect(clippy::unwrap_used, reason = "a failed set-up fails the test")]

mod counting;
mod parity;
mod stored;
mod workloads;

use proportional_scaler_api::resizer::Spec;
use serde_json::{Value, json};

/// Parses `fields`, with a target and one container that has these `requests`.
fn parse(requests: Value, mut fields: Value) -> Spec {
    fields["targetRef"] = json!({ "name": "metrics-server" });
    fields["containers"] = json!([{ "name": "server", "requests": requests }]);
    Spec::parse(fields).unwrap()
}
