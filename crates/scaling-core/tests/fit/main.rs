//! Learning a formula from usage.

#![expect(clippy::unwrap_used, reason = "a helper that fails should fail its test")]

mod properties;
mod stories;

use jiff::{SignedDuration, Timestamp};
use scaling_core::fit::Reading;

const MI: f64 = 1024.0 * 1024.0;

fn hourly(amounts: impl IntoIterator<Item = f64>) -> Vec<Reading> {
    let at = |hour| Timestamp::UNIX_EPOCH + SignedDuration::from_hours(hour);
    (0..).zip(amounts).map(|(hour, amount)| Reading { at: at(hour), amount }).collect()
}
