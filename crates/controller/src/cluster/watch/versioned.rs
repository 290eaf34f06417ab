//! What a watch needs of the objects that it reads.

use serde::{Deserialize, de::DeserializeOwned};

/// The few fields that we read of a kind. Reading them must not fail on any stored object, since
/// one such object would block the list of all others.
pub(crate) trait Versioned: DeserializeOwned + Send + 'static {
    fn resource_version(&self) -> Option<&str>;
}

/// An object of any kind, of which only the version is read.
#[derive(Deserialize)]
pub(crate) struct Metadata {
    metadata: Version,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Version {
    resource_version: Option<String>,
}

impl Versioned for Metadata {
    fn resource_version(&self) -> Option<&str> {
        self.metadata.resource_version.as_deref()
    }
}
