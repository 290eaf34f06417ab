//! `plan --live` against real targets: the change, the warnings, and the operator's agreement.

mod in_force;

use std::fs;

use serde_json::{Value, json};
use testbed::{Cluster, Kind, Node, Permission, Workload, eventually_eq};

use crate::{BINARY, assert_contains, parse_json, run, schemaless_crd};

struct Planned {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

#[test]
fn live_shows_each_change_and_strict_refuses_the_bad_ones() {
    let cluster = Cluster::builder().admission_policies().user("nodes-only").start();
    cluster.resize_pool(&Node::new("node").allocatable("memory", "16Gi"), 26);
    let dns = Workload::deployment("default", "dns");
    cluster.create_workload_with(&dns, 13, |spec| {
        set_resources(spec, json!({"requests": {"memory": "200Mi"}}))
    });

    ci_refuses_four_bad_changes(&cluster);
    shows_where_the_target_comes_to_rest(&cluster);
    counts_the_pods_that_restart(&cluster);
    warns_of_a_quota_that_holds_the_rollout(&cluster);
    reads_the_count_of_a_custom_kind(&cluster);
    accepts_a_target_that_is_applied_with_it(&cluster);
    goes_on_without_the_right_to_read_targets(&cluster);
    cluster.install_crd(BINARY);
    warns_of_conflicts(&cluster);
    accepts_a_cut_that_the_cluster_has_already(&cluster);
    in_force::starts_from_the_stored_history(&cluster);
    the_operator_does_as_planned(&cluster);
    in_force::tells_a_resize_in_place_from_a_rollout(&cluster);
    in_force::starts_from_the_size_in_force(&cluster);
}

#[test]
fn strict_needs_no_cluster() {
    let target = Workload::deployment("default", "dns").json(1);
    let misspelt = resizer("dns", "4Mi").to_string().replace("main", "mian");
    let own_pods = json!({"inputs": [{"name": "pods", "kind": "Pod"}], "linear": {"inputsPerReplica": {"pods": 1}}});
    for (manifests, warning) in [
        (format!("{target}\n{misspelt}"), "has no container mian, only main"),
        (
            scaler("dns", own_pods).to_string(),
            "InvalidSpec: spec.inputs[0]: counts the pods of Deployment/dns",
        ),
    ] {
        assert!(run("plan -f -", &manifests).success);
        let strict = run("plan -f - --strict", &manifests);
        assert!(!strict.success);
        assert_contains(&strict.stderr, warning);
    }
    assert!(run("plan -f - --strict", &format!("{target}\n{}", resizer("dns", "4Mi"))).success);
}

fn ci_refuses_four_bad_changes(cluster: &Cluster) {
    let good = [scaler("dns", per_replica(2.0)), resizer("dns", "12Mi")];
    let planned = plan(cluster, &[], &good);
    assert_eq!((planned.status, &*planned.stderr), (Some(0), ""));
    assert_contains(&planned.stdout, "(Deployment/dns): 13 replicas, no change\n");
    assert_contains(&planned.stdout, "(Deployment/dns): memory 200Mi -> 431Mi, restarts 13 pods\n");

    let mut misspelt = resizer("dns", "12Mi");
    misspelt["spec"]["containers"][0]["name"] = "mian".into();
    let mut capped = resizer("dns", "4Gi");
    capped["spec"]["containers"][0]["requests"]["memory"]["max"] = "64Gi".into();
    let mut roomy = capped.clone();
    roomy["spec"]["containers"][0]["requests"]["memory"]["max"] = "12Gi".into();
    let mut shrunk = resizer("dns", "1Mi");
    shrunk["spec"]["headroom"] = 0.into();
    let nowhere = json!({"linear": {"nodesPerReplica": 2}, "nodes": {"selector": {"matchLabels": {"pool": "none"}}}});
    for (bad, warning) in [
        (scaler("dns", per_replica(16.0)), "13 -> 2 replicas is a cut of more than half"),
        (
            scaler("dsn", per_replica(2.0)),
            "Deployment/dsn is in neither the manifests nor the cluster's namespace default",
        ),
        (misspelt.clone(), "Deployment/dns has no container mian, only main"),
        (resizer("dns", "4Gi"), "fits no node, as the largest has 16Gi"),
        (capped, "memory 64Gi fits no node"),
        (roomy, "memory 200Mi -> 12Gi is more than ten times as much"),
        (resizer("dns", "450Mi"), "is nearly all of the largest node's 16Gi"),
        (shrunk, "memory 200Mi -> 61Mi is a cut of more than half"),
        (scaler("dns", nowhere), "no node counts"),
    ] {
        let planned = plan(cluster, &[], &[bad]);
        assert_contains(&planned.stderr, warning);
        assert_eq!(planned.status, Some(3), "{warning}");
        assert_contains(&planned.stdout, "default/plan");
    }
    assert_contains(&plan(cluster, &[], &[misspelt]).stdout, "(Deployment/dns): no change\n");
}

fn warns_of_a_quota_that_holds_the_rollout(cluster: &Cluster) {
    let (quotas, hard) = ("/api/v1/namespaces/default/resourcequotas", json!({"memory": "5Gi"}));
    cluster.create(quotas, &json!({"metadata": {"name": "team"}, "spec": {"hard": hard}}));
    let status = json!({"status": {"hard": hard, "used": {"memory": "2600Mi"}}});
    cluster.patch(&format!("{quotas}/team/status"), &status);
    let planned = plan(cluster, &[], &[resizer("dns", "12Mi")]);
    assert_eq!(planned.status, Some(3));
    assert_contains(&planned.stderr, "ResourceQuota team would have to allow 5603Mi memory");
    assert_contains(&planned.stdout, "(Deployment/dns): memory 200Mi, no change\n");
    cluster.delete(&format!("{quotas}/team"));
}

fn shows_where_the_target_comes_to_rest(cluster: &Cluster) {
    let down = |rules: Value| json!({"linear": {"nodesPerReplica": 2.2}, "behavior": {"scaleDown": rules}});
    let slowly = json!({"policies": [{"type": "Pods", "value": 1, "periodSeconds": 600}]});
    for (spec, recommended, desired) in [
        (json!({"linear": {"nodesPerReplica": 3}, "behavior": {"scaleDown": slowly}}), 9, 9),
        (down(json!({"tolerance": 0.2})), 12, 13),
        (down(json!({"selectPolicy": "Disabled"})), 12, 13),
        (json!({"linear": {"resourcesPerReplica": {"example.com/gpu": 1}}}), 1, 13),
    ] {
        let answer = answer(cluster, &scaler("dns", spec));
        assert_eq!(
            [&answer["current"], &answer["replicas"], &answer["desired"]],
            [13, recommended, desired],
            "{answer}"
        );
        assert_eq!(answer.to_string().matches(" per replica").count(), 1, "{answer}");
    }
    // 191Mi is needed, and a resize would set 233Mi.
    let answer = answer(cluster, &resizer("dns", "6Mi"));
    assert_eq!(
        [&answer["current"], &answer["desired"], &answer["recommended"]],
        [&memory("200Mi"), &memory("200Mi"), &memory("233Mi")]
    );
    assert_eq!(answer["restartsPods"], 0);
}

fn counts_the_pods_that_restart(cluster: &Cluster) {
    for (name, strategy, restarts) in [
        ("whole", json!({}), 5),
        ("partitioned", json!({"rollingUpdate": {"partition": 3}}), 2),
        ("on-delete", json!({"type": "OnDelete"}), 0),
    ] {
        cluster.create_workload_with(
            &Workload::new(Kind::StatefulSet, "default", name),
            5,
            |spec| spec["updateStrategy"] = strategy,
        );
        let mut resizer = resizer(name, "4Mi");
        resizer["spec"]["targetRef"]["kind"] = "StatefulSet".into();
        let answer = answer(cluster, &resizer);
        assert_eq!(
            [&answer["current"], &answer["desired"], &answer["restartsPods"]],
            [&json!({}), &memory("167Mi"), &json!(restarts)]
        );
    }

    let agent = Workload::new(Kind::DaemonSet, "default", "agent");
    cluster.create_workload(&agent, 0);
    let status = json!({"status": {"desiredNumberScheduled": 24}});
    cluster.patch(&format!("{}/status", agent.path()), &status);
    let mut resizer = resizer("agent", "4Mi");
    resizer["spec"]["targetRef"]["kind"] = "DaemonSet".into();
    assert_eq!(answer(cluster, &resizer)["restartsPods"], 24);
}

fn reads_the_count_of_a_custom_kind(cluster: &Cluster) {
    let mut flock = scaler("flock", per_replica(2.0));
    flock["spec"]["scaleTargetRef"] =
        json!({"apiVersion": "example.com/v1", "kind": "Goose", "name": "flock"});
    let planned = || plan(cluster, &[], std::slice::from_ref(&flock));
    assert_contains(&planned().stderr, "the cluster serves no kind Goose in example.com/v1");

    let crd = schemaless_crd("example.com/v1", "Goose", "geese");
    cluster.apply_crds(&crd);
    cluster.apply(
        "{apiVersion: example.com/v1, kind: Goose, metadata: {name: flock}, spec: {size: 9}}",
    );
    assert_contains(&planned().stderr, "Goose has no /scale subresource");

    let scale = "{specReplicasPath: .spec.size, statusReplicasPath: .status.size}";
    cluster.apply_crds(&format!("{crd}    subresources: {{scale: {scale}}}"));
    eventually_eq("the warnings", || planned().stderr, String::new());
    assert_contains(&planned().stdout, "(Goose/flock): 9 -> 13 replicas\n");
}

fn accepts_a_target_that_is_applied_with_it(cluster: &Cluster) {
    let manifests =
        [Workload::deployment("default", "new").json(1), scaler("new", per_replica(2.0))];
    let planned = plan(cluster, &[], &manifests);
    assert_eq!((planned.status, &*planned.stderr), (Some(0), ""));
    assert_contains(&planned.stdout, "(Deployment/new): 13 replicas\n");
}

fn goes_on_without_the_right_to_read_targets(cluster: &Cluster) {
    let mut rights = Permission::of_operator("nodes-only", None);
    rights.retain(|right| right.resource == "nodes");
    cluster.grant(&rights);
    let mut command = cluster.command(BINARY);
    command.env("KUBECONFIG", cluster.kubeconfig_for(cluster.token("nodes-only"), None));
    command.args(["plan", "-f", "-", "--live"]);
    let output = testbed::run(&mut command, &scaler("dns", per_replica(16.0)).to_string());
    assert!(output.success, "{}", output.stderr);
    assert_contains(&output.stdout, ": 2 replicas\n");
    assert_contains(&output.stderr, "cannot read Deployment default/dns");
}

fn warns_of_conflicts(cluster: &Cluster) {
    let ours = scaler("dns", per_replica(1.0));
    let rival =
        cluster.create_scaler("default", "rival", scaler("dns", per_replica(2.0))["spec"].take());
    let planned = plan(cluster, &[], std::slice::from_ref(&ours));
    assert_contains(&planned.stderr, "the scaler rival has Deployment/dns as its target too");
    assert_contains(&planned.stdout, "13 replicas, no change");

    let mut suspended = scaler("dns", json!({"linear": {"nodesPerReplica": 2}, "suspend": true}));
    suspended["metadata"]["name"] = "rival".into();
    let planned = plan(cluster, &[], &[suspended, ours.clone()]);
    assert_eq!((planned.status, &*planned.stderr), (Some(0), ""));
    cluster.delete(&rival.path());

    let hpa = cluster.create_hpa("dns", &Workload::deployment("default", "dns"), 1, 20);
    assert_contains(
        &plan(cluster, &[], &[ours]).stderr,
        "HorizontalPodAutoscaler/dns sets the count of Deployment/dns",
    );
    cluster.delete(&hpa);

    let input = json!({"name": "pods", "kind": "Pod", "selector": {"matchLabels": {"app": "dns"}}});
    let runaway =
        scaler("dns", json!({"inputs": [input], "linear": {"inputsPerReplica": {"pods": 1}}}));
    let planned = plan(cluster, &[], &[runaway]);
    assert_eq!(planned.status, Some(1));
    assert_contains(&planned.stderr, "spec.inputs[0]: counts the pods of Deployment/dns");
}

fn accepts_a_cut_that_the_cluster_has_already(cluster: &Cluster) {
    let ours = scaler("dns", per_replica(13.0));
    let stored = cluster.create_scaler("default", "plan-dns", ours["spec"].clone()).path();
    for (edit, status) in [
        (json!({}), 0),
        (json!({"pin": {"replicas": 13}}), 0),
        (json!({"suspend": true}), 3),
        (json!({"suspend": false, "minReplicas": 13}), 3),
    ] {
        cluster.patch(&stored, &json!({"spec": edit}));
        let planned = plan(cluster, &[], std::slice::from_ref(&ours));
        assert_contains(&planned.stdout, "13 -> 2 replicas");
        assert_eq!(planned.status, Some(status), "{edit}: {}", planned.stderr);
    }
    cluster.delete(&stored);
}

/// Each row has a target of its own, and a bound that only that target shows.
fn the_operator_does_as_planned(cluster: &Cluster) {
    cluster.add_node(&Node::new("virtual").cores(10_000).label("type", "virtual-kubelet"));
    cluster.add_node(&Node::new("leaving").taint("karpenter.sh/disrupted", "", "NoSchedule"));
    (0..20).for_each(|index| cluster.set_cordoned(&format!("node-{index}"), true));
    cluster.create_namespace("bounded");
    let limits = json!([{"type": "Container", "max": {"memory": "300Mi"}}]);
    cluster.create(
        "/api/v1/namespaces/bounded/limitranges",
        &json!({"metadata": {"name": "small"}, "spec": {"limits": limits}}),
    );
    let _operator = cluster.operator(BINARY).start();

    let at_once = json!({"scaleDown": {"stabilizationWindowSeconds": 0}});
    let cordoned_too = json!({"nodesPerReplica": 1, "includeUnschedulableNodes": true});
    for (name, spec, desired) in [
        ("by-cores", json!({"linear": {"coresPerReplica": 4}, "behavior": at_once}), 7),
        ("placed", json!({"linear": cordoned_too, "placementLimit": {}}), 7),
    ] {
        let (target, scaler) = (cluster.create_deployment("default", name, 3), scaler(name, spec));
        assert_eq!(answer(cluster, &scaler)["desired"], desired, "{name}");
        cluster.apply(&scaler.to_string());
        cluster.await_replicas(&target, desired);
    }
    for (namespace, name, resources, desired) in [
        (
            "default",
            "limited",
            json!({"requests": {"memory": "1Mi"}, "limits": {"memory": "256Mi"}}),
            "256Mi",
        ),
        ("default", "surplus", json!({"limits": {"memory": "2Gi"}}), "455Mi"),
        ("bounded", "ranged", json!({"requests": {"memory": "1Mi"}}), "300Mi"),
    ] {
        let target = Workload::deployment(namespace, name);
        cluster.create_workload_with(&target, 1, |spec| set_resources(spec, resources));
        let mut resizer = resizer(name, "12Mi");
        resizer["metadata"]["namespace"] = namespace.into();
        assert_eq!(answer(cluster, &resizer)["desired"], memory(desired), "{name}");
        resizer["spec"]["shrinkAfterSeconds"] = 0.into();
        cluster.apply(&resizer.to_string());
        let request = || {
            cluster.get(&target.path())["spec"]["template"]["spec"]["containers"][0]["resources"]["requests"]["memory"].take()
        };
        eventually_eq(name, request, json!(desired));
    }
}

/// As CI runs it: strictly, on a directory.
fn plan(cluster: &Cluster, args: &[&str], manifests: &[Value]) -> Planned {
    let dir = tempfile::tempdir().expect("there is room");
    for (index, manifest) in manifests.iter().enumerate() {
        fs::write(dir.path().join(format!("{index}.json")), manifest.to_string())
            .expect("there is room");
    }
    let mut command = cluster.command(BINARY);
    let output = command
        .args(["plan", "--live", "--strict", "-f"])
        .arg(dir.path())
        .args(args)
        .output()
        .expect("it runs");
    let text = |bytes| String::from_utf8(bytes).expect("it is text");
    Planned {
        status: output.status.code(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

fn answer(cluster: &Cluster, manifest: &Value) -> Value {
    parse_json(&plan(cluster, &["-o", "json"], std::slice::from_ref(manifest)).stdout)[0].take()
}

fn object(kind: &str, target: &str, spec: Value) -> Value {
    let metadata = json!({"name": format!("plan-{target}"), "namespace": "default"});
    json!({"apiVersion": "autoscaling.proportional.dev/v1", "kind": kind, "metadata": metadata, "spec": spec})
}

fn scaler(target: &str, mut spec: Value) -> Value {
    spec["scaleTargetRef"] = json!({"name": target});
    object("ProportionalScaler", target, spec)
}

fn per_replica(nodes: f64) -> Value {
    json!({"linear": {"nodesPerReplica": nodes}})
}

fn resizer(target: &str, step: &str) -> Value {
    let container = json!({"name": "main", "requests": {"memory": {"base": "35Mi", "step": step, "nodesPerStep": 1}}});
    object(
        "ProportionalResizer",
        target,
        json!({"targetRef": {"name": target}, "containers": [container]}),
    )
}

fn memory(amount: &str) -> Value {
    json!({"main": {"requests": {"memory": amount}}})
}

fn set_resources(spec: &mut Value, resources: Value) {
    spec["template"]["spec"]["containers"][0]["resources"] = resources;
}
