//! Who installs a workload, by the marks that installers leave on it.

use serde_json::Value;

use crate::import::read::json::{entries, items, spelled, text};

/// The start of a label's or an annotation's key, and whose it is.
const MARKS: [(&str, &str); 15] = [
    ("addon.kops.k8s.io/", "kOps"),
    ("kubernetes.azure.com/managedby", "AKS"),
    ("components.gke.io/", "GKE"),
    ("eks.amazonaws.com/component", "EKS"),
    ("resources.gardener.cloud/managed-by", "Gardener"),
    ("k0s.k0sproject.io/stack", "k0s"),
    ("kubeone.io/addon", "KubeOne"),
    ("argocd.argoproj.io/instance", "Argo CD"),
    ("argocd.argoproj.io/tracking-id", "Argo CD"),
    ("kustomize.toolkit.fluxcd.io/name", "Flux"),
    ("helm.toolkit.fluxcd.io/name", "Flux"),
    ("configmanagement.gke.io/managed", "Config Sync"),
    ("kapp.k14s.io/app", "kapp"),
    ("objectset.rio.cattle.io/", "Rancher's Fleet or deploy controller"),
    ("addonmanager.kubernetes.io/mode", "the cluster's add-on manager"),
];
const HELM: [&str; 2] = ["Helm", "Tiller"];

/// Whatever, apart from Helm, would bring the workload back.
pub(super) fn installer(metadata: &Value) -> Option<String> {
    let marks = || entries(&metadata["labels"]).chain(entries(&metadata["annotations"]));
    let known = MARKS.iter().find(|(start, _)| marks().any(|(key, _)| key.starts_with(start)));
    let named =
        marks().filter(|(key, _)| key.ends_with("managed-by") || key.ends_with("managedby"));
    let named = named.filter_map(|(key, value)| Some((key, text(value)?)));
    let named = named.filter(|(_, name)| !HELM.iter().any(|helm| helm.eq_ignore_ascii_case(name)));
    let controller = items(&metadata["ownerReferences"]).find(|owner| owner["controller"] == true);

    let by_label = { named }.next().map(|(key, name)| format!("{key}: {name}"));
    match (known, by_label) {
        (Some((_, name)), Some(label)) => Some(format!("{name} ({label})")),
        (Some((_, name)), None) => Some((*name).into()),
        (None, Some(label)) => Some(format!("its installer ({label})")),
        (None, None) => controller.map(|owner| {
            format!("the controller of {} {}", spelled(&owner["kind"]), spelled(&owner["name"]))
        }),
    }
}

/// If Helm installs the workload: its chart, as `coredns-1.40.0`, where the labels name that.
pub(super) fn helm_chart(metadata: &Value) -> Option<Option<&str>> {
    let labels = &metadata["labels"];
    let chart = text(&labels["helm.sh/chart"]).or(text(&labels["chart"]));
    let managers = [&labels["app.kubernetes.io/managed-by"], &labels["heritage"]];
    let is_helms = managers.iter().any(|manager| HELM.iter().any(|helm| *manager == helm))
        || metadata["annotations"].get("meta.helm.sh/release-name").is_some();
    (is_helms || chart.is_some()).then_some(chart)
}
