//! From the released chart to this one, by a user who forgets the CRDs.

use std::thread;
use std::time::Duration;

use serde_json::json;
use testbed::{Cluster, Operator, Scaler, Tool, eventually_eq, succeed, throughout_eq};

use crate::chart::{Chart, Release, SCALER_CRD, apply_crds_as_documented};
use crate::{read_source, resizers, source, text};

const TIMINGS: &str = "--timings=reread=100ms,nodes-grace=100ms,watch-backoff=200ms";
/// Many times each of those.
const A_WHILE: Duration = Duration::from_secs(2);

#[test]
fn the_operator_works_quietly_with_the_old_crd_and_takes_up_resizers_once_it_can() {
    let (Some(chart), Some(builder)) = (Chart::or_skip(), Cluster::with_pods_or_skip()) else {
        return;
    };
    let cluster = builder.audit().start();
    cluster.resize(4);
    let web = cluster.create_deployment("default", "web", 1);
    let scaler = Scaler::new("default", "web");
    let spec = json!({"scaleTargetRef": web.reference(), "linear": {"nodesPerReplica": 2}});
    let mut values = json!({"scalers": {"web": {"namespace": "default", "spec": spec}}});
    chart.released().install(&cluster, "kube-system", &values);
    cluster.await_crds_usable();

    // Only the image is new: the rules and the CRD are the released ones.
    let release = chart.release(&cluster, "kube-system");
    let operator = release.start_operator(&[TIMINGS]);
    cluster.await_pods(&web, 2);
    assert_quiet(&release, &operator, &scaler, 2);

    release.upgrade(&values);
    cluster.resize(6);
    cluster.await_pods(&web, 3);
    assert_quiet(&release, &operator, &scaler, 3);

    let spec = resizers::spec(&web, json!(null));
    values["resizers"] = json!({"web": {"namespace": "default", "spec": spec}});
    let refusal = release.try_upgrade(&values);
    let words = r#"no matches for kind "ProportionalResizer""#;
    assert!(!refusal.success && refusal.stderr.contains(words), "{refusal:?}");

    apply_crds_as_documented(&cluster);
    release.upgrade(&values);
    resizers::await_memory(&cluster, &web, "60Mi");
    cluster.await_rollout(&web);
    assert_eq!(cluster.revisions(&web), 2);
    cluster.patch_spec(&scaler, json!({"pin": {"replicas": 4}}));
    cluster.await_status(&scaler, json!({"currentReplicas": 4, "availableReplicas": 4}));
}

#[test]
fn an_older_second_release_is_refused_unless_it_skips_the_crds() {
    let Some(chart) = Chart::or_skip() else { return };
    let cluster = Cluster::start();
    chart.install(&cluster, "kube-system", &json!({"watchNamespaces": ["default"]}));
    let schema = "/spec/versions/0/schema/openAPIV3Schema";
    let schema_before = cluster.get(SCALER_CRD).pointer(schema).cloned();

    let with_title = |title: &str, manager: &str| {
        let patch = json!([{"op": "replace", "path": format!("{schema}/title"), "value": title}]);
        let dry_run = format!("{SCALER_CRD}?dryRun=All&fieldManager={manager}");
        cluster.try_request("PATCH", &dry_run, &patch).unwrap().code
    };
    eventually_eq("the answer to fewer fields", || with_title("99 fields", "helm"), 422);
    assert_eq!(with_title("99 fields", "argocd-controller"), 200);
    assert_eq!(with_title("1000 fields", "helm"), 200);

    let refusal = chart.released().try_install_another(&cluster, "careless", &[]);
    assert!(!refusal.success && refusal.stderr.contains("Pass --skip-crds"), "{refusal:?}");
    for (chart, name, flags) in
        [(&chart.released(), "careful", &["--skip-crds"][..]), (&chart, "same", &[])]
    {
        let output = chart.try_install_another(&cluster, name, flags);
        assert!(output.success, "{output:?}");
    }
    assert_eq!(cluster.get(SCALER_CRD).pointer(schema), schema_before.as_ref());
}

#[test]
fn the_crd_step_in_the_charts_notes_applies_both_crds_with_any_helm() {
    let (Some(helm3), Some(helm4)) = (Tool::Helm3.or_skip(), Tool::Helm.or_skip()) else { return };
    let cluster = Cluster::start();
    let notes = read_source("config/chart/templates/NOTES.txt");
    let step = notes.lines().find(|line| line.contains("helm show crds")).unwrap();
    let step = step.replace("CHART --version {{ .Chart.Version }}", "config/chart");
    // Some releases of Helm 4 first print what they pulled.
    for (helm, preface) in
        [(&helm3, ":"), (&helm4, ":"), (&helm4, "echo 'Pulled: a'; echo 'Digest: b'")]
    {
        let script = format!(
            r#"helm() {{ {preface}; "$HELM" "$@"; }}; kubectl() {{ "$KUBECTL" "$@"; }}; {step}"#
        );
        let mut shell = cluster.command("sh");
        shell.env("HELM", helm).env("KUBECTL", cluster.programs().join("kubectl"));
        let applied = succeed(shell.current_dir(source("")), &script);
        assert_eq!(applied.matches("serverside-applied").count(), 2, "{helm:?}: {applied}");
    }
}

/// The scaler is served, nothing more is written, and no alert has a cause.
#[track_caller]
fn assert_quiet(release: &Release<'_>, operator: &Operator, scaler: &Scaler, replicas: u32) {
    let cluster = release.cluster;
    let status = cluster.await_status(scaler, json!({"currentReplicas": replicas}));
    assert_eq!(status["availableReplicas"], json!(null), "the old CRD should prune it");
    cluster.await_condition(scaler, "Ready", "Reconciled");

    let writes = || {
        let ours = cluster.audit_log_where(|request| request.user == release.user());
        ours.iter().filter(|request| request.is_write() && request.resource != "leases").count()
    };
    let is_still = || {
        let before = writes();
        thread::sleep(A_WHILE / 2);
        writes() == before
    };
    eventually_eq("whether the writes have ended", is_still, true);
    let observe = || {
        let metrics = operator.metrics();
        let failing = metrics.lines().filter(|line| {
            line.starts_with("proportional_scaler_watch_healthy") && !line.ends_with(" 1")
        });
        (writes(), operator.get("/readyz").code, failing.map(String::from).collect::<Vec<_>>())
    };
    let quiet = (writes(), 200, vec![]);
    throughout_eq(A_WHILE, "the writes, /readyz and the failing watches", observe, quiet);

    let events = cluster.list(
        "/api/v1/events?fieldSelector=type%3DWarning,involvedObject.kind%3DProportionalScaler",
    );
    assert_eq!(events.iter().map(|event| text(&event["message"])).collect::<Vec<_>>(), [""; 0]);
}
