//! The manifests that a reader would copy pass `plan`.

use std::{fs, path::Path, process::Command};

use serde_json::{Value, json};
use testbed::{Node, Output};

use crate::{BINARY, assert_none, files, page::pages, repository};

/// Runs in the repository's root, with no cluster to find.
fn plan(args: &[&str], stdin: &str) -> Output {
    let mut command = Command::new(BINARY);
    command.env_clear().current_dir(repository()).arg("plan").args(args);
    testbed::run(&mut command, stdin)
}

fn refusal(place: &str, manifest: &str) -> Option<String> {
    let output = plan(&["-f", "-"], manifest);
    (!output.success).then(|| format!("{place}: {}", output.stderr.trim_end()))
}

/// Either line may mark it as ours, so that a slip in the other does not hide the manifest.
fn is_our_complete_manifest(yaml: &str) -> bool {
    let has = |start| yaml.lines().any(|line| line.starts_with(start));
    let is_ours = has("apiVersion: autoscaling.proportional") || has("kind: Proportional");
    is_ours && has("apiVersion:") && has("kind:")
}

/// What `plan` says against each complete manifest in the pages under `root`, if anything.
fn verdicts(root: &Path) -> Vec<Option<String>> {
    let mut verdicts = Vec::new();
    for (path, page) in pages(root) {
        for block in page.yaml_blocks.iter().filter(|block| is_our_complete_manifest(&block.text)) {
            verdicts.push(refusal(&format!("{}:{}", path.display(), block.line), &block.text));
        }
    }
    verdicts
}

#[test]
fn every_complete_manifest_in_the_docs_passes_plan() {
    let verdicts = verdicts(&repository());
    assert!(!verdicts.is_empty(), "no manifest was found");
    assert_none(&verdicts.into_iter().flatten().collect::<Vec<_>>());
}

#[test]
fn every_example_passes_plan() {
    let examples = files(&repository().join("examples"), "yaml");
    assert!(!examples.is_empty(), "no example was found");
    let refusals = examples.iter().filter_map(|path| {
        refusal(&path.display().to_string(), &fs::read_to_string(path).unwrap())
    });
    assert_none(&refusals.collect::<Vec<_>>());
}

/// The specs in a manifest, or in the chart's values.
fn specs(yaml: &str) -> Vec<Value> {
    let documents: Vec<Value> = serde_saphyr::from_multiple(yaml).unwrap();
    let entries = |document: &Value| {
        let maps = ["scalers", "resizers"].map(|key| document[key].as_object().cloned());
        maps.into_iter().flatten().flat_map(|map| map.into_values())
    };
    let objects = documents.iter().flat_map(entries).chain(documents.iter().cloned());
    objects.map(|mut object| object["spec"].take()).collect()
}

#[test]
fn the_docs_size_an_examples_workload_as_an_example_does() {
    let examples = files(&repository().join("examples"), "yaml");
    let examples: Vec<_> =
        examples.iter().flat_map(|path| specs(&fs::read_to_string(path).unwrap())).collect();
    let target = |spec: &Value| spec.get("scaleTargetRef").or(spec.get("targetRef")).cloned();
    let has_example = |spec: &Value| {
        target(spec).is_some() && examples.iter().any(|example| target(example) == target(spec))
    };

    let mut shown = Vec::new();
    for (path, page) in pages(&repository()) {
        for block in page.yaml_blocks {
            let place = format!("{}:{}: differs from examples/", path.display(), block.line);
            let specs = specs(&block.text).into_iter().filter(has_example);
            shown.extend(specs.map(|spec| (!examples.contains(&spec)).then(|| place.clone())));
        }
    }
    assert!(!shown.is_empty(), "no example is shown");
    assert_none(&shown.into_iter().flatten().collect::<Vec<_>>());
}

#[test]
fn a_slip_in_a_page_is_found_and_a_fragment_is_passed_over() {
    let good = fs::read_to_string(repository().join("examples/nginx.yaml")).unwrap();
    let blocks = [
        good.clone(),
        good.replace("linear", "linaer"),
        good.replace("proportional.dev", "proportionl.dev"),
        "spec:\n  linaer: {}\n".into(),
    ];
    let folder = tempfile::tempdir().unwrap();
    let page = blocks.map(|block| format!("```yaml\n{block}```\n")).concat();
    fs::write(folder.path().join("page.md"), page).unwrap();
    let refused: Vec<_> = verdicts(folder.path()).iter().map(Option::is_some).collect();
    assert_eq!(refused, [false, true, true]);
}

#[test]
fn the_dns_and_headroom_examples_are_not_misled_by_a_virtual_node() {
    let linux = |name| Node::new(name).label("kubernetes.io/os", "linux");
    // As Azure's provider registers it.
    let virtual_node = linux("virtual-node-aci-linux")
        .cores(10_000)
        .label("type", "virtual-kubelet")
        .taint("virtual-kubelet.io/provider", "azure", "NoSchedule");
    let nodes = [linux("a"), linux("b"), linux("c"), virtual_node].map(|node| node.json());
    let nodes = json!({"apiVersion": "v1", "kind": "List", "items": nodes}).to_string();

    for example in ["coredns", "coredns-churning", "coredns-zones", "headroom", "recommend-only"] {
        let file = format!("examples/{example}.yaml");
        let output = plan(&["-f", &file, "--nodes-file", "-", "-o", "json"], &nodes);
        let answers: Value = serde_json::from_str(&output.stdout).expect(&output.stderr);
        assert_eq!([&answers[0]["nodes"], &answers[0]["replicas"]], [4, 2], "{file}");
    }
}
