//! What `plan` answers.

use std::{
    fs, io,
    process::{Command, Stdio},
};

use serde_json::json;
use testbed::Node;

use crate::{
    BINARY, assert_contains, assert_refused, column, plan_json, repository, scaler, succeed,
};

/// The text, with the padding of its columns taken out.
fn table(spec: &str) -> String {
    let text = succeed("plan -f -", &scaler(spec)).stdout;
    let lines = text.lines().skip(1).filter(|line| !line.is_empty());
    lines.map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ") + "; ").collect()
}

#[test]
fn a_size_gives_the_count_and_its_reason() {
    let example = include_str!("../../examples/coredns.yaml");
    let manifest = format!("{example}  nodes: {{excludeTaints: [{{key: dedicated}}]}}\n");
    let args = "-f - --nodes 44 --cores 176";
    let explanation = "max(176 cores / 256 per replica, 44 nodes / 16 per replica) = 2.75, so 3";
    let note = "assumes that every node is free of nodes.excludeTaints; --nodes-file or --live would check";
    assert_eq!(
        plan_json(args, &manifest),
        json!([{
            "name": "coredns", "namespace": "kube-system", "nodes": 44, "cores": 176,
            "replicas": 3, "explanation": explanation, "notes": [note],
        }])
    );
    assert_eq!(
        succeed(&format!("plan {args}"), &manifest).stdout,
        format!(
            "kube-system/coredns (Deployment/coredns): 3 replicas\n  {explanation}\n  note: {note}\n"
        )
    );
}

#[test]
fn no_size_gives_the_sizes_at_which_the_count_changes() {
    for (spec, expected) in [
        (
            "linear: {nodesPerReplica: 16, max: 3, preventSinglePointFailure: true}",
            "NODES REPLICAS; 1 1; 2-32 2; 33 or more 3; ",
        ),
        (
            "ladder: {nodesToReplicas: [[0, 0], [9, 1], [3, 5], [9000000, 5]]}",
            "NODES REPLICAS; 0-2 0; 3-8 5; 9-8999999 1; 9000000 or more 5; ",
        ),
        (
            "linear: {coresPerReplica: 8, nodesPerReplica: 2, combine: Min, max: 2}",
            "CORES REPLICAS (assumes nodes: ample); 1-8 1; 9 or more 2; \
             NODES REPLICAS (assumes cores: ample); 1-2 1; 3 or more 2; ",
        ),
        (
            "linear: {resourcesPerReplica: {memory: 512Gi}, max: 3}",
            "MEMORY REPLICAS; up to 512Gi 1; up to 1Ti 2; over 1Ti 3; ",
        ),
        (
            "ladder: {nodesToReplicas: [[0, 2]]}\nplacementLimit: {}",
            "NODES REPLICAS; 0 2; 1 1; 2 or more 2; ",
        ),
        (
            "linear: {coresPerReplica: 4, max: 3}\nplacementLimit: {spareNodes: 1}",
            "NODES REPLICAS (assumes cores: ample); 1-2 1; 3 2; 4 or more 3; ",
        ),
    ] {
        let table = table(spec);
        assert!(table.ends_with(expected), "{spec}: {table}");
    }
    assert!(
        table("linear: {nodesPerReplica: 2}")
            .ends_with("39-40 20; ... ...; 1999999 or more 1000000; ")
    );
    assert!(
        table("linear: {nodesPerReplica: 2, max: 50}").ends_with("20; ... ...; 99 or more 50; ")
    );

    let steps = plan_json("-f -", &scaler("linear: {nodesPerReplica: 4, max: 3}"));
    assert_eq!(column(&steps, "nodes"), json!([1, 5, 9]));
    assert_eq!(column(&steps, "replicas"), json!([1, 2, 3]));
}

#[test]
fn every_example_has_a_table() {
    for example in fs::read_dir(repository().join("examples")).unwrap() {
        let path = example.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "yaml") {
            let output = succeed("plan -f -", &fs::read_to_string(path).unwrap());
            let headings = ["REPLICAS", "(needed / recommended)"];
            assert!(
                headings.iter().any(|heading| output.stdout.contains(heading)),
                "{}",
                output.stdout
            );
        }
    }
}

#[test]
fn a_bare_size_says_what_it_assumes_or_lacks() {
    let selective = scaler(
        "linear: {nodesPerReplica: 1}\nnodes: {selector: {matchLabels: {a: b}}}\n\
         placementLimit: {spareNodes: 1}",
    );
    let text = succeed("plan -f - --nodes 5", &selective).stdout;
    for part in ["4 replicas", "every node matches nodes.selector", "every node is placeable"] {
        assert_contains(&text, part);
    }
    assert_contains(&succeed("plan -f - --nodes 0", &selective).stdout, "NoNodesCounted");
    assert_contains(
        &succeed("plan -f examples/hpa-floor.yaml --nodes 9", "").stdout,
        "maxReplicas",
    );

    assert_refused("plan -f examples/coredns.yaml --nodes 3", "", "add --cores");
    assert_refused("plan -f examples/coredns.yaml --cores 3", "", "add --nodes");
    assert_refused("plan -f examples/gpu-pool.yaml --nodes 3", "", "counts nvidia.com/gpu");
}

#[test]
fn at_tries_a_schedule() {
    let spec = scaler(
        "linear: {nodesPerReplica: 1}\nschedules:\n\
         - {name: day, start: '0 9 * * *', duration: 8h, timeZone: Asia/Tokyo, minReplicas: 6}",
    );
    let at = |time| plan_json(&format!("-f - --nodes 2 --at {time}"), &spec)[0]["replicas"].take();
    assert_eq!([at("2027-03-01T08:59+09:00"), at("2027-03-01T00:00:00Z")], [2, 6]);
    assert_refused("plan -f - --at 2027-03-01T09:00", "", "with its offset");
    let idle = succeed("plan -f examples/ladder.yaml --at 2027-03-01T09:00Z", "");
    assert_contains(&idle.stderr, "--at has no effect");
}

#[test]
fn a_file_of_nodes_is_counted_in_each_of_its_forms() {
    let gpu = |name| Node::new(name).cores("3920m").allocatable("nvidia.com/gpu", "8");
    let nodes = [gpu("a"), gpu("b"), gpu("c").cordoned(), gpu("d").ready(false)].map(|n| n.json());
    let list = json!({"apiVersion": "v1", "items": nodes, "kind": "List"});
    let args = "-f examples/gpu-pool.yaml --nodes-file -";
    for form in [
        list.to_string(),
        serde_saphyr::to_string(&list).unwrap(),
        nodes.iter().chain(&nodes[..1]).map(|node| format!("{node:#}\n")).collect(),
    ] {
        let answer = plan_json(args, &form)[0].take();
        assert_eq!([&answer["nodes"], &answer["cores"], &answer["replicas"]], [2, 8, 2]);
        assert_eq!(answer["notes"], json!(["nodes not counted: 1 cordoned, 1 not ready"]));
    }

    assert_eq!(plan_json(args, "items: []")[0]["nodes"], 0);
    for (text, message) in [
        ("", "standard input is empty"),
        ("kind: Pod", "input:1: kind: expected Node, not Pod"),
        ("NAME STATUS\na Ready", "expected an object"),
        ("name: a", "kubectl get nodes -o json"),
        ("items:\n- metadata: {name: a}\n  spec:\n    taints: 3", "input:4: spec.taints: "),
    ] {
        assert_refused(&format!("plan {args}"), text, message);
    }
}

#[test]
fn a_fault_in_a_json_list_of_nodes_is_given_with_its_line() {
    let args = "plan -f examples/ladder.yaml --nodes-file -";
    let list = |kind: &str, second: &str| {
        format!("{{\"items\": [\n{},\n{second}\n], \"kind\": \"{kind}\"}}", Node::new("a").json())
    };
    for (kind, second, message) in [
        ("List", r#"{"kind": "Pod", "metadata": {"name": "b"}}"#, "input:3: kind: expected Node"),
        ("PodList", r#"{"metadata": {"name": "b"}}"#, "input:3: kind: expected Node, not Pod"),
        ("List", r#"{"metadata": {"name": "b"}, "spec": {"taints": 3}}"#, "input:3: spec.taints"),
        ("List", r#"{"name": "b"}"#, "input:3: metadata: is missing"),
    ] {
        assert_refused(args, &list(kind, second), message);
    }
    let twice = succeed(args, &list("List", &Node::new("a").json().to_string()));
    assert_contains(&twice.stderr, "input:3: node a is given twice");
}

#[test]
fn two_scalers_on_one_target_get_a_warning() {
    let first = scaler("linear: {nodesPerReplica: 1}");
    let both = format!("{first}---\n{}", first.replacen("web", "other", 1));
    assert_contains(&succeed("plan -f -", &both).stderr, "web and other both scale Deployment/web");
}

#[test]
fn a_closed_pipe_is_no_error() {
    for args in [&["plan", "-f", "examples/ladder.yaml"][..], &["completions", "bash"]] {
        let (_, writer) = io::pipe().unwrap();
        let mut command = Command::new(BINARY);
        command.current_dir(repository()).args(args).stdin(Stdio::null()).stdout(writer);
        let output = command.output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    }
}

#[test]
fn help_has_examples_and_completions_have_flags() {
    for command in ["plan", "import", "completions"] {
        assert_contains(&succeed(&format!("{command} --help"), "").stdout, "Example");
    }
    assert_contains(&succeed("completions zsh", "").stdout, "--nodes-file");
}

#[test]
fn several_files_are_read_and_cores_are_rounded_up() {
    let answers =
        plan_json("-f examples/coredns.yaml -f examples/ladder.yaml --nodes 1 --cores 256.2", "");
    assert_eq!(column(&answers, "name"), json!(["coredns", "ingress"]));
    assert_eq!([&answers[0]["cores"], &answers[0]["replicas"]], [257, 2]);
    assert_refused("plan -f - --cores -0.5", "", "give a number from 0");
    assert_refused("plan -f - -f -", "", "can be standard input");
}

#[test]
fn what_is_valid_but_cannot_work_is_pointed_out() {
    let args = "-f examples/gpu-pool.yaml --nodes-file -";
    let answers = plan_json(args, &Node::new("a").json().to_string());
    assert_contains(&answers[0]["notes"].to_string(), "no node that counts has any nvidia.com/gpu");

    let said = |target: &str| {
        let text = scaler("linear: {nodesPerReplica: 1}");
        succeed("plan -f -", &text.replace("Ref: {", &format!("Ref: {{{target}, "))).stderr
    };
    assert_contains(&said("apiVersion: apps/v1, kind: DaemonSet"), "has no /scale");
    assert_eq!(said("apiVersion: argoproj.io/v1alpha1, kind: Rollout"), "");
}
