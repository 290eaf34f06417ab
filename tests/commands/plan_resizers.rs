//! `plan` with resizers, alone and beside scalers.

use serde_json::{Value, json};

use crate::{assert_contains, assert_refused, column, plan_json, scaler, succeed};

const RESIZER: &str = "apiVersion: autoscaling.proportional.dev/v1
kind: ProportionalResizer
metadata: {name: web}
spec:
  targetRef: {name: web}
  containers:
  - name: server
    requests:
      cpu: {base: 40m, step: 0.5m, nodesPerStep: 1}
      memory: {base: 35Mi, step: 4Mi, nodesPerStep: 1}
";

fn requests(cpu: &str, memory: &str) -> Value {
    json!({"server": {"requests": {"cpu": cpu, "memory": memory}}})
}

#[test]
fn a_size_gives_the_needed_and_recommended_values() {
    let mut answer = plan_json("-f - --nodes 126", RESIZER)[0].take();
    let explanation = answer["explanation"].take().to_string();
    assert_contains(&explanation, "35Mi + 126 nodes x 4Mi = 539Mi needed; 667Mi with 25% headroom");
    let expected = json!({
        "name": "web", "kind": "ProportionalResizer", "nodes": 126, "cores": null,
        "needed": requests("103m", "539Mi"), "recommended": requests("119m", "667Mi"),
        "explanation": null,
    });
    assert_eq!(answer, expected);
    let text = succeed("plan -f - --nodes 126", RESIZER).stdout;
    assert_contains(&text, "web (Deployment/web): cpu 119m, memory 667Mi\n");
    assert_refused("plan -f - --cores 8", RESIZER, "add --nodes");
}

#[test]
fn no_size_gives_a_table_of_samples() {
    let text = succeed("plan -f -", RESIZER).stdout;
    let rows: Vec<_> =
        text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    for row in ["NODES CPU MEMORY (needed / recommended)", "100 90m / 103m 435Mi / 535Mi"] {
        assert!(rows.iter().any(|found| found == row), "no {row:?} in\n{text}");
    }

    let by_pods = RESIZER.replacen("nodesPerStep: 1", "inputsPerStep: {pods: 30}", 1)
        + "  inputs: [{name: pods, kind: Pod}]";
    let samples = plan_json("-f -", &by_pods);
    assert_eq!(column(&samples, "nodes"), json!([1, 10, 25, 50, 100, 500, 1000, 5000]));
    assert_eq!(samples[4]["inputs"], json!({"pods": 3000}));
    assert_eq!(samples[4]["needed"], requests("90m", "435Mi"));
}

#[test]
fn a_resizer_counts_nodes_that_are_cordoned_or_not_ready() {
    let node = testbed::Node::new;
    let nodes = [node("a"), node("b").cordoned(), node("c").ready(false)].map(|node| node.json());
    let file = tempfile::NamedTempFile::new().unwrap();
    serde_json::to_writer(&file, &json!({"kind": "List", "items": nodes})).unwrap();
    let both = format!("{}---\n{RESIZER}", scaler("linear: {nodesPerReplica: 1}"));
    let answers = plan_json(&format!("-f - --nodes-file {}", file.path().display()), &both);
    assert_eq!(column(&answers, "nodes"), json!([1, 3]));
    assert_eq!(column(&answers, "kind"), json!([null, "ProportionalResizer"]));
}

#[test]
fn a_resizer_may_share_its_target_with_a_scaler_but_not_with_a_resizer() {
    let warnings = |other: &str| succeed("plan -f -", &format!("{RESIZER}---\n{other}")).stderr;
    assert_eq!(warnings(&scaler("linear: {nodesPerReplica: 1}")), "");
    let second = RESIZER.replacen("web", "other", 1);
    assert_contains(&warnings(&second), "web and other both resize Deployment/web");
}

#[test]
fn a_faulty_resizer_is_refused_with_its_line() {
    for (text, message) in [
        (RESIZER.replace("35Mi", "128m"), "input:10: spec.containers[0].requests.memory.base: "),
        (RESIZER.replace("Resizer", "Resiser"), "input:2: kind: must be ProportionalResizer"),
        (RESIZER.replace("Resizer", "Thing"), "must be ProportionalScaler or ProportionalResizer"),
        (RESIZER.replace("/v1", "/v2"), "input:1: apiVersion: must be"),
        (format!("{RESIZER}status: {{desiredReplicas: 1}}"), "status.desiredReplicas: unknown"),
    ] {
        assert_refused("plan -f -", &text, message);
    }
    succeed("plan -f -", &format!("{RESIZER}status: {{needed: {}}}", requests("1", "1Mi")));
}

#[test]
fn an_amount_in_an_unlikely_unit_gets_a_warning() {
    for (from, to, warning) in [
        ("35Mi", "35", "the base of memory is 35 bytes"),
        ("4Mi", "1500m", "the step of memory is 1.5 bytes"),
        ("40m", "40Mi", "the base of cpu is 41943040 cores"),
    ] {
        assert_contains(&succeed("plan -f -", &RESIZER.replace(from, to)).stderr, warning);
    }
}

#[test]
fn a_setting_for_oom_kills_gets_a_warning_unless_a_memory_limit_is_managed() {
    let resizer = RESIZER.replace("  containers:", "  onOOMKill: Report\n  containers:");
    assert_contains(&succeed("plan -f -", &resizer).stderr, "onOOMKill does nothing");
    assert_eq!(succeed("plan -f -", &resizer.replace("requests", "limits")).stderr, "");
}
