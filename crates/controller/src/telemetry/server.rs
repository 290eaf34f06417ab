//! `/metrics`, `/healthz` and `/readyz`.

use std::{collections::VecDeque, convert::Infallible, sync::Arc, time::Duration};

use bytes::Bytes;
use http::{HeaderValue, Method, Request, Response, StatusCode, header};
use http_body_util::{BodyExt, Full, StreamBody, combinators::UnsyncBoxBody};
use hyper::{
    body::{Frame, Incoming},
    server::conn::http1,
    service::service_fn,
};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::{
    net::{TcpListener, TcpStream},
    task::AbortHandle,
    time::{sleep, timeout},
};

use super::{metrics::Metrics, probes::Probes};

const MAX_CONNECTIONS: usize = 32;
const MAX_HEADER_BYTES: usize = 16 * 1024;
const HEADER_TIME: Duration = Duration::from_secs(5);
/// Bounds a client that never reads its reply.
const CONNECTION_TIME: Duration = Duration::from_secs(30);
/// An accept fails when descriptors run out, and would fail again at once.
const PAUSE_AFTER_FAILED_ACCEPT: Duration = Duration::from_millis(100);

type Body = UnsyncBoxBody<Bytes, prometheus::Error>;

pub(crate) async fn serve(listener: TcpListener, metrics: Arc<Metrics>, probes: Arc<Probes>) {
    let mut connections = VecDeque::<AbortHandle>::new();
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            sleep(PAUSE_AFTER_FAILED_ACCEPT).await;
            continue;
        };
        // The oldest makes room, so that idle connections cannot fail the kubelet's probe.
        connections.retain(|connection| !connection.is_finished());
        if connections.len() == MAX_CONNECTIONS {
            connections.pop_front().inspect(AbortHandle::abort);
        }
        let connection = serve_connection(stream, metrics.clone(), probes.clone());
        connections.push_back(tokio::spawn(connection).abort_handle());
    }
}

async fn serve_connection(stream: TcpStream, metrics: Arc<Metrics>, probes: Arc<Probes>) {
    let service = service_fn(|request| {
        std::future::ready(Ok::<_, Infallible>(respond(&request, &metrics, &probes)))
    });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(HEADER_TIME)
        .max_buf_size(MAX_HEADER_BYTES)
        .keep_alive(false)
        .half_close(true)
        .serve_connection(TokioIo::new(stream), service);
    if let Ok(Err(error)) = timeout(CONNECTION_TIME, connection).await {
        tracing::debug!(%error, "dropped an HTTP connection");
    }
}

fn respond(request: &Request<Incoming>, metrics: &Metrics, probes: &Probes) -> Response<Body> {
    let text = |status, body: &str| {
        let body = Full::from(format!("{body}\n")).map_err(|never| match never {});
        reply(status, "text/plain; charset=utf-8", body.boxed_unsync())
    };
    if !matches!(*request.method(), Method::GET | Method::HEAD) {
        let mut refusal = text(StatusCode::METHOD_NOT_ALLOWED, "use GET");
        refusal.headers_mut().insert(header::ALLOW, HeaderValue::from_static("GET, HEAD"));
        return refusal;
    }
    match request.uri().path() {
        // A task that panics or is stuck ends this server too. So if we can answer at all, there is
        // nothing that a restart would fix.
        "/healthz" => text(StatusCode::OK, "ok"),
        "/readyz" => match probes.missing() {
            Some(missing) => text(StatusCode::SERVICE_UNAVAILABLE, &missing),
            None => text(StatusCode::OK, "ok"),
        },
        "/metrics" => {
            let frames = metrics.render().map(|text| Ok(Frame::data(text?.into())));
            let body = StreamBody::new(futures::stream::iter(frames));
            reply(StatusCode::OK, prometheus::TEXT_FORMAT, body.boxed_unsync())
        }
        _ => text(StatusCode::NOT_FOUND, "try /metrics, /healthz or /readyz"),
    }
}

fn reply(status: StatusCode, content_type: &'static str, body: Body) -> Response<Body> {
    let mut response = Response::new(body);
    *response.status_mut() = status;
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}
