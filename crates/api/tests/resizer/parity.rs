//! Results that the older tools' own code computed: the cluster-proportional-vertical-autoscaler
//! (CPVPA) at commit 3b97ec8, and addon-resizer 1.8 at commit 346353a. CPU is in millicores, and
//! memory in bytes.

use jiff::Timestamp;
use scaling_core::{ClusterSize, Quantity, resize::Workload};
use serde_json::{Value, json};

use crate::parse;

fn rows(tool: &str) -> impl Iterator<Item = Value> {
    let lines = include_str!("../fixtures/resizer-parity.jsonl").lines();
    lines
        .map(|line| serde_json::from_str::<Value>(line).unwrap())
        .filter(move |r| r["tool"] == tool)
}

fn samples(list: &Value) -> Vec<[u64; 3]> {
    serde_json::from_value(list.clone()).unwrap()
}

fn quantity(resource: &str, amount: u64) -> Quantity {
    format!("{amount}{}", if resource == "cpu" { "m" } else { "" }).parse().unwrap()
}

/// *Needed* and *most*, with the default headroom.
fn band(resource: &str, formula: &Value, size: &ClusterSize) -> [Quantity; 2] {
    let spec = parse(json!({ resource: formula }), json!({}));
    let amounts = spec.policy.recommend(size, Workload::none(), Timestamp::UNIX_EPOCH);
    [amounts.needed(), amounts.most()].map(|values| *values.values().next().unwrap())
}

#[test]
fn a_pasted_cpvpa_block_needs_what_cpvpa_would_set() {
    let mut checked = 0;
    for row in rows("cpvpa") {
        let resource = row["resource"].as_str().unwrap();
        for [nodes, cores, theirs] in samples(&row["nodesCoresValue"]) {
            let [needed, _] = band(resource, &row["config"], &ClusterSize::new(nodes, cores));
            assert_eq!(needed, quantity(resource, theirs), "{} on {nodes} nodes", row["config"]);
            checked += 1;
        }
    }
    assert_eq!(checked, 225);
}

#[test]
fn addon_resizer_sets_what_is_needed_if_linear_and_stays_in_the_band_if_exponential() {
    let mut checked = 0;
    for row in rows("addon-resizer") {
        let flags = &row["flags"];
        for [nodes, cpu, memory] in samples(&row["nodesCpuMemory"]) {
            for (resource, extra, theirs) in
                [("cpu", "extraCpu", cpu), ("memory", "extraMemory", memory)]
            {
                let mut formula =
                    json!({ "base": flags[resource], "step": flags[extra], "nodesPerStep": 1 });
                if let Some(smallest) = flags["minClusterSize"].as_u64() {
                    formula["min"] =
                        json!(band(resource, &formula, &ClusterSize::new(smallest, 0))[0]);
                }
                let [needed, most] = band(resource, &formula, &ClusterSize::new(nodes, 0));
                let highest = if flags["estimator"] == "linear" { needed } else { most };
                let theirs = quantity(resource, theirs);
                assert!((needed..=highest).contains(&theirs), "{flags} on {nodes} nodes: {theirs}");
            }
            checked += 1;
        }
    }
    assert_eq!(checked, 148);
}
