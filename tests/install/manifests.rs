//! The copies under config/ agree with their sources.

use serde_json::{Value, json};
use testbed::Cluster;

use crate::chart::{Chart, NAME};
use crate::{BINARY, objects, only, read_source, resizers, run_as_documented, source};

#[test]
fn the_copies_of_the_crds_are_current() {
    for file in ["proportionalscalers.yaml", "proportionalresizers.yaml"] {
        let crd = read_source(&format!("crds/{file}"));
        for dir in ["config/chart/crds", "config/default"] {
            let copy = read_source(&format!("{dir}/{file}"));
            assert!(copy == crd, "{dir}/{file} is stale: run `make crds`");
        }
    }
}

#[test]
fn the_chart_has_the_programs_version() {
    let chart = &objects(&read_source("config/chart/Chart.yaml"))[0];
    assert_eq!([&chart["version"], &chart["appVersion"]], [env!("CARGO_PKG_VERSION"); 2]);
}

#[test]
fn the_plain_manifests_are_the_charts_defaults() {
    let Some(chart) = Chart::or_skip() else { return };
    let mut rendered = chart.render(NAME, "kube-system", &json!({}));
    for object in &mut rendered {
        if let Some(Value::Array(args)) =
            object.pointer_mut("/spec/template/spec/containers/0/args")
        {
            args.retain(|arg| arg != "--leader-election-namespace=kube-system");
        }
    }
    let plain = objects(&read_source("config/default/operator.yaml"));
    assert!(plain == rendered, "config/default is stale: run `make manifests`");
}

#[test]
fn the_plain_manifests_apply_to_an_empty_cluster_and_resize_what_the_manual_grants() {
    let cluster = Cluster::start();
    let dir = source("config/default");
    let args = ["apply", "--kustomize", dir.to_str().unwrap(), "--output=yaml"];
    let output = cluster.try_kubectl(&args, "");
    assert!(output.success && output.stderr.is_empty(), "{}", output.stderr);
    let applied = &objects(&output.stdout)[0]["items"];
    let deployment = only(applied.as_array().unwrap(), "Deployment");
    assert_eq!(deployment["metadata"]["namespace"], "kube-system");
    cluster.await_crds_usable();

    cluster.resize(2);
    let target = cluster.create_deployment("kube-system", "metrics-server", 1);
    let resizer = resizers::create(&cluster, &target, resizers::spec(&target, json!(null)));
    let token = cluster.service_account_token("kube-system", NAME);
    let _operator =
        cluster.operator(BINARY).token(&token).args(&["--timings=backoff=200ms"]).start();
    resizers::await_reason(&cluster, &resizer, "Forbidden");
    run_as_documented(&cluster, "docs/guides/install.md", "resize-metrics-server");
    resizers::await_memory(&cluster, &target, "20Mi");
}
