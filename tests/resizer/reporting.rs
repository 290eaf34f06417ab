//! Status, columns, events and metrics, and the reasons for which a resizer holds back.

use serde_json::json;
use testbed::{Cluster, Operator, Permission, Workload, eventually, eventually_eq};

use crate::{BINARY, resizer::Resizer, yaml};

#[test]
fn a_resizer_says_what_it_did_and_why_it_holds_back() {
    let cluster = Cluster::builder().user("limited").start();
    cluster.install_crd(BINARY);
    let operator = cluster.operator(BINARY).start();
    one_resize_shows_in_kubectl_and_the_metrics(&cluster, &operator);
    the_younger_of_two_resizers_waits_for_the_older_to_go(&cluster);
    a_limit_caps_the_request_unless_it_is_managed(&cluster);
    an_input_sizes_a_target_that_comes_late(&cluster);
    drop(operator);
    an_operator_that_sees_no_pods_or_limit_ranges_goes_on_and_says_so(&cluster);
}

fn one_resize_shows_in_kubectl_and_the_metrics(cluster: &Cluster, operator: &Operator) {
    let web = cluster.create_deployment("default", "web", 1);
    let containers = "
        containers:
        - name: main
          requests:
            cpu: {base: 40m, step: 0.5m, nodesPerStep: 1}
            memory: {base: 100Mi, step: 10Mi, nodesPerStep: 1}";
    let resizer = Resizer::create(cluster, &web, 3, containers);
    let amounts = |cpu, memory| json!({"main": {"requests": {"cpu": cpu, "memory": memory}}});
    let why = "cpu: 40m + 3 nodes x 0.5m = 42m needed; 43m with 100% headroom. \
               memory: 100Mi + 3 nodes x 10Mi = 130Mi needed; 160Mi with 100% headroom";
    let status = resizer.await_status(json!({
        "target": "Deployment/web",
        "cores": 12,
        "needed": amounts("42m", "130Mi"),
        "recommended": amounts("43m", "160Mi"),
        "current": amounts("43m", "160Mi"),
        "explanation": why,
    }));
    assert!(status["lastResizeTime"].is_string() && status["nextChangeTime"].is_null(), "{status}");

    let table = cluster.kubectl(&["get", "presizer"]);
    let rows: Vec<Vec<_>> = table.lines().map(|row| row.split_whitespace().collect()).collect();
    assert_eq!(rows[0].join(" "), "NAME TARGET NODES CPU MEMORY READY REASON LIMIT AGE");
    assert_eq!(
        rows[1][..8].join(" "),
        "web Deployment/web 3 43m 160Mi True Reconciled DesiredWithinRange"
    );
    assert!(cluster.kubectl(&["get", "autoscaling", "-o", "name"]).contains("proportionalresizer"));
    let event = format!(
        "resized Deployment/web (cpu to 43m, memory to 160Mi), which restarts its pods: {why}"
    );
    let describe = || cluster.kubectl(&["describe", "presizer", "web"]);
    eventually("the event", describe, |text| text.contains("Resized") && text.contains(&event));

    let metric = |name: &str, more: &[_]| {
        let labels = [&[("resizer_namespace", "default"), ("resizer", "web")], more].concat();
        operator.metric(&format!("proportional_scaler_resizer_{name}"), &labels).unwrap()
    };
    let gauges = |resource| {
        let labels = [("container", "main"), ("field", "requests"), ("resource", resource)];
        ["needed", "recommended", "current"].map(|name| metric(name, &labels))
    };
    assert_eq!(gauges("cpu"), [0.042, 0.043, 0.043]);
    assert_eq!(gauges("memory"), [130, 160, 160].map(|mebibytes| f64::from(mebibytes << 20)));
    assert_eq!(["up", "down"].map(|way| metric("resizes_total", &[("direction", way)])), [1., 0.]);
    let ready = [("type", "Ready"), ("status", "True"), ("reason", "Reconciled")];
    assert_eq!(metric("condition", &ready), 1.0);
    for name in ["reconciles_total", "reconcile_duration_seconds_count"] {
        assert!(operator.metric_sum(&format!("proportional_scaler_{name}"), &[]) > 0.0, "{name}");
    }

    assert_eq!(metric("restores_total", &[]), 0.0);
    cluster.kubectl(&["set", "resources", "deployment/web", "--requests=memory=1Mi"]);
    eventually_eq("the restores", || metric("restores_total", &[]), 1.0);

    cluster.delete(&resizer.path());
    eventually_eq("its series", || operator.metrics().contains("resizer_namespace"), false);
    assert_eq!(resizer.memory(), "160Mi");
}

fn the_younger_of_two_resizers_waits_for_the_older_to_go(cluster: &Cluster) {
    let dns = cluster.create_deployment("default", "dns", 1);
    let older = Resizer::create(cluster, &dns, 1, "{}");
    older.await_memory("120Mi");
    let greedy = "containers: [{name: main, requests: {memory: {base: 1Gi}}}]";
    let younger = Resizer::create_as("dns-too", cluster, &dns, greedy);
    younger.await_condition("Ready", "Conflict", "the older ProportionalResizer dns ");
    older.await_condition("Ready", "Reconciled", "");
    assert_eq!(older.memory(), "120Mi");

    cluster.delete(&older.path());
    younger.await_memory("1Gi");
    younger.await_condition("Ready", "Reconciled", "");
}

fn a_limit_caps_the_request_unless_it_is_managed(cluster: &Cluster) {
    let capped = Workload::deployment("default", "capped");
    cluster.create_workload_with(&capped, 1, |spec| {
        spec["template"]["spec"]["containers"][0]["resources"] =
            yaml("{requests: {memory: 1Mi}, limits: {memory: 110Mi}}");
    });
    let resizer = Resizer::create(cluster, &capped, 2, "{}");
    resizer.await_memory("110Mi");
    resizer.await_condition("ScalingLimited", "Maximum", "limits.memory of 110Mi");

    let both = "{name: main, requests: {memory: {base: 200Mi}}, limits: {memory: {base: 150Mi}}}";
    resizer.edit(&format!("containers: [{both}]"));
    resizer.await_memory("200Mi");
    assert_eq!(resizer.pod_spec()["containers"][0]["resources"]["limits"]["memory"], "200Mi");
}

fn an_input_sizes_a_target_that_comes_late(cluster: &Cluster) {
    let late = Workload::deployment("default", "late");
    let fields = "
        inputs: [{name: maps, kind: ConfigMap}]
        containers: [{name: main, requests: {memory: {base: 1Mi, step: 1Mi, inputsPerStep: {maps: 1}}}}]";
    let resizer = Resizer::create_as("late", cluster, &late, fields);
    resizer.await_condition("Ready", "TargetNotFound", "Deployment/late does not exist");
    cluster.create_workload(&late, 1);
    resizer.await_memory("1Mi");

    cluster.create("/api/v1/namespaces/default/configmaps", &yaml("metadata: {name: first}"));
    resizer.await_memory("3Mi");
    resizer.await_status(json!({"inputs": {"maps": 1}, "nextChangeTime": null}));
    resizer.await_condition("Ready", "Reconciled", "");
}

fn an_operator_that_sees_no_pods_or_limit_ranges_goes_on_and_says_so(cluster: &Cluster) {
    let may = |group, resource, verbs: &[&'static str]| -> Vec<_> {
        let each =
            |&verb| Permission { user: "limited".into(), namespace: None, group, resource, verb };
        verbs.iter().map(each).collect()
    };
    let (ours, read) = ("autoscaling.proportional.dev", &["list", "watch"]);
    cluster.grant(&Permission::of_operator("limited", None));
    cluster.grant(&may(ours, "proportionalresizers", read));
    cluster.grant(&may(ours, "proportionalresizers/status", &["patch"]));
    cluster.grant(&may("apps", "deployments", &["patch"]));
    let operator = cluster.operator(BINARY).user("limited");
    let _operator = operator.args(&["--timings=watch-backoff=100ms"]).start();

    let blind = cluster.create_deployment("default", "blind", 1);
    let resizer = Resizer::create(cluster, &blind, 1, "{}");
    resizer.await_memory("120Mi");
    resizer.await_explanation("LimitRanges cannot be seen");
    resizer.await_explanation("ResourceQuotas cannot be seen");
    resizer.await_explanation("Pods cannot be seen");
    resizer.await_condition("Ready", "Reconciled", "");

    cluster.grant(&["pods", "limitranges", "resourcequotas"].map(|it| may("", it, read)).concat());
    let plain = "memory: 100Mi + 1 node x 10Mi = 110Mi needed; 120Mi with 100% headroom";
    resizer.await_status(json!({"explanation": plain}));
}
