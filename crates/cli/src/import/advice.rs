//! What to check before a cut-over, and how to make it.

pub(crate) mod checks;
pub(crate) mod cutover;
mod owner;
pub(crate) mod sizes;
pub(crate) mod stop;
