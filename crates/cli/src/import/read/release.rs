//! A chart's values: bare, in a Flux `HelmRelease`, or in a `HelmChart` or `HelmChartConfig` of
//! RKE2 and k3s.

use anyhow::{Context, bail};
use serde_json::{Value, json};

use super::{
    chart::Chart,
    inputs::Inputs,
    json::{entries, is_truthy, items, merge, spelled, text},
    slips::{refuse_template, suggestion},
    source::{Origin, Source},
    version,
};
use crate::manifest;

const MAX_NAME_CHARS: usize = 63;

/// One chart's values, and what Helm would know besides.
pub(crate) struct Release {
    pub(crate) origin: Origin,
    pub(crate) chart: Chart,
    /// Where a subchart's values stand in its parent's.
    pub(crate) key: Option<String>,
    pub(crate) namespace: Option<String>,
    pub(crate) values: Value,
    /// The chart's major and minor version, if the release pins those.
    pub(crate) version: Option<[u32; 2]>,
    name: Option<String>,
}

pub(crate) fn holds_values(object: &Value) -> bool {
    matches!(text(&object["kind"]), None | Some("HelmRelease" | "HelmChart" | "HelmChartConfig"))
}

impl Release {
    /// The known charts that `source` installs. `given_name` is the release name for a plain values
    /// file, which has none. `valuesFrom` is resolved only if a chart's tool is `wanted`, so that an
    /// unrelated release cannot fail the import.
    pub(crate) fn all(
        source: &Source,
        given_name: Option<&str>,
        wanted: impl Fn(Chart) -> bool,
        inputs: &Inputs,
    ) -> anyhow::Result<Vec<Self>> {
        let (origin, spec) = (&source.origin, &source.value["spec"]);
        let (mut values, mut name) = (source.value.clone(), given_name.map(str::to_owned));
        let charts = if source.kind().is_some() {
            let named = named_chart(source, inputs);
            let charts = |values: &Value| charts_in(values, named, Chart::of_values(values));
            values = inline_values(spec).unwrap_or_default();
            if charts(&values).iter().any(|&(chart, _)| wanted(chart)) {
                values = composed_values(source, inputs)?;
            }
            name = Some(name_of_release(source));
            charts(&values)
        } else {
            // RKE2's values look like CoreDNS's, or like nothing, as its autoscaler is on by default.
            let named = (given_name == Some(Chart::Rke2.name())).then_some(Chart::Rke2);
            let shaped = Chart::of_file(&values);
            charts_in(
                &values,
                named.filter(|_| matches!(shaped, None | Some(Chart::CoreDns))),
                shaped,
            )
        };
        let namespace = text(&spec["targetNamespace"]).or(source.namespace.as_deref());
        let version = pinned_version(source, inputs);
        let releases = charts.into_iter().map(|(chart, key)| Self {
            origin: origin.clone(),
            chart,
            namespace: namespace.map(str::to_owned),
            values: key.as_ref().map_or(&values, |key| &values[key]).clone(),
            // A parent chart's version says nothing of a subchart's.
            version: version.filter(|_| key.is_none()),
            key,
            name: name.clone(),
        });
        Ok(releases.collect())
    }

    /// Whether `enabled` in `section` turns the tool on, as the chart's `if` sees it.
    pub(crate) fn is_enabled(&self, section: &str) -> anyhow::Result<Option<bool>> {
        let enabled = self.values[section].get("enabled");
        if let Some(quoted) = enabled.and_then(text).filter(|&quoted| quoted != "true") {
            refuse_template(quoted).with_context(|| format!("{section}.enabled"))?;
            self.origin.warn(format_args!(
                "the chart takes {section}.enabled: {quoted:?} for true, as it is text"
            ));
        }
        Ok(enabled.map(is_truthy))
    }

    /// A chart reads its keys exactly as spelled, and no others. `path` is empty for the top level.
    pub(crate) fn warn_of_unknown_keys(&self, path: &[&str], known: &[&str]) {
        let section = path.iter().fold(&self.values, |values, key| &values[key]);
        for (key, _) in entries(section).filter(|(key, _)| !known.contains(key)) {
            let (path, hint) = ([path, &[key]].concat().join("."), suggestion(key, known));
            self.origin.warn(format_args!("the chart ignores {path}, so it is left out{hint}"));
        }
    }

    /// What the chart calls its Deployment, by the rule that most charts share.
    pub(crate) fn full_name(&self) -> anyhow::Result<String> {
        // An alias takes the place of the chart's name.
        let chart = text(&self.values["nameOverride"]).or(self.key.as_deref());
        let chart = chart.unwrap_or(self.chart.name());
        let full = text(&self.values["fullnameOverride"]).map(str::to_owned).unwrap_or_else(|| {
            let name = self.name.as_deref().unwrap_or_else(|| {
                self.origin.warn(format_args!(
                    "assuming that the release is called {0}, as these look like values of the chart \
                     {0}; the target's name follows from it, so give any other with --release",
                    self.chart.name()
                ));
                self.chart.name()
            });
            // RKE2's copy always joins the two.
            let is_enough = name.contains(chart) && self.chart != Chart::Rke2;
            if is_enough { name.into() } else { format!("{name}-{chart}") }
        });
        refuse_template(&full)?;
        let cut: String = full.chars().take(MAX_NAME_CHARS).collect();
        Ok(cut.strip_suffix('-').unwrap_or(&cut).to_owned())
    }
}

/// The chart itself, with no key, and its subcharts, each with its key. A parent chart is often named
/// after its subchart, so its name alone does not count if a subchart is found.
fn charts_in(
    values: &Value,
    named: Option<Chart>,
    shaped: Option<Chart>,
) -> Vec<(Chart, Option<String>)> {
    let subchart = |(key, values)| Some((Chart::of_subchart(key, values)?, Some(key.to_owned())));
    let subcharts: Vec<_> = entries(values).filter_map(subchart).collect();
    let own = named.or(shaped).filter(|_| shaped.is_some() || subcharts.is_empty());
    own.map(|chart| (chart, None)).into_iter().chain(subcharts).collect()
}

fn named_chart(source: &Source, inputs: &Inputs) -> Option<Chart> {
    let (spec, reference) = (&source.value["spec"], &source.value["spec"]["chartRef"]);
    let places = [
        &spec["chart"]["spec"]["chart"],
        &spec["chart"]["name"],
        &spec["chart"],
        &reference["name"],
    ];
    let name = inputs.chart_of(reference, source.namespace.as_deref()).map(|source| &*source.chart);
    Chart::named(name.or(places.into_iter().find_map(text)).unwrap_or(source.name()))
}

fn pinned_version(source: &Source, inputs: &Inputs) -> Option<[u32; 2]> {
    source.kind()?;
    let spec = &source.value["spec"];
    let referred = inputs.chart_of(&spec["chartRef"], source.namespace.as_deref());
    let places = [&spec["chart"]["spec"]["version"], &spec["chart"]["version"], &spec["version"]];
    let archive = text(&spec["chart"]).and_then(|url| url.strip_suffix(".tgz")?.rsplit('-').next());
    let referred = referred.and_then(|source| source.version.as_deref());
    version::pinned_by(referred.or(places.into_iter().find_map(text)).or(archive)?)
}

fn name_of_release(source: &Source) -> String {
    let (spec, name) = (&source.value["spec"], source.name());
    match (text(&spec["releaseName"]), text(&spec["targetNamespace"])) {
        (Some(given), _) => given.into(),
        (None, Some(target)) if source.kind() == Some("HelmRelease") => format!("{target}-{name}"),
        _ => name.into(),
    }
}

fn inline_values(spec: &Value) -> anyhow::Result<Value> {
    let content = text(&spec["valuesContent"]).unwrap_or_default();
    let mut values = manifest::parse_value("valuesContent", content)?;
    merge(&mut values, spec["values"].clone());
    Ok(values)
}

/// As Flux composes them: each of `valuesFrom` in turn, then `values`.
fn composed_values(release: &Source, inputs: &Inputs) -> anyhow::Result<Value> {
    let (origin, spec) = (&release.origin, &release.value["spec"]);
    for unseen in
        ["set", "valuesSecrets", "postRenderers"].into_iter().filter(|&key| is_truthy(&spec[key]))
    {
        origin.warn(format_args!(
            "spec.{unseen} is not applied; if it changes the autoscaler, use --live"
        ));
    }
    let mut values = json!({});
    for source in items(&spec["valuesFrom"]) {
        let (kind, name) = (spelled(&source["kind"]), spelled(&source["name"]));
        if kind != "ConfigMap" || !source["targetPath"].is_null() {
            bail!(
                "valuesFrom {kind} {name} is not read, as only whole ConfigMaps are; import the \
                 output of `helm get values`, or use --live alone"
            );
        }
        let key = text(&source["valuesKey"]).unwrap_or("values.yaml");
        match inputs.config_map(release.namespace.as_deref(), &name)? {
            Some(data) => {
                let yaml =
                    data[key].as_str().with_context(|| format!("ConfigMap {name} has no {key}"))?;
                merge(&mut values, manifest::parse_value(&format!("ConfigMap {name}"), yaml)?);
            }
            None if source["optional"] == true => origin.warn(format_args!(
                "the optional ConfigMap {name} of valuesFrom is not in the input"
            )),
            None => bail!("ConfigMap {name} of valuesFrom is missing; add it with -f"),
        }
    }
    merge(&mut values, inline_values(spec)?);
    Ok(values)
}
