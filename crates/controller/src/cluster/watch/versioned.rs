//! What a watch needs of the objects that it reads.

use http::HeaderMap;
use kube::core::{ListMeta, WatchEvent};

use super::reply::Reply;
use crate::cluster::failure::Failure;

/// The few fields that we read of a kind. Reading them must not fail on any stored object, since
/// one such object would block the list of all others.
pub(crate) trait Versioned: Send + 'static {
    fn resource_version(&self) -> Option<&str>;
}

/// How such objects come: as JSON if serde reads them, or else as protobuf.
pub(crate) trait Encoded: Versioned + Sized {
    /// Only the version of an object, in the same encoding.
    type Metadata: Encoded;

    /// Has a request ask for this encoding.
    fn ask_for(headers: &mut HeaderMap);

    /// Gives each object of one page of a list to `visit`.
    fn page(
        reply: &mut Reply,
        visit: impl FnMut(Self) + Send,
    ) -> impl Future<Output = Result<ListMeta, Failure>> + Send;

    /// The next change of a watch, or `None` at its end.
    fn change(
        reply: &mut Reply,
    ) -> impl Future<Output = Result<Option<WatchEvent<Self>>, Failure>> + Send;
}
