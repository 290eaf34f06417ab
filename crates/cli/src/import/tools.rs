//! What each tool makes of its flags and its configuration.

pub(crate) mod addon_resizer;
pub(crate) mod cpa;
pub(crate) mod cpvpa;
pub(crate) mod sizing;
