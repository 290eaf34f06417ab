//! The hold after a node fails, against a cluster in which the node has not failed yet.

use std::collections::BTreeMap;

use proptest::{collection::vec, prelude::*, sample::select};
use scaling_core::{
    Census, Dimension, Linear, Node, NodeFilter, Observation, Policy, Term, Window, Zones,
};

use super::{late_saves, seeded};
use crate::{
    cluster::{Cluster, ZONE_LABEL},
    scaler::at,
};

const NODES: u32 = 9;

#[derive(Clone, Copy, Debug)]
enum Event {
    Fail,
    Recover,
    Delete,
    Add,
    List,
}

/// What happens, to which node, and the seconds until the next event.
fn events() -> impl Strategy<Value = Vec<(Event, u32, i64)>> {
    use Event::{Add, Delete, Fail, List, Recover};
    vec((select(&[Fail, Fail, Fail, Recover, Delete, Add, List][..]), 0..NODES, 0..40i64), 1..20)
}

fn settings() -> impl Strategy<Value = (Policy, NodeFilter)> {
    let term = select(vec![(Dimension::Nodes, 1.0), (Dimension::Cores, 6.0)]);
    (term, select(&[0, 0, 20, 90][..]), 0..3u32, any::<bool>()).prop_map(
        |((dimension, per_replica), window, per_zone, include_unschedulable)| {
            let term = Term::new(dimension, per_replica).unwrap();
            let mut policy = Policy::new(Linear::new(vec![term]).unwrap());
            policy.behavior.down.window = Window::from_secs(window).unwrap();
            policy.zones.insert(Zones::default()).min_replicas_per_zone = per_zone;
            policy.allow_empty = true;
            let filter = NodeFilter {
                zone_label: Some(ZONE_LABEL.into()),
                include_unschedulable,
                ..NodeFilter::default()
            };
            (policy, filter)
        },
    )
}

fn happen(event: Event, number: u32, cluster: &mut Cluster) {
    let node = number..number + 1;
    match event {
        Event::Fail => _ = cluster.fail(node),
        Event::Recover => _ = cluster.edit(node, |node| node.ready = true),
        Event::Delete => _ = cluster.delete(node),
        Event::Add => _ = cluster.add(node),
        Event::List => cluster.list(),
    }
}

fn recommended(policy: &Policy, filter: &NodeFilter, nodes: &BTreeMap<u32, Node>) -> u32 {
    let mut census = Census::default();
    nodes
        .iter()
        .for_each(|(number, node)| _ = census.put(&number.to_string(), node.clone(), at(0)));
    policy.recommend(Observation::without_target(census.count(filter).size()), at(0)).replicas()
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn a_cut_goes_exactly_as_far_as_if_the_last_minutes_failures_had_not_happened(
        (mut policy, filter) in settings(),
        events in events(),
    ) {
        policy.behavior.down.window = Window::from_secs(0).unwrap();
        let mut cluster = Cluster::at_rest(policy.clone(), filter.clone(), NODES);
        // When each node failed, and what it was before.
        let mut failures = BTreeMap::<u32, (i64, Node)>::new();
        for (event, number, lasts) in events {
            let was_ready = cluster.nodes.get(&number).filter(|node| node.ready).cloned();
            let mut before = cluster.replicas;
            happen(event, number, &mut cluster);
            match (event, was_ready) {
                (Event::Fail, Some(node)) => _ = failures.insert(number, (cluster.now, node)),
                _ if cluster.nodes.get(&number).is_some_and(|node| node.ready) => {
                    failures.remove(&number);
                }
                _ => {}
            }
            let real = recommended(&policy, &filter, &cluster.nodes);
            for now in cluster.now..=cluster.now + lasts {
                failures.retain(|_, (failed, _)| now - *failed < 60);
                let mut nodes = cluster.nodes.clone();
                nodes.extend(failures.iter().map(|(&number, (_, node))| (number, node.clone())));
                let held = recommended(&policy, &filter, &nodes).min(before);
                cluster.run_until(now);
                prop_assert_eq!(cluster.replicas, real.max(held), "at {} s", now);
                before = cluster.replicas;
            }
        }
    }

    #[test]
    fn a_failover_moves_no_cut((policy, filter) in settings(), events in events()) {
        let mut cluster = Cluster::at_rest(policy, filter, NODES);
        for (event, number, lasts) in events {
            happen(event, number, &mut cluster);
            let next = cluster.now + lasts;
            cluster.run_until(next);
        }
        let (mut undisturbed, end) = (cluster.clone(), cluster.now + 200);
        cluster.fail_over();
        prop_assert_eq!(cluster.run_until(end), undisturbed.run_until(end));
    }

    #[test]
    fn a_history_that_covers_a_later_one_keeps_its_holds(
        (policy, filter) in settings(),
        events in events(),
    ) {
        let mut cluster = Cluster::at_rest(policy, filter, NODES);
        let mut histories = Vec::new();
        for (event, number, lasts) in events {
            histories.extend(cluster.history.clone());
            happen(event, number, &mut cluster);
            let next = cluster.now + lasts;
            cluster.run_until(next);
        }
        cluster.fail_over();
        late_saves::check(&histories, &cluster);
    }
}
