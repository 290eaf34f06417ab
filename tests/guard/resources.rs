//! Requests and limits. Amounts are of memory, and in the tables 0 means that one is absent.

use serde_json::{Value, json};

use crate::scene::{DEPLOYER, Scene};

/// A request and a limit.
type Pair = (u32, u32);

#[test]
fn a_deploy_keeps_requests_and_limits() {
    let scene = Scene::start();
    assert_every_kind_follows_the_rule(&scene);
    assert_containers_are_found_by_name(&scene);
    assert_a_kept_value_stops_at_its_counterpart(&scene);
    assert_no_valid_pair_becomes_invalid(&scene);
    assert_pod_level_resources_are_never_exceeded(&scene);
    assert_a_release_leaves_a_scalers_entry(&scene);
}

fn resources((request, limit): Pair) -> Value {
    let set =
        [("requests", request), ("limits", limit)].into_iter().filter(|(_, amount)| *amount > 0);
    set.map(|(field, amount)| (field, json!({"memory": format!("{amount}Mi")}))).collect()
}

fn container(name: &str, pair: Pair) -> Value {
    json!({"name": name, "image": "pause", "resources": resources(pair)})
}

fn sidecar(name: &str, pair: Pair) -> Value {
    let mut container = container(name, pair);
    container["restartPolicy"] = json!("Always");
    container
}

fn spec(pod: Value) -> Value {
    json!({"template": {"spec": pod}})
}

fn only(pair: Pair) -> Value {
    json!({"containers": [container("main", pair)]})
}

fn value(container: &str, field: &str, floor: u32, declared: u32) -> Value {
    let declared = (declared > 0).then(|| format!("{declared}Mi"));
    json!({"container": container, "field": field, "resource": "memory", "floor": format!("{floor}Mi"), "declared": declared})
}

fn guarded(scene: &Scene, kind: &str, pod: Value, values: Value) -> String {
    scene.guard_resources(scene.create_target(kind, &spec(pod)), values).target
}

#[track_caller]
fn pod_after(scene: &Scene, target: &str, pod: Value) -> Value {
    scene.spec_after(target, DEPLOYER, &spec(pod))["template"]["spec"].take()
}

#[track_caller]
fn resources_after(scene: &Scene, target: &str, deployed: Pair) -> Value {
    pod_after(scene, target, only(deployed))["containers"][0]["resources"].take()
}

fn assert_every_kind_follows_the_rule(scene: &Scene) {
    let targets = ["Deployment", "StatefulSet", "DaemonSet"].map(|kind| {
        let holding = |request, declared| {
            guarded(
                scene,
                kind,
                only((request, 0)),
                json!([value("main", "requests", 400, declared)]),
            )
        };
        (kind, [holding(500, 1024), holding(500, 450), holding(300, 350), holding(0, 0)])
    });
    scene.await_guard();
    for (kind, [lowered, held, short, unset]) in &targets {
        for (what, target, deployed, expected) in [
            ("a cut below the floor", lowered, 399, 500),
            ("a removal", lowered, 0, 500),
            ("a cut to the floor", lowered, 400, 400),
            ("a new raise", lowered, 900, 900),
            ("a raise that was lowered before, which the server spells 1Gi", lowered, 1024, 500),
            ("a repeat between the floor and the value", held, 450, 500),
            ("a cut while the value is short", short, 200, 300),
            ("a repeated raise while the value is short", short, 350, 350),
            ("a first value", unset, 100, 100),
        ] {
            let after = resources_after(scene, target, (deployed, 0));
            assert_eq!(after, resources((expected, 0)), "{what} of a {kind}");
        }
        scene.assert_an_overruled_writer_causes_no_conflict(lowered, &spec(only((100, 0))));
        let by_hand = scene.spec_after(lowered, "kubectl-set", &spec(only((100, 0))));
        assert_eq!(by_hand["template"]["spec"]["containers"][0]["resources"], resources((100, 0)));
    }
}

fn assert_containers_are_found_by_name(scene: &Scene) {
    let before = json!({
        "containers": [container("main", (500, 600)), container("gone", (50, 0)), container("other", (70, 0))],
        "initContainers": [container("setup", (30, 0)), sidecar("proxy", (0, 80))],
    });
    let values = json!([
        value("main", "requests", 500, 0),
        value("main", "limits", 600, 0),
        value("gone", "requests", 50, 0),
        value("never", "requests", 50, 0),
        value("setup", "requests", 30, 0),
        value("proxy", "limits", 80, 0),
    ]);
    let target = guarded(scene, "Deployment", before, values);
    scene.await_guard();

    let mut main = container("main", (0, 0));
    main["image"] = json!("pause:2");
    main["env"] = json!([{"name": "TWICE", "value": "1"}, {"name": "TWICE", "value": "2"}]);
    main["resources"] = json!({"requests": {"cpu": "1"}});
    let deployed = json!({
        "containers": [container("new", (1, 0)), container("other", (2, 0)), main],
        "initContainers": [sidecar("proxy", (0, 0)), container("setup", (3, 0))],
    });
    let pod = pod_after(scene, &target, deployed);
    let sizes = |list: &str| -> Vec<_> {
        pod[list].as_array().unwrap().iter().map(|it| it["resources"].clone()).collect()
    };
    let mut kept = resources((500, 600));
    kept["requests"]["cpu"] = json!("1");
    assert_eq!(sizes("containers"), [resources((1, 0)), resources((2, 0)), kept]);
    assert_eq!(sizes("initContainers"), [resources((0, 80)), resources((30, 0))]);
    assert_eq!(pod["containers"][2]["image"], "pause:2");
}

fn assert_a_kept_value_stops_at_its_counterpart(scene: &Scene) {
    let (request, limit) = (value("main", "requests", 500, 0), value("main", "limits", 600, 900));
    let [requests, limits, both] = [json!([request]), json!([limit]), json!([request, limit])]
        .map(|values| guarded(scene, "Deployment", only((500, 600)), values));
    scene.await_guard();
    for (target, deployed, expected) in [
        (&requests, (100, 300), (300, 300)),
        (&requests, (100, 700), (500, 700)),
        (&limits, (700, 900), (700, 700)),
        (&limits, (700, 0), (700, 700)),
        (&both, (100, 300), (500, 600)),
        (&both, (700, 900), (700, 700)),
    ] {
        assert_eq!(resources_after(scene, target, deployed), resources(expected), "{deployed:?}");
    }
}

fn assert_no_valid_pair_becomes_invalid(scene: &Scene) {
    let (request, limit) = (value("main", "requests", 2, 3), value("main", "limits", 2, 3));
    let managed = [json!([request]), json!([limit]), json!([request, limit])];
    let targets = [(2, 2), (2, 0), (0, 2), (1, 4), (4, 4)].map(|before| {
        managed.clone().map(|values| guarded(scene, "Deployment", only(before), values))
    });
    scene.await_guard();
    let pairs = (0..4).flat_map(|request| (0..4).map(move |limit| (request, limit)));
    for deployed in pairs.filter(|(request, limit)| request <= limit || *limit == 0) {
        for target in targets.as_flattened() {
            resources_after(scene, target, deployed);
        }
    }
}

fn assert_pod_level_resources_are_never_exceeded(scene: &Scene) {
    let pod = |budget, main, other, setup: fn(&str, Pair) -> Value| {
        json!({
            "resources": resources((budget, 0)),
            "containers": [container("main", (main, 0)), container("other", (other, 0))],
            "initContainers": [setup("setup", (100, 0))],
        })
    };
    let values = json!([value("main", "requests", 500, 0)]);
    let target = guarded(scene, "Deployment", pod(600, 500, 100, container), values);
    scene.await_guard();
    for (what, deployed, expected) in [
        ("the same manifest", pod(600, 200, 100, container), 500),
        ("a smaller budget", pod(300, 200, 100, container), 200),
        ("a larger neighbour", pod(600, 200, 400, container), 200),
        ("an init container that becomes a sidecar", pod(600, 200, 100, sidecar), 200),
    ] {
        let after = pod_after(scene, &target, deployed);
        assert_eq!(after["containers"][0]["resources"], resources((expected, 0)), "{what}");
    }
}

fn assert_a_release_leaves_a_scalers_entry(scene: &Scene) {
    let target = scene.create_target("Deployment", &spec(only((100, 0))));
    scene.write_as_operator(&format!("{target}/scale"), &json!({"spec": {"replicas": 3}}));
    scene.write_as_operator(&target, &json!({"spec": spec(only((500, 0)))}));
    assert_eq!(scene.entries_of_operator(&target), 2);

    let target = scene.guard_resources(target, json!([value("main", "requests", 500, 0)])).target;
    scene.await_guard();
    scene.write_as_operator(&target, &json!({"spec": spec(only((600, 0)))}));
    assert_eq!(scene.entries_of_operator(&target), 1);
    let entries = scene.get(&target)["metadata"]["managedFields"].take();
    assert!(entries.as_array().unwrap().iter().any(|entry| entry["subresource"] == "scale"));
}
