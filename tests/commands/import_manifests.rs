//! `import` of workloads that run CPA.

use std::{collections::BTreeMap, fs};

use serde_json::{Value, json};

use crate::{
    assert_contains, assert_refused, column, fixture, import, parse_json, plan_json, repository,
    run, succeed,
};

const DEFAULTS: &str = r#"--default-params={"linear":{"nodesPerReplica":4}}"#;

fn deployment(container: Value) -> Value {
    json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "cpa", "namespace": "dns"},
        "spec": {"template": {"spec": {"containers": [container]}}},
    })
}

/// A CPA for `deployment/web` with more flags, which may override those.
fn with_flags(flags: &[&str]) -> String {
    let args = [&["--target=deployment/web", "--configmap=sizes", DEFAULTS], flags].concat();
    deployment(json!({"args": args})).to_string()
}

fn with_config_map(mode: &str, params: &str) -> String {
    let config_map =
        json!({"kind": "ConfigMap", "metadata": {"name": "sizes"}, "data": {mode: params}});
    format!("{}\n{config_map}", with_flags(&[]))
}

#[test]
fn import_then_plan_gives_cpas_counts() {
    let rows = fs::read_to_string(repository().join("crates/api/tests/fixtures/cpa-parity.jsonl"));
    let mut by_size = BTreeMap::<_, Vec<_>>::new();
    for (index, row) in rows.unwrap().lines().map(parse_json).enumerate() {
        let flags = [
            format!("--target=deployment/row-{index}"),
            format!("--default-params={}", row["params"]),
        ];
        let yaml = succeed("import -f -", &deployment(json!({"args": flags})).to_string()).stdout;
        let counts: Vec<[u64; 3]> =
            serde_json::from_value(row["nodesCoresReplicas"].clone()).unwrap();
        for [nodes, cores, replicas] in counts {
            by_size.entry((nodes, cores)).or_default().push((yaml.clone(), replicas));
        }
    }
    assert!(by_size.values().flatten().count() >= 800);
    for ((nodes, cores), cases) in by_size {
        let scalers: Vec<_> = cases.iter().map(|(yaml, _)| yaml.as_str()).collect();
        let answers =
            plan_json(&format!("-f - --nodes {nodes} --cores {cores}"), &scalers.join("---\n"));
        for (index, (yaml, replicas)) in cases.iter().enumerate() {
            assert_eq!(
                answers[index]["replicas"], *replicas,
                "{nodes} nodes, {cores} cores:\n{yaml}"
            );
        }
    }
}

#[test]
fn the_config_map_wins_and_an_ignored_key_stays_without_effect() {
    let (scalers, said) = import("-f tests/commands/fixtures/dns-autoscaler.yaml", "");
    assert_eq!(
        scalers,
        [json!({
            "apiVersion": "autoscaling.proportional.dev/v1", "kind": "ProportionalScaler",
            "metadata": {"name": "coredns", "namespace": "kube-system"},
            "spec": {
                "scaleTargetRef": {"kind": "Deployment", "name": "coredns"},
                "linear": {"nodesPerReplica": 2, "min": 2},
            },
        })]
    );
    for part in [
        "dns-autoscaler.yaml:2: Deployment kube-system/dns-autoscaler: ",
        "and --default-params disagree",
        "ignores linear.preventSinglePointOfFailure, so it is left out; was preventSinglePointFailure meant?",
        "and a scaler after 300 s",
        "if no node counts",
    ] {
        assert_contains(&said, part);
    }
}

#[test]
fn flags_are_found_however_they_are_passed() {
    let expected = import("-f -", &with_flags(&[])).0;
    let params = r#"{"linear": {"nodesPerReplica": 4.0, "min": 1.0}}"#;
    let quoted = format!("--configmap sizes \\\n  --default-params='{params}'");
    let pod_namespace = json!({"fieldRef": {"fieldPath": "metadata.namespace"}});
    for container in [
        json!({"command": ["/cpa", "-target", "Deployment/WEB"], "args": ["-v", 2, "--default_params", params]}),
        json!({"command": ["sh", "-c", format!("echo --namespace=no\nexec /cpa {quoted} --target=deployment/web; true")]}),
        json!({
            "command": ["/bin/bash", "-ec"],
            "args": ["sleep 1 && /cpa --default-params \"$P\" --target=deployment/${T} \"$@\" 2>&1", "cpa", "--v=2"],
            "env": [{"name": "P", "value": params}, {"name": "T", "value": "web"}],
        }),
        json!({
            "command": ["sh", "-c", format!("/cpa --target=deployment/$${{T}} {quoted}")],
            "env": [{"name": "T", "value": "web"}],
        }),
        json!({
            "args": ["--namespace=$(NS)", "--target=deployment/web", DEFAULTS],
            "env": [{"name": "NS", "valueFrom": pod_namespace}],
        }),
    ] {
        assert_eq!(
            import("-f -", &deployment(container.clone()).to_string()).0,
            expected,
            "{container}"
        );
    }
}

#[test]
fn a_long_ladder_keeps_every_rung_even_in_a_script() {
    let rungs: Vec<_> = (0..2000).map(|rung| [3 * rung, rung]).collect();
    let params = json!({"ladder": {"nodesToReplicas": rungs}});
    let script = format!("/cpa --target=deployment/web --default-params='{params:#}'");
    let input = deployment(json!({"command": ["sh", "-c", script]})).to_string();
    let scaler = succeed("import -f -", &input).stdout;
    assert_eq!(plan_json("-f - --nodes 4000", &scaler)[0]["replicas"], 1333);
}

#[test]
fn an_escaped_variable_is_not_expanded() {
    let env = json!([{"name": "T", "value": "web"}]);
    let container = json!({"env": env, "args": ["--target=deployment/$$(T)", DEFAULTS]});
    assert_refused("import -f -", &deployment(container).to_string(), "`$(T)` is an unrendered");
}

#[test]
fn variables_made_of_variables_cannot_explode() {
    let doubling = (1..64)
        .map(|i| json!({"name": format!("V{i}"), "value": format!("$(V{0})$(V{0})", i - 1)}));
    let env: Vec<_> = [json!({"name": "V0", "value": "x"})].into_iter().chain(doubling).collect();
    let container = json!({"env": env, "args": ["--target=$(V63)", DEFAULTS]});
    assert_refused("import -f -", &deployment(container).to_string(), "is an unrendered template");
}

#[test]
fn each_target_gets_a_scaler() {
    let flags =
        ["--target=deployment/a, replicaset/a,replicationcontroller/b", "--namespace=other"];
    let (scalers, _) = import("-f - --suspend", &with_flags(&flags));
    let summary = |scaler: &Value| {
        json!([
            scaler["metadata"],
            scaler["spec"]["scaleTargetRef"]["kind"],
            scaler["spec"]["suspend"]
        ])
    };
    let expected =
        [("a", "Deployment"), ("a-replicaset", "ReplicaSet"), ("b", "ReplicationController")];
    assert_eq!(
        scalers.iter().map(summary).collect::<Vec<_>>(),
        expected.map(|(name, kind)| json!([{"name": name, "namespace": "other"}, kind, true]))
    );
}

#[test]
fn no_name_is_given_twice() {
    for (targets, names) in [
        (
            "deployment/a,statefulset/a,deployment/a-statefulset",
            ["a", "a-statefulset", "a-statefulset-deployment"],
        ),
        (
            "deployment/a-statefulset,deployment/a,statefulset/a",
            ["a-statefulset", "a", "a-statefulset-statefulset"],
        ),
    ] {
        let (scalers, _) = import("-f -", &with_flags(&[&format!("--target={targets}")]));
        assert_eq!(column(&column(&scalers.into(), "metadata"), "name"), json!(names));
    }
}

#[test]
fn the_result_is_written_as_the_manual_writes_it() {
    let input = with_flags(&[
        r#"--default-params={"ladder":{"nodesToReplicas":[[8,2],[1,1]]}}"#,
        "--nodelabels=gpu=on,zone in (a,010)",
    ]);
    let expected = r#"# Imported from Deployment dns/cpa.
apiVersion: autoscaling.proportional.dev/v1
kind: ProportionalScaler
metadata:
  name: web
  namespace: dns
spec:
  scaleTargetRef:
    kind: Deployment
    name: web
  suspend: true
  nodes:
    selector:
      matchLabels:
        gpu: "on"
      matchExpressions:
        - key: zone
          operator: In
          values: [a, "010"]
    allowEmpty: true
  ladder:
    nodesToReplicas:
      - [1, 1]
      - [8, 2]
"#;
    assert_eq!(succeed("import -f - --suspend", &input).stdout, expected);
}

#[test]
fn a_set_up_that_fails_hides_no_other() {
    let named =
        |name: &str, flags: &[&str]| with_flags(flags).replace("\"cpa\"", &format!("{name:?}"));
    let input = [
        named("unreadable", &["--target=deployment/a", "--default-params={"]),
        named(
            "invalid",
            &[
                "--target=deployment/b",
                r#"--default-params={"linear":{"nodesPerReplica":1,"min":9999999999}}"#,
            ],
        ),
        named("good", &["--target=deployment/c"]),
        named("half", &["--target=deployment/d,deployment/e"]),
        named("rival", &["--target=deployment/e", "--nodelabels=a"]),
    ];
    let output = run("import -f -", &input.concat());
    assert!(!output.success);
    assert_eq!(column(&plan_json("-f - --nodes 4", &output.stdout), "name"), json!(["c", "d"]));
    let errors: Vec<_> = output.stderr.lines().filter(|line| line.starts_with("error: ")).collect();
    let [unreadable, invalid, rivals] = errors[..] else { panic!("{}", output.stderr) };
    assert_contains(unreadable, "dns/unreadable: --default-params");
    assert_contains(invalid, "dns/invalid: no valid scaler for Deployment/b");
    assert_contains(rivals, "both scale Deployment/e");

    let stopped: Vec<_> =
        output.stderr.lines().filter(|line| line.contains("--replicas=0")).collect();
    assert_eq!(stopped, ["       kubectl -n dns scale deployment/good --replicas=0"]);
    assert_contains(&output.stderr, "Deployment dns/half: leave it running");
}

#[test]
fn a_deployments_own_replica_sets_are_passed_over() {
    let mut old = parse_json(&with_flags(&["--target=deployment/former"]));
    old["kind"] = json!("ReplicaSet");
    old["metadata"]["ownerReferences"] = json!([{"apiVersion": "apps/v1", "controller": true}]);
    assert_eq!(import("-f -", &format!("{old}{}", with_flags(&[]))).0.len(), 1);
}

#[test]
fn node_labels_become_a_selector() {
    let labels = "--nodelabels=a=on,b == 010,c!=x, d in (p, q),e notin (r),f.io/g,!h,i=,a=no";
    let nodes = import("-f -", &with_flags(&[labels])).0[0]["spec"]["nodes"].take();
    let selector = json!({
        "matchLabels": {"a": "on", "b": "010", "i": ""},
        "matchExpressions": [
            {"key": "c", "operator": "NotIn", "values": ["x"]},
            {"key": "d", "operator": "In", "values": ["p", "q"]},
            {"key": "e", "operator": "NotIn", "values": ["r"]},
            {"key": "f.io/g", "operator": "Exists"},
            {"key": "h", "operator": "DoesNotExist"},
            {"key": "a", "operator": "In", "values": ["no"]},
        ],
    });
    assert_eq!(nodes, json!({"selector": selector, "allowEmpty": true}));
}

#[test]
fn untidy_parameters_mean_what_they_mean_to_cpa() {
    for (mode, params, expected, warning) in [
        (
            "linear",
            r#"{"min": 9, "NODESperReplica": 3, "Min": 2, "max": null, "min": null}"#,
            json!({"nodesPerReplica": 3, "min": 2}),
            "min is given more than once",
        ),
        (
            "linear",
            r#"{"nodesPerReplica": 3, "base": 5}"#,
            json!({"nodesPerReplica": 3}),
            "ignores linear.base",
        ),
        (
            "linear",
            r#"{"coresPerReplica": 9, "max": 1, "preventSinglePointFailure": true}"#,
            json!({"nodesPerReplica": 1, "max": 2, "preventSinglePointFailure": true}),
            "beats max: 1",
        ),
        (
            "linear",
            r#"{"nodesPerReplica": 0.7, "max": 2147483647}"#,
            json!({"nodesPerReplica": 0.7}),
            "21 nodes at 0.7 per replica give 31 in CPA, and 30 here",
        ),
        (
            "ladder",
            r#"{"nodesToReplicas": [[5, 1], [5, 2], [7, 3, 4], [9]], "coresToReplicas": null}"#,
            json!({"nodesToReplicas": [[4, 1], [5, 2], [7, 3], [9, 0]]}),
            "two rungs at 5",
        ),
        ("ladder", "{}", json!({"nodesToReplicas": [[0, 0]]}), "holds the target at 0 replicas"),
    ] {
        let (scalers, said) = import("-f -", &with_config_map(mode, params));
        assert_eq!(scalers[0]["spec"][mode], expected, "{params}");
        assert_contains(&said, warning);
    }
}

#[test]
fn nothing_is_dropped_silently() {
    let hpa = json!({
        "kind": "HorizontalPodAutoscaler", "metadata": {"name": "load", "namespace": "dns"},
        "spec": {"scaleTargetRef": {"kind": "Deployment", "name": "web"}},
    });
    let argo = |spec: Value| json!({"kind": "Application", "spec": spec}).to_string();
    let old =
        json!({"image": "host:5000/cpa:1.7.1", "args": ["--target=deployment/web", DEFAULTS]});
    for (input, warning) in [
        (with_flags(&[]), "ConfigMap dns/sizes is not in the input"),
        (with_flags(&["--poll-period-seconds", "60"]), "--poll-period-seconds=60 is left out"),
        (with_flags(&["--node-labels=a=b"]), "--node-labels=a=b is not a flag of CPA"),
        (
            with_flags(&[])
                + &argo(json!({"source": {"chart": "cluster-proportional-autoscaler"}})),
            "a set-up of CPA at spec.source.chart",
        ),
        (
            with_flags(&[])
                + &argo(json!({"sources": [{"helm": {"values": "config: {linear: {}}"}}]})),
            "chart values for CPA at spec.sources[0].helm.values",
        ),
        (with_flags(&[]).repeat(2), "Deployment/web is already imported"),
        (
            with_flags(&[]) + "\n---\n" + &succeed("import -f -", &with_flags(&[])).stdout,
            "a scaler called web already exists",
        ),
        (with_flags(&[]) + &hpa.to_string(), "HorizontalPodAutoscaler load also scales"),
        (deployment(old).to_string(), "before 1.8 counts the nodes' CPU capacity"),
    ] {
        assert_contains(&import("-f -", &input).1, warning);
    }
}

#[test]
fn what_cannot_be_translated_is_named() {
    let args = |args: &[&str]| deployment(json!({"args": args})).to_string();
    for (input, message) in [
        (args(&["--target=deployment/web", "--configmap=sizes"]), "ConfigMap dns/sizes is missing"),
        (args(&["--configmap=sizes", DEFAULTS]), "it has no --target"),
        (args(&["--target=all", "--config=x"]), "found no cluster-proportional-autoscaler"),
        (
            with_flags(&["--target={{.Target}}"]),
            "--target: `{{.Target}}` is an unrendered template",
        ),
        (with_flags(&["--namespace=$(WHERE)"]), "`$(WHERE)` is an unrendered template"),
        (with_config_map("linear", r#"{"min": {{ least }}}"#), "`{{ least }}` is an unrendered"),
        (with_flags(&["--target=daemonset/web"]), "the target \"daemonset/web\" is not"),
        (with_flags(&["--target=deployment/a: b"]), "metadata.name: \"a: b\" is not a name"),
        (with_flags(&["--nodelabels=cores>4"]), "has no >"),
        (with_flags(&["--nodelabels=a=b c=d"]), "expected key=value"),
        (with_flags(&[]) + &with_flags(&["--nodelabels=a"]), "both scale Deployment/web"),
        (with_config_map("Linear", "{}"), "only the modes linear and ladder"),
        (with_config_map("linear", "{}"), "CPA refuses linear unless"),
        (with_config_map("linear", r#"{"min": 1,}"#), "CPA cannot read linear as JSON"),
        (
            with_config_map("ladder", r#"{"includeUnschedulableNodes": "true"}"#),
            "is \"true\", which CPA refuses",
        ),
    ] {
        assert_refused("import -f -", &input, message);
    }
}

#[test]
fn the_warning_that_most_set_ups_get_comes_once_and_last() {
    let (_, said) = import("-f -", &(with_flags(&[]) + &with_flags(&["--target=deployment/b"])));
    let warnings: Vec<_> = said.lines().filter(|line| line.starts_with("warning")).collect();
    let first = warnings.iter().position(|line| line.contains("if no node counts"));
    assert_eq!(first, Some(warnings.len() - 1), "{said}");
}

#[test]
fn the_items_of_a_typed_list_take_its_kind() {
    let as_served = fixture("typed-list.yaml");
    let lists: Vec<_> = as_served.split("---").map(parse_json).collect();
    // With sorted keys, the kind stands below the items.
    let sorted = format!("{}{}", lists[0], lists[1]);
    for form in [as_served, sorted, json!({"kind": "List", "items": lists}).to_string()] {
        let (scalers, said) = import("-f -", &form);
        assert_eq!(scalers[0]["spec"]["linear"], json!({"nodesPerReplica": 3}), "{form}");
        assert_contains(&said, "kubectl -n edge scale deployment/relay-sizer");
    }
}

#[test]
fn input_that_would_fill_the_memory_is_refused() {
    let rungs: Vec<_> = (0..256).map(|rung| [rung + 1_000_000_000, 1_000_000]).collect();
    let targets: Vec<_> = (0..40_000).map(|index| format!("deployment/w{index}")).collect();
    let cpa = with_flags(&[
        &format!("--default-params={}", json!({"ladder": {"nodesToReplicas": rungs}})),
        &format!("--target={}", targets.join(",")),
    ]);
    assert_refused("import -f -", &cpa, "the result would be larger than the limit of 128 MiB");
    assert_refused("import -f -", &"---\na: b\n".repeat(20_001), "the limit is 20000 autoscalers");
}
