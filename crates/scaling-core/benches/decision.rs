//! The cost of one decision, which every scaler pays whenever its node totals change.

use divan::{Bencher, black_box};
use jiff::{SignedDuration, Timestamp, tz::TimeZone};
use scaling_core::{
    ClusterSize, Dimension, History, InvalidValue, Ladder, Linear, Observation, Policy, Rate,
    RatePolicy, Rungs, Schedule, Start, Term, Tolerance,
};

const START: Timestamp = Timestamp::constant(1_800_000_000, 0);

#[derive(Clone, Copy, Debug)]
enum Spec {
    Linear,
    LongestLadder,
    Damped,
    Scheduled,
    RarestSchedules,
}

const SPECS: [Spec; 5] =
    [Spec::Linear, Spec::LongestLadder, Spec::Damped, Spec::Scheduled, Spec::RarestSchedules];

fn main() {
    divan::main();
}

#[divan::bench(args = SPECS)]
fn decide(bencher: Bencher, spec: Spec) {
    let policy = spec.policy().expect("the spec is valid");
    let (history, size, now) = after_shrinking(&policy);
    let observation = Observation::new(&size, history.replicas());
    bencher
        .with_inputs(|| history.clone())
        .bench_values(|history| black_box(&policy).decide(observation, Some(history), now));
}

#[divan::bench(args = SPECS)]
fn explain(bencher: Bencher, spec: Spec) {
    let policy = spec.policy().expect("the spec is valid");
    let (history, size, now) = after_shrinking(&policy);
    let decision = policy.decide(Observation::new(&size, history.replicas()), Some(history), now);
    bencher.bench(|| black_box(&decision).to_string());
}

#[divan::bench(args = SPECS)]
fn forecast(bencher: Bencher, spec: Spec) {
    let (policy, size) = (spec.policy().expect("the spec is valid"), ClusterSize::new(16, 64));
    let decision = policy.decide(Observation::new(&size, 1), None, START);
    bencher.bench(|| black_box(&decision).next_change());
}

impl Spec {
    fn policy(self) -> Result<Policy, InvalidValue> {
        let terms = vec![Term::new(Dimension::Nodes, 16.0)?, Term::new(Dimension::Cores, 256.0)?];
        let mut policy = Policy::new(Linear::new(terms)?);
        match self {
            Self::Linear => {}
            Self::LongestLadder => {
                let rungs = |step| Rungs::new((0..256).map(|n| (u64::from(n) * step, n)).collect());
                policy.formula = Ladder::new(rungs(80)?, rungs(20)?)?.into();
            }
            Self::Damped => {
                policy.behavior.down.tolerance = Tolerance::new(0.05)?;
                policy.behavior.down.policies = vec![RatePolicy::new(Rate::Percent, 10, 60)?];
            }
            Self::Scheduled => {
                let start = Start::cron("0 9 * * 1-5", TimeZone::UTC)?;
                let mut office =
                    Schedule::new("office".into(), start, SignedDuration::from_hours(9))?;
                office.min_replicas = Some(6);
                policy.schedules.push(office);
            }
            Self::RarestSchedules => {
                let start = Start::cron("0 0 29 2 +1", TimeZone::UTC)?;
                let leap_monday =
                    Schedule::new("leap".into(), start, SignedDuration::from_hours(1))?;
                policy.schedules = vec![leap_monday; 32];
            }
        }
        Ok(policy)
    }
}

/// A cluster that has shrunk for ten minutes, which fills the history with results that still matter.
fn after_shrinking(policy: &Policy) -> (History, ClusterSize, Timestamp) {
    let (mut now, mut size) = (START, ClusterSize::new(5000, 20_000));
    let mut history = policy.decide(Observation::new(&size, 1), None, now).into_history();
    for _ in 0..120 {
        now += SignedDuration::from_secs(5);
        size = ClusterSize::new(size.nodes - 20, size.cores - 80);
        let decision =
            policy.decide(Observation::new(&size, history.replicas()), Some(history), now);
        let write = decision.write();
        history = decision.into_history();
        if let Some(write) = write {
            history.record(write, &policy.behavior, now);
        }
    }
    (history, size, now)
}
