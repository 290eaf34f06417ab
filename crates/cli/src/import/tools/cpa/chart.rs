//! The values of CPA's own chart.

use anyhow::{Context, bail};
use serde_json::Value;

use super::{params::Params, setup::Setup, version::Version};
use crate::import::read::{
    flags::Flags,
    json::{is_truthy, spelled, text},
    release::Release,
    slips::refuse_template,
};

/// The image of the chart's last release. Its earlier ones run 1.8 too.
const DEFAULT_TAG: &str = "1.8.6";
const TOP_LEVEL: [&str; 19] = [
    "affinity",
    "config",
    "fullnameOverride",
    "image",
    "imagePullSecrets",
    "nameOverride",
    "nodeSelector",
    "options",
    "podAnnotations",
    "podSecurityContext",
    "priorityClassName",
    "replicaCount",
    "resources",
    "securityContext",
    "serviceAccount",
    "tolerations",
    // Helm's own: two for subcharts, and the heading of `helm get values`.
    "enabled",
    "global",
    "USER-SUPPLIED VALUES",
];
const MODES: [&str; 2] = ["linear", "ladder"];
const OPTIONS: [&str; 12] = [
    "alsoLogToStdErr",
    "logBacktraceAt",
    "logDir",
    "logLevel",
    "logToStdErr",
    "maxSyncFailures",
    "namespace",
    "nodeLabels",
    "pollPeriodSeconds",
    "stdErrThreshold",
    "target",
    "vmodule",
];

pub(crate) fn setup(release: &Release) -> anyhow::Result<Setup> {
    release.warn_of_unknown_keys(&[], &TOP_LEVEL);
    release.warn_of_unknown_keys(&["config"], &MODES);
    release.warn_of_unknown_keys(&["options"], &OPTIONS);
    let Release { origin, values, .. } = release;
    let options = &values["options"];
    for key in
        ["pollPeriodSeconds", "maxSyncFailures"].into_iter().filter(|&key| is_truthy(&options[key]))
    {
        origin.warn_of_polling(format_args!("options.{key}"));
    }
    if values["replicaCount"] == 0 {
        origin.warn("replicaCount is 0, so it scales nothing today");
    }

    let config = &values["config"];
    let mode = match MODES.map(|mode| is_truthy(&config[mode])) {
        [true, false] => "linear",
        [false, true] => "ladder",
        _ => bail!("give parameters in exactly one of config.linear and config.ladder"),
    };
    let json = config[mode].to_string();
    refuse_template(&json).context("config")?;
    let (params, remarks) = Params::parse(mode, &json).context("config")?;
    remarks.iter().for_each(|remark| origin.warn(remark));

    let target = text(&options["target"]).context("the chart needs options.target, as text")?;
    refuse_template(target).context("options.target")?;
    let namespace = Some(&options["namespace"]).filter(|name| is_truthy(name)).map(spelled);
    let flags = Flags::default()
        .with("target", Some(target))
        .with("namespace", namespace.or(release.namespace.clone()))
        .with("nodelabels", node_labels(&options["nodeLabels"]).context("options.nodeLabels")?);
    let tag = Some(&values["image"]["tag"]).filter(|tag| is_truthy(tag)).map(spelled);
    Setup::new(&flags, params, Version::in_chart(tag.as_deref(), Some(DEFAULT_TAG)))
}

/// The chart joins each key to its value with `=`, so a key that ends in `!` negates.
fn node_labels(labels: &Value) -> anyhow::Result<Option<String>> {
    if !is_truthy(labels) {
        return Ok(None);
    }
    let labels = labels.as_object().context("the chart takes a map of labels")?;
    let pairs = labels.iter().map(|(key, value)| match value {
        Value::String(value) => Ok(format!("{key}={value}")),
        _ => bail!(
            "the chart garbles {key}: {value}, so CPA scales nothing; put the value in quotes"
        ),
    });
    let selector = pairs.collect::<anyhow::Result<Vec<_>>>()?.join(",");
    refuse_template(&selector)?;
    Ok(Some(selector))
}
