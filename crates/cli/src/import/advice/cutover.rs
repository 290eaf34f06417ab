//! What to do with the result.

use std::collections::HashSet;

use crate::{autoscaler::Autoscaler, import::read::target::Target};

/// What the operator's chart must allow for the resizers.
#[derive(Default)]
pub(crate) struct Grants {
    workloads: Vec<String>,
    counts_pods: bool,
}

impl Grants {
    pub(crate) fn add(&mut self, target: &Target, resizer: &Autoscaler, is_in_place: bool) {
        let Target { namespace, kind, name } = target;
        let namespace = namespace.as_deref().unwrap_or("NAMESPACE");
        let in_place = if is_in_place { ", inPlace: true" } else { "" };
        self.workloads.push(format!(
            "    - {{namespace: {namespace}, kind: {kind}, name: {name}{in_place}}}"
        ));
        self.counts_pods |= !resizer.spec.inputs().is_empty();
    }

    fn values(&self) -> Vec<String> {
        let pods = self.counts_pods.then_some(r#"  countKinds: [{apiGroup: "", resource: pods}]"#);
        let head = ["rbac:"].into_iter().chain(pods).chain(["  resizeWorkloads:"]);
        head.map(String::from).chain(self.workloads.iter().cloned()).collect()
    }
}

/// The scaler starts before CPA stops, and in a rollback it is deleted after CPA starts. Turning CPA off
/// or on may make a chart reset the replicas, and an active scaler puts them back.
pub(crate) fn for_scalers(stops: Vec<String>, suspend: bool) -> Vec<String> {
    let mut steps = Steps::new("To cut over:");
    steps.add("Install the operator, and apply these scalers with `kubectl apply -f`.");
    if suspend {
        steps.add("Check that DESIRED equals CURRENT in `kubectl get pscaler -A`.");
        steps.add("Remove `suspend: true`, and apply the scalers again.");
    }
    steps.add("Check that READY is True in `kubectl get pscaler -A`.");
    steps.add("Only then stop CPA, and remove it from whatever installs it:");
    steps.list(stops);
    steps.add(&manifest_step("pscaler", "take `replicas` out of it, if it is there"));
    steps
        .lines
        .extend((!suspend).then(|| "To compare beside CPA first, import with --suspend.".into()));
    steps.end("To roll back, start CPA first, then delete the scalers, which leaves the replicas.")
}

/// The old tool stops first. It would undo a resizer's headroom, with a rollout each time.
pub(crate) fn for_resizers(grants: &Grants, stops: Vec<String>, suspend: bool) -> Vec<String> {
    let mut steps = Steps::new("To cut over to the resizers:");
    steps.add("Install or upgrade the operator, with these values for its chart:");
    steps.list(grants.values());
    if suspend {
        steps.add("Apply the resizers, and compare `current` with `needed` in `kubectl get presizer -A -o yaml`.");
    }
    steps.add("Stop the old tool, and remove it from whatever installs it. Removing a sidecar restarts its pods once:");
    steps.list(stops);
    steps.add(match suspend {
        true => "Only then remove `suspend: true`, and apply the resizers again.",
        false => "Only then apply the resizers with `kubectl apply -f`.",
    });
    steps.add("Check that READY is True in `kubectl get presizer -A`.");
    steps.add(&manifest_step("presizer", "take those requests and limits out of it after the first resize (in a chart, set resources to null)"));
    steps.lines.extend(
        (!suspend).then(|| "To compare beside the old tool first, import with --suspend.".into()),
    );
    steps.end(
        "To roll back, delete the resizers first, which leaves the sizes, then start the old tool.",
    )
}

fn manifest_step(kind: &str, otherwise: &str) -> String {
    format!(
        "If `kubectl get {kind} -A -o yaml` shows `guarded: true`, there is nothing to change in the \
         target's manifest. Otherwise {otherwise}, as docs/guides/gitops.md shows."
    )
}

struct Steps {
    lines: Vec<String>,
    count: usize,
}

impl Steps {
    fn new(heading: &str) -> Self {
        Self { lines: vec![String::new(), heading.into()], count: 0 }
    }

    fn add(&mut self, step: &str) {
        self.count += 1;
        self.lines.push(format!("  {}. {step}", self.count));
    }

    fn list(&mut self, mut lines: Vec<String>) {
        let mut seen = HashSet::new();
        lines.retain(|line| seen.insert(line.clone()));
        self.lines.extend(lines.into_iter().map(|line| format!("       {line}")));
    }

    fn end(mut self, line: &str) -> Vec<String> {
        self.lines.push(line.into());
        self.lines
    }
}
