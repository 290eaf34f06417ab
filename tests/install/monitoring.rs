//! One install sizes three workloads, and a real Prometheus sees what the dashboard and the alerts ask for.

use std::net::SocketAddr;
use std::process::Command;

use serde_json::{Value, json};
use testbed::{Cluster, PodState, Prometheus, Tool, Workload, eventually, eventually_eq, succeed};

use crate::chart::{Chart, NAME};
use crate::{items, objects, only, read_source, resizers, text};

#[test]
fn one_install_sizes_three_workloads_and_prometheus_shows_them() {
    let Some(chart) = Chart::or_skip() else { return };
    let (Some(server), Some(promtool)) = (Tool::Prometheus.or_skip(), Tool::Promtool.or_skip())
    else {
        return;
    };
    let Some(builder) = Cluster::with_pods_or_skip() else { return };
    let cluster = builder.start();
    cluster.resize(12);
    let coredns = cluster.create_deployment("kube-system", "coredns", 1);
    let nginx = cluster.create_deployment("default", "nginx", 1);
    let metrics_server = Workload::deployment("kube-system", "metrics-server");
    cluster.create_workload_with(&metrics_server, 1, |spec| {
        spec["template"]["spec"]["containers"][0]["name"] = json!("metrics-server");
    });
    let mut values = objects(&read_source("config/example-values.yaml")).remove(0);
    values["rbac"]["resizeWorkloads"] = ["ailing", "oversized", "hungry"]
        .map(|name| json!({"namespace": "default", "name": name}))
        .into();
    let release = chart.install(&cluster, "kube-system", &values);
    let operator = release.start_operator(&["--timings=pods-grace=1s"]);

    let on = json!({"enabled": true});
    let values = json!({"serviceMonitor": on, "prometheusRule": on, "dashboard": on});
    let rendered = chart.render(NAME, "kube-system", &values);
    let prometheus = Prometheus::start(&server, &scrape(&rendered, operator.address()));

    for (workload, replicas) in [(&coredns, 2), (&nginx, 20)] {
        cluster.await_replicas(workload, replicas);
        let Workload { namespace, name, .. } = workload;
        let scaler = format!("scaler_namespace={namespace:?}, scaler={name:?}");
        await_data(
            &prometheus,
            &format!("proportional_scaler_current_replicas{{{scaler}}} == {replicas}"),
        );
    }
    resizers::await_memory(&cluster, &metrics_server, "200Mi");

    cause_trouble(&cluster, &coredns, &metrics_server);
    let dashboard = &only(&rendered, "ConfigMap")["data"]["proportional-scaler.json"];
    assert_every_query_returns_data(&prometheus, &serde_json::from_str(text(dashboard)).unwrap());
    assert_alerts_match_real_series(&prometheus, &rendered);

    let metrics = operator.metrics();
    succeed(Command::new(promtool).args(["check", "metrics"]), &metrics);
    let manual = read_source("docs/monitoring.md");
    for family in
        metrics.lines().filter_map(|line| line.strip_prefix("# TYPE proportional_scaler_"))
    {
        let (name, _) = family.split_once(' ').unwrap();
        assert!(manual.contains(&format!("`{name}`")), "docs/monitoring.md lacks {name}");
    }
}

/// Gives each alert and panel something to show. nginx is at its maximum already.
fn cause_trouble(cluster: &Cluster, scaled: &Workload, resized: &Workload) {
    for _ in 0..3 {
        cluster.set_replicas(scaled, 1, "rival");
        cluster.await_replicas(scaled, 2);
        resizers::await_memory(cluster, resized, "200Mi");
        resizers::cut_memory(cluster, resized);
    }

    let [lost, ailing] = ["lost", "ailing"].map(|name| Workload::deployment("default", name));
    cluster.create_workload_with(&ailing, 1, |spec| {
        spec["template"]["metadata"]["annotations"] = PodState::Unready.annotations();
    });
    for (target, pin, max) in
        [(lost, json!(null), json!(null)), (ailing, json!({"replicas": 2}), json!("50Mi"))]
    {
        let linear = json!({"nodesPerReplica": 1});
        let spec = json!({"scaleTargetRef": target.reference(), "linear": linear, "pin": pin});
        cluster.create_scaler("default", &target.name, spec);
        resizers::create(cluster, &target, resizers::spec(&target, max));
    }

    let oversized = cluster.create_deployment("default", "oversized", 1);
    let mut spec = resizers::spec(&oversized, json!(null));
    spec["containers"][0]["requests"]["memory"]["step"] = json!("10Gi");
    resizers::create(cluster, &oversized, spec);

    let hungry = cluster.create_deployment("default", "hungry", 1);
    let mut spec = resizers::spec(&hungry, json!(null));
    spec["containers"][0]["limits"] = spec["containers"][0]["requests"].clone();
    resizers::await_reason(cluster, &resizers::create(cluster, &hungry, spec), "Reconciled");
    cluster.set_memory_use(&hungry, "main", 150);
}

/// The alerts among a release's objects.
pub(crate) fn rules(rendered: &[Value]) -> impl Iterator<Item = &Value> {
    let groups = items(&only(rendered, "PrometheusRule")["spec"]["groups"]);
    groups.flat_map(|group| items(&group["rules"]))
}

/// What the Prometheus Operator would make of the ServiceMonitor.
fn scrape(rendered: &[Value], address: SocketAddr) -> Value {
    let (monitor, service) = (&only(rendered, "ServiceMonitor")["spec"], only(rendered, "Service"));
    let pod = &only(rendered, "Deployment")["spec"]["template"];
    for (selector, object) in
        [(&monitor["selector"]["matchLabels"], service), (&service["spec"]["selector"], pod)]
    {
        for (label, value) in selector.as_object().unwrap() {
            assert_eq!(object["metadata"]["labels"][label], *value);
        }
    }
    let endpoint = &monitor["endpoints"][0];
    assert_eq!(endpoint["port"], service["spec"]["ports"][0]["name"]);
    json!({
        "job_name": service["metadata"]["name"],
        "metrics_path": endpoint["path"],
        "static_configs": [{"targets": [address], "labels": {"namespace": service["metadata"]["namespace"]}}],
    })
}

fn assert_every_query_returns_data(prometheus: &Prometheus, dashboard: &Value) {
    let fill_in = |query: &str| {
        // The fallback would hide a query that finds nothing.
        (query.replace(" or vector(0)", "").replace("$__rate_interval", "1m"))
            .replace("$job", NAME)
            .replace("$scaler_namespace", ".+")
            .replace("$scaler", ".+")
            .replace("$resizer_namespace", ".+")
            .replace("$resizer", ".+")
    };
    let targets = items(&dashboard["panels"]).flat_map(|panel| items(&panel["targets"]));
    let mut queries: Vec<_> = targets.map(|target| fill_in(text(&target["expr"]))).collect();
    assert!(!queries.is_empty());
    for variable in items(&dashboard["templating"]["list"]).filter(|v| v["type"] == "query") {
        let call = text(&variable["query"]).strip_prefix("label_values(").unwrap();
        let (series, label) = call.strip_suffix(')').unwrap().rsplit_once(", ").unwrap();
        queries
            .push(fill_in(&format!("count by ({label}) ({series}) unless on ({label}) vector(0)")));
    }
    // Other systems have no `process_*` metrics.
    queries.retain(|query| cfg!(target_os = "linux") || !query.contains("process_"));
    queries.iter().for_each(|query| await_data(prometheus, query));
}

/// promtool's tests run on series that we wrote. This holds the rules against the operator's own.
fn assert_alerts_match_real_series(prometheus: &Prometheus, rendered: &[Value]) {
    for rule in rules(rendered) {
        let (alert, query) = (text(&rule["alert"]), text(&rule["expr"]));
        let expected: &[&str] = match alert.trim_start_matches("Proportional") {
            "ScalerNotReady" | "ResizerNotReady" => &["lost"],
            "ScalerContested" | "ScalerRestored" => &["coredns"],
            "ResizerContested" | "ResizerRestored" => &["metrics-server"],
            "ResizerOOMKilled" => &["hungry"],
            "ResizerBlocked" => &["oversized"],
            "ScalerAtMaximum" => &["nginx"],
            "ScalerPodsUnavailable" | "ScalerPinned" => &["ailing"],
            "ResizerPodsUnavailable" | "ResizerAtMaximum" => &["ailing"],
            "ScalerNoLeader" => &[],
            "ScalerWatchUnhealthy" => {
                await_data(prometheus, &query.replace("== 0", "== 1"));
                &[]
            }
            other => panic!("say what {other} should find"),
        };
        let label = if alert.contains("Resizer") { "resizer" } else { "scaler" };
        let names = || -> Vec<_> {
            prometheus.query(query).iter().map(|series| series["metric"][label].clone()).collect()
        };
        eventually_eq(alert, names, expected);
    }
}

#[track_caller]
fn await_data(prometheus: &Prometheus, query: &str) {
    eventually(&format!("data for {query}"), || prometheus.query(query), |found| !found.is_empty());
}
