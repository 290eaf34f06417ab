//! What a resizer learns from the nodes, besides their number.

use scaling_core::{Census, Leaving, Node, NodeFilter, Requirement, Taint, TaintEffect};

use crate::resizer::{instant, quantity};

fn node(cpu: &str, labels: &[(&str, &str)]) -> Node {
    Node {
        labels: labels.iter().map(|&(key, value)| (key.into(), value.into())).collect(),
        allocatable: vec![("cpu".into(), Some(quantity(cpu)))],
        ready: true,
        ..Node::default()
    }
}

#[test]
fn the_largest_node_is_any_real_one_and_the_leaving_ones_are_among_those_that_count() {
    let filter = NodeFilter {
        selector: [("spare".into(), Requirement::DoesNotExist)].into_iter().collect(),
        include_unschedulable: true,
        for_resizing: true,
        ..NodeFilter::default()
    };
    let key = "karpenter.sh/disrupted".into();
    let departing = Taint { key, value: String::new(), effect: TaintEffect::NoSchedule };
    let mut census = Census::default();
    let mut tally = census.count(&filter);
    for (name, node) in [
        ("plain", node("3500m", &[])),
        ("dead", Node { ready: false, ..node("4", &[]) }),
        ("cordoned", Node { cordoned: true, ..node("2250m", &[]) }),
        ("departing", Node { taints: vec![departing], ..node("2", &[]) }),
        ("uncounted", Node { cordoned: true, ..node("64", &[("spare", "")]) }),
        ("virtual", node("10000", &[("type", "virtual-kubelet")])),
    ] {
        tally.apply(&census.put(name, node, instant(0)).unwrap());
    }
    assert_eq!(tally.size().leaving, Leaving { nodes: 2, cores: 4 });
    assert_eq!(tally.size().largest_node.of("cpu"), Some(quantity("64")));
    assert_eq!(tally.size().largest_node.of("memory"), None);

    tally.apply(&census.remove("uncounted").unwrap());
    assert_eq!(tally.size().largest_node.of("cpu"), Some(quantity("4")));
}
