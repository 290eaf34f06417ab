//! The policy that sizes new pods.

use serde_json::{Value, json};
use testbed::eventually_eq;

use crate::scene::Scene;

const RESIZERS: &str =
    "/apis/autoscaling.proportional.dev/v1/namespaces/default/proportionalresizers";

fn yaml(text: &str) -> Value {
    serde_saphyr::from_str(text).unwrap()
}

/// Each value is a field, the memory for it, and the template's.
fn publish(scene: &Scene, kind: &str, name: &str, values: &[(&str, &str, Option<&str>)]) -> String {
    let containers = json!([{"name": "main", "requests": {"memory": {"base": "1Mi"}}}]);
    let resizer = json!({
        "apiVersion": "autoscaling.proportional.dev/v1",
        "kind": "ProportionalResizer",
        "metadata": {"name": name},
        "spec": {"targetRef": {"kind": kind, "name": name}, "containers": containers},
    });
    scene.create(RESIZERS, &resizer);
    let values = values.iter().map(|(field, amount, template)| {
        json!({"container": "main", "field": field, "resource": "memory", "amount": amount, "template": template, "active": true})
    });
    let new_pods = json!({"kind": kind, "name": name, "values": Value::from_iter(values)});
    let path = format!("{RESIZERS}/{name}");
    scene.patch(
        &format!("{path}/status?fieldValidation=Strict"),
        &json!({"status": {"newPods": new_pods}}),
    );
    path
}

/// The spec that a pod with this owner is born with. The pod has to be accepted.
#[track_caller]
fn born(scene: &Scene, (kind, name): (&str, &str), spec: Value) -> Value {
    let owner = json!({"apiVersion": "apps/v1", "kind": kind, "name": name, "uid": "1", "controller": true});
    let metadata =
        json!({"name": "new", "labels": {"pod-template-hash": "7f9"}, "ownerReferences": [owner]});
    let pod = json!({"metadata": metadata, "spec": spec});
    let reply =
        scene.try_request("POST", "/api/v1/namespaces/default/pods?dryRun=All", &pod).unwrap();
    assert_eq!(reply.code, 201, "{pod}: {}", reply.body);
    reply.json()["spec"].take()
}

/// Takes and gives the memory as `REQUEST/LIMIT`, of which either may be empty.
#[track_caller]
fn memory(scene: &Scene, owner: (&str, &str), template: &str) -> String {
    let (request, limit) = template.split_once('/').unwrap();
    let amount = |it: &str| if it.is_empty() { json!({}) } else { json!({"memory": it}) };
    let resources = json!({"requests": amount(request), "limits": amount(limit)});
    let twice = yaml("[{name: A, value: a}, {name: A, value: b}]");
    let main = json!({"name": "main", "image": "pause", "resources": resources, "env": twice});
    let spec =
        born(scene, owner, json!({"containers": [{"name": "first", "image": "pause"}, main]}));
    assert_eq!(spec["containers"][0]["resources"], json!({}));
    let found = |field| spec["containers"][1]["resources"][field]["memory"].as_str();
    ["requests", "limits"].map(|field| found(field).unwrap_or_default()).join("/")
}

#[test]
fn a_new_pod_gets_the_size_in_force_and_is_never_made_invalid() {
    let scene = &Scene::start();
    scene.create(
        "/api/v1/namespaces/default/serviceaccounts",
        &json!({"metadata": {"name": "default"}}),
    );
    let both = [("requests", "300Mi", Some("100Mi")), ("limits", "400Mi", Some("200Mi"))];
    let web = publish(scene, "Deployment", "web", &both);
    publish(scene, "DaemonSet", "request", &both[..1]);
    publish(scene, "StatefulSet", "lower", &[("limits", "150Mi", Some("200Mi"))]);
    publish(scene, "DaemonSet", "first", &[("requests", "300Mi", None)]);
    let of_web = ("ReplicaSet", "web-7f9");
    eventually_eq("a first request", || memory(scene, ("DaemonSet", "first"), "/"), "300Mi/");

    for (owner, template, expected) in [
        (of_web, "100Mi/200Mi", "300Mi/400Mi"),
        // The template has been edited.
        (of_web, "50Mi/1Gi", "300Mi/1Gi"),
        (of_web, "500Mi/600Mi", "500Mi/600Mi"),
        (of_web, "500Mi/", "500Mi/500Mi"),
        (of_web, "/", "300Mi/400Mi"),
        (("DaemonSet", "request"), "100Mi/250Mi", "250Mi/250Mi"),
        (("StatefulSet", "lower"), "100Mi/200Mi", "100Mi/150Mi"),
        (("StatefulSet", "lower"), "180Mi/200Mi", "180Mi/180Mi"),
        // These are not the target's.
        (("ReplicaSet", "web-canary-7f9"), "100Mi/200Mi", "100Mi/200Mi"),
        (("StatefulSet", "web"), "100Mi/200Mi", "100Mi/200Mi"),
        (("StatefulSet", "request"), "100Mi/", "100Mi/"),
    ] {
        assert_eq!(memory(scene, owner, template), expected, "{owner:?} with {template}");
    }

    let main = "{name: main, image: pause, resources: {requests: {memory: 100Mi}}}";
    let (sidecar, other) =
        (main.replace("image", "restartPolicy: Always, image"), "{name: a, image: pause}");
    for (spec, list, expected) in [
        (
            format!("{{containers: [{other}], initContainers: [{sidecar}]}}"),
            "initContainers",
            json!("300Mi"),
        ),
        (
            format!("{{containers: [{main}], resources: {{requests: {{memory: 200Mi}}}}}}"),
            "containers",
            json!("100Mi"),
        ),
        (format!("{{containers: [{other}]}}"), "containers", json!(null)),
    ] {
        let born = born(scene, ("DaemonSet", "request"), yaml(&spec));
        assert_eq!(born[list][0]["resources"]["requests"]["memory"], expected, "{spec}");
    }

    // With no operator to say so.
    scene.patch(&web, &json!({"spec": {"suspend": true}}));
    eventually_eq("an edited request", || memory(scene, of_web, "50Mi/200Mi"), "50Mi/400Mi");
}
