//! Sizes that cannot be trusted.

use scaling_core::{
    Combine, Dimension, Term,
    resize::{Count, Formula},
};

use super::NOTHING;
use crate::resizer::{DAY, HOUR, Resizer, quantity};

/// 4Mi for each node or each ten pods, at rest with 1,000Mi for 2,000 pods.
fn by_pods(combine: Combine) -> Resizer {
    let terms = [(Dimension::Nodes, 1.0), (Dimension::Input("pods".into()), 10.0)];
    let terms = terms.map(|(dimension, per)| Term::new(dimension, per).unwrap());
    let mut formula = Formula::new(quantity("0"), quantity("4Mi"), terms.into()).unwrap();
    formula.combine = combine;
    let mut resizer = Resizer::new(&[("memory", formula)], &[("memory", "1000Mi")]);
    resizer.size.inputs.insert("pods".into(), 2000);
    resizer.settle();
    resizer
}

#[test]
fn emptiness_restarts_the_shrink_timer() {
    let mut resizer = Resizer::at_rest();
    resizer.nodes(50).wait(HOUR).nodes(0).wait(2 * DAY).nodes(1).wait(HOUR).nodes(100);
    assert_eq!(resizer.wait(7 * DAY).log(), NOTHING);

    let mut resizer = by_pods(Combine::Max);
    resizer.size.inputs.insert("pods".into(), 0);
    resizer.wait(HOUR).count = Count::Unserved;
    resizer.wait(2 * DAY).count = Count::Current;
    assert_eq!(resizer.wait(7 * DAY).log(), [format!("{}: memory 500Mi", 3 * DAY + HOUR)]);
}

#[test]
fn a_first_count_keeps_both_timers() {
    for (nodes, write) in [(50, "86400: memory 287Mi"), (126, "30: memory 667Mi")] {
        let mut resizer = Resizer::at_rest();
        resizer.nodes(nodes).wait(10).restart().count = Count::Pending;
        resizer.nodes(0).wait(10).assert_says("the cluster is not counted yet");
        resizer.count = Count::Current;
        assert_eq!(resizer.nodes(nodes).wait(7 * DAY).log(), [write]);
    }
}

#[test]
fn another_writers_cut_is_undone_while_the_size_is_unknown() {
    let doubts: [fn(&mut Resizer); 4] = [
        |resizer| resizer.count = Count::Pending,
        |resizer| resizer.count = Count::Unserved,
        |resizer| resizer.size.inputs.clear(),
        |resizer| resizer.size.nodes = 0,
    ];
    for doubt in doubts {
        let mut resizer = by_pods(Combine::Max);
        assert_eq!(resizer.floors(), "memory 800Mi");
        doubt(&mut resizer);
        assert_eq!(resizer.wait(7 * DAY).floors(), "memory 1000Mi");

        // The first write is lost.
        resizer.history = Some(resizer.edit("memory", "900Mi").decide().into_history());
        assert!(resizer.restart().decide().write().unwrap().restores());
        assert_eq!(resizer.wait(DAY).log(), ["604800: memory 1000Mi"]);
    }
}

#[test]
fn the_other_terms_raise_a_value_beside_an_uncounted_input_unless_the_lowest_counts() {
    for (combine, writes) in [(Combine::Max, &["60: memory 2500Mi"][..]), (Combine::Min, &NOTHING)]
    {
        let mut resizer = by_pods(combine);
        resizer.size.inputs.clear();
        resizer.nodes(500).count = Count::Pending;
        resizer.wait(30).count = Count::Stale;
        assert_eq!(resizer.wait(7 * DAY).log(), writes);
        resizer.assert_says("Input pods is not counted yet");
    }
}

#[test]
fn virtual_nodes_alone_give_no_count_of_cores() {
    let per_core = vec![Term::new(Dimension::Cores, 1.0).unwrap()];
    let formula = Formula::new(quantity("35Mi"), quantity("1Mi"), per_core).unwrap();
    let mut resizer = Resizer::new(&[("memory", formula)], &[("memory", "535Mi")]);
    (resizer.size.nodes, resizer.size.virtual_nodes, resizer.size.cores) = (1, 1, 0);
    assert_eq!(resizer.wait(7 * DAY).log(), NOTHING);
    resizer.assert_says("the resources of 1 virtual node are left out");
}
