//! What an object tells its users and the next leader: status, conditions, history, events and
//! metrics.

mod conditions;
mod destination;
mod event_writer;
mod history;
mod object_id;
mod pin;
mod ready;
mod reporter;
mod series;
mod status;
mod status_writer;
mod urgency;

pub(crate) use self::{
    conditions::figure,
    destination::Outbox,
    event_writer::Notice,
    history::{History, Memory},
    object_id::{Noun, ObjectId},
    pin::PinChanges,
    ready::{READY, Ready},
    reporter::Reporter,
    series::{Series, emit_conditions},
    status::{Common, Draft, Report, Reports, Status},
    urgency::Urgency,
};
