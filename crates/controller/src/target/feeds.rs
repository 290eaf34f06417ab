//! The watches that one generation of an object depends on.

use std::sync::Arc;

use kube::core::ApiResource;
use proportional_scaler_api::{Input, scaler::BuiltInKind};
use scaling_core::NodeFilter;

use super::{
    claims::{Claim, Claims},
    facts::Facts,
    reservations::Reservations,
};
use crate::{
    cluster::Confirmation,
    observe::{
        Claimant, Gauge, ObjectKey, PodRules, PodWatches, Role, SizeFeed, Sizes, WorkloadFeed,
        Workloads,
    },
    report::ObjectId,
    trigger::Trigger,
};

/// What the objects of one kind, in one scope, can subscribe to.
#[derive(Clone)]
pub(crate) struct Sources {
    /// The one namespace to watch, if the operator may not watch all.
    pub(crate) scope: Option<String>,
    sizes: Sizes,
    workloads: Workloads,
    pub(crate) pods: PodWatches,
    pub(crate) pod_rules: PodRules,
    pub(crate) reservations: Reservations,
    /// Each kind has its own, so that a scaler and a resizer can share a target.
    claims: Claims,
}

/// What a spec needs to have watched.
pub(crate) struct Needs<'a> {
    pub(crate) nodes: NodeFilter,
    pub(crate) gauge: Gauge,
    pub(crate) inputs: &'a [Input],
    /// The target's identity.
    pub(crate) target: String,
    /// `None` for a kind that is polled.
    pub(crate) target_kind: Option<ApiResource>,
    /// Whether it wants to write the target.
    pub(crate) claims_target: bool,
    /// Whether an HPA could be in the way.
    pub(crate) yields_to_autoscalers: bool,
}

/// The subscriptions last until this is dropped.
pub(crate) struct Feeds {
    size: SizeFeed,
    target: Option<WorkloadFeed>,
    autoscalers: Option<WorkloadFeed>,
    claim: Option<Claim>,
}

impl Sources {
    pub(crate) fn new(
        scope: Option<String>,
        sizes: Sizes,
        workloads: Workloads,
        pods: PodWatches,
        pod_rules: PodRules,
    ) -> Self {
        let (reservations, claims) = Default::default();
        Self { scope, sizes, workloads, pods, pod_rules, reservations, claims }
    }

    pub(crate) fn subscribe(
        &self,
        needs: Needs<'_>,
        id: &Arc<ObjectId>,
        trigger: &Trigger,
    ) -> Feeds {
        let Needs { nodes, gauge, inputs, .. } = needs;
        let key = ObjectKey::new(&id.namespace, &needs.target);
        let watch =
            |kind| self.workloads.subscribe(kind, self.scope.as_deref(), key.clone(), trigger);
        let user = Claimant {
            created: id.created,
            namespace: id.namespace.clone(),
            name: id.name.clone(),
        };
        Feeds {
            size: self.sizes.subscribe(nodes, gauge, inputs, &user, trigger),
            target: needs.target_kind.map(watch),
            autoscalers: (needs.yields_to_autoscalers)
                .then(|| watch(BuiltInKind::HorizontalPodAutoscaler.api_resource())),
            claim: needs.claims_target.then(|| self.claims.claim(key, id.clone(), trigger)),
        }
    }
}

impl Feeds {
    /// Of the watches that a cut rests on. The target's is not among them, as a write names what it
    /// replaces.
    pub(crate) fn confirmations(&self) -> Vec<Arc<Confirmation>> {
        let mut confirmations = self.size.confirmations();
        confirmations.extend(self.autoscalers.as_ref().and_then(WorkloadFeed::confirmation));
        confirmations
    }

    pub(crate) fn read(&self) -> Facts {
        let (target, autoscalers) = (self.target.as_ref(), self.autoscalers.as_ref());
        let mut stale = Vec::new();
        let size = self.size.read(&mut stale);
        stale.extend(target.and_then(|feed| feed.stale(Role::Target)));
        stale.extend(autoscalers.and_then(|feed| feed.stale(Role::Other)));
        Facts {
            size,
            record: target.and_then(WorkloadFeed::record),
            autoscaler: autoscalers.and_then(WorkloadFeed::autoscaler),
            older_claimant: self.claim.as_ref().and_then(Claim::older_claimant),
            stale,
            ..Facts::default()
        }
    }
}
