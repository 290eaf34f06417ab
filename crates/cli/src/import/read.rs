//! From files and the cluster to the containers and charts that run one of the tools.

pub(crate) mod chart;
pub(crate) mod command;
pub(crate) mod container;
pub(crate) mod fields;
pub(crate) mod flags;
pub(crate) mod inputs;
pub(crate) mod json;
pub(crate) mod release;
pub(crate) mod slips;
pub(crate) mod source;
pub(crate) mod survey;
pub(crate) mod target;
pub(crate) mod tool;
pub(crate) mod traces;
pub(crate) mod unread;
pub(crate) mod version;
