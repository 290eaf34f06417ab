//! The requests that read and patch a workload's pod template.

use kube::{Api, Client, api::Patch, core::DynamicObject};
use proportional_scaler_api::{Readiness, resizer::Spec};

use super::{
    messages::not_found,
    target::{Reply, Request},
    template::Template,
};
use crate::{
    cluster::{Failure, by_name, patch_params},
    target::{FailedRequest, ReadError},
};

pub(super) async fn send(client: &Client, namespace: &str, spec: &Spec, request: Request) -> Reply {
    let (target, resource) = (&spec.target, spec.target.kind.api_resource());
    let workloads = Api::<DynamicObject>::namespaced_with(client.clone(), namespace, &resource);
    let template = |workload| Template::read(workload, spec.policy.formulas.keys());
    let explain = |verb, verbs, error: kube::Error| {
        FailedRequest::new(verb, target, (&resource, None, verbs), Failure::from(error))
    };
    match request {
        Request::Read => {
            // A list, so that a suspended resizer needs no more rights than the watch does.
            Reply::Read(match workloads.list(&by_name(&target.name)).await {
                Ok(list) => list
                    .into_iter()
                    .next()
                    .map(template)
                    .ok_or(ReadError::Absent(not_found(target))),
                Err(error) => Err(ReadError::Failed(explain("read", "list, watch", error))),
            })
        }
        Request::Write { patch, change } => {
            let reply =
                workloads.patch(&target.name, &patch_params(), &Patch::Strategic(patch)).await;
            let reply = reply.map(template).map_err(|error| {
                let mut failed = explain("patch", "patch", error);
                if failed.ready.reason == Readiness::Forbidden && failed.failure.lacks_rbac_rule() {
                    let (kind, name) = (target.kind.as_str(), &target.name);
                    failed.ready.message += &format!(
                        "; with the chart, add {{namespace: {namespace}, kind: {kind}, name: {name}}} \
                         to rbac.resizeWorkloads"
                    );
                }
                failed
            });
            Reply::Write(change, reply)
        }
    }
}
