//! How long a failover takes with the default timings.

use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use testbed::{Cluster, Signal, eventually_eq};

use super::replica::Pair;

/// The leader's period of renewal. The signal may come at any point of it.
const RENEWAL_MILLISECONDS: u64 = 2000;

/// Prints the times from the signal until the standby's `leader` metric is 1.
pub(super) fn measure(cluster: &Cluster, binary: &Path, count: u16, random: &mut fastrand::Rng) {
    if count == 0 {
        return;
    }
    let mut pair = Pair::start(cluster, binary, &["--leader-election-id", "failover"], None);
    for (name, signal) in [("SIGTERM", Signal::TERM), ("kill -9", Signal::KILL)] {
        let mut time_one = || {
            let leader = pair.leader();
            sleep(Duration::from_millis(random.u64(..RENEWAL_MILLISECONDS)));
            let signalled = Instant::now();
            pair.operators[leader].signal(signal);
            eventually_eq("the standby's leadership", || pair.leads(1 - leader), true);
            let took = signalled.elapsed();
            pair.restart(leader, signal);
            took
        };
        let mut times: Vec<_> = (0..count).map(|_| time_one().as_secs_f64()).collect();
        times.sort_by(f64::total_cmp);
        println!("Failover after {name}, in seconds: {times:.2?}");
    }
}
