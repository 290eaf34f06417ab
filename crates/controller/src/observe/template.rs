//! What a scaler needs to know of a workload's pod template.

use std::collections::BTreeMap;

use proportional_scaler_api::CappedList;
use serde::Deserialize;
use serde_json::value::RawValue;

/// Labels are kept for every workload in the cluster. A chart's take a quarter of this.
const MAX_LABEL_BYTES: usize = 1024;
/// A workload's controller adds some of these to each pod, with values that we cannot know.
const ADDED_LABELS: [(&str, &str); 4] = [
    ("Deployment", "pod-template-hash"),
    ("StatefulSet", "controller-revision-hash"),
    ("StatefulSet", "statefulset.kubernetes.io/pod-name"),
    ("StatefulSet", "apps.kubernetes.io/pod-index"),
];

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(from = "Wire")]
pub(crate) struct Template {
    /// As JSON, since few are ever looked at.
    labels: Option<Box<str>>,
    /// Whether the scheduler puts the pods on cordoned nodes too.
    pub(crate) tolerates_cordon: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Wire {
    metadata: Metadata,
    spec: Spec,
}

#[derive(Default, Deserialize)]
struct Metadata {
    labels: Option<Box<RawValue>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
    tolerations: CappedList<Toleration, 64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Toleration {
    key: String,
    value: String,
    effect: String,
}

impl Template {
    /// The labels of each pod of a workload of this kind, unless there were too many to keep.
    pub(crate) fn pod_labels(&self, kind: &str) -> Option<BTreeMap<&str, &str>> {
        let mut labels: BTreeMap<_, _> = serde_json::from_str(self.labels.as_ref()?).ok()?;
        labels.extend(ADDED_LABELS.iter().filter(|it| it.0 == kind).map(|it| (it.1, "?")));
        Some(labels)
    }
}

impl From<Wire> for Template {
    fn from(Wire { metadata, spec }: Wire) -> Self {
        let covers_cordon = |it: &Toleration| {
            matches!(
                (&*it.key, &*it.value, &*it.effect),
                ("" | "node.kubernetes.io/unschedulable", "", "" | "NoSchedule")
            )
        };
        Self {
            labels: metadata.labels.filter(|it| it.get().len() <= MAX_LABEL_BYTES).map(Into::into),
            tolerates_cordon: spec.tolerations.0.iter().any(covers_cordon),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn only_a_toleration_that_covers_the_cordons_taint_counts() {
        for (toleration, covers) in [
            (json!({ "operator": "Exists" }), true),
            (json!({ "operator": "Exists", "effect": "NoSchedule" }), true),
            (json!({ "key": "node.kubernetes.io/unschedulable" }), true),
            (json!({ "operator": "Exists", "effect": "NoExecute" }), false),
            (json!({ "key": "CriticalAddonsOnly", "operator": "Exists" }), false),
        ] {
            let template =
                Template::deserialize(json!({ "spec": { "tolerations": [toleration] } }));
            assert_eq!(template.unwrap().tolerates_cordon, covers, "{toleration}");
        }
    }

    #[test]
    fn pods_have_their_controllers_labels_too_and_a_heap_of_labels_is_not_kept() {
        let with =
            |labels| Template::deserialize(json!({ "metadata": { "labels": labels } })).unwrap();
        let template = with(json!({ "app": "dns" }));
        assert!(
            template.pod_labels("Deployment").unwrap().keys().eq(&["app", "pod-template-hash"])
        );
        let heap: Value = (0..200).map(|n| (format!("k{n}"), "v")).collect();
        assert_eq!(with(heap), Template::default());
    }
}
