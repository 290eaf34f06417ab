//! What a resizer has beside its target's template: its history, and a size that was set in place.

use serde_json::{Value, json};
use testbed::{Cluster, Workload, eventually_eq};

use super::{answer, memory, plan, resizer, set_resources};
use crate::{BINARY, assert_contains, parse_json};

/// Admission made 1Gi of a write of 431Mi, and writing that again would only give the same.
pub(super) fn starts_from_the_stored_history(cluster: &Cluster) {
    let target = Workload::deployment("default", "rounded");
    cluster.create_workload_with(&target, 1, |spec| {
        set_resources(spec, json!({"requests": {"memory": "1Gi"}}))
    });
    let admitted =
        json!({"main": {"requests": {"memory": {"amount": "1Gi", "recommended": "431Mi"}}}});
    let history = json!({
        "version": 1, "target": "Deployment.apps/rounded", "memory": {"values": {}}, "admitted": admitted,
    });
    let stored = resizer("rounded", "12Mi");
    assert_eq!(answer(cluster, &stored)["desired"], memory("431Mi"));
    let path = create_with_history(cluster, &stored, history);
    assert_eq!(answer(cluster, &stored)["desired"], memory("1Gi"));
    assert_eq!(answer(cluster, &resizer("rounded", "13Mi"))["desired"], memory("464Mi"));
    cluster.delete(&path);
}

pub(super) fn tells_a_resize_in_place_from_a_rollout(cluster: &Cluster) {
    let planned = plan(cluster, &[], &[in_place(resizer("dns", "12Mi"))]);
    assert_eq!((planned.status, &*planned.stderr), (Some(0), ""));
    assert_contains(
        &planned.stdout,
        "updateMode acts as Rollout, as the chart's admission policies",
    );
    assert_contains(&planned.stdout, "memory 200Mi -> 455Mi, restarts 13 pods\n");

    cluster.install_guard();
    let planned = plan(cluster, &[], &[in_place(resizer("dns", "12Mi"))]);
    assert_eq!((planned.status, &*planned.stderr), (Some(0), ""));
    assert_contains(&planned.stdout, "memory 200Mi -> 455Mi, restarts no pod\n");
    // A first request would change the pods' QoS class.
    assert_eq!(answer(cluster, &in_place(resizer("by-cores", "12Mi")))["restartsPods"], 7);

    let _operator = cluster.operator(BINARY).args(&["--admission-policies"]).start();
    let applied = in_place(resizer("dns", "12Mi"));
    let path = create(cluster, &applied);
    let in_force = || cluster.get(&path)["status"]["current"].take();
    eventually_eq("the size in force", in_force, memory("455Mi"));
    let template =
        cluster.get(&Workload::deployment("default", "dns").path())["spec"]["template"].take();
    assert_eq!(template["spec"]["containers"][0]["resources"]["requests"]["memory"], "200Mi");
    assert_contains(&plan(cluster, &[], &[applied]).stdout, "memory 455Mi, no change\n");
}

/// The template has 100Mi throughout. The formula needs 371Mi, and recommends 455Mi.
pub(super) fn starts_from_the_size_in_force(cluster: &Cluster) {
    let target = Workload::deployment("default", "grown");
    let limit = |amount| json!({"limits": {"memory": amount}});
    cluster.create_workload_with(&target, 2, |spec| set_resources(spec, limit("100Mi")));
    let limiting =
        |step| parse_json(&resizer("grown", step).to_string().replace("requests", "limits"));
    let line = |resizer| plan(cluster, &[], &[resizer]).stdout;

    let mut pod = cluster.get(&target.path())["spec"]["template"].take();
    pod["metadata"]["name"] = "grown".into();
    pod["spec"]["containers"][0]["resources"] = limit("400Mi");
    cluster.apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}");
    cluster.create("/api/v1/namespaces/default/pods", &pod);
    assert_contains(&line(in_place(limiting("12Mi"))), "memory limit 400Mi, no change\n");

    let of_limit = |value: Value| json!({"main": {"limits": {"memory": value}}});
    let history = json!({
        "version": 1,
        "target": "Deployment.apps/grown",
        "memory": {"values": of_limit(json!({"amount": "910Mi"}))},
        "inPlace": {"size": of_limit("910Mi".into()), "template": of_limit("100Mi".into())},
        "oomKills": {"factors": of_limit(json!({"millionths": 2_000_000, "of": "35Mi+12Mi*max(nodes/1)"}))},
    });
    create_with_history(cluster, &in_place(limiting("12Mi")), history);
    assert_contains(&line(in_place(limiting("12Mi"))), "memory limit 910Mi, no change\n");
    assert_contains(&line(limiting("12Mi")), "memory limit 910Mi, restarts 2 pods\n");
    let edited = plan(cluster, &[], &[in_place(limiting("14Mi"))]);
    assert_contains(&edited.stdout, "memory limit 910Mi -> 525Mi, restarts no pod\n");
    assert_contains(&edited.stderr, "by a factor of 2, and this edit ends that");
    assert_eq!(plan(cluster, &[], &[in_place(limiting("24Mi"))]).stderr, "");
}

/// Creates a resizer, and returns its path.
fn create(cluster: &Cluster, resizer: &Value) -> String {
    let all = "/apis/autoscaling.proportional.dev/v1/namespaces/default/proportionalresizers";
    cluster.create(all, resizer);
    format!("{all}/{}", resizer["metadata"]["name"].as_str().expect("it has a name"))
}

fn create_with_history(cluster: &Cluster, resizer: &Value, history: Value) -> String {
    let path = create(cluster, resizer);
    cluster.patch(&format!("{path}/status"), &json!({"status": {"history": history}}));
    path
}

fn in_place(mut resizer: Value) -> Value {
    resizer["spec"]["updateMode"] = "InPlaceOrRollout".into();
    resizer
}
