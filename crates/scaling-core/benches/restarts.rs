//! What resizing costs in restarts: the resizer's decision beside the rules of addon-resizer and
//! the cluster-proportional-vertical-autoscaler (CPVPA). Those rules are replayed, and their
//! programs are not run. The clock is virtual, so the table is the same on every machine.

use std::{error::Error, f64::consts::TAU, mem};

use jiff::Timestamp;
use scaling_core::{
    ClusterSize, Dimension, Term,
    resize::{
        Field, Formula, Headroom, History, Key, Observation, Policy, Progress, Resource,
        UpdateMode, Values, Workload,
    },
};

const HOUR: i64 = 3600;
const DAY: i64 = 24 * HOUR;
const MONTH: i64 = 30 * DAY;
/// The default of both older tools.
const POLL_SECONDS: usize = 10;

/// The memory request of GKE's metrics-server, in Mi.
const BASE: u64 = 35;
const PER_NODE: u64 = 4;
const MEBIBYTE: f64 = 1024.0 * 1024.0;

/// The nodes at a second.
type Cluster = fn(i64) -> u64;
/// Takes the second and the nodes, and gives the request. Its first answer is the starting value.
type Rule = Box<dyn FnMut(i64, u64) -> Request>;
type NewRule = fn() -> Rule;

/// In Mi.
struct Request {
    in_force: u64,
    /// A change of this one restarts the pods.
    in_template: u64,
}

const CLUSTERS: [(&str, Cluster); 3] = [
    ("Daily swing, 60 to 140 nodes", |second| wave(second, DAY, 60.0, 140.0)),
    ("Steady growth, 50 to 500 nodes", |second| 50 + (450 * second / MONTH).unsigned_abs()),
    // From 16, the exponential estimator's sizes are 24, 36, 54, 81, 121 and 181.
    ("Hovering, 118 to 124 nodes every 2 h", |second| wave(second, 2 * HOUR, 118.0, 124.0)),
];

const RULES: [(&str, NewRule); 8] = [
    ("ProportionalResizer, defaults", || {
        resizer(UpdateMode::Rollout, Policy::DEFAULT_HEADROOM).expect("a valid spec")
    }),
    ("ProportionalResizer, in place, headroom 0.1", || {
        resizer(UpdateMode::InPlaceOrRollout, 0.1).expect("a valid spec")
    }),
    ("CPVPA, a step for each node", || cpvpa(1)),
    ("CPVPA, a step for each 10 nodes", || cpvpa(10)),
    ("addon-resizer 1.8, linear, threshold 5", || addon_resizer(|nodes| nodes, 0)),
    ("addon-resizer 1.8, exponential, threshold 5", || addon_resizer(exponential, 0)),
    ("The same with a scale-down delay of 24 h", || addon_resizer(exponential, DAY)),
    ("addon-resizer 2, default offsets", addon_resizer_2),
];

fn main() {
    println!(
        "Resizes in 30 days; how many restart the pods; average excess over {BASE}Mi + {PER_NODE}Mi a node; time below it"
    );
    println!("\n| Rule | {} |\n|---|---|---|---|", CLUSTERS.map(|(name, _)| name).join(" | "));
    for (name, new_rule) in RULES {
        let cells = CLUSTERS.map(|(_, cluster)| replay(cluster, new_rule()));
        println!("| {name} | {} |", cells.join(" | "));
    }
}

fn replay(cluster: Cluster, mut rule: Rule) -> String {
    let mut held = rule(0, cluster(0));
    let (mut polls, mut resizes, mut rollouts, mut excess, mut short) = (0.0, 0, 0, 0.0, 0.0);
    for second in (0..MONTH).step_by(POLL_SECONDS) {
        let nodes = cluster(second);
        let request = rule(second, nodes);
        resizes += u32::from(request.in_force != held.in_force);
        rollouts += u32::from(request.in_template != held.in_template);
        held = request;
        polls += 1.0;
        excess += (held.in_force as f64 / memory(nodes) as f64 - 1.0).max(0.0);
        short += f64::from(held.in_force < memory(nodes));
    }
    format!("{resizes}; {rollouts}; {:.0}%; {:.2}%", 100.0 * excess / polls, 100.0 * short / polls)
}

/// Begins at `low`.
fn wave(second: i64, period: i64, low: f64, high: f64) -> u64 {
    let rise = (1.0 - (TAU * second as f64 / period as f64).cos()) / 2.0;
    (low + (high - low) * rise).round() as u64
}

fn memory(nodes: u64) -> u64 {
    BASE + PER_NODE * nodes
}

/// The operator's own code. It decides when the size changes and when it has asked to be woken. Every
/// pod has room to grow.
fn resizer(update_mode: UpdateMode, headroom: f64) -> Result<Rule, Box<dyn Error>> {
    let key = Key::new("server", Field::Requests, Resource::Memory);
    let terms = vec![Term::new(Dimension::Nodes, 1.0)?];
    let formula =
        Formula::new(format!("{BASE}Mi").parse()?, format!("{PER_NODE}Mi").parse()?, terms)?;
    let policy = Policy {
        update_mode,
        headroom: Headroom::new(headroom)?,
        ..Policy::new([(key.clone(), formula)].into_iter().collect())
    };
    let progress = (update_mode == UpdateMode::InPlaceOrRollout).then(Progress::complete);

    let (mut template, mut history) = (None, History::default());
    let (mut last_nodes, mut wake_at) = (None, None);
    Ok(Box::new(move |second, nodes| {
        let now = Timestamp::from_second(second).expect("a second of the month");
        let size = ClusterSize::new(nodes, 0);
        let first = || policy.recommend(&size, Workload::none(), now).recommended().into();
        let template: &mut Workload = template.get_or_insert_with(first);
        while last_nodes.replace(nodes) != Some(nodes) || wake_at.is_some_and(|at| at <= now) {
            let workload = history.follow(&policy, template, progress.as_ref().map(|_| &[][..]));
            let in_place = progress.as_ref();
            let observation = Observation { in_place, ..Observation::new(&size, &workload) };
            let decision = policy.decide(observation, Some(mem::take(&mut history)), now);
            let write = decision.write().cloned();
            wake_at = if write.is_some() { Some(now) } else { decision.wake_at() };
            history = decision.into_history();
            if let Some(write) = write {
                write.apply_to(&mut template.values);
                history.record(&write, template, now);
            }
        }
        let request = |values: &Values| (values[&key].as_f64() / MEBIBYTE) as u64;
        let in_force = request(&history.in_force(&policy, template).values);
        Request { in_force, in_template: request(&template.values) }
    }))
}

/// A rule that writes each request to the pod template.
fn rolling_out(mut rule: impl FnMut(i64, u64) -> u64 + 'static) -> Rule {
    Box::new(move |second, nodes| {
        let request = rule(second, nodes);
        Request { in_force: request, in_template: request }
    })
}

/// It writes whenever its formula's result changes.
fn cpvpa(nodes_per_step: u64) -> Rule {
    rolling_out(move |_, nodes| memory(nodes.next_multiple_of(nodes_per_step)))
}

/// It writes when the request is more than 5% off the estimate, in whole percent rounded down. A cut
/// waits until `scale_down_delay` has passed since its last write.
fn addon_resizer(estimate: fn(u64) -> u64, scale_down_delay: i64) -> Rule {
    let (mut held, mut last_write) = (0, 0);
    rolling_out(move |second, nodes| {
        let expected = memory(estimate(nodes));
        let percent = 100 * held / expected;
        if percent < 95 || (percent > 105 && second >= last_write + scale_down_delay) {
            (held, last_write) = (expected, second);
        }
        held
    })
}

/// From the default `--minClusterSize`, it grows by half, rounding down, until it covers the nodes.
fn exponential(nodes: u64) -> u64 {
    let mut size = 16;
    while size < nodes {
        size += size / 2;
    }
    size
}

/// It accepts the request for 20% fewer or more nodes. Beyond that, it writes the request for 10%
/// fewer or more, whichever is nearer.
fn addon_resizer_2() -> Rule {
    let mut held = None;
    rolling_out(move |_, nodes| {
        let fewer = |percent: u64| memory(nodes - (nodes * percent).div_ceil(100));
        let more = |percent: u64| memory(nodes + (nodes * percent).div_ceil(100));
        *held.insert(match held {
            None => memory(nodes),
            Some(low) if low < fewer(20) => fewer(10),
            Some(high) if high > more(20) => more(10),
            Some(fine) => fine,
        })
    })
}
