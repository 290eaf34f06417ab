//! The requests that read and patch a workload's pod template.

mod pods;

use kube::{
    Client, Resource,
    api::Patch,
    core::{DynamicObject, Request as Requests},
};
use proportional_scaler_api::{
    Readiness,
    resizer::{Spec, TargetRef, WorkloadObject},
};
use serde::{
    Deserialize, Serialize,
    de::{DeserializeOwned, IgnoredAny},
};

use super::{
    messages::{chart_entry, not_found, too_many_containers},
    target::{Reply, Request},
    template::Template,
};
use crate::{
    cluster::{Failure, by_name, empty_patch, patch_params},
    target::{FailedRequest, ReadError},
};

/// `Api` would build the whole of a workload, which can take many times its bytes.
struct Workloads<'a> {
    client: &'a Client,
    requests: Requests,
    target: &'a TargetRef,
}

#[derive(Deserialize)]
struct List {
    items: Vec<WorkloadObject>,
}

impl Workloads<'_> {
    /// A list, so that a suspended resizer needs no more rights than the watch does.
    async fn read(&self) -> kube::Result<Option<WorkloadObject>> {
        let request = self.requests.list(&by_name(&self.target.name));
        let list: List = self.client.request(request.map_err(kube::Error::BuildRequest)?).await?;
        Ok(list.items.into_iter().next())
    }

    async fn patch<T: DeserializeOwned>(&self, patch: &Patch<impl Serialize>) -> kube::Result<T> {
        let request = self.requests.patch(&self.target.name, &patch_params(), patch);
        self.client.request(request.map_err(kube::Error::BuildRequest)?).await
    }
}

pub(super) async fn send(client: &Client, namespace: &str, spec: &Spec, request: Request) -> Reply {
    let (target, resource) = (&spec.target, spec.target.kind.api_resource());
    let requests = Requests::new(DynamicObject::url_path(&resource, Some(namespace)));
    let workloads = Workloads { client, requests, target };
    let template = |object: WorkloadObject| Template::read(&object, target.kind);
    let explain = |verb, verbs, error: kube::Error| {
        FailedRequest::new(verb, target, (&resource, None, verbs), Failure::from(error))
    };
    match request {
        Request::Read => Reply::Read(match workloads.read().await.map(|it| it.map(template)) {
            Ok(Some(it)) if it.workload.containers.len() > WorkloadObject::MOST_CONTAINERS => {
                Err(ReadError::Absent(too_many_containers(target)))
            }
            Ok(Some(template)) => Ok(template),
            Ok(None) => Err(ReadError::Absent(not_found(target))),
            Err(error) => Err(ReadError::Failed(explain("read", "list, watch", error))),
        }),
        Request::Adopt(change) => Reply::Adopted(change),
        Request::Pod { pod, patch, news } => {
            let reply = pods::send(client, namespace, &pod, patch).await;
            Reply::Pod(pod, reply.map(|()| news))
        }
        Request::Review => Reply::Review(pods::review(client, namespace, target).await),
        Request::Release { uid } => {
            _ = workloads.patch::<IgnoredAny>(&empty_patch(&uid)).await;
            Reply::Released
        }
        Request::Write { patch, change } => {
            let reply = workloads.patch(&Patch::Strategic(patch)).await;
            let reply = reply.map(template).map_err(|error| {
                let mut failed = explain("patch", "patch", error);
                if failed.ready.reason == Readiness::Forbidden && failed.failure.lacks_rbac_rule() {
                    failed.ready.message += &format!("; {}", chart_entry(namespace, spec));
                }
                failed
            });
            Reply::Write(change, reply)
        }
    }
}
