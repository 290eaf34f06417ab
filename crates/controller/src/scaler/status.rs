//! From what a step found to a status.

use jiff::Timestamp;
use proportional_scaler_api::scaler::{ExcludedNodes, Spec, Status};
use scaling_core::{Decision, LimitReason, Recommendation};

use crate::{
    clock::whole_second_after,
    observe::Size,
    runtime::{Invalid, Ready, Urgency, conditions, figure, urgency_of_conditions},
};

/// A status without its conditions and its history.
pub(super) struct Draft {
    status: Status,
    pub(super) ready: Ready,
    /// Set once there is a count: what limits it, if anything.
    limit: Option<Option<LimitReason>>,
}

impl Draft {
    pub(super) fn invalid(invalid: &Invalid) -> Self {
        let mut status = Status::default();
        status.target.clone_from(&invalid.target);
        Self { status, ready: Ready::invalid(&invalid.error), limit: None }
    }

    /// It starts empty, so that no figure outlives what it was measured from.
    pub(super) fn new(spec: &Spec, size: &Size, ready: Ready) -> Self {
        let mut status = Status {
            target: Some(spec.target.to_string()),
            mode: Some(spec.mode().into()),
            inputs: size
                .totals
                .inputs
                .iter()
                .map(|(name, &count)| (name.clone(), figure(count)))
                .collect(),
            ..Status::default()
        };
        if size.has_nodes {
            let size = &size.totals;
            let excluded = ExcludedNodes {
                selector: figure(size.excluded.selector),
                tainted: figure(size.excluded.tainted),
                cordoned: figure(size.excluded.cordoned),
                not_ready: figure(size.excluded.not_ready),
            };

            status.nodes = Some(figure(size.nodes));
            status.cores = Some(figure(size.cores));
            status.resources =
                size.resources.iter().map(|(r, sum)| (r.clone(), sum.to_string())).collect();
            status.zones = size.zones.map(|zones| figure(zones.max(1)));
            status.placeable_nodes = size.placeable.map(figure);
            status.excluded_nodes = Some(excluded);
        }
        Self { status, ready, limit: None }
    }

    pub(super) fn with_target(mut self, replicas: Option<u32>, available: Option<u32>) -> Self {
        (self.status.current_replicas, self.status.available_replicas) = (replicas, available);
        self
    }

    /// For a scaler that does not write. `why_not` ends the explanation.
    pub(super) fn recommending(
        mut self,
        recommendation: &Recommendation<'_>,
        why_not: &str,
    ) -> Self {
        self.status.recommended_replicas = Some(recommendation.replicas());
        self.status.desired_replicas = Some(recommendation.replicas());
        self.status.explanation = Some(format!("{recommendation}; not applied ({why_not})"));
        self.limit = Some(recommendation.limit());
        self
    }

    pub(super) fn deciding(mut self, decision: &Decision<'_>) -> Self {
        self.status.recommended_replicas = Some(decision.recommendation().replicas());
        self.status.desired_replicas = Some(decision.desired());
        self.status.next_change_time = decision.next_change().map(whole_second_after);
        self.status.explanation = Some(decision.to_string());
        self.limit = Some(decision.limit());
        self
    }

    pub(super) fn finish(self, generation: i64, previous: &Status, now: Timestamp) -> Status {
        let Self { mut status, ready, limit } = self;
        let explanation = status.explanation.get_or_insert_with(|| ready.message.clone());
        let message = |limit: Option<_>| limit.map_or("nothing holds the count", |_| explanation);
        let limit = limit.map(|limit| (limit, message(limit)));
        status.conditions = conditions(&ready, limit, generation, &previous.conditions, now);
        status.observed_generation = generation;
        status
    }
}

/// How soon the change from `before` to `after` must be written, apart from the history.
pub(super) fn urgency(before: &Status, after: &Status) -> Urgency {
    let facts = |it: &Status| (it.observed_generation, it.current_replicas, it.last_scale_time);
    let decision =
        |it: &Status| (it.recommended_replicas, it.desired_replicas, it.next_change_time);
    let urgency = if facts(before) != facts(after) {
        Urgency::Prompt
    } else if decision(before) != decision(after) {
        Urgency::Routine
    } else {
        Urgency::Figures
    };
    urgency.max(urgency_of_conditions(&before.conditions, &after.conditions))
}
