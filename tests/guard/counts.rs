//! Replica counts, and the floors of HPAs and ScaledObjects.

use serde_json::{Value, json};

use crate::scene::{DEPLOYER, Guarded, OPERATOR, Scene};

const HPA: &str = "HorizontalPodAutoscaler";
const KEDA: &str = "ScaledObject";
const KINDS: [(&str, &str); 6] = [
    ("Deployment", "replicas"),
    ("StatefulSet", "replicas"),
    ("ReplicaSet", "replicas"),
    ("ReplicationController", "replicas"),
    (HPA, "minReplicas"),
    (KEDA, "minReplicaCount"),
];

#[test]
fn a_deploy_keeps_a_count() {
    let scene = Scene::start();
    assert_every_kind_follows_the_rule(&scene);
    assert_a_kept_floor_is_valid(&scene);
    assert_people_and_the_operator_pass(&scene);
    assert_only_a_scaler_in_force_guards(&scene);
    assert_ownership_is_released_only_under_the_guard(&scene);
}

fn guarded(scene: &Scene, kind: &str, spec: Value, guard: Value) -> Guarded {
    scene.guard_count(scene.create_target(kind, &spec), guard)
}

fn assert_every_kind_follows_the_rule(scene: &Scene) {
    let targets = KINDS.map(|(kind, field)| {
        let holding = |count: u32, declared: u32| {
            guarded(scene, kind, json!({field: count}), json!({"floor": 8, "declared": declared}))
                .target
        };
        [holding(13, 20), holding(13, 10), holding(5, 7)]
    });
    scene.await_guard();
    for ((kind, field), [lowered, held, short]) in KINDS.into_iter().zip(&targets) {
        for (what, target, deployed, expected) in [
            ("a cut below the floor", lowered, json!(7), 13),
            ("a removal", lowered, json!(null), 13),
            ("a cut to the floor", lowered, json!(8), 8),
            ("a new raise", lowered, json!(21), 21),
            ("a raise that was lowered before", lowered, json!(20), 13),
            ("a repeat between the floor and the count", held, json!(10), 13),
            ("a cut while the count is short", short, json!(4), 5),
            ("a raise towards the floor", short, json!(6), 6),
            ("a repeated raise while the count is short", short, json!(7), 7),
        ] {
            let spec = scene.spec_after(target, DEPLOYER, &json!({field: deployed}));
            assert_eq!(spec[field], expected, "{what} of a {kind}");
        }
    }
}

/// No KEDA runs here, so its rows are what its webhook and its controller would accept.
fn assert_a_kept_floor_is_valid(scene: &Scene) {
    let (cut, raised) = (json!({"floor": 8}), json!({"floor": 0, "declared": 5}));
    let (queue, cpu) = (json!([{"type": "kafka"}]), json!([{"type": "cpu"}]));
    let idle = guarded(scene, "Deployment", json!({"replicas": 0}), raised.clone()).target;
    let cases = [
        (HPA, json!({"minReplicas": 13}), &cut, json!({"minReplicas": 2, "maxReplicas": 10}), 10),
        (
            KEDA,
            json!({"minReplicaCount": 13}),
            &cut,
            json!({"minReplicaCount": 2, "maxReplicaCount": 10}),
            10,
        ),
        (
            KEDA,
            json!({"minReplicaCount": 150, "maxReplicaCount": 200}),
            &cut,
            json!({"minReplicaCount": 2, "maxReplicaCount": null}),
            100,
        ),
        (
            KEDA,
            json!({"minReplicaCount": 2}),
            &raised,
            json!({"minReplicaCount": 5, "idleReplicaCount": 1}),
            2,
        ),
        (
            KEDA,
            json!({"minReplicaCount": 2}),
            &raised,
            json!({"minReplicaCount": 5, "idleReplicaCount": 2}),
            5,
        ),
        (
            KEDA,
            json!({"minReplicaCount": 0, "triggers": queue}),
            &raised,
            json!({"minReplicaCount": 5}),
            0,
        ),
        (
            KEDA,
            json!({"minReplicaCount": 0, "triggers": queue}),
            &raised,
            json!({"minReplicaCount": 5, "triggers": cpu}),
            5,
        ),
    ]
    .map(|(kind, before, guard, deployed, expected)| {
        (kind, guarded(scene, kind, before, guard.clone()).target, deployed, expected)
    });
    scene.await_guard();
    for (kind, target, deployed, expected) in &cases {
        let field = if *kind == HPA { "minReplicas" } else { "minReplicaCount" };
        assert_eq!(scene.spec_after(target, DEPLOYER, deployed)[field], *expected, "{deployed}");
    }

    assert_eq!(scene.spec_after(&idle, DEPLOYER, &json!({"replicas": 5}))["replicas"], 0);
    assert_eq!(scene.spec_after(&idle, DEPLOYER, &json!({"replicas": null}))["replicas"], 0);
    assert_eq!(scene.spec_after(&idle, DEPLOYER, &json!({"replicas": 2}))["replicas"], 2);
    let in_v1 = cases[0].1.replace("/v2/", "/v1/");
    assert_eq!(scene.spec_after(&in_v1, DEPLOYER, &json!({"minReplicas": 2}))["minReplicas"], 13);
}

fn assert_people_and_the_operator_pass(scene: &Scene) {
    let web = guarded(scene, "Deployment", json!({"replicas": 13}), json!({"floor": 8})).target;
    scene.await_guard();
    for (path, manager, expected) in [
        (&web, "kubectl-edit", 2),
        (&web, "kubectl-patch", 2),
        (&web, "kubectl-set", 2),
        (&web, "incident", 2),
        (&web, OPERATOR, 2),
        (&format!("{web}/scale"), DEPLOYER, 2),
        (&web, "kubectl", 13),
        (&web, "kubectl-client-side-apply", 13),
        (&web, "", 13),
    ] {
        let spec = scene.spec_after(path, manager, &json!({"replicas": 2}));
        assert_eq!(spec["replicas"], expected, "{manager:?} on {path}");
    }
    scene.assert_an_overruled_writer_causes_no_conflict(&web, &json!({"replicas": 2}));
}

/// No operator runs, so each status goes on saying `guarded`.
fn assert_only_a_scaler_in_force_guards(scene: &Scene) {
    let changed = |subresource: &str, patch: Value| {
        let it = guarded(scene, "Deployment", json!({"replicas": 13}), json!({"floor": 8}));
        scene.patch(&format!("{}{subresource}", it.guard), &patch);
        it
    };
    let deleted = changed("", json!({"metadata": {"finalizers": ["example.com/keep"]}}));
    scene.delete(&deleted.guard);
    let cases = [
        ("a suspended scaler", changed("", json!({"spec": {"suspend": true}})).target),
        ("a scaler that is being deleted", deleted.target),
        (
            "a scaler with a new target",
            changed("", json!({"spec": {"scaleTargetRef": {"name": "other"}}})).target,
        ),
        (
            "a target that was created again",
            changed("/status", json!({"status": {"guard": {"uid": "earlier"}}})).target,
        ),
        (
            "a scaler that is not guarded",
            changed("/status", json!({"status": {"guarded": false, "guard": null}})).target,
        ),
        ("no scaler", scene.create_target("Deployment", &json!({"replicas": 13}))),
    ];
    scene.await_guard();
    for (what, target) in cases {
        assert_eq!(
            scene.spec_after(&target, DEPLOYER, &json!({"replicas": 2}))["replicas"],
            2,
            "{what}"
        );
    }
}

fn assert_ownership_is_released_only_under_the_guard(scene: &Scene) {
    let targets = KINDS.map(|(kind, field)| {
        let target = scene.create_target(kind, &json!({field: 2}));
        let endpoint = if field == "replicas" { format!("{target}/scale") } else { target.clone() };
        scene.write_as_operator(&endpoint, &json!({"spec": {field: 13}}));
        assert_eq!(scene.entries_of_operator(&target), 1, "{kind}, before the guard");
        (scene.guard_count(target, json!({"floor": 8})).target, endpoint)
    });
    scene.await_guard();
    for ((kind, field), (target, endpoint)) in KINDS.into_iter().zip(targets) {
        let before = scene.get(&target)["metadata"].take();
        let nothing = json!([{"op": "test", "path": "/metadata/uid", "value": before["uid"]}]);
        scene.write_as_operator(&endpoint, &nothing);
        assert_eq!(scene.entries_of_operator(&target), 0, "{kind}, after a release");
        assert_eq!(scene.get(&target)["metadata"]["generation"], before["generation"], "{kind}");

        scene.patch(&format!("{target}?fieldManager={DEPLOYER}"), &json!({"spec": {field: 14}}));
        scene.write_as_operator(&endpoint, &json!({"spec": {field: 15}}));
        assert_eq!(scene.entries_of_operator(&target), 0, "{kind}, after a write");
        assert!(!scene.managers(&target).contains(&DEPLOYER.into()), "{kind}");
        assert_eq!(scene.get(&target)["spec"][field], 15, "{kind}");
    }
}
