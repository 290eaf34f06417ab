//! Connections that pass through no proxy. kube's would do, but it has no settings for its sockets.

use hyper_timeout::TimeoutConnector;
use hyper_util::{
    client::legacy::{self, connect::HttpConnector},
    rt::{TokioExecutor, TokioTimer},
};
use kube::{Client, Config, client::ConfigExt};
use tower::ServiceBuilder;

/// A connection keeps the buffer that its largest reply called for, by default up to 400 kB. The
/// headers of a reply have to fit.
const MAX_BUFFER: usize = 32 * 1024;

pub(super) fn client(config: &Config) -> kube::Result<Client> {
    let mut sockets = HttpConnector::new();
    sockets.enforce_http(false);
    // Otherwise the first request of each connection waits 40 ms, for the server to acknowledge the end
    // of the handshake.
    sockets.set_nodelay(true);
    // Requests have timeouts of their own, but a handshake can outlive its request.
    let mut connector =
        TimeoutConnector::new(config.rustls_https_connector_with_connector(sockets)?);
    connector.set_connect_timeout(config.connect_timeout);

    let pool = legacy::Client::builder(TokioExecutor::new())
        .pool_timer(TokioTimer::new())
        .http1_max_buf_size(MAX_BUFFER)
        .build(connector);
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .layer(config.extra_headers_layer()?)
        .service(pool);
    Ok(Client::new(service, &config.default_namespace))
}
