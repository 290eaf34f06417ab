//! Which nodes count. Selectors follow Kubernetes' `LabelSelectorAsSelector` and
//! `Requirement.Matches`, and tolerations its `Toleration.ToleratesTaint`.

use jiff::Timestamp;
use proportional_scaler_api::NodeObject;
use scaling_core::{Census, ClusterSize};
use serde_json::{Value, json};

fn node(labels: Value, spec: Value, allocatable: Value) -> Value {
    let ready = json!({ "type": "Ready", "status": "True" });
    let status = json!({ "allocatable": allocatable, "conditions": [ready] });
    json!({ "metadata": { "labels": labels }, "spec": spec, "status": status })
}

/// A node with taints written as for `kubectl taint`.
fn tainted(taints: &[&str]) -> Value {
    let taints = taints.iter().map(|taint| {
        let (pair, effect) = taint.split_once(':').unwrap();
        let (key, value) = pair.split_once('=').map_or((pair, None), |(k, v)| (k, Some(v)));
        json!({ "key": key, "value": value, "effect": effect })
    });
    node(Value::Null, json!({ "taints": Value::from_iter(taints) }), Value::Null)
}

fn pool(operator: &str, values: &[&str]) -> Value {
    json!({ "key": "pool", "operator": operator, "values": values })
}

fn count(spec: Value, nodes: &[Value]) -> ClusterSize {
    let mut census = Census::default();
    for (index, mut node) in nodes.iter().cloned().enumerate() {
        node["metadata"]["name"] = format!("node-{index}").into();
        let object: NodeObject = serde_json::from_value(node).unwrap();
        census.put(&object.name, object.node, Timestamp::UNIX_EPOCH);
    }
    census.count(&crate::parse(spec).unwrap().filter).size().clone()
}

/// For each node on its own, 1 if it counts.
fn counted<const N: usize>(spec: &Value, nodes: &[Value; N]) -> [u64; N] {
    nodes.clone().map(|node| count(json!({ "nodes": spec }), &[node]).nodes)
}

/// For each node on its own, 1 if it is placeable.
fn placeable<const N: usize>(limit: &Value, nodes: &[Value; N]) -> [u64; N] {
    nodes.clone().map(|node| count(json!({ "placementLimit": limit }), &[node]).placeable.unwrap())
}

#[test]
fn zones_are_the_values_of_the_standard_label_unless_another_is_named() {
    let nodes = [("a", "1"), ("b", "1"), ("b", "2"), ("c", "2")].map(|(zone, rack)| {
        node(json!({ "topology.kubernetes.io/zone": zone, "rack": rack }), Value::Null, Value::Null)
    });
    let zones = |label| count(json!({ "zones": { "label": label, "even": true } }), &nodes).zones;
    assert_eq!([None, Some("rack"), Some("row")].map(zones), [3, 2, 0].map(Some));
    assert_eq!(count(json!({}), &nodes).zones, None);
}

#[test]
fn selectors_match_as_in_kubernetes() {
    let nodes = [
        Value::Null,
        json!({ "pool": "" }),
        json!({ "pool": "a" }),
        json!({ "pool": "A" }),
        json!({ "pool": "b", "example.com/zone": "1" }),
    ]
    .map(|labels| node(labels, Value::Null, Value::Null));
    let all = |expressions: &[Value]| json!({ "matchExpressions": expressions });
    for (selector, expected) in [
        (json!({}), [1, 1, 1, 1, 1]),
        (json!({ "matchLabels": {}, "matchExpressions": [] }), [1, 1, 1, 1, 1]),
        (json!({ "matchLabels": { "pool": "a" } }), [0, 0, 1, 0, 0]),
        (json!({ "matchLabels": { "pool": "" } }), [0, 1, 0, 0, 0]),
        (json!({ "matchLabels": { "pool": "b", "example.com/zone": "1" } }), [0, 0, 0, 0, 1]),
        (json!({ "matchLabels": { "pool": "a", "example.com/zone": "1" } }), [0, 0, 0, 0, 0]),
        (all(&[pool("In", &["a", "b"])]), [0, 0, 1, 0, 1]),
        (all(&[pool("In", &[""])]), [0, 1, 0, 0, 0]),
        (all(&[pool("NotIn", &["a", "b"])]), [1, 1, 0, 1, 0]),
        (all(&[pool("NotIn", &[""])]), [1, 0, 1, 1, 1]),
        (all(&[pool("Exists", &[])]), [0, 1, 1, 1, 1]),
        (all(&[pool("DoesNotExist", &[])]), [1, 0, 0, 0, 0]),
        (all(&[pool("In", &["a", "b"]), pool("In", &["b", "A"])]), [0, 0, 0, 0, 1]),
        (
            json!({ "matchLabels": { "pool": "a" }, "matchExpressions": [pool("NotIn", &["a"])] }),
            [0, 0, 0, 0, 0],
        ),
    ] {
        let spec = json!({ "selector": selector });
        assert_eq!(counted(&spec, &nodes), expected, "{selector}");
        assert_eq!(placeable(&spec, &nodes), expected, "{selector}");
    }
}

#[test]
fn tolerations_match_as_in_kubernetes() {
    let nodes = [
        tainted(&["gpu:NoSchedule"]),
        tainted(&["gpu=a:NoSchedule"]),
        tainted(&["gpu=a:NoExecute"]),
        tainted(&["gpu=a:NoSchedule", "spot:NoExecute"]),
    ];
    for (tolerations, expected) in [
        (json!([]), [0, 0, 0, 0]),
        (json!([{ "operator": "Exists" }]), [1, 1, 1, 1]),
        (json!([{ "key": "", "operator": "Exists", "value": "", "effect": "" }]), [1, 1, 1, 1]),
        (json!([{ "operator": "Exists", "effect": "NoSchedule" }]), [1, 1, 0, 0]),
        (json!([{ "operator": "Exists", "effect": "PreferNoSchedule" }]), [0, 0, 0, 0]),
        (json!([{ "key": "gpu", "operator": "Exists" }]), [1, 1, 1, 0]),
        (json!([{ "key": "gpu" }]), [1, 0, 0, 0]),
        (json!([{ "key": "gpu", "operator": "", "value": "a" }]), [0, 1, 1, 0]),
        (json!([{ "key": "gpu", "operator": "Equal", "value": "b" }]), [0, 0, 0, 0]),
        (
            json!([{ "key": "gpu", "value": "a", "effect": "NoExecute", "tolerationSeconds": 60 }]),
            [0, 0, 1, 0],
        ),
        (json!([{ "key": "gpu", "value": "a" }, { "key": "spot" }]), [0, 1, 1, 1]),
    ] {
        let limit = json!({ "tolerations": tolerations });
        assert_eq!(placeable(&limit, &nodes), expected, "{tolerations}");
    }
}

#[test]
fn a_node_that_keeps_its_pods_stays_placeable() {
    let nodes = [
        tainted(&["spot:PreferNoSchedule"]),
        tainted(&["node.kubernetes.io/unreachable:NoExecute"]),
        node(Value::Null, json!({ "unschedulable": true }), Value::Null),
        json!({}),
        tainted(&["node-role.kubernetes.io/control-plane:NoSchedule"]),
    ];
    assert_eq!(placeable(&json!({}), &nodes), [1, 1, 1, 1, 0]);
}

#[test]
fn a_node_that_does_not_count_may_be_placeable() {
    let selector = json!({ "matchLabels": { "pool": "a" } });
    let size =
        count(json!({ "nodes": { "selector": selector }, "placementLimit": {} }), &[tainted(&[])]);
    assert_eq!((size.nodes, size.placeable), (0, Some(1)));
}

#[test]
fn an_excluded_taint_matches_in_every_field_given() {
    let nodes = [
        tainted(&["ci:NoSchedule"]),
        tainted(&["ci=a:NoSchedule"]),
        tainted(&["ci=a:PreferNoSchedule"]),
        tainted(&["ci=b:NoExecute", "node.kubernetes.io/unreachable=a:NoSchedule"]),
    ];
    for (taints, expected) in [
        (json!([]), [1, 1, 1, 1]),
        (json!([{ "key": "ci" }]), [0, 0, 0, 0]),
        (json!([{ "key": "ci", "value": "" }]), [0, 1, 1, 1]),
        (json!([{ "key": "ci", "value": "a" }]), [1, 0, 0, 1]),
        (json!([{ "key": "ci", "value": "a", "effect": "NoSchedule" }]), [1, 0, 1, 1]),
        (json!([{ "effect": "NoExecute" }, { "effect": "PreferNoSchedule" }]), [1, 1, 0, 0]),
        (json!([{ "key": "node.kubernetes.io/unreachable" }]), [1, 1, 1, 0]),
    ] {
        assert_eq!(counted(&json!({ "excludeTaints": taints }), &nodes), expected, "{taints}");
    }
}

#[test]
fn an_excluded_node_is_listed_under_its_first_cause() {
    let taints = json!([{ "key": "ci", "effect": "NoSchedule" }]);
    let nodes = [
        json!({ "metadata": { "labels": { "virtual": "" } }, "spec": { "taints": taints } }),
        json!({ "spec": { "taints": taints, "unschedulable": true } }),
        json!({ "spec": { "unschedulable": true } }),
        json!({}),
        tainted(&[]),
    ];
    let filter = json!({
        "selector": { "matchExpressions": [{ "key": "virtual", "operator": "DoesNotExist" }] },
        "excludeTaints": taints,
    });
    for (mode, mut formula) in [
        ("linear", json!({ "nodesPerReplica": 1 })),
        ("ladder", json!({ "nodesToReplicas": [[1, 1]] })),
    ] {
        for (include, expected) in [(false, [1, 1, 1, 1, 1]), (true, [3, 1, 1, 0, 0])] {
            formula["includeUnschedulableNodes"] = include.into();
            let ClusterSize { nodes, excluded: e, .. } =
                count(json!({ "nodes": filter, mode: formula }), &nodes);
            assert_eq!([nodes, e.selector, e.tainted, e.cordoned, e.not_ready], expected);
        }
    }
}

#[test]
fn cores_are_rounded_up_once_and_other_sums_are_exact() {
    let nodes = [
        json!({ "cpu": "3920m", "memory": "1.5Gi", "example.com/widget": "10k" }),
        json!({ "cpu": "100m", "memory": "512Mi", "example.com/widget": "1e3" }),
        json!({ "cpu": "0.1", "memory": "lots", "pods": "lots" }),
    ]
    .map(|allocatable| node(Value::Null, Value::Null, allocatable));
    let resources = json!({ "memory": "1Gi", "example.com/widget": 1, "nvidia.com/gpu": 8 });
    let size = count(json!({ "linear": { "resourcesPerReplica": resources } }), &nodes);
    let sums: Vec<_> = size.resources.iter().map(|(name, sum)| format!("{sum} {name}")).collect();
    assert_eq!(size.cores, 5);
    assert_eq!(sums, ["11k example.com/widget", "2Gi memory", "0 nvidia.com/gpu"]);
    assert_eq!(size.unreadable, [("node-2".into(), "memory".into())].into());
}
