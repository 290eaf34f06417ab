//! An HTTP proxy that answers, delays or drops chosen requests in the API server's place.

mod request;
mod wire;

use std::collections::HashMap;
use std::io::BufReader;
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::ops::Deref;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use anyhow::{Result, bail};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::json;

pub use self::request::Request;
use self::wire::Upstream;
use crate::credentials::Credentials;
use crate::webhook::server_config;
use crate::{Cluster, Proxy, must};

/// What an [`HttpProxy`] does with a request.
#[derive(Clone, Debug, PartialEq)]
pub enum Handling {
    /// Passes it to the API server, and the answer back.
    Pass,
    /// Passes it, but sends the answer's headers only with the first byte of its body, as some proxies do.
    HoldHeaders,
    /// Passes it after a pause.
    Delay(Duration),
    /// Keeps it waiting until [`HttpProxy::handle`] gives it another handling.
    Hold,
    /// Closes the connection, and the API server never sees the request.
    Drop,
    /// Lets the API server apply the request, and then closes the connection without an answer.
    LoseAnswer,
    /// Answers it, and the API server never sees the request.
    Answer {
        /// The status code.
        code: u16,
        /// The header `Retry-After`, in seconds.
        retry_after: Option<u32>,
        /// The whole body.
        body: String,
    },
}

impl Handling {
    /// Answers 200 with this body. An empty one ends a watch at once, with no event.
    pub fn succeed(body: impl ToString) -> Self {
        Self::Answer { code: 200, retry_after: None, body: body.to_string() }
    }

    /// Answers with a `Status`, as the API server does when it refuses.
    pub fn refuse(code: u16, message: &str) -> Self {
        let status = json!({"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": code, "message": message});
        Self::Answer { code, retry_after: None, body: status.to_string() }
    }

    /// Answers 429 in plain text, as API Priority and Fairness does.
    pub fn throttle(seconds: u32) -> Self {
        let body = "Too many requests, please try again later.\n".into();
        Self::Answer { code: 429, retry_after: Some(seconds), body }
    }
}

/// A loopback proxy that holds the API server's own certificate. It passes everything until told otherwise.
///
/// Clients reach it through a [`Proxy`], to which it dereferences, so it can make network faults too.
pub struct HttpProxy {
    front: Proxy,
    shared: Arc<Shared>,
}

struct Shared {
    tls: Arc<ServerConfig>,
    upstream: Upstream,
    state: Mutex<State>,
    handler_changed: Condvar,
}

struct State {
    handler: Box<dyn FnMut(&Request) -> Handling + Send>,
    requests: Vec<Request>,
    /// The connections of the requests under way, by their place in `requests`.
    under_way: HashMap<usize, Arc<TcpStream>>,
}

impl HttpProxy {
    #[track_caller]
    pub(crate) fn start(cluster: &Cluster, credentials: &Credentials) -> Self {
        let (requests, under_way) = Default::default();
        let shared = Arc::new(Shared {
            tls: must(server_config(credentials)),
            upstream: must(Upstream::new(cluster.address(), &credentials.certificate)),
            state: State { handler: Box::new(|_| Handling::Pass), requests, under_way }.into(),
            handler_changed: Condvar::new(),
        });
        let listener = must(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)));
        let (front, weak) = (Proxy::start(must(listener.local_addr())), Arc::downgrade(&shared));
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let Some(shared) = weak.upgrade() else { return };
                // The client learns of a failure by losing its connection.
                thread::spawn(move || shared.serve(&Arc::new(client)));
            }
        });
        Self { front, shared }
    }

    /// Decides on each request from now on, and again on those that are held.
    pub fn handle(&self, handler: impl FnMut(&Request) -> Handling + Send + 'static) {
        self.shared.state().handler = Box::new(handler);
        self.shared.handler_changed.notify_all();
    }

    /// Gives one handling to the chosen requests, and passes the others.
    pub fn handle_where(
        &self,
        mut is_chosen: impl FnMut(&Request) -> bool + Send + 'static,
        handling: Handling,
    ) {
        self.handle(move |r| if is_chosen(r) { handling.clone() } else { Handling::Pass });
    }

    /// Passes every request again, those that are held included.
    pub fn pass_all(&self) {
        self.handle(|_| Handling::Pass);
    }

    /// Closes the connection of each watch of `resource` that is under way.
    pub fn cut_watches(&self, resource: &str) {
        let state = self.shared.state();
        for (&index, client) in &state.under_way {
            if state.requests[index].is("watch", resource) {
                let _ = client.shutdown(Shutdown::Both);
            }
        }
    }

    /// The requests with this verb and resource that have arrived, oldest first.
    pub fn requests(&self, verb: &str, resource: &str) -> Vec<Request> {
        let state = self.shared.state();
        state.requests.iter().filter(|request| request.is(verb, resource)).cloned().collect()
    }
}

impl Deref for HttpProxy {
    type Target = Proxy;

    fn deref(&self) -> &Proxy {
        &self.front
    }
}

impl Drop for HttpProxy {
    fn drop(&mut self) {
        self.handle(|_| Handling::Drop);
    }
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn serve(&self, client: &Arc<TcpStream>) -> Result<()> {
        client.set_nodelay(true)?;
        let tls = ServerConnection::new(self.tls.clone())?;
        let mut stream = BufReader::new(StreamOwned::new(tls, &**client));
        loop {
            let message = wire::read_request(&mut stream)?;
            let (index, handling) = self.admit(Request::describe(&message), client);
            let outcome = self.carry_out(handling, message, stream.get_mut());
            self.state().under_way.remove(&index);
            outcome?;
        }
    }

    /// Records a request, and waits while it is held.
    fn admit(&self, request: Request, client: &Arc<TcpStream>) -> (usize, Handling) {
        let mut state = self.state();
        let index = state.requests.len();
        state.requests.push(request.clone());
        state.under_way.insert(index, client.clone());
        let mut handling = Handling::Hold;
        let is_held = |state: &mut State| {
            handling = (state.handler)(&request);
            handling == Handling::Hold
        };
        drop(self.handler_changed.wait_while(state, is_held));
        (index, handling)
    }

    fn carry_out(
        &self,
        handling: Handling,
        message: wire::Message,
        client: &mut impl std::io::Write,
    ) -> Result<()> {
        match handling {
            Handling::Pass => wire::write_response(self.upstream.send(message)?, client),
            Handling::HoldHeaders => {
                wire::write_response(wire::await_body(self.upstream.send(message)?)?, client)
            }
            Handling::Delay(pause) => {
                thread::sleep(pause);
                self.carry_out(Handling::Pass, message, client)
            }
            Handling::Answer { code, retry_after, body } => {
                wire::write_response(wire::answer(code, retry_after, body)?, client)
            }
            Handling::LoseAnswer => {
                self.upstream.send(message)?;
                bail!("the answer is lost")
            }
            Handling::Drop | Handling::Hold => bail!("the request is dropped"),
        }
    }
}
