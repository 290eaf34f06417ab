//! One name for a target, whichever kind refers to it.

/// As `Deployment.apps/coredns`. It is the same for every API version of an object.
pub fn identity(group: &str, kind: &str, name: &str) -> String {
    let dot = if group.is_empty() { "" } else { "." };
    format!("{kind}{dot}{group}/{name}")
}
