//! Which objects a watch follows, and the requests for them.

use std::time::Duration;

use kube::{
    Resource,
    api::{ListParams, WatchParams},
    core::{ApiResource, DynamicObject, Request, request::Error},
};

/// The API server holds a page whole, and any tenant can make a hundred objects huge.
const OBJECTS_PER_PAGE: u32 = 100;
const METADATA_PER_PAGE: u32 = 250;
/// Nodes are many and no tenant's. For each page, etcd counts all that are left.
const NODES_PER_PAGE: u32 = 500;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Query {
    pub(crate) resource: ApiResource,
    /// `None` for all namespaces.
    pub(crate) namespace: Option<String>,
    pub(crate) label_selector: Option<String>,
    pub(crate) field_selector: Option<String>,
    pub(crate) metadata_only: bool,
}

impl Query {
    /// All objects, whole.
    pub(crate) fn new(resource: ApiResource, namespace: Option<String>) -> Self {
        Self {
            resource,
            namespace,
            label_selector: None,
            field_selector: None,
            metadata_only: false,
        }
    }

    pub(super) fn page(&self, token: Option<String>) -> Result<http::Request<Vec<u8>>, Error> {
        let limit = match (self.resource.api_version.as_str(), self.resource.kind.as_str()) {
            ("v1", "Node") => NODES_PER_PAGE,
            _ if self.metadata_only => METADATA_PER_PAGE,
            _ => OBJECTS_PER_PAGE,
        };
        self.list(ListParams { continue_token: token, ..ListParams::default().limit(limit) })
    }

    pub(super) fn all_at_once(&self) -> Result<http::Request<Vec<u8>>, Error> {
        self.list(ListParams::default())
    }

    /// Whatever the API server's cache holds, which it does not page.
    pub(super) fn cached(&self) -> Result<http::Request<Vec<u8>>, Error> {
        self.list(ListParams::default().match_any())
    }

    pub(super) fn changes(
        &self,
        version: &str,
        timeout: Duration,
    ) -> Result<http::Request<Vec<u8>>, Error> {
        let params = WatchParams {
            label_selector: self.label_selector.clone(),
            field_selector: self.field_selector.clone(),
            timeout: u32::try_from(timeout.as_secs()).ok(),
            ..WatchParams::default()
        };
        if self.metadata_only {
            self.request().watch_metadata(&params, version)
        } else {
            self.request().watch(&params, version)
        }
    }

    fn list(&self, paging: ListParams) -> Result<http::Request<Vec<u8>>, Error> {
        let params = ListParams {
            label_selector: self.label_selector.clone(),
            field_selector: self.field_selector.clone(),
            ..paging
        };
        if self.metadata_only {
            self.request().list_metadata(&params)
        } else {
            self.request().list(&params)
        }
    }

    fn request(&self) -> Request {
        Request::new(DynamicObject::url_path(&self.resource, self.namespace.as_deref()))
    }
}
