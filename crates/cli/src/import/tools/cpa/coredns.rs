//! The `autoscaler` values of the CoreDNS chart, and of RKE2's copy of it.

use anyhow::{Context, bail, ensure};
use serde_json::json;

use super::{
    params::Params,
    setup::{FLAGS, Setup},
    version::Version,
};
use crate::import::read::{
    chart::{AUTOSCALER_KEYS, Chart},
    flags::Flags,
    json::{is_truthy, items, spelled, text},
    release::Release,
    slips::refuse_template,
};

/// `None` if the values leave the autoscaler off.
pub(crate) fn setup(release: &Release) -> anyhow::Result<Option<Setup>> {
    let Release { origin, values, .. } = release;
    let autoscaler = &values["autoscaler"];
    let is_rke2 = release.chart == Chart::Rke2;
    if !release.is_enabled("autoscaler")?.unwrap_or(is_rke2) {
        origin.warn("passed over, as the chart runs no CPA unless autoscaler.enabled is true");
        return Ok(None);
    }
    if is_truthy(&values["hpa"]["enabled"]) {
        origin.warn("passed over, as the chart runs no CPA while hpa.enabled is set");
        return Ok(None);
    }
    release.warn_of_unknown_keys(&["autoscaler"], &AUTOSCALER_KEYS);

    let linear = json!({
        "coresPerReplica": number(release, "coresPerReplica", 256.0)?,
        "nodesPerReplica": number(release, "nodesPerReplica", 16.0)?,
        "min": whole_number(release, "min")?,
        "max": whole_number(release, "max")?,
        "preventSinglePointFailure": flag(release, "preventSinglePointFailure", true)?,
        "includeUnschedulableNodes": flag(release, "includeUnschedulableNodes", false)?,
    });
    let (params, remarks) = Params::parse("linear", &linear.to_string()).context("autoscaler")?;
    remarks.iter().for_each(|remark| origin.warn(remark));

    let name = text(&values["deployment"]["name"])
        .map_or_else(|| release.full_name(), |name| Ok(name.into()))?;
    refuse_template(&name)?;
    let flags = Flags::default()
        .with("target", Some(format!("deployment/{name}")))
        .with("namespace", release.namespace.as_deref().or(is_rke2.then_some("kube-system")));
    let custom: Vec<_> = items(&autoscaler["customFlags"]).map(spelled).collect();
    let flags = flags.read(&FLAGS, &custom, origin).context("autoscaler.customFlags")?;
    if let Some(name) = flags.get("configmap") {
        bail!("autoscaler.customFlags points CPA at ConfigMap {name}; import with --live instead");
    }
    if flags.get("default-params").is_some() {
        origin.warn("--default-params is left out, as the chart's ConfigMap wins");
    }
    let default_tag =
        if release.version.is_some_and(|chart| chart < [1, 41]) { "1.8.5" } else { "v1.9.0" };
    let version =
        Version::in_chart(text(&autoscaler["image"]["tag"]), (!is_rke2).then_some(default_tag));
    Setup::new(&flags, params, version).map(Some)
}

/// The chart casts these values to numbers. A null, which removes the default, gives 0, and so does text
/// that is not a number.
fn number(release: &Release, key: &str, default: f64) -> anyhow::Result<f64> {
    let Some(value) = release.values["autoscaler"].get(key) else { return Ok(default) };
    let spelled = spelled(value);
    refuse_template(&spelled).with_context(|| format!("autoscaler.{key}"))?;
    Ok(spelled.parse().ok().filter(|number: &f64| number.is_finite()).unwrap_or_else(|| {
        let cast = u8::from(*value == true);
        release.origin.warn(format_args!("the chart reads autoscaler.{key}: {value} as {cast}"));
        cast.into()
    }))
}

fn whole_number(release: &Release, key: &str) -> anyhow::Result<i64> {
    let number = number(release, key, 0.0)?;
    if let Some(quoted) = text(&release.values["autoscaler"][key]) {
        // Helm's cast reads "010" as 8, and treats the text "2.9" differently from the number 2.9.
        ensure!(
            quoted == (number as i64).to_string(),
            "autoscaler.{key} is {quoted:?}; make it a plain whole number"
        );
    }
    if number.fract() != 0.0 {
        release.origin.warn(format_args!("the chart drops the fraction of autoscaler.{key}"));
    }
    Ok(number as i64)
}

/// The chart pastes these into JSON, so quotes around them fall away.
fn flag(release: &Release, key: &str, default: bool) -> anyhow::Result<bool> {
    let Some(value) = release.values["autoscaler"].get(key) else { return Ok(default) };
    refuse_template(&spelled(value)).with_context(|| format!("autoscaler.{key}"))?;
    spelled(value).parse().ok().with_context(|| {
        format!("autoscaler.{key} is {value}, which the chart pastes into CPA's JSON as it is; make it true or false")
    })
}
