//! The rights that the chart gives for resizing and evicting pods, against what the operator does with them.

use serde_json::{Value, json};
use testbed::{Cluster, Kind, Workload, eventually, eventually_eq};

use crate::chart::{Chart, Release};
use crate::{resizers, text};

#[test]
fn pods_are_resized_only_where_the_chart_says_so_and_only_for_a_named_workload() {
    let Some(chart) = Chart::or_skip() else { return };
    let Some(builder) = Cluster::with_pods_or_skip() else { return };
    let cluster = &builder.admission_policies().audit().start();
    cluster.resize(4);
    let [own, listed, plain, unnamed] =
        [("own", "web"), ("listed", "web"), ("plain", "web"), ("own", "unnamed")]
            .map(|(namespace, name)| Workload::deployment(namespace, name));
    let ordered = Workload::new(Kind::StatefulSet, "ordered", "web");
    for workload in [&own, &listed, &plain, &ordered] {
        cluster.create_namespace(&workload.namespace);
    }
    for workload in [&own, &listed, &plain, &unnamed, &ordered] {
        cluster.create_workload_with(workload, 1, |spec| {
            spec["template"]["spec"]["containers"][0]["resources"] =
                json!({"limits": {"memory": "20Mi"}});
        });
    }
    let values = json!({
        "resizers": {"web": {"namespace": "own", "spec": spec(&own)}},
        "rbac": {"resizeWorkloads": [
            {"namespace": "listed", "name": "web", "inPlace": true},
            {"namespace": "plain", "name": "web"},
            {"namespace": "ordered", "name": "web", "kind": "StatefulSet"},
        ]},
    });
    let release = chart.install(cluster, "kube-system", &values);
    let _operator = release.start_operator(&[]);
    let [_, without_resize, without_patch] =
        [&listed, &plain, &unnamed].map(|it| resizers::create(cluster, it, spec(it)));

    for (workload, in_template) in [(&own, "20Mi"), (&listed, "20Mi"), (&plain, "40Mi")] {
        await_limit(cluster, workload, "40Mi");
        assert_eq!(limit(&cluster.get(&workload.path())["spec"]["template"]), in_template);
    }
    await_explanation(cluster, &without_resize, "may not patch pods/resize");
    await_explanation(cluster, &without_patch, "name: unnamed, inPlace: true}");
    assert_eq!(cluster.get(&without_patch)["status"]["newPods"], json!(null));
    await_limit(cluster, &unnamed, "20Mi");
    cluster.patch(&without_patch, &json!({"spec": {"suspend": true}}));
    await_explanation(
        cluster,
        &without_patch,
        "It could not resize, as the operator may not patch",
    );

    cluster.set_memory_use(&own, "main", 50);
    await_limit(cluster, &own, "60Mi");
    for (subresource, verb) in [("resize", "patch"), ("eviction", "create")] {
        let is_used = |it: &testbed::AuditEntry| {
            (&*it.user, &*it.subresource) == (&release.user(), subresource) && it.code < 300
        };
        assert!(cluster.audit_log().iter().any(is_used), "pods/{subresource} is not used");
        let answers = ["own", "listed", "plain"].map(|it| may(&release, verb, subresource, it));
        assert_eq!(answers, [true, true, false], "pods/{subresource}");
    }

    // A StatefulSet's rollout would wait for ever for a pod in a crash loop.
    let mut in_rollouts = spec(&ordered);
    in_rollouts["updateMode"] = "Rollout".into();
    resizers::create(cluster, &ordered, in_rollouts);
    await_limit(cluster, &ordered, "40Mi");
    cluster.set_memory_use(&ordered, "main", 50);
    await_limit(cluster, &ordered, "60Mi");
    assert!(!may(&release, "patch", "resize", "ordered"));
}

fn spec(target: &Workload) -> Value {
    json!({
        "targetRef": {"kind": target.reference()["kind"], "name": target.name},
        "updateMode": "InPlaceOrRollout",
        "containers": [{"name": "main", "limits": {"memory": {"base": "40Mi"}}}],
    })
}

fn limit(pod: &Value) -> Value {
    pod["spec"]["containers"][0]["resources"]["limits"]["memory"].clone()
}

#[track_caller]
fn await_limit(cluster: &Cluster, workload: &Workload, memory: &str) {
    let limits = || -> Vec<_> {
        cluster.pods(workload).iter().map(|pod| (pod.is_ready(), limit(&pod.0))).collect()
    };
    eventually_eq(&format!("the pod of {workload:?}"), limits, [(true, json!(memory))]);
}

#[track_caller]
fn await_explanation(cluster: &Cluster, resizer: &str, words: &str) {
    let explanation = || cluster.get(resizer)["status"]["explanation"].take();
    eventually(words, explanation, |it| it.is_string() && text(it).contains(words));
}

fn may(release: &Release<'_>, verb: &str, subresource: &str, namespace: &str) -> bool {
    let (subresource, user) = (format!("--subresource={subresource}"), release.user());
    let question = ["auth", "can-i", verb, "pods", &subresource, "-n", namespace, "--as", &user];
    release.cluster.try_kubectl(&question, "").stdout.trim() == "yes"
}
