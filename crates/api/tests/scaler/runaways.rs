//! Formulas in which the target's own pods call for more of themselves.

use serde_json::Value;

/// The input `a` is given, and `b` counts all pods. The target's pods are labelled `app: dns`.
fn runs_away(input: &str, formula: &str) -> bool {
    let second = if formula.contains(" b: ") { ", {name: b, kind: Pod}" } else { "" };
    let spec = format!("{{inputs: [{{name: a, {input}}}{second}], {formula}}}");
    let spec = crate::parse(serde_saphyr::from_str::<Value>(&spec).unwrap()).unwrap();
    spec.check_own_pods(|key| (key == "app").then_some("dns")).is_err()
}

#[test]
fn only_an_input_that_counts_the_targets_pods_can_run_away() {
    for (input, expected) in [
        ("kind: Pod", true),
        ("kind: Pod, allNamespaces: true, selector: {matchLabels: {app: dns}}", true),
        ("kind: Pod, selector: {matchLabels: {app: web}}", false),
        (
            "kind: Pod, selector: {matchExpressions: [{key: app, operator: NotIn, values: [dns]}]}",
            false,
        ),
        ("kind: Service", false),
    ] {
        assert_eq!(runs_away(input, "linear: {inputsPerReplica: {a: 1}}"), expected, "{input}");
    }
}

#[test]
fn it_takes_a_replica_or_more_for_each_pod() {
    for (formula, expected) in [
        ("linear: {inputsPerReplica: {a: 0.5}, nodesPerReplica: 1, max: 9}", true),
        ("linear: {inputsPerReplica: {a: 1.01}}", false),
        ("linear: {inputsPerReplica: {a: 2, b: 2}}", false),
        ("linear: {inputsPerReplica: {a: 2, b: 2}, combine: Sum}", true),
        ("linear: {inputsPerReplica: {a: 1}, nodesPerReplica: 1, combine: Min}", false),
        ("ladder: {inputsToReplicas: {a: [[0, 2], [2, 4], [4, 8]]}}", true),
        ("ladder: {inputsToReplicas: {a: [[0, 2], [2, 4], [500, 8]]}}", false),
        ("ladder: {inputsToReplicas: {a: [[0, 2]]}}", false),
    ] {
        assert_eq!(runs_away("kind: Pod", formula), expected, "{formula}");
    }
}
