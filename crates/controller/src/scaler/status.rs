//! A scaler's status and history, as the reports of any kind need them.

use jiff::{SignedDuration, Timestamp};
use proportional_scaler_api::{
    Condition,
    scaler::{ExcludedNodes, Guard, Recalled, Spec, Status, StoredHistory, TargetRef},
};
use scaling_core::{Decision, History, Recommendation, whole_second_after};
use serde_json::value::RawValue;

use crate::{
    observe::Size,
    report::{self, Common, Draft, Ready, Urgency, figure},
};

impl Draft<Status> {
    pub(super) fn of_scaler(spec: &Spec, size: &Size, ready: Ready) -> Self {
        let mut draft = Self::new(Some(spec.target.to_string()), ready);
        let (status, totals) = (&mut draft.status, &size.totals);
        status.mode = Some(spec.mode().into());
        status.inputs =
            totals.inputs.iter().map(|(name, &count)| (name.clone(), figure(count))).collect();
        if size.has_nodes {
            status.nodes = Some(figure(totals.nodes));
            status.cores = Some(figure(totals.cores));
            status.resources =
                totals.resources.iter().map(|(r, sum)| (r.clone(), sum.to_string())).collect();
            status.zones = totals.zones.map(|zones| figure(zones.max(1)));
            status.placeable_nodes = totals.placeable.map(figure);
            status.excluded_nodes = Some(ExcludedNodes {
                selector: figure(totals.excluded.selector),
                tainted: figure(totals.excluded.tainted),
                cordoned: figure(totals.excluded.cordoned),
                not_ready: figure(totals.excluded.not_ready),
            });
        }
        draft
    }

    pub(super) fn with_target(mut self, replicas: Option<u32>, available: Option<u32>) -> Self {
        (self.status.current_replicas, self.status.available_replicas) = (replicas, available);
        self
    }

    pub(super) fn guarded_by(mut self, guard: Option<Guard>) -> Self {
        (self.status.guarded, self.status.guard) = (Some(guard.is_some()), guard);
        self
    }

    /// For a scaler that does not write. `why_not` ends the explanation.
    pub(super) fn recommending(
        mut self,
        recommendation: &Recommendation<'_>,
        why_not: &str,
    ) -> Self {
        self.status.recommended_replicas = Some(recommendation.replicas());
        self.status.unpinned_replicas = recommendation.unpinned();
        self.status.desired_replicas = Some(recommendation.replicas());
        self.explained(format!("{recommendation}; not applied ({why_not})"), recommendation.limit())
    }

    /// `advice` ends the explanation.
    pub(super) fn deciding(mut self, decision: &Decision<'_>, advice: Option<&str>) -> Self {
        self.status.unpinned_replicas = decision.recommendation().unpinned();
        self.status.recommended_replicas = Some(decision.recommendation().replicas());
        self.status.desired_replicas = Some(decision.desired());
        self.status.next_change_time = decision.next_change().map(whole_second_after);
        let explanation =
            advice.map_or_else(|| decision.to_string(), |it| format!("{decision}; {it}"));
        self.explained(explanation, decision.limit())
    }
}

impl report::Status for Status {
    type History = History;

    const NOTHING_HELD: &str = "nothing holds the count";

    fn from_raw(stored: &RawValue) -> Self {
        Self::from_raw(stored)
    }

    fn conditions(&self) -> &[Condition] {
        &self.conditions
    }

    fn last_change(&self) -> Option<Timestamp> {
        self.last_scale_time
    }

    fn history(&self) -> Option<&StoredHistory> {
        self.history.as_ref()
    }

    fn common(&mut self) -> Common<'_, History> {
        let Self { observed_generation, target, explanation, conditions, history, .. } = self;
        let last_change = &mut self.last_scale_time;
        Common { observed_generation, target, explanation, conditions, last_change, history }
    }

    fn urgency(&self, next: &Self) -> Urgency {
        let facts = |it: &Self| (it.observed_generation, it.current_replicas, it.last_scale_time);
        let guard = |it: &Self| it.guard.as_ref().map(|guard| (guard.uid.clone(), guard.declared));
        let decision = |it: &Self| {
            let floor = it.guard.as_ref().map(|guard| guard.floor);
            (it.recommended_replicas, it.desired_replicas, it.next_change_time, floor)
        };
        if facts(self) != facts(next) || guard(self) != guard(next) {
            Urgency::Prompt
        } else if decision(self) != decision(next) {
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
        StoredHistory::new(target, self)
    }

    fn recall(stored: &StoredHistory, target: &TargetRef) -> Option<Self> {
        match stored.recall(target) {
            Recalled::History(history) => Some(history),
            Recalled::Nothing | Recalled::Lost => None,
        }
    }

    fn is_lost(stored: &StoredHistory) -> bool {
        !stored.is_readable()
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
