//! What a scaler or a resizer recommends for one size.

use std::collections::BTreeMap;

use scaling_core::{
    ClusterSize, Dimension, NoNodes,
    resize::{self, Values},
};
use serde::Serialize;

use super::{change::Change, question::Question};
use crate::autoscaler::Spec;

/// The fields are the keys of `-o json`.
#[derive(Serialize)]
pub(super) struct Answer<'a> {
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    namespace: Option<&'a str>,
    nodes: Option<u64>,
    cores: Option<u64>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    resources: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    inputs: BTreeMap<String, u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    zones: Option<u64>,
    #[serde(flatten)]
    pub(super) verdict: Verdict<'a>,
    #[serde(flatten)]
    pub(super) change: Option<&'a Change<'a>>,
    pub(super) explanation: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) notes: Vec<String>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Verdict<'a> {
    Count {
        replicas: u32,
    },
    Values {
        #[serde(skip)]
        policy: &'a resize::Policy,
        kind: &'static str,
        needed: Values,
        recommended: Values,
    },
}

impl<'a> Answer<'a> {
    /// For the question's own size.
    pub(super) fn of(question: &'a Question<'a>) -> Self {
        let size = &question.size;
        Self { nodes: size.nodes, cores: size.cores, ..Self::new(question, &size.cluster) }
    }

    /// For a row of a table, which reports only the dimensions that are `shown`.
    pub(super) fn at(question: &'a Question<'a>, size: &ClusterSize, shown: &[Dimension]) -> Self {
        let mut answer = Self::new(question, size);
        answer.nodes.take_if(|_| !shown.contains(&Dimension::Nodes));
        answer.cores.take_if(|_| !shown.contains(&Dimension::Cores));
        answer.resources.retain(|name, _| shown.iter().any(|d| d.resource() == Some(name)));
        answer.inputs.retain(|name, _| shown.iter().any(|d| d.input() == Some(name)));
        answer
    }

    fn new(question: &'a Question<'a>, size: &ClusterSize) -> Self {
        let (autoscaler, change) = (question.autoscaler, question.change.as_ref());
        let (verdict, explanation, no_nodes, unreadable) = match &autoscaler.spec {
            Spec::Scaler(spec) => {
                let found = question.recommend(&spec.policy, size);
                let no_nodes =
                    matches!(found.no_nodes(), Some(NoNodes::Counted | NoNodes::WithResource));
                let verdict = Verdict::Count { replicas: found.replicas() };
                (verdict, found.to_string(), no_nodes, found.unreadable().cloned())
            }
            Spec::Resizer(spec) => {
                let found = question.resize(&spec.policy, size);
                let verdict = Verdict::Values {
                    policy: &spec.policy,
                    kind: "ProportionalResizer",
                    needed: found.needed(),
                    recommended: found.recommended(),
                };
                (verdict, found.to_string(), found.no_nodes(), found.unreadable().cloned())
            }
        };

        let mut notes = question.size.notes.clone();
        if no_nodes {
            notes.push(
                "no node counts, so the operator would not scale down (NoNodesCounted)".into(),
            );
        }
        if let Some((node, resource)) = unreadable {
            notes.push(format!("the {resource} of node {node} is unreadable, and is left out"));
        }
        Self {
            name: &autoscaler.name,
            namespace: autoscaler.namespace.as_deref(),
            nodes: Some(size.nodes),
            cores: Some(size.cores),
            resources: size.resources.iter().map(|(r, sum)| (r.clone(), sum.to_string())).collect(),
            inputs: size.inputs.clone(),
            zones: size.zones.map(|zones| zones.max(1)),
            verdict,
            change,
            explanation: change.and_then(Change::explanation).unwrap_or(explanation),
            notes,
        }
    }
}
