//! What people do to a resized workload, in an incident or otherwise.

use jiff::{SignedDuration, Timestamp};
use testbed::{Cluster, Kind, throughout_eq};

use super::{A_WHILE, alone};
use crate::{
    resizer::Resizer,
    workload::{PODS, await_pods_with, kubectl, requesting, run},
};

pub(super) const STORIES: &[fn(&Cluster)] =
    &[a_replaced_target_is_sized_each_time, a_raise_by_hand_stops_at_max_and_a_pin_does_not];

fn a_replaced_target_is_sized_each_time(cluster: &Cluster) {
    let workload = run(cluster, alone(cluster, Kind::Deployment, "replaced"), |_| {});
    let resizer = Resizer::create(cluster, &workload, 1, "{}");
    for _ in 0..4 {
        resizer.await_memory("120Mi");
        cluster.delete(&workload.path());
        cluster.create_workload(&workload, PODS as u32);
    }
    await_pods_with(cluster, &workload, PODS, "120Mi");
    resizer.await_condition("Ready", "Reconciled", "");
}

fn a_raise_by_hand_stops_at_max_and_a_pin_does_not(cluster: &Cluster) {
    let workload = run(cluster, alone(cluster, Kind::Deployment, "incident"), requesting("500Mi"));
    let capped = "containers: [{name: main, requests: {memory: {base: 500Mi, max: 1Gi}}}]";
    let resizer = Resizer::create(cluster, &workload, 0, capped);
    kubectl(cluster, &workload, "set resources WORKLOAD --requests=memory=2Gi");
    await_pods_with(cluster, &workload, PODS, "1Gi");

    resizer.edit("pin: {containers: {main: {requests: {memory: 2Gi}}}}");
    resizer.await_event("Normal", "Pinned", "at memory 2Gi until spec.pin is removed");
    resizer.await_memory("2Gi");
    kubectl(cluster, &workload, "set resources WORKLOAD --requests=memory=500Mi");
    await_pods_with(cluster, &workload, PODS, "2Gi");
    resizer.await_condition("ScalingLimited", "Pinned", "memory: 500Mi; pinned at 2Gi");
    assert!(kubectl(cluster, &workload, "get presizer").contains(" Pinned "));

    resizer.edit(&format!("pin: {{until: '{}'}}", Timestamp::now() + SignedDuration::from_secs(2)));
    resizer.await_event("Normal", "PinExpired", "");
    resizer.await_explanation("(shrinkAfterSeconds 86400)");
    throughout_eq(A_WHILE, "the memory", || resizer.memory(), "2Gi");

    resizer.edit("pin: {until: null}");
    resizer.await_condition("ScalingLimited", "Pinned", "");
    resizer.edit("{pin: null, shrinkAfterSeconds: 0}");
    resizer.await_event("Normal", "Unpinned", "");
    await_pods_with(cluster, &workload, PODS, "500Mi");
}
