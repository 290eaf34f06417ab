//! Where the cluster serves a kind.

use http::StatusCode;
use kube::{
    Client,
    core::{ApiResource, GroupVersionKind},
    discovery::{Scope, pinned_kind},
    error::DiscoveryError,
};

use super::failure::Failure;

pub(crate) struct ServedKind {
    pub(crate) resource: ApiResource,
    pub(crate) namespaced: bool,
    pub(crate) has_scale: bool,
}

/// `None` if the cluster does not serve the kind. The group and version must be safe in a URL.
pub(crate) async fn discover(
    client: &Client,
    gvk: &GroupVersionKind,
) -> Result<Option<ServedKind>, Failure> {
    match pinned_kind(client, gvk).await {
        Ok((resource, abilities)) => Ok(Some(ServedKind {
            resource,
            namespaced: abilities.scope == Scope::Namespaced,
            has_scale: abilities.subresources.iter().any(|(sub, _)| sub.plural == "scale"),
        })),
        Err(kube::Error::Discovery(DiscoveryError::MissingKind(_))) => Ok(None),
        Err(kube::Error::Api(status)) if status.code == StatusCode::NOT_FOUND => Ok(None),
        Err(error) => Err(error.into()),
    }
}
