//! Parameters that no tool reads, and jobs that may swap them in.

use std::collections::{BTreeSet, HashSet};

use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::ApiResource;

use super::{
    inputs::Inputs,
    json::{entries, spelled},
    source::{Packed, Source},
    survey::list,
    tool::Tool,
    traces,
};
use crate::output;

const SCHEDULES: &str = "a scaler does that with `schedules`";

/// For when every set-up has been read.
pub(crate) fn warn(inputs: &Inputs, cron_jobs: &[Packed], resizers: bool) -> anyhow::Result<()> {
    let wanted = inputs.wanted_config_maps();
    let names: HashSet<_> = wanted.iter().map(|(_, name)| name.as_str()).collect();
    let is_read = |source: &Source| match &source.namespace {
        Some(_) => wanted.contains(&(source.namespace.clone(), source.name().into())),
        None => names.contains(source.name()),
    };
    for config_map in inputs.config_maps() {
        let config_map = config_map.unpack()?;
        if !is_read(&config_map) && !warn_of_parameters(&config_map, inputs, resizers) {
            traces::warn(&config_map, &[], resizers);
        }
    }
    // A job can swap in only what is in the same namespace, or what it carries itself.
    let namespaces: BTreeSet<_> =
        wanted.iter().map(|(namespace, _)| namespace.as_deref()).collect();
    for (cluster, namespace) in
        namespaces.into_iter().filter_map(|n| Some((inputs.cluster.as_ref()?, n)))
    {
        let listed = list(cluster, &ApiResource::erase::<ConfigMap>(&()), namespace, |object| {
            let config_map = Source::new(object, None);
            _ = is_read(&config_map) || warn_of_parameters(&config_map, inputs, resizers);
            Ok(())
        });
        if let Err(error) = listed {
            output::warn(format_args!(
                "no search was made for parameters that nothing reads: {error:#}"
            ));
        }
    }

    for cron_job in cron_jobs {
        let cron_job = cron_job.unpack()?;
        let job = cron_job.value["spec"].to_string().replace("\\n", " ");
        let mut words = job.split(|c: char| !(c.is_ascii_alphanumeric() || "-.".contains(c)));
        match words.find(|word| names.contains(word)) {
            Some(name) => cron_job.origin.warn(format_args!(
                "it names ConfigMap {name}, of which only the present contents were imported; if \
                 it changes the count by the time of day, {SCHEDULES}"
            )),
            None => _ = traces::warn(&cron_job, &[], resizers),
        }
    }
    Ok(())
}

/// Returns whether the ConfigMap holds a tool's parameters.
fn warn_of_parameters(config_map: &Source, inputs: &Inputs, resizers: bool) -> bool {
    let tool = entries(&config_map.value["data"]).find_map(|(key, value)| match key {
        "linear" | "ladder" => Some(Tool::Cpa),
        "NannyConfiguration" => Some(Tool::AddonResizer),
        _ => Some(spelled(value))
            .filter(|text| text.trim().starts_with('{'))
            .and_then(|json| Tool::configured_in(&json)),
    });
    let Some(tool) = tool else { return false };
    let or_live = if inputs.cluster.is_some() { "" } else { ", or use --live" };
    config_map.origin.warn(match tool {
        Tool::Cpa => format!(
            "it holds parameters but no target, and no CPA here reads it; add the workload that \
             runs CPA with -f{or_live}. If a job swaps it in by the time of day, {SCHEDULES}"
        ),
        _ if !resizers => {
            format!("passed over, as it holds parameters of {tool}; --resizers converts that")
        }
        _ => format!(
            "it holds parameters but no target, and no {tool} here reads it; add the workload that \
             runs {tool} with -f{or_live}"
        ),
    });
    true
}
