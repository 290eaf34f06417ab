//! The parts of a spec that both kinds have. Doc comments here are the text of `kubectl explain`.

#![expect(missing_docs, reason = "the schema takes each text once, from a field or from its type")]

mod inputs;
mod names;
mod nodes;
mod pin;
mod terms;

pub use self::{inputs::*, nodes::*, terms::*};
pub(crate) use self::{names::*, pin::end_of_a_pin};
