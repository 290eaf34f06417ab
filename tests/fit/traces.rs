//! `--trace`.

use std::{fs, process::Command};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{BINARY, assert_says, command, container, fitted, refused};

const ARGS: [&str; 5] = ["deployment/web", "--container", "app", "--trace", "-"];

/// One row a day, for 100 to 1,000 nodes.
fn growing(header: &str, cells: impl Fn(u32) -> String) -> String {
    let rows = (1..=10).map(|day| format!("{},{},{}\n", day * 86_400, day * 100, cells(day * 100)));
    format!("time,nodes,{header}\n{}", String::from_iter(rows))
}

fn linear() -> String {
    growing("memory-used,cpu-used", |nodes| format!("{}Mi,{}m", 100 + 2 * nodes, 40 + nodes / 2))
}

fn fit(args: &[&str], trace: &str) -> (Value, String) {
    fitted(command(&ARGS).args(args), trace)
}

fn memory() -> Value {
    json!({"base": "115Mi", "step": "2360Ki", "nodesPerStep": 1})
}

#[test]
fn it_prints_a_suspended_resizer_that_plan_accepts_and_the_evidence_apart() {
    let (resizer, evidence) = fit(&["-n", "shop"], &linear());
    let cpu = json!({"base": "46m", "step": "5.75m", "nodesPerStep": 10});
    assert_eq!(resizer["metadata"], json!({"name": "web", "namespace": "shop"}));
    assert_eq!(resizer["spec"]["suspend"], true);
    assert_eq!(
        *container(&resizer),
        json!({"name": "app", "requests": {"cpu": cpu, "memory": memory()}})
    );
    assert_says(
        &evidence,
        &[
            "9 days of memory-used and cpu-used",
            "memory follows nodes: 115Mi + 2360Ki for each node",
            "seen from 100 to 1000 nodes",
            "the average excess is 15%",
            "gives 621m at 1000 nodes, and 1196m at 2000",
        ],
    );

    let mut plan = Command::new(BINARY);
    let planned =
        testbed::succeed(plan.args(["plan", "-f", "-", "--nodes", "80"]), &resizer.to_string());
    assert_says(&planned, &["shop/web (Deployment/web, suspended): cpu 104m, memory 353760Ki"]);
}

#[test]
fn clusters_too_steady_for_a_slope_give_one_as_a_fleet() {
    let dir = TempDir::new().unwrap();
    let steady = |nodes: u32| {
        format!("time,nodes,memory-used\n0,{nodes},{0}Mi\n86400,{nodes},{0}Mi", 100 + 2 * nodes)
    };
    let (alone, evidence) = fit(&[], &steady(50));
    assert_eq!(
        container(&alone)["requests"],
        json!({"memory": {"step": "4720Ki", "nodesPerStep": 1, "min": "230Mi"}})
    );
    assert_says(&evidence, &["differ by less than a quarter"]);

    fs::write(dir.path().join("large"), steady(400)).unwrap();
    let (fleet, _) =
        fitted(command(&ARGS).args(["--trace", "large"]).current_dir(&dir), &steady(50));
    assert_eq!(container(&fleet)["requests"], json!({"memory": memory()}));
}

#[test]
fn one_reading_leaves_nothing_to_hold_back() {
    assert_says(&fit(&[], &linear()).1, &["error on held-back data: nodes 0%"]);
    let (_, evidence) = fit(&[], "time,nodes,memory-used\n0,20,100Mi");
    assert!(!evidence.contains("held-back"), "{evidence}");
}

#[test]
fn usage_that_follows_pods_gets_an_input() {
    let pods = |nodes: u32| 1000 * (nodes / 100).pow(2);
    let trace = growing("pods,memory-used", |nodes| {
        format!("{},{}Mi", pods(nodes), 60 + pods(nodes) / 1000)
    });
    let (resizer, evidence) = fit(&[], &trace);
    assert_eq!(
        resizer["spec"]["inputs"],
        json!([{"name": "pods", "kind": "Pod", "allNamespaces": true}])
    );
    assert_eq!(
        container(&resizer)["requests"]["memory"],
        json!({"base": "69Mi", "step": "1180Ki", "inputsPerStep": {"pods": 1000}})
    );
    assert_says(&evidence, &["memory follows pods", "rbac.countKinds"]);
}

#[test]
fn a_limit_is_managed_only_where_there_is_one_and_kills_do_not_flatten_the_slope() {
    let trace = growing("memory-used,memory-limit,oom-kills", |nodes| match 100 + 2 * nodes {
        needed @ ..1000 => format!("{needed}Mi,1000Mi,0"),
        _ => "800Mi,1000Mi,3".into(),
    });
    let (resizer, evidence) = fit(&[], &trace);
    assert_eq!(container(&resizer)["requests"]["memory"], memory());
    assert_eq!(
        container(&resizer)["limits"],
        json!({"memory": {"base": "230Mi", "step": "4720Ki", "nodesPerStep": 1}})
    );
    assert_says(&evidence, &["ran out of memory in 6 of the readings"]);

    let (resizer, _) = fit(&["--memory-limit-ratio", "1"], &linear());
    assert_eq!(container(&resizer)["limits"], json!({"memory": memory()}));
}

#[test]
fn other_spellings_and_prometheus_json_give_the_same_formula() {
    let series = |column: &str, value: fn(u64) -> u64| {
        let values =
            (1..=10).map(|day| json!([1_800_000_000 + day * 86_400, value(day * 100).to_string()]));
        json!({"metric": {"column": column}, "values": Vec::from_iter(values)})
    };
    let result =
        [series("nodes", |nodes| nodes), series("memory-used", |nodes| (100 + 2 * nodes) << 20)];
    let excel =
        linear().replace(',', ";").replace('\n', "\r\n").replace("memory-used", "Memory Used");
    for (args, trace) in [
        (&[][..], json!({"data": {"result": result}}).to_string()),
        (&[], format!("\u{feff}Usage of web\r\n\r\n{excel}")),
        (&["--memory-column", "rss"], linear().replace("memory-used", "rss")),
    ] {
        assert_eq!(container(&fit(args, &trace).0)["requests"]["memory"], memory(), "{trace}");
    }
}

#[test]
fn a_trace_that_cannot_be_fitted_is_refused_with_the_cause() {
    for (trace, cause) in [
        (
            "time,nodes,rss\n0,5,1Gi",
            r#"no column is called "memory-used", only "time", "nodes", "rss""#,
        ),
        ("time,memory-used\n0,1Gi", r#"no column is called "nodes""#),
        ("time,nodes,memory-used\n0,5,300\n1,5,535", r#"line 3: "memory-used" is 535 bytes"#),
        ("time,nodes,memory-used\n0,5,512m\n1,5,1Gi", r#"line 2: "memory-used" is 0.512 bytes"#),
        (
            "time,nodes,cpu-used\n0,5,750",
            "is 750 cores; if that is not its unit, write it as in 250m",
        ),
        (
            "time,nodes,memory-used\n0,5,1 GiB",
            "line 2: \"1 GiB\" in \"memory-used\" is not a number",
        ),
        ("time,nodes,memory-used\n0,5,", "nothing to fit"),
        ("time,nodes,memory-used\n0,0,1Gi", "nothing to fit"),
    ] {
        assert_says(&refused(&mut command(&ARGS), trace), &[cause]);
    }
    for (args, cause) in [
        (&["job/web", "--trace", "-"][..], "must be deployment, statefulset or daemonset"),
        (&["deploy/web\"}", "--trace", "-"], "a name has lower-case letters"),
        (&["deploy/web", "--trace", "-", "--days", "7"], "--prometheus"),
        (&["deploy/web"], "--prometheus <URL>|--trace <FILE>"),
    ] {
        assert_says(&refused(&mut command(args), &linear()), &[cause]);
    }
}

#[test]
fn the_picture_has_a_dot_for_each_reading_and_names_each_formula() {
    let dir = TempDir::new().unwrap();
    fitted(command(&ARGS).args(["--svg", "fit.svg"]).current_dir(&dir), &linear());
    let svg = fs::read_to_string(dir.path().join("fit.svg")).unwrap();
    assert_says(
        &svg,
        &[
            "memory follows nodes: 115Mi + 2360Ki",
            "cpu follows nodes: 46m + 5.75m",
            "Deployment/web",
        ],
    );
    assert_eq!(svg.matches("<circle").count(), 20);
}
