//! The requests that resize or evict a pod, and that ask whether we may.

use k8s_openapi::api::{
    authorization::v1::{ResourceAttributes, SelfSubjectAccessReview, SelfSubjectAccessReviewSpec},
    core::v1,
};
use kube::{
    Client, Resource,
    api::Patch,
    core::{ApiResource, Request as Requests},
};
use proportional_scaler_api::{Readiness, resizer::TargetRef};
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::{
    cluster::{Failure, patch_params, post_params},
    report::Ready,
    resizer::{
        pod_queue::{Act, PodFailure, PodRequest},
        rights::Right,
    },
    target::FailedRequest,
};

/// `spec` is a patch of the containers' resources.
pub(super) async fn send(
    client: &Client,
    namespace: &str,
    PodRequest { name, uid, act }: &PodRequest,
    spec: Value,
) -> Result<(), PodFailure> {
    let pods = Requests::new(v1::Pod::url_path(&(), Some(namespace)));
    let request = match act {
        Act::Resize(_) | Act::Withdraw(..) => {
            let patch = Patch::Strategic(json!({ "metadata": { "uid": **uid }, "spec": spec }));
            pods.patch_subresource("resize", name, &patch_params(), &patch)
        }
        Act::Evict(..) => {
            let eviction = json!({
                "apiVersion": "policy/v1",
                "kind": "Eviction",
                "metadata": { "name": name },
                "deleteOptions": { "preconditions": { "uid": **uid } },
            });
            pods.create_subresource("eviction", name, &post_params(), eviction.to_string().into())
        }
    };
    let reply = async { client.request(request.map_err(kube::Error::BuildRequest)?).await };
    reply.await.map(|IgnoredAny| ()).map_err(|error| explain(name, error))
}

/// The first right that resizing in place needs and that we lack.
pub(super) async fn review(
    client: &Client,
    namespace: &str,
    target: &TargetRef,
) -> Result<Option<Right>, FailedRequest> {
    let ApiResource { group, plural, .. } = target.kind.api_resource();
    let patch = |group: &str, resource: &str| ResourceAttributes {
        verb: Some("patch".into()),
        namespace: Some(namespace.into()),
        group: Some(group.into()),
        resource: Some(resource.into()),
        ..ResourceAttributes::default()
    };
    let workload = ResourceAttributes { name: Some(target.name.clone()), ..patch(&group, &plural) };
    let pods = ResourceAttributes { subresource: Some("resize".into()), ..patch("", "pods") };
    for (right, attributes) in [(Right::PatchWorkload, workload), (Right::ResizePods, pods)] {
        match is_allowed(client, attributes).await.map_err(Failure::from) {
            Ok(true) => {}
            Ok(false) => return Ok(Some(right)),
            Err(failure) if failure.lacks_permission() => return Ok(Some(Right::Ask)),
            Err(failure) => {
                return Err(FailedRequest::retrying("check the rights to resize", target, failure));
            }
        }
    }
    Ok(None)
}

async fn is_allowed(client: &Client, attributes: ResourceAttributes) -> kube::Result<bool> {
    let spec =
        SelfSubjectAccessReviewSpec { resource_attributes: Some(attributes), ..Default::default() };
    let question = json!({ "spec": spec }).to_string().into();
    let reviews = Requests::new(SelfSubjectAccessReview::url_path(&(), None));
    let request = reviews.create(&post_params(), question).map_err(kube::Error::BuildRequest)?;
    let answer: Value = client.request(request).await?;
    Ok(answer["status"]["allowed"] == true)
}

fn explain(pod: &str, error: kube::Error) -> PodFailure {
    // From Kubernetes 1.36, the API server says what the kubelet would.
    if let kube::Error::Api(status) = &error
        && status.details.iter().flat_map(|it| &it.causes).any(|it| it.reason == "NodeCapacity")
    {
        return PodFailure::TooLarge;
    }
    let (pod, resource) = (format!("pod {pod}"), ApiResource::erase::<v1::Pod>(&()));
    let mut failed =
        FailedRequest::new("resize", &pod, (&resource, Some("resize"), "patch"), error.into());
    if ["without support for resize", "windows pods cannot"]
        .iter()
        .any(|it| failed.failure.says(it))
    {
        return PodFailure::Unsupported;
    }
    if failed.failure.is_refusal() && !failed.failure.lacks_rbac_rule() {
        let message = format!("{pod} keeps its size, as the resize is refused: {}", failed.failure);
        failed.ready = Ready::new(Readiness::ResizeBlocked, message);
    }
    PodFailure::Other(failed)
}
