//! Counts nodes and decides replica counts. No Kubernetes types, no I/O and no clock: `now` is an
//! argument, and each decision says when it next needs waking.
//!
//! Comments refer to the eight steps of a decision by their numbers in `docs/reference/decision.md`. Steps 1 to 3
//! give the *recommendation*, the replica count that suits the cluster. Steps 4 to 8 choose how far to
//! move towards it now. Tolerance, stabilization windows and rate policies are together called
//! *damping*.
//!
//! One replica for each node, on a cluster that shrinks from ten nodes to four:
//!
//! ```
//! use jiff::Timestamp;
//! use scaling_core::{ClusterSize, Dimension, Linear, Observation, Policy, Term};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let policy = Policy::new(Linear::new(vec![Term::new(Dimension::Nodes, 1.0)?])?);
//! let (large, small) = (ClusterSize::new(10, 40), ClusterSize::new(4, 16));
//! let noon: Timestamp = "2027-01-04T12:00:00Z".parse()?;
//!
//! // The target runs one replica. Scaling up is immediate.
//! let first = policy.decide(Observation::new(&large, 1), None, noon);
//! let write = first.write().ok_or("ten nodes need more than one replica")?;
//! assert_eq!(write.to(), 10);
//!
//! // The caller makes the write, and only then tells the history.
//! let mut history = first.into_history();
//! history.record(write, &policy.behavior, noon);
//!
//! // Six nodes leave. The default window holds the count for five minutes.
//! let held = policy.decide(Observation::new(&small, 10), Some(history), noon);
//! assert_eq!(
//!     held.to_string(),
//!     "4 nodes / 1 per replica = 4; holding 10 until 12:05:00Z (scale-down window 300s)",
//! );
//!
//! let later = held.wake_at().ok_or("a window ends")?;
//! let released = policy.decide(Observation::new(&small, 10), Some(held.into_history()), later);
//! assert_eq!(released.desired(), 4);
//! # Ok(()) }
//! ```

mod behavior;
mod bounds;
mod calendar;
mod contest;
mod decision;
mod explain;
pub mod fit;
mod forecast;
mod formula;
mod history;
mod invalid;
mod limit;
mod nodes;
mod not_ready;
mod now;
mod observation;
mod policy;
mod quantity;
mod recommendation;
pub mod resize;
mod schedule;
mod selector;
mod tolerance;
mod write;

pub use behavior::{Behavior, Direction, Rate, RatePolicy, Rules, Select, Tolerance, Window};
pub use contest::{Contest, ContestRules};
pub use decision::Decision;
pub use formula::{Combine, Dimension, Formula, Ladder, Linear, Rungs, Term};
pub use history::History;
pub use invalid::InvalidValue;
pub use limit::{LimitReason, MAX_REPLICAS};
pub use nodes::{
    Census, ClusterSize, Excluded, LargestNode, Leaving, Node, NodeChange, NodeFilter, Placement,
    Taint, TaintEffect, TaintPattern, Tally,
};
pub use not_ready::NotReadyHold;
pub use now::{Now, whole_second_after};
pub use observation::{Observation, Stale, TargetRange};
pub use policy::{Pin, Policy, Zones};
pub use quantity::Quantity;
pub use recommendation::{NoNodes, Recommendation};
pub use schedule::{Schedule, Start};
pub use selector::{LabelValues, Requirement, Selector};
pub use write::Write;
