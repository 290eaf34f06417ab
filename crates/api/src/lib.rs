//! The [`scaler`] and [`resizer`] resources: for each, its spec, its status, and the parser that turns
//! a stored spec into [`scaling_core`]'s types. Nothing here talks to a cluster.
//!
//! [`ProportionalScaler`] and [`ProportionalResizer`] work with `kube::Api`. They read an object whose
//! spec the operator refuses, and pass over fields from a later release. As with any typed client, a
//! patch keeps such fields and a `replace` drops them.

mod capped;
mod crd;
mod identity;
mod input;
mod node;
mod parse;
pub mod resizer;
pub mod scaler;
mod spec;
mod status;

pub use capped::CappedList;
pub use identity::identity;
pub use input::Input;
pub use node::NodeObject;
pub use parse::InvalidSpec;
pub use resizer::spec::ProportionalResizer;
pub use scaler::spec::ProportionalScaler;
pub use status::{Condition, Readiness};
