//! A target as the cluster has it now.

use std::{
    cell::LazyCell,
    collections::{BTreeSet, HashMap},
};

use k8s_openapi::api::{
    autoscaling::v1::Scale,
    core::v1::{LimitRange, ResourceQuota},
};
use kube::api::ApiResource;
use proportional_scaler_api::{
    resizer::{self, LimitRangeObject, QuotaObject, WorkloadKind, WorkloadObject},
    scaler::{self, BuiltInKind, Kind},
};
use proportional_scaler_controller::Inspected;
use scaling_core::resize::{Factor, History, PerValue, Policy, Quota, UpdateMode, Workload};
use serde::Deserialize;
use serde_json::Value;

use super::in_place;
use crate::{
    autoscaler::{Autoscaler, Spec},
    live::Cluster,
    output,
    rehearsal::Rehearsal,
};

pub(super) enum Target<'a> {
    Scaled(Scaled),
    Resized(Box<Resized<'a>>),
}

pub(super) struct Scaled {
    pub(super) object: Inspected,
    /// Whether the operator would leave it to someone else.
    pub(super) is_ceded: bool,
    is_at_work: bool,
}

pub(super) struct Resized<'a> {
    /// The target, with what the resizer of this name remembers of it.
    pub(super) resizer: Rehearsal<'a>,
    /// The names of its containers, once the manifests are applied.
    pub(super) containers: Vec<String>,
    /// How many pods it should have.
    pub(super) pods: u32,
    /// The factors from OOM kills that the cluster's resizer has, and the edit of its formulas ends.
    pub(super) lost_factors: PerValue<Factor>,
    /// Why its pods are not resized in place, if the spec asks for that.
    pub(super) not_in_place: Option<&'static str>,
    /// Whether the operator would not write to it at all.
    pub(super) is_left_alone: bool,
    is_at_work: bool,
}

impl Target<'_> {
    /// Whether the cluster already acts on this very spec, so that applying it changes nothing.
    pub(super) fn is_at_work(&self) -> bool {
        match self {
            Self::Scaled(target) => target.is_at_work,
            Self::Resized(target) => target.is_at_work,
        }
    }
}

/// Reads targets, and warns of whatever else lays claim to them.
pub(super) struct Targets<'a> {
    cluster: &'a Cluster,
    /// These replace the cluster's objects of the same names.
    planned: &'a [Autoscaler],
    /// By namespace and kind.
    lists: HashMap<(&'a str, String), Vec<Value>>,
    /// Whether pods can be resized in place, once that has been asked.
    has_policy: Option<bool>,
}

impl<'a> Targets<'a> {
    pub(super) fn new(cluster: &'a Cluster, planned: &'a [Autoscaler]) -> Self {
        Self { cluster, planned, lists: HashMap::new(), has_policy: None }
    }

    /// `None` if the target does not exist. `declared` are its containers, if the manifests have it.
    pub(super) fn read(
        &mut self,
        autoscaler: &'a Autoscaler,
        declared: Option<&[String]>,
    ) -> anyhow::Result<Option<Target<'a>>> {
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
        Ok(Some(Scaled { object, is_ceded, is_at_work: self.is_at_work(autoscaler) }))
    }

    fn resized(
        &mut self,
        autoscaler: &'a Autoscaler,
        resizer::Spec { target, policy, .. }: &'a resizer::Spec,
        declared: Option<&[String]>,
    ) -> anyhow::Result<Option<Resized<'a>>> {
        let namespace = self.namespace_of(autoscaler);
        let Some(object) =
            self.cluster.get(&target.kind.api_resource(), namespace, &target.name)?
        else {
            return Ok(None);
        };
        let parsed = WorkloadObject::deserialize(&object)?;
        let mut workload = parsed.workload(target.kind);
        let most = WorkloadObject::MOST_CONTAINERS;
        anyhow::ensure!(
            workload.containers.len() <= most,
            "{target} has more than {most} containers, which is a resizer's limit"
        );
        for range in self.list(namespace, &ApiResource::erase::<LimitRange>(&())) {
            workload.limit_ranges.push(LimitRangeObject::deserialize(range)?.into());
        }
        for quota in self.list(namespace, &ApiResource::erase::<ResourceQuota>(&())) {
            workload.quotas.push(QuotaObject::deserialize(quota)?.into());
        }
        let pods = match target.kind {
            WorkloadKind::DaemonSet => &object["status"]["desiredNumberScheduled"],
            _ => &object["spec"]["replicas"],
        };
        let pods = u32::deserialize(pods).unwrap_or(0);
        workload.replicas = pods;
        let cluster = self.cluster;
        let listed = LazyCell::new(|| {
            or_warn(in_place::pods(cluster, namespace, &parsed, policy), BTreeSet::new())
        });
        if workload.priority_class.is_none() && workload.quotas.iter().any(Quota::has_scopes) {
            workload.priority_class = listed.iter().find_map(|pod| pod.priority_class.clone());
        }
        let is_ceded = !autoscaler.spec.is_suspended() && self.yields_to_rival(autoscaler);
        let present = || workload.containers.iter().map(|it| it.name.clone()).collect();
        let containers = declared.map_or_else(present, Vec::from);
        let is_left_alone = is_ceded || !policy.missing_containers(&containers).is_empty();

        let (history, stored_policy) = self.stored(autoscaler, target).unwrap_or_default();
        let factors = |policy| history.in_force(policy, &workload).oom_factors;
        let (had, kept) = (factors(stored_policy.as_ref().unwrap_or(policy)), factors(policy));
        let lost_factors = had.only(|key| !kept.contains_key(key));

        let is_asked = policy.update_mode == UpdateMode::InPlaceOrRollout;
        let not_in_place = is_asked.then(|| self.why_not_in_place(&workload)).flatten();
        let in_place = (is_asked && not_in_place.is_none()).then(|| Vec::from_iter(listed.iter()));
        let resizer = Rehearsal::new(policy, workload, history, in_place.as_deref());
        Ok(Some(Resized {
            resizer,
            containers,
            pods,
            lost_factors,
            not_in_place,
            is_left_alone,
            is_at_work: self.is_at_work(autoscaler),
        }))
    }

    /// The history of the cluster's resizer of this name, once it has been edited, and its policy now.
    fn stored(
        &mut self,
        autoscaler: &'a Autoscaler,
        target: &resizer::TargetRef,
    ) -> Option<(History, Option<Policy>)> {
        let stored = self.namesake(autoscaler)?;
        let mut history = resizer::Status::read(&stored["status"]).history?.recall(target)?;
        history.note_edit();
        Some((history, resizer::Spec::parse(stored["spec"].clone()).ok().map(|spec| spec.policy)))
    }

    /// A pin that was set by hand outlives an apply, and so is no difference.
    fn is_at_work(&mut self, autoscaler: &'a Autoscaler) -> bool {
        let Some(stored) = self.namesake(autoscaler) else { return false };
        let (spec, mut stored) = (&autoscaler.spec, stored["spec"].clone());
        if let Some(fields) = stored.as_object_mut().filter(|_| spec.pin_end().is_none()) {
            fields.remove("pin");
        }
        !spec.is_suspended() && spec.parse_sibling(stored).as_ref() == Some(spec)
    }

    /// The cluster's object that this one would replace.
    fn namesake(&mut self, autoscaler: &'a Autoscaler) -> Option<&Value> {
        let all = self.list(self.namespace_of(autoscaler), &autoscaler.spec.api_resource());
        all.iter().find(|it| name_of(it) == autoscaler.name)
    }

    fn why_not_in_place(&mut self, template: &Workload) -> Option<&'static str> {
        let ask = || or_warn(in_place::has_policy(self.cluster), true);
        if !*self.has_policy.get_or_insert_with(ask) {
            return Some("the chart's admission policies are not installed");
        }
        (!template.can_resize_in_place()).then_some("the pods have pod-level resources")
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
        self.lists
            .entry((namespace, resource.kind.clone()))
            .or_insert_with(|| or_warn(self.cluster.all(resource, Some(namespace)), Vec::new()))
    }

    pub(super) fn namespace_of(&self, autoscaler: &'a Autoscaler) -> &'a str {
        autoscaler.namespace.as_deref().unwrap_or(self.cluster.default_namespace())
    }
}

fn or_warn<T>(read: anyhow::Result<T>, assumed: T) -> T {
    read.unwrap_or_else(|error| {
        output::warn(format_args!("{error:#}; the operator may act otherwise than is shown"));
        assumed
    })
}

/// The API server writes every time in UTC, so the text sorts as the times do.
fn seniority(object: &Value) -> (Option<&str>, &str) {
    (object["metadata"]["creationTimestamp"].as_str(), name_of(object))
}

fn name_of(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap_or_default()
}
