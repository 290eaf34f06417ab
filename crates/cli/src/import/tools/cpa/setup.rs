//! One running CPA, whatever it was read from.

use anyhow::Context;
use proportional_scaler_api::scaler::spec::Selector;

use super::{params::Params, selector, version::Version};
use crate::import::read::{
    flags::{Flags, Grammar},
    slips::refuse_template,
    target::Target,
    tool::Tool,
};

pub(crate) const FLAGS: Grammar = Grammar {
    tool: Tool::Cpa,
    settings: &["target", "configmap", "namespace", "default-params", "nodelabels"],
    switches: &[],
    polling: &["poll-period-seconds", "max-sync-failures"],
};
const KINDS: [&str; 4] = ["Deployment", "ReplicaSet", "ReplicationController", "StatefulSet"];

pub(crate) struct Setup {
    pub(crate) targets: Vec<Target>,
    pub(crate) params: Params,
    pub(crate) selector: Option<Selector>,
    version: Version,
}

impl Setup {
    pub(super) fn new(flags: &Flags, params: Params, version: Version) -> anyhow::Result<Self> {
        let namespace = flags.get("namespace");
        namespace.map(refuse_template).transpose().context("namespace")?;
        let target = |text: &str| {
            Target::parse(text.trim(), &KINDS, namespace).with_context(|| {
                format!("the target {text:?} is not deployment/NAME, replicaset/NAME or replicationcontroller/NAME")
            })
        };
        let targets = flags.get("target").context("it has no --target")?.split(',');
        let targets = targets.map(target).collect::<anyhow::Result<_>>()?;
        let labels = flags.get("nodelabels").filter(|labels| !labels.trim().is_empty());
        let selector = labels.map(|labels| {
            selector::parse(labels).with_context(|| format!("the node labels {labels:?}"))
        });
        Ok(Self { targets, params, selector: selector.transpose()?, version })
    }

    /// Each way in which a scaler would count differently.
    pub(crate) fn differences(&self) -> impl Iterator<Item = String> {
        let stateful = self.targets.iter().any(|target| target.kind == "StatefulSet").then(|| {
            "CPA refuses a StatefulSet, so it may not be running; the scaler takes one".into()
        });
        let rounding = self.params.rounding_differences();
        stateful.into_iter().chain(rounding).chain(self.version.differences(&self.params))
    }

    pub(crate) fn differs_with_no_nodes(&self) -> bool {
        self.selector.is_none() && self.params.can_fall_to_no_nodes()
    }

    pub(crate) fn scales_as(&self, other: &Self) -> bool {
        self.params == other.params && self.selector == other.selector
    }
}
