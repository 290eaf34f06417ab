//! Status, columns, events, logs and metrics.

use serde_json::{Value, json};
use testbed::{Cluster, Node, eventually, eventually_eq};

use crate::{BINARY, merged, one_per_node, scaled, scaler_of, start, yaml};

#[test]
fn one_scale_shows_in_kubectl_the_log_and_the_metrics() {
    let cluster = Cluster::start();
    cluster.install_crd(BINARY);
    cluster.resize(44);
    let operator = cluster.operator(BINARY).args(&["--log-format", "json"]).start();
    let (web, scaler) = scaled(&cluster, "web", 1, yaml("linear: {nodesPerReplica: 16}"));
    let why = "44 nodes / 16 per replica = 2.75, so 3";
    let status = cluster.await_status(&scaler, json!({"currentReplicas": 3, "explanation": why}));
    assert!(status["lastScaleTime"].is_string() && status["nextChangeTime"].is_null(), "{status}");
    assert_eq!(
        cluster.await_condition(&scaler, "ScalingLimited", "DesiredWithinRange").status,
        "False"
    );
    assert_eq!(cluster.condition(&scaler, "Stalled"), None);

    let table = cluster.kubectl(&["get", "proportionalscalers", "-o", "wide"]);
    let rows: Vec<Vec<_>> = table.lines().map(|row| row.split_whitespace().collect()).collect();
    let columns = "NAME TARGET MODE NODES CORES DESIRED CURRENT READY REASON LIMIT AGE RECOMMENDED \
                   AVAILABLE GUARDED EXPLANATION";
    assert_eq!(rows[0].join(" "), columns);
    assert_eq!(rows[1][..9].join(" "), "web Deployment/web linear 44 176 3 3 True Reconciled");
    assert_eq!(rows[1][9], cluster.condition(&scaler, "ScalingLimited").unwrap().reason);
    assert_eq!(rows[1][11..].join(" "), format!("3 false {why}"));
    assert!(cluster.kubectl(&["get", "autoscaling", "-o", "name"]).contains("proportionalscaler"));

    let event = format!("scaled Deployment/web from 1 to 3: {why}");
    let describe = || cluster.kubectl(&["describe", "pscaler", "web"]);
    eventually("the Scaled event", describe, |text| {
        text.contains("Scaled") && text.contains(&event)
    });

    let logs = operator.logs();
    let lines: Vec<Value> = logs.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let [_start, scale] = &lines[..] else {
        panic!("one line for the start and one for the scale")
    };
    let fields = ["message", "scaler", "from", "to", "why"].map(|field| scale[field].clone());
    assert_eq!(json!(fields), json!(["scaled", "default/web", 1, 3, why]));

    let metric = |name: &str, labels: &[(&str, &str)]| {
        operator.metric(&format!("proportional_scaler_{name}"), labels)
    };
    let own = |name, more: &[_]| metric(name, &[&scaler.labels()[..], more].concat());
    let gauges = ["desired_replicas", "current_replicas", "recommended_replicas", "nodes", "cores"];
    assert_eq!(gauges.map(|name| own(name, &[])), [3.0, 3.0, 3.0, 44.0, 176.0].map(Some));
    let ready = [("type", "Ready"), ("status", "True"), ("reason", "Reconciled")];
    assert_eq!(own("condition", &ready), Some(1.0));
    assert_eq!(own("scale_operations_total", &[("direction", "up")]), Some(1.0));
    assert_eq!(own("scale_operations_total", &[("direction", "down")]), Some(0.0));
    assert_eq!(own("restores_total", &[]), Some(0.0));
    let write = [("verb", "patch"), ("resource", "deployments/scale"), ("code", "200")];
    assert_eq!(metric("api_requests_total", &write), Some(1.0));
    assert_eq!(metric("watch_healthy", &[("resource", "nodes")]), Some(1.0));
    assert_eq!(metric("leader", &[]), Some(1.0));
    assert_eq!(metric("build_info", &[("version", env!("CARGO_PKG_VERSION"))]), Some(1.0));
    assert!(metric("reconciles_total", &[("result", "success")]) >= Some(1.0));
    assert!(metric("reconcile_duration_seconds_count", &[]) >= Some(1.0));
    let memory = operator.metric("process_resident_memory_bytes", &[]);
    assert_eq!(memory.is_some(), cfg!(target_os = "linux"));

    cluster.delete(&scaler.path());
    eventually_eq("the scaler's series", || operator.metrics().contains("scaler_namespace"), false);
    assert_eq!(cluster.replicas(&web), 3);
}

#[test]
fn an_invalid_spec_stalls_with_a_warning_and_keeps_the_window() {
    let (cluster, _operator) = start(|cluster| cluster.resize(2));
    let window = yaml("behavior: {scaleDown: {stabilizationWindowSeconds: 3600}}");
    let (web, scaler) = scaled(&cluster, "web", 7, merged(one_per_node(), &window));
    let before = cluster.await_status(&scaler, json!({"desiredReplicas": 7}));

    let schedule = |change| {
        let valid = yaml("{name: a, start: '0 9 * * *', duration: 1h, minReplicas: 1}");
        json!({"schedules": [merged(valid, &yaml(change))], "nodes": null})
    };
    let selector = "nodes: {selector: {matchExpressions: [{key: a, operator: In}]}}";
    for (change, field) in [
        (yaml(selector), "spec.nodes.selector.matchExpressions[0].values: "),
        (schedule("start: '0 0 30 2 *'"), "spec.schedules[0].start: "),
        (schedule("timeZone: Mars/Olympus"), "spec.schedules[0].timeZone: "),
        (schedule("duration: 745h"), "spec.schedules[0].duration: "),
    ] {
        cluster.patch_spec(&scaler, change);
        let ready = cluster.await_condition(&scaler, "Ready", "InvalidSpec");
        assert!(ready.status == "False" && ready.message.starts_with(field), "{ready:?}");
        assert_eq!(cluster.condition(&scaler, "Stalled").unwrap().status, "True");
    }
    // An API server that has just started may warn of its own Service.
    let ours = "--field-selector=type=Warning,involvedObject.kind=ProportionalScaler";
    let warnings = || cluster.kubectl(&["get", "events", ours, "--no-headers"]);
    let warnings = eventually("a warning", warnings, |text| text.contains("InvalidSpec"));
    assert_eq!(warnings.lines().count(), 1, "{warnings}");

    cluster.patch_spec(&scaler, json!({"schedules": null}));
    cluster.await_status(&scaler, json!({"nextChangeTime": before["nextChangeTime"]}));
    assert_eq!((cluster.condition(&scaler, "Stalled"), cluster.replicas(&web)), (None, 7));
}

#[test]
fn refreshes_of_node_figures_share_one_budget() {
    const SCALERS: usize = 12;
    let cluster = Cluster::builder().audit().start();
    cluster.install_crd(BINARY);
    cluster.resize(1);
    let _operator = cluster.operator(BINARY).start();
    let spec = yaml("{suspend: true, linear: {nodesPerReplica: 100}}");
    let scalers = (0..SCALERS)
        .map(|n| scaler_of(&cluster, &format!("s{n}"), json!({"name": "a"}), spec.clone()));
    let scalers: Vec<_> = scalers.collect();
    let await_nodes =
        |nodes| scalers.iter().for_each(|s| _ = cluster.await_status(s, json!({"nodes": nodes})));
    await_nodes(1);

    let grown = jiff::Timestamp::now();
    cluster.add_node(&Node::new("second"));
    await_nodes(2);
    let refreshes = || {
        let log = cluster.audit_log().into_iter().filter(|entry| entry.subresource == "status");
        log.map(|entry| entry.received).filter(|&at| at > grown).collect::<Vec<_>>()
    };
    let refreshes = eventually("a refresh of each", refreshes, |times| times.len() == SCALERS);
    let took = refreshes.iter().max().unwrap().duration_since(grown);
    assert!(took.as_secs_f64() >= (SCALERS - 2) as f64 / 5.0, "{took:#}");
}
