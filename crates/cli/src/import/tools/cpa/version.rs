//! Where older versions of CPA count differently from a scaler.

use super::params::Params;
use crate::import::read::version;

/// Kubernetes puts this taint on every cordoned node.
const WITHOUT_CORDONED: &str = "nodes.excludeTaints: [{key: node.kubernetes.io/unschedulable}]";

pub(crate) struct Version {
    numbers: Option<[u32; 3]>,
    is_charts_default: bool,
}

impl Version {
    pub(crate) fn of(tag: Option<&str>) -> Self {
        Self { numbers: tag.and_then(version::of_image), is_charts_default: false }
    }

    pub(crate) fn in_chart(tag: Option<&str>, default: Option<&str>) -> Self {
        Self { is_charts_default: tag.is_none(), ..Self::of(tag.or(default)) }
    }

    /// A warning for each difference, with the setting that restores the old behavior if there is one.
    pub(crate) fn differences(&self, params: &Params) -> Vec<String> {
        let (mode, includes_unschedulable) = (params.mode(), params.includes_unschedulable());
        let as_before =
            format!("set {mode}.includeUnschedulableNodes: true and {WITHOUT_CORDONED}");
        let Some(numbers @ [major, minor, patch]) = self.numbers else {
            return Vec::from_iter((!includes_unschedulable).then(|| {
                format!(
                    "its image shows no version. CPA before 1.10.1 counts NotReady nodes, and the \
                 scaler does not; to count them, {as_before}"
                )
            }));
        };
        let source = if self.is_charts_default { ", the chart's default image" } else { "" };
        let runs = format!("it runs CPA {major}.{minor}.{patch}{source}.");

        let mut differences = Vec::new();
        if numbers < [1, 8, 0] {
            differences.push(format!(
                "{runs} CPA before 1.8 counts the nodes' CPU capacity; the scaler counts allocatable CPU"
            ));
        }
        let obeyed_since = if mode == "ladder" { 9 } else { 8 };
        if includes_unschedulable && numbers < [1, obeyed_since, 0] {
            differences.push(format!(
                "{runs} CPA before 1.{obeyed_since} ignores includeUnschedulableNodes in {mode}, \
                 and leaves out cordoned nodes; the scaler obeys it. To count as CPA did, add \
                 {WITHOUT_CORDONED}"
            ));
        }
        if !includes_unschedulable && numbers < [1, 10, 1] {
            differences.push(format!(
                "{runs} CPA before 1.10.1 counts NotReady nodes, and the scaler does not. To count \
                 as CPA did, {as_before}"
            ));
        }
        differences
    }
}
