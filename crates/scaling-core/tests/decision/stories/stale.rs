//! One rule for every watch that may have missed a change.

use scaling_core::{LimitReason::ScaleDownLimit, Stale};

use super::{one_per_node, undamped};
use crate::scaler::Scaler;

/// Each with what the explanation says of it.
const WATCHES: [(Stale<'_>, &str); 3] = [
    (Stale::Nodes, "the node count is in doubt: the watch of nodes is stale"),
    (Stale::Input("pods"), "the watch of input pods is stale"),
    (Stale::Other("deployments"), "the watch of deployments is stale"),
];

#[test]
fn the_count_rises_but_does_not_fall_and_the_watch_is_named() {
    for (watch, cause) in WATCHES {
        let mut scaler = Scaler::at_rest(undamped(one_per_node()), 10);
        scaler.stale.push(watch);
        assert_eq!([12, 4].map(|nodes| scaler.resize(nodes)), [12, 12]);
        let explanation = format!("4 nodes / 1 per replica = 4; holding 12 ({cause})");
        scaler.assert_says(ScaleDownLimit, &explanation);
        scaler.stale.clear();
        assert_eq!(scaler.settle(), 4);
    }
}

#[test]
fn neither_a_maximum_nor_another_writers_raise_leads_to_a_cut() {
    for (watch, _) in WATCHES {
        let mut scaler = Scaler::at_rest(undamped(one_per_node()), 10);
        scaler.stale.push(watch);
        (scaler.replicas, scaler.policy.max_replicas) = (40, Some(20));
        assert_eq!(scaler.run_until(1000), []);
        assert_eq!(scaler.decision().limit(), Some(ScaleDownLimit));
    }
}

#[test]
fn another_writers_cut_is_still_undone() {
    for (watch, _) in WATCHES {
        let mut scaler = Scaler::at_rest(one_per_node(), 10);
        scaler.stale.push(watch);
        scaler.replicas = 1;
        assert_eq!(scaler.settle(), 10);
    }
}

#[test]
fn no_time_is_promised_for_a_cut_that_the_watch_will_block() {
    for (watch, cause) in WATCHES {
        let mut scaler = Scaler::at_rest(one_per_node(), 10);
        scaler.resize(4);
        scaler.stale.push(watch);
        let explanation = format!("4 nodes / 1 per replica = 4; holding 10 ({cause})");
        scaler.assert_says(ScaleDownLimit, &explanation);
        assert_eq!(scaler.decision().next_change(), None);
    }
}
