//! The `addonResizer` values of the metrics-server chart.

use serde_json::{Value, json};

use super::{CONFIG_KIND, CONFIG_VERSION};
use crate::import::{
    read::{
        flags::Flags,
        json::{spelled, text},
        release::Release,
        slips::refuse_template,
    },
    tools::sizing::Setup,
};

const KEYS: [&str; 5] = ["enabled", "image", "nanny", "resources", "securityContext"];
const NANNY_KEYS: [&str; 7] =
    ["cpu", "extraCpu", "memory", "extraMemory", "minClusterSize", "pollPeriod", "threshold"];

/// `None` if the values leave addon-resizer off.
pub(crate) fn setup(release: &Release) -> anyhow::Result<Option<Setup>> {
    let Release { origin, values, .. } = release;
    if release.is_enabled("addonResizer")? != Some(true) {
        origin.warn(
            "passed over, as the chart runs no addon-resizer unless addonResizer.enabled is true",
        );
        return Ok(None);
    }
    release.warn_of_unknown_keys(&["addonResizer"], &KEYS);
    release.warn_of_unknown_keys(&["addonResizer", "nanny"], &NANNY_KEYS);
    let nanny = &values["addonResizer"]["nanny"];
    if nanny.get("pollPeriod").is_some() {
        origin.warn_of_polling("addonResizer.nanny.pollPeriod");
    }
    let value = |key, default: Value| nanny.get(key).cloned().unwrap_or(default);
    // The chart pastes these into YAML, so quotes around a number fall away.
    let pasted = |key, default: &str| {
        let value = value(key, default.into());
        text(&value).and_then(|text| text.parse().ok()).map_or(value, Value::Number)
    };
    let config = json!({
        "apiVersion": CONFIG_VERSION,
        "kind": CONFIG_KIND,
        "baseCPU": pasted("cpu", "0m"),
        "cpuPerNode": pasted("extraCpu", "1m"),
        "baseMemory": pasted("memory", "0Mi"),
        "memoryPerNode": pasted("extraMemory", "2Mi"),
    });
    let namespace = text(&values["namespaceOverride"]).or(release.namespace.as_deref());
    namespace.map(refuse_template).transpose()?;
    let flags = Flags::default()
        .with("namespace", namespace)
        .with("deployment", Some(release.full_name()?))
        .with("container", Some("metrics-server"))
        .with("estimator", Some("exponential"))
        .with("minClusterSize", Some(spelled(&value("minClusterSize", 100.into()))))
        .with("threshold", Some(spelled(&value("threshold", 5.into()))));
    super::translate(&flags, &config, origin).map(Some)
}
