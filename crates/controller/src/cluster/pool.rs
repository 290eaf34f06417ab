//! Giving up the open connections, so that the next requests make new ones.
//!
//! A connection stays with the API server that a balancer chose for it, however sick that server is.

use std::{collections::HashMap, net::SocketAddr};

use http::Response;
use hyper_util::client::legacy::connect::{CaptureConnection, HttpInfo};
use parking_lot::Mutex;

/// Nothing says when a connection has closed, so the record of them needs a bound.
const MAX_REMEMBERED: usize = 256;

/// The connections that may be in the client's pool, by their local address.
#[derive(Default)]
pub(super) struct Pool(Mutex<HashMap<Option<SocketAddr>, CaptureConnection>>);

impl Pool {
    /// Remembers the connection that has brought `reply`.
    pub(super) fn remember<B>(&self, connection: CaptureConnection, reply: &Response<B>) {
        if self.0.lock().len() >= MAX_REMEMBERED {
            self.retire_all();
        }
        let address = reply.extensions().get().map(HttpInfo::local_addr);
        self.0.lock().insert(address, connection);
    }

    /// None of them is used for another request. Those under way run to their end.
    pub(super) fn retire_all(&self) {
        for (_, connection) in self.0.lock().drain() {
            connection.connection_metadata().as_ref().inspect(|connected| connected.poison());
        }
    }
}
