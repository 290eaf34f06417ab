//! Another API server on a cluster's etcd, which can lose etcd and go on running.

use std::net::SocketAddr;

use anyhow::Result;

use crate::control_plane::{self, Setup};
use crate::port::Port;
use crate::{Process, Proxy};

/// An API server that reaches etcd through a relay. [`Proxy::divert`] leads a client to it.
pub struct SecondServer {
    _process: Process,
    relay: Proxy,
    port: Port,
}

impl SecondServer {
    pub(crate) fn start(setup: &Setup, etcd: SocketAddr) -> Result<Self> {
        let (relay, port) = (Proxy::start(etcd), Port::reserve()?);
        let process =
            control_plane::start_api_server(setup, port.address, relay.address(), || Ok(()))?;
        Ok(Self { _process: process, relay, port })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.port.address
    }

    /// Stalls the relay. The server still accepts watches and ends them on time, but they show no change.
    #[track_caller]
    pub fn freeze(&self) {
        self.relay.stall();
    }

    /// Lets it catch up with etcd.
    #[track_caller]
    pub fn thaw(&self) {
        self.relay.heal();
    }
}
