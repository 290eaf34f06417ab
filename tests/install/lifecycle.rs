//! Install, upgrade and uninstall, cluster-wide and namespaced.

use serde_json::{Value, json};
use testbed::{Cluster, Kubernetes, Scaler, Signal};

use crate::chart::{Chart, Release, SCALER_CRD, apply_crds_as_documented};
use crate::{privileges, source};

#[test]
fn a_cluster_wide_release_from_install_to_uninstall() {
    live_through(Kubernetes::Newest, &[]);
}

#[test]
fn a_namespaced_release_from_install_to_uninstall() {
    live_through(Kubernetes::Oldest, &["default", "shop"]);
}

#[test]
fn a_release_adopts_what_kubectl_made_and_its_notes_list_its_scalers() {
    let Some(chart) = Chart::or_skip() else { return };
    let cluster = Cluster::builder().start();
    cluster.kubectl(&["apply", "-k", source("config/default").to_str().unwrap()]);
    cluster.kubectl(&["wait", "--for=condition=Established", "crd", "--all"]);
    let spec = |nodes: u32| json!({"scaleTargetRef": {"name": "web"}, "linear": {"nodesPerReplica": nodes}});
    let scaler = cluster.create_scaler("default", "web", spec(1)).path();
    cluster.patch(&scaler, &json!({"spec": {"maxReplicas": 9}}));

    let values = json!({"scalers": {"web": {"namespace": "default", "spec": spec(2)}}});
    let flags = ["--take-ownership", "--force-conflicts"];
    let release = chart.install_with(&cluster, "kube-system", &values, &flags);
    let upgrade = release.try_upgrade(&values);
    assert!(upgrade.stdout.contains("scalers:\n\n  default/web\n"), "{upgrade:?}");
    let adopted = &cluster.get(&scaler)["spec"];
    assert_eq!([&adopted["linear"]["nodesPerReplica"], &adopted["maxReplicas"]], [2, 9]);

    cluster.patch(&scaler, &json!({"spec": spec(3)}));
    let upgrade = release.try_upgrade(&values);
    assert!(!upgrade.success && upgrade.stderr.contains("conflict"), "{upgrade:?}");

    let upgrade = release.try_upgrade(&json!({"podLabels": {"team": "dns"}}));
    assert!(upgrade.stdout.contains("resizers. Any that it had are now deleted"), "{upgrade:?}");
    assert_eq!(cluster.try_get(&scaler).unwrap().code, 404);
}

fn live_through(kubernetes: Kubernetes, watched: &[&str]) {
    let Some(chart) = Chart::or_skip() else { return };
    let cluster = Cluster::builder().kubernetes(kubernetes).audit().start();
    cluster.create_namespace("shop");
    cluster.resize(6);
    let web = cluster.create_deployment("shop", "web", 1);
    let spec = |nodes: u32| json!({"scaleTargetRef": {"name": "web"}, "linear": {"nodesPerReplica": nodes}});
    let mut values = json!({
        "watchNamespaces": watched,
        "scalers": {"web": {"namespace": "shop", "spec": spec(3)}},
    });

    let release = chart.install(&cluster, "add-ons", &values);
    let operator = release.start_operator(&["--timings=reread=100ms"]);
    cluster.await_replicas(&web, 2);
    privileges::assert_confined(&release, watched);

    upgrade_an_older_crd(&cluster);
    values["scalers"]["web"]["spec"] = spec(2);
    values["rbac"] = privileges::opt_ins();
    release.upgrade(&values);
    cluster.await_replicas(&web, 3);
    assert_a_misspelt_field_is_refused(&release, &values);
    assert_a_missing_namespace_is_named_with_its_entries(&release, &values);

    privileges::use_every_rule(&release);
    privileges::assert_granted_equals_used(&release);
    privileges::assert_only_named_workloads_can_be_patched(&release);

    operator.signal(Signal::TERM);
    assert!(operator.await_exit().success());
    let own = cluster.create_scaler("default", "own", spec(1));
    release.uninstall();
    assert_eq!(cluster.try_get(&Scaler::new("shop", "web").path()).unwrap().code, 404);
    assert_eq!(cluster.get(&own.path())["spec"]["linear"]["nodesPerReplica"], 1);
    assert_eq!(cluster.replicas(&web), 3);
    let kinds = "clusterroles,clusterrolebindings,roles,rolebindings,sa,deploy,svc,pdb";
    let ours = "--selector=app.kubernetes.io/name=proportional-scaler";
    assert_eq!(cluster.kubectl(&["get", kinds, ours, "--all-namespaces", "--output=name"]), "");
}

/// The CRD was not applied on the server, as Helm 3 leaves it.
fn upgrade_an_older_crd(cluster: &Cluster) {
    let column = "/spec/versions/0/additionalPrinterColumns/1/name";
    let older = json!([{"op": "replace", "path": column, "value": "Formula"}]);
    cluster.patch(&format!("{SCALER_CRD}?fieldManager=helm"), &older);
    apply_crds_as_documented(cluster);
    assert_eq!(cluster.get(SCALER_CRD).pointer(column).unwrap(), "Mode");
}

fn assert_a_misspelt_field_is_refused(release: &Release<'_>, values: &Value) {
    let mut values = values.clone();
    values["scalers"]["web"]["spec"]["maxReplica"] = json!(2);
    let refusal = release.try_upgrade(&values);
    assert!(!refusal.success && refusal.stderr.contains("maxReplica"), "{refusal:?}");
}

/// With no controller manager, a deleted namespace stays in its last phase.
fn assert_a_missing_namespace_is_named_with_its_entries(release: &Release<'_>, values: &Value) {
    release.cluster.create_namespace("deleted");
    release.cluster.delete("/api/v1/namespaces/deleted");
    for missing in ["absent", "deleted"] {
        let mut values = values.clone();
        let namespaces = json!(["default", "shop", missing]);
        values["scalers"]["proxy"] =
            json!({"namespaces": namespaces, "spec": values["scalers"]["web"]["spec"]});
        values["watchNamespaces"] = namespaces;
        let refusal = release.try_upgrade(&values);
        for words in
            [&format!("the namespace {missing} "), "out of scalers.proxy and watchNamespaces"]
        {
            assert!(!refusal.success && refusal.stderr.contains(words), "{refusal:?}");
        }
    }
}
