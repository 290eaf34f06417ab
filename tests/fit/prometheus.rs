//! `--prometheus`, against a real one that holds forty days of two clusters.

use std::{fmt::Write, ops::Range};

use jiff::Timestamp;
use serde_json::{Value, json};
use testbed::{Prometheus, Tool};

use crate::{assert_says, command, container, fitted, refused};

/// More than 11,000 steps of five minutes.
const DAYS: i64 = 40;
const DAY: i64 = 86_400;
/// As rare as a series can be scraped and not go stale.
const SCRAPE: usize = 280;
const MI: f64 = 1024.0 * 1024.0;
const MEMORY: &str = "container_memory_working_set_bytes";

/// OpenMetrics text. Its times count from `DAYS` ago.
struct Past {
    start: i64,
    text: String,
}

impl Past {
    fn add(&mut self, name: &str, labels: &str, days: Range<i64>, value: impl Fn(i64) -> f64) {
        self.add_every(SCRAPE, name, labels, days.start * DAY..days.end * DAY, value);
    }

    fn add_every(
        &mut self,
        scrape: usize,
        name: &str,
        labels: &str,
        seconds: Range<i64>,
        value: impl Fn(i64) -> f64,
    ) {
        let labels = labels.replace('\'', "\"");
        for second in seconds.step_by(scrape) {
            writeln!(self.text, "{name}{{{labels}}} {} {}", value(second), self.start + second)
                .unwrap();
        }
    }
}

/// The cluster `a` grows from 2 nodes to 6.
fn nodes(second: i64) -> f64 {
    (2 + second / (8 * DAY)) as f64
}

fn past() -> String {
    let mut past = Past { start: Timestamp::now().as_second() - DAYS * DAY, text: String::new() };
    for node in 0..6 {
        let (labels, days) = (format!("cluster='a',node='n{node}'"), (node - 1).max(0) * 8..DAYS);
        past.add("kube_node_info", &labels, days, |_| 1.0);
    }
    past.add("kube_node_info", "cluster='a',node='n0',replica='second'", 30..DAYS, |_| 1.0);
    for node in 0..20 {
        past.add("kube_node_info", &format!("cluster='b',node='n{node}'"), 38..DAYS, |_| 1.0);
    }

    // web uses 100Mi and 20Mi for each node, and 40m and 10m, through a rollout.
    let pod = |name: &str, container: &str| {
        format!("cluster='a',namespace='shop',pod='{name}',container='{container}'")
    };
    let used = |second| (100.0 + 20.0 * nodes(second)) * MI;
    let (old, new) = (pod("web-7d9f8b6c54-x7k2p", "app"), pod("web-5b8c7d6f9-q4w8z", "app"));
    past.add(MEMORY, &old, 0..20, used);
    past.add(MEMORY, &new, 20..DAYS, used);
    let cores = |second| 0.04 + 0.01 * nodes(second);
    let total = |second: i64| {
        (0..=4).map(|p| cores(p * 8 * DAY) * (second - p * 8 * DAY).clamp(0, 8 * DAY) as f64).sum()
    };
    for day in [20, 26, 35] {
        past.add_every(
            120,
            "container_cpu_usage_seconds_total",
            &new,
            day * DAY..(day + 1) * DAY,
            total,
        );
    }
    past.add("kube_pod_container_status_restarts_total", &new, 38..DAYS, |_| 0.0);
    for (labels, mebibytes) in [
        (pod("web-5b8c7d6f9-idle2", "app"), 50.0),
        (pod("web-5b8c7d6f9-q4w8z", "proxy"), 10.0),
        (pod("web-5b8c7d6f9-q4w8z", ""), 900.0),
        (pod("web-api-5b8c7d6f9-q4w8z", "app"), 900.0),
        (new.replace("shop", "other"), 900.0),
    ] {
        past.add(MEMORY, &labels, 38..DAYS, |_| mebibytes * MI);
    }

    // agent is steady in both clusters. db has one peak of 20 seconds, and cache one OOM kill.
    past.add(MEMORY, &pod("agent-x7k2p", "app"), 38..DAYS, |_| 220.0 * MI);
    past.add(MEMORY, &pod("agent-x7k2p", "app").replace("'a'", "'b'"), 38..DAYS, |_| 500.0 * MI);
    let peak = |second| if second == 39 * DAY + 140 { 400.0 * MI } else { 100.0 * MI };
    past.add_every(20, MEMORY, &pod("db-0", "app"), 38 * DAY..DAYS * DAY, peak);
    let cache = pod("cache-0", "app");
    past.add(MEMORY, &cache, 38..DAYS, |_| 100.0 * MI);
    past.add(
        "kube_pod_container_resource_limits",
        &format!("{cache},resource='memory'"),
        38..DAYS,
        |_| 200.0 * MI,
    );
    past.add("kube_pod_container_status_restarts_total", &cache, 38..DAYS, |second| {
        (second >= 39 * DAY).into()
    });
    past.add(
        "kube_pod_container_status_last_terminated_reason",
        &format!("{cache},reason='OOMKilled'"),
        39..DAYS,
        |_| 1.0,
    );

    // In the cluster c, dns follows pods, and cores grow by one real node and by a virtual one.
    let in_c = |labels: &str| format!("cluster='c',{labels}");
    past.add("kube_node_info", &in_c("node='n0'"), 36..DAYS, |_| 1.0);
    let allocatable = "kube_node_status_allocatable";
    past.add(allocatable, &in_c("node='n0',resource='cpu'"), 36..DAYS, |second| {
        if second < 38 * DAY { 4.0 } else { 8.0 }
    });
    past.add(allocatable, &in_c("node='v',resource='cpu'"), 36..DAYS, |_| 10_000.0);
    past.add(
        "kube_node_spec_taint",
        &in_c("node='v',key='virtual-kubelet.io/provider'"),
        36..DAYS,
        |_| 1.0,
    );
    for day in 36..DAYS {
        for (phase, value) in [("Running", 1.0), ("Pending", 0.0), ("Succeeded", 1.0)] {
            let pod = if phase == "Succeeded" { "job" } else { "p" };
            let labels = in_c(&format!("namespace='x',pod='{pod}{day}',phase='{phase}'"));
            past.add("kube_pod_status_phase", &labels, day..DAYS, |_| value);
        }
    }
    let in_c = |name| pod(name, "app").replace("'a'", "'c'");
    past.add(MEMORY, &in_c("dns-0"), 36..DAYS, |second| {
        (100 + 20 * (second / DAY - 35)) as f64 * MI
    });
    past.add(MEMORY, &in_c("top-0"), 36..DAYS, |second| {
        if second < 38 * DAY + 600 { 180.0 * MI } else { 260.0 * MI }
    });
    past.add_every(
        SCRAPE,
        MEMORY,
        &pod("young-0", "app"),
        DAYS * DAY - 3 * 3600..DAYS * DAY,
        |_| MI,
    );
    past.text + "# EOF\n"
}

#[test]
fn a_real_prometheus_gives_the_formulas_behind_its_series() {
    let (Some(server), Some(promtool)) = (Tool::Prometheus.or_skip(), Tool::Promtool.or_skip())
    else {
        return;
    };
    let prometheus = Prometheus::with_history(&server, &promtool, &past());
    let url = prometheus.url();
    let asking = |args: &str| {
        let mut command = command(&["-n", "shop", "--prometheus", &url]);
        command.args(args.split(' '));
        command
    };
    let fit = |args: &str| -> (Value, String) {
        let (resizer, evidence) = fitted(&mut asking(args), "");
        (container(&resizer).clone(), evidence)
    };
    let per_node = json!({"base": "115Mi", "step": "23600Ki", "nodesPerStep": 1});

    let (web, evidence) = fit("deployment/web --days 40");
    let cpu = json!({"base": "46m", "step": "11.5m", "nodesPerStep": 1});
    assert_eq!(
        (&web["name"], &web["requests"]["memory"], &web["limits"]),
        (&json!("app"), &per_node, &Value::Null),
        "{evidence}"
    );
    assert_says(
        &evidence,
        &["of the containers app, proxy, this fits app", "seen from 2 to 6 nodes", "40 days"],
    );
    assert_eq!(web["requests"]["cpu"], cpu, "{evidence}");

    let (agent, evidence) = fit("daemonset/agent --days 3");
    assert_eq!(agent["requests"]["memory"], per_node, "{evidence}");
    assert_says(&evidence, &["cluster b has only 2 days of the 3 days asked for"]);
    assert_eq!(
        fit("daemonset/agent --days 2 --label cluster=b").0["requests"]["memory"]["min"],
        "575Mi"
    );
    assert_eq!(fit("sts/db --days 2").0["requests"]["memory"]["min"], "460Mi");

    let (cache, evidence) = fit("sts/cache --days 2");
    assert_eq!(
        [&cache["requests"]["memory"]["min"], &cache["limits"]["memory"]["min"]],
        ["230Mi", "460Mi"]
    );
    assert_says(&evidence, &["ran out of memory in 1 of the readings"]);
    assert_says(
        &fit("sts/dns --days 4").1,
        &["memory follows pods: 115Mi + 23600Ki for each pod", "from 1 to 4 pods"],
    );
    assert_says(
        &fit("sts/top --days 4").1,
        &["memory follows cores: 115Mi + 23600Ki for each core", "from 4 to 8 cores"],
    );

    for (args, cause) in [
        ("deployment/wbe", "no pod of Deployment/wbe in the namespace shop has any series"),
        ("deployment/web --days 2 --container ap", "no container ap, only app, proxy"),
        ("sts/young", "too short: 3 hours of the 14 days"),
        (r#"sts/db --days 2 --label cluster=a"}or{x="\"#, "no pod of StatefulSet/db"),
    ] {
        assert_says(
            &refused(&mut asking(args), ""),
            &[cause, "query: max by (cluster, container) ("],
        );
    }
    let message = refused(&mut asking("sts/db --days 2 --label container=app"), "");
    assert_says(
        &message,
        &["check that kube-state-metrics is scraped", "query: count by (cluster)"],
    );
    let message = refused(&mut command(&["sts/db", "--prometheus", &format!("{url}/graph")]), "");
    assert_says(&message, &["404 Not Found; give Prometheus' base URL", "query: max"]);
}
