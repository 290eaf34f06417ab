//! What docs/guides/gitops.md and docs/incidents.md tell users of Argo CD and Flux to paste.

use std::fs;
use std::path::Path;
use std::process::Command;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use testbed::{Cluster, Scaler, Tool, Workload, succeed};

use crate::{BINARY, items, objects, resizers, run_as_documented, snippet, text};

const PAGE: &str = "docs/guides/gitops.md";
const FLUX: &str = "kustomize-controller";

#[test]
fn argo_cd_sees_the_health_of_real_scalers_and_resizers() {
    let Some(lua) = Tool::Lua.or_skip() else { return };
    let cluster = Cluster::start();
    cluster.install_crd(BINARY);
    cluster.resize(2);
    let web = Workload::deployment("default", "web");
    let spec = json!({"scaleTargetRef": web.reference(), "linear": {"nodesPerReplica": 1}});
    let paths = [
        cluster.create_scaler("default", "web", spec).path(),
        resizers::create(&cluster, &web, resizers::spec(&web, json!(null))),
    ];
    let assert_health = |reason: &str, expected: &str| {
        for path in &paths {
            resizers::await_reason(&cluster, path, reason);
            let mut object = cluster.get(path);
            let ready = items(&object["status"]["conditions"]).find(|c| c["type"] == "Ready");
            let message = text(&ready.unwrap()["message"]);
            assert_eq!(health(&lua, &object), format!("{expected}: {message}"), "{reason}");
            object["metadata"]["generation"] = json!(9);
            assert_eq!(health(&lua, &object), "Progressing: Waiting for the operator");
        }
    };

    for path in &paths {
        assert_eq!(health(&lua, &cluster.get(path)), "Progressing: Waiting for the operator");
    }
    let _operator = cluster.operator(BINARY).start();
    assert_health("TargetNotFound", "Degraded");
    cluster.create_workload(&web, 1);
    assert_health("Reconciled", "Healthy");
    for path in &paths {
        cluster.patch(path, &json!({"spec": {"suspend": true}}));
    }
    assert_health("Suspended", "Healthy");
}

#[test]
fn the_documented_pin_and_suspension_outlast_a_sync_that_undoes_a_plain_kubectl_patch() {
    let cluster = Cluster::start();
    cluster.install_crd(BINARY);
    cluster.resize(3);
    let dns = cluster.create_deployment("kube-system", "coredns", 1);
    let scaler = Scaler::new("kube-system", "coredns");
    let manifest = json!({
        "apiVersion": "autoscaling.proportional.dev/v1",
        "kind": "ProportionalScaler",
        "metadata": {"name": scaler.name, "namespace": scaler.namespace},
        "spec": {
            "scaleTargetRef": dns.reference(),
            "linear": {"nodesPerReplica": 1},
            "behavior": {"scaleDown": {"stabilizationWindowSeconds": 0}},
        },
    });
    apply_as_flux(&cluster, &manifest);
    let _operator = cluster.operator(BINARY).start();
    let spec = || cluster.get(&scaler.path())["spec"].take();

    run_as_documented(&cluster, "docs/incidents.md", r#"{"pin":{"replicas""#);
    cluster.await_replicas(&dns, 20);
    let pin = spec()["pin"].take();
    let left = text(&pin["until"]).parse::<Timestamp>().unwrap().duration_since(Timestamp::now());
    assert!((SignedDuration::from_mins(110)..=SignedDuration::from_hours(2)).contains(&left));

    run_as_documented(
        &cluster,
        "docs/incidents.md",
        r#"coredns --type=merge --field-manager=incident -p '{"spec":{"suspend""#,
    );
    let plain = r#"--patch={"spec":{"maxReplicas":50}}"#;
    cluster.kubectl(&["-n", "kube-system", "patch", "pscaler", "coredns", "--type=merge", plain]);
    take_over_kubectls_fields(&cluster, &scaler.path());
    apply_as_flux(&cluster, &manifest);
    assert_eq!(spec()["maxReplicas"], Value::Null);
    assert_eq!(spec()["suspend"], true);
    assert_eq!(spec()["pin"], pin);
}

#[test]
fn the_patches_and_the_ignored_fields_name_what_the_operator_sets() {
    let cluster = Cluster::start();
    let workloads = ["coredns", "metrics-server"].map(|name| {
        let mut workload = Workload::deployment("kube-system", name).json(2);
        workload["spec"]["template"]["spec"]["containers"][0]["resources"] =
            json!({"requests": {"cpu": "1", "memory": "1Gi"}});
        fs::write(cluster.dir().join(name), workload.to_string()).unwrap();
        workload
    });
    let patches = &snippet(PAGE, "patches:")["spec"]["patches"];
    let kustomization = json!({"resources": ["coredns", "metrics-server"], "patches": patches});
    fs::write(cluster.dir().join("kustomization.yaml"), kustomization.to_string()).unwrap();
    let patched = objects(&cluster.kubectl(&["kustomize", cluster.dir().to_str().unwrap()]));

    let ignored = &snippet(PAGE, "ignoreDifferences:")["spec"]["ignoreDifferences"];
    for (index, value) in [json!(2), json!("1Gi")].iter().enumerate() {
        assert_eq!(ignored[index]["name"], workloads[index]["metadata"]["name"]);
        let field = text(&ignored[index]["jsonPointers"][0]);
        assert_eq!(workloads[index].pointer(field), Some(value));
        assert_eq!(patched[index].pointer(field), None);
        assert_eq!(patched[1 - index].pointer(field), Some(value));
    }
}

/// Runs the page's check for this kind as Argo CD does: with the object in the global `obj`.
fn health(lua: &Path, object: &Value) -> String {
    let kind = text(&object["kind"]);
    let key = format!("resource.customizations.health.autoscaling.proportional.dev_{kind}");
    let checks = snippet(PAGE, "resource.customizations");
    let (object, check) = (as_lua(object), text(&checks[key]));
    let script = format!(
        "obj = {object}\nlocal health = (function() {check} end)()\nio.write(health.status, ': ', health.message)"
    );
    succeed(Command::new(lua).arg("-"), &script)
}

fn as_lua(value: &Value) -> String {
    let table = |entries: Vec<String>| format!("{{{}}}", entries.join(", "));
    match value {
        Value::Null => "nil".into(),
        Value::Array(list) => table(list.iter().map(as_lua).collect()),
        Value::Object(map) => {
            table(map.iter().map(|(key, value)| format!("[{key:?}] = {}", as_lua(value))).collect())
        }
        scalar => scalar.to_string(),
    }
}

fn apply_as_flux(cluster: &Cluster, manifest: &Value) {
    let apply = ["apply", "--server-side", "--force-conflicts", "--field-manager", FLUX, "-f", "-"];
    let output = cluster.try_kubectl(&apply, &manifest.to_string());
    assert!(output.success, "{}", output.stderr);
}

/// Before a Kustomization applies an object, it makes those fields its own, so that the apply drops them.
fn take_over_kubectls_fields(cluster: &Cluster, path: &str) {
    let entries = cluster.get(path)["metadata"]["managedFields"].take();
    let (taken, mut kept): (Vec<_>, Vec<_>) =
        items(&entries).cloned().partition(|entry| text(&entry["manager"]).starts_with("kubectl"));
    let own = kept.iter_mut().find(|entry| entry["manager"] == FLUX).unwrap();
    for entry in taken {
        let fields = entry["fieldsV1"]["f:spec"].as_object().unwrap().clone();
        own["fieldsV1"]["f:spec"].as_object_mut().unwrap().extend(fields);
    }
    cluster.patch(path, &json!({"metadata": {"managedFields": kept}}));
}
