//! From JSON, as a cluster stores it, to counts and refusals.
#![expect(clippy::unwrap_used, reason = "a failed set-up fails the test")]

mod counting;
mod cpa_parity;
mod inputs;
mod limits;
mod object;
mod refusals;
mod runaways;
mod schedules;
mod stored;
mod targets;

use proportional_scaler_api::{InvalidSpec, scaler::Spec};
use serde_json::{Value, json};

/// Parses `fields`, with a target and, if they have no formula, one replica for each node.
fn parse(mut fields: Value) -> Result<Spec, InvalidSpec> {
    fields["scaleTargetRef"] = json!({ "name": "coredns" });
    if fields["linear"].is_null() && fields["ladder"].is_null() {
        fields["linear"] = json!({ "nodesPerReplica": 1 });
    }
    Spec::parse(fields)
}
