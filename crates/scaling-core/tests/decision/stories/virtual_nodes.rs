//! Nodes that stand for a service, and advertise more than any machine has.

use scaling_core::{Dimension, Linear, NodeFilter, Policy, Term};

use super::{one_per_node, undamped};
use crate::cluster::Cluster;

const MARKS: [fn(&mut Cluster) -> u32; 2] = [
    |cluster| cluster.taint(0..1, "virtual-kubelet.io/provider"),
    |cluster| {
        cluster.edit(0..1, |node| node.labels.push(("type".into(), "virtual-kubelet".into())))
    },
];

#[test]
fn a_virtual_node_adds_no_resources() {
    let by_cores =
        Policy::new(Linear::new(vec![Term::new(Dimension::Cores, 4.0).unwrap()]).unwrap());
    for mark in MARKS {
        let mut cluster = Cluster::at_rest(undamped(by_cores.clone()), NodeFilter::default(), 4);
        assert_eq!(mark(&mut cluster), 3);
        let explanation =
            "12 cores / 4 per replica = 3; the resources of 1 virtual node are left out";
        cluster.assert_says(None, explanation);
    }
}

#[test]
fn it_still_counts_as_a_node() {
    for mark in MARKS {
        let mut cluster = Cluster::at_rest(undamped(one_per_node()), NodeFilter::default(), 4);
        assert_eq!(mark(&mut cluster), 4);
        cluster.assert_says(None, "4 nodes / 1 per replica = 4");
    }
}
