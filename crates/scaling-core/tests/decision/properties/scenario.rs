//! Random specs and events as plain numbers, which the oracle reads without the crate's help.

use jiff::{SignedDuration, tz::TimeZone};
use proptest::{collection::vec, option, prelude::*, sample::select};
use scaling_core::{
    Combine, Dimension, Ladder, Linear, Pin, Policy, Rate, RatePolicy, Rules, Rungs, Schedule,
    Select, Stale, Start, TargetRange, Term, Tolerance, Window, Zones,
};

use crate::scaler::{Scaler, at};

const GPU: &str = "nvidia.com/gpu";
const INPUT: &str = "pods";

#[derive(Clone, Debug)]
pub(super) struct Spec {
    pub(super) formula: Formula,
    pub(super) schedules: Vec<Period>,
    pub(super) replicas_per_node: u32,
    pub(super) spare_nodes: u32,
    pub(super) min_replicas: Option<u32>,
    pub(super) max_replicas: Option<u32>,
    /// The least for each zone, and whether the count is even.
    pub(super) zones: Option<(u32, bool)>,
    /// The count, and the second at which it ends.
    pub(super) pin: Option<(u32, Option<i64>)>,
    pub(super) target: Target,
    pub(super) allow_empty: bool,
    pub(super) up: Damping,
    pub(super) down: Damping,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Target {
    Workload,
    Hpa { max: u32 },
    ScaledObject { idle: Option<u32>, max: u32 },
}

#[derive(Clone, Debug)]
pub(super) enum Formula {
    Linear {
        /// Hundredths of a node, a core, a GPU and a pod for each replica; 0 if unused.
        per_replica: [u32; 4],
        combine: Combine,
        base_hundredths: u32,
        min: u32,
        max: Option<u32>,
        prevent_single_point_failure: bool,
        scale_to_zero: bool,
    },
    /// The rungs for nodes, cores and pods.
    Ladder([Vec<(u64, u32)>; 3]),
}

#[derive(Clone, Debug)]
pub(super) struct Period {
    /// Seconds after noon; if `None`, every other minute.
    pub(super) start: Option<i64>,
    pub(super) seconds: i64,
    pub(super) min: Option<u32>,
    pub(super) max: Option<u32>,
}

#[derive(Clone, Debug)]
pub(super) struct Damping {
    pub(super) tolerance_percent: u32,
    pub(super) window: i64,
    pub(super) select: Select,
    /// Type, value and period.
    pub(super) policies: Vec<(Rate, i32, i64)>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Cluster {
    /// Nodes, cores, GPUs and pods. Pods are 0 unless they are counted.
    pub(super) amounts: [u64; 4],
    pub(super) pods_are_counted: bool,
    pub(super) zones: u64,
    pub(super) placeable: Option<u64>,
    /// Placeable nodes that are cordoned or NotReady.
    pub(super) closed: u64,
    /// The target's available pods, if it says.
    pub(super) available: Option<u32>,
    pub(super) stale: Option<Watch>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Watch {
    Nodes,
    Unserved,
    Counting,
    Input,
    Other,
}

#[derive(Clone, Debug)]
pub(super) struct Step {
    pub(super) cluster: Cluster,
    /// The count that someone else sets.
    pub(super) overwrite: Option<u32>,
    /// The seconds until the next step.
    pub(super) lasts: i64,
}

#[derive(Clone, Debug)]
pub(super) struct Scenario {
    pub(super) spec: Spec,
    pub(super) replicas: u32,
    pub(super) steps: Vec<Step>,
}

impl Spec {
    pub(super) fn scaler(&self, replicas: u32) -> Scaler {
        let mut policy = Policy::new(self.formula.build());
        policy.schedules = self.schedules.iter().map(Period::build).collect();
        (policy.replicas_per_node, policy.spare_nodes) = (self.replicas_per_node, self.spare_nodes);
        (policy.min_replicas, policy.max_replicas) = (self.min_replicas, self.max_replicas);
        policy.allow_empty = self.allow_empty;
        (policy.behavior.up, policy.behavior.down) = (self.up.build(), self.down.build());
        policy.zones =
            self.zones.map(|(min_replicas_per_zone, even)| Zones { min_replicas_per_zone, even });
        policy.pin = self.pin.map(|(replicas, until)| Pin { replicas, until: until.map(at) });
        let range = match self.target {
            Target::Workload => None,
            Target::Hpa { max } => Some(TargetRange::hpa(max)),
            Target::ScaledObject { idle, max } => Some(TargetRange::scaled_object(idle, max)),
        };
        Scaler { range, ..Scaler::new(policy, 0, replicas) }
    }
}

impl Formula {
    fn build(&self) -> scaling_core::Formula {
        match *self {
            Self::Linear {
                per_replica,
                combine,
                base_hundredths,
                min,
                max,
                prevent_single_point_failure,
                scale_to_zero,
            } => {
                let (gpus, pods) =
                    (Dimension::Resource(GPU.into()), Dimension::Input(INPUT.into()));
                let terms = [Dimension::Nodes, Dimension::Cores, gpus, pods]
                    .into_iter()
                    .zip(per_replica)
                    .filter_map(|(dimension, n)| Term::new(dimension, f64::from(n) / 100.0).ok());
                let mut linear = Linear::new(terms.collect()).unwrap();
                (linear.combine, linear.base) = (combine, f64::from(base_hundredths) / 100.0);
                (linear.min, linear.max, linear.scale_to_zero) = (min, max, scale_to_zero);
                linear.prevent_single_point_failure = prevent_single_point_failure;
                linear.into()
            }
            Self::Ladder(ref lists) => {
                let [nodes, cores, pods] = lists.clone().map(|rungs| Rungs::new(rungs).unwrap());
                Ladder::with_inputs(cores, nodes, [(INPUT.into(), pods)].into()).unwrap().into()
            }
        }
    }
}

impl Period {
    fn build(&self) -> Schedule {
        let start = match self.start {
            Some(second) => Start::once(at(second)),
            None => Start::cron("*/2 * * * *", TimeZone::UTC).unwrap(),
        };
        let duration = SignedDuration::from_secs(self.seconds);
        let mut schedule = Schedule::new("period".into(), start, duration).unwrap();
        (schedule.min_replicas, schedule.max_replicas) = (self.min, self.max);
        schedule
    }
}

impl Damping {
    fn build(&self) -> Rules {
        Rules {
            tolerance: Tolerance::new(f64::from(self.tolerance_percent) / 100.0).unwrap(),
            window: Window::from_secs(self.window).unwrap(),
            select: self.select,
            policies: (self.policies.iter())
                .map(|&(rate, value, period)| RatePolicy::new(rate, value, period).unwrap())
                .collect(),
        }
    }
}

impl Step {
    pub(super) fn happen_to(&self, scaler: &mut Scaler) {
        let cluster @ Cluster { amounts: [nodes, cores, gpus, pods], placeable, stale, .. } =
            self.cluster;
        (scaler.size.nodes, scaler.size.cores, scaler.size.placeable) = (nodes, cores, placeable);
        scaler.size.resources.insert(GPU.into(), gpus.to_string().parse().unwrap());
        scaler.size.inputs =
            cluster.pods_are_counted.then(|| (INPUT.into(), pods)).into_iter().collect();
        scaler.size.zones = Some(cluster.zones);
        scaler.size.open = placeable.map(|nodes| nodes.saturating_sub(cluster.closed));
        scaler.running = cluster.available;
        scaler.stale = Vec::from_iter(stale.map(|watch| match watch {
            Watch::Nodes => Stale::Nodes,
            Watch::Unserved => Stale::Unserved(INPUT),
            Watch::Counting => Stale::Counting(INPUT),
            Watch::Input => Stale::Input(INPUT),
            Watch::Other => Stale::Other("deployments"),
        }));
        scaler.replicas = self.overwrite.unwrap_or(scaler.replicas);
    }
}

fn sometimes() -> impl Strategy<Value = bool> {
    prop::bool::weighted(0.25)
}

/// A minimum and a maximum that is not below it, each present with this probability.
fn range(probability: f64) -> impl Strategy<Value = (Option<u32>, Option<u32>)> {
    (option::weighted(probability, 0..15u32), option::weighted(probability, 0..25u32))
        .prop_map(|(min, more)| (min, more.map(|more| min.unwrap_or(0) + more)))
}

pub(super) fn linear() -> impl Strategy<Value = Formula> {
    let term = || select(&[0, 0, 0, 25, 70, 100, 150, 400, 600][..]);
    let terms =
        [term(), term(), term(), term()].prop_map(|n| if n == [0; 4] { [100, 0, 0, 0] } else { n });
    let combine = select(&[Combine::Max, Combine::Min, Combine::Sum][..]);
    (terms, combine, select(&[0, 0, 50, 200][..]), range(0.25), sometimes(), sometimes()).prop_map(
        |(per_replica, combine, base_hundredths, (min, max), prevent, scale_to_zero)| {
            Formula::Linear {
                per_replica,
                combine,
                base_hundredths,
                min: min.unwrap_or(0),
                max: max.filter(|&max| max > 0),
                prevent_single_point_failure: prevent,
                scale_to_zero,
            }
        },
    )
}

fn ladder() -> impl Strategy<Value = Formula> {
    let rungs = |top: u64| prop::collection::btree_map(0..top, 0..30u32, 0..6);
    let list = |top| option::weighted(0.6, rungs(top)).prop_map(Option::unwrap_or_default);
    [list(30), list(100), list(40)]
        .prop_filter("no rung", |lists| lists.iter().any(|rungs| !rungs.is_empty()))
        .prop_map(|lists| Formula::Ladder(lists.map(|rungs| rungs.into_iter().rev().collect())))
}

fn damping() -> impl Strategy<Value = Damping> {
    let policy = prop_oneof![
        (Just(Rate::Pods), 1..6, 1..60i64),
        (Just(Rate::Percent), select(&[1, 10, 33, 50, 100, 250][..]), 1..60i64),
    ];
    let selects = &[Select::Max, Select::Max, Select::Min, Select::Min, Select::Disabled][..];
    let window = prop_oneof![Just(0), 1..60i64];
    (select(&[0, 0, 5, 10, 25, 50, 99][..]), window, select(selects), vec(policy, 0..3)).prop_map(
        |(tolerance_percent, window, select, policies)| Damping {
            tolerance_percent,
            window,
            select,
            policies,
        },
    )
}

pub(super) fn spec() -> impl Strategy<Value = Spec> {
    let period = (option::weighted(0.9, -20..200i64), 1..150i64, range(0.6))
        .prop_map(|(start, seconds, (min, max))| Period { start, seconds, min, max });
    let target = prop_oneof![
        6 => Just(Target::Workload),
        1 => (1..40u32).prop_map(|max| Target::Hpa { max }),
        1 => (option::of(0..3u32), 3..40u32).prop_map(|(idle, max)| Target::ScaledObject { idle, max }),
    ];
    let zones = option::weighted(0.3, (0..3u32, any::<bool>()));
    let pin = option::weighted(0.2, (0..40u32, option::weighted(0.9, -10..120i64)));
    let bounds = (vec(period, 0..4), 1..3u32, 0..3u32, range(0.2), zones, pin, target);
    (prop_oneof![2 => linear(), 1 => ladder()], bounds, sometimes(), damping(), damping()).prop_map(
        |(
            formula,
            (schedules, replicas_per_node, spare_nodes, (min, max), zones, pin, target),
            empty,
            up,
            down,
        )| {
            Spec {
                formula,
                schedules,
                replicas_per_node,
                spare_nodes,
                min_replicas: min,
                max_replicas: max,
                zones,
                pin,
                target,
                allow_empty: empty,
                up,
                down,
            }
        },
    )
}

pub(super) fn step() -> impl Strategy<Value = Step> {
    let nodes = prop_oneof![1 => 0..3u64, 4 => 0..30u64];
    let pods = option::weighted(0.9, prop_oneof![1 => Just(0), 4 => 0..40u64]);
    let placement = (option::weighted(0.3, 0..20u64), 0..8u64, option::of(0..20u32));
    let stale = option::weighted(
        0.2,
        select(&[Watch::Nodes, Watch::Unserved, Watch::Counting, Watch::Input, Watch::Other][..]),
    );
    let cluster = (nodes, 0..8u64, 0..3u64, pods, 0..5u64, placement, stale).prop_map(
        |(
            nodes,
            missing_cores,
            gpus_per_node,
            pods,
            zones,
            (placeable, closed, available),
            stale,
        )| {
            let cores = (nodes * 4).saturating_sub(missing_cores);
            let amounts = [nodes, cores, nodes * gpus_per_node, pods.unwrap_or(0)];
            let pods_are_counted = pods.is_some();
            Cluster { amounts, pods_are_counted, zones, placeable, closed, available, stale }
        },
    );
    (cluster, option::weighted(0.2, 0..40u32), prop_oneof![0..5i64, 0..50i64])
        .prop_map(|(cluster, overwrite, lasts)| Step { cluster, overwrite, lasts })
}

pub(super) fn scenario() -> impl Strategy<Value = Scenario> {
    (spec(), 0..30u32, vec(step(), 1..14)).prop_map(|(spec, replicas, steps)| Scenario {
        spec,
        replicas,
        steps,
    })
}
