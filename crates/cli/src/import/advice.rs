//! What to check before a cut-over, and how to make it.

pub(crate) mod current;
pub(crate) mod cutover;
pub(crate) mod owner;
pub(crate) mod stop;
