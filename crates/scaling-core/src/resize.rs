//! Decides the requests and limits of containers. Each write restarts pods, so writes are few.
//!
//! Memory of 35Mi and 4Mi for each node, on a cluster that grows from 100 nodes to 126:
//!
//! ```
//! use jiff::Timestamp;
//! use scaling_core::resize::{Field, Formula, Key, Observation, Policy, Resource, Values};
//! use scaling_core::{ClusterSize, Dimension, Term};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let memory = Key::new("server", Field::Requests, Resource::Memory);
//! let per_node = vec![Term::new(Dimension::Nodes, 1.0)?];
//! let formula = Formula::new("35Mi".parse()?, "4Mi".parse()?, per_node)?;
//! let policy = Policy::new([(memory.clone(), formula)].into_iter().collect());
//! let template: Values = [(memory.clone(), "535Mi".parse()?)].into_iter().collect();
//! let (before, after) = (ClusterSize::new(100, 400), ClusterSize::new(126, 504));
//! let noon: Timestamp = "2027-01-04T12:00:00Z".parse()?;
//!
//! let steady = policy.decide(Observation::new(&before, &template), None, noon);
//! assert!(steady.write().is_none());
//!
//! // 126 nodes need 539Mi. The resizer waits 30 seconds, in case more nodes follow.
//! let grown = Observation::new(&after, &template);
//! let waiting = policy.decide(grown, Some(steady.into_history()), noon);
//! let later = waiting.wake_at().ok_or("the wait ends")?;
//! let due = policy.decide(grown, Some(waiting.into_history()), later);
//! let write = due.write().ok_or("535Mi is too little")?.clone();
//! assert_eq!(write.values()[&memory].to_string(), "667Mi");
//!
//! // The caller makes the write, and only then tells the history.
//! due.into_history().record(&write, later);
//! # Ok(()) }
//! ```

mod contest;
mod decision;
mod explain;
mod formula;
mod history;
mod policy;
mod values;
mod write;

pub use decision::{Decision, Observation};
pub use formula::Formula;
pub use history::History;
pub use policy::{Delay, Headroom, Policy, Recommendation};
pub use values::{Field, Key, PerValue, Resource, Values};
pub use write::Write;
