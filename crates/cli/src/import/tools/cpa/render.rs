//! A scaler's spec as YAML, in the usual order.

use super::{
    params::{Params, Rungs},
    selector::{Expression, Selector},
};
use crate::import::emit::scalar;

const BEHAVIOR: &str = "  behavior:
    scaleDown:
      # 0 scales down at once, as CPA does. To damp a cluster whose size swings, remove this
      # behavior block: the default window is 300 seconds.
      stabilizationWindowSeconds: 0";

/// The lines below the target.
pub(crate) fn spec(params: &Params, selector: Option<&Selector>) -> Vec<String> {
    let nodes = selector.into_iter().flat_map(nodes);
    nodes.chain(formula(params)).chain([BEHAVIOR.into()]).collect()
}

fn nodes(selector: &Selector) -> Vec<String> {
    let mut lines = vec!["  nodes:\n    selector:".to_owned()];
    lines.extend((!selector.labels.is_empty()).then(|| "      matchLabels:".into()));
    for (key, value) in &selector.labels {
        lines.push(format!("        {}: {}", scalar(key), scalar(value)));
    }
    lines.extend((!selector.expressions.is_empty()).then(|| "      matchExpressions:".into()));
    for Expression { key, operator, values } in &selector.expressions {
        lines.push(format!("        - key: {}\n          operator: {operator}", scalar(key)));
        let values: Vec<_> = values.iter().map(|value| scalar(value)).collect();
        lines.extend(
            (!values.is_empty()).then(|| format!("          values: [{}]", values.join(", "))),
        );
    }
    lines.push("    allowEmpty: true".into());
    lines
}

fn formula(params: &Params) -> Vec<String> {
    let field = |key, value: String, is_set: bool| is_set.then(|| format!("    {key}: {value}"));
    let ratio = |key, ratio: f64| field(key, ratio.to_string(), ratio != 0.0);
    let flag = |key, is_set: bool| field(key, is_set.to_string(), is_set);
    let list = |key, rungs: &Rungs| {
        let items = rungs
            .iter()
            .map(|(threshold, replicas)| format!("\n      - [{threshold}, {replicas}]"));
        (!rungs.is_empty()).then(|| format!("    {key}:{}", items.collect::<String>()))
    };
    let mut lines = match params {
        Params::Linear(linear) => vec![
            Some("  linear:".into()),
            ratio("coresPerReplica", linear.cores_per_replica),
            ratio("nodesPerReplica", linear.nodes_per_replica),
            field("min", linear.min.to_string(), linear.min > 1),
            field("max", linear.max.to_string(), linear.max > 0),
            flag("preventSinglePointFailure", linear.prevent_single_point_failure),
        ],
        Params::Ladder(ladder) => vec![
            Some("  ladder:".into()),
            list("coresToReplicas", &ladder.cores_to_replicas),
            list("nodesToReplicas", &ladder.nodes_to_replicas),
        ],
    };
    lines.push(flag("includeUnschedulableNodes", params.includes_unschedulable()));
    lines.into_iter().flatten().collect()
}
