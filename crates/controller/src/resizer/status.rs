//! From what a step found to a status, and the messages that only a resizer has.

use jiff::Timestamp;
use proportional_scaler_api::{
    Readiness,
    resizer::{Spec, Status, TargetRef},
};
use scaling_core::{
    LimitReason, Quantity,
    resize::{Decision, Field, Recommendation, Resource, Values},
};

use super::template::Template;
use crate::{
    clock::whole_second_after,
    observe::Size,
    runtime::{Invalid, Ready, Urgency, conditions, figure, urgency_of_conditions},
};

/// A status without its conditions and its history.
pub(super) struct Draft {
    status: Status,
    pub(super) ready: Ready,
    /// Set once there are amounts: what limits them, if anything.
    limit: Option<Option<LimitReason>>,
}

impl Draft {
    pub(super) fn invalid(invalid: &Invalid) -> Self {
        let mut status = Status::default();
        status.target.clone_from(&invalid.target);
        Self { status, ready: Ready::invalid(&invalid.error), limit: None }
    }

    pub(super) fn new(spec: &Spec, size: &Size, template: Option<&Template>, ready: Ready) -> Self {
        let mut status = Status {
            target: Some(spec.target.to_string()),
            nodes: size.has_nodes.then(|| figure(size.totals.nodes)),
            cores: size.has_nodes.then(|| figure(size.totals.cores)),
            inputs: size
                .totals
                .inputs
                .iter()
                .map(|(name, &count)| (name.clone(), figure(count)))
                .collect(),
            ..Status::default()
        };
        if let Some(template) = template {
            let mut current = template.values.clone();
            current.retain(|key, _| spec.policy.formulas.contains_key(key));
            (status.cpu, status.memory) =
                (total(&current, Resource::Cpu), total(&current, Resource::Memory));
            status.current = Some(current);
        }
        Self { status, ready, limit: None }
    }

    /// For a resizer that does not write. `why_not` ends the explanation.
    pub(super) fn recommending(
        mut self,
        recommendation: &Recommendation<'_>,
        why_not: &str,
    ) -> Self {
        self.set_amounts(recommendation);
        self.status.explanation = Some(format!("{recommendation}; not applied ({why_not})"));
        self.limit = Some(recommendation.limit());
        self
    }

    pub(super) fn deciding(mut self, decision: &Decision<'_>) -> Self {
        self.set_amounts(decision.recommendation());
        self.status.next_change_time = decision.next_change().map(whole_second_after);
        self.status.explanation = Some(decision.to_string());
        self.limit = Some(decision.limit());
        self
    }

    pub(super) fn finish(self, generation: i64, previous: &Status, now: Timestamp) -> Status {
        let Self { mut status, ready, limit } = self;
        let explanation = status.explanation.get_or_insert_with(|| ready.message.clone());
        let limit =
            limit.map(|limit| (limit, limit.map_or("nothing holds a value back", |_| explanation)));
        status.conditions = conditions(&ready, limit, generation, &previous.conditions, now);
        status.observed_generation = generation;
        status
    }

    fn set_amounts(&mut self, recommendation: &Recommendation<'_>) {
        self.status.needed = Some(recommendation.needed());
        self.status.recommended = Some(recommendation.recommended());
    }
}

/// How soon the change from `before` to `after` must be written, apart from the history. The needed
/// and recommended amounts move with every node, so they count as figures.
pub(super) fn urgency(before: &Status, after: &Status) -> Urgency {
    let facts = |it: &Status| (it.observed_generation, it.last_resize_time);
    let urgency = if facts(before) != facts(after) || before.current != after.current {
        Urgency::Prompt
    } else if before.next_change_time != after.next_change_time {
        Urgency::Routine
    } else {
        Urgency::Figures
    };
    urgency.max(urgency_of_conditions(&before.conditions, &after.conditions))
}

/// The sum of the requests, or of the limits if there is no request.
fn total(values: &Values, resource: Resource) -> Option<String> {
    [Field::Requests, Field::Limits].into_iter().find_map(|field| {
        let parts = values.iter().filter(|(key, _)| (key.field, key.resource) == (field, resource));
        let mut parts = parts.map(|(_, &amount)| amount).peekable();
        parts.peek().is_some().then(|| parts.sum::<Quantity>().to_string())
    })
}

pub(super) fn not_found(target: &TargetRef) -> Ready {
    Ready::not_found(target, "spec.targetRef")
}

pub(super) fn missing_container(spec: &Spec, template: &Template) -> Option<Ready> {
    let mut wanted = spec.policy.formulas.keys().map(|key| &key.container);
    let missing = wanted.find(|&wanted| template.container_names().all(|name| name != wanted))?;
    let names = template.container_names().collect::<Vec<_>>().join(", ");
    let message = format!(
        "{} has no container {missing}, so nothing is resized; correct spec.containers (it has: {names})",
        spec.target
    );
    Some(Ready::new(Readiness::TargetNotFound, message))
}

pub(super) fn older_resizer(target: &TargetRef, older: &str) -> Ready {
    let message = format!(
        "the older ProportionalResizer {older} already resizes {target}; put all containers in one \
         of the two, and delete the other"
    );
    Ready::new(Readiness::Conflict, message)
}

pub(super) fn contested(target: &TargetRef, writer: Option<&str>) -> Ready {
    let writer = writer.map_or("another writer".into(), |name| format!("{name:?}"));
    let message = format!(
        "{writer} keeps overwriting the requests or limits of {target}; remove them from its \
         manifest or stop it. Corrections go on, at most once an hour"
    );
    Ready::new(Readiness::Contested, message)
}

pub(super) fn no_nodes() -> Ready {
    let message = "no node counts, so nothing shrinks; check spec.nodes, or set \
                   spec.nodes.allowEmpty if this is normal";
    Ready::new(Readiness::NoNodesCounted, message)
}
