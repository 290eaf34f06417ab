//! The requests that read and set a target's count.

use http::StatusCode;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry;
use kube::{
    Api, Client,
    api::Patch,
    core::{ApiResource, DynamicObject, GroupVersionKind},
};
use proportional_scaler_api::{
    Readiness,
    scaler::{BuiltInKind, CountSpec, Kind, TargetRef},
};
use serde::Deserialize;
use serde_json::Value;

use super::{
    messages,
    target::{Reply, Request},
};
use crate::{
    cluster::{Failure, NAME, by_name, discover, empty_patch, json_patch, patch_params, remedy},
    observe::Count,
    report::Ready,
    target::{FailedRequest, ReadError},
};

pub(super) struct Endpoint<'a> {
    pub(super) client: &'a Client,
    pub(super) namespace: &'a str,
    pub(super) discovered: &'a mut Discovered,
}

/// Where the cluster served the last custom kind that we asked for.
pub(super) type Discovered = Option<Box<ApiResource>>;

impl Endpoint<'_> {
    pub(super) async fn send(&mut self, target: &TargetRef, request: Request) -> Reply {
        match request {
            Request::Read => Reply::Read(self.read(target).await),
            Request::Write { expected, change } => {
                let reply = self.write(target, &expected, change.write.to()).await;
                Reply::Write(change, reply)
            }
            Request::FindWriter => Reply::Writer(self.find_writer(target).await),
            Request::Release { uid } => {
                _ = self.patch(target, &empty_patch(&uid)).await;
                Reply::Released
            }
        }
    }

    async fn read(&mut self, target: &TargetRef) -> Result<Count, ReadError> {
        let resource = self.resource(target).await?;
        let objects = self.objects(&resource);
        let reply = match target.count_field().subresource() {
            Some(subresource) => objects.get_subresource(subresource, &target.name).await,
            None => objects.get(&target.name).await,
        };
        match reply.map_err(Failure::from) {
            Ok(object) => Ok(count_of(object)),
            Err(failure) if failure.is(StatusCode::NOT_FOUND) => {
                // The kind itself may have gone, or lost its `/scale`.
                *self.discovered = None;
                self.resource(target).await?;
                Err(ReadError::Absent(messages::not_found(target)))
            }
            Err(failure) => Err(ReadError::Failed(explain("get", target, &resource, failure))),
        }
    }

    /// The patch tests the UID and the old count. Testing the resource version would also fail on every
    /// status update during a rollout.
    async fn write(
        &self,
        target: &TargetRef,
        expected: &Count,
        replicas: u32,
    ) -> Result<Count, FailedRequest> {
        let (field, old) = (target.count_field().name(), Some(expected.spec.stored().into()));
        self.patch(target, &json_patch(&expected.uid, &["spec", field], old, replicas.into())).await
    }

    async fn patch(&self, target: &TargetRef, patch: &Patch<()>) -> Result<Count, FailedRequest> {
        // There is no write without a read, and so no request for discovery here.
        let resource = self.known_resource(target).ok_or_else(|| {
            FailedRequest::retrying("patch", target, Failure::unanswered("its kind is not served"))
        })?;
        let (objects, field) = (self.objects(&resource), target.count_field());
        let reply = match field.subresource() {
            Some(sub) => objects.patch_subresource(sub, &target.name, &patch_params(), patch).await,
            None => objects.patch(&target.name, &patch_params(), patch).await,
        };
        reply.map(count_of).map_err(|error| explain("patch", target, &resource, error.into()))
    }

    /// The field manager that owns the count, unless it is us or cannot be learned.
    async fn find_writer(&self, target: &TargetRef) -> Option<String> {
        // A list, because watching a kind gives us no right to get its objects.
        let list = self
            .objects(&self.known_resource(target)?)
            .list_metadata(&by_name(&target.name))
            .await
            .ok()?;

        let field = format!("f:{}", target.count_field().name());
        let owns_count = |entry: &ManagedFieldsEntry| {
            let fields = entry.fields_v1.as_ref().map_or(&Value::Null, |fields| &fields.0);
            entry.subresource.as_deref() == Some("scale") || !fields["f:spec"][&field].is_null()
        };
        let entries = list.items.into_iter().next()?.metadata.managed_fields?;
        entries.into_iter().filter(owns_count).filter_map(|it| it.manager).find(|name| name != NAME)
    }

    async fn resource(&mut self, target: &TargetRef) -> Result<ApiResource, ReadError> {
        match &target.kind {
            Kind::BuiltIn(kind) => Ok(kind.api_resource()),
            Kind::Custom(gvk) => {
                if let Some(resource) = self.known_resource(target) {
                    return Ok(resource);
                }
                let resource = discover_scalable(self.client, gvk).await?;
                *self.discovered = Some(Box::new(resource.clone()));
                Ok(resource)
            }
        }
    }

    fn known_resource(&self, target: &TargetRef) -> Option<ApiResource> {
        match &target.kind {
            Kind::BuiltIn(kind) => Some(kind.api_resource()),
            Kind::Custom(gvk) => (self.discovered.as_deref())
                .filter(|it| {
                    (&it.group, &it.version, &it.kind) == (&gvk.group, &gvk.version, &gvk.kind)
                })
                .cloned(),
        }
    }

    fn objects(&self, resource: &ApiResource) -> Api<DynamicObject> {
        Api::namespaced_with(self.client.clone(), self.namespace, resource)
    }
}

async fn discover_scalable(
    client: &Client,
    gvk: &GroupVersionKind,
) -> Result<ApiResource, ReadError> {
    let (api_version, kind) = (gvk.api_version(), &gvk.kind);
    let failed =
        |failure| ReadError::Failed(FailedRequest::retrying("discover", &api_version, failure));
    let (reason, message) = match discover(client, gvk).await.map_err(failed)? {
        None => {
            let message = match BuiltInKind::resembling(kind).map(BuiltInKind::api_resource) {
                Some(meant) => format!(
                    "the cluster serves no kind {kind} in {api_version}; write kind: {} and no apiVersion",
                    meant.kind
                ),
                None => remedy::for_unserved_kind(kind, &api_version),
            };
            (Readiness::TargetNotFound, message)
        }
        Some(served) if !served.namespaced => (
            Readiness::TargetNotScalable,
            format!("{kind} is not namespaced, and a scaler acts only in its namespace"),
        ),
        Some(served) if !served.has_scale => (
            Readiness::TargetNotScalable,
            format!("{kind} has no /scale subresource, so it has no count to set"),
        ),
        Some(served) => return Ok(served.resource),
    };
    Err(ReadError::Absent(Ready::new(reason, message)))
}

fn count_of(object: DynamicObject) -> Count {
    Count {
        uid: object.metadata.uid.unwrap_or_default().into(),
        spec: CountSpec::deserialize(&object.data["spec"]).unwrap_or_default(),
    }
}

fn explain(
    verb: &str,
    target: &TargetRef,
    resource: &ApiResource,
    failure: Failure,
) -> FailedRequest {
    if failure.says("the spec replicas field") {
        let message = format!("{target} has no count yet; give it one ({failure})");
        return FailedRequest { ready: Ready::new(Readiness::TargetNotScalable, message), failure };
    }
    FailedRequest::new(
        verb,
        target,
        (resource, target.count_field().subresource(), "get, patch"),
        failure,
    )
}
