//! The nodes of `--nodes-file`.

use std::{collections::HashSet, fmt, path::Path};

use anyhow::ensure;
use jiff::Timestamp;
use proportional_scaler_api::NodeObject;
use scaling_core::Census;
use serde::{
    Deserialize, Deserializer,
    de::{Error, SeqAccess, Visitor},
};

use crate::{
    manifest::{self, Object},
    output,
};

const MAX_FILE_MIB: u64 = 512;
/// A bare node, or a label that no other node has, takes many times its text in memory.
const MAX_NODES: usize = 200_000;
const MAX_ENTRIES: usize = 4_000_000;

#[derive(Default)]
pub(super) struct Nodes {
    pub(super) census: Census,
    names: HashSet<String>,
    /// Labels, taints and resources.
    entries: usize,
}

/// A list in JSON, as kubectl and the API server write one.
#[derive(Deserialize)]
struct List<Items> {
    #[serde(rename = "kind")]
    _kind: Option<ListKind>,
    items: Items,
}

#[derive(Deserialize)]
enum ListKind {
    List,
    NodeList,
}

/// An item that does not claim to be anything but a node.
#[derive(Deserialize)]
struct Item {
    #[serde(rename = "kind")]
    _kind: Option<ItemKind>,
}

#[derive(Deserialize)]
enum ItemKind {
    Node,
}

struct EachNode;

impl Nodes {
    pub(super) fn read(path: &Path) -> anyhow::Result<Self> {
        let file = manifest::File::read(path, MAX_FILE_MIB)?;
        if let Some(nodes) = Self::of_faultless_json(file.text()) {
            return Ok(nodes);
        }
        let mut nodes = Self::default();
        file.visit_objects(|object| nodes.add_object(&object))?;
        Ok(nodes)
    }

    pub(super) fn len(&self) -> usize {
        self.names.len()
    }

    /// This is many times quicker than the manifests' reader, as it builds only what counting needs and
    /// keeps no lines. So whatever calls for a message is left to that reader, which can say where it is.
    fn of_faultless_json(text: &str) -> Option<Self> {
        serde_json::from_str::<List<Vec<Item>>>(text).ok()?;
        Some(serde_json::from_str::<List<Self>>(text).ok()?.items)
    }

    fn add_object(&mut self, object: &Object) -> anyhow::Result<()> {
        // A missing `kind` is allowed: items cut out of the API server's own NodeList have none.
        if let Some(kind) = object.value["kind"].as_str().filter(|&kind| kind != "Node") {
            return Err(object.error("kind", format_args!("expected Node, not {kind}")));
        }
        if !object.value["metadata"].is_object() {
            let problem = "is missing; give the output of `kubectl get nodes -o json` or `-o yaml`";
            return Err(object.error("metadata", problem));
        }
        let node = serde_path_to_error::deserialize(&object.value)
            .map_err(|error| object.error(&error.path().to_string(), error.inner()))?;
        if let Some(name) = self.add(node).map_err(|error| error.context(object.place("")))? {
            let place = object.place("");
            output::warn(format_args!("{place}: node {name} is given twice, and counts once"));
        }
        Ok(())
    }

    /// Returns the name if it replaces a node.
    fn add(&mut self, NodeObject { name, node, .. }: NodeObject) -> anyhow::Result<Option<String>> {
        self.entries += node.labels.len() + node.taints.len() + node.allocatable.len();
        ensure!(
            self.len() < MAX_NODES && self.entries <= MAX_ENTRIES,
            "the limit is {MAX_NODES} nodes, with {MAX_ENTRIES} labels, taints and resources in \
             all; give the nodes of one cluster",
        );
        self.census.put(&name, node, Timestamp::UNIX_EPOCH);
        Ok(self.names.replace(name))
    }
}

impl<'de> Deserialize<'de> for Nodes {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_seq(EachNode)
    }
}

impl<'de> Visitor<'de> for EachNode {
    type Value = Nodes;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of nodes")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Nodes, A::Error> {
        let mut nodes = Nodes::default();
        while let Some(node) = list.next_element()? {
            if nodes.add(node).map_err(Error::custom)?.is_some() {
                return Err(Error::custom("a node is given twice"));
            }
        }
        Ok(nodes)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_lists_of_kubectl_and_of_the_api_server_need_no_lines() {
        let named = |name| json!({"metadata": {"name": name}});
        for list in [
            json!({"items": [named("a"), {"kind": "Node", "metadata": {"name": "b"}}], "kind": "List"}),
            json!({"kind": "NodeList", "metadata": {}, "items": [named("a"), named("b")]}),
        ] {
            assert_eq!(Nodes::of_faultless_json(&list.to_string()).map(|it| it.len()), Some(2));
        }
    }

    #[test]
    fn labels_count_towards_the_limit() {
        let mut nodes = Nodes { entries: MAX_ENTRIES - 1, ..Nodes::default() };
        let labelled =
            || NodeObject::deserialize(json!({"metadata": {"name": "a", "labels": {"k": "v"}}}));
        assert!(nodes.add(labelled().unwrap()).is_ok());
        let refusal = nodes.add(labelled().unwrap()).unwrap_err();
        assert!(refusal.to_string().contains("give the nodes of one cluster"), "{refusal}");
    }
}
