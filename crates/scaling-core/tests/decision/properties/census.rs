//! Running totals against a recount.

use std::collections::BTreeMap;

use proptest::{collection::vec, option, prelude::*, sample::select};
use scaling_core::{
    Census, Node, NodeFilter, Placement, Requirement, Taint, TaintEffect, TaintPattern,
};

use super::seeded;
use crate::scaler::at;

#[derive(Clone, Debug)]
enum Event {
    Put(&'static str, Node),
    Remove(&'static str),
    List { nodes: Vec<(&'static str, Node)>, finishes: bool },
}

fn node() -> impl Strategy<Value = Node> {
    let figure = || option::of(select(&["0", "1", "3920m", "1.5Gi", "7Ei", "unreadable"][..]));
    let taint = option::of(select(
        &[
            "a",
            "b",
            "node.kubernetes.io/unreachable",
            "karpenter.sh/disrupted",
            "virtual-kubelet.io/provider",
        ][..],
    ));
    let pool = option::of(select(&["a", "b"][..]));
    (pool, taint, [figure(), figure()], prop::bool::weighted(0.8), prop::bool::weighted(0.2))
        .prop_map(|(pool, taint, figures, ready, cordoned)| {
            let mut node = Node::default();
            node.labels.extend(pool.map(|pool| ("pool".into(), pool.into())));
            let effect = TaintEffect::NoSchedule;
            node.taints.extend(taint.map(|key| Taint {
                key: key.into(),
                value: "".into(),
                effect,
            }));
            for (resource, figure) in ["cpu", "memory"].into_iter().zip(figures) {
                node.allocatable.extend(figure.map(|text| (resource.into(), text.parse().ok())));
            }
            (node.ready, node.cordoned) = (ready, cordoned);
            node
        })
}

fn event() -> impl Strategy<Value = Event> {
    let name = || select(&["n1", "n2", "n3", "n4", "n5"][..]);
    prop_oneof![
        6 => (name(), node()).prop_map(|(name, node)| Event::Put(name, node)),
        2 => name().prop_map(Event::Remove),
        1 => (vec((name(), node()), 0..4), any::<bool>())
            .prop_map(|(nodes, finishes)| Event::List { nodes, finishes }),
    ]
}

fn filter() -> impl Strategy<Value = NodeFilter> {
    let selector = || {
        let a = || ["a"].into_iter().collect();
        let requirements =
            vec![Requirement::In(a()), Requirement::NotIn(a()), Requirement::DoesNotExist];
        option::of(select(requirements))
            .prop_map(|chosen| chosen.map(|r| ("pool".into(), r)).into_iter().collect())
    };
    let taints = || {
        option::of(Just(TaintPattern { key: Some("a".into()), ..TaintPattern::default() }))
            .prop_map(|pattern| pattern.into_iter().collect())
    };
    let resources = prop::sample::subsequence(&["cpu", "memory"][..], 0..=2);
    let (placement, zone_label) = (option::of((selector(), taints())), option::of(Just("pool")));
    (selector(), taints(), any::<bool>(), resources, placement, zone_label).prop_map(
        |(selector, exclude_taints, include_unschedulable, resources, placement, zone_label)| {
            NodeFilter {
                selector,
                exclude_taints,
                include_unschedulable,
                resources: resources.into_iter().map(String::from).collect(),
                placement: placement
                    .map(|(selector, tolerations)| Placement { selector, tolerations }),
                zone_label: zone_label.map(String::from),
                for_resizing: false,
            }
        },
    )
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn running_totals_equal_a_recount(filter in filter(), events in vec(event(), 0..30)) {
        let (mut census, mut truth) = (Census::default(), BTreeMap::new());
        let mut tally = census.count(&filter);
        for event in events {
            match event {
                Event::Put(name, node) => {
                    census.put(name, node.clone(), at(0)).inspect(|change| tally.apply(change));
                    prop_assert!(census.put(name, node.clone(), at(0)).is_none(), "a heartbeat");
                    truth.insert(name, node);
                }
                Event::Remove(name) => {
                    census.remove(name).inspect(|change| tally.apply(change));
                    truth.remove(name);
                }
                Event::List { nodes, finishes } => {
                    census.start_list();
                    nodes.iter().for_each(|(name, node)| census.stage(name, node.clone()));
                    if finishes {
                        census.finish_list(at(0));
                        (tally, truth) = (census.count(&filter), nodes.into_iter().collect());
                    }
                }
            }
            // A fresh census has seen no node fail, so a later change must first end the holds.
            census.put("passing", Node::default(), at(100)).inspect(|change| tally.apply(change));
            census.remove("passing").inspect(|change| tally.apply(change));

            let mut fresh = Census::default();
            truth.iter().for_each(|(name, node)| _ = fresh.put(name, node.clone(), at(0)));
            prop_assert_eq!(&tally, &fresh.count(&filter));
        }
    }

    #[test]
    fn the_running_shares_of_failed_nodes_equal_a_recount(
        filter in filter(),
        events in vec((event(), 0..20i64), 0..60),
    ) {
        let (mut census, mut now) = (Census::default(), 0);
        let mut tally = census.count(&filter);
        for (event, pause) in events {
            now += pause;
            let change = match event {
                Event::Put(name, node) => census.put(name, node, at(now)),
                Event::Remove(name) => census.remove(name),
                Event::List { nodes, .. } => {
                    census.start_list();
                    nodes.into_iter().for_each(|(name, node)| census.stage(name, node));
                    census.finish_list(at(now));
                    tally = census.count(&filter);
                    None
                }
            };
            change.inspect(|change| tally.apply(change));
            prop_assert_eq!(&tally, &census.count(&filter));
        }
    }
}
