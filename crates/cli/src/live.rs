//! Reading the cluster that kubectl would use. Nothing here writes.

use anyhow::{Context, anyhow};
use jiff::Timestamp;
use k8s_openapi::api::core::v1::Node;
use kube::{
    Client,
    api::{ApiResource, DynamicObject, GetParams, ListParams},
    core::{GroupVersionKind, ObjectList, Request, Resource, Selector},
    discovery::{self, ApiCapabilities, Scope},
};
use proportional_scaler_api::{Input, NodeObject};
use scaling_core::Census;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;
use tokio::runtime::{self, Runtime};

const PAGE_SIZE: u32 = 250;
const METADATA_PAGE_SIZE: u32 = 1000;

pub(crate) struct Cluster {
    client: Client,
    runtime: Runtime,
}

#[derive(Debug, thiserror::Error)]
#[error("the cluster serves no kind {0}")]
struct NotServed(String);

impl Cluster {
    pub(crate) fn connect() -> anyhow::Result<Self> {
        let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
        let client = runtime.block_on(proportional_scaler_controller::connect())?;
        Ok(Self { client, runtime })
    }

    pub(crate) fn default_namespace(&self) -> &str {
        self.client.default_namespace()
    }

    /// Visits every object of a kind, holding one page at a time.
    pub(crate) fn list<T: DeserializeOwned + Clone>(
        &self,
        resource: &ApiResource,
        namespace: Option<&str>,
        visit: impl FnMut(T),
    ) -> anyhow::Result<()> {
        self.select(resource, namespace, &Selector::default(), visit)
    }

    /// The same, for those with some labels.
    pub(crate) fn select<T: DeserializeOwned + Clone>(
        &self,
        resource: &ApiResource,
        namespace: Option<&str>,
        selector: &Selector,
        visit: impl FnMut(T),
    ) -> anyhow::Result<()> {
        let request = request(resource, namespace)?;
        let params = ListParams::default().labels_from(selector).limit(PAGE_SIZE);
        self.visit_pages(resource, params, |params| Ok(request.list(params)?), visit)
    }

    pub(crate) fn census(&self) -> anyhow::Result<Census> {
        let mut census = Census::default();
        self.list(&ApiResource::erase::<Node>(&()), None, |object: NodeObject| {
            census.put(&object.name, object.node, Timestamp::UNIX_EPOCH);
        })?;
        Ok(census)
    }

    /// Every object of a kind. A kind that is not served has none.
    pub(crate) fn all(
        &self,
        resource: &ApiResource,
        namespace: Option<&str>,
    ) -> anyhow::Result<Vec<Value>> {
        let mut all = Vec::new();
        match self.list(resource, namespace, |object| all.push(object)) {
            Err(error) if !error.is::<NotServed>() => Err(error),
            _ => Ok(all),
        }
    }

    /// Counts as the operator does, from metadata alone. `None` is all namespaces.
    pub(crate) fn count(&self, input: &Input, namespace: Option<&str>) -> anyhow::Result<u64> {
        let (resource, abilities) = self.discover(&input.gvk)?;
        let request =
            request(&resource, namespace.filter(|_| abilities.scope == Scope::Namespaced))?;
        let params = ListParams {
            label_selector: Some(input.selector.to_string())
                .filter(|selector| !selector.is_empty()),
            field_selector: input.field_selector().map(String::from),
            limit: Some(METADATA_PAGE_SIZE),
            ..ListParams::default()
        };
        let mut count = 0;
        let page = |params: &_| Ok(request.list_metadata(params)?);
        self.visit_pages(&resource, params, page, |_: IgnoredAny| count += 1)?;
        Ok(count)
    }

    pub(crate) fn get(
        &self,
        resource: &ApiResource,
        namespace: &str,
        name: &str,
    ) -> anyhow::Result<Option<Value>> {
        let request =
            request(resource, Some(namespace))?.get(segment(name)?, &GetParams::default())?;
        self.fetch(request)
            .with_context(|| format!("cannot read {} {namespace}/{name}", resource.kind))
    }

    /// The `/scale` of an object of any kind. `None` if the object is missing.
    pub(crate) fn get_scale(
        &self,
        kind: &GroupVersionKind,
        namespace: &str,
        name: &str,
    ) -> anyhow::Result<Option<Value>> {
        let (resource, abilities) = self.discover(kind)?;
        anyhow::ensure!(
            abilities.subresources.iter().any(|(subresource, _)| subresource.plural == "scale"),
            "{} has no /scale subresource, so the operator cannot scale it",
            kind.kind,
        );
        let request =
            request(&resource, Some(namespace))?.get_subresource("scale", segment(name)?)?;
        self.fetch(request)
            .with_context(|| format!("cannot read the /scale of {} {namespace}/{name}", kind.kind))
    }

    fn fetch(&self, request: http::Request<Vec<u8>>) -> anyhow::Result<Option<Value>> {
        match self.runtime.block_on(self.client.request(request)) {
            Err(kube::Error::Api(status)) if status.is_not_found() => Ok(None),
            reply => reply.map(Some).map_err(plainly),
        }
    }

    /// Where and how a kind is served.
    fn discover(&self, gvk: &GroupVersionKind) -> anyhow::Result<(ApiResource, ApiCapabilities)> {
        let unserved = || not_served(&gvk.kind, &gvk.api_version());
        match self.runtime.block_on(discovery::pinned_kind(&self.client, gvk)) {
            Ok(found) => Ok(found),
            Err(kube::Error::Api(status)) if status.code == 404 => Err(unserved()),
            Err(kube::Error::Discovery(_)) => Err(unserved()),
            Err(error) => Err(plainly(error)),
        }
    }

    fn visit_pages<T: DeserializeOwned + Clone>(
        &self,
        resource: &ApiResource,
        mut params: ListParams,
        request: impl Fn(&ListParams) -> anyhow::Result<http::Request<Vec<u8>>>,
        mut visit: impl FnMut(T),
    ) -> anyhow::Result<()> {
        loop {
            let page: ObjectList<T> =
                (self.runtime.block_on(self.client.request(request(&params)?)))
                    .map_err(|error| match error {
                        kube::Error::Api(status) if status.code == 404 => {
                            not_served(&resource.kind, &resource.api_version)
                        }
                        other => plainly(other),
                    })
                    .with_context(|| format!("cannot list the cluster's {}", resource.plural))?;
            page.items.into_iter().for_each(&mut visit);
            params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
            if params.continue_token.is_none() {
                return Ok(());
            }
        }
    }
}

fn request(resource: &ApiResource, namespace: Option<&str>) -> anyhow::Result<Request> {
    Ok(Request::new(DynamicObject::url_path(resource, namespace.map(segment).transpose()?)))
}

fn not_served(kind: &str, api_version: &str) -> anyhow::Error {
    NotServed(format!("{kind} in {api_version}")).into()
}

/// kube puts names into a URL as they are.
fn segment(name: &str) -> anyhow::Result<&str> {
    anyhow::ensure!(crate::manifest::is_name(name), "{name:?} is not the name of an object");
    Ok(name)
}

/// kube's own text repeats its cause, and dumps a whole `Status`.
fn plainly(error: kube::Error) -> anyhow::Error {
    match error {
        kube::Error::Api(status) if status.code == 401 => anyhow!(
            "the credentials were refused; check them with `kubectl auth whoami`, which also renews \
             an OIDC token"
        ),
        kube::Error::Api(status) => anyhow!(status.message),
        other => anyhow!("{}", anyhow::Error::new(other).root_cause()),
    }
}
