//! The resizer's decision, on a virtual clock: a story for each rule, and properties over all
//! settings.
#![expect(clippy::unwrap_used, reason = "a failed set-up fails the test")]

mod census;
mod explanations;
mod properties;
mod resizer;
mod runnable;
mod stories;
