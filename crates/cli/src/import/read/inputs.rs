//! What set-ups refer to: their targets, ConfigMaps, HPAs and the sources of charts.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
};

use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::ApiResource;
use serde_json::Value;

use super::{
    json::{spelled, text},
    source::{Packed, Source},
};
use crate::live::Cluster;

/// The kinds that a tool can act on, and our own.
const LOOKED_UP: [&str; 7] = [
    "DaemonSet",
    "Deployment",
    "ProportionalResizer",
    "ProportionalScaler",
    "ReplicaSet",
    "ReplicationController",
    "StatefulSet",
];

/// A namespace, if one is known, and a name or a `KIND/NAME`.
pub(crate) type Key = (Option<String>, String);

#[derive(Default)]
pub(crate) struct Inputs {
    pub(crate) cluster: Option<Cluster>,
    /// Those of the files, of the kinds that are looked up.
    objects: BTreeMap<Key, Packed>,
    config_maps: BTreeMap<Key, Packed>,
    /// The ConfigMaps that a set-up has asked for.
    wanted: RefCell<BTreeSet<Key>>,
    /// The names of HPAs, by their target.
    hpas: BTreeMap<Key, String>,
    /// The chart that each of Flux's sources holds.
    charts: BTreeMap<Key, ChartSource>,
}

pub(crate) struct ChartSource {
    /// A name, a path or a URL.
    pub(crate) chart: String,
    pub(crate) version: Option<String>,
}

impl Inputs {
    /// Notes an object of a file, for [`Self::object`] to find.
    pub(crate) fn note(&mut self, source: &Source) {
        if let Some(kind) = source.kind().filter(|kind| LOOKED_UP.contains(kind)) {
            let name = format!("{kind}/{}", source.name());
            self.objects.insert((source.namespace.clone(), name), source.pack());
        }
    }

    /// Keeps what a set-up may refer to, and gives anything else back.
    pub(crate) fn keep(&mut self, source: Source) -> anyhow::Result<Option<Source>> {
        let (kind, spec) = (source.kind().unwrap_or_default(), &source.value["spec"]);
        let key = |name: String| (source.namespace.clone(), name);
        let is_flux = spelled(&source.value["apiVersion"]).starts_with("source.toolkit.fluxcd.io/");
        match kind {
            "ConfigMap" => {
                let key = key(source.name().into());
                if let Some(earlier) = self.config_maps.get(&key)
                    && earlier.unpack()?.value["data"] != source.value["data"]
                {
                    source.origin.warn("it replaces an earlier one");
                }
                self.config_maps.insert(key, source.pack());
            }
            "HorizontalPodAutoscaler" => {
                let [kind, name] =
                    ["kind", "name"].map(|part| spelled(&spec["scaleTargetRef"][part]));
                self.hpas.insert(key(format!("{kind}/{name}")), source.name().into());
            }
            _ if is_flux || kind == "OCIRepository" => {
                let chart = text(&spec["chart"]).or(text(&spec["url"]));
                let key = key(format!("{kind}/{}", source.name()));
                let versions = [&spec["version"], &spec["ref"]["semver"], &spec["ref"]["tag"]];
                let version = versions.into_iter().find_map(text).map(str::to_owned);
                self.charts
                    .extend(chart.map(|chart| (key, ChartSource { chart: chart.into(), version })));
            }
            _ => return Ok(Some(source)),
        }
        Ok(None)
    }

    /// The `data` of a ConfigMap. The cluster's is the one in force, so it comes first.
    pub(crate) fn config_map(
        &self,
        namespace: Option<&str>,
        name: &str,
    ) -> anyhow::Result<Option<Value>> {
        let namespace_in_force =
            namespace.or(self.cluster.as_ref().map(Cluster::default_namespace));
        self.wanted.borrow_mut().insert(key(namespace_in_force, name));
        let found = match self.live(&ApiResource::erase::<ConfigMap>(&()), namespace, name)? {
            None => unpacked(&self.config_maps, namespace, name)?,
            found => found,
        };
        Ok(found.map(|config_map| config_map["data"].clone()))
    }

    /// Where a ConfigMap was looked for in vain, and the remedy.
    pub(crate) fn not_found(&self) -> &'static str {
        match self.cluster {
            Some(_) => "is missing from the cluster; add it with -f",
            None => "is missing from the input; add it with -f, or use --live",
        }
    }

    pub(crate) fn wanted_config_maps(&self) -> BTreeSet<Key> {
        self.wanted.borrow().clone()
    }

    /// Those of the files.
    pub(crate) fn config_maps(&self) -> impl Iterator<Item = &Packed> {
        self.config_maps.values()
    }

    /// An object of the cluster or, if there is none to ask, of the files.
    pub(crate) fn object(
        &self,
        resource: &ApiResource,
        namespace: Option<&str>,
        name: &str,
    ) -> anyhow::Result<Option<Value>> {
        match self.cluster {
            Some(_) => self.live(resource, namespace, name),
            None => unpacked(&self.objects, namespace, &format!("{}/{name}", resource.kind)),
        }
    }

    /// `target` is as `Deployment/coredns`.
    pub(crate) fn hpa_of(&self, namespace: Option<&str>, target: &str) -> Option<&String> {
        self.hpas.get(&key(namespace, target))
    }

    /// The chart that the `chartRef` of a HelmRelease in `namespace` leads to.
    pub(crate) fn chart_of(
        &self,
        reference: &Value,
        namespace: Option<&str>,
    ) -> Option<&ChartSource> {
        let name = format!("{}/{}", text(&reference["kind"])?, text(&reference["name"])?);
        find(&self.charts, text(&reference["namespace"]).or(namespace), &name)
    }

    fn live(
        &self,
        resource: &ApiResource,
        namespace: Option<&str>,
        name: &str,
    ) -> anyhow::Result<Option<Value>> {
        let Some(cluster) = &self.cluster else { return Ok(None) };
        cluster.get(resource, namespace.unwrap_or(cluster.default_namespace()), name)
    }
}

fn unpacked(
    all: &BTreeMap<Key, Packed>,
    namespace: Option<&str>,
    name: &str,
) -> anyhow::Result<Option<Value>> {
    find(all, namespace, name).map(|packed| Ok(packed.unpack()?.value)).transpose()
}

fn key(namespace: Option<&str>, name: &str) -> Key {
    (namespace.map(str::to_owned), name.into())
}

/// A manifest that names no namespace gets one when it is applied.
fn find<'a, T>(all: &'a BTreeMap<Key, T>, namespace: Option<&str>, name: &str) -> Option<&'a T> {
    all.get(&key(namespace, name)).or_else(|| all.get(&key(None, name)))
}
