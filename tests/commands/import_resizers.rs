//! `import --resizers` of files.

use jiff::Timestamp;
use proportional_scaler_api::resizer::Spec;
use scaling_core::{
    ClusterSize, Quantity,
    resize::{Field, Key, Resource, Workload},
};
use serde_json::{Value, json};

use crate::{assert_contains, assert_refused, import, parse_json, plan_json, succeed};

const ARGS: &str = "-f - --resizers";
const NANNY: [&str; 5] =
    ["/pod_nanny", "--deployment=web", "--container=app", "--cpu=40m", "--extra-cpu=0.5m"];
const HEAD: &str = "apiVersion: nannyconfig/v1alpha1\nkind: NannyConfiguration\n";

fn deployment(name: &str, pod: Value) -> String {
    let metadata = json!({"name": name, "namespace": "ops"});
    json!({"kind": "Deployment", "metadata": metadata, "spec": {"template": {"spec": pod}}})
        .to_string()
}

/// `web` with a sidecar that has more flags, and the ConfigMap `sizes` at /etc/config.
fn sidecar(flags: &[&str]) -> String {
    let mounts = json!([{"name": "v", "mountPath": "/etc/config"}]);
    let nanny = json!({"name": "nanny", "command": NANNY, "args": flags, "volumeMounts": mounts});
    let volumes = json!([{"name": "v", "configMap": {"name": "sizes"}}]);
    deployment("web", json!({"containers": [{"name": "app"}, nanny], "volumes": volumes}))
}

fn config_map(key: &str, text: &str) -> String {
    json!({"kind": "ConfigMap", "metadata": {"name": "sizes"}, "data": {key: text}}).to_string()
}

fn cpvpa(config: Value) -> String {
    let args = ["--target=DaemonSet/web".into(), format!("--default-config={config}")];
    deployment("cpvpa", json!({"containers": [{"args": args}]}))
}

/// The requests of the first container of the only resizer.
fn requests(input: &str) -> (Value, String) {
    let (mut resizers, said) = import(ARGS, input);
    assert_eq!(resizers.len(), 1);
    (resizers[0]["spec"]["containers"][0]["requests"].take(), said)
}

#[test]
fn what_the_old_tools_set_is_left_alone() {
    let rows = include_str!("../../crates/api/tests/fixtures/resizer-parity.jsonl");
    let mut compared = 0;
    for row in rows.lines().map(parse_json) {
        let is_cpvpa = row["tool"] == "cpvpa";
        let input = if is_cpvpa {
            cpvpa(json!({"app": {"requests": {row["resource"].as_str().unwrap(): row["config"]}}}))
        } else {
            let flag = |(name, value): (&String, &Value)| {
                let name = name.replace("extraC", "extra-c").replace("extraM", "extra-m");
                format!("--{name}={}", value.to_string().trim_matches('"'))
            };
            let flags: Vec<_> = row["flags"].as_object().unwrap().iter().map(flag).collect();
            sidecar(&flags.iter().map(String::as_str).collect::<Vec<_>>())
        };
        let policy = Spec::parse(import(ARGS, &input).0[0]["spec"].take()).unwrap().policy;
        let results = &row[if is_cpvpa { "nodesCoresValue" } else { "nodesCpuMemory" }];
        for [nodes, second, third] in
            serde_json::from_value::<Vec<[u64; 3]>>(results.clone()).unwrap()
        {
            let (cores, theirs) = match (is_cpvpa, row["resource"] == "cpu") {
                (true, true) => (second, vec![(Resource::Cpu, third)]),
                (true, false) => (second, vec![(Resource::Memory, third)]),
                (false, _) => (0, vec![(Resource::Cpu, second), (Resource::Memory, third)]),
            };
            let size = ClusterSize::new(nodes, cores);
            let ours = policy.recommend(&size, Workload::none(), Timestamp::UNIX_EPOCH);
            for (resource, amount) in theirs {
                let unit = if resource == Resource::Cpu { "m" } else { "" };
                let amount: Quantity = format!("{amount}{unit}").parse().unwrap();
                let key = Key::new("app", Field::Requests, resource);
                let is_exponential = row["flags"]["estimator"] == "exponential";
                let highest = if is_exponential { ours.most() } else { ours.needed() };
                assert!((ours.needed()[&key]..=highest[&key]).contains(&amount), "{nodes}: {row}");
            }
            compared += 1;
        }
    }
    assert_eq!(compared, 373);
}

#[test]
fn a_sidecar_becomes_a_resizer_with_equal_requests_and_limits() {
    let input = sidecar(&["--memory=35Mi", "--extra-memory", "4Mi", "--estimator=exponential"]);
    let (resizers, said) = import("-f - --resizers --suspend", &input);
    let values = json!({
        "cpu": {"base": "40m", "step": "0.5m", "nodesPerStep": 1, "min": "48m"},
        "memory": {"base": "35Mi", "step": "4Mi", "nodesPerStep": 1, "min": "99Mi"},
    });
    let expected = json!({
        "apiVersion": "autoscaling.proportional.dev/v1", "kind": "ProportionalResizer",
        "metadata": {"name": "web", "namespace": "ops"},
        "spec": {
            "targetRef": {"kind": "Deployment", "name": "web"}, "suspend": true,
            "containers": [{"name": "app", "requests": values, "limits": values}],
        },
    });
    assert_eq!(resizers, [expected]);
    assert_contains(&said, "- {namespace: ops, kind: Deployment, name: web}");
    let (before, after) = said.split_once(r#"{"$patch":"delete","name":"nanny"}"#).unwrap();
    assert_contains(before, "Apply the resizers, and compare");
    assert_contains(after, "Only then remove `suspend: true`");
}

#[test]
fn without_the_flag_the_result_is_as_before_and_the_rest_is_named() {
    let cpa = "import -f tests/commands/fixtures/dns-autoscaler.yaml";
    let alone = succeed(cpa, "").stdout;
    for (input, tool) in [
        (sidecar(&["--cpu={{ broken }}"]), "addon-resizer"),
        (cpvpa(json!("broken")), "CPVPA"),
        ("addonResizer: {enabled: true}".into(), "addon-resizer"),
    ] {
        let output = succeed(&format!("{cpa} -f -"), &input);
        assert_eq!(output.stdout, alone);
        assert_contains(
            &output.stderr,
            &format!("its {tool} is passed over; --resizers converts it"),
        );
    }
    let both = succeed(&format!("{cpa} {ARGS}"), &sidecar(&[])).stdout;
    assert_contains(both.strip_prefix(&alone).unwrap(), "kind: ProportionalResizer");
}

#[test]
fn the_configuration_overrides_the_flags_as_in_addon_resizer() {
    let from_flags = json!({"base": "40m", "step": "0.5m", "nodesPerStep": 1});
    let with_base = json!({"base": "9m", "step": "0.5m", "nodesPerStep": 1});
    for (config, cpu, warning) in [
        (format!("{HEAD}baseCPU: 9m\ncpuPerNode: 0m"), &json!({"base": "9m"}), ""),
        (format!("{HEAD}baseCPU: 9m\ncpuPerNode: '0'"), &with_base, "so --extra-cpu wins"),
        (format!("{HEAD}baseCpu: 9m"), &from_flags, "was baseCPU meant?"),
        (format!("{HEAD}baseCPU: 9m\ncpuPerNode: 0"), &from_flags, "ignores the whole"),
        ("baseCPU: 9m".into(), &from_flags, "it needs apiVersion"),
    ] {
        for flag in ["--config-dir=/etc/config/", "--nanny-config-map-name=sizes"] {
            let (requests, said) =
                requests(&(sidecar(&[flag]) + &config_map("NannyConfiguration", &config)));
            assert_eq!(&requests["cpu"], cpu, "{flag}: {config}");
            assert_contains(&said, warning);
        }
    }
}

#[test]
fn each_difference_gets_a_warning() {
    let block =
        |block: Value| cpvpa(json!({"app": {"requests": {"cpu": {"base": 1}, "memory": block}}}));
    for (input, warning) in [
        (sidecar(&[]), "grows after 30 s"),
        (sidecar(&["--config-dir=/etc/config"]), "flags alone, as ConfigMap ops/sizes is missing"),
        (sidecar(&["--threshold=5"]), "--threshold=5 can leave a value below its formula"),
        (sidecar(&["--acceptance-offset=5"]), "--acceptance-offset=5 is left out"),
        (sidecar(&["--scale-down-delay=24h"]), "a resizer has shrinkAfterSeconds"),
        (sidecar(&["--poll-period=300"]), "the operator does not poll"),
        (sidecar(&["--storage=1Gi"]), "--storage and --extra-storage are left out"),
        (sidecar(&["--extra-memory=1Mi"]), "memory has a step but no base"),
        (sidecar(&["--minClusterSize=5"]), "the linear estimator ignores"),
        (sidecar(&["--estimator=exponential"]), "minClusterSize 16 becomes each value's min"),
        (sidecar(&["--extra-gpu=1"]), "is not a flag of addon-resizer"),
        (sidecar(&[]).repeat(2), "app of Deployment/web is already imported"),
        (block(json!({"step": "1Mi", "coresPerStep": 2})), "counts the nodes' CPU capacity"),
        (block(json!({"base": "1Mi", "step": "1Mi"})), "app.requests.memory is a constant"),
        (block(json!({"base": "1Mi", "min": "2Mi"})), "CPVPA ignores app.requests.memory.min"),
        (block(json!({})).replace("memory", "example.com/gpu"), "example.com/gpu is left out"),
    ] {
        assert_contains(&requests(&input).1, warning);
    }
}

#[test]
fn a_target_in_a_file_is_checked_as_one_in_a_cluster() {
    let sizer = cpvpa(json!({"app": {"requests": {"cpu": {"base": 1}}}}));
    let target = |labels: Value, container: &str| {
        let pod = json!({"spec": {"containers": [{"name": container}]}});
        let metadata = json!({"name": "web", "namespace": "ops", "labels": labels});
        json!({"kind": "DaemonSet", "metadata": metadata, "spec": {"template": pod}}).to_string()
    };
    let faults = ["does not exist", "has no container", "Helm"];
    for (input, expected) in [
        (sizer.clone(), None),
        (sizer.clone() + &target(json!({}), "app"), None),
        (sidecar(&[]), None),
        (
            sidecar(&["--deployment=next"])
                + &deployment("next", json!({"containers": [{"name": "app"}]})),
            None,
        ),
        (
            sidecar(&["--deployment=next"]),
            Some("its target Deployment/next does not exist in the input"),
        ),
        (sidecar(&["--container=ap"]), Some("its target Deployment/web has no container ap")),
        (sizer.clone() + &target(json!({}), "main"), Some("DaemonSet/web has no container app")),
        (
            target(json!({"helm.sh/chart": "web-2.0.0"}), "app") + &sizer,
            Some(
                "If the chart web-2.0.0 installs CPVPA too, turn that off in the values, and set the target's resources",
            ),
        ),
    ] {
        let said = import(ARGS, &input).1;
        match expected {
            Some(warning) => assert_contains(&said, warning),
            None => assert!(!faults.iter().any(|fault| said.contains(fault)), "{said}"),
        }
    }
}

#[test]
fn containers_are_counted_as_pods() {
    let (resizers, said) = import(ARGS, &sidecar(&["--scaling-mode=container-proportional"]));
    let spec = &resizers[0]["spec"];
    assert_eq!(spec["inputs"], json!([{"name": "pods", "kind": "Pod", "allNamespaces": true}]));
    assert_eq!(spec["containers"][0]["limits"]["cpu"]["inputsPerStep"], json!({"pods": 1}));
    assert_contains(&said, "it counts containers, and the resizer counts pods");
    assert_contains(&said, "countKinds");
}

#[test]
fn two_nannies_of_one_target_share_a_resizer() {
    let own = json!({"command": NANNY, "args": ["--container=proxy"]});
    let (resizers, said) =
        import(ARGS, &(sidecar(&[]) + &deployment("nanny", json!({"containers": [own]}))));
    let [resizer] = &resizers[..] else { panic!("{resizers:?}") };
    assert_eq!(crate::column(&resizer["spec"]["containers"], "name"), json!(["app", "proxy"]));
    assert_contains(&said, "kubectl -n ops scale deployment/nanny --replicas=0");
}

#[test]
fn cpvpas_file_replaces_its_defaults_container_by_container() {
    let defaults =
        json!({"a": {"limits": {"cpu": {"base": 2}}}, "b": {"limits": {"cpu": {"base": 0.5}}}});
    let file = json!({"a": {"Requests": {"cpu": {"base": "80m", "step": "20m", "NodesPerStep": 10, "max": 1}}}});
    let renamed = json!({"name": "sizes", "items": [{"key": "node", "path": "in/file"}]});
    for (mount, volume) in [
        (json!({"name": "v", "mountPath": "/etc"}), json!({"name": "v", "configMap": renamed})),
        (
            json!({"name": "v", "mountPath": "/etc/"}),
            json!({"name": "v", "projected": {"sources": [{"configMap": renamed}]}}),
        ),
        (
            json!({"name": "v", "mountPath": "/etc/in/file", "subPath": "node"}),
            json!({"name": "v", "configMap": {"name": "sizes"}}),
        ),
    ] {
        let container = json!({
            "args": ["--target=daemonset/web", "--config-file=/etc/in/file", format!("--default-config={defaults}")],
            "env": [{"name": "MY_NAMESPACE", "value": "net"}], "volumeMounts": [mount],
        });
        let input = deployment("cpvpa", json!({"containers": [container], "volumes": [volume]}));
        let resizer = import(ARGS, &(input + &config_map("node", &file.to_string()))).0.remove(0);
        assert_eq!(
            [&resizer["metadata"]["namespace"], &resizer["spec"]["targetRef"]["kind"]],
            ["net", "DaemonSet"]
        );
        let expected = json!([
            {"name": "a", "requests": {"cpu": {"base": "80m", "step": "20m", "nodesPerStep": 10, "max": "1"}}},
            {"name": "b", "limits": {"cpu": {"base": "0.5"}}},
        ]);
        assert_eq!(resizer["spec"]["containers"], expected, "{mount}");
    }
}

/// A CPVPA of that version, with one block for the CPU request of `app`.
fn cpvpa_at(tag: &str, block: Value) -> String {
    let image = format!(r#""image":"example.com/sizer:{tag}","args""#);
    cpvpa(json!({"app": {"requests": {"cpu": block}}})).replace(r#""args""#, &image)
}

fn needed_cpu(input: &str, nodes: u32, cores: u32) -> Value {
    let resizer = succeed(&format!("import {ARGS}"), input).stdout;
    let plan = plan_json(&format!("-f - --nodes {nodes} --cores {cores}"), &resizer);
    plan[0]["needed"]["app"]["requests"]["cpu"].clone()
}

#[test]
fn cpvpa_rounds_each_amount_up_before_it_multiplies() {
    let input = cpvpa_at(
        "v0.8.9",
        json!({"base": "9.5m", "step": "0.25m", "nodesPerStep": 1, "max": "90.1m"}),
    );
    assert_eq!([4, 60, 200].map(|nodes| needed_cpu(&input, nodes, 1)), ["14m", "70m", "91m"]);
}

#[test]
fn an_old_cpvpa_caps_only_the_amount_by_nodes() {
    let by_cores = json!({"base": "10m", "step": "5m", "coresPerStep": 2, "max": "100m"});
    let by_nodes = json!({"base": "10m", "step": "5m", "nodesPerStep": 1, "max": "100m"});
    let above_max = json!({"base": "150m", "step": "5m", "nodesPerStep": 1, "max": "100m"});
    for (tag, block, needed, is_warned) in [
        ("v0.8.3", &by_cores, "510m", true),
        ("v0.8.4", &by_cores, "100m", false),
        ("latest", &by_cores, "100m", true),
        ("v0.8.3", &by_nodes, "100m", false),
        ("v0.8.3", &above_max, "150m", true),
    ] {
        let input = cpvpa_at(tag, block.clone());
        assert_eq!(needed_cpu(&input, 50, 200), needed, "{tag}: {block}");
        assert_eq!(import(ARGS, &input).1.contains("before 0.8.4"), is_warned, "{tag}: {block}");
    }
}

#[test]
fn a_cpvpa_that_resizes_in_place_becomes_a_resizer_that_does() {
    let with = |tag, flag: &str| {
        let flags =
            format!(r#""{flag}","--resize-fallback-grace-period=1m","--target=statefulset"#);
        cpvpa_at(tag, json!({"base": 1})).replace(r#""--target=DaemonSet"#, &flags)
    };
    for (mode, in_place) in [("InPlace", true), ("InPlaceOrRecreate", true), ("Recreate", false)] {
        let (resizers, said) = import(ARGS, &with("v0.9.0", &format!("--resize-mode={mode}")));
        assert_eq!(resizers[0]["spec"]["targetRef"]["kind"], "StatefulSet");
        assert_eq!(
            resizers[0]["spec"]["updateMode"],
            json!(in_place.then_some("InPlaceOrRollout"))
        );
        for advice in [", inPlace: true}", "admission policies are installed"] {
            assert_eq!(said.contains(advice), in_place, "{said}");
        }
        for untruth in ["is not a flag", "less often", "refuses a StatefulSet"] {
            assert!(!said.contains(untruth), "{said}");
        }
    }
    let mixed = ["--resize-mode=InPlace", "--v=1"].map(|flag| with("v0.9.0", flag)).join("\n");
    assert_refused(&format!("import {ARGS}"), &mixed, "a resizer has one updateMode");
    assert_contains(&import(ARGS, &with("v0.8.9", "--v=1")).1, "refuses a StatefulSet");
    assert_refused(
        &format!("import {ARGS}"),
        &with("v0.9.0", "--resize-mode=Soon"),
        "not \"Soon\"",
    );
}

#[test]
fn the_metrics_server_chart_brings_its_defaults_and_names() {
    let values = "{addonResizer: {enabled: true, nanny: {memory: 10Mi}}}";
    let expected = json!({
        "cpu": {"step": "1m", "nodesPerStep": 1, "min": "100m"},
        "memory": {"base": "10Mi", "step": "2Mi", "nodesPerStep": 1, "min": "210Mi"},
    });
    let release =
        format!("kind: HelmRelease\nmetadata: {{name: base}}\nspec: {{values: {values}}}");
    for (args, input, name) in [
        ("", values.to_owned(), "metrics-server"),
        (" --release base", values.to_owned(), "base-metrics-server"),
        (" --release base", format!("usage: {values}"), "base-usage"),
        ("", release, "base-metrics-server"),
    ] {
        let (resizers, said) = import(&format!("{ARGS} -n ops{args}"), &input);
        assert_eq!(resizers[0]["spec"]["targetRef"]["name"], name);
        assert_eq!(resizers[0]["spec"]["containers"][0]["limits"], expected);
        assert_contains(&said, "in one change, set addonResizer.enabled to false and resources to");
    }
}

#[test]
fn a_pinned_chart_brings_the_defaults_of_its_version() {
    let values = "{addonResizer: {enabled: true, nanny: {extraMemory: 3Mi}}}";
    let release = |kind: &str, chart: &str| {
        format!(
            "kind: {kind}\nmetadata: {{name: usage, namespace: ops}}\nspec: {{{chart}, values: {values}}}"
        )
    };
    let flux = |version: &str| {
        release(
            "HelmRelease",
            &format!("chart: {{spec: {{chart: metrics-server, version: '{version}'}}}}"),
        )
    };
    let by_reference = release("HelmRelease", "chartRef: {kind: OCIRepository, name: a}")
        + "\n---\nkind: OCIRepository\nmetadata: {name: a}\nspec: {url: oci://example.com/metrics-server, ref: {tag: 3.9.0}}";
    let (old, new) = (["30m", "45Mi"], ["100m", "300Mi"]);
    for (input, minimums, is_guess) in [
        (flux("3.10.0"), old, false),
        (flux("~3.9"), old, false),
        (flux("3.10.x"), old, false),
        (by_reference, old, false),
        (release("HelmChart", "chart: metrics-server, version: v3.9.0"), old, false),
        (
            release("HelmChart", "chart: 'https://example.com/metrics-server-3.10.0.tgz'"),
            old,
            false,
        ),
        (flux("3.11.0"), new, false),
        (flux("^3.10.0"), new, true),
        (flux("3.10.0 - 3.12.0"), new, true),
        (values.into(), new, true),
    ] {
        let (requests, said) = requests(&input);
        assert_eq!([&requests["cpu"]["min"], &requests["memory"]["min"]], minimums, "{input}");
        assert_eq!(said.contains("the defaults of the chart since 3.11"), is_guess, "{input}");
    }
    assert_refused(
        &format!("import {ARGS}"),
        &flux("3.8.4"),
        "no addon-resizer before its version 3.9",
    );
}

#[test]
fn what_cannot_be_translated_is_named() {
    let by_image = |image| deployment("x", json!({"containers": [{"image": image}]}));
    for (input, message) in [
        (sidecar(&["--cpu=lots"]), "--cpu: \"lots\" is not a quantity"),
        (sidecar(&["--cpu={{ base }}"]), "is an unrendered template"),
        (sidecar(&["--cpu="]), "so it resizes nothing"),
        (sidecar(&["--memory=128m"]), "no valid resizer for Deployment/web"),
        (sidecar(&["--estimator=cubic"]), "only the estimators linear and exponential"),
        (sidecar(&[]) + &sidecar(&["--cpu=1m"]), "with different settings"),
        (by_image("example.com/addon-resizer:1.8.23"), "it has no --deployment"),
        (by_image("example.com/cpvpa-amd64:v0.8.3"), "it has no --target"),
        (cpvpa(json!({})).replace("DaemonSet", "replicaset"), "which a resizer needs"),
        (cpvpa(json!({})).replace("default-config", "config-file"), "no ConfigMap is mounted at"),
        (cpvpa(json!({"a": {"limits": {"cpu": {"nodesPerStep": 0.5}}}})), "make it a whole number"),
        ("addonResizer: {enabled: false}".into(), "unless addonResizer.enabled is true"),
    ] {
        assert_refused(&format!("import {ARGS}"), &input, message);
    }
}
