//! Zones, inputs, a pin and a floor under KEDA.

use serde_json::{Value, json};

use crate::Case;

fn by_pods() -> Value {
    json!({"inputs": [{"name": "pods", "kind": "Pod"}], "linear": {"inputsPerReplica": {"pods": 500}}})
}

#[test]
fn zones_come_from_a_column_or_a_flag() {
    let spec = json!({"linear": {"nodesPerReplica": 10}, "zones": {"minReplicasPerZone": 2, "even": true}});
    let trace = "time,nodes,Zones\n0,10,2\n60,10,3\n120,70,3\n180,70,3";
    assert_eq!(Case::new(spec.clone(), trace).steps(&[]), [(60, 6), (120, 9)]);
    assert_eq!(Case::new(spec.clone(), trace).steps(&["--zones", "2"]), [(120, 8)]);

    let without = Case::new(spec.clone(), "time,nodes\n0,10\n120,70");
    assert_eq!(without.steps(&["--zones", "3"]), [(120, 9)]);
    without.assert_refused(&[], "give their number with --zones");
    Case::new(spec, "time,nodes,zones\n0,10,2.5").assert_refused(&[], "line 2: ");
    Case::new(json!({}), trace).assert_warns(&["--zones", "3"], "--zones has no effect");
}

#[test]
fn an_input_is_a_column_and_needs_no_nodes() {
    let case = Case::new(by_pods(), "time,pods\n0,400\n60,\"1,200\"\n120,0\n600,0");
    assert_eq!(case.steps(&[]), [(60, 3), (420, 1)]);
    let output = case.succeed(&[]);
    assert!(output.stdout.contains("\npods\n  1200 ┤"), "{}", output.stdout);
    assert_eq!(output.stderr, "");

    Case::new(by_pods(), "time,nodes\n0,4").assert_refused(&[], r#"no column is called "pods""#);
    Case::new(by_pods(), "time,pods\n0,4.5").assert_refused(&[], "no whole number");
}

#[test]
fn an_input_is_read_from_the_operator_s_own_metric() {
    let series = |input, last| {
        let labels =
            json!({"__name__": "proportional_scaler_input", "scaler": "web", "input": input});
        json!({"metric": labels, "values": [[1_799_797_800, "400"], [1_799_797_860, last]]})
    };
    let case =
        Case::new(by_pods(), json!([series("routes", "9000"), series("pods", "1200")]).to_string());
    assert_eq!(case.steps(&[]), [(60, 3)]);
    assert_eq!(case.succeed(&[]).stderr, "");
}

#[test]
fn a_pin_holds_until_it_ends_and_the_count_returns_through_the_window() {
    let spec = json!({"pin": {"replicas": 20, "until": "2027-03-01T05:00:00Z"}});
    let case = Case::new(
        spec,
        "time,nodes\n2027-03-01T04:00Z,4\n2027-03-01T04:30Z,30\n2027-03-01T04:40Z,5\n2027-03-01T06:00Z,5",
    );
    assert_eq!(case.steps(&["--replicas", "4"]), [(0, 20), (3900, 5)]);
    assert_eq!(case.json(&["--replicas", "4"])["changes"][0]["reason"], "Pinned");
    case.assert_warns(&[], "spec.pin sets the count from the first row until 2027-03-01T05:00:00Z");
}

#[test]
fn a_scaled_object_s_range_is_assumed_aloud() {
    let spec = json!({"scaleTargetRef": {"kind": "ScaledObject", "name": "web"}});
    let case = Case::new(spec, "time,nodes\n0,4\n60,150");
    assert_eq!(case.steps(&[]), [(60, 150)]);
    case.assert_warns(&[], "the floor of ScaledObject/web, not its pods");
}

#[test]
fn a_resource_that_vanishes_keeps_the_count_and_a_runaway_is_named() {
    let spec = json!({"linear": {"resourcesPerReplica": {"example.com/gpu": 1}}});
    let case = Case::new(spec, "time,nodes,example.com/gpu\n0,5,4\n60,5,0\n1000,5,2\n2000,5,2");
    assert_eq!(case.steps(&[]), [(1300, 2)]);
    case.assert_warns(&[], "falls to none of the resource that the formula needs");

    let inputs = json!([{"name": "pods", "kind": "Pod"}]);
    let spec = json!({"inputs": inputs, "linear": {"inputsPerReplica": {"pods": 1}}});
    Case::new(spec, "time,pods\n0,3")
        .assert_warns(&[], "InvalidSpec: spec.inputs[0]: counts the pods");
}
