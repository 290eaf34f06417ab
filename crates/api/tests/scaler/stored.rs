//! Objects that earlier releases left in a cluster.

use jiff::Timestamp;
use proportional_scaler_api::scaler::{Recalled, Spec, Status, StoredHistory};
use scaling_core::{Census, ClusterSize, History, Node, Observation};
use serde_json::{Value, json};

fn version_1() -> (Spec, Value) {
    let object: Value = serde_json::from_str(include_str!("../fixtures/stored-v1.json")).unwrap();
    (Spec::parse(object["spec"].clone()).unwrap(), object["status"].clone())
}

fn recall(spec: &Spec, status: &Value) -> Recalled {
    Status::read(status).history.unwrap().recall(&spec.target)
}

fn history(spec: &Spec, status: &Value) -> History {
    match recall(spec, status) {
        Recalled::History(history) => history,
        other => panic!("recalled {other:?}"),
    }
}

fn noon() -> Timestamp {
    "2027-01-04T12:00:00Z".parse().unwrap()
}

/// The writes that follow the stored object, if the cluster has `nodes` from noon on.
fn writes(nodes: u64) -> Vec<String> {
    let (spec, status) = version_1();
    let (size, mut history) = (ClusterSize::new(nodes, 0), history(&spec, &status));
    let (mut wake_at, mut writes) = (Some(noon()), Vec::new());
    while let Some(now) = wake_at {
        let observation = Observation::new(&size, history.replicas());
        let decision = spec.policy.decide(observation, Some(history), now);
        let (write, next) = (decision.write(), decision.wake_at());
        history = decision.into_history();
        match write {
            Some(write) => {
                history.record(write, &spec.policy.behavior, now);
                writes.push(format!("{} at {}", write.to(), now.strftime("%T")));
            }
            None => wake_at = next,
        }
    }
    writes
}

#[test]
fn version_1_loads_whole_and_is_written_back_as_it_was() {
    let (spec, stored) = version_1();
    let mut status = Status::read(&stored);
    status.history = Some(StoredHistory::new(&spec.target, history(&spec, &stored)));
    assert_eq!(json!(status), stored);
}

#[test]
fn version_1_gives_the_decision_that_its_status_reports() {
    let (spec, stored) = version_1();
    let (size, history) = (ClusterSize::new(18, 72), history(&spec, &stored));
    let decision = spec.policy.decide(Observation::new(&size, 24), Some(history.clone()), noon());
    assert_eq!(decision.to_string(), stored["explanation"]);
    assert_eq!(json!(decision.next_change()), stored["nextChangeTime"]);
    assert_eq!(decision.into_history(), history);
}

#[test]
fn every_part_of_version_1_still_bears_on_the_count() {
    // The highs allow 23 at 12:03 and the rest at 12:04, but the budget is spent until the merged
    // change expires. From 21 on the move is within tolerance, which `recovering` has turned off.
    assert_eq!(
        writes(18),
        ["23 at 12:03:00", "21 at 12:05:00", "20 at 12:07:00", "19 at 12:13:00", "18 at 12:15:00"]
    );

    // The lows keep a count of 16 from rising until 12:01:30.
    let (spec, mut status) = version_1();
    status["history"]["memory"]["replicas"] = 16.into();
    let (size, history) = (ClusterSize::new(18, 72), history(&spec, &status));
    let decision = spec.policy.decide(Observation::new(&size, 16), Some(history), noon());
    assert_eq!(json!(decision.next_change()), "2027-01-04T12:01:30Z");
}

#[test]
fn the_hold_for_a_failed_node_is_stored_where_a_rollback_passes_over_it() {
    let behavior = json!({ "scaleDown": { "stabilizationWindowSeconds": 0 } });
    let spec = crate::parse(json!({ "behavior": behavior })).unwrap();
    let mut census = Census::default();
    for (name, ready) in [("a", true), ("b", true), ("b", false)] {
        let node = Node { ready, ..Node::default() };
        census.put(name, node, noon());
    }
    let tally = census.count(&spec.filter);
    let held = spec.policy.decide(Observation::new(tally.size(), 2), None, noon()).into_history();

    // `memory` has no field that the first release lacks, as that would make it unreadable there.
    let stored = json!({
        "version": 1,
        "target": "Deployment.apps/coredns",
        "memory": { "replicas": 2, "result": 1 },
        "notReady": [{ "replicas": 2, "until": "2027-01-04T12:01:00Z" }],
    });
    assert_eq!(json!(StoredHistory::new(&spec.target, held)), stored);

    let (size, recalled) = (ClusterSize::new(1, 0), history(&spec, &json!({ "history": stored })));
    let decision = spec.policy.decide(Observation::new(&size, 2), Some(recalled), noon());
    assert_eq!(decision.desired(), 2);
    assert_eq!(json!(decision.next_change()), "2027-01-04T12:01:00Z");
}

#[test]
fn a_damaged_or_newer_history_is_lost_and_carried_along() {
    let entry = json!({ "replicas": 24, "at": "2027-01-04T11:58:00Z" });
    for (pointer, value) in [
        ("", json!({})),
        ("", json!("text")),
        ("/version", json!(2)),
        ("/version", json!("1")),
        ("/target", json!(7)),
        ("/memory", json!({ "replicas": 24 })),
        ("/memory", json!({ "replicas": 24, "result": 18, "newField": true })),
        ("/memory/replicas", json!(-1)),
        ("/memory/recovering", json!("sideways")),
        ("/memory/highs", json!(vec![entry; 65])),
        ("/memory/highs/0/at", json!("yesterday")),
        ("/memory/highs/0/at", json!("2027-01-04T11:59:59Z")),
        ("/memory/changes/1/replicas", json!(-1)),
    ] {
        let (spec, mut status) = version_1();
        *status["history"].pointer_mut(pointer).unwrap() = value;
        assert_eq!(recall(&spec, &status), Recalled::Lost, "{}", status["history"]);
        assert_eq!(json!(Status::read(&status)), status);
    }
}

#[test]
fn the_history_outlives_damage_to_the_rest_of_the_status() {
    let (spec, mut status) = version_1();
    let whole = history(&spec, &status);
    status["conditions"] = "damaged".into();
    assert_eq!(history(&spec, &status), whole);
}

#[test]
fn the_history_of_another_target_is_not_recalled() {
    let (mut spec, status) = version_1();
    spec.target.name = "kube-dns".into();
    assert_eq!(recall(&spec, &status), Recalled::Nothing);
}
