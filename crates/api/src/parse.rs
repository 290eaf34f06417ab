//! What the parsers of both kinds share.
//!
//! They repeat the checks of the schema: a stored object may be older than a rule, and a file has not
//! been validated by an API server at all.

mod field;
pub(crate) mod inputs;
mod json;
mod names;
pub(crate) mod nodes;
mod quantity;
mod until;

pub use self::field::InvalidSpec;
pub(crate) use self::{
    field::{FieldPath, Syntax},
    json::{deserialize, from_raw},
    names::{API_VERSION, KIND, NAME, qualified_name},
    quantity::quantity,
    until::until,
};
