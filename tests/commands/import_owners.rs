//! The cut-over steps, for whoever owns the CPA.

use crate::{assert_contains, fixture, import};

/// What is said of a CPA in `edge` that has this in its metadata.
fn said_with(metadata: &str) -> String {
    let plain = fixture("cutover-namespace.yaml");
    import("-f - -n edge", &plain.replace("labels: {tier: infra}", metadata)).1
}

#[test]
fn a_chart_that_may_reset_the_replicas_gets_the_step_that_keeps_them() {
    let core_dns = "leave autoscaler.enabled true, and set hpa.enabled to true";
    let any_chart = "(often replicaCount) to the CURRENT count in the same change";
    assert_contains(&import("-f -", &fixture("helm-owned-coredns.yaml")).1, core_dns);
    for (metadata, step) in [
        ("labels: {helm.sh/chart: rke2-coredns-1.36.102}", core_dns),
        ("labels: {chart: coredns-1.2.0, heritage: Tiller}", core_dns),
        ("labels: {helm.sh/chart: names-1.40.0}", "the chart names-1.40.0, turn CPA off"),
        ("labels: {helm.sh/chart: coredns-extras-1.0.0}", any_chart),
        ("labels: {app.kubernetes.io/managed-by: Helm}", any_chart),
        ("annotations: {meta.helm.sh/release-name: names}", any_chart),
        ("labels: {helm.sh/chart: cluster-proportional-autoscaler-1.1.0}", "set replicaCount to 0"),
    ] {
        let said = said_with(metadata);
        assert_contains(&said, step);
        assert!(!said.contains("may bring CPA back"), "{said}");
    }
}

#[test]
fn an_installer_that_would_bring_cpa_back_is_named() {
    let kops = import("-f -", &fixture("installer-owned.yaml")).1;
    assert_contains(
        &kops,
        "kOps (app.kubernetes.io/managed-by: kops) installs it, and may bring CPA back",
    );
    for (metadata, installer) in [
        ("labels: {addonmanager.kubernetes.io/mode: EnsureExists}", "the cluster's add-on manager"),
        ("labels: {kustomize.toolkit.fluxcd.io/name: apps}", "Flux"),
        ("annotations: {argocd.argoproj.io/tracking-id: 'a:b'}", "Argo CD"),
        (
            "labels: {app.kubernetes.io/managed-by: pulumi}",
            "its installer (app.kubernetes.io/managed-by: pulumi)",
        ),
        (
            "ownerReferences: [{apiVersion: a/v1, kind: Dns, name: b, controller: true}]",
            "the controller of Dns b",
        ),
    ] {
        let said = said_with(metadata);
        assert_contains(&said, &format!("{installer} installs it"));
        assert_contains(&said, &format!("turn it off in {installer}"));
    }
    let unowned = said_with("labels: {tier: infra}");
    assert!(!unowned.contains("installs it,") && !unowned.contains("chart"), "{unowned}");
}

#[test]
fn every_command_names_a_namespace() {
    let said = import("-f -", &fixture("cutover-namespace.yaml")).1;
    assert_contains(&said, "kubectl -n NAMESPACE scale deployment/relay-sizer --replicas=0");
    assert_contains(&said, "Replace NAMESPACE with the namespace of Deployment relay-sizer");
    assert!(!said_with("").contains("NAMESPACE"));
}

#[test]
fn a_sidecar_is_removed_and_its_workload_keeps_running() {
    let shared = fixture("cutover-namespace.yaml")
        .replace("containers:", "containers:\n      - name: relay");
    let said = import("-f - -n edge", &shared).1;
    assert_contains(&said, r#"{"containers":[{"$patch":"delete","name":"sizer"}]}"#);
    assert!(!said.contains("--replicas=0"), "{said}");
}
