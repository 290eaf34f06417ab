//! What ends the operator.

use std::{io, net::SocketAddr};

use tokio::task::JoinError;

/// Why the operator cannot start or go on. An API server that fails is not among the causes.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Neither a kubeconfig nor a pod's service account was found.
    #[error(
        "no cluster is configured ({0}). Choose one with `export KUBECONFIG=FILE` or `kubectl \
         config use-context NAME`; `make cluster` in the source tree starts a local one"
    )]
    FindCluster(String),
    /// The cluster's configuration cannot be used.
    #[error("cannot use the cluster's configuration")]
    BuildClient(#[source] Box<dyn std::error::Error + Send + Sync>),
    /// The address for metrics and probes is not free.
    #[error("cannot listen on {0}; choose another --http-address")]
    Listen(SocketAddr, #[source] io::Error),
    /// One of the operator's tasks panicked.
    #[error("an internal task died: {0}")]
    TaskDied(String),
}

impl From<JoinError> for Error {
    fn from(error: JoinError) -> Self {
        Self::TaskDied(error.to_string())
    }
}
