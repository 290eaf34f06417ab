//! Warns of anything that looks like a tool's set-up but was not imported, and gives its path. One
//! search covers every wrapper around a chart or a manifest, so none needs its own parser.

use std::collections::BTreeMap;

use k8s_openapi::ByteString;
use serde::Deserialize;
use serde_json::Value;

use super::{
    chart::Chart,
    json::{entries, items, spelled},
    source::Source,
    tool::Tool,
};
use crate::manifest;

/// These may bear a tool's name or parameters, but set none up.
const BYSTANDERS: [&str; 17] = [
    "ClusterRole",
    "ClusterRoleBinding",
    "CustomResourceDefinition",
    "EndpointSlice",
    "Endpoints",
    "Event",
    "NetworkPolicy",
    "Node",
    "PodDisruptionBudget",
    "PodSecurityPolicy",
    "ProportionalResizer",
    "ProportionalScaler",
    "Role",
    "RoleBinding",
    "Service",
    "ServiceMonitor",
    "VerticalPodAutoscaler",
];
const MAX_PATHS: usize = 5;
/// YAML in a string, in YAML in a string: an ApplicationSet in a ConfigMap.
const MAX_EMBEDDINGS: usize = 2;

/// From the weakest to the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sign {
    Name,
    Parameter,
    Command,
    Values,
}

struct Traces<'a> {
    read: &'a [&'a str],
    /// For each tool, its strongest sign and the paths to it.
    found: BTreeMap<Tool, (Sign, Vec<String>)>,
}

/// Returns whether there was anything to warn of. The values under the keys in `read` are left out.
pub(crate) fn warn(source: &Source, read: &[&str], resizers: bool) -> bool {
    let mut traces = Traces { read, found: BTreeMap::new() };
    if !BYSTANDERS.contains(&source.kind().unwrap_or_default()) {
        traces.search(&source.value, &mut String::new(), MAX_EMBEDDINGS);
    }
    if source.kind() == Some("Secret") {
        for (key, text) in entries(&source.value["data"]).filter_map(decoded) {
            traces.search_text(&text, &mut format!("data.{key}"), MAX_EMBEDDINGS);
        }
    }
    // If a subchart was imported, ignore the weak signs: the parent chart's name, or some embedded text,
    // is likely to mention that same tool.
    traces.found.retain(|_, (sign, _)| read.is_empty() || *sign >= Sign::Command);
    for (tool, (sign, paths)) in &traces.found {
        let (paths, flag) =
            (paths.join(", "), if tool.resizes() && !resizers { ", with --resizers" } else { "" });
        let (what, remedy) = match sign {
            Sign::Values => {
                ("chart values for", "render it, import those values as a file of their own")
            }
            Sign::Command | Sign::Parameter | Sign::Name => {
                ("a set-up of", "render it and import the result")
            }
        };
        source.origin.warn(format_args!(
            "passed over, although it seems to hold {what} {tool} at {paths}; {remedy}, or use --live{flag}"
        ));
    }
    !traces.found.is_empty()
}

impl Traces<'_> {
    fn search(&mut self, value: &Value, path: &mut String, embeddings: usize) {
        if let Some(chart) = Chart::suspected_of(value) {
            self.note(Some(chart.tool()), Sign::Values, path);
        }
        if let Some(text) = value.as_str() {
            self.search_text(text, path, embeddings);
        }
        let words: Vec<_> = items(value).filter(|word| word.is_string()).map(spelled).collect();
        self.note(Tool::of_command(&words), Sign::Command, path);

        let length = path.len();
        for (index, item) in items(value).enumerate() {
            path.push_str(&format!("[{index}]"));
            self.search(item, path, embeddings);
            path.truncate(length);
        }
        // Labels and annotations name a tool, and hold copies of what is searched anyway.
        let skipped = [self.read, &["metadata", "status"]];
        for (key, field) in
            entries(value).filter(|(key, _)| !skipped.iter().any(|keys| keys.contains(key)))
        {
            path.extend([if length == 0 { "" } else { "." }, key]);
            self.note(Tool::configured_in(key), Sign::Parameter, path);
            self.note(tool_named_in(key), Sign::Name, path);
            // Its values may be in a file that is not at hand.
            if matches!(key, "chart" | "path" | "repoURL") {
                let chart =
                    field.as_str().and_then(Chart::named).filter(|chart| !chart.tool().resizes());
                self.note(chart.map(Chart::tool), Sign::Name, path);
            }
            self.search(field, path, embeddings);
            path.truncate(length);
        }
    }

    fn search_text(&mut self, text: &str, path: &mut String, embeddings: usize) {
        let (configured, named) = (Tool::configured_in(text), tool_named_in(text));
        self.note(configured, Sign::Parameter, path);
        self.note(named, Sign::Name, path);
        let may_be_values = ["linear", "ladder", "autoscaler", "Resizer", "target"];
        if embeddings > 0
            && (text.contains(": ") || text.starts_with('{'))
            && may_be_values.iter().any(|key| text.contains(key))
            && let Ok(embedded) = manifest::parse_value("", text)
        {
            self.search(&embedded, path, embeddings - 1);
        }
    }

    fn note(&mut self, tool: Option<Tool>, sign: Sign, path: &str) {
        let Some(tool) = tool else { return };
        let (strongest, paths) = self.found.entry(tool).or_insert((sign, Vec::new()));
        if sign > *strongest {
            (*strongest, *paths) = (sign, Vec::new());
        }
        let room = if sign >= Sign::Command { MAX_PATHS } else { 1 };
        if sign == *strongest && paths.len() < room {
            paths.push(if path.is_empty() {
                "its top level".into()
            } else {
                format!("{path:.200}")
            });
        }
    }
}

/// An entry of a Secret, if it is text.
fn decoded<'a>((key, base64): (&'a str, &Value)) -> Option<(&'a str, String)> {
    Some((key, String::from_utf8(ByteString::deserialize(base64).ok()?.0).ok()?))
}

/// Also as installers call it, and by a switch in the form of `helm --set`.
fn tool_named_in(text: &str) -> Option<Tool> {
    let letters = text.to_ascii_lowercase().replace(['-', '_'], "");
    let has = |names: &[&str]| names.iter().any(|name| letters.contains(name));
    let is_cpa = has(&["proportionalautoscaler", "dnsautoscaler"])
        || letters.starts_with("autoscaler.enabled");
    Tool::named_in(text)
        .or(is_cpa.then_some(Tool::Cpa))
        .or(has(&["addonresizer"]).then_some(Tool::AddonResizer))
}
