//! Each value reaches the object that it is for, and a wrong one is refused by name.

use serde_json::{Value, json};

use crate::chart::{Chart, NAME};
use crate::{items, objects, only, privileges, read_source, snippet, text};

const HPA: &str = "HorizontalPodAutoscaler";

/// Values with one scaler, whose target is of this kind.
fn targeting(api_version: impl Into<Value>, kind: &str) -> Value {
    let target = json!({"apiVersion": api_version.into(), "kind": kind, "name": "web"});
    json!({"scalers": {"web": {"namespace": "shop", "spec": {"scaleTargetRef": target}}}})
}

/// Values that serve the namespace `a`, with a resizer that has this input.
fn counting(input: Value, count_kinds: Value) -> Value {
    let spec = json!({"targetRef": {"name": "web"}, "inputs": [input]});
    json!({
        "watchNamespaces": ["a"],
        "rbac": {"countKinds": count_kinds},
        "resizers": {"web": {"namespace": "a", "spec": spec}},
    })
}

#[test]
fn the_chart_passes_helms_lint() {
    let Some(chart) = Chart::or_skip() else { return };
    let output = chart.offline(&["lint", "--strict"], &json!({}));
    assert!(output.success, "{}", output.stdout);
}

#[test]
fn values_reach_the_pod() {
    let Some(chart) = Chart::or_skip() else { return };
    let as_given = json!({
        "affinity": {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": []}},
        "dnsPolicy": "ClusterFirst",
        "imagePullSecrets": [{"name": "login"}],
        "nodeSelector": {"kubernetes.io/os": "linux", "pool": "system"},
        "priorityClassName": "high",
        "tolerations": [{"operator": "Exists"}],
        "topologySpreadConstraints": [{"topologyKey": "zone"}],
    });
    let digest = format!("sha256:{}", "0".repeat(64));
    let mut values = json!({
        "image": {"repository": "example.com:5000/ps", "tag": "1", "digest": digest, "pullPolicy": "Always"},
        "resources": {"requests": null, "limits": {"memory": "1Gi"}},
        "httpAddress": "0.0.0.0:9000",
        "logFormat": "json",
        "extraEnv": [{"name": "RUST_LOG", "value": "debug"}],
        "commonLabels": {"team": "1"},
        "podLabels": {"tier": "true"},
        "podAnnotations": {"note": "a: b"},
    });
    values.as_object_mut().unwrap().extend(as_given.as_object().unwrap().clone());

    let rendered = chart.render(NAME, "ops", &values);
    assert!(rendered.iter().all(|object| object["metadata"]["labels"]["team"] == "1"));
    let pod = &only(&rendered, "Deployment")["spec"]["template"];
    let (metadata, mut spec) = (&pod["metadata"], pod["spec"].clone());
    assert_eq!([&metadata["labels"]["team"], &metadata["labels"]["tier"]], ["1", "true"]);
    assert_eq!(metadata["annotations"], values["podAnnotations"]);
    assert!(spec["affinity"].as_object_mut().unwrap().remove("podAntiAffinity").is_some());
    for (field, value) in as_given.as_object().unwrap() {
        assert_eq!(spec[field], *value, "{field}");
    }

    let container = &spec["containers"][0];
    assert_eq!(container["image"], format!("example.com:5000/ps:1@{digest}"));
    assert_eq!(container["imagePullPolicy"], "Always");
    assert_eq!(container["resources"], json!({"limits": {"memory": "1Gi"}}));
    assert_eq!(container["env"], values["extraEnv"]);
    assert_eq!(container["ports"][0]["containerPort"], 9000);
    assert_eq!(container["args"][1], "--http-address=0.0.0.0:9000");
    assert_eq!(container["args"][2], "--log-format=json");
}

#[test]
fn values_switch_parts_off_and_on() {
    let Some(chart) = Chart::or_skip() else { return };
    let own_spread = json!({"podAntiAffinity": {}});
    let rendered = chart.render(
        NAME,
        "ops",
        &json!({
            "affinity": own_spread,
            "podDisruptionBudget": {"enabled": false},
            "rbac": {"aggregateToDefaultRoles": false},
            "scalers": {"removed": null},
            "serviceMonitor": {"enabled": true, "labels": {"release": "a"}, "interval": "15s"},
            "prometheusRule": {"enabled": true, "labels": {"release": "b"}},
            "dashboard": {"enabled": true},
        }),
    );
    assert_eq!(only(&rendered, "Deployment")["spec"]["template"]["spec"]["affinity"], own_spread);
    for gone in ["PodDisruptionBudget", "aggregate-to", "removed"] {
        assert!(!json!(rendered).to_string().contains(gone), "{gone}");
    }
    let label = |kind, key| &only(&rendered, kind)["metadata"]["labels"][key];
    assert_eq!(label("ServiceMonitor", "release"), "a");
    assert_eq!(label("PrometheusRule", "release"), "b");
    assert_eq!(label("ConfigMap", "grafana_dashboard"), "1");
    assert_eq!(only(&rendered, "ServiceMonitor")["spec"]["endpoints"][0]["interval"], "15s");
}

#[test]
fn names_that_yaml_would_misread_stay_text() {
    let Some(chart) = Chart::or_skip() else { return };
    let scaler = json!({"namespace": "123", "spec": {"scaleTargetRef": {"name": "1e3"}, "maxReplicas": 1_000_000}});
    let values = json!({"watchNamespaces": ["123"], "scalers": {"true": scaler}});
    let rendered = chart.render("1.5", "123", &values);
    for metadata in rendered.iter().map(|object| &object["metadata"]) {
        assert!(metadata["namespace"].is_null() || metadata["namespace"] == "123", "{metadata}");
        assert_eq!(metadata["labels"]["app.kubernetes.io/instance"], "1.5");
    }
    assert_eq!(only(&rendered, "Service")["metadata"]["name"], "proportional-scaler-1-5");
    assert_eq!(only(&rendered, "ProportionalScaler")["metadata"]["name"], "true");
    assert_eq!(only(&rendered, "ProportionalScaler")["spec"], scaler["spec"]);
}

#[test]
fn a_null_drops_a_field_of_a_spec() {
    let Some(chart) = Chart::or_skip() else { return };
    let given = json!({"scaleTargetRef": {"name": "web", "kind": null}, "linear": null, "minReplicas": 0, "schedules": [{"name": "day", "timeZone": null}]});
    let kept = json!({"scaleTargetRef": {"name": "web"}, "minReplicas": 0, "schedules": [{"name": "day"}]});
    let values = json!({"scalers": {"web": {"namespace": "shop", "spec": given}}});
    assert_eq!(only(&chart.render(NAME, "ops", &values), "ProportionalScaler")["spec"], kept);
}

#[test]
fn a_target_that_the_rules_cover_is_accepted() {
    let Some(chart) = Chart::or_skip() else { return };
    for (api_version, kind, rbac) in [
        ("apps/v1", "StatefulSet", json!({})),
        ("v1", "ReplicationController", json!({})),
        ("autoscaling/v2", HPA, privileges::opt_ins()),
        ("example.com/v1", "Pool", privileges::opt_ins()),
        ("keda.sh/v1alpha1", "ScaledObject", json!({"scaleScaledObjects": true})),
    ] {
        let mut values = targeting(api_version, kind);
        values["rbac"] = rbac;
        let rendered = chart.render(NAME, "ops", &values);
        assert_eq!(only(&rendered, "ProportionalScaler")["spec"]["scaleTargetRef"]["kind"], kind);
    }
}

#[test]
fn one_name_serves_many_namespaces() {
    let Some(chart) = Chart::or_skip() else { return };
    let entries = |field: &str| {
        let spec = |target: &str| json!({field: {"name": target}});
        json!({
            "web": {"name": null, "namespace": null, "namespaces": ["a", "b"], "spec": spec("small")},
            "web-c": {"name": "web", "namespace": "c", "spec": spec("large")},
        })
    };
    let values = json!({"scalers": entries("scaleTargetRef"), "resizers": entries("targetRef")});
    let rendered = chart.render(NAME, "ops", &values);
    let expected = ["a/web small", "b/web small", "c/web large"];
    for (kind, field) in [("Scaler", "scaleTargetRef"), ("Resizer", "targetRef")] {
        let describe = |object: &Value| {
            let metadata = &object["metadata"];
            let target = text(&object["spec"][field]["name"]);
            format!("{}/{} {target}", text(&metadata["namespace"]), text(&metadata["name"]))
        };
        let objects = rendered.iter().filter(|o| o["kind"] == format!("Proportional{kind}"));
        assert_eq!(objects.map(describe).collect::<Vec<_>>(), expected);
    }
    let named = [("a", "small"), ("b", "small"), ("c", "large")]
        .map(|(at, name)| [json!([at, null]), json!([at, [name]])]);
    assert_eq!(granted(&rendered, "resizing", "resourceNames"), named.as_flattened());
    let read =
        [json!(["a", ["limitranges", "pods", "resourcequotas"]]), json!(["a", ["deployments"]])];
    assert_eq!(granted(&rendered, "resizing", "resources")[..2], read);
}

#[test]
fn a_counted_kind_is_granted_in_the_served_namespaces_unless_it_asks_for_all() {
    let Some(chart) = Chart::or_skip() else { return };
    let kinds = json!([
        {"apiGroup": "", "resource": "pods", "allNamespaces": true},
        {"apiGroup": "", "resource": "endpoints"},
    ]);
    let grants =
        |values: &Value| granted(&chart.render(NAME, "ops", values), "counting", "resources");
    let confined = [json!([null, ["pods"]]), json!(["a", ["endpoints"]])];
    assert_eq!(grants(&counting(json!({"kind": "Endpoints"}), kinds.clone())), confined);
    let mut values = counting(json!({"kind": "Pod", "allNamespaces": true}), kinds);
    assert_eq!(grants(&values), confined);
    values["watchNamespaces"] = json!([]);
    assert_eq!(grants(&values), [json!([null, ["pods"]]), json!([null, ["endpoints"]])]);
    assert!(grants(&counting(json!({"kind": "Node"}), json!([]))).is_empty());
}

/// For each rule of the roles with this suffix, the role's namespace and one field of the rule.
fn granted(rendered: &[Value], suffix: &str, field: &str) -> Vec<Value> {
    let roles = rendered.iter().filter(|o| o["metadata"]["name"] == format!("{NAME}:{suffix}"));
    let rules = roles.flat_map(|role| items(&role["rules"]).map(move |rule| (role, rule)));
    rules.map(|(role, rule)| json!([role["metadata"]["namespace"], rule[field]])).collect()
}

#[test]
fn a_wrong_value_is_refused_by_name() {
    let Some(chart) = Chart::or_skip() else { return };
    let spec = json!({"scaleTargetRef": {"name": "web"}});
    let kinds = |group, resource| json!({"rbac": {"scaleOtherKinds": [{"apiGroup": group, "resource": resource}]}});
    let pods = json!([{"apiGroup": "", "resource": "pods"}]);
    let resizing = |workload: Value| json!({"watchNamespaces": ["a"], "rbac": {"resizeWorkloads": [workload]}});
    let other_group = {
        let mut values = targeting("apps.kruise.io/v1beta1", "StatefulSet");
        values["rbac"] = privileges::opt_ins();
        values
    };
    for (values, named) in [
        (targeting("autoscaling/v2", HPA), "set rbac.scaleHorizontalPodAutoscalers"),
        (targeting(Value::Null, HPA), "set rbac.scaleHorizontalPodAutoscalers"),
        (targeting("example.com/v1", "Pool"), "to rbac.scaleOtherKinds"),
        (targeting(Value::Null, "ScaledObject"), "set rbac.scaleScaledObjects"),
        (targeting("keda.sh/v1alpha1", "ScaledObject"), "set rbac.scaleScaledObjects"),
        (counting(json!({"kind": "Pod"}), json!([])), r#"{apiGroup: "", resource: pods}"#),
        (counting(json!({"kind": "Service"}), pods.clone()), "resource: services"),
        (counting(json!({"apiVersion": "a.io/v1", "kind": "Pod"}), pods.clone()), r#""a.io""#),
        (counting(json!({"kind": "Pod", "allNamespaces": true}), pods), "add allNamespaces: true"),
        (json!({"rbac": {"countKinds": [{"apiGroup": "*", "resource": "pods"}]}}), "apiGroup"),
        (json!({"rbac": {"countKinds": [{"apiGroup": "", "resource": "*"}]}}), "resource"),
        (resizing(json!({"namespace": "a"})), "name"),
        (resizing(json!({"namespace": "a", "name": ""})), "name"),
        (resizing(json!({"namespace": "a", "name": "web", "kind": "Job"})), "kind"),
        (resizing(json!({"namespace": "b", "name": "web"})), "[0] would never be served"),
        (json!({"resizers": {"web": {"namespace": "a", "spec": {"targetRef": {}}}}}), "name"),
        (json!({"resizers": {"web": {"namespace": "a", "spec": spec}}}), "targetRef"),
        (json!({"scalers": {"web": {"namespaces": [], "spec": spec}}}), "needs a namespace"),
        (json!({"scalers": {"web": {"name": "Web", "namespace": "a", "spec": spec}}}), "name"),
        (
            json!({"scalers": {"web": {"namespace": "a", "namespaces": ["b"], "spec": spec}}}),
            "both namespace and namespaces",
        ),
        (
            json!({"scalers": {
                "one": {"name": "web", "namespace": "b", "spec": spec},
                "web": {"namespaces": ["a", "b"], "spec": spec},
            }}),
            "scalers.one and scalers.web both describe b/web",
        ),
        (other_group, "apiGroup: apps.kruise.io"),
        (json!({"serviceMonitor": null}), "set serviceMonitor.enabled"),
        (json!({"prometheusRule": null}), "set prometheusRule.enabled"),
        (json!({"podDisruptionBudget": null}), "set podDisruptionBudget.enabled"),
        (json!({"dashboard": null}), "set dashboard.enabled"),
        (json!({"httpAddress": ":8080"}), "write [::]:PORT"),
        (json!({"admissionPolicies": {"enabled": "yes"}}), "admissionPolicies"),
        (json!({"httpAddress": "0.0.0.0:99999"}), "to 65535"),
        (json!({"watchNamespaces": ["*"]}), "leave the list empty"),
        (json!({"replicas": 3}), "replicas"),
        (json!({"scalers": {"web": {"spec": spec}}}), "namespace"),
        (json!({"image": {"repository": "example.com/ps:1"}}), "a tag in image.tag"),
        (json!({"httpAddress": "127.0.0.1:8080"}), "httpAddress"),
        (json!({"podLabels": {"app.kubernetes.io/name": "x"}}), "app.kubernetes.io/name"),
        (kinds("example.com", "*"), "resource"),
        (kinds("", "secrets"), "apiGroup"),
        (
            json!({"watchNamespaces": ["a"], "scalers": {"web": {"namespace": "b", "spec": spec}}}),
            "add b to watchNamespaces",
        ),
    ] {
        let output = chart.offline(&["template"], &values);
        assert!(!output.success && output.stderr.contains(named), "{values}: {}", output.stderr);
    }
}

#[test]
fn the_manuals_values_render() {
    let Some(chart) = Chart::or_skip() else { return };
    for (page, words, kind, count) in [
        ("docs/getting-started.md", "resizers:", "ProportionalResizer", 1),
        ("docs/guides/install.md", "namespaces:", "ProportionalScaler", 3),
        ("docs/guides/install.md", "resizeWorkloads:", "Role", 2),
        ("docs/monitoring.md", "prometheusRule:", "PrometheusRule", 1),
    ] {
        let rendered = chart.render(NAME, "kube-system", &snippet(page, words));
        assert_eq!(rendered.iter().filter(|o| o["kind"] == kind).count(), count, "{words}");
    }
}

#[test]
fn the_manual_lists_every_value() {
    let manual = read_source("docs/reference/chart.md");
    let defaults = &objects(&read_source("config/chart/values.yaml"))[0];
    let listed = |name: &str| manual.contains(&format!("`{name}`"));
    for (name, value) in defaults.as_object().unwrap() {
        let keys = value.as_object().filter(|keys| !keys.is_empty());
        let each_key =
            |keys: &serde_json::Map<_, _>| keys.keys().all(|key| listed(&format!("{name}.{key}")));
        assert!(listed(name) || keys.is_some_and(each_key), "docs/reference/chart.md lacks {name}");
    }
    assert!(manual.contains(text(&defaults["image"]["repository"])));
}
