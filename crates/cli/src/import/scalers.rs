//! From CPA's set-ups to scalers.

use anyhow::Context;
use serde_json::Value;

use super::{
    advice::{cutover, stop::Stop},
    emit::{Documents, Kind},
    read::{chart::Chart, container::Container, inputs::Inputs, release::Release, source::Origin},
    tools::cpa::setup::Setup,
};
use crate::output;

pub(super) struct Scalers {
    documents: Documents,
    stops: Vec<String>,
    differs_with_no_nodes: bool,
}

impl Scalers {
    pub(super) fn new(suspend: bool) -> Self {
        let resource = proportional_scaler_api::scaler::api_resource();
        let kind = Kind { resource, noun: "scaler", target_field: "scaleTargetRef" };
        let documents = Documents::new(kind, suspend);
        Self { documents, stops: Vec::new(), differs_with_no_nodes: false }
    }

    pub(super) fn add_container(
        &mut self,
        container: &Container<'_>,
        inputs: &Inputs,
    ) -> anyhow::Result<()> {
        let origin = &container.workload.origin;
        let setup = workload::setup(container, inputs).with_context(|| origin.to_string())?;
        self.add(origin, &setup, &Stop::of_container(container), inputs)
    }

    /// Returns whether the values turn CPA on.
    pub(super) fn add_release(
        &mut self,
        release: &Release,
        inputs: &Inputs,
    ) -> anyhow::Result<bool> {
        let setup = match release.chart {
            Chart::Cpa => chart::setup(release).map(Some),
            _ => coredns::setup(release),
        };
        let Some(setup) = setup.with_context(|| release.origin.to_string())? else {
            return Ok(false);
        };
        self.add(&release.origin, &setup, &Stop::of_release(release), inputs).map(|()| true)
    }

    /// The scalers, and the steps of the cut-over.
    pub(super) fn finish(self) -> (Documents, Vec<String>) {
        // This applies to most set-ups, so it is printed once, after the warnings for each.
        if self.differs_with_no_nodes {
            output::warn(
                "if no node counts, CPA drops to its lowest size, but a scaler keeps the replicas; \
                 set nodes.allowEmpty to do as CPA does",
            );
        }
        let steps = cutover::for_scalers(self.stops, self.documents.suspend);
        (self.documents, steps)
    }

    fn add(
        &mut self,
        origin: &Origin,
        setup: &Setup,
        stop: &Stop,
        inputs: &Inputs,
    ) -> anyhow::Result<()> {
        let Setup { targets, params, selector, version } = setup;
        let spec = render::spec(params, selector.as_ref());
        self.documents.check_room(targets.len(), &spec)?;
        for target in targets {
            self.documents.add(origin, target, &spec, inputs)?;
            if target.kind == "StatefulSet" {
                origin.warn(
                    "CPA refuses a StatefulSet, so it may not be running; the scaler takes one",
                );
            }
            if let Some(hpa) = inputs.hpa_of(target.namespace.as_deref(), &target.to_string()) {
                origin.warn(format_args!(
                    "HorizontalPodAutoscaler {hpa} also scales {target}, so the scaler will report \
                     Conflict and write nothing; make the HPA its target"
                ));
            }
        }
        let differences = params.rounding_differences().chain(version.differences(params));
        differences.for_each(|difference| origin.warn(difference));
        self.differs_with_no_nodes |= selector.is_none() && params.can_fall_to_no_nodes();
        self.stops.extend(stop.lines(&Value::Null, false));
        Ok(())
    }
}
