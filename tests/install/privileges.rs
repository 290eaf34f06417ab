//! What a release's account may do, against what the operator does with it.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use testbed::{Cluster, Kind, Workload, eventually_eq};

use crate::chart::{NAME, Release};
use crate::{items, resizers, text};

const RBAC: &str = "/apis/rbac.authorization.k8s.io/v1";

const RESIZABLE: [Kind; 3] = [Kind::Deployment, Kind::StatefulSet, Kind::DaemonSet];

/// One verb on one resource, in a namespace or, if that is empty, everywhere.
struct Grant {
    namespace: String,
    verb: String,
    resource: String,
}

pub(crate) fn opt_ins() -> Value {
    let resized = RESIZABLE
        .map(|kind| json!({"namespace": "default", "kind": format!("{kind:?}"), "name": resized(kind).name}));
    json!({
        "scaleHorizontalPodAutoscalers": true,
        "scaleScaledObjects": true,
        "countKinds": [{"apiGroup": "", "resource": "services"}],
        "resizeWorkloads": resized,
        "scaleOtherKinds": [{"apiGroup": "example.com", "resource": "pools"}],
    })
}

/// For a release without the opt-ins.
pub(crate) fn assert_confined(release: &Release<'_>, watched: &[&str]) {
    for Grant { namespace, verb, resource } in grants(release) {
        let allowed_here = match &*resource {
            "nodes" => namespace.is_empty(),
            "leases" => namespace == release.namespace,
            _ if watched.is_empty() => namespace.is_empty(),
            _ => watched.contains(&&*namespace),
        };
        assert!(allowed_here, "{verb} {resource} is granted in {namespace:?}");
        let writable = resource.ends_with("/scale")
            || ["leases", "events", "proportionalscalers/status", "proportionalresizers/status"]
                .contains(&&*resource);
        assert!(writable || verb == "list" || verb == "watch", "{verb} {resource} is granted");
    }
    let lease = format!("leases/{NAME}");
    for (lease, answer) in [(&*lease, "yes"), ("leases/kube-scheduler", "no")] {
        let question =
            ["auth", "can-i", "update", lease, "-n", release.namespace, "--as", &release.user()];
        assert_eq!(release.cluster.try_kubectl(&question, "").stdout.trim(), answer, "{lease}");
    }
}

/// Has the operator scale, resize and count every kind, and undo another writer's cut. The cluster has six nodes.
pub(crate) fn use_every_rule(release: &Release<'_>) {
    let cluster = release.cluster;
    let scale =
        json!({"specReplicasPath": ".spec.replicas", "statusReplicasPath": ".status.replicas"});
    install_kind(cluster, "example.com", "v1", "Pool", json!({"scale": scale}));
    install_kind(cluster, "keda.sh", "v1alpha1", "ScaledObject", json!({}));
    for kind in Kind::ALL {
        let workload = Workload::new(kind, "default", &format!("{kind:?}").to_lowercase());
        cluster.create_workload(&workload, 1);
        scale_and_cut(cluster, workload.reference(), &workload.path(), "replicas", 1);
    }

    let hpa = cluster.create_hpa("floor", &Workload::deployment("default", "api"), 1, 10);
    let reference = json!({"kind": "HorizontalPodAutoscaler", "name": "floor"});
    scale_and_cut(cluster, reference, &hpa, "minReplicas", 1);

    // Three cuts make a contest, in which the operator looks for the other writer's name.
    for (version, kind, field, cuts) in [
        ("example.com/v1", "Pool", "replicas", 3),
        ("keda.sh/v1alpha1", "ScaledObject", "minReplicaCount", 1),
    ] {
        let name = kind.to_lowercase();
        let collection = format!("/apis/{version}/namespaces/default/{name}s");
        let object = json!({"apiVersion": version, "kind": kind, "metadata": {"name": name}, "spec": {field: 1}});
        cluster.create(&collection, &object);
        let reference = json!({"apiVersion": version, "kind": kind, "name": name});
        scale_and_cut(cluster, reference, &format!("{collection}/{name}"), field, cuts);
    }

    // The one Service is the API server's own.
    let counted = cluster.create_deployment("default", "counted", 1);
    let spec = json!({
        "scaleTargetRef": counted.reference(),
        "inputs": [{"name": "services", "kind": "Service"}],
        "linear": {"inputsPerReplica": {"services": 0.5}},
    });
    cluster.create_scaler("default", "counted", spec);
    cluster.await_replicas(&counted, 2);

    for target in RESIZABLE.map(resized) {
        cluster.create_workload(&target, 1);
        resizers::create(cluster, &target, resizers::spec(&target, json!(null)));
        resizers::await_memory(cluster, &target, "60Mi");
        resizers::cut_memory(cluster, &target);
        resizers::await_memory(cluster, &target, "60Mi");
    }
    have_a_stuck_pod_evicted(cluster, &resized(Kind::StatefulSet));
}

/// No controller runs, so this writes what the StatefulSet's and the scheduler would.
fn have_a_stuck_pod_evicted(cluster: &Cluster, set: &Workload) {
    let object = cluster.get(&set.path());
    let status = json!({"observedGeneration": object["metadata"]["generation"], "replicas": 1});
    cluster.patch(&format!("{}/status", set.path()), &json!({"status": status}));

    let namespace = format!("/api/v1/namespaces/{}", set.namespace);
    let account = json!({"metadata": {"name": "default"}});
    cluster.create(&format!("{namespace}/serviceaccounts"), &account);
    let mut pod = object["spec"]["template"].clone();
    pod["metadata"]["name"] = "stuck".into();
    pod["metadata"]["ownerReferences"] = json!([{
        "apiVersion": "apps/v1", "kind": "StatefulSet", "name": set.name, "uid": object["metadata"]["uid"], "controller": true,
    }]);
    pod["spec"]["containers"][0]["resources"]["requests"]["memory"] = "1Ti".into();
    cluster.create(&format!("{namespace}/pods"), &pod);

    let path = format!("{namespace}/pods/stuck");
    let no_node = json!({"type": "PodScheduled", "status": "False", "reason": "Unschedulable"});
    cluster.patch(&format!("{path}/status"), &json!({"status": {"conditions": [no_node]}}));
    eventually_eq("the answer for the stuck pod", || cluster.try_get(&path).unwrap().code, 404);
}

/// For a release with the opt-ins.
pub(crate) fn assert_only_named_workloads_can_be_patched(release: &Release<'_>) {
    let cluster = release.cluster;
    let named = resized(Kind::Deployment);
    let may_patch = |Workload { kind, namespace, name }: &Workload| {
        let object = format!("{kind:?}/{name}");
        let question =
            ["auth", "can-i", "patch", &object, "-n", namespace, "--as", &release.user()];
        cluster.try_kubectl(&question, "").stdout
    };
    assert_eq!(may_patch(&named), "yes\n");
    for other in [
        Workload { name: "unnamed".into(), ..named.clone() },
        Workload { namespace: "shop".into(), ..named.clone() },
        Workload { kind: Kind::DaemonSet, ..named.clone() },
    ] {
        assert_eq!(may_patch(&other), "no\n", "{other:?}");
    }

    let unnamed = cluster.create_deployment("default", "unnamed", 1);
    let resizer = resizers::create(cluster, &unnamed, resizers::spec(&unnamed, json!(null)));
    resizers::await_reason(cluster, &resizer, "Forbidden");
    assert_eq!(resizers::memory(cluster, &unnamed), json!(null));
}

pub(crate) fn assert_granted_equals_used(release: &Release<'_>) {
    let requests = || {
        let log = release.cluster.audit_log().into_iter();
        log.filter(|request| request.user == release.user())
    };
    let refused: Vec<_> = requests().filter(|request| request.code == 403).collect();
    assert!(refused.is_empty(), "{refused:#?}");

    let granted: BTreeSet<_> =
        grants(release).iter().map(|grant| format!("{} {}", grant.verb, grant.resource)).collect();
    let used = || -> BTreeSet<_> {
        // Discovery names no resource, and is open to every account.
        (requests().filter(|request| !request.resource.is_empty()))
            .map(|r| format!("{} {}/{}", r.verb, r.resource, r.subresource))
            .map(|request| request.trim_end_matches('/').to_owned())
            .collect()
    };
    let difference = || granted.symmetric_difference(&used()).cloned().collect::<Vec<_>>();
    eventually_eq("the rules that are granted but not used", difference, [""; 0]);
}

fn resized(kind: Kind) -> Workload {
    Workload::new(kind, "default", &format!("resized-{kind:?}").to_lowercase())
}

/// A custom kind with no schema.
fn install_kind(cluster: &Cluster, group: &str, version: &str, kind: &str, subresources: Value) {
    let plural = format!("{}s", kind.to_lowercase());
    let schema = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let version = json!({
        "name": version,
        "served": true,
        "storage": true,
        "schema": {"openAPIV3Schema": schema},
        "subresources": subresources,
    });
    let names = json!({"kind": kind, "plural": plural});
    let crd = json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}")},
        "spec": {"group": group, "names": names, "scope": "Namespaced", "versions": [version]},
    });
    cluster.apply_crds(&crd.to_string());
}

fn scale_and_cut(cluster: &Cluster, reference: Value, path: &str, field: &str, cuts: u32) {
    let spec = json!({"scaleTargetRef": reference, "linear": {"nodesPerReplica": 1}});
    cluster.create_scaler("default", text(&reference["name"]), spec);
    let await_six = || eventually_eq(path, || cluster.get(path)["spec"][field].take(), 6);
    await_six();
    for _ in 0..cuts {
        cluster.patch(path, &json!({"spec": {field: 1}}));
        await_six();
    }
}

/// Everything that a binding in the cluster gives to the release's account by name.
fn grants(release: &Release<'_>) -> Vec<Grant> {
    let account = json!({"kind": "ServiceAccount", "name": NAME, "namespace": release.namespace});
    let lists = ["clusterrolebindings", "rolebindings"]
        .map(|plural| release.cluster.get(&format!("{RBAC}/{plural}")));
    let bindings = lists.iter().flat_map(|list| items(&list["items"]));
    let mut grants = Vec::new();
    for binding in bindings.filter(|binding| items(&binding["subjects"]).any(|s| *s == account)) {
        let namespace = binding["metadata"]["namespace"].as_str().unwrap_or_default();
        let name = text(&binding["roleRef"]["name"]);
        let role = release.cluster.get(&match text(&binding["roleRef"]["kind"]) {
            "Role" => format!("{RBAC}/namespaces/{namespace}/roles/{name}"),
            _ => format!("{RBAC}/clusterroles/{name}"),
        });
        for rule in items(&role["rules"]) {
            assert!(!rule.to_string().contains('*'), "a wildcard in {rule}");
            for resource in items(&rule["resources"]) {
                grants.extend(items(&rule["verbs"]).map(|verb| Grant {
                    namespace: namespace.into(),
                    verb: text(verb).into(),
                    resource: text(resource).into(),
                }));
            }
        }
    }
    grants
}
