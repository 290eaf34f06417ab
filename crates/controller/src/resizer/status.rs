//! A resizer's status and history, as the reports of any kind need them.

use jiff::{SignedDuration, Timestamp};
use proportional_scaler_api::{
    Condition,
    resizer::{Guard, Spec, Status, StoredHistory, TargetRef},
};
use scaling_core::{
    Quantity,
    resize::{Decision, Field, History, Recommendation, Resource, Values, Workload},
    whole_second_after,
};
use serde_json::value::RawValue;

use crate::{
    observe::Size,
    report::{self, Common, Draft, Ready, Urgency, figure},
};

impl Draft<Status> {
    pub(super) fn of_resizer(
        spec: &Spec,
        size: &Size,
        workload: Option<&Workload>,
        ready: Ready,
        now: Timestamp,
    ) -> Self {
        let mut draft = Self::new(Some(spec.target.to_string()), ready);
        let status = &mut draft.status;
        status.nodes = size.has_nodes.then(|| figure(size.totals.nodes));
        status.cores = size.has_nodes.then(|| figure(size.totals.cores));
        status.inputs =
            size.totals.inputs.iter().map(|(name, &count)| (name.clone(), figure(count))).collect();
        if let Some(workload) = workload {
            let current = spec.policy.current(workload, now);
            (status.cpu, status.memory) =
                (total(&current, Resource::Cpu), total(&current, Resource::Memory));
            status.current = Some(current);
        }
        draft
    }

    pub(super) fn guarded_by(mut self, guard: Option<Guard>) -> Self {
        (self.status.guarded, self.status.guard) = (Some(guard.is_some()), guard);
        self
    }

    /// Ends the explanation with more sentences.
    pub(super) fn adding(mut self, sentences: &[String]) -> Self {
        if let Some(explanation) = &mut self.status.explanation {
            explanation.extend(sentences.iter().flat_map(|sentence| [". ", sentence]));
        }
        self
    }

    /// For a resizer that does not write. `why_not` ends the explanation.
    pub(super) fn recommending(
        mut self,
        recommendation: &Recommendation<'_>,
        why_not: &str,
    ) -> Self {
        self.set_amounts(recommendation);
        self.explained(format!("{recommendation}; not applied ({why_not})"), recommendation.limit())
    }

    /// Amounts from a count that is not complete would be too low, and are left out.
    pub(super) fn deciding(mut self, decision: &Decision<'_>, is_counted: bool) -> Self {
        if is_counted {
            self.set_amounts(decision.recommendation());
        }
        self.status.next_change_time = decision.next_change().map(whole_second_after);
        self.explained(decision.to_string(), decision.limit())
    }

    fn set_amounts(&mut self, recommendation: &Recommendation<'_>) {
        self.status.needed = Some(recommendation.needed());
        self.status.recommended = Some(recommendation.recommended());
    }
}

impl report::Status for Status {
    type History = History;

    const NOTHING_HELD: &str = "nothing holds a value back";

    fn from_raw(stored: &RawValue) -> Self {
        Self::from_raw(stored)
    }

    fn conditions(&self) -> &[Condition] {
        &self.conditions
    }

    fn last_change(&self) -> Option<Timestamp> {
        self.last_resize_time
    }

    fn history(&self) -> Option<&StoredHistory> {
        self.history.as_ref()
    }

    fn common(&mut self) -> Common<'_, History> {
        let Self { observed_generation, target, explanation, conditions, history, .. } = self;
        let last_change = &mut self.last_resize_time;
        Common { observed_generation, target, explanation, conditions, last_change, history }
    }

    /// The needed and recommended amounts move with every node, so they count as figures.
    fn urgency(&self, next: &Self) -> Urgency {
        let facts = |it: &Self| (it.observed_generation, it.last_resize_time);
        let guard = |it: &Self| {
            let Guard { uid, values } = it.guard.as_ref()?;
            Some((uid.clone(), values.iter().map(|value| value.declared).collect::<Vec<_>>()))
        };
        if facts(self) != facts(next)
            || (&self.current, &self.new_pods) != (&next.current, &next.new_pods)
            || guard(self) != guard(next)
        {
            Urgency::Prompt
        } else if self.next_change_time != next.next_change_time || self.guard != next.guard {
            Urgency::Routine
        } else {
            Urgency::Figures
        }
    }
}

impl report::History for History {
    type Stored = StoredHistory;
    type Target = TargetRef;

    fn store(self, target: &TargetRef) -> StoredHistory {
        StoredHistory::new(target, &self)
    }

    fn recall(stored: &StoredHistory, target: &TargetRef) -> Option<Self> {
        stored.recall(target)
    }

    /// With no history, what is too low grows at once, and the wait to shrink starts again.
    fn is_lost(_: &StoredHistory) -> bool {
        false
    }

    fn shifted(self, by: SignedDuration) -> Self {
        self.shifted(by)
    }

    fn covers(&self, later: &Self) -> bool {
        self.covers(later)
    }

    fn cautious(&self) -> Self {
        self.cautious()
    }
}

/// The sum of the requests, or of the limits if there is no request.
fn total(values: &Values, resource: Resource) -> Option<String> {
    [Field::Requests, Field::Limits].into_iter().find_map(|field| {
        let parts = values.iter().filter(|(key, _)| (key.field, key.resource) == (field, resource));
        let mut parts = parts.map(|(_, &amount)| amount).peekable();
        parts.peek().is_some().then(|| parts.sum::<Quantity>().to_string())
    })
}
