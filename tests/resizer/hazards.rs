//! Ways in which a resize could cost a workload its pods, beside the real controller manager and scheduler.

mod people;
mod rollouts;
mod sizes;

use std::{thread, time::Duration};

use testbed::{Cluster, Kind, Workload};

use crate::{BINARY, workload::PODS};

/// Long enough for the operator to do what it should not.
const A_WHILE: Duration = Duration::from_secs(2);

#[test]
fn no_resize_costs_a_workload_its_pods() {
    let Some(builder) = Cluster::with_pods_or_skip() else { return };
    let cluster = &builder
        .api_server_flag("--feature-gates=MutatingAdmissionPolicy=true")
        .api_server_flag("--runtime-config=admissionregistration.k8s.io/v1beta1=true")
        .start();
    cluster.install_crd(BINARY);
    cluster.resize(PODS);
    let _operator = cluster.operator(BINARY).args(&["--timings=pods-grace=3s,stall=15s"]).start();
    thread::scope(|scope| {
        for story in sizes::STORIES.iter().chain(rollouts::STORIES).chain(people::STORIES) {
            scope.spawn(move || story(cluster));
        }
    });
}

/// A workload in a namespace of the same name, which it has to itself.
fn alone(cluster: &Cluster, kind: Kind, name: &str) -> Workload {
    cluster.create_namespace(name);
    Workload::new(kind, name, name)
}
