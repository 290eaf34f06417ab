//! kube's client, with what it lacks: timeouts, fresh connections, `Retry-After` and request counts.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use http::{Method, Request, Response, header, response::Parts};
use hyper_util::client::legacy::connect::capture_connection;
use kube::{Client, client::Body, core::Status};
use tokio::time::{Instant, sleep, timeout};

use super::{
    connect::{Access, Connections},
    failure::Failure,
    pool::Pool,
    protobuf,
};
use crate::{error::Error, telemetry::Metrics};

/// What client-go waits if a 429 names no time.
const DEFAULT_RETRY_AFTER: Duration = Duration::from_secs(1);

/// How much longer than a read a write may take: 35 s by default. Admission webhooks may hold a
/// write until the API server gives it up, after 34 s.
const ADMISSION_FACTOR: f64 = 3.5;

struct Transport {
    connections: Arc<Connections>,
    pool: Pool,
    timeouts: Timeouts,
    metrics: Arc<Metrics>,
}

/// Marks a request whose caller reads the reply as it arrives, and times that itself.
#[derive(Clone)]
pub(super) struct Streamed;

#[derive(Clone, Copy)]
pub(super) struct Timeouts {
    pub(super) read: Duration,
    pub(super) write: Duration,
}

/// A client with a pool of connections of its own. `timeout` is that of a read.
pub(crate) fn client(
    access: Access,
    timeout: Duration,
    metrics: Arc<Metrics>,
) -> Result<Client, Error> {
    let timeouts = Timeouts { read: timeout, write: timeout.mul_f64(ADMISSION_FACTOR) };
    client_with(access, timeouts, metrics)
}

pub(super) fn client_with(
    access: Access,
    timeouts: Timeouts,
    metrics: Arc<Metrics>,
) -> Result<Client, Error> {
    let namespace = access.config.default_namespace.clone();
    let connections = Connections::new(access)?;
    let transport = Arc::new(Transport { connections, pool: Pool::default(), timeouts, metrics });
    Ok(Client::new(tower::service_fn(move |request| transport.clone().send(request)), namespace))
}

impl Transport {
    /// Retries a throttled get or list for about one timeout. Writes and watches are retried by their
    /// callers: a write may be out of date by the next attempt, and a watch must report that it is
    /// stale.
    async fn send(self: Arc<Self>, request: Request<Body>) -> kube::Result<Response<Body>> {
        let (verb, resource) = describe(request.method(), request.uri());
        if !matches!(verb, "get" | "list") {
            return self.send_once(request, verb, &resource).await;
        }
        let (head, deadline) = (request.into_parts().0, Instant::now() + self.timeouts.read);
        loop {
            let request = Request::from_parts(head.clone(), Body::empty());
            let result = self.send_once(request, verb, &resource).await;
            let Err(kube::Error::Api(status)) = &result else { return result };
            let failure = Failure::from(status.clone());
            let pause = failure.retry_after.max(DEFAULT_RETRY_AFTER);
            if !failure.is_throttled() || Instant::now() + pause > deadline {
                return result;
            }
            sleep(pause).await;
        }
    }

    async fn send_once(
        &self,
        mut request: Request<Body>,
        verb: &str,
        resource: &str,
    ) -> kube::Result<Response<Body>> {
        // A server that has lost etcd still accepts watches and ends them on time, and only a new
        // connection can lead away from it. The writes that follow must not go there either.
        if verb == "watch" {
            self.pool.retire_all();
        }
        let patience = match verb {
            // A proxy may hold a watch's headers until the first change.
            "watch" => Duration::MAX,
            "get" | "list" => self.timeouts.read,
            _ => self.timeouts.write,
        };
        let is_streamed = request.extensions().get::<Streamed>().is_some();
        let connection = capture_connection(&mut request);
        let mut code = None;
        let exchange = async {
            let reply = self.connections.send(request).await?;
            self.pool.remember(connection, &reply);
            let (head, body) = reply.into_parts();
            if is_streamed && head.status.is_success() {
                code = Some(head.status);
                return Ok(Response::from_parts(head, body));
            }
            let body = body.collect_bytes().await?;
            code = Some(head.status);
            if !head.status.is_success() {
                return Err(kube::Error::Api(refusal(&head, &body)));
            }
            Ok(Response::from_parts(head, body.into()))
        };
        let result = timeout(patience, exchange).await.unwrap_or_else(|_| {
            let message = format!("no answer from the API server within {patience:?}");
            Err(self.connections.unreachable(message))
        });
        // The idle connections are probably as dead or as sick, and each would cost another timeout.
        if code.is_none_or(|code| code.is_server_error()) {
            self.pool.retire_all();
        }
        self.metrics.count_request(verb, resource, code);
        result
    }
}

/// kube would drop the headers, and with them `Retry-After`. The body is plain text if the request
/// was throttled, or a proxy answered.
fn refusal(head: &Parts, body: &Bytes) -> Box<Status> {
    let code = head.status;
    let status = protobuf::status(body).or_else(|| serde_json::from_slice(body).ok());
    let mut status = status.unwrap_or_default();
    status.code = code.as_u16();
    if status.message.is_empty() {
        status.message = format!("{} ({code})", String::from_utf8_lossy(body).trim());
    }
    let retry_after = head.headers.get(header::RETRY_AFTER);
    if let Some(seconds) = retry_after.and_then(|value| value.to_str().ok()?.parse::<u32>().ok()) {
        status.message = format!("the API server is busy ({code}): {}", status.message);
        status.details =
            serde_json::from_value(serde_json::json!({ "retryAfterSeconds": seconds })).ok();
    }
    status.boxed()
}

/// The verb and resource of a request, as RBAC names them.
fn describe(method: &Method, uri: &http::Uri) -> (&'static str, String) {
    let segments: Vec<_> = uri.path().split('/').skip(1).collect();
    let (["api", _, rest @ ..] | ["apis", _, _, rest @ ..] | rest) = &segments[..];
    let (["namespaces", _, rest @ ..] | rest) = rest;
    let resource = match rest {
        [] => "discovery".into(),
        [plural, _, subresource] => format!("{plural}/{subresource}"),
        [plural, ..] => plural.to_string(),
    };
    let watches = uri.query().is_some_and(|query| query.split('&').any(|p| p == "watch=true"));
    let verb = match *method {
        Method::POST => "create",
        Method::PUT => "update",
        Method::PATCH => "patch",
        _ if watches => "watch",
        _ if rest.len() == 1 => "list",
        _ => "get",
    };
    (verb, resource)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn requests_are_described_without_any_name_that_a_user_chose() {
        for (method, uri, verb, resource) in [
            (Method::GET, "/api/v1/nodes?&limit=100", "list", "nodes"),
            (Method::GET, "/api/v1/nodes?&watch=true&timeoutSeconds=40", "watch", "nodes"),
            (Method::GET, "/apis/example.com/v1", "get", "discovery"),
            (Method::POST, "/api/v1/namespaces/a/events", "create", "events"),
            (Method::PUT, "/apis/coordination.k8s.io/v1/namespaces/a/leases/b", "update", "leases"),
            (
                Method::PATCH,
                "/apis/apps/v1/namespaces/a/deployments/b/scale",
                "patch",
                "deployments/scale",
            ),
        ] {
            assert_eq!(describe(&method, &uri.parse().unwrap()), (verb, resource.into()));
        }
    }

    #[test]
    fn retry_after_and_the_servers_words_reach_the_failure() {
        let busy = Response::builder().status(429).header("Retry-After", "7").body(());
        for body in ["slow down\n", r#"{"kind": "Status", "message": "slow down"}"#] {
            let head = busy.as_ref().unwrap().clone().into_parts().0;
            let failure = Failure::from(refusal(&head, &body.into()));
            assert!(failure.is(http::StatusCode::TOO_MANY_REQUESTS) && failure.says("slow down"));
            assert_eq!(failure.retry_after, Duration::from_secs(7));
        }
    }
}
