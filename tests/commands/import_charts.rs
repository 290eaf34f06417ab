//! `import` of Helm values and releases.

use serde_json::{Value, json};

use crate::{assert_contains, assert_refused, fixture, import, run};

/// The namespace, name and formula of the only scaler.
fn essence(args: &str, stdin: &str) -> (Value, String) {
    let (scalers, said) = import(args, stdin);
    let [Value::Object(scaler)] = &scalers[..] else { panic!("not one scaler: {scalers:?}") };
    let (metadata, spec) = (&scaler["metadata"], &scaler["spec"]);
    let formula = spec.get("linear").unwrap_or(&spec["ladder"]);
    (json!([metadata["namespace"], spec["scaleTargetRef"]["name"], formula]), said)
}

#[test]
fn the_values_of_cpas_chart_are_read() {
    let args = "-f tests/commands/fixtures/cpa-values.yaml";
    assert_eq!(
        essence(args, "").0,
        json!(["edge", "ingress", {"nodesToReplicas": [[1, 1], [10, 3]]}])
    );
    assert_eq!(
        import(args, "").0[0]["spec"]["nodes"]["selector"],
        json!({
            "matchLabels": {"pool": "edge"},
            "matchExpressions": [{"key": "spot", "operator": "NotIn", "values": ["true"]}],
        })
    );

    let values = "{config: {linear: {NodesPerReplica: 2}, ladder: {}}, \
                  options: {target: deployment/a, namespace: null, nodeLabels: {}, nodelabels: {a: b}}}";
    let (scaler, said) = essence("-f -", &format!("cluster-proportional-autoscaler: {values}"));
    assert_eq!(scaler, json!([null, "a", {"nodesPerReplica": 2}]));
    assert_contains(&said, "ignores options.nodelabels, so it is left out; was nodeLabels meant?");
    assert_contains(&said, "set one with --namespace");
}

#[test]
fn the_coredns_chart_brings_its_defaults_names_and_casts() {
    let defaults =
        json!({"coresPerReplica": 256, "nodesPerReplica": 16, "preventSinglePointFailure": true});
    for (args, more, name) in [
        ("", "", "coredns"),
        (" --release dns", "", "dns-coredns"),
        (" --release my-coredns", "", "my-coredns"),
        ("", "fullnameOverride: full", "full"),
        ("", "fullnameOverride: full\ndeployment: {name: own}", "own"),
    ] {
        let values = format!("autoscaler: {{enabled: true}}\n{more}");
        assert_eq!(
            essence(&format!("-f - -n dns{args}"), &values).0,
            json!(["dns", name, defaults])
        );
    }

    let untidy = "autoscaler: {enabled: 'false', coresPerReplica: null, nodesPerReplica: '8', min: 2.9, \
                  Max: 5, preventSinglePointFailure: 'false', includeUnschedulableNodes: yes, \
                  customFlags: [--target=deployment/other]}";
    let (scaler, said) = essence("-f -", untidy);
    let linear = json!({"nodesPerReplica": 8, "min": 2, "includeUnschedulableNodes": true});
    assert_eq!(scaler, json!([null, "other", linear]));
    for part in ["\"false\" for true", "coresPerReplica: null as 0", "ignores autoscaler.Max"] {
        assert_contains(&said, part);
    }
}

#[test]
fn releases_give_their_names_and_values() {
    let linear = |nodes, min| json!({"coresPerReplica": 256, "nodesPerReplica": nodes, "min": min, "preventSinglePointFailure": true});
    let flux = essence("-f tests/commands/fixtures/flux-coredns.yaml", "").0;
    assert_eq!(flux, json!(["dns", "dns-resolver-coredns", linear(8, 3)]));

    let rke2 = "kind: HelmChartConfig\nmetadata: {name: rke2-coredns, namespace: kube-system}\n\
                spec: {valuesContent: 'autoscaler: {min: 2}'}";
    assert_eq!(
        essence("-f -", rke2).0,
        json!(["kube-system", "rke2-coredns-rke2-coredns", linear(16, 2)])
    );

    let mirrored = "kind: HelmRelease\nmetadata: {name: x, namespace: apps}\nspec:\n  chartRef: {name: y}\n  \
                    values: {config: {linear: {nodesPerReplica: 3}}, options: {target: deployment/a}}";
    assert_eq!(essence("-f -", mirrored).0, json!(["apps", "a", {"nodesPerReplica": 3}]));
}

#[test]
fn values_that_run_no_working_cpa_are_refused() {
    let cpa =
        |options| format!("config: {{linear: {{nodesPerReplica: 1}}}}\noptions: {{{options}}}");
    let release = |spec| format!("kind: HelmRelease\nmetadata: {{name: coredns}}\nspec: {spec}");
    for (values, message) in [
        ("autoscaler: {min: 2}".into(), "unless autoscaler.enabled is true"),
        ("autoscaler: {enabled: true}\nhpa: {enabled: true}".into(), "while hpa.enabled is set"),
        ("autoscaler: {enabled: true, min: '${LEAST}'}".into(), "`${LEAST}` is an unrendered"),
        (
            "autoscaler: {enabled: true, preventSinglePointFailure: null}".into(),
            "make it true or false",
        ),
        ("config: {}\noptions: {target: deployment/a}".into(), "exactly one of config.linear"),
        ("autoscaler: {enabled: true, min: '010'}".into(), "make it a plain whole number"),
        (cpa(""), "needs options.target"),
        (cpa("target: deployment/a, nodeLabels: {gpu: true}"), "put the value in quotes"),
        (
            release("{valuesFrom: [{kind: ConfigMap, name: more}]}"),
            "ConfigMap more of valuesFrom is missing",
        ),
        (release("{valuesFrom: [{kind: Secret, name: more}]}"), "Secret more is not read"),
    ] {
        assert_refused("import -f -", &values, message);
    }
}

#[test]
fn a_stray_key_is_named_with_the_nearest_known_one() {
    let cpa =
        "{config: {linear: {nodesPerReplica: 1}}, options: {target: deployment/a}, extraArgs: []}";
    assert_contains(&import("-f -", cpa).1, "the chart ignores extraArgs");
    let coredns = "autoscaler: {enabled: true, NodesPerReplica: 3}";
    assert_contains(&import("-f -", coredns).1, "was nodesPerReplica meant?");
}

#[test]
fn a_layer_of_values_is_refused() {
    for layer in
        ["config: {linear: {min: 5}}", "autoscaler: {min: 5}", "options: {nodeLabels: {a: b}}"]
    {
        let args = "import -f tests/commands/fixtures/cpa-values.yaml -f -";
        assert_refused(args, layer, "Each values file is one whole release");
    }
}

#[test]
fn rke2_s_values_are_known_by_their_release() {
    for values in ["global: {clusterDNS: x}", "autoscaler: {min: 2}", "autoscaler: {enabled: true}"]
    {
        let (scaler, _) = essence("-f - --release rke2-coredns", values);
        assert_eq!([&scaler[0], &scaler[1]], ["kube-system", "rke2-coredns-rke2-coredns"]);
    }
}

#[test]
fn a_chart_reference_is_followed_to_its_source() {
    let release = fixture("oci-chartref.yaml");
    let by_helm_chart = release
        .replace("OCIRepository", "HelmChart")
        .replace(r#"url: "oci://registry.example.com/charts/coredns""#, "chart: coredns");
    let reversed = release
        .split("---\n")
        .collect::<Vec<_>>()
        .into_iter()
        .rev()
        .collect::<Vec<_>>()
        .join("---\n");
    for form in [&release, &by_helm_chart, &reversed, &release.replace("coredns", "coredns:1.40.0")]
    {
        let (scaler, _) = essence("-f -", form);
        assert_eq!([&scaler[1], &scaler[2]["min"]], [&json!("names-coredns"), &json!(3)], "{form}");
    }

    let (_, without_source) = release.split_once("---").unwrap();
    let (scalers, said) = import("-f tests/commands/fixtures/cpa-values.yaml -f -", without_source);
    assert_eq!(scalers.len(), 1);
    assert_contains(
        &said,
        "HelmRelease edge/names: passed over, although it seems to hold chart values",
    );
}

#[test]
fn a_subchart_is_read_under_any_alias() {
    let aliased = fixture("aliased-subchart.yaml");
    let (scaler, said) = essence("-f -", &aliased);
    assert_eq!(scaler, json!(["edge", "relay", {"nodesPerReplica": 9, "min": 3}]));
    assert_contains(&said, "under relay-sizer, set replicaCount to 0\n");

    // The alias takes the place of the chart's name in the name of its Deployment.
    let all = format!(
        "{aliased}names: {{autoscaler: {{enabled: true, nodesPerReplica: 2}}}}\n\
         web: {{autoscaler: {{enabled: true, min: 2}}}}\n\
         inner: {{deeper: {{config: {{linear: {{nodesPerReplica: 2}}}}}}}}"
    );
    let (scalers, said) = import("-f - -n edge --release base", &all);
    let names: Vec<_> = scalers.iter().map(|scaler| &scaler["metadata"]["name"]).collect();
    assert_eq!(names, ["base-names", "relay"]);
    assert_contains(&said, "chart values for CPA at inner.deeper, web;");
}

#[test]
fn a_subchart_that_fails_hides_no_other() {
    let broken = "broken: {config: {linear: {min: 2}}, options: {target: deployment/a}}";
    let output = run("import -f -", &format!("{}{broken}", fixture("aliased-subchart.yaml")));
    assert!(!output.success);
    assert_contains(&output.stdout, "name: relay");
    assert_contains(&output.stderr, "CPA refuses linear unless");
}

#[test]
fn an_old_cpa_is_named_with_the_setting_that_counts_as_it_did() {
    let ladder = fixture("chart-default-image.yaml");
    let cordoned = "nodes.excludeTaints: [{key: node.kubernetes.io/unschedulable}]";
    let said = import("-f -", &ladder).1;
    assert_contains(&said, "it runs CPA 1.8.6, the chart's default image. CPA before 1.9 ignores");
    assert_contains(&said, &format!("To count as CPA did, add {cordoned}"));

    let plain = ladder.replace("includeUnschedulableNodes: true", "");
    let setting = format!("set ladder.includeUnschedulableNodes: true and {cordoned}");
    for (image, version) in [
        ("{tag: ''}", "CPA 1.8.6"),
        ("{tag: v1.9.0}", "CPA 1.9.0."),
        ("{tag: latest}", "shows no version"),
    ] {
        let said = import("-f -", &format!("{plain}image: {image}")).1;
        assert_contains(&said, version);
        assert_contains(&said, &setting);
    }
    for values in [ladder, plain] {
        assert!(!import("-f -", &(values + "image: {tag: v1.10.1}")).1.contains("CPA before"));
    }
}
