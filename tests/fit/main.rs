//! `proportional-scaler fit`, as its users run it.

#![expect(clippy::unwrap_used, reason = "a helper that fails should fail its test")]

mod prometheus;
mod replies;
mod traces;

use std::process::Command;

use serde_json::Value;
use testbed::Output;

const BINARY: &str = env!("CARGO_BIN_EXE_proportional-scaler");

/// With no token, proxy or cluster to find.
fn command(args: &[&str]) -> Command {
    let mut command = Command::new(BINARY);
    command.env_clear().arg("fit").args(args);
    command
}

/// The resizer, and the evidence.
#[track_caller]
fn fitted(command: &mut Command, stdin: &str) -> (Value, String) {
    let Output { success, stdout, stderr, .. } = testbed::run(command, stdin);
    assert!(success, "{stderr}");
    (serde_saphyr::from_str(&stdout).unwrap(), stderr)
}

/// The message.
#[track_caller]
fn refused(command: &mut Command, stdin: &str) -> String {
    let Output { success, stdout, stderr, .. } = testbed::run(command, stdin);
    assert_eq!((success, stdout.as_str()), (false, ""), "{stderr}");
    stderr
}

fn container(resizer: &Value) -> &Value {
    &resizer["spec"]["containers"][0]
}

#[track_caller]
fn assert_says(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}
