//! A container that runs one of the tools.

use std::path::Path;

use anyhow::Context;
use serde_json::Value;

use super::{
    command::{self, Environment},
    flags::{Flags, Grammar},
    inputs::Inputs,
    json::{items, spelled, text},
    source::{Source, qualified},
    tool::Tool,
};

pub(crate) struct Container<'a> {
    pub(crate) tool: Tool,
    pub(crate) workload: &'a Source,
    pub(crate) spec: &'a Value,
    /// `containers` or `initContainers`.
    pub(crate) list: &'static str,
    words: Vec<String>,
    environment: Environment,
}

impl<'a> Container<'a> {
    pub(crate) fn all(workload: &'a Source) -> impl Iterator<Item = Self> {
        containers(&workload.value).filter_map(move |(list, spec)| {
            let environment = Environment::of(spec, workload.namespace.as_deref());
            let words = command::words(spec, &environment);
            // Fall back on the image's name, so that a tool whose flags cannot be seen is still
            // reported.
            let tool =
                Tool::of_command(&words).or_else(|| Tool::named_in(text(&spec["image"])?))?;
            Some(Self { tool, workload, spec, list, words, environment })
        })
    }

    /// Without `--namespace`, a tool takes the one in `variable`.
    pub(crate) fn flags(&self, grammar: &Grammar, variable: &str) -> anyhow::Result<Flags> {
        let flags = Flags::default().read(grammar, &self.words, &self.workload.origin)?;
        let namespace = flags.get("namespace").or(self.environment.namespace_in(variable));
        let namespace = namespace.or(self.workload.namespace.as_deref()).map(str::to_owned);
        Ok(flags.with("namespace", namespace))
    }

    pub(crate) fn image_tag(&self) -> Option<&str> {
        let image = text(&self.spec["image"])?.split('@').next()?;
        Some(image.rsplit('/').next()?.split_once(':')?.1)
    }

    /// Whether stopping the pod would stop more than this tool.
    pub(crate) fn is_sidecar(&self) -> bool {
        let is_alike = |other: &Self| other.list == "containers" && other.tool == self.tool;
        let all = items(&pod(&self.workload.value)["containers"]).count();
        Self::all(self.workload).filter(is_alike).count() < all
    }

    /// The file at `path`, if a mounted ConfigMap holds it, or else why it cannot be read.
    pub(crate) fn file(
        &self,
        path: &Path,
        inputs: &Inputs,
    ) -> anyhow::Result<Result<String, String>> {
        let Some((name, key)) = self.config_map_key(path) else {
            return Ok(Err(format!("no ConfigMap is mounted at {}", path.display())));
        };
        let namespace = self.workload.namespace.as_deref();
        let shown = format!("ConfigMap {}", qualified(namespace, Some(name)));
        Ok(match inputs.config_map(namespace, name).with_context(|| shown.clone())? {
            Some(data) => {
                text(&data[&key]).map(str::to_owned).ok_or(format!("{shown} has no {key}"))
            }
            None => Err(format!("{shown} {}", inputs.not_found())),
        })
    }

    fn config_map_key(&self, path: &Path) -> Option<(&str, String)> {
        let mounts = items(&self.spec["volumeMounts"])
            .filter_map(|mount| Some((mount, path.strip_prefix(text(&mount["mountPath"])?).ok()?)));
        let (mount, below) = mounts.min_by_key(|(_, below)| below.components().count())?;
        let file = Path::new(text(&mount["subPath"]).unwrap_or_default()).join(below);
        let mut volumes = items(&pod(&self.workload.value)["volumes"]);
        let volume = volumes.find(|volume| volume["name"] == mount["name"])?;
        let mut sources = [volume].into_iter().chain(items(&volume["projected"]["sources"]));
        sources.find_map(|source| {
            let (name, listed) =
                (text(&source["configMap"]["name"])?, &source["configMap"]["items"]);
            let key = match items(listed).find(|item| file == Path::new(&spelled(&item["path"]))) {
                Some(item) => spelled(&item["key"]),
                None if items(listed).next().is_some() => return None,
                None => file.components().as_path().to_str()?.to_owned(),
            };
            Some((name, key))
        })
    }
}

pub(crate) fn named<'a>(workload: &'a Value, name: &str) -> Option<&'a Value> {
    containers(workload).map(|(_, spec)| spec).find(|spec| spec["name"] == name)
}

/// Each with the name of its list.
fn containers(workload: &Value) -> impl Iterator<Item = (&'static str, &Value)> {
    let list = |list| items(&pod(workload)[list]).map(move |container| (list, container));
    list("containers").chain(list("initContainers"))
}

fn pod(workload: &Value) -> &Value {
    workload.pointer("/spec/template/spec").unwrap_or(&workload["spec"])
}
