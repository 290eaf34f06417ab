//! Counts of objects other than nodes.

use scaling_core::{
    Combine, Dimension, Ladder,
    LimitReason::{ScaleDownLimit, Tolerance},
    Linear, NoNodes, Policy, Rungs, Stale, Term,
};

use super::{by_pods, tolerant, undamped};
use crate::scaler::Scaler;

fn by_routes(routes: &[(u64, u32)], nodes: &[(u64, u32)]) -> Policy {
    let [routes, nodes] = [routes, nodes].map(|rungs| Rungs::new(rungs.to_vec()).unwrap());
    let inputs = [("routes".into(), routes)].into();
    undamped(Policy::new(Ladder::with_inputs(Rungs::default(), nodes, inputs).unwrap()))
}

fn input(name: &str, per_replica: f64) -> Term {
    Term::new(Dimension::Input(name.into()), per_replica).unwrap()
}

#[test]
fn an_input_is_a_term_like_any_other() {
    let mut scaler = Scaler::new(by_pods(500.0), 3, 1);
    assert_eq!(scaler.count("pods", 1200), 3);
    scaler.assert_says(None, "1,200 pods / 500 per replica = 2.4, so 3");

    let nodes = Term::new(Dimension::Nodes, 2.0).unwrap();
    let mut linear = Linear::new(vec![nodes, input("pods", 1e6), input("services", 4.0)]).unwrap();
    linear.combine = Combine::Sum;
    let mut scaler = Scaler::new(Policy::new(linear), 4, 1);
    assert_eq!([scaler.count("pods", 1_000_000), scaler.count("services", 8)], [3, 5]);
    scaler.assert_says(
        None,
        "sum(4 nodes / 2 per replica, 1,000,000 pods / 1000000 per replica, \
         8 services / 4 per replica) = 5",
    );
}

#[test]
fn an_input_is_a_list_of_a_ladder_and_the_largest_result_wins() {
    let mut scaler = Scaler::new(by_routes(&[(0, 2), (500, 4)], &[(1, 3)]), 3, 1);
    assert_eq!([499, 500].map(|routes| scaler.count("routes", routes)), [3, 4]);
    scaler.assert_says(None, "3 nodes on rung [1, 3] and 500 routes on rung [500, 4], so 4");
}

#[test]
fn tolerance_applies_to_an_input_in_both_formulas() {
    let mut scaler = Scaler::new(tolerant(by_pods(100.0), 0.1, 0.1), 3, 10);
    assert_eq!([900, 1100].map(|pods| scaler.count("pods", pods)), [10, 10]);
    let explanation = "1,100 pods / 100 per replica = 11; holding 10 (scale-up tolerance 0.1)";
    scaler.assert_says(Tolerance, explanation);
    assert_eq!(scaler.count("pods", 1101), 12);

    let mut scaler = Scaler::new(tolerant(by_routes(&[(0, 2), (500, 4)], &[]), 0.0, 0.1), 3, 2);
    assert_eq!([500, 450, 449].map(|routes| scaler.count("routes", routes)), [4, 4, 2]);
}

#[test]
fn nothing_is_cut_before_an_inputs_first_count_and_the_window_starts_then() {
    let mut scaler = Scaler::new(by_pods(4.0), 3, 10);
    scaler.policy.max_replicas = Some(7);
    assert_eq!(scaler.run_until(1000), []);
    scaler.assert_says(ScaleDownLimit, "input pods is not counted yet; holding 10");
    scaler.policy.max_replicas = None;
    assert_eq!(scaler.count("pods", 8), 10);
    assert_eq!(scaler.run_until(2000), [(1300, 2)]);
}

#[test]
fn a_restart_keeps_the_history_while_the_input_is_counted_again() {
    let mut scaler = Scaler::new(by_pods(4.0), 3, 10);
    scaler.count("pods", 8);
    scaler.restart();
    scaler.size.inputs.clear();
    assert_eq!(scaler.run_until(100), []);
    scaler.count("pods", 8);
    assert_eq!(scaler.run_until(1000), [(300, 2)]);
}

#[test]
fn no_objects_and_no_nodes_are_normal_for_a_formula_of_inputs_alone() {
    let mut scaler = Scaler::new(undamped(by_pods(4.0)), 0, 10);
    assert_eq!([8, 0].map(|pods| scaler.count("pods", pods)), [2, 1]);
    assert_eq!(scaler.decision().recommendation().no_nodes(), None);
}

#[test]
fn an_inputs_rung_at_zero_does_not_make_an_empty_pool_normal() {
    let mut scaler = Scaler::new(by_routes(&[(0, 2)], &[(1, 1), (10, 8)]), 0, 8);
    assert_eq!(scaler.count("routes", 0), 8);
    assert_eq!(scaler.decision().recommendation().no_nodes(), Some(NoNodes::Counted));
}

#[test]
fn allocatable_pods_are_called_pod_slots() {
    let term = Term::new(Dimension::Resource("pods".into()), 500.0).unwrap();
    let mut scaler = Scaler::new(Policy::new(Linear::new(vec![term]).unwrap()), 30, 7);
    scaler.size.resources.insert("pods".into(), "3300".parse().unwrap());
    scaler.assert_says(None, "3300 pod slots / 500 per replica = 6.6, so 7");
}

/// One replica for each node or for four pods, at ten replicas, after the count of pods was lost.
fn uncounted(combine: Combine) -> Scaler {
    let nodes = Term::new(Dimension::Nodes, 1.0).unwrap();
    let mut linear = Linear::new(vec![nodes, input("pods", 4.0)]).unwrap();
    (linear.combine, linear.scale_to_zero) = (combine, true);
    let mut scaler = Scaler::new(Policy::new(linear), 3, 10);
    scaler.settle();
    scaler
}

#[test]
fn another_writers_cut_is_undone_while_an_input_is_uncounted() {
    for combine in [Combine::Max, Combine::Min] {
        for stale in [Stale::Counting("pods"), Stale::Input("pods")] {
            let mut scaler = Scaler { replicas: 5, stale: vec![stale], ..uncounted(combine) };
            assert_eq!(scaler.run_until(1000), [(0, 10)]);
            assert_eq!(scaler.decision().floor(), 10);
        }
    }
}

#[test]
fn the_other_terms_raise_the_count_once_the_input_is_overdue_unless_the_smallest_wins() {
    for (combine, raised) in [(Combine::Max, 20), (Combine::Sum, 20), (Combine::Min, 10)] {
        let mut scaler = Scaler { stale: vec![Stale::Counting("pods")], ..uncounted(combine) };
        assert_eq!(scaler.resize(20), 10);
        scaler.stale = vec![Stale::Input("pods")];
        assert_eq!([scaler.settle(), scaler.resize(3)], [raised; 2]);
        assert_eq!(scaler.run_until(1000), []);
    }
}

#[test]
fn a_ladder_leaves_out_the_list_of_an_uncounted_input() {
    let scaler = Scaler::at_rest(by_routes(&[(0, 9)], &[(1, 3)]), 3);
    let explanation = "input routes is not counted yet; without it, 3 nodes on rung [1, 3], so 3";
    scaler.assert_says(None, explanation);
}

#[test]
fn the_window_starts_afresh_when_a_kind_is_served_again_and_not_after_a_stale_watch() {
    for (stale, cut_at) in [(Stale::Unserved("pods"), 1300), (Stale::Input("pods"), 1000)] {
        let mut scaler = Scaler::new(by_pods(4.0), 3, 10);
        scaler.count("pods", 8);
        scaler.stale = vec![stale];
        assert_eq!(scaler.run_until(1000), []);
        scaler.stale.clear();
        assert_eq!(scaler.run_until(2000), [(cut_at, 2)]);
    }
}
