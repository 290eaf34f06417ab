//! Where each kind of target keeps its count, and which values it accepts.

use proportional_scaler_api::scaler::{CountField, CountSpec, Spec};
use scaling_core::TargetRange;
use serde_json::{Value, json};

fn count_field(mut target: Value) -> CountField {
    target["name"] = "web".into();
    let spec = json!({ "scaleTargetRef": target, "linear": { "nodesPerReplica": 1 } });
    Spec::parse(spec).unwrap().target.count_field()
}

fn counts(spec: Value) -> CountSpec {
    serde_json::from_value(spec).unwrap()
}

#[test]
fn only_an_hpa_and_kedas_scaled_object_have_a_floor() {
    use CountField::{HpaMinReplicas, Scale, ScaledObjectMinReplicaCount};
    for (api_version, kind, field) in [
        (None, "Deployment", Scale),
        (None, "HorizontalPodAutoscaler", HpaMinReplicas),
        (None, "ScaledObject", ScaledObjectMinReplicaCount),
        (Some("keda.sh/v1alpha1"), "ScaledObject", ScaledObjectMinReplicaCount),
        (Some("example.com/v1"), "ScaledObject", Scale),
    ] {
        assert_eq!(count_field(json!({ "apiVersion": api_version, "kind": kind })), field);
    }
}

#[test]
fn a_scaled_object_has_kedas_defaults() {
    let range = |spec| counts(spec).range(CountField::ScaledObjectMinReplicaCount).unwrap();
    let ends = |range: TargetRange| (range.least(), range.most());
    assert_eq!(ends(range(json!({}))), (0, 100));
    assert_eq!(ends(range(json!({ "idleReplicaCount": 0, "maxReplicaCount": 7 }))), (1, 7));
    assert_eq!(counts(json!({})).replicas(), 0);
}

#[test]
fn a_floor_of_zero_differs_from_an_absent_one_but_zero_replicas_do_not() {
    let stored = [json!({ "minReplicaCount": 0 }), json!({}), json!({ "replicas": 0 })];
    assert_eq!(stored.map(|spec| counts(spec).stored()), [Some(0), None, None]);
}

#[test]
fn a_field_that_is_no_count_reads_as_absent() {
    for odd in [json!(-1), json!("3"), json!(1.5), json!({ "a": [] })] {
        assert_eq!(counts(json!({ "minReplicaCount": odd })), CountSpec::default());
    }
}

#[test]
fn an_hpas_floor_may_be_zero_if_it_is_or_if_a_metric_needs_no_pod() {
    for (spec, least) in [
        (json!({ "minReplicas": 0 }), 0),
        (
            json!({ "minReplicas": 3, "metrics": [{ "type": "Resource" }, { "type": "External" }] }),
            0,
        ),
        (json!({ "minReplicas": 3, "metrics": [{ "type": "Object" }] }), 0),
        (json!({ "minReplicas": 3, "metrics": [{ "type": "Pods" }] }), 1),
        (json!({ "minReplicas": 3, "metrics": null }), 1),
    ] {
        let counts: CountSpec = serde_json::from_value(spec.clone()).unwrap();
        assert_eq!(counts.range(CountField::HpaMinReplicas).unwrap().least(), least, "{spec}");
    }
}
