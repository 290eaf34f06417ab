//! ProportionalResizer: a pure state machine, its requests and its status.

mod endpoint;
mod evaluation;
mod guard;
mod kills;
mod machine;
mod messages;
mod new_pods;
mod news;
mod pod_queue;
mod rights;
mod rollout;
mod series;
mod status;
mod surroundings;
mod survey;
mod target;
mod template;
#[cfg(test)]
mod tests;

use std::{mem, sync::Arc};

use kube::Client;
use proportional_scaler_api::{
    ProportionalResizer,
    resizer::{Spec, Status},
};
use serde_json::value::RawValue;

pub(crate) use self::machine::Resizer;
use self::{
    news::News,
    series::Counters,
    surroundings::{Subject, Watched},
    target::{Reply, Request},
};
use crate::{
    kind::{Invalid, Kind},
    report::{Notice, Noun, ObjectId, Series},
    target::{Feeds, Needs, Sources},
    telemetry::Table,
    trigger::Trigger,
};

impl Kind for Resizer {
    type Resource = ProportionalResizer;
    type Endpoint = ();
    type Counters = Counters;

    const NOUN: Noun = Noun::Resizer;
    /// Helm upgrades no CRD, so a cluster may lack this one for a long time.
    const IS_OPTIONAL: bool = true;

    fn metrics() -> Arc<Table<Series<Status, Counters>>> {
        series::table()
    }

    fn subscribe(
        raw: &RawValue,
        id: &Arc<ObjectId>,
        sources: &Sources,
        trigger: &Trigger,
    ) -> Result<(Arc<Subject>, Feeds), Invalid> {
        let mut spec =
            Spec::from_raw(raw).map_err(|error| Invalid::new(error, raw, "targetRef"))?;
        let needs = Needs {
            // It is moved out, so that objects with equal filters share one copy.
            nodes: mem::take(&mut spec.filter),
            // A resize is a slow rollout anyway, so a resizer never needs to be among the first woken.
            gauge: Box::new(|_| 0),
            inputs: &spec.inputs,
            target: spec.target.identity(),
            target_kind: Some(spec.target.kind.api_resource()),
            claims_target: !spec.suspend,
            yields_to_autoscalers: false,
        };
        let feeds = sources.subscribe(needs, id, trigger);
        let surroundings = Box::new(Watched::new(&id.namespace, sources, trigger));
        Ok((Arc::new(Subject { spec, surroundings }), feeds))
    }

    async fn send(
        (): &mut (),
        client: &Client,
        id: &ObjectId,
        subject: &Subject,
        request: Request,
    ) -> Reply {
        endpoint::send(client, &id.namespace, &subject.spec, request).await
    }

    fn announce(
        news: News,
        resizer: &ObjectId,
        subject: &Subject,
        counters: &mut Counters,
    ) -> Option<Notice> {
        Some(news.announce(resizer, &subject.spec.target, counters))
    }
}
