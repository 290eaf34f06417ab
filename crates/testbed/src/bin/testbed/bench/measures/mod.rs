//! The measures. Each leaves the cluster at the size at which it found it.

mod burst;
pub(super) mod churn;
mod cut;
pub(super) mod fan_out;
pub(super) mod growth;
mod heartbeats;
mod latency;
pub(super) mod load;
pub(super) mod nodes_file;
pub(super) mod policies;
mod relist;
pub(super) mod resize;
mod start;
pub(super) mod tenants;

use std::thread::sleep;
use std::time::Instant;

fn sleep_until(instant: Instant) {
    sleep(instant.saturating_duration_since(Instant::now()));
}
