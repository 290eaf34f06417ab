//! A TCP proxy that makes network faults.

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use crate::port::Port;
use crate::{eventually, must};

/// The listener is polled, so that a cut can close it from any thread.
const ACCEPT_INTERVAL: Duration = Duration::from_millis(5);

/// A loopback TCP proxy. It passes everything until told otherwise; dropping it cuts it.
pub struct Proxy {
    port: Port,
    shared: Arc<Shared>,
}

impl Proxy {
    #[track_caller]
    pub(crate) fn start(upstream: SocketAddr) -> Self {
        let shared =
            Arc::new(Shared { upstream, state: Mutex::default(), changed: Condvar::new() });
        let weak = Arc::downgrade(&shared);
        thread::spawn(move || {
            while let Some(shared) = weak.upgrade() {
                while shared.accept().is_some() {}
                thread::sleep(ACCEPT_INTERVAL);
            }
        });
        let proxy = Self { port: must(Port::reserve()), shared };
        proxy.heal();
        proxy
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.port.address
    }

    /// Closes every connection, dropping what a stall held back, and refuses new ones.
    pub fn cut(&self) {
        let mut state = self.shared.state();
        state.listener = None;
        for (_, client) in state.clients.drain() {
            let _ = client.shutdown(Shutdown::Both);
        }
        self.shared.changed.notify_all();
    }

    /// Keeps connections open and accepts new ones, but forwards nothing.
    #[track_caller]
    pub fn stall(&self) {
        self.listen_and_stall(|_| u64::MAX);
    }

    /// Stalls the connections that are open now and passes new ones, like a NAT that has lost its table.
    #[track_caller]
    pub fn stall_open_connections(&self) {
        self.listen_and_stall(|next_id| next_id);
    }

    /// Leads new connections to another server, or with `None` to its own again. Like a TCP balancer, it leaves the open
    /// ones where they are.
    pub fn divert(&self, server: Option<SocketAddr>) {
        self.shared.state().diversion = server;
    }

    /// Passes everything again. What a stall held back is delivered late.
    #[track_caller]
    pub fn heal(&self) {
        self.listen_and_stall(|_| 0);
    }

    #[track_caller]
    fn listen_and_stall(&self, below: impl FnOnce(u64) -> u64) {
        let mut state = self.shared.state();
        if state.listener.is_none() {
            // A child that another thread is just starting holds a copy of the old listener for a moment.
            let listener = must(eventually(
                "the proxy's port",
                || TcpListener::bind(self.address()),
                Result::is_ok,
            ));
            must(listener.set_nonblocking(true));
            state.listener = Some(listener);
        }
        state.stalled_below = below(state.next_id);
        self.shared.changed.notify_all();
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.cut();
    }
}

struct Shared {
    upstream: SocketAddr,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    listener: Option<TcpListener>,
    /// Open connections, numbered in order of arrival.
    clients: HashMap<u64, Arc<TcpStream>>,
    next_id: u64,
    stalled_below: u64,
    diversion: Option<SocketAddr>,
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn accept(self: &Arc<Self>) -> Option<()> {
        let mut state = self.state();
        let client = Arc::new(state.listener.as_ref()?.accept().ok()?.0);
        let id = state.next_id;
        state.next_id += 1;
        state.clients.insert(id, client.clone());
        let shared = self.clone();
        thread::spawn(move || {
            // The client learns of a failure by losing its connection.
            let _ = shared.relay(id, &client);
            shared.state().clients.remove(&id);
        });
        Some(())
    }

    fn relay(&self, id: u64, client: &TcpStream) -> io::Result<()> {
        // On macOS an accepted socket inherits the listener's mode.
        client.set_nonblocking(false)?;
        self.await_passage(id)?;
        let upstream = self.state().diversion.unwrap_or(self.upstream);
        let server = TcpStream::connect(upstream)?;
        client.set_nodelay(true)?;
        server.set_nodelay(true)?;
        thread::scope(|scope| {
            for (from, to) in [(client, &server), (&server, client)] {
                scope.spawn(move || {
                    let _ = self.pump(id, from, to);
                    let _ = to.shutdown(Shutdown::Both);
                });
            }
        });
        Ok(())
    }

    fn pump(&self, id: u64, mut from: &TcpStream, mut to: &TcpStream) -> io::Result<()> {
        let mut buffer = [0; 16 * 1024];
        loop {
            let read = from.read(&mut buffer);
            // A stall hides the end of a connection too.
            self.await_passage(id)?;
            match read? {
                0 => return Ok(()),
                length => to.write_all(&buffer[..length])?,
            }
        }
    }

    /// Blocks while the connection is stalled, and fails once it is cut.
    fn await_passage(&self, id: u64) -> io::Result<()> {
        let stalled =
            |state: &mut State| state.clients.contains_key(&id) && id < state.stalled_below;
        let state =
            self.changed.wait_while(self.state(), stalled).unwrap_or_else(PoisonError::into_inner);
        if state.clients.contains_key(&id) {
            Ok(())
        } else {
            Err(io::ErrorKind::ConnectionAborted.into())
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::ErrorKind;

    use super::*;
    use crate::{PATIENCE, eventually_eq};

    const SILENCE: Duration = Duration::from_millis(200);

    fn before_an_echo_server() -> Proxy {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy = Proxy::start(listener.local_addr().unwrap());
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                thread::spawn(move || io::copy(&mut &stream, &mut &stream));
            }
        });
        proxy
    }

    fn receive(mut stream: &TcpStream, timeout: Duration) -> Result<usize, ErrorKind> {
        stream.set_read_timeout(Some(timeout)).unwrap();
        stream.read(&mut [0]).map_err(|error| error.kind())
    }

    fn ping(mut stream: &TcpStream, timeout: Duration) -> Result<usize, ErrorKind> {
        stream.write_all(b"x").unwrap();
        receive(stream, timeout)
    }

    fn working_connection(proxy: &Proxy) -> TcpStream {
        let stream = TcpStream::connect(proxy.address()).unwrap();
        assert_eq!(ping(&stream, PATIENCE), Ok(1));
        stream
    }

    #[test]
    fn a_cut_closes_and_refuses_until_healed() {
        let proxy = before_an_echo_server();
        let open = working_connection(&proxy);
        proxy.cut();
        assert_eq!(receive(&open, PATIENCE), Ok(0));
        let connect = || TcpStream::connect(proxy.address()).err().map(|error| error.kind());
        eventually_eq("a new connection", connect, Some(ErrorKind::ConnectionRefused));
        proxy.heal();
        working_connection(&proxy);
    }

    #[test]
    fn a_stall_holds_old_and_new_connections_until_healed() {
        let proxy = before_an_echo_server();
        let old = working_connection(&proxy);
        proxy.stall();
        let streams = [old, TcpStream::connect(proxy.address()).unwrap()];
        assert_eq!(
            streams.each_ref().map(|stream| ping(stream, SILENCE)),
            [Err(ErrorKind::WouldBlock); 2]
        );
        proxy.heal();
        assert_eq!(streams.each_ref().map(|stream| receive(stream, PATIENCE)), [Ok(1); 2]);
    }

    #[test]
    fn stalling_open_connections_spares_new_ones() {
        let proxy = before_an_echo_server();
        let old = working_connection(&proxy);
        proxy.stall_open_connections();
        working_connection(&proxy);
        assert_eq!(ping(&old, SILENCE), Err(ErrorKind::WouldBlock));
    }
}
