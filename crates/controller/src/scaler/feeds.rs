//! The watches that one generation of a scaler depends on.

use std::{mem, sync::Arc};

use proportional_scaler_api::scaler::{BuiltInKind, Kind, Spec};
use serde_json::Value;

use crate::{
    observe::{Gauge, ObjectKey, Role, SizeFeed, Wakeup, WorkloadFeed},
    runtime::{Claim, Facts, Invalid, ObjectId, Observed, Outages, Sources, Turn},
};

pub(crate) struct Feeds {
    /// Its node filter has been moved out, so that objects with equal filters share one copy.
    pub(super) spec: Arc<Spec>,
    size: SizeFeed,
    /// `None` for a custom kind, which is polled.
    target: Option<WorkloadFeed>,
    /// `None` if no HPA can be in the way.
    autoscalers: Option<WorkloadFeed>,
    /// `None` while the scaler is suspended.
    claim: Option<Claim>,
}

impl Feeds {
    pub(super) fn subscribe(
        sources: &Sources,
        id: &Arc<ObjectId>,
        spec: Value,
        scope: Option<&str>,
        wakeup: &Wakeup,
    ) -> Result<Self, Invalid> {
        let mut spec = Invalid::check(spec, "scaleTargetRef", Spec::parse)?;
        let (filter, spec) = (mem::take(&mut spec.filter), Arc::new(spec));
        let key = ObjectKey::new(&id.namespace, &spec.target.identity());
        let watch = |kind: BuiltInKind| {
            sources.workloads.subscribe(kind.api_resource(), scope, key.clone(), wakeup)
        };
        let sets_pods = !spec.suspend && !spec.target.count_field().is_floor();
        Ok(Self {
            size: sources.sizes.subscribe(
                filter,
                gauge(spec.clone()),
                &spec.inputs,
                &id.namespace,
                wakeup,
            ),
            target: match spec.target.kind {
                Kind::BuiltIn(kind) => Some(watch(kind)),
                Kind::Custom(_) => None,
            },
            autoscalers: sets_pods.then(|| watch(BuiltInKind::HorizontalPodAutoscaler)),
            claim: (!spec.suspend).then(|| sources.claims.claim(key, id.clone(), wakeup)),
            spec,
        })
    }

    fn read(&self) -> Facts {
        let (target, autoscalers) = (self.target.as_ref(), self.autoscalers.as_ref());
        let mut outages = Vec::new();
        let size = self.size.read(&mut outages);
        outages.extend(target.and_then(|feed| feed.outage(Role::Target)));
        outages.extend(autoscalers.and_then(|feed| feed.outage(Role::Other)));
        Facts {
            size,
            record: target.and_then(WorkloadFeed::record),
            autoscaler: autoscalers.and_then(WorkloadFeed::autoscaler),
            older_claimant: self.claim.as_ref().and_then(Claim::older_claimant),
            outages: Outages(outages),
        }
    }
}

fn gauge(spec: Arc<Spec>) -> Gauge {
    Box::new(move |size| spec.policy.formula.replicas(size).into())
}

pub(super) fn observe(turn: &Turn<Result<Feeds, Invalid>>) -> Observed<'_, Spec> {
    Observed::during(turn, |feeds| (&*feeds.spec, feeds.read()))
}
