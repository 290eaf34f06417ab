//! Ways in which a resize could cost a workload its pods, beside the real controller manager and scheduler.

mod people;
mod rollouts;
mod sizes;

use std::{thread, time::Duration};

use testbed::Cluster;

use crate::{
    BINARY,
    workload::{PODS, alone},
};

/// Long enough for the operator to do what it should not.
const A_WHILE: Duration = Duration::from_secs(2);

#[test]
fn no_resize_costs_a_workload_its_pods() {
    let Some(builder) = Cluster::with_pods_or_skip() else { return };
    let cluster = &builder.admission_policies().start();
    cluster.install_crd(BINARY);
    cluster.resize(PODS);
    let _operator = cluster.operator(BINARY).args(&["--timings=pods-grace=3s,stall=15s"]).start();
    thread::scope(|scope| {
        for story in sizes::STORIES.iter().chain(rollouts::STORIES).chain(people::STORIES) {
            scope.spawn(move || story(cluster));
        }
    });
}
