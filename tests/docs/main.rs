//! The manual's links lead somewhere, its manifests and commands work, and its reference is current.

#![expect(clippy::unwrap_used, reason = "a test's helpers may panic too")]

mod links;
mod manifests;
mod page;
mod reference;
mod runbook;

use std::path::{Path, PathBuf};

const BINARY: &str = env!("CARGO_BIN_EXE_proportional-scaler");

fn repository() -> PathBuf {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    root.canonicalize().expect("the repository exists")
}

/// The files under a folder that have this extension, apart from git's and Cargo's own.
fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in folder.read_dir().expect("the folder is readable") {
        let path = entry.expect("the entry is readable").path();
        let is_generated = ["target", ".git"].iter().any(|name| path.ends_with(name))
            || path.join("CACHEDIR.TAG").exists();
        if path.is_dir() && !is_generated {
            found.extend(files(&path, extension));
        } else if path.extension().is_some_and(|other| other == extension) {
            found.push(path);
        }
    }
    found.sort();
    found
}

/// Fails with every fault, so that one run shows all there is to fix.
#[track_caller]
fn assert_none(faults: &[String]) {
    assert!(faults.is_empty(), "\n{}\n", faults.join("\n"));
}
