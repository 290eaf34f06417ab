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
/// The chart's first version with addon-resizer, and the one that changed its defaults.
const FIRST_VERSION: [u32; 2] = [3, 9];
const NEW_DEFAULTS_SINCE: [u32; 2] = [3, 11];

/// `None` if the values leave addon-resizer off.
pub(crate) fn setup(release: &Release) -> anyhow::Result<Option<Setup>> {
    let Release { origin, values, .. } = release;
    if release.is_enabled("addonResizer")? != Some(true) {
        origin.warn(
            "passed over, as the chart runs no addon-resizer unless addonResizer.enabled is true",
        );
        return Ok(None);
    }
    // A chart of another major version is someone's copy, with a numbering of its own.
    let version = release.version.filter(|[major, _]| *major == FIRST_VERSION[0]);
    if version.is_some_and(|version| version < FIRST_VERSION) {
        origin.warn("passed over, as the chart runs no addon-resizer before its version 3.9");
        return Ok(None);
    }
    release.warn_of_unknown_keys(&["addonResizer"], &KEYS);
    release.warn_of_unknown_keys(&["addonResizer", "nanny"], &NANNY_KEYS);
    let nanny = &values["addonResizer"]["nanny"];
    if nanny.get("pollPeriod").is_some() {
        origin.warn_of_polling("addonResizer.nanny.pollPeriod");
    }
    let (cpu, memory, min_cluster_size) = match version {
        Some(version) if version < NEW_DEFAULTS_SINCE => ("20m", "15Mi", 10),
        _ => ("0m", "0Mi", 100),
    };
    if version.is_none()
        && ["cpu", "memory", "minClusterSize"].iter().any(|key| nanny.get(key).is_none())
    {
        origin.warn(
            "using the defaults of the chart since 3.11, as no one version is named. For 3.9 or \
             3.10, add their defaults under addonResizer.nanny: cpu: 20m, memory: 15Mi and \
             minClusterSize: 10; or use --live",
        );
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
        "baseCPU": pasted("cpu", cpu),
        "cpuPerNode": pasted("extraCpu", "1m"),
        "baseMemory": pasted("memory", memory),
        "memoryPerNode": pasted("extraMemory", "2Mi"),
    });
    let namespace = text(&values["namespaceOverride"]).or(release.namespace.as_deref());
    namespace.map(refuse_template).transpose()?;
    let flags = Flags::default()
        .with("namespace", namespace)
        .with("deployment", Some(release.full_name()?))
        .with("container", Some("metrics-server"))
        .with("estimator", Some("exponential"))
        .with("minClusterSize", Some(spelled(&value("minClusterSize", min_cluster_size.into()))))
        .with("threshold", Some(spelled(&value("threshold", 5.into()))));
    super::translate(&flags, &config, origin).map(Some)
}
