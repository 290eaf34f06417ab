//! What a resizer publishes for the admission policy that sizes new pods.

use std::time::Duration;

use proportional_scaler_api::resizer::{NewPodValue, NewPods, Status, TargetRef};
use scaling_core::resize::{Key, Override, PerValue, Values, Workload};
use tokio::time::Instant;

/// Time for a status to be written, and to reach every API server's policies.
const POLICY_LAG: Duration = Duration::from_secs(2);

/// It stands for as long as the resizer does not decide, be it suspended, invalid or short of facts.
pub(super) struct NewPodSize {
    published: Option<NewPods>,
    in_force_at: Option<Instant>,
}

impl NewPodSize {
    pub(super) fn inherit(stored: &Status) -> Self {
        Self { published: stored.new_pods.clone(), in_force_at: None }
    }

    /// Call it before each step. The pods of a workload that is no longer the target get their
    /// template's size.
    pub(super) fn stand_by(&mut self, target: Option<&TargetRef>) {
        let is_other =
            |it: &NewPods, target: &TargetRef| (it.kind, &it.name) != (target.kind, &target.name);
        self.published.take_if(|it| target.is_some_and(|target| is_other(it, target)));
        self.published.iter_mut().flat_map(|it| &mut it.values).for_each(|it| it.active = false);
    }

    pub(super) fn publish(&mut self, target: &TargetRef, values: PerValue<Override>, now: Instant) {
        let values = values.into_iter().map(|(key, Override { amount, template, is_managed })| {
            let Key { container, field, resource } = key;
            NewPodValue { container, field, resource, amount, template, active: is_managed }
        });
        let values: Vec<_> = values.collect();
        let amounts = |it: &NewPodValue| (it.key(), it.amount, it.template);
        if self.values().map(amounts).ne(values.iter().map(amounts)) {
            self.in_force_at = Some(now + POLICY_LAG);
        }
        let TargetRef { kind, name } = target.clone();
        self.published = Some(NewPods { kind, name, values }).filter(|it| !it.values.is_empty());
    }

    /// The amounts that new pods get from `stated`, although nothing that is at work asks for them.
    pub(super) fn left_over(&self, stated: &Workload) -> Values {
        let idle = self.values().filter(|it| !it.active && Some(it.amount) != it.template);
        let standing = idle.filter(|it| stated.effective(&it.key()) == it.template);
        standing.map(|it| (it.key(), it.amount)).collect()
    }

    /// A size that stands by must not cost a workload its pods once a LimitRange refuses it.
    pub(super) fn withdraw_if_refused(&mut self, in_force: &Workload) {
        if self.values().any(|value| in_force.is_refused(&value.key())) {
            self.published = None;
        }
    }

    pub(super) fn published(&self) -> Option<NewPods> {
        self.published.clone()
    }

    /// Until when a new pod may still get the size before.
    pub(super) fn is_late_until(&self, now: Instant) -> Option<Instant> {
        self.in_force_at.filter(|&at| at > now)
    }

    fn values(&self) -> impl Iterator<Item = &NewPodValue> {
        self.published.iter().flat_map(|published| &published.values)
    }
}
