//! Resizes that go well, in place or by the rollout that they need.

use serde_json::json;
use testbed::{Cluster, Kind};

use super::{IN_PLACE, await_running_with, await_size_at_birth, lives};
use crate::{
    resizer::Resizer,
    workload::{PODS, alone, await_pods_with, kubectl, requesting, run, with_resources},
    yaml,
};

pub(super) const STORIES: &[fn(&Cluster)] = &[
    |cluster| pods_and_their_sidecars_grow_and_shrink_with_no_restart(cluster, Kind::Deployment),
    |cluster| pods_and_their_sidecars_grow_and_shrink_with_no_restart(cluster, Kind::StatefulSet),
    |cluster| pods_and_their_sidecars_grow_and_shrink_with_no_restart(cluster, Kind::DaemonSet),
    a_request_that_follows_its_limit_moves_with_it,
    growth_that_a_running_pod_cannot_take_is_a_rollout_and_such_a_shrink_is_not,
    the_size_outlasts_a_deploy_a_suspension_and_a_change_of_mode,
];

fn pods_and_their_sidecars_grow_and_shrink_with_no_restart(cluster: &Cluster, kind: Kind) {
    let workload = run(
        cluster,
        alone(cluster, kind, &format!("{kind:?}").to_lowercase()),
        |spec| {
            requesting("50Mi")(spec);
            spec["template"]["spec"]["initContainers"] = yaml(
                "[{name: proxy, image: pause, restartPolicy: Always, resources: {requests: {cpu: 5m}}}]",
            );
        },
    );
    let before = lives(cluster, &workload);
    let fields = format!(
        "{IN_PLACE}\nshrinkAfterSeconds: 1\ncontainers:
        - {{name: main, requests: {{memory: {{base: 100Mi, step: 10Mi, nodesPerStep: 1}}}}}}
        - {{name: proxy, requests: {{cpu: {{step: 10m, nodesPerStep: 1}}}}}}"
    );
    let resizer = Resizer::create(cluster, &workload, 5, &fields);
    // Nodes go one by one, so the band must be left only with the last of them.
    for (nodes, memory, cpu) in [(5, "200Mi", "100m"), (2, "140Mi", "40m")] {
        resizer.set_nodes(nodes);
        await_running_with(cluster, &workload, "main", &format!("requests: {{memory: {memory}}}"));
        await_running_with(cluster, &workload, "proxy", &format!("requests: {{cpu: {cpu}}}"));
        await_size_at_birth(cluster, &workload, memory);
        resizer.await_status(json!({"memory": memory, "pods": {"total": PODS, "resized": PODS}}));
    }
    resizer.await_event(
        "Normal",
        "Resized",
        "to 200Mi, proxy cpu from 5m to 100m), with no restart",
    );
    assert_eq!((lives(cluster, &workload), resizer.memory()), (before, json!("50Mi")));
}

fn a_request_that_follows_its_limit_moves_with_it(cluster: &Cluster) {
    let guaranteed = with_resources("limits: {cpu: 10m, memory: 50Mi}");
    let workload = run(cluster, alone(cluster, Kind::Deployment, "guaranteed"), guaranteed);
    let before = lives(cluster, &workload);
    let fields =
        format!("{IN_PLACE}\ncontainers: [{{name: main, limits: {{memory: {{base: 80Mi}}}}}}]");
    Resizer::create(cluster, &workload, 0, &fields);
    let size = "{requests: {cpu: 10m, memory: 80Mi}, limits: {cpu: 10m, memory: 80Mi}}";
    await_running_with(cluster, &workload, "main", size);
    await_size_at_birth(cluster, &workload, "80Mi");
    assert_eq!(lives(cluster, &workload), before);
}

fn growth_that_a_running_pod_cannot_take_is_a_rollout_and_such_a_shrink_is_not(cluster: &Cluster) {
    let reads_it = "env: [{name: M, valueFrom: {resourceFieldRef: {resource: requests.memory}}}]";
    let restarts = "resizePolicy: [{resourceName: memory, restartPolicy: RestartContainer}]";
    for (name, container) in
        [("read", reads_it), ("restarting", restarts), ("best-effort", "resources: null")]
    {
        let workload = run(cluster, alone(cluster, Kind::Deployment, name), |spec| {
            requesting("50Mi")(spec);
            json_patch::merge(&mut spec["template"]["spec"]["containers"][0], &yaml(container));
        });
        let resizer = Resizer::create(cluster, &workload, 5, IN_PLACE);
        let cause =
            if name == "best-effort" { "the pods' QoS class" } else { "the memory is read" };
        resizer.await_event(
            "Normal",
            "Resized",
            &format!("200Mi), which restarts its pods: {cause}"),
        );
        await_pods_with(cluster, &workload, PODS, "200Mi");
        if name == "read" {
            // With no headroom, the result does not depend on which counts are seen on the way.
            resizer.edit("{headroom: 0, shrinkAfterSeconds: 0}");
            resizer.set_nodes(1);
            await_size_at_birth(cluster, &workload, "110Mi");
            resizer.await_explanation("Only a replacement can give this size to pod read-");
            // The pods still have more than this.
            resizer.set_nodes(3);
            await_size_at_birth(cluster, &workload, "130Mi");
            await_pods_with(cluster, &workload, PODS, "200Mi");
        }
        assert_eq!(cluster.revisions(&workload), 2);
    }
}

fn the_size_outlasts_a_deploy_a_suspension_and_a_change_of_mode(cluster: &Cluster) {
    let workload = run(cluster, alone(cluster, Kind::Deployment, "deployed"), requesting("50Mi"));
    let resizer = Resizer::create(cluster, &workload, 1, IN_PLACE);
    await_size_at_birth(cluster, &workload, "120Mi");

    // Someone else's rollout, with a resize in the middle of it.
    kubectl(cluster, &workload, "set image WORKLOAD main=newer");
    resizer.set_nodes(3);
    cluster.await_rollout(&workload);
    await_running_with(cluster, &workload, "main", "requests: {memory: 160Mi}");

    resizer.edit("suspend: true");
    resizer.await_explanation("New pods still get memory 160Mi in place of the template's");
    await_size_at_birth(cluster, &workload, "160Mi");
    resizer.edit("{suspend: false, updateMode: Rollout}");
    resizer.await_memory("160Mi");
    resizer.await_status(json!({"newPods": null}));

    resizer.edit(IN_PLACE);
    kubectl(cluster, &workload, "set resources WORKLOAD --requests=memory=900Mi");
    resizer.await_status(json!({"memory": "900Mi"}));
    await_running_with(cluster, &workload, "main", "requests: {memory: 900Mi}");
}
