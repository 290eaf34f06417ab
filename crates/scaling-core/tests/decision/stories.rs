//! Each rule of the decision as a short story, with the words that the user reads.

mod bounds;
mod clocks;
mod damping;
mod demand;
mod doubt;
mod failed_nodes;
mod floors;
mod history;
mod inputs;
mod other_writers;
mod pin;
mod placement;
mod stale;
mod tolerance;
mod virtual_nodes;
mod zones;

use jiff::SignedDuration;
use scaling_core::{
    Behavior, Dimension, Ladder, Linear, Policy, Rate, RatePolicy, Rungs, Schedule, Start, Term,
    Tolerance, Window,
};

use crate::scaler::at;

fn linear(nodes_per_replica: f64, edit: impl FnOnce(&mut Linear)) -> Policy {
    let term = Term::new(Dimension::Nodes, nodes_per_replica).unwrap();
    let mut linear = Linear::new(vec![term]).unwrap();
    edit(&mut linear);
    Policy::new(linear)
}

/// One replica for each node, with the default scale-down window of 300 s.
fn one_per_node() -> Policy {
    linear(1.0, |_| {})
}

/// One replica for so many objects of the input `pods`, whatever the nodes.
fn by_pods(pods_per_replica: f64) -> Policy {
    let term = Term::new(Dimension::Input("pods".into()), pods_per_replica).unwrap();
    Policy::new(Linear::new(vec![term]).unwrap())
}

fn ladder(cores: &[(u64, u32)], nodes: &[(u64, u32)]) -> Policy {
    let [cores, nodes] = [cores, nodes].map(|rungs| Rungs::new(rungs.to_vec()).unwrap());
    Policy::new(Ladder::new(cores, nodes).unwrap())
}

fn undamped(mut policy: Policy) -> Policy {
    policy.behavior = Behavior::undamped();
    policy
}

/// With these tolerances and no other damping.
fn tolerant(policy: Policy, up: f64, down: f64) -> Policy {
    let mut policy = undamped(policy);
    policy.behavior.up.tolerance = Tolerance::new(up).unwrap();
    policy.behavior.down.tolerance = Tolerance::new(down).unwrap();
    policy
}

fn window(seconds: i64) -> Window {
    Window::from_secs(seconds).unwrap()
}

fn pods_a_minute(pods: i32) -> RatePolicy {
    RatePolicy::new(Rate::Pods, pods, 60).unwrap()
}

fn percent_a_minute(percent: i32) -> RatePolicy {
    RatePolicy::new(Rate::Percent, percent, 60).unwrap()
}

fn schedule(name: &str, [from, to]: [i64; 2], min: Option<u32>, max: Option<u32>) -> Schedule {
    let duration = SignedDuration::from_secs(to - from);
    let mut schedule = Schedule::new(name.into(), Start::once(at(from)), duration).unwrap();
    (schedule.min_replicas, schedule.max_replicas) = (min, max);
    schedule
}
