//! One running CPA, whatever it was read from.

use anyhow::Context;

use super::{params::Params, selector::Selector, version::Version};
use crate::import::{
    emit::Target,
    read::{
        flags::{Flags, Grammar},
        slips::refuse_template,
        tool::Tool,
    },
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
    pub(crate) version: Version,
}

impl Setup {
    pub(crate) fn new(flags: &Flags, params: Params, version: Version) -> anyhow::Result<Self> {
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
            Selector::parse(labels).with_context(|| format!("the node labels {labels:?}"))
        });
        Ok(Self { targets, params, selector: selector.transpose()?, version })
    }
}
