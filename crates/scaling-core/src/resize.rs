//! Decides the requests and limits of containers. A write may restart pods, so writes are few.
//!
//! Memory of 35Mi and 4Mi for each node, on a cluster that grows from 100 nodes to 126:
//!
//! ```
//! use jiff::Timestamp;
//! use scaling_core::resize::{Field, Formula, Key, Observation, Policy, Resource, Workload};
//! use scaling_core::{ClusterSize, Dimension, Term};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let memory = Key::new("server", Field::Requests, Resource::Memory);
//! let per_node = vec![Term::new(Dimension::Nodes, 1.0)?];
//! let formula = Formula::new("35Mi".parse()?, "4Mi".parse()?, per_node)?;
//! let policy = Policy::new([(memory.clone(), formula)].into_iter().collect());
//! let mut workload = Workload::default();
//! workload.values.insert(memory.clone(), "535Mi".parse()?);
//! let (before, after) = (ClusterSize::new(100, 400), ClusterSize::new(126, 504));
//! let noon: Timestamp = "2027-01-04T12:00:00Z".parse()?;
//!
//! let steady = policy.decide(Observation::new(&before, &workload), None, noon);
//! assert!(steady.write().is_none());
//!
//! // 126 nodes need 539Mi. The resizer waits 30 seconds, in case more nodes follow.
//! let grown = Observation::new(&after, &workload);
//! let waiting = policy.decide(grown, Some(steady.into_history()), noon);
//! let later = waiting.wake_at().ok_or("the wait ends")?;
//! let due = policy.decide(grown, Some(waiting.into_history()), later);
//! let write = due.write().ok_or("535Mi is too little")?.clone();
//! assert_eq!(write.values()[&memory].to_string(), "667Mi");
//!
//! // The caller makes the write, and only then tells the history.
//! let mut history = due.into_history();
//! write.apply_to(&mut workload.values);
//! history.record(&write, &workload, later);
//! # Ok(()) }
//! ```

mod amounts;
mod bounds;
mod decision;
mod explain;
mod factor;
mod formula;
mod growing;
mod history;
mod hold;
mod in_force;
mod in_place;
mod limit_range;
mod observation;
mod oom;
mod over_quota;
mod pairs;
mod pod;
mod policy;
mod progress;
mod qos;
mod quota;
mod recommendation;
mod replacement;
mod rival;
mod shrinking;
mod sizing;
mod strategy;
mod trial;
mod values;
mod workload;
mod write;

pub use decision::Decision;
pub use factor::Factor;
pub use formula::Formula;
pub use history::History;
pub use in_force::Kill;
pub use limit_range::{Constraints, LimitRange, PerResource};
pub use observation::{Count, Observation, Obstacle, Pods};
pub use oom::Verdict;
pub use pod::{Kubelet, Phase, Pod, Resize, Room, Standing};
pub use policy::{Delay, Headroom, OnOomKill, Pin, Policy, UpdateMode};
pub use progress::Progress;
pub use quota::{Allowance, Growth, Measure, Quota};
pub use recommendation::Recommendation;
pub use sizing::Override;
pub use strategy::{Holdback, Order, Strategy};
pub use values::{Field, Key, PerValue, Resource, Values};
pub use workload::{Container, PodResources, Role, Workload};
pub use write::{HandOver, Write};
