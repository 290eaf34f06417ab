//! A pasted CPA block recommends what CPA does.

use jiff::Timestamp;
use scaling_core::{ClusterSize, Observation};
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Row {
    params: Value,
    nodes_cores_replicas: Vec<(u64, u64, u32)>,
}

#[test]
fn every_count_is_the_one_that_cpa_computed() {
    let mut counts = 0;
    for line in include_str!("../fixtures/cpa-parity.jsonl").lines() {
        let row: Row = serde_json::from_str(line).unwrap();
        let policy = crate::parse(row.params.clone()).unwrap().policy;
        for (nodes, cores, replicas) in row.nodes_cores_replicas {
            let size = ClusterSize::new(nodes, cores);
            let ours = policy.recommend(Observation::without_target(&size), Timestamp::UNIX_EPOCH);
            assert_eq!(ours.replicas(), replicas, "{}: {ours}", row.params);
            counts += 1;
        }
    }
    assert_eq!(counts, 800);
}
