//! Talking to the API server: requests, retries, request slots, watches and the Lease.

mod backoff;
mod client;
mod connect;
mod discovery;
mod failure;
mod leadership;
mod lease;
mod params;
mod pool;
mod protobuf;
pub(crate) mod remedy;
mod slots;
mod watch;

pub(crate) use self::{
    backoff::Backoff,
    client::client,
    connect::find_cluster,
    discovery::{ServedKind, discover},
    failure::{Failure, one_line},
    leadership::Leadership,
    lease::Elector,
    params::{NAME, by_name, empty_patch, json_patch, patch_params, post_params},
    slots::{Priority, Slot, Slots, Ticket},
    watch::{Confirmation, Event, Metadata, Protobuf, Query, Versioned, Watcher},
};
