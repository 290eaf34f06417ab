//! Finding the cluster as kubectl does, and connecting to it.

mod credentials;
mod direct;
mod kubeconfig;
mod proxy;

use std::sync::Arc;

use http::{HeaderValue, Request, Response, header};
use kube::{Client, client::Body};

use self::{credentials::Credentials, kubeconfig::Search};
use super::failure::Failure;
use crate::error::Error;

const USER_AGENT: &str = concat!("proportional-scaler/", env!("CARGO_PKG_VERSION"));

/// Where the cluster is, and how to log in. Clones share their credentials, since getting new ones
/// may run a plugin that asks the user to log in.
#[derive(Clone)]
pub(crate) struct Access {
    pub(crate) config: kube::Config,
    credentials: Arc<Credentials>,
}

/// A pool of connections.
pub(super) struct Connections {
    access: Access,
    pool: Client,
}

pub(crate) fn find_cluster() -> Result<Access, Error> {
    let mut config = match kubeconfig::search().map_err(unusable)? {
        Search::Found(config) => *config,
        Search::Nothing(reason) => kube::Config::incluster().map_err(|error| {
            Error::FindCluster(format!("{reason}, and this is no pod: {error}"))
        })?,
    };
    // kube would retry a write for minutes, by when its count may be out of date.
    config.default_retry = false;
    config.headers.push((header::USER_AGENT, HeaderValue::from_static(USER_AGENT)));
    let credentials = Credentials::take_from(&mut config).map_err(unusable)?.into();
    Ok(Access { config, credentials })
}

impl Connections {
    pub(super) fn new(access: Access) -> Result<Arc<Self>, Error> {
        let pool = match access.config.proxy_url {
            Some(_) => Client::try_from(access.config.clone()),
            None => direct::client(&access.config),
        };
        let pool = pool.map_err(|error| unusable(credentials::explain(&error)))?;
        Ok(Self { access, pool }.into())
    }

    pub(super) async fn send(&self, request: Request<Body>) -> kube::Result<Response<Body>> {
        let sent = self.access.credentials.send(&self.pool, request).await;
        let sent = sent.map_err(|cause| kube::Error::Service(cause.into()))?;
        sent.map_err(|error| self.unreachable(Failure::from(error)))
    }

    /// The error of a request that got no answer. A proxy is easily forgotten, so it is named.
    pub(super) fn unreachable(&self, cause: impl ToString) -> kube::Error {
        let proxy = self.access.config.proxy_url.as_ref().map(proxy::address);
        let route = proxy.map(|address| format!(" (through the proxy {address})"));
        kube::Error::Service((cause.to_string() + &route.unwrap_or_default()).into())
    }
}

fn unusable(cause: String) -> Error {
    Error::BuildClient(cause.into())
}
