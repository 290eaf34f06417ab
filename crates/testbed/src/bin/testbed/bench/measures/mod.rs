//! The measures. Each leaves the cluster at the size at which it found it.

pub(super) mod burst;
pub(super) mod churn;
pub(super) mod fan_out;
pub(super) mod heartbeats;
pub(super) mod latency;
pub(super) mod pods;
pub(super) mod relist;
pub(super) mod single;
pub(super) mod start;
pub(super) mod tenants;
pub(super) mod unrelated;

use std::thread::sleep;
use std::time::Instant;

use testbed::Process;

use super::figures::Who;

/// The programs that are running.
type Contenders<'a> = &'a [(Who, &'a Process)];

fn sleep_until(instant: Instant) {
    sleep(instant.saturating_duration_since(Instant::now()));
}
