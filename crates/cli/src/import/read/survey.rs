//! The first pass over files and the cluster, which sorts their objects.

use std::{collections::BTreeSet, path::PathBuf};

use anyhow::ensure;
use k8s_openapi::api::{
    apps::v1::{DaemonSet, Deployment, StatefulSet},
    autoscaling::v2::HorizontalPodAutoscaler,
    batch::v1::CronJob,
};
use kube::api::ApiResource;
use serde_json::Value;

use super::{
    container::Container,
    inputs::Inputs,
    json::items,
    release,
    source::{Packed, Source},
    tool::Tool,
    traces,
};
use crate::{
    live::Cluster,
    manifest::{self, Object},
    output,
};

/// The smallest objects take many times their text in memory.
const MAX_OBJECTS: usize = 500_000;
/// Far more than any fleet has, and few enough that too many are refused at once.
const MAX_SETUPS: usize = 20_000;

#[derive(Default)]
pub(crate) struct Survey {
    pub(crate) inputs: Inputs,
    /// Chart values, and releases of charts.
    pub(crate) releases: Vec<Packed>,
    pub(crate) cron_jobs: Vec<Packed>,
    /// Those that run a tool.
    workloads: Vec<Packed>,
    /// Likewise, but made by another workload, with the tools that they run.
    replicas: Vec<(Packed, Vec<Tool>)>,
    tools_in_workloads: BTreeSet<Tool>,
    default_namespace: Option<String>,
    pub(crate) resizers: bool,
    objects: usize,
}

impl Survey {
    pub(crate) fn new(default_namespace: Option<String>, resizers: bool) -> Self {
        Self { default_namespace, resizers, ..Self::default() }
    }

    pub(crate) fn read_files(&mut self, paths: &[PathBuf]) -> anyhow::Result<()> {
        let from_stdin = paths.iter().filter(|path| manifest::is_stdin(path));
        ensure!(from_stdin.count() <= 1, "standard input can be read only once");
        paths
            .iter()
            .try_for_each(|path| manifest::read_manifests(path, |object| self.add(object, true)))
    }

    pub(crate) fn read_cluster(&mut self) -> anyhow::Result<()> {
        let (cluster, namespace) = (Cluster::connect()?, self.default_namespace.clone());
        let mut read =
            |kind| list(&cluster, &kind, namespace.as_deref(), |object| self.add(object, false));
        read(ApiResource::erase::<Deployment>(&()))?;
        read(ApiResource::erase::<StatefulSet>(&()))?;
        read(ApiResource::erase::<DaemonSet>(&()))?;
        if let Err(error) = read(ApiResource::erase::<HorizontalPodAutoscaler>(&())) {
            output::warn(format_args!("targets were not checked for an HPA: {error:#}"));
        }
        if let Err(error) = read(ApiResource::erase::<CronJob>(&())) {
            output::warn(format_args!(
                "no search was made for jobs that swap parameters: {error:#}"
            ));
        }
        self.inputs.cluster = Some(cluster);
        Ok(())
    }

    /// `kubectl get all` shows a Deployment's pods too, and its ReplicaSets with their old flags.
    /// They count only for a tool that no other workload runs.
    pub(crate) fn workloads(&self) -> impl Iterator<Item = &Packed> {
        let is_new = |tool| !self.tools_in_workloads.contains(tool);
        let replicas = self.replicas.iter().filter(move |(_, tools)| tools.iter().any(is_new));
        self.workloads.iter().chain(replicas.map(|(replica, _)| replica))
    }

    fn add(&mut self, object: Object, is_from_file: bool) -> anyhow::Result<()> {
        self.objects += 1;
        ensure!(
            self.objects <= MAX_OBJECTS,
            "the limit is {MAX_OBJECTS} objects; import fewer at a time"
        );
        let repeated_keys = object.repeated_keys();
        let source = Source::new(object, self.default_namespace.as_deref());
        if is_from_file {
            self.inputs.note(&source);
        }
        let Some(source) = self.inputs.keep(source)? else { return Ok(()) };
        let tools: Vec<_> = Container::all(&source).map(|container| container.tool).collect();
        if !tools.is_empty() || release::holds_values(&source.value) {
            repeated_keys.into_iter().for_each(output::warn);
        }
        if !tools.is_empty() && is_replica(&source.value["metadata"]) {
            self.replicas.push((source.pack(), tools));
        } else if !tools.is_empty() {
            self.tools_in_workloads.extend(tools);
            self.workloads.push(source.pack());
        } else if release::holds_values(&source.value) {
            self.releases.push(source.pack());
        } else if source.kind() == Some("CronJob") {
            self.cron_jobs.push(source.pack());
        } else {
            traces::warn(&source, &[], self.resizers);
        }
        ensure!(
            self.workloads.len() + self.replicas.len() + self.releases.len() <= MAX_SETUPS,
            "the limit is {MAX_SETUPS} autoscalers and releases of charts; import fewer at a time"
        );
        Ok(())
    }
}

/// Visits the cluster's objects of one kind, as if they came from a file.
pub(crate) fn list(
    cluster: &Cluster,
    resource: &ApiResource,
    namespace: Option<&str>,
    mut visit: impl FnMut(Object) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let mut visited = Ok(());
    cluster.list(resource, namespace, |mut fields: serde_json::Map<String, Value>| {
        fields.insert("kind".into(), resource.kind.as_str().into());
        if visited.is_ok() {
            visited = visit(Object::unplaced("cluster", fields.into()));
        }
    })?;
    visited
}

/// Whether it is a Pod or a ReplicaSet that a built-in workload made.
fn is_replica(metadata: &Value) -> bool {
    items(&metadata["ownerReferences"]).any(|owner| {
        owner["controller"] == true
            && (owner["apiVersion"] == "apps/v1" || owner["apiVersion"] == "v1")
    })
}
