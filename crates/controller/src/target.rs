//! What any kind of object needs to look after a target: the facts about it, what it is known to
//! hold, writes that fail, its available pods, and who else claims it.

mod availability;
mod claims;
mod facts;
mod feeds;
mod guard;
mod reading;
mod release;
mod reservations;
mod retry;
mod writes;

pub(crate) use self::{
    availability::Availability,
    facts::Facts,
    feeds::{Feeds, Needs, Sources},
    guard::Guard,
    reading::{Reading, Unknown},
    release::Release,
    reservations::Reservation,
    retry::{FailedRequest, ReadError},
    writes::Writes,
};
