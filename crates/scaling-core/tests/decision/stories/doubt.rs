//! Node counts that cannot be trusted: empty, out of date or partly unreadable.

use scaling_core::{
    Combine, Dimension, LimitReason::ScaleDownLimit, Linear, NoNodes, Policy, Stale, Term,
};

use super::{ladder, linear, one_per_node, undamped};
use crate::scaler::Scaler;

#[test]
fn unlike_in_cpa_no_nodes_holds_the_count() {
    let mut scaler = Scaler::at_rest(one_per_node(), 10);
    scaler.resize(0);
    assert_eq!(scaler.run_until(1000), []);
    assert_eq!(scaler.decision().recommendation().no_nodes(), Some(NoNodes::Counted));
    scaler.assert_says(
        ScaleDownLimit,
        "0 nodes / 1 per replica = 0; raised to 1 by min; holding 10 (no node counts)",
    );
    scaler.resize(4);
    assert_eq!(scaler.run_until(2000), [(1300, 4)], "the window starts when nodes are back");
}

#[test]
fn a_ceiling_still_applies_with_no_nodes() {
    let mut scaler = Scaler::new(one_per_node(), 0, 10);
    scaler.policy.max_replicas = Some(7);
    assert_eq!(scaler.run_until(1000), [(0, 7)]);
}

#[test]
fn a_spec_that_expects_no_nodes_scales_down_without_a_report() {
    let mut allow_empty = one_per_node();
    allow_empty.allow_empty = true;
    for (policy, replicas) in [
        (allow_empty, 1),
        (linear(1.0, |linear| linear.scale_to_zero = true), 0),
        (ladder(&[], &[(1, 10), (0, 2)]), 2),
        (ladder(&[(0, 3)], &[(1, 1)]), 3),
    ] {
        let mut scaler = Scaler::new(policy, 0, 10);
        scaler.size.placeable = Some(0);
        assert_eq!(scaler.run_until(1000), [(300, replicas)]);
        assert_eq!(scaler.decision().recommendation().no_nodes(), None);
    }
}

#[test]
fn no_placeable_node_turns_the_limit_off_and_is_reported() {
    let mut scaler = Scaler::new(one_per_node(), 10, 1);
    scaler.size.placeable = Some(0);
    assert_eq!(scaler.settle(), 10);
    assert_eq!(scaler.decision().recommendation().no_nodes(), Some(NoNodes::Placeable));
    scaler.assert_says(
        None,
        "10 nodes / 1 per replica = 10; placementLimit is off, as no node is placeable",
    );
}

#[test]
fn a_stale_size_scales_up_but_not_down_and_starts_no_window() {
    let mut scaler = Scaler::at_rest(one_per_node(), 10);
    scaler.stale = vec![Stale::Nodes];
    assert_eq!([12, 4].map(|nodes| scaler.resize(nodes)), [12, 12]);
    let explanation = "4 nodes / 1 per replica = 4; holding 12 \
                       (the node count is in doubt: the watch of nodes is stale)";
    scaler.assert_says(ScaleDownLimit, explanation);
    assert_eq!(scaler.run_until(1000), []);
    scaler.stale.clear();
    assert_eq!(scaler.run_until(2000), [(1300, 4)]);
}

#[test]
fn a_window_runs_on_while_the_size_is_stale() {
    let mut scaler = Scaler::at_rest(one_per_node(), 10);
    scaler.resize(4);
    scaler.stale = vec![Stale::Nodes];
    assert_eq!(scaler.run_until(1000), []);
    scaler.stale.clear();
    assert_eq!(scaler.settle(), 4);
}

#[test]
fn an_unreadable_figure_holds_only_the_scalers_that_need_it() {
    let figure = ("node-7".to_owned(), "cpu".to_owned());
    for (policy, unreadable, replicas) in
        [(ladder(&[(1, 4)], &[]), Some(&figure), 10), (one_per_node(), None, 4)]
    {
        let mut scaler = Scaler::new(undamped(policy), 4, 10);
        scaler.size.unreadable.insert(figure.clone());
        assert_eq!(scaler.settle(), replicas);
        assert_eq!(scaler.decision().recommendation().unreadable(), unreadable);
    }
}

#[test]
fn a_maximum_cuts_through_an_unreadable_figure() {
    let mut policy = undamped(ladder(&[(1, 4)], &[]));
    policy.max_replicas = Some(7);
    let mut scaler = Scaler::new(policy, 4, 10);
    scaler.size.unreadable.insert(("node-7".into(), "cpu".into()));
    assert_eq!(scaler.settle(), 7);
}

#[test]
fn with_no_nodes_any_cut_is_undone_up_to_the_maximum() {
    let mut scaler = Scaler::at_rest(one_per_node(), 10);
    scaler.resize(0);
    for (cut, max, mended) in [(1, None, 10), (9, None, 10), (1, Some(7), 7)] {
        (scaler.replicas, scaler.policy.max_replicas) = (cut, max);
        assert_eq!(scaler.settle(), mended);
    }
}

#[test]
fn a_formula_that_rests_on_a_resource_that_no_node_has_holds_the_count() {
    let policy = |dimensions: &[&Dimension], combine| {
        let terms = dimensions.iter().map(|&it| Term::new(it.clone(), 1.0).unwrap());
        let mut linear = Linear::new(terms.collect()).unwrap();
        linear.combine = combine;
        undamped(Policy::new(linear))
    };
    let (gpus, nodes) = (&Dimension::Resource("nvidia.com/gpus".into()), &Dimension::Nodes);
    for (policy, replicas) in [
        (policy(&[gpus], Combine::Max), 6),
        (policy(&[gpus, nodes], Combine::Min), 6),
        (policy(&[gpus, nodes], Combine::Max), 4),
        (Policy { allow_empty: true, ..policy(&[gpus], Combine::Max) }, 1),
    ] {
        let mut scaler = Scaler::new(policy, 4, 6);
        assert_eq!(scaler.settle(), replicas);
        let reported = scaler.decision().recommendation().no_nodes();
        assert_eq!(reported, (replicas == 6).then_some(NoNodes::WithResource));
    }
}
