//! Where the cluster serves a kind.

use http::StatusCode;
use kube::{
    Client,
    core::{ApiResource, GroupVersionKind},
    discovery::{Scope, pinned_kind, verbs},
    error::DiscoveryError,
};

use super::failure::Failure;

#[derive(PartialEq)]
pub(crate) struct ServedKind {
    pub(crate) resource: ApiResource,
    pub(crate) namespaced: bool,
    pub(crate) has_scale: bool,
    /// `list` or `watch`, if the kind lacks it.
    pub(crate) missing_watch_verb: Option<&'static str>,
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
            missing_watch_verb: [verbs::LIST, verbs::WATCH]
                .into_iter()
                .find(|verb| !abilities.supports_operation(verb)),
        })),
        Err(kube::Error::Discovery(DiscoveryError::MissingKind(_))) => Ok(None),
        Err(kube::Error::Api(status)) if status.code == StatusCode::NOT_FOUND => Ok(None),
        Err(error) => Err(error.into()),
    }
}
