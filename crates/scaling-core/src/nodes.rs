//! Step 1: from nodes to the size of the cluster.

mod census;
mod filter;
mod losses;
mod node;
mod pool;
mod sign;
mod size;
mod tally;

pub use census::{Census, NodeChange};
pub use filter::{NodeFilter, Placement, TaintPattern};
pub(crate) use node::CPU;
pub use node::{Node, Taint, TaintEffect};
pub(crate) use size::Loss;
pub use size::{ClusterSize, Excluded};
pub use tally::Tally;
