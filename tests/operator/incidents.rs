//! The pin, and the hold after a node fails.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use testbed::{Signal, eventually, eventually_eq, throughout_eq, within};

use crate::{BINARY, merged, one_per_node, scaled, start, yaml};

fn in_seconds(seconds: i64) -> Timestamp {
    Timestamp::from_second(Timestamp::now().as_second() + seconds).unwrap()
}

#[test]
fn a_pin_applies_at_once_whatever_holds_the_count_and_ends_on_time() {
    let (cluster, operator) = start(|cluster| cluster.resize(4));
    let frozen = "{maxReplicas: 10, behavior: {
        scaleUp: {selectPolicy: Disabled}, scaleDown: {stabilizationWindowSeconds: 3600}}}";
    let (web, scaler) = scaled(&cluster, "web", 4, merged(one_per_node(), &yaml(frozen)));
    let pin = |scaler, replicas: u32| {
        cluster.patch_spec(scaler, json!({"pin": {"replicas": replicas, "until": null}}));
        cluster.await_status(scaler, json!({"currentReplicas": replicas}));
        let limited = cluster.await_condition(scaler, "ScalingLimited", "Pinned");
        assert!(limited.message.ends_with(&format!("pinned at {replicas}")), "{limited:?}");
    };
    pin(&scaler, 20);
    let recommended =
        || operator.metric("proportional_scaler_recommended_replicas", &scaler.labels());
    eventually_eq("what the formula gives", recommended, Some(4.0));
    cluster.await_status(&scaler, json!({"recommendedReplicas": 20, "unpinnedReplicas": 4}));
    pin(&scaler, 6);

    let until = in_seconds(2);
    let behavior = yaml("{scaleUp: null, scaleDown: {stabilizationWindowSeconds: 0}}");
    cluster.patch_spec(&scaler, json!({"pin": {"until": until}, "behavior": behavior}));
    cluster.await_replicas(&web, 4);
    assert!(Timestamp::now() >= until);
    cluster.await_condition(&scaler, "ScalingLimited", "DesiredWithinRange");

    cluster.set_ready("node-0", false);
    cluster.await_condition(&scaler, "ScalingLimited", "ScaleDownStabilized");
    pin(&scaler, 1);
    cluster.patch_spec(&scaler, yaml("{suspend: true, pin: {replicas: 9}}"));
    cluster.await_condition(&scaler, "Ready", "Suspended");
    assert_eq!(cluster.replicas(&web), 1);

    let uncountable = "
        inputs: [{name: geese, apiVersion: example.com/v1, kind: Goose}]
        linear: {inputsPerReplica: {geese: 1}}";
    let (_, blind) = scaled(&cluster, "blind", 5, yaml(uncountable));
    cluster.await_condition(&blind, "Ready", "WatchUnavailable");
    pin(&blind, 8);
    pin(&blind, 2);
    cluster.patch_spec(&blind, yaml("pin: null"));

    for (name, reason, message) in [
        ("web", "Pinned", "pinned Deployment/web at 20"),
        ("web", "PinExpired", "the pin has expired"),
        ("blind", "Unpinned", "the pin was removed"),
    ] {
        let selector = format!("--field-selector=involvedObject.name={name},reason={reason}");
        let events = || cluster.kubectl(&["get", "events", &selector]);
        eventually(reason, events, |events| events.contains(message));
    }
}

#[test]
fn the_hold_for_a_failed_node_outlasts_the_node_and_a_crash() {
    let (cluster, operator) = start(|cluster| cluster.resize(5));
    let (web, scaler) = scaled(&cluster, "web", 5, one_per_node());
    cluster.await_condition(&scaler, "Ready", "Reconciled");

    let failed = Timestamp::now();
    cluster.set_ready("node-0", false);
    cluster.await_condition(&scaler, "ScalingLimited", "ScaleDownStabilized");
    let saved = || cluster.status(&scaler);
    let held = eventually("a saved hold", saved, |it| it["history"]["notReady"].is_array());
    let end: Timestamp = held["nextChangeTime"].as_str().unwrap().parse().unwrap();
    let minute = SignedDuration::from_secs(60);
    assert!((failed + minute..in_seconds(2) + minute).contains(&end), "{held}");
    assert_eq!(held["history"]["version"], 1);

    operator.signal(Signal::KILL);
    operator.await_exit();
    cluster.remove_node("node-0");
    let operator = cluster.operator(BINARY).start();
    let none_excluded = json!({"selector": 0, "tainted": 0, "cordoned": 0, "notReady": 0});
    cluster.await_status(&scaler, json!({"excludedNodes": none_excluded, "nextChangeTime": end}));
    throughout_eq(Duration::from_millis(500), "the replicas", || cluster.replicas(&web), 5);

    // To spare the test most of a minute, the next leader finds that the hold is nearly over.
    drop(operator);
    let end = in_seconds(3);
    let hasten =
        json!([{"op": "replace", "path": "/status/history/notReady/0/until", "value": end}]);
    cluster.patch(&format!("{}/status", scaler.path()), &hasten);
    let _operator = cluster.operator(BINARY).start();
    within(Duration::from_secs(30), "the cut", || cluster.replicas(&web), |&n| n == 4);
    assert!(Timestamp::now() >= end);
}
