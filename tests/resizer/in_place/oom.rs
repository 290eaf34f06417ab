//! Containers that need more memory than their formula gives.

use serde_json::json;
use testbed::{Cluster, Kind};

use super::await_running_with;
use crate::{
    resizer::Resizer,
    workload::{alone, run, with_resources},
};

pub(super) const STORIES: &[fn(&Cluster)] = &[
    |cluster| {
        a_crash_loop_ends_with_no_help(
            cluster,
            Kind::Deployment,
            "InPlaceOrRollout",
            "hungry-in-place",
        )
    },
    |cluster| a_crash_loop_ends_with_no_help(cluster, Kind::Deployment, "Rollout", "hungry"),
    |cluster| a_crash_loop_ends_with_no_help(cluster, Kind::StatefulSet, "Rollout", "ordered"),
    with_report_the_kills_are_only_reported,
];

const SIZE: &str = "{requests: {memory: 20Mi}, limits: {memory: 40Mi}}";
const FORMULA: &str = "containers: [{name: main, limits: {memory: {base: 40Mi}}}]";

fn a_crash_loop_ends_with_no_help(cluster: &Cluster, kind: Kind, mode: &str, name: &str) {
    let workload = run(cluster, alone(cluster, kind, name), with_resources(SIZE));
    let fields = format!("{FORMULA}\nupdateMode: {mode}\nshrinkAfterSeconds: 0");
    let resizer = Resizer::create(cluster, &workload, 0, &fields);
    resizer.await_condition("Ready", "Reconciled", "");
    cluster.set_memory_use(&workload, "main", 70);
    resizer.await_event("Warning", "OOMKilled", "at a limit of 40Mi: the formula is too low");
    await_running_with(cluster, &workload, "main", &SIZE.replace("40Mi", "90Mi"));
    resizer.await_explanation("40Mi, x 2.25 since an OOM kill, so 90Mi needed");

    resizer.edit(&FORMULA.replace("40Mi", "80Mi"));
    await_running_with(cluster, &workload, "main", &SIZE.replace("40Mi", "80Mi"));
}

fn with_report_the_kills_are_only_reported(cluster: &Cluster) {
    let workload = run(cluster, alone(cluster, Kind::Deployment, "reported"), with_resources(SIZE));
    let resizer = Resizer::create(cluster, &workload, 0, &format!("{FORMULA}\nonOOMKill: Report"));
    resizer.await_condition("Ready", "Reconciled", "");
    cluster.set_memory_use(&workload, "main", 70);
    resizer.await_event("Warning", "OOMKilled", "onOOMKill is Report");
    let status = resizer.await_condition("Ready", "PodsUnavailable", "keeps being OOM-killed");
    assert_eq!(status["current"], json!({"main": {"limits": {"memory": "40Mi"}}}));
}
