//! What looks like a set-up, but is not read, is never dropped without a word.

use crate::{assert_contains, assert_refused, fixture, import};

/// The warnings about `input`, beside a CPA that makes the import succeed.
fn warnings(input: &str) -> String {
    let (scalers, said) = import("-f tests/commands/fixtures/dns-autoscaler.yaml -f -", input);
    assert_eq!(scalers.len(), 1, "{input}");
    said.lines().filter(|line| line.starts_with("warning: standard input")).collect()
}

#[test]
fn any_wrapper_gets_a_warning_with_the_path_to_the_values() {
    let values = "{config: {linear: {nodesPerReplica: 2}}}";
    let pod = "{containers: [{args: [--target=deployment/a, --configmap=b]}]}";
    for (wrapper, path) in [
        (fixture("foreign-forms.yaml"), "CPA at helmCharts[0].valuesInline"),
        (format!("releases: [{{name: a, values: [{values}]}}]"), "CPA at releases[0].values[0]"),
        (format!("helm: {{values: {values}}}"), "CPA at helm.values"),
        (
            format!("kind: Release\nspec: {{forProvider: {{values: {values}}}}}"),
            "CPA at spec.forProvider.values",
        ),
        (
            format!("kind: Template\nobjects: [{{spec: {pod}}}]"),
            "CPA at objects[0].spec.containers[0].args",
        ),
        (
            "kind: Secret\nstringData: {v: 'autoscaler: {enabled: true}'}".into(),
            "CPA at stringData.v",
        ),
        ("kind: Secret\ndata: {v: YXV0b3NjYWxlcjoge2VuYWJsZWQ6IHRydWV9}".into(), "CPA at data.v"),
        ("kind: ConfigMap\ndata: {v: 'autoscaler: {enabled: true}'}".into(), "CPA at data.v"),
        (
            "kind: Application\nspec: {source: {path: charts/coredns/}}".into(),
            "CPA at spec.source.path",
        ),
        ("kind: App\nset: [{name: config.linear.nodesPerReplica}]".into(), "CPA at set[0].name"),
        (
            "dependencies: [{name: cluster-proportional-autoscaler}]".into(),
            "CPA at dependencies[0].name",
        ),
        ("dns_nodes_per_replica: 16".into(), "CPA at dns_nodes_per_replica"),
        ("kind: App\nvalues: {addonResizer: {enabled: true}}".into(), "addon-resizer at values"),
        (
            "kind: Kustomization\nimages: [{name: example.com/cpvpa}]".into(),
            "CPVPA at images[0].name",
        ),
    ] {
        let said = warnings(&wrapper);
        assert_contains(&said, &format!("{path}; render it"));
        assert_contains(&said, "or use --live");
        assert_refused("import -f -", &wrapper, path);
    }
}

#[test]
fn bystanders_get_no_warning() {
    for input in [
        "kind: ServiceAccount\nmetadata: {name: cluster-proportional-autoscaler}",
        "kind: ClusterRoleBinding\nroleRef: {name: cluster-proportional-autoscaler}",
        "kind: HelmRelease\nmetadata: {name: web}\nspec: {values: {autoscaler: {enabled: true, minReplicas: 2}}}",
        "kind: HelmRelease\nmetadata: {name: metrics-server}\nspec: {valuesFrom: [{kind: Secret, name: a}]}",
        "kind: Deployment\nspec: {template: {spec: {containers: [{args: [--target=all, --config-file=a]}]}}}",
        include_str!("../../examples/metrics-server.yaml"),
    ] {
        assert_eq!(warnings(input), "", "{input}");
    }
}

#[test]
fn parameters_that_no_cpa_reads_point_to_schedules() {
    let (scalers, said) = import("-f -", &fixture("swapped-configmaps.yaml"));
    assert_eq!(scalers[0]["spec"]["ladder"]["nodesToReplicas"][1][1], 9);
    let hints: Vec<_> = said.lines().filter(|line| line.contains("`schedules`")).collect();
    let [config_map, job] = hints[..] else { panic!("{said}") };
    assert_contains(config_map, "ConfigMap spare/filler-quiet: it holds parameters");
    assert_contains(job, "CronJob spare/go-quiet: it names ConfigMap filler-now");

    let other_key = r#"{kind: ConfigMap, data: {night: '{"nodesToReplicas": [[0, 0]]}'}}"#;
    assert_contains(&warnings(other_key), "`schedules`");
}

#[test]
fn the_eks_add_on_gets_a_pointer_to_its_page() {
    for settings in [
        r#"{"autoScaling": {"enabled": true, "minReplicas": 2, "maxReplicas": 10}}"#,
        r#"{"addon": {"addonName": "coredns", "configurationValues": "{}"}}"#,
    ] {
        assert_contains(&warnings(settings), "docs/guides/platforms.md");
        assert_refused("import -f -", settings, "the settings of an EKS add-on");
    }
}

#[test]
fn a_lone_config_map_gets_its_remedy() {
    let message = "holds parameters but no target, and no CPA here reads it; add the workload";
    assert_refused("import -f -", &fixture("lone-configmap.yaml"), message);
    let nanny = "{kind: ConfigMap, data: {NannyConfiguration: 'baseCPU: 1m'}}";
    assert_refused("import -f - --resizers", nanny, "no addon-resizer here reads it");
    assert_refused("import -f -", nanny, "--resizers converts that");
}
