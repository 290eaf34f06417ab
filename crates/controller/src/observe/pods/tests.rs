use proportional_scaler_api::resizer::WorkloadKind;
use scaling_core::resize::{Field, Key, Kubelet, Phase, Resource, Room, Values};
use serde::Deserialize;
use serde_json::{Value, json};

use super::*;

fn cache() -> Cache {
    let workload = TargetRef { kind: WorkloadKind::Deployment, name: "dns".into() };
    let (namespace, selector, containers) = ("a".into(), String::new(), vec!["main".into()]);
    Cache { stale: None, ..Cache::new(PodOwner { namespace, workload, selector, containers }) }
}

fn limit(memory: &str) -> Value {
    json!({ "limits": { "memory": memory } })
}

fn limits(memory: &str) -> Values {
    [(Key::new("main", Field::Limits, Resource::Memory), memory.parse().unwrap())]
        .into_iter()
        .collect()
}

/// A ready pod with a limit of 40Mi, and `more` merged in.
fn pod(name: &str, more: &Value) -> PodObject {
    let owner = json!({ "kind": "ReplicaSet", "name": "dns-7f9", "controller": true });
    let mut pod = json!({
        "metadata": { "name": name, "generation": 2, "ownerReferences": [owner] },
        "spec": { "nodeName": "up", "containers": [{ "name": "main", "resources": limit("40Mi") }] },
        "status": { "conditions": [{ "type": "Ready", "status": "True" }] },
    });
    json_patch::merge(&mut pod, more);
    PodObject::deserialize(pod).unwrap()
}

#[test]
fn each_of_a_workloads_own_pods_is_counted_under_one_state() {
    let unready = json!({ "status": { "conditions": [] } });
    let rejected = json!({ "type": "PodScheduled", "reason": "Unschedulable", "message": "full" });
    let rejected = json!({ "spec": { "nodeName": null }, "status": { "conditions": [rejected] } });
    let canary = json!({ "kind": "ReplicaSet", "name": "dns-canary-5c4", "controller": true });
    let mut cache = cache();
    for (name, more, is_news) in [
        ("a", json!({}), true),
        ("a", json!({ "metadata": { "deletionTimestamp": "" } }), true),
        ("b", unready, true),
        ("b", json!({}), true),
        ("b", json!({}), false),
        ("c", json!({ "spec": { "nodeName": "down" }, "status": { "conditions": [] } }), true),
        ("d", rejected, true),
        ("e", json!({ "metadata": { "ownerReferences": [canary] } }), false),
    ] {
        assert_eq!(cache.put(&pod(name, &more), false), is_news, "{name}: {more}");
    }
    let states = cache.read(0, |node| node == "down").unwrap();
    assert_eq!([states.ready, states.changing, states.stranded, states.unschedulable], [1; 4]);
    assert_eq!(states.rejection, Some(("d".into(), "full".into())));
    assert_eq!(states.groups.len(), 3);
}

#[test]
fn what_a_kubelet_says_of_an_earlier_spec_does_not_count() {
    for (kind, reason, generation, running, expected) in [
        ("", "", 2, "40Mi", Kubelet::Done),
        ("", "", 2, "30Mi", Kubelet::Busy),
        (
            "PodResizePending",
            "Infeasible",
            2,
            "30Mi",
            Kubelet::Lacks(Room::TooSmall, limits("30Mi")),
        ),
        ("PodResizePending", "Infeasible", 2, "50Mi", Kubelet::Unwilling),
        ("PodResizePending", "Deferred", 2, "30Mi", Kubelet::Lacks(Room::Taken, limits("30Mi"))),
        ("PodResizePending", "Infeasible", 1, "30Mi", Kubelet::Busy),
        ("PodResizeInProgress", "Error", 2, "50Mi", Kubelet::InUse(limits("50Mi"))),
        ("PodResizeInProgress", "Error", 2, "30Mi", Kubelet::Busy),
        ("PodResizeInProgress", "", 2, "40Mi", Kubelet::Busy),
    ] {
        let condition = json!({ "type": kind, "reason": reason, "observedGeneration": generation });
        let main =
            json!({ "name": "main", "state": { "running": {} }, "resources": limit(running) });
        let status =
            json!({ "status": { "conditions": [condition], "containerStatuses": [main] } });
        assert_eq!(pod("a", &status).size(&["main".into()]).0.kubelet, expected, "{status}");
    }
}

#[test]
fn a_kill_shows_once_with_the_limit_that_it_first_showed_with() {
    let killed = |minute: u8| {
        let at = format!("2027-01-04T12:{minute:02}:00Z");
        json!({ "terminated": { "reason": "OOMKilled", "finishedAt": at } })
    };
    let (running, none) = (json!({ "running": {} }), json!({}));
    let backoff = json!({ "waiting": { "reason": "CrashLoopBackOff" } });
    let (mut cache, mut serial) = (cache(), 0);
    for (state, last_state, shown, kill, phase, lowest) in [
        (&killed(0), &none, "40Mi", Some("40Mi"), Phase::Restarting, None),
        (&running, &killed(0), "60Mi", None, Phase::Ready, None),
        (&killed(1), &killed(0), "60Mi", Some("60Mi"), Phase::Restarting, Some("40Mi")),
        (&backoff, &killed(1), "90Mi", None, Phase::Restarting, Some("40Mi")),
        (&killed(30), &killed(1), "90Mi", Some("90Mi"), Phase::Restarting, None),
        (&backoff, &killed(30), "90Mi", None, Phase::Restarting, Some("90Mi")),
        // This time, it is resized while it runs.
        (&running, &killed(30), "90Mi", None, Phase::Ready, None),
        (&running, &killed(30), "135Mi", None, Phase::Ready, None),
        (&killed(31), &killed(30), "135Mi", Some("135Mi"), Phase::Restarting, Some("135Mi")),
    ] {
        let main = json!({ "name": "main", "state": state, "lastState": last_state, "resources": limit(shown) });
        cache.put(&pod("a", &json!({ "status": { "containerStatuses": [main] } })), false);
        let PodStates { kills, groups, .. } = cache.read(serial, |_| false).unwrap();
        serial = kills.last().map_or(serial, |latest| latest.serial);
        let kills: Vec<_> = kills.iter().map(|it| it.kill.limit.to_string()).collect();
        assert_eq!(kills, Vec::from_iter(kill), "{main}");
        let expected = (phase, &lowest.map(limits).unwrap_or_default());
        assert_eq!((groups[0].0.phase, &groups[0].0.crash_loops), expected, "{main}");
    }
}
