//! What a resizer's spec counts.

use jiff::Timestamp;
use proportional_scaler_api::resizer::Spec;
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

#[test]
fn a_max_or_a_pin_of_memory_that_lacks_its_unit_is_refused() {
    let spec = |max: &str, pin: &str| {
        let containers =
            json!([{ "name": "a", "limits": { "memory": { "base": "1", "max": max } } }]);
        let pin = json!({ "containers": { "a": { "limits": { "memory": pin } } } });
        Spec::parse(json!({ "targetRef": { "name": "a" }, "containers": containers, "pin": pin }))
    };
    assert!(spec("1Gi", "1M").is_ok());
    for (max, pin, field) in [("1000", "1Gi", "memory.max"), ("1Gi", "512", "pin.containers")] {
        let error = spec(max, pin).unwrap_err().to_string();
        assert!(error.contains(field) && error.contains("give it a unit"), "{error}");
    }
}
