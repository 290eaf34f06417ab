//! ProportionalScaler: a pure state machine, its requests and its status.

mod endpoint;
mod evaluation;
mod machine;
mod messages;
mod obstacles;
mod rival;
mod series;
mod status;
mod target;
#[cfg(test)]
mod tests;

use std::{mem, sync::Arc};

use kube::Client;
use proportional_scaler_api::{
    ProportionalScaler,
    scaler::{self, Spec, Status},
};
use serde_json::value::RawValue;

pub(crate) use self::machine::Scaler;
use self::{
    endpoint::{Discovered, Endpoint},
    series::Counters,
    target::{Applied, Reply, Request},
};
use crate::{
    kind::{Invalid, Kind},
    report::{Notice, Noun, ObjectId, Series},
    target::{Feeds, Needs, Sources},
    telemetry::Table,
    trigger::Trigger,
};

impl Kind for Scaler {
    type Resource = ProportionalScaler;
    type Endpoint = Discovered;
    type Counters = Counters;

    const NOUN: Noun = Noun::Scaler;
    const IS_OPTIONAL: bool = false;

    fn metrics() -> Arc<Table<Series<Status, Counters>>> {
        series::table()
    }

    fn subscribe(
        raw: &RawValue,
        id: &Arc<ObjectId>,
        sources: &Sources,
        trigger: &Trigger,
    ) -> Result<(Arc<Spec>, Feeds), Invalid> {
        let mut spec =
            Spec::from_raw(raw).map_err(|error| Invalid::new(error, raw, "scaleTargetRef"))?;
        // The filter is moved out, so that objects with equal filters share one copy.
        let (nodes, spec) = (mem::take(&mut spec.filter), Arc::new(spec));
        let gauged = spec.clone();
        let needs = Needs {
            nodes,
            gauge: Box::new(move |size| gauged.policy.formula.replicas(size).into()),
            inputs: &spec.inputs,
            target: spec.target.identity(),
            target_kind: match spec.target.kind {
                scaler::Kind::BuiltIn(kind) => Some(kind.api_resource()),
                scaler::Kind::Custom(_) => None,
            },
            claims_target: !spec.suspend,
            yields_to_autoscalers: !spec.suspend && !spec.target.count_field().is_floor(),
        };
        let feeds = sources.subscribe(needs, id, trigger);
        Ok((spec, feeds))
    }

    async fn send(
        discovered: &mut Discovered,
        client: &Client,
        id: &ObjectId,
        spec: &Spec,
        request: Request,
    ) -> Reply {
        Endpoint { client, namespace: &id.namespace, discovered }.send(&spec.target, request).await
    }

    fn announce(
        applied: Applied,
        scaler: &ObjectId,
        spec: &Spec,
        counters: &mut Counters,
    ) -> Option<Notice> {
        let (target, write, why) =
            (&spec.target, applied.change.write, applied.change.why.as_str());
        let (from, to) = (write.from(), write.to());
        counters.count(write);
        // No event for each correction: `Contested` has already reported the fight, and the metrics
        // count every write.
        if applied.is_repeat {
            tracing::debug!(%scaler, %target, from, to, why, "corrected");
            return None;
        }
        let verb = if write.restores() { "restored" } else { "scaled" };
        tracing::info!(%scaler, %target, from, to, why, "{verb}");
        let message = format!("{verb} {target} from {from} to {to}: {why}");
        Some(if write.restores() {
            Notice::warning("ReplicasRestored", message)
        } else {
            Notice::normal("Scaled", message)
        })
    }
}
