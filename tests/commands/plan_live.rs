//! `plan --live` on one real API server: inputs, a ScaledObject's range, and throttling.

use serde_json::{Value, json};
use testbed::{Cluster, Handling, Output};

use crate::{BINARY, assert_contains, parse_json, scaler, schemaless_crd};

#[test]
fn live_answers_as_the_operator_would() {
    let cluster = Cluster::start();
    cluster.resize(3);
    counts_inputs(&cluster);
    names_an_input_that_cannot_be_counted(&cluster);
    knows_the_range_of_a_scaled_object(&cluster);
    retries_a_throttled_page_where_it_stood(&cluster);
}

fn plan(cluster: &Cluster, args: &[&str], manifest: &str) -> Output {
    let mut command = cluster.command(BINARY);
    testbed::run(command.args(["plan", "-f", "-", "--live", "-o", "json"]).args(args), manifest)
}

#[track_caller]
fn answer(output: &Output) -> Value {
    assert!(output.success, "{}", output.stderr);
    parse_json(&output.stdout)[0].take()
}

fn counting(input: &str) -> String {
    scaler(&format!(
        "inputs: [{{name: things, {input}}}]\nlinear: {{inputsPerReplica: {{things: 1}}}}"
    ))
}

fn counts_inputs(cluster: &Cluster) {
    cluster.create_namespace("other");
    for namespace in ["default", "other"] {
        let accounts = format!("/api/v1/namespaces/{namespace}/serviceaccounts");
        cluster.create(&accounts, &json!({"metadata": {"name": "runner"}}));
    }
    for (namespace, name, app, phase) in [
        ("default", "a", "web", "Running"),
        ("default", "b", "db", "Pending"),
        ("default", "c", "web", "Succeeded"),
        ("default", "d", "web", "Failed"),
        ("other", "e", "web", "Running"),
    ] {
        let pods = format!("/api/v1/namespaces/{namespace}/pods");
        let spec =
            json!({"serviceAccountName": "runner", "containers": [{"name": "c", "image": "i"}]});
        cluster.create(
            &pods,
            &json!({"metadata": {"name": name, "labels": {"app": app}}, "spec": spec}),
        );
        cluster.patch(&format!("{pods}/{name}/status"), &json!({"status": {"phase": phase}}));
    }

    let count =
        |args, manifest: &str| answer(&plan(cluster, args, manifest))["inputs"]["things"].take();
    let not_db = "{matchExpressions: [{key: app, operator: NotIn, values: [db, cache]}]}";
    for (input, expected) in [
        ("kind: Pod", 2),
        ("kind: Pod, allNamespaces: true", 3),
        ("kind: Pod, selector: {matchLabels: {app: web}}", 1),
        (&format!("kind: Pod, allNamespaces: true, selector: {not_db}"), 2),
        ("kind: Node", 3),
        ("apiVersion: apps/v1, kind: DaemonSet", 0),
    ] {
        assert_eq!(count(&[], &counting(input)), expected, "{input}");
    }
    let elsewhere =
        counting("kind: Pod").replacen("{name: web}", "{name: web, namespace: other}", 1);
    assert_eq!(count(&[], &elsewhere), 1);
    assert_eq!(count(&["--input", "things=40"], &counting("kind: Pod")), 40);
}

fn names_an_input_that_cannot_be_counted(cluster: &Cluster) {
    for (input, cause) in [
        ("kind: Goose", "serves no kind Goose in v1"),
        ("apiVersion: example.com/v1, kind: Goose", "serves no kind Goose in example.com/v1"),
    ] {
        let output = plan(cluster, &[], &counting(input));
        assert_eq!((output.success, &*output.stdout), (false, ""));
        assert_contains(&output.stderr, cause);
        assert_contains(&output.stderr, "--input things=N");
    }
}

fn knows_the_range_of_a_scaled_object(cluster: &Cluster) {
    let floor = |per_replica: &str| {
        let manifest = scaler(&format!("linear: {{nodesPerReplica: {per_replica}}}"));
        answer(&plan(cluster, &[], &manifest.replace("Ref: {", "Ref: {kind: ScaledObject, ")))
    };
    assert_contains(&floor("1")["notes"].to_string(), "assumes that the ScaledObject's");

    cluster.apply_crds(&schemaless_crd("keda.sh/v1alpha1", "ScaledObject", "scaledobjects"));
    for (spec, per_replica, expected) in [
        ("{}", "0.01", 100),
        ("{maxReplicaCount: 2}", "1", 2),
        ("{idleReplicaCount: 4, minReplicaCount: 9}", "1", 5),
    ] {
        cluster.apply(&format!(
            "apiVersion: keda.sh/v1alpha1\nkind: ScaledObject\nmetadata: {{name: web}}\nspec: {spec}"
        ));
        let answer = floor(per_replica);
        assert_eq!((&answer["replicas"], &answer["notes"]), (&json!(expected), &Value::Null));
    }
}

fn retries_a_throttled_page_where_it_stood(cluster: &Cluster) {
    cluster.resize(260);
    let (proxy, mut lists) = (cluster.http_proxy(), 0);
    let is_second_page = move |request: &testbed::Request| {
        lists += usize::from(request.is("list", "nodes"));
        request.is("list", "nodes") && lists == 2
    };
    proxy.handle_where(is_second_page, Handling::throttle(1));
    let mut command = cluster.command(BINARY);
    command.env("KUBECONFIG", cluster.kubeconfig_for(cluster.token("admin"), Some(&proxy)));
    command.args(["plan", "-f", "-", "--live", "-o", "json"]);

    let output = testbed::run(&mut command, &scaler("linear: {nodesPerReplica: 1}"));
    assert_eq!(answer(&output)["nodes"], 260);
    let [_, throttled, retried] = &proxy.requests("list", "nodes")[..] else {
        panic!("{:?}", proxy.requests("list", "nodes"));
    };
    assert_contains(&throttled.uri, "continue=");
    assert_eq!(throttled.uri, retried.uri);
    assert!(retried.at.duration_since(throttled.at).as_secs() >= 1);
}
