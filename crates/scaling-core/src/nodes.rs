//! Step 1: from nodes to the size of the cluster.

mod census;
mod filter;
mod largest;
mod losses;
mod node;
mod pool;
mod sign;
mod size;
mod tally;

pub use census::{Census, NodeChange};
pub use filter::{NodeFilter, Placement, TaintPattern};
pub use largest::LargestNode;
pub(crate) use node::CPU;
pub use node::{Node, Taint, TaintEffect};
pub(crate) use size::Loss;
pub use size::{ClusterSize, Excluded, Leaving};
pub use tally::Tally;
