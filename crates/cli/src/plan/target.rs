//! A target as the cluster has it now.

use std::collections::HashMap;

use k8s_openapi::api::{autoscaling::v1::Scale, core::v1::LimitRange};
use kube::api::ApiResource;
use proportional_scaler_api::{
    resizer::{self, LimitRangeObject, WorkloadKind, WorkloadObject},
    scaler::{self, BuiltInKind, Kind},
};
use proportional_scaler_controller::Inspected;
use scaling_core::resize;
use serde::Deserialize;
use serde_json::Value;

use crate::{
    autoscaler::{Autoscaler, Spec},
    live::Cluster,
    output,
};

pub(super) enum Target {
    Scaled(Scaled),
    Resized(Box<Resized>),
}

pub(super) struct Scaled {
    pub(super) object: Inspected,
    /// Whether the operator would leave it to someone else.
    pub(super) is_ceded: bool,
}

pub(super) struct Resized {
    pub(super) workload: resize::Workload,
    /// The names of its containers, once the manifests are applied.
    pub(super) containers: Vec<String>,
    /// How many pods it should have.
    pub(super) pods: u32,
    /// What the resizer of this name remembers of it.
    pub(super) history: Option<resize::History>,
    /// Whether the operator would not write to it at all.
    pub(super) is_left_alone: bool,
}

/// Reads targets, and warns of whatever else lays claim to them.
pub(super) struct Targets<'a> {
    cluster: &'a Cluster,
    /// These replace the cluster's objects of the same names.
    planned: &'a [Autoscaler],
    /// By namespace and kind.
    lists: HashMap<(&'a str, String), Vec<Value>>,
}

impl<'a> Targets<'a> {
    pub(super) fn new(cluster: &'a Cluster, planned: &'a [Autoscaler]) -> Self {
        Self { cluster, planned, lists: HashMap::new() }
    }

    /// `None` if the target does not exist. `declared` are its containers, if the manifests have it.
    pub(super) fn read(
        &mut self,
        autoscaler: &'a Autoscaler,
        declared: Option<&[String]>,
    ) -> anyhow::Result<Option<Target>> {
        Ok(match &autoscaler.spec {
            Spec::Scaler(spec) => self.scaled(autoscaler, &spec.target)?.map(Target::Scaled),
            Spec::Resizer(spec) => {
                self.resized(autoscaler, spec, declared)?.map(Box::new).map(Target::Resized)
            }
        })
    }

    fn scaled(
        &mut self,
        autoscaler: &'a Autoscaler,
        target: &scaler::TargetRef,
    ) -> anyhow::Result<Option<Scaled>> {
        let namespace = self.namespace_of(autoscaler);
        let (object, resource) = match &target.kind {
            Kind::BuiltIn(kind) => (
                self.cluster.get(&kind.api_resource(), namespace, &target.name)?,
                kind.api_resource(),
            ),
            Kind::Custom(kind) => (
                self.cluster.get_scale(kind, namespace, &target.name)?,
                ApiResource::erase::<Scale>(&()),
            ),
        };
        let Some(object) = object else { return Ok(None) };
        let object = Inspected::new(&object, &resource)?;
        let is_ceded = !autoscaler.spec.is_suspended()
            && (self.yields_to_rival(autoscaler)
                | self.has_other_master(autoscaler, target, &object));
        Ok(Some(Scaled { object, is_ceded }))
    }

    fn resized(
        &mut self,
        autoscaler: &'a Autoscaler,
        resizer::Spec { target, policy, .. }: &resizer::Spec,
        declared: Option<&[String]>,
    ) -> anyhow::Result<Option<Resized>> {
        let namespace = self.namespace_of(autoscaler);
        let Some(object) =
            self.cluster.get(&target.kind.api_resource(), namespace, &target.name)?
        else {
            return Ok(None);
        };
        let mut workload = WorkloadObject::deserialize(&object)?.workload(target.kind);
        let most = WorkloadObject::MOST_CONTAINERS;
        anyhow::ensure!(
            workload.containers.len() <= most,
            "{target} has more than {most} containers, which is a resizer's limit"
        );
        for range in self.list(namespace, &ApiResource::erase::<LimitRange>(&())) {
            workload.limit_ranges.push(LimitRangeObject::deserialize(range)?.into());
        }
        let pods = match target.kind {
            WorkloadKind::DaemonSet => &object["status"]["desiredNumberScheduled"],
            _ => &object["spec"]["replicas"],
        };
        let pods = u32::deserialize(pods).unwrap_or(0);
        let stored = self
            .list(namespace, &resizer::api_resource())
            .iter()
            .find(|it| name_of(it) == autoscaler.name);
        let history =
            stored.and_then(|it| resizer::Status::read(&it["status"]).history?.recall(target));
        let is_ceded = !autoscaler.spec.is_suspended() && self.yields_to_rival(autoscaler);
        let present = || workload.containers.iter().map(|it| it.name.clone()).collect();
        let containers = declared.map_or_else(present, Vec::from);
        let is_left_alone = is_ceded || !missing_containers(policy, &containers).is_empty();
        Ok(Some(Resized { workload, containers, pods, history, is_left_alone }))
    }

    /// Of two scalers, or two resizers, with one target, the older acts.
    fn yields_to_rival(&mut self, autoscaler: &'a Autoscaler) -> bool {
        let Autoscaler { name, spec, .. } = autoscaler;
        let (namespace, planned, default) =
            (self.namespace_of(autoscaler), self.planned, self.cluster.default_namespace());
        let is_replaced = |name: &str| {
            let is_beside =
                |it: &Autoscaler| it.namespace.as_deref().unwrap_or(default) == namespace;
            planned
                .iter()
                .any(|it| it.name == name && it.spec.noun() == spec.noun() && is_beside(it))
        };
        let is_rival = |stored: &&Value| {
            let claims = |other: Spec| {
                !other.is_suspended() && other.target_identity() == spec.target_identity()
            };
            spec.has_target_named_in(&stored["spec"])
                && !is_replaced(name_of(stored))
                && spec.parse_sibling(stored["spec"].clone()).is_some_and(claims)
        };
        let stored = self.list(namespace, &spec.api_resource());
        let Some(rival) = stored.iter().filter(is_rival).min_by_key(|it| seniority(it)) else {
            return false;
        };
        let own = stored.iter().find(|it| name_of(it) == name);
        output::warn(format_args!(
            "{autoscaler}: the {} {} has {} as its target too, and the younger would report Conflict; \
             delete or suspend one of the two",
            spec.noun(),
            name_of(rival),
            spec.target(),
        ));
        own.is_none_or(|own| seniority(rival) < seniority(own))
    }

    /// An HPA, or an owner that sets the count itself.
    fn has_other_master(
        &mut self,
        autoscaler: &'a Autoscaler,
        target: &scaler::TargetRef,
        object: &Inspected,
    ) -> bool {
        let obeys_owner = matches!(
            target.kind,
            Kind::BuiltIn(BuiltInKind::ReplicaSet | BuiltInKind::HorizontalPodAutoscaler)
        );
        let master = object.owner().filter(|_| obeys_owner).or_else(|| {
            let (namespace, resource) = (
                self.namespace_of(autoscaler),
                BuiltInKind::HorizontalPodAutoscaler.api_resource(),
            );
            self.list(namespace, &resource).iter().find_map(|stored| {
                let hpa = Inspected::new(stored, &resource)
                    .ok()
                    .filter(|hpa| hpa.scales(namespace, target))?;
                let keda = hpa.owner().filter(|owner| owner.starts_with("ScaledObject/"));
                Some(keda.unwrap_or_else(|| format!("{}/{}", resource.kind, name_of(stored))))
            })
        });
        let Some(master) = master else { return false };
        output::warn(format_args!(
            "{autoscaler}: {master} sets the count of {target}, so the scaler would report Conflict; make that the target instead"
        ));
        true
    }

    /// What cannot be listed is warned of once, and taken to be absent.
    fn list(&mut self, namespace: &'a str, resource: &ApiResource) -> &[Value] {
        self.lists.entry((namespace, resource.kind.clone())).or_insert_with(|| {
            self.cluster.all(resource, namespace).unwrap_or_else(|error| {
                output::warn(format_args!(
                    "{error:#}; the operator may act otherwise than is shown"
                ));
                Vec::new()
            })
        })
    }

    pub(super) fn namespace_of(&self, autoscaler: &'a Autoscaler) -> &'a str {
        autoscaler.namespace.as_deref().unwrap_or(self.cluster.default_namespace())
    }
}

/// The containers that the formulas are for, apart from those `present`.
pub(super) fn missing_containers<'a>(
    policy: &'a resize::Policy,
    present: &[String],
) -> Vec<&'a str> {
    let wanted = policy.formulas.keys().map(|key| &key.container);
    let mut missing: Vec<_> =
        wanted.filter(|name| !present.contains(name)).map(String::as_str).collect();
    missing.dedup();
    missing
}

/// The API server writes every time in UTC, so the text sorts as the times do.
fn seniority(object: &Value) -> (Option<&str>, &str) {
    (object["metadata"]["creationTimestamp"].as_str(), name_of(object))
}

fn name_of(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap_or_default()
}
