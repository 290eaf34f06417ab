//! What a resizer's spec counts.

use jiff::Timestamp;
use scaling_core::{ClusterSize, resize::Workload};
use serde_json::json;

use crate::parse;

#[test]
fn cordoned_and_not_ready_nodes_count() {
    let spec = parse(json!({ "cpu": { "step": "1m", "nodesPerStep": 1 } }), json!({}));
    assert!(spec.filter.include_unschedulable);
}

#[test]
fn inputs_are_terms_and_need_no_node() {
    let memory = json!({
        "base": "54M", "step": "1M", "combine": "Sum",
        "inputsPerStep": { "pods": 1000, "services": 1000 },
    });
    let inputs =
        json!([{ "name": "pods", "kind": "Pod" }, { "name": "services", "kind": "Service" }]);
    let spec = parse(json!({ "memory": memory }), json!({ "inputs": inputs }));
    let mut size = ClusterSize::new(0, 0);
    size.inputs = [("pods".into(), 7500), ("services".into(), 500)].into();

    let amounts = spec.policy.recommend(&size, Workload::none(), Timestamp::UNIX_EPOCH);
    assert_eq!(json!(amounts.needed()), json!({ "server": { "requests": { "memory": "62M" } } }));
    assert_eq!(json!(amounts.recommended())["server"]["requests"]["memory"], "64M");
    assert!(!amounts.no_nodes());
}
