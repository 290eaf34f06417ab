//! Sizes that Kubernetes would refuse, that fit no node, or that admission changes.

use serde_json::{Value, json};
use testbed::{Cluster, Kind, Workload, eventually_eq, throughout_eq};

use super::{A_WHILE, alone};
use crate::{
    resizer::Resizer,
    workload::{PODS, await_pods_with, kubectl, requesting, run, with_resources},
    yaml,
};

pub(super) const STORIES: &[fn(&Cluster)] = &[
    a_limit_ranges_default_limit_caps_the_request,
    a_limit_ranges_ratio_caps_the_limit,
    a_pod_level_limit_caps_the_request,
    a_typo_that_fits_no_node_is_not_written,
    a_request_that_is_only_a_limit_waits_for_the_shrink_timer,
    admissions_amount_is_announced_and_accepted,
];

/// With this strategy, a size that is refused leaves no pod at all.
fn recreating(cluster: &Cluster, workload: Workload, edit: impl FnOnce(&mut Value)) -> Workload {
    run(cluster, workload, |spec| {
        spec["strategy"] = yaml("type: Recreate");
        edit(spec);
    })
}

fn create_limit_range(cluster: &Cluster, workload: &Workload, limits: &str) {
    let range = json!({"metadata": {"name": "team"}, "spec": {"limits": [yaml(limits)]}});
    cluster.create(&format!("/api/v1/namespaces/{}/limitranges", workload.namespace), &range);
}

fn a_limit_ranges_default_limit_caps_the_request(cluster: &Cluster) {
    let workload = alone(cluster, Kind::Deployment, "defaulted");
    create_limit_range(cluster, &workload, "{type: Container, default: {memory: 115Mi}}");
    let workload = recreating(cluster, workload, requesting("50Mi"));
    let resizer = Resizer::create(cluster, &workload, 1, "{}");
    resizer.await_condition("ScalingLimited", "Maximum", "the default limit of LimitRange team");
    await_pods_with(cluster, &workload, PODS, "115Mi");

    kubectl(cluster, &workload, "delete limitrange team");
    resizer.set_nodes(2);
    await_pods_with(cluster, &workload, PODS, "140Mi");
}

fn a_limit_ranges_ratio_caps_the_limit(cluster: &Cluster) {
    let workload = alone(cluster, Kind::Deployment, "ratio");
    create_limit_range(cluster, &workload, "{type: Container, maxLimitRequestRatio: {memory: 2}}");
    let resources = with_resources("{requests: {memory: 100Mi}, limits: {memory: 100Mi}}");
    let workload = recreating(cluster, workload, resources);
    let limit = "containers: [{name: main, limits: {memory: {base: 1Gi}}}]";
    let resizer = Resizer::create(cluster, &workload, 0, limit);
    resizer.await_condition("ScalingLimited", "Maximum", "maxLimitRequestRatio of LimitRange team");
    assert_eq!(resizer.pod_spec()["containers"][0]["resources"]["limits"]["memory"], "200Mi");
    cluster.await_rollout(&workload);
}

fn a_pod_level_limit_caps_the_request(cluster: &Cluster) {
    let workload = recreating(cluster, alone(cluster, Kind::Deployment, "budget"), |spec| {
        spec["template"]["spec"] = yaml(
            "resources: {limits: {memory: 128Mi}}
containers:
- {name: main, image: pause, resources: {requests: {memory: 50Mi}}}
- {name: proxy, image: pause, resources: {requests: {memory: 28Mi}}}",
        );
    });
    let resizer = Resizer::create(cluster, &workload, 1, "{}");
    resizer.await_condition("ScalingLimited", "Maximum", "the pod's resources.limits.memory");
    await_pods_with(cluster, &workload, PODS, "100Mi");
}

fn a_typo_that_fits_no_node_is_not_written(cluster: &Cluster) {
    let workload =
        recreating(cluster, alone(cluster, Kind::Deployment, "typo"), requesting("40Mi"));
    let sized = |step| {
        let memory = format!("{{base: 35Mi, step: {step}, nodesPerStep: 0.25}}");
        format!("containers: [{{name: main, requests: {{memory: {memory}}}}}]")
    };
    let resizer = Resizer::create(cluster, &workload, 1, &sized("4Gi"));
    resizer.await_condition("Ready", "ResizeBlocked", "would pass 80% of the largest node");
    assert_eq!(cluster.revisions(&workload), 1);

    resizer.edit(&sized("4Mi"));
    await_pods_with(cluster, &workload, PODS, "67Mi");
    resizer.await_condition("Ready", "Reconciled", "");
}

fn a_request_that_is_only_a_limit_waits_for_the_shrink_timer(cluster: &Cluster) {
    let workload = alone(cluster, Kind::Deployment, "limited");
    let workload = run(cluster, workload, with_resources("limits: {memory: 2Gi}"));
    let resizer = Resizer::create(cluster, &workload, 0, "{}");
    resizer.await_condition("Ready", "NoNodesCounted", "");
    resizer.set_nodes(1);
    let status = resizer.await_explanation("(shrinkAfterSeconds 86400)");
    assert_eq!((&status["memory"], cluster.revisions(&workload)), (&json!("2Gi"), 1));

    resizer.edit("shrinkAfterSeconds: 0");
    await_pods_with(cluster, &workload, PODS, "120Mi");
}

/// It turns any request but 50Mi into 512Mi, and stamps the template when it does.
const ROUNDING: &str = r#"
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata: {name: rounding}
spec:
  matchConstraints:
    resourceRules:
    - {apiGroups: [apps], apiVersions: [v1], operations: [UPDATE], resources: [deployments], resourceNames: [rounded]}
  matchConditions:
  - name: odd
    expression: "!(object.spec.template.spec.containers[0].resources.requests.memory in ['50Mi', '512Mi'])"
  reinvocationPolicy: Never
  mutations:
  - patchType: JSONPatch
    jsonPatch:
      expression: >-
        [JSONPatch{op: "add", path: "/spec/template/spec/containers/0/resources/requests/memory", value: "512Mi"},
         JSONPatch{op: "add", path: "/spec/template/metadata/labels/stamp", value: oldObject.metadata.resourceVersion}]
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata: {name: rounding}
spec: {policyName: rounding}
"#;

fn admissions_amount_is_announced_and_accepted(cluster: &Cluster) {
    cluster.apply(ROUNDING);
    let workload = run(cluster, alone(cluster, Kind::Deployment, "rounded"), requesting("50Mi"));
    let probe = "set resources WORKLOAD --requests=memory=1Mi --dry-run=server -o yaml";
    eventually_eq(
        "the policy's effect",
        || kubectl(cluster, &workload, probe).contains("512Mi"),
        true,
    );

    let resizer = Resizer::create(cluster, &workload, 1, "shrinkAfterSeconds: 0");
    resizer.await_event(
        "Normal",
        "Resized",
        "memory from 50Mi to 120Mi; admission set memory 512Mi",
    );
    resizer.await_explanation("Admission set memory to 512Mi");
    await_pods_with(cluster, &workload, PODS, "512Mi");
    throughout_eq(A_WHILE, "the revisions", || cluster.revisions(&workload), 2);

    for _ in 0..3 {
        resizer.await_memory("512Mi");
        kubectl(cluster, &workload, "set resources WORKLOAD --requests=memory=50Mi");
    }
    resizer.await_condition("Ready", "Contested", r#""kubectl-set" keeps overwriting"#);
}
