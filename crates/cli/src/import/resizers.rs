//! From the set-ups of addon-resizer and CPVPA to resizers.

use std::collections::BTreeMap;

use anyhow::Context;

use super::{
    advice::{current::Current, cutover, stop::Stop},
    emit::{Documents, Kind, Target},
    read::{container::Container, inputs::Inputs, release::Release, source::Origin, tool::Tool},
    tools::sizing::{Setup, Term},
};
use crate::output;

/// Held until the end, because two sidecars may resize two containers of one target.
pub(super) struct Resizers {
    suspend: bool,
    targets: BTreeMap<Target, Vec<Part>>,
}

struct Part {
    origin: Origin,
    setup: Setup,
    stop: Stop,
}

impl Resizers {
    pub(super) fn new(suspend: bool) -> Self {
        Self { suspend, targets: BTreeMap::new() }
    }

    pub(super) fn add_container(
        &mut self,
        container: &Container<'_>,
        inputs: &Inputs,
    ) -> anyhow::Result<()> {
        let origin = &container.workload.origin;
        let setup = match container.tool {
            Tool::Cpvpa => cpvpa::setup(container, inputs),
            _ => addon_resizer::setup(container, inputs),
        };
        self.add(origin, setup.with_context(|| origin.to_string())?, Stop::of_container(container))
    }

    /// Returns whether the values turn addon-resizer on.
    pub(super) fn add_release(&mut self, release: &Release) -> anyhow::Result<bool> {
        let setup = chart::setup(release).with_context(|| release.origin.to_string())?;
        let Some(setup) = setup else { return Ok(false) };
        self.add(&release.origin, setup, Stop::of_release(release)).map(|()| true)
    }

    /// The resizers, and the steps of the cut-over.
    pub(super) fn finish(self, inputs: &Inputs) -> anyhow::Result<(Documents, Vec<String>)> {
        let resource = proportional_scaler_api::resizer::api_resource();
        let kind = Kind { resource, noun: "resizer", target_field: "targetRef" };
        let mut documents = Documents::new(kind, self.suspend);
        let (mut stops, mut counts_pods, mut current) = (Vec::new(), false, Current::new(inputs));
        for (target, parts) in &self.targets {
            let mut formulas = BTreeMap::new();
            for Part { origin, setup, stop } in parts {
                formulas.extend(
                    setup.formulas.iter().map(|(key, formula)| (key.clone(), formula.clone())),
                );
                let is_rollout =
                    stop.restarts(target.namespace.as_deref(), target.kind, &target.name);
                let (keep, raise) = current.resources_to_keep(origin, setup, is_rollout);
                stops.extend(stop.lines(&keep, raise));
            }
            counts_pods |= formulas.values().any(|formula| formula.reads(Term::Pods));
            documents.add(&parts[0].origin, target, &sizing::render(&formulas), inputs)?;
        }
        if !self.targets.is_empty() {
            output::warn(
                "a resizer restarts pods less often than the old tools: it grows after 30 s, to the \
                 size for a cluster 25% larger, and shrinks after a day; headroom, \
                 growAfterSeconds and shrinkAfterSeconds change that",
            );
        }
        let targets: Vec<_> = self.targets.into_keys().collect();
        Ok((documents, cutover::for_resizers(&targets, counts_pods, stops, self.suspend)))
    }

    fn add(&mut self, origin: &Origin, setup: Setup, stop: Stop) -> anyhow::Result<()> {
        let parts = self.targets.entry(setup.target.clone()).or_default();
        let shared = parts
            .iter()
            .flat_map(|part| part.setup.formulas.iter().map(move |entry| (part, entry)));
        let shared = shared.filter_map(|(part, (key, theirs))| {
            Some((part, key, theirs == setup.formulas.get(key)?))
        });
        // A value on which the two differ comes first.
        if let Some((part, key, alike)) = shared.min_by_key(|&(.., alike)| alike) {
            origin.repeats(
                &part.origin,
                format_args!("{} of {}", key.container, setup.target),
                alike,
            )?;
        }
        parts.push(Part { origin: origin.clone(), setup, stop });
        Ok(())
    }
}
