//! Deploys beside the operator and real pods, with the guard and without it.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use testbed::{Cluster, Scaler, Signal, Workload, eventually_eq};

use crate::chart::{Chart, NAME, apply_crds_as_documented};
use crate::deployers::{Deployer, manifest};
use crate::{items, objects, read_source, resizers, text};

const NODES: u32 = 4;
/// What the resizers give for those.
const MEMORY: &str = "40Mi";
const SMALL: Option<(u32, &str)> = Some((2, "10Mi"));
const LARGE: Option<(u32, &str)> = Some((6, "100Mi"));

#[test]
fn after_an_upgrade_no_deploy_touches_a_pod() {
    let (Some(chart), Some([helm3, helm4]), Some(builder)) =
        (Chart::or_skip(), Deployer::helms_or_skip(), Cluster::with_pods_or_skip())
    else {
        return;
    };
    let cluster = builder.admission_policies().start();
    cluster.resize(NODES as usize);
    apply_crds_as_documented(&cluster);

    // Who installs each workload, and who deploys it afterwards.
    let (on_client, on_server) = (Deployer::Kubectl(&[]), Deployer::Kubectl(&["--server-side"]));
    let deploys = [
        ("helm3", &helm3, &helm3),
        ("helm4", &helm4, &helm4),
        ("helm3-then-4", &helm3, &helm4),
        ("on-client", &on_client, &on_client),
        ("on-server", &on_server, &on_server),
    ]
    .map(|(name, installer, deployer)| {
        let workload = Workload::deployment("default", name);
        installer.deploy(&cluster, &manifest(&workload, SMALL));
        (workload, deployer)
    });
    let generous = Workload::deployment("default", "generous");
    helm4.deploy(&cluster, &manifest(&generous, LARGE));
    let workloads: Vec<_> =
        deploys.iter().map(|(workload, _)| workload).chain([&generous]).collect();

    // With no policies the operator owns what it writes, as every release before the guard did.
    let mut values = sizing(&workloads);
    values["admissionPolicies"] = json!({"enabled": false});
    let release = chart.install(&cluster, "kube-system", &values);
    let operator = release.start_operator(&[]);
    workloads.iter().for_each(|workload| await_sized(&cluster, workload));
    let refusal = helm4.try_deploy(&cluster, &manifest(&generous, LARGE), &[]);
    assert!(!refusal.success && refusal.stderr.contains("conflict"), "{refusal:?}");
    let pods_before: Vec<_> =
        deploys.iter().map(|(workload, _)| pods(&cluster, workload)).collect();

    operator.signal(Signal::TERM);
    assert!(operator.await_exit().success());
    release.upgrade(&sizing(&workloads));
    let operator = release.start_operator(&[]);
    workloads.iter().for_each(|workload| cluster.await_released(workload));
    let table = cluster.kubectl(&["get", "pscaler,presizer", "--output=wide"]);
    assert_eq!(table.matches(" GUARDED ").count(), 2, "{table}");

    for ((workload, deployer), before) in deploys.iter().zip(pods_before) {
        let deploy = |size| {
            deployer.deploy(&cluster, &manifest(workload, size));
            assert_eq!(size_of(&cluster, workload), (NODES, json!(MEMORY)), "{workload:?}");
        };
        deploy(SMALL);
        deploy(None);
        deployer.roll_back(&cluster, workload);
        assert_eq!(pods(&cluster, workload), before, "{workload:?}");
    }
    let (applied, _) = &deploys[4];
    let diff = ["diff", "--server-side", "--force-conflicts", "-f", "-"];
    let diff = cluster.try_kubectl(&diff, &manifest(applied, SMALL).to_string());
    assert!(diff.success, "{diff:?}");

    assert_a_raise_passes_once(&cluster, &helm4, &generous);
    let restores = operator.metrics();
    let restored = restores.lines().filter(|line| line.starts_with("proportional_scaler_"));
    let restored = restored.filter(|line| line.contains("restores_total") && !line.ends_with(" 0"));
    assert_eq!(restored.collect::<Vec<_>>(), [""; 0]);

    // The operator's next write takes the count from Helm, and keeps nothing that could conflict.
    let (installed, _) = &deploys[1];
    cluster.patch_spec(&Scaler::new("default", &installed.name), json!({"pin": {"replicas": 5}}));
    cluster.await_replicas(installed, 5);
    drop(operator);
    release.uninstall();
    let count_after_a_deploy = || {
        helm4.deploy(&cluster, &manifest(installed, SMALL));
        cluster.replicas(installed)
    };
    eventually_eq("the count once the operator is uninstalled", count_after_a_deploy, 2);
}

#[test]
fn without_the_guard_the_manuals_flag_takes_the_count_out_of_a_helm_3_release() {
    let (Some(chart), Some([helm3, helm4])) = (Chart::or_skip(), Deployer::helms_or_skip()) else {
        return;
    };
    let cluster = Cluster::start();
    cluster.resize(NODES as usize);
    let [careful, careless] =
        ["careful", "careless"].map(|name| Workload::deployment("default", name));
    let release = chart.install(&cluster, "kube-system", &sizing(&[&careful, &careless]));
    let operator = release.start_operator(&[]);
    for workload in [&careful, &careless] {
        helm3.deploy(&cluster, &manifest(workload, SMALL));
        cluster.await_replicas(workload, NODES);
        resizers::await_memory(&cluster, workload, MEMORY);
    }
    drop(operator);

    let upgrade = helm4.try_deploy(&cluster, &manifest(&careful, None), &["--server-side=true"]);
    assert!(upgrade.success, "{upgrade:?}");
    assert_eq!(size_of(&cluster, &careful), (NODES, json!(MEMORY)));
    helm4.deploy(&cluster, &manifest(&careless, None));
    assert_eq!(size_of(&cluster, &careless), (1, json!(null)));
}

#[test]
fn each_release_guards_only_the_namespaces_that_it_serves() {
    let Some(chart) = Chart::or_skip() else { return };
    let cluster = Cluster::builder().admission_policies().start();
    apply_crds_as_documented(&cluster);
    let [shop, blog, unserved] = ["shop", "blog", "unserved"].map(|namespace| {
        cluster.create_namespace(namespace);
        let web = cluster.create_deployment(namespace, "web", 4);
        let spec = json!({"scaleTargetRef": web.reference(), "linear": {"nodesPerReplica": 1}});
        let scaler = cluster.create_scaler(namespace, "web", spec);
        let guard = json!({"uid": cluster.get(&web.path())["metadata"]["uid"], "floor": 4});
        cluster.patch(
            &format!("{}/status", scaler.path()),
            &json!({"status": {"guarded": true, "guard": guard}}),
        );
        web
    });
    let counts_after_a_cut = || {
        [&shop, &blog, &unserved].map(|web| {
            let dry_run = format!("{}?dryRun=All", web.path());
            cluster.patch(&dry_run, &json!({"spec": {"replicas": 1}}))["spec"]["replicas"].take()
        })
    };
    for (name, expected) in [("shop", [4, 1, 1]), ("blog", [4, 4, 1])] {
        let output = chart.try_install_another(&cluster, name, &[]);
        assert!(output.success, "{output:?}");
        eventually_eq("the counts after a cut", counts_after_a_cut, expected);
    }
}

#[test]
fn the_policies_are_rendered_in_the_version_that_the_cluster_serves() {
    let Some(chart) = Chart::or_skip() else { return };
    let served = |version, kind| {
        format!("--api-versions=admissionregistration.k8s.io/{version}/{kind}AdmissionPolicy")
    };
    let (beta, stable) = (served("v1beta1", "Mutating"), served("v1", "Mutating"));
    let validating = served("v1", "Validating");
    for (enabled, apis, guard, older_crds) in [
        (json!("auto"), vec![], None, None),
        (json!("auto"), vec![&validating], None, Some("v1")),
        (json!("auto"), vec![&validating, &beta], Some("v1beta1"), Some("v1")),
        (json!("auto"), vec![&validating, &beta, &stable], Some("v1"), Some("v1")),
        (json!(null), vec![&stable], Some("v1"), None),
        (json!(true), vec![], Some("v1beta1"), Some("v1")),
        (json!(false), vec![&validating, &stable], None, None),
    ] {
        let args: Vec<_> =
            ["template"].into_iter().chain(apis.iter().map(|api| api.as_str())).collect();
        let output = chart.offline(&args, &json!({"admissionPolicies": {"enabled": enabled}}));
        assert!(output.success, "{output:?}");
        let rendered = objects(&output.stdout);
        let version = |kind| {
            let policy = rendered.iter().find(|object| object["kind"] == kind)?;
            text(&policy["apiVersion"]).strip_prefix("admissionregistration.k8s.io/")
        };
        let found = (version("MutatingAdmissionPolicy"), version("ValidatingAdmissionPolicy"));
        assert_eq!(found, (guard, older_crds), "{enabled} with {apis:?}");
        assert_eq!(output.stdout.contains("- --admission-policies"), guard.is_some());
    }
}

#[test]
fn the_kustomize_component_adds_the_charts_policies_and_its_flag() {
    let Some(chart) = Chart::or_skip() else { return };
    let is_policy = |object: &Value| text(&object["kind"]).contains("AdmissionPolicy");
    let sorted = |objects: &[Value]| -> BTreeSet<_> {
        objects.iter().filter(|object| is_policy(object)).map(Value::to_string).collect()
    };
    let stable = "--api-versions=admissionregistration.k8s.io/v1/MutatingAdmissionPolicy";
    let values = json!({"admissionPolicies": {"enabled": true}});
    let rendered = objects(&chart.offline(&["template", NAME, stable], &values).stdout);
    let plain = objects(&read_source("config/guard/policies.yaml"));
    assert!(sorted(&plain) == sorted(&rendered), "config/guard is stale: run `make manifests`");

    let cluster = Cluster::builder().admission_policies().start();
    let overlay = cluster.dir().join("overlay");
    std::fs::create_dir(&overlay).unwrap();
    std::os::unix::fs::symlink(crate::source("config"), cluster.dir().join("config")).unwrap();
    let kustomization = json!({"namespace": "default", "resources": ["../config/default"], "components": ["../config/guard-v1beta1"]});
    std::fs::write(overlay.join("kustomization.yaml"), kustomization.to_string()).unwrap();
    cluster.kubectl(&["apply", "--kustomize", overlay.to_str().unwrap()]);
    let pod = cluster.get(&Workload::deployment("default", NAME).path())["spec"]["template"].take();
    assert!(items(&pod["spec"]["containers"][0]["args"]).any(|arg| arg == "--admission-policies"));
    let bindings =
        cluster.list("/apis/admissionregistration.k8s.io/v1beta1/mutatingadmissionpolicybindings");
    assert_eq!(bindings.len(), 4);
    // With a namespace, a binding would look for every workload's scaler there.
    assert!(bindings.iter().all(|binding| binding["spec"]["paramRef"]["namespace"].is_null()));
}

fn assert_a_raise_passes_once(cluster: &Cluster, helm: &Deployer, workload: &Workload) {
    let deploy = || {
        let generation = || cluster.get(&workload.path())["metadata"]["generation"].take();
        let before = generation();
        helm.deploy(cluster, &manifest(workload, LARGE));
        generation() != before
    };
    assert!(deploy(), "the first raise should pass");
    await_sized(cluster, workload);
    let scaler = Scaler::new("default", &workload.name).path();
    let resizer = scaler.replace("proportionalscalers", "proportionalresizers");
    let declared = || {
        let [count, values] =
            [&scaler, &resizer].map(|path| cluster.get(path)["status"]["guard"].take());
        json!([count["declared"], values["values"][0]["declared"]])
    };
    eventually_eq("what was declared", declared, json!([6, "100Mi"]));

    let before = pods(cluster, workload);
    assert!(!deploy(), "the same raise should change nothing");
    assert_eq!(pods(cluster, workload), before);
}

/// Values with a scaler and a resizer for each workload, which do not wait long to lower anything.
fn sizing(workloads: &[&Workload]) -> Value {
    let mut values = json!({});
    for workload in workloads {
        let scaler = json!({
            "scaleTargetRef": workload.reference(),
            "linear": {"nodesPerReplica": 1},
            "behavior": {"scaleDown": {"stabilizationWindowSeconds": 0}},
        });
        let mut resizer = resizers::spec(workload, json!(null));
        resizer["shrinkAfterSeconds"] = json!(1);
        for (kind, spec) in [("scalers", scaler), ("resizers", resizer)] {
            values[kind][&workload.name] = json!({"namespace": "default", "spec": spec});
        }
    }
    values
}

fn size_of(cluster: &Cluster, workload: &Workload) -> (u32, Value) {
    (cluster.replicas(workload), resizers::memory(cluster, workload))
}

fn await_sized(cluster: &Cluster, workload: &Workload) {
    eventually_eq(&workload.name, || size_of(cluster, workload), (NODES, json!(MEMORY)));
    cluster.await_rollout(workload);
    cluster.await_pods(workload, NODES as usize);
}

/// The spec as well, since a pod is deleted only a moment after the change that dooms it.
fn pods(cluster: &Cluster, workload: &Workload) -> (Vec<String>, Value) {
    let names = cluster.pods(workload).iter().map(|pod| format!("{pod:?}")).collect();
    (names, cluster.get(&workload.path())["spec"].take())
}
