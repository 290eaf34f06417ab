//! The workload to fit, as kubectl names it, and the names of its pods.

use proportional_scaler_api::resizer::{TargetRef, WorkloadKind};

use crate::manifest::is_name;

/// Kubernetes makes up names from these. With no vowels, they do not match a sibling's own name.
const GENERATED: &str = "[bcdfghjklmnpqrstvwxz2456789]";
const LONGEST_LABEL: usize = 63;
/// A pod's name ends in five random characters, and what comes before is cut to leave room for them.
const LONGEST_PREFIX: usize = LONGEST_LABEL - 5;

pub(super) fn parse(text: &str) -> Result<TargetRef, &'static str> {
    let (kind, name) =
        text.split_once('/').ok_or("give a kind and a name, as in deployment/web")?;
    let kind = match kind.to_lowercase().trim_end_matches(".apps") {
        "deployment" | "deployments" | "deploy" => WorkloadKind::Deployment,
        "statefulset" | "statefulsets" | "sts" => WorkloadKind::StatefulSet,
        "daemonset" | "daemonsets" | "ds" => WorkloadKind::DaemonSet,
        _ => return Err("the kind must be deployment, statefulset or daemonset"),
    };
    let name = is_name(name).then(|| name.into());
    Ok(TargetRef { kind, name: name.ok_or("a name has lower-case letters, digits, '-' and '.'")? })
}

/// A regular expression for the names of its pods, through every rollout.
pub(super) fn pods(target: &TargetRef) -> String {
    let prefix = format!("{}-", target.name);
    let prefix = prefix
        .get(..LONGEST_PREFIX)
        .filter(|_| target.kind != WorkloadKind::StatefulSet)
        .unwrap_or(&prefix);
    let room = LONGEST_PREFIX.saturating_sub(prefix.len());
    let rest = match target.kind {
        WorkloadKind::StatefulSet => "[0-9]+".into(),
        WorkloadKind::DaemonSet => format!("{GENERATED}{{5}}"),
        // The template's hash has up to ten characters.
        WorkloadKind::Deployment if room > 10 => format!("{GENERATED}{{5,10}}-[a-z0-9]{{5}}"),
        WorkloadKind::Deployment => format!("{GENERATED}{{0,{room}}}-?{GENERATED}{{5}}"),
    };
    regex_lite::escape(prefix).replace(r"\-", "-") + &rest
}

/// The name of a namespace or of a container.
pub(super) fn label(text: &str) -> Result<String, &'static str> {
    (is_name(text) && !text.contains('.') && text.len() <= LONGEST_LABEL)
        .then(|| text.into())
        .ok_or("give at most 63 lower-case letters, digits and '-'")
}

#[cfg(test)]
mod tests {
    use regex_lite::Regex;

    use super::*;

    #[test]
    fn a_workloads_pods_are_told_from_those_of_its_siblings() {
        let long = |length| "a".repeat(length);
        for (workload, own, other) in [
            ("deploy/web", "web-7d9f8b6c54-x7k2p", "web-api-7d9f8b6c54-x7k2p"),
            ("Deployment.apps/web", "web-7d9f8b6c-x7k2p", "web-agent-x7k2p"),
            ("deploy/a.b", "a.b-7d9f8b6c54-x7k2p", "axb-7d9f8b6c54-x7k2p"),
            ("sts/db", "db-12", "db-replica-0"),
            ("ds/agent", "agent-x7k2p", "agent-7d9f8b6c54-x7k2p"),
            (
                &format!("deploy/{}", long(52)),
                &format!("{}-7d9f8x7k2p", long(52)),
                &format!("{}-api-7x7k2p", long(52)),
            ),
            (
                &format!("deploy/{}", long(48)),
                &format!("{}-7d9f8b6c-x7k2p", long(48)),
                &format!("{}-0", long(48)),
            ),
            (
                &format!("ds/{}", long(60)),
                &format!("{}x7k2p", long(58)),
                &format!("{}-0", long(60)),
            ),
        ] {
            let pods = Regex::new(&format!("^{}$", pods(&parse(workload).unwrap()))).unwrap();
            assert_eq!((pods.is_match(own), pods.is_match(other)), (true, false), "{pods}");
        }
    }
}
