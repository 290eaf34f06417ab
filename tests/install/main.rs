//! The chart, the plain manifests and the monitoring, with real helm, Prometheus and API servers.

#![expect(clippy::unwrap_used, reason = "a helper that fails should fail its test")]

mod alerts;
mod chart;
mod deployers;
mod gitops;
mod guard;
mod in_place;
mod lifecycle;
mod manifests;
mod monitoring;
mod pods;
mod privileges;
mod resizers;
mod upgrade;
mod values;

use std::path::{Path, PathBuf};

use serde_json::Value;
use testbed::{Cluster, succeed};

const BINARY: &str = env!("CARGO_BIN_EXE_proportional-scaler");

/// A path from the root of the repository.
fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

fn read_source(path: &str) -> String {
    std::fs::read_to_string(source(path)).unwrap()
}

/// The objects of a YAML stream.
fn objects(yaml: &str) -> Vec<Value> {
    let documents: Vec<Value> = serde_saphyr::from_multiple(yaml).unwrap();
    documents.into_iter().filter(Value::is_object).collect()
}

/// The first YAML block of a page that holds these words.
#[track_caller]
fn snippet(page: &str, words: &str) -> Value {
    let page = read_source(page);
    let mut blocks = page.split("```").filter_map(|block| block.strip_prefix("yaml"));
    objects(blocks.find(|block| block.contains(words)).unwrap()).remove(0)
}

/// Runs each line of a page that holds these words in a shell, from the root of the repository.
#[track_caller]
fn run_as_documented(cluster: &Cluster, page: &str, words: &str) {
    let page = read_source(page);
    let lines: Vec<_> = page.lines().filter(|line| line.contains(words)).collect();
    assert!(!lines.is_empty(), "no line holds {words}");
    let mut script = format!(r#"kubectl() {{ "$KUBECTL" "$@"; }}; {}"#, lines.join("\n"));
    if cfg!(target_os = "macos") {
        script = script.replace("-d '+2 hours'", "-v+2H");
    }
    let mut shell = cluster.command("sh");
    succeed(
        shell.env("KUBECTL", cluster.programs().join("kubectl")).current_dir(source("")).arg("-e"),
        &script,
    );
}

/// The elements of a list that may be absent.
fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

#[track_caller]
fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

#[track_caller]
fn only<'a>(objects: &'a [Value], kind: &str) -> &'a Value {
    let found: Vec<_> = objects.iter().filter(|object| object["kind"] == kind).collect();
    assert_eq!(found.len(), 1, "objects of the kind {kind}");
    found[0]
}
