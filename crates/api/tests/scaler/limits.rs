//! Specs and statuses that the API server may hold, and that would cost too much to keep.

use proportional_scaler_api::{
    resizer,
    scaler::{Recalled, Spec, Status},
};
use serde_json::{
    Value, json,
    value::{RawValue, to_raw_value},
};

fn stored() -> Value {
    serde_json::from_str(include_str!("../fixtures/stored-v1.json")).unwrap()
}

fn small_maps(count: usize) -> Value {
    vec![json!({ "a": 1 }); count].into()
}

#[test]
fn a_spec_above_64_kib_is_refused_for_its_size() {
    let mut spec = stored()["spec"].take();
    assert_eq!(Spec::from_raw(&to_raw_value(&spec).unwrap()), Spec::parse(spec.clone()));
    spec["behavior"]["scaleUp"]["tolerance"] = small_maps(9000);
    let raw = to_raw_value(&spec).unwrap();
    let refusals =
        [Spec::from_raw(&raw).err(), resizer::Spec::from_raw(&raw).err(), Spec::parse(spec).err()];
    for refusal in refusals {
        let expected =
            "spec: takes 71 KiB as JSON, and the limit is 64 KiB; shorten its longest lists";
        assert_eq!(refusal.unwrap().to_string(), expected);
    }
}

#[test]
fn a_huge_field_of_a_status_is_dropped_and_the_history_is_kept() {
    let mut status = stored()["status"].take();
    let whole = Status::read(&status);
    status["explanation"] = "x".repeat(70_000).into();
    let read = Status::from_raw(&to_raw_value(&status).unwrap());
    assert_eq!(read, Status { explanation: None, ..whole });
}

#[test]
fn a_huge_or_bottomless_history_is_lost_and_not_carried_along() {
    let target = Spec::parse(stored()["spec"].take()).unwrap().target;
    for forged in [small_maps(9000).to_string(), "[".repeat(500) + &"]".repeat(500)] {
        let status = format!(r#"{{"nodes": 3, "history": {{"memory": {forged}}}}}"#);
        let read = Status::from_raw(&RawValue::from_string(status).unwrap());
        assert_eq!((read.nodes, json!(read.history)), (Some(3), json!({})));
        assert_eq!(read.history.unwrap().recall(&target), Recalled::Lost);
    }
}

#[test]
fn only_resources_that_a_node_can_have_are_taken() {
    let with =
        |name: &str| crate::parse(json!({ "linear": { "resourcesPerReplica": { name: 2 } } }));
    for name in ["memory", "hugepages-2Mi", "attachable-volumes-aws-ebs", "example.com/memroy"] {
        assert!(with(name).is_ok(), "{name}");
    }
    for name in ["memroy", "gpu", "cores", "storage", "hugepages-big"] {
        let refusal = with(name).unwrap_err();
        assert_eq!(refusal.field, format!("spec.linear.resourcesPerReplica.{name}"));
        assert!(refusal.problem.starts_with("no node can have this resource"), "{refusal}");
    }
}
