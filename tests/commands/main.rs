//! `plan` and `import`, run as a user runs them.

mod cluster;
mod import_charts;
mod import_manifests;
mod import_owners;
mod import_resizers;
mod import_resizers_live;
mod import_unread;
mod plan;
mod plan_diff;
mod plan_live;
mod plan_resizers;
mod plan_rules;
mod reading;

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::Value;
use testbed::Output;

const BINARY: &str = env!("CARGO_BIN_EXE_proportional-scaler");

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Runs in the repository's root, with no cluster to find. `args` are split at spaces.
fn run(args: &str, stdin: &str) -> Output {
    let mut command = Command::new(BINARY);
    command.env_clear().current_dir(repository()).args(args.split(' '));
    testbed::run(&mut command, stdin)
}

#[track_caller]
fn succeed(args: &str, stdin: &str) -> Output {
    let output = run(args, stdin);
    assert!(output.success, "{args}: {}", output.stderr);
    output
}

#[track_caller]
fn assert_refused(args: &str, stdin: &str, message: &str) {
    let output = run(args, stdin);
    assert!(!output.success, "{args} accepted {stdin:.500}");
    assert_eq!(output.stdout, "");
    assert_contains(&output.stderr, message);
}

#[track_caller]
fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

#[track_caller]
fn plan_json(args: &str, stdin: &str) -> Value {
    parse_json(&succeed(&format!("plan -o json {args}"), stdin).stdout)
}

#[track_caller]
fn parse_json(text: &str) -> Value {
    serde_json::from_str(text).expect("the output is JSON")
}

/// One key of every object in a list.
fn column(list: &Value, key: &str) -> Value {
    list.as_array().into_iter().flatten().map(|item| item[key].clone()).collect()
}

/// The scalers that `import` makes, and what it says besides.
#[track_caller]
fn import(args: &str, stdin: &str) -> (Vec<Value>, String) {
    let output = succeed(&format!("import {args}"), stdin);
    (serde_saphyr::from_multiple(&output.stdout).expect("the output is YAML"), output.stderr)
}

fn fixture(name: &str) -> String {
    std::fs::read_to_string(repository().join("tests/commands/fixtures").join(name))
        .expect("it exists")
}

/// It ends within its only version, so that a caller can add to that.
fn schemaless_crd(api_version: &str, kind: &str, plural: &str) -> String {
    let (group, version) = api_version.split_once('/').expect("it has a group");
    format!(
        "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: {plural}.{group}}}
spec:
  group: {group}
  scope: Namespaced
  names: {{plural: {plural}, kind: {kind}}}
  versions:
  - name: {version}
    served: true
    storage: true
    schema: {{openAPIV3Schema: {{type: object, x-kubernetes-preserve-unknown-fields: true}}}}
"
    )
}

/// A scaler called `web` whose spec goes on at line 6 with these lines.
fn scaler(spec: &str) -> String {
    format!(
        "apiVersion: autoscaling.proportional.dev/v1\nkind: ProportionalScaler\n\
         metadata: {{name: web}}\nspec:\n  scaleTargetRef: {{name: web}}\n  {}\n",
        spec.replace('\n', "\n  ")
    )
}
