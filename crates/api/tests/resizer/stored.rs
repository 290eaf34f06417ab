//! Resizers that earlier releases left in a cluster.

use jiff::Timestamp;
use proportional_scaler_api::resizer::{Spec, Status, StoredHistory};
use scaling_core::{
    ClusterSize,
    resize::{History, Observation, Pin, Values, Workload},
};
use serde_json::{Value, json};

fn version_1() -> (Spec, Value) {
    let text = include_str!("../fixtures/stored-resizer-v1.json");
    let object: Value = serde_json::from_str(text).unwrap();
    (Spec::parse(object["spec"].clone()).unwrap(), object["status"].clone())
}

fn recall(spec: &Spec, status: &Value) -> Option<History> {
    Status::read(status).history.unwrap().recall(&spec.target)
}

fn noon() -> Timestamp {
    "2027-01-04T12:00:00Z".parse().unwrap()
}

/// The writes that follow a stored status from noon on, if the cluster stays as it is.
fn writes(spec: &Spec, status: &Value) -> Value {
    let (size, mut workload) =
        (ClusterSize::new(126, 504), Workload::from(Status::read(status).current.unwrap()));
    let (mut history, mut wake_at) = (recall(spec, status).unwrap(), Some(noon()));
    let mut writes = json!({});
    while let Some(now) = wake_at {
        let decision = spec.policy.decide(Observation::new(&size, &workload), Some(history), now);
        let (write, next) = (decision.write().cloned(), decision.wake_at());
        history = decision.into_history();
        match write {
            Some(write) => {
                write.apply_to(&mut workload.values);
                history.record(&write, &workload, now);
                writes[now.to_string()] = json!(write.values())["server"].take();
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
    status.history = Some(StoredHistory::new(&spec.target, &recall(&spec, &stored).unwrap()));
    assert_eq!(json!(status), stored);
}

#[test]
fn version_1_gives_the_decision_that_its_status_reports() {
    let (spec, stored) = version_1();
    let (size, workload) =
        (ClusterSize::new(126, 504), Workload::from(Status::read(&stored).current.unwrap()));
    let observation = Observation::new(&size, &workload);
    let decision = spec.policy.decide(observation, recall(&spec, &stored), noon());
    assert_eq!(decision.to_string(), stored["explanation"]);
    assert_eq!(json!(decision.next_change()), stored["nextChangeTime"]);
    assert_eq!(Some(decision.into_history()), recall(&spec, &stored));
}

#[test]
fn every_part_of_version_1_still_bears_on_the_writes() {
    let (spec, mut status) = version_1();
    let grown = json!({ "requests": { "cpu": "119m", "memory": "667Mi" } });
    assert_eq!(
        writes(&spec, &status),
        json!({
            "2027-01-04T12:40:00Z": grown,
            "2027-01-05T11:45:00Z": { "limits": { "memory": "1500Mi" } },
        })
    );

    // Without the contest, the CPU is overdue. Without that, the memory has 20 s left to wait.
    status["history"]["memory"]["contest"] = json!({});
    assert_eq!(writes(&spec, &status)["2027-01-04T12:00:00Z"], grown);
    status["history"]["memory"]["values"]["server"]["requests"]["cpu"]["short"].take();
    assert_eq!(writes(&spec, &status)["2027-01-04T12:00:20Z"], grown);
}

#[test]
fn a_damaged_newer_or_foreign_history_is_not_recalled_but_is_carried_along() {
    for (pointer, value) in [
        ("", json!("text")),
        ("/version", json!(2)),
        ("/target", json!("DaemonSet.apps/metrics-server")),
        ("/memory", json!({ "values": {}, "newField": true })),
        ("/memory/surplus/since", json!("yesterday")),
        ("/memory/values/server/limits/memory/amount", json!("-1")),
    ] {
        let (spec, mut status) = version_1();
        *status["history"].pointer_mut(pointer).unwrap() = value;
        assert_eq!(recall(&spec, &status), None, "{}", status["history"]);
        assert_eq!(json!(Status::read(&status)), status);
    }
}

#[test]
fn the_history_outlives_damage_to_the_rest_of_the_status() {
    let (spec, mut status) = version_1();
    status["current"] = "damaged".into();
    assert!(recall(&spec, &status).is_some());
}

/// A release from before these fields refuses a `memory` with a field that it does not know.
#[test]
fn new_state_is_stored_beside_the_memory_and_is_recalled() {
    let (mut spec, stored) = version_1();
    let mut workload = Workload::from(Status::read(&stored).current.unwrap());
    workload.uid = "7f9".into();
    spec.policy.pin = Some(Pin { values: workload.values.clone(), until: None });
    workload.values.pop_first();

    let size = ClusterSize::new(126, 504);
    let observation = Observation::new(&size, &workload);
    let decision = spec.policy.decide(observation, recall(&spec, &stored), noon());
    let (write, mut history) = (decision.write().unwrap().clone(), decision.into_history());
    workload.values.extend(write.values().keys().map(|key| (key.clone(), "1".parse().unwrap())));
    history.record(&write, &workload, noon());

    let saved = json!(StoredHistory::new(&spec.target, &history));
    let fields = |object: &Value| object.as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    assert_eq!(
        fields(&saved),
        ["admitted", "memory", "pinned", "rival", "target", "trial", "uid", "version"]
    );
    assert_eq!(
        (&saved["version"], fields(&saved["memory"])),
        (&json!(1), vec!["contest".into(), "values".into()])
    );
    assert_eq!(recall(&spec, &json!({ "history": saved })), Some(history));
}

#[test]
fn a_size_in_force_and_an_oom_factor_load_whole() {
    let text = include_str!("../fixtures/stored-resizer-v1-in-place.json");
    let object: Value = serde_json::from_str(text).unwrap();
    let (spec, stored) = (Spec::parse(object["spec"].clone()).unwrap(), &object["status"]);
    let (mut status, mut history) = (Status::read(stored), recall(&spec, stored).unwrap());
    status.history = Some(StoredHistory::new(&spec.target, &history));
    assert_eq!(json!(status), *stored);

    let template = json!({ "server": { "limits": { "memory": "100Mi" } } });
    let template = Workload::from(serde_json::from_value::<Values>(template).unwrap());
    let (size, workload) =
        (ClusterSize::new(100, 400), history.follow(&spec.policy, &template, Some(&[])));
    assert_eq!(json!(workload.values), stored["current"]);
    assert_eq!(json!(spec.policy.recommend(&size, &workload, noon()).needed()), stored["needed"]);
}
