//! The cost of keeping node totals. A heartbeat or a change should cost the same at any cluster size.

use divan::{Bencher, black_box};
use jiff::Timestamp;
use scaling_core::{Census, Node, NodeFilter, Requirement};

const SIZES: [usize; 3] = [500, 5000, 50_000];
const FILTERS: usize = 20;

fn main() {
    divan::main();
}

#[divan::bench(args = SIZES)]
fn heartbeat(bencher: Bencher, nodes: usize) {
    let (mut census, name) = (census(nodes), name(0));
    bencher.with_inputs(|| node(0)).bench_local_values(|node| {
        assert!(census.put(&name, node, Timestamp::UNIX_EPOCH).is_none())
    });
}

#[divan::bench(args = SIZES)]
fn change_under_twenty_filters(bencher: Bencher, nodes: usize) {
    let (mut census, name) = (census(nodes), name(0));
    let mut tallies: Vec<_> = (0..FILTERS).map(|pool| census.count(&filter(pool))).collect();
    let mut cordoned = false;
    bencher.with_inputs(|| node(0)).bench_local_values(|mut node| {
        cordoned = !cordoned;
        node.cordoned = cordoned;
        let change = census.put(&name, node, Timestamp::UNIX_EPOCH).expect("a cordon is a change");
        black_box(&mut tallies).iter_mut().for_each(|tally| tally.apply(&change));
    });
}

/// Paid for a new filter, and for each filter after a relist.
#[divan::bench(args = SIZES, sample_count = 20)]
fn count_one_filter(bencher: Bencher, nodes: usize) {
    let (census, filter) = (census(nodes), filter(0));
    bencher.bench(|| black_box(&census).count(&filter));
}

fn census(nodes: usize) -> Census {
    let mut census = Census::default();
    (0..nodes).for_each(|id| census.stage(&name(id), node(id)));
    census.finish_list(Timestamp::UNIX_EPOCH);
    census
}

fn name(id: usize) -> String {
    format!("worker-{id:06}.region-1.compute.internal")
}

fn node(id: usize) -> Node {
    let mut node = Node {
        ready: true,
        labels: (0..16)
            .map(|n| (format!("cloud.example.com/label-{n}"), "shared".into()))
            .collect(),
        ..Node::default()
    };
    node.labels.push(("kubernetes.io/hostname".into(), name(id)));
    node.labels.push(("pool".into(), (id % FILTERS).to_string()));
    node.allocatable = [("cpu", "3920m"), ("memory", "13591556Ki"), ("pods", "110")]
        .map(|(resource, amount)| (resource.into(), amount.parse().ok()))
        .into();
    node
}

fn filter(excluded_pool: usize) -> NodeFilter {
    let other_pools = Requirement::NotIn([excluded_pool.to_string()].into_iter().collect());
    let mut filter = NodeFilter {
        selector: [("pool".into(), other_pools)].into_iter().collect(),
        ..NodeFilter::default()
    };
    filter.resources.insert("memory".into());
    filter
}
