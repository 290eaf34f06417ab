//! Real nodes, from a file or a cluster, and a cluster's inputs.

use std::{
    collections::{HashMap, HashSet},
    path::Path,
};

use anyhow::{Context, ensure};
use proportional_scaler_api::Input;
use scaling_core::{Census, ClusterSize, Dimension, NodeFilter};

use super::{
    nodes::Nodes,
    size::{self, BareSize, Size},
};
use crate::{autoscaler::Autoscaler, live::Cluster};

/// Nodes times the distinct ways of choosing among them.
const MAX_NODE_CHECKS: usize = 50_000_000;

/// Each distinct thing is counted once.
pub(super) struct Counts<'a> {
    census: Census,
    cluster: Option<&'a Cluster>,
    sizes: HashMap<&'a NodeFilter, ClusterSize>,
    /// By namespace, if they are confined to one.
    inputs: HashMap<(Option<&'a str>, &'a Input), u64>,
}

impl<'a> Counts<'a> {
    pub(super) fn of_file(path: &Path, autoscalers: &[Autoscaler]) -> anyhow::Result<Self> {
        let nodes = Nodes::read(path)?;
        let filters: HashSet<_> = autoscalers.iter().map(|each| each.spec.filter()).collect();
        let affordable = MAX_NODE_CHECKS / nodes.len().max(1);
        ensure!(
            filters.len() <= affordable,
            "the manifests choose nodes in {} different ways, and with {} nodes the limit is \
             {affordable}; plan fewer of them at a time",
            filters.len(),
            nodes.len(),
        );
        Ok(Self::new(nodes.census, None))
    }

    pub(super) fn of_cluster(cluster: &'a Cluster) -> anyhow::Result<Self> {
        Ok(Self::new(cluster.census()?, Some(cluster)))
    }

    /// An input that is `given` is not counted.
    pub(super) fn size(
        &mut self,
        autoscaler: &'a Autoscaler,
        given: &BareSize,
    ) -> anyhow::Result<Size> {
        let (spec, filter) = (&autoscaler.spec, autoscaler.spec.filter());
        let count = || self.census.count(filter).size().clone();
        let mut cluster = self.sizes.entry(filter).or_insert_with(count).clone();
        for input in spec.inputs() {
            let count =
                given.input(&input.name).map_or_else(|| self.count(autoscaler, input), Ok)?;
            cluster.inputs.insert(input.name.clone(), count);
        }

        let mut notes = Vec::from_iter(not_counted(&cluster));
        notes.extend(spec.dimensions().iter().filter_map(|d| absent_resource(d, &cluster)));
        Ok(Size {
            nodes: Some(cluster.nodes),
            cores: Some(cluster.cores),
            cluster,
            is_counted: true,
            notes,
        })
    }

    fn new(census: Census, cluster: Option<&'a Cluster>) -> Self {
        Self { census, cluster, sizes: HashMap::new(), inputs: HashMap::new() }
    }

    fn count(&mut self, autoscaler: &'a Autoscaler, input: &'a Input) -> anyhow::Result<u64> {
        let cluster = self.cluster.with_context(|| size::lacks_input(&input.name))?;
        let own = autoscaler.namespace.as_deref().unwrap_or(cluster.default_namespace());
        let namespace = (!input.all_namespaces).then_some(own);
        if let Some(&count) = self.inputs.get(&(namespace, input)) {
            return Ok(count);
        }
        let count = cluster.count(input, namespace).with_context(|| {
            format!("cannot count the input {0}; --input {0}=N would stand in for it", input.name)
        })?;
        self.inputs.insert((namespace, input), count);
        Ok(count)
    }
}

fn not_counted(size: &ClusterSize) -> Option<String> {
    let excluded = size.excluded;
    let causes = [
        (excluded.selector, "outside the selector"),
        (excluded.tainted, "tainted"),
        (excluded.cordoned, "cordoned"),
        (excluded.not_ready, "not ready"),
    ];
    let present = causes.iter().filter(|(count, _)| *count > 0);
    let causes: Vec<_> = present.map(|(count, cause)| format!("{count} {cause}")).collect();
    (!causes.is_empty()).then(|| format!("nodes not counted: {}", causes.join(", ")))
}

/// A misspelt resource is valid, and sums to nothing.
fn absent_resource(dimension: &Dimension, size: &ClusterSize) -> Option<String> {
    let Dimension::Resource(name) = dimension else { return None };
    (size.nodes > 0 && size.resources.get(name).is_none_or(|sum| sum.as_f64() == 0.0))
        .then(|| format!("no node that counts has any {name}; check its spelling"))
}
