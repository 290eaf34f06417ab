//! The result, as YAML that people will go on to edit: in the usual order, and with comments.

use std::{
    collections::{HashMap, HashSet},
    fmt::{self, Display},
};

use anyhow::{Context, ensure};
use kube::api::ApiResource;
use serde_json::Value;

use super::read::{inputs::Inputs, source::Origin};
use crate::manifest;

/// The result is held until it is whole. One long ladder for many targets must not fill the memory.
const MAX_RESULT_MIB: usize = 128;
const USUAL_HEAD_BYTES: usize = 200;

/// A workload to scale or to resize. It displays as `Deployment/coredns`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Target {
    pub(super) namespace: Option<String>,
    pub(super) kind: &'static str,
    pub(super) name: String,
}

/// One of our two kinds.
pub(super) struct Kind {
    pub(super) resource: ApiResource,
    pub(super) noun: &'static str,
    pub(super) target_field: &'static str,
}

/// The objects of one kind: one for each target, named after it.
pub(super) struct Documents {
    kind: Kind,
    pub(super) suspend: bool,
    pub(super) yaml: String,
    names: HashSet<(Option<String>, String)>,
    /// Where each target came from, and where the rest of its spec stands in `yaml`.
    targets: HashMap<Target, (Origin, std::ops::Range<usize>)>,
}

impl Documents {
    pub(super) fn new(kind: Kind, suspend: bool) -> Self {
        Self { kind, suspend, yaml: String::new(), names: HashSet::new(), targets: HashMap::new() }
    }

    /// `spec` is the lines below the target. What is added has passed the checks of `plan`.
    pub(super) fn add(
        &mut self,
        origin: &Origin,
        target: &Target,
        spec: &[String],
        inputs: &Inputs,
    ) -> anyhow::Result<()> {
        let (Kind { resource, noun, .. }, spec) = (&self.kind, spec.join("\n") + "\n");
        if let Some((other, range)) = self.targets.get(target) {
            return origin.repeats(other, target, self.yaml[range.clone()] == spec);
        }
        let name = match self.names.insert((target.namespace.clone(), target.name.clone())) {
            true => target.name.clone(),
            false => format!("{}-{}", target.name, target.kind.to_lowercase()),
        };
        let document = self.head(origin, target, &name) + &spec;
        manifest::check(&document)
            .with_context(|| format!("{origin}: no valid {noun} for {target}"))?;

        if target.namespace.is_none() {
            origin.warn(format_args!(
                "it names no namespace, so neither does its {noun}; set one with --namespace"
            ));
        }
        let find = |resource, name| {
            let found = inputs.live(&resource, target.namespace.as_deref(), name)?;
            found.inspect_err(|error| origin.warn(format_args!("not checked: {error:#}"))).ok()
        };
        if let Some(None) = find(target.resource(), &target.name) {
            origin.warn(format_args!("its target {target} does not exist"));
        }
        if let Some(Some(_)) = find(resource.clone(), &name) {
            origin.warn(format_args!(
                "a {noun} called {name} already exists, and applying this one would overwrite it"
            ));
        }

        self.yaml.extend([if self.yaml.is_empty() { "" } else { "---\n" }, &document]);
        let end = self.yaml.len();
        self.targets.insert(target.clone(), (origin.clone(), end - spec.len()..end));
        Ok(())
    }

    /// Refuses to go on if that many more objects with this spec would pass the limit.
    pub(super) fn check_room(&self, count: usize, spec: &[String]) -> anyhow::Result<()> {
        let each = USUAL_HEAD_BYTES + spec.iter().map(String::len).sum::<usize>();
        ensure!(
            self.yaml.len() + count * each <= MAX_RESULT_MIB << 20,
            "the result would be larger than the limit of {MAX_RESULT_MIB} MiB; import less at a time"
        );
        Ok(())
    }

    pub(super) fn are_any_in(&self, namespace: &str) -> bool {
        self.targets.keys().any(|target| target.namespace.as_deref() == Some(namespace))
    }

    fn head(&self, origin: &Origin, target: &Target, name: &str) -> String {
        let Kind { resource, target_field, .. } = &self.kind;
        let mut lines = vec![
            format!("# Imported from {}.", origin.subject),
            format!("apiVersion: {}\nkind: {}", resource.api_version, resource.kind),
            format!("metadata:\n  name: {}", scalar(name)),
        ];
        lines.extend(target.namespace.iter().map(|name| format!("  namespace: {}", scalar(name))));
        lines.push(format!("spec:\n  {target_field}:\n    kind: {}", target.kind));
        lines.push(format!("    name: {}", scalar(&target.name)));
        lines.extend(self.suspend.then(|| "  suspend: true".into()));
        lines.join("\n") + "\n"
    }
}

impl Target {
    /// From `deployment/coredns`, in any letter case, if its kind is one of `kinds`.
    pub(super) fn parse(
        text: &str,
        kinds: &[&'static str],
        namespace: Option<&str>,
    ) -> Option<Self> {
        let (kind, name) = text.split_once('/')?;
        let kind = kinds.iter().find(|known| known.eq_ignore_ascii_case(kind))?;
        Some(Self { namespace: namespace.map(str::to_owned), kind, name: name.to_lowercase() })
    }

    pub(super) fn resource(&self) -> ApiResource {
        let group = if self.kind == "ReplicationController" { "" } else { "apps" };
        ApiResource::from_gvk(&kube::core::GroupVersionKind::gvk(group, "v1", self.kind))
    }
}

impl Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.kind, self.name)
    }
}

/// Quoted unless kubectl would read it bare as the same text.
pub(super) fn scalar(text: &str) -> String {
    let is_plain = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c))
        && !manifest::is_keyword(text);
    if is_plain { text.into() } else { Value::from(text).to_string() }
}
