//! Metrics and probes. This layer is told things, and knows nothing of who tells it.

mod listener;
mod metrics;
mod probes;
mod series;
mod server;

pub(crate) use self::{
    listener::listen,
    metrics::{Metrics, WatchGauge},
    probes::{Probes, Requirement},
    series::{Emit, Family, Row, Table},
    server::serve,
};
