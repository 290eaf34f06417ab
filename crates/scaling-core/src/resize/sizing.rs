//! The size in force, while pods are resized in place and their template is left alone.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Field, Key, PerValue, Progress, Values, Workload, Write};
use crate::Quantity;

/// A part of the stored history.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Sizing {
    /// These stand in for the template's values.
    size: Values,
    /// What the template stated for them when we last looked.
    template: Values,
    /// The size before, for as long as new pods get that one.
    #[serde(skip_serializing_if = "Option::is_none")]
    earlier: Option<Values>,
    pub(super) stage: Stage,
    /// From a change of the size until no pod is left to resize.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_under_way: bool,
    /// Since when a pod has been waiting for room on its node.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) deferred_since: Option<Timestamp>,
    /// When a shrink was last taken back, as a pod used more.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) in_use_at: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Stage {
    /// One pod is trying the size.
    Trying,
    #[default]
    Accepted,
    /// A DaemonSet's pod has had no room to grow. Born at that size it would not run at all, so new
    /// pods get the earlier size, and grow in place.
    Cramped,
    /// The size was written to the template. That is done only once for each.
    RolledOut,
}

/// An amount for new pods, in place of the template's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Override {
    /// What a new pod is to get.
    pub amount: Quantity,
    /// What it would get from the template.
    pub template: Option<Quantity>,
}

impl Sizing {
    /// The workload with the size in force, where its template has not been edited since.
    pub(super) fn apply(&self, template: &Workload) -> Workload {
        with(template, &self.standing(&self.size, template, |_| false))
    }

    /// An edit of the template ends our amount for a value, unless we manage the value and the edit
    /// leaves it no higher than ours.
    pub(super) fn follow(&mut self, template: &Workload, is_managed: impl Fn(&Key) -> bool) {
        self.earlier = self.earlier.as_ref().map(|it| self.standing(it, template, &is_managed));
        let mut size = template.values.only(&is_managed);
        size.extend(self.standing(&self.size, template, &is_managed));
        self.is_under_way |= size != self.size;
        self.set_size(size, template);
    }

    /// Forgets the containers that the resizer no longer names.
    pub(super) fn keep_to(&mut self, is_named: impl Fn(&Key) -> bool) {
        for values in self.earlier.iter_mut().chain([&mut self.size, &mut self.template]) {
            values.retain(|key, _| is_named(key));
        }
    }

    /// Takes on a size that a pod has, where that is higher.
    pub(super) fn raise_to(&mut self, values: &Values, template: &Workload) {
        let mut size = self.size.clone();
        let in_force = with(template, &size);
        size.extend(values.only(|key| in_force.effective(key) < values.get(key).copied()));
        self.set_size(size, template);
    }

    pub(super) fn record(&mut self, write: &Write, template: &Workload) {
        let mut size = self.size.clone();
        size.retain(|key, _| !write.removals.contains(key));
        size.extend(write.values.clone());
        let Self { in_use_at, .. } = *self;
        *self = if write.restarts_pods() {
            size = template.values.only(|key| size.contains_key(key));
            Self { stage: Stage::RolledOut, in_use_at, ..Self::default() }
        } else if write.takes_back().is_some() {
            Self { in_use_at, ..Self::default() }
        } else {
            let earlier = Some(self.for_new_pods().clone());
            Self { stage: Stage::Trying, earlier, in_use_at, ..Self::default() }
        };
        self.is_under_way = true;
        self.set_size(size, template);
    }

    pub(super) fn note(&mut self, progress: &Progress, is_per_node: bool, now: Timestamp) {
        self.deferred_since = progress.lacks.map(|_| self.deferred_since.unwrap_or(now));
        self.is_under_way &= !progress.is_done;
        self.stage = match self.stage {
            Stage::RolledOut => Stage::RolledOut,
            _ if is_per_node && progress.lacks.is_some() => Stage::Cramped,
            Stage::Cramped if !progress.is_complete => Stage::Cramped,
            Stage::Trying if !progress.is_accepted => Stage::Trying,
            _ => Stage::Accepted,
        };
        // Any pod of a DaemonSet may yet turn out to have no room.
        let may_go_back = is_per_node && !progress.is_complete;
        self.earlier.take_if(|_| self.stage == Stage::Accepted && !may_go_back);
    }

    /// What running pods are resized to.
    pub(super) fn for_pods(&self, template: &Workload) -> Values {
        as_in_a_pod(&self.size, template)
    }

    pub(super) fn overrides(&self, template: &Workload) -> PerValue<Override> {
        let amounts = as_in_a_pod(self.for_new_pods(), template).into_iter();
        let overrides = amounts.map(|(key, amount)| {
            let template = template.effective(&key);
            (key, Override { amount, template })
        });
        overrides.filter(|(_, it)| Some(it.amount) != it.template).collect()
    }

    /// The part of the size in force that the template lacks.
    pub(super) fn unwritten(&self) -> Values {
        self.size.only(|key| self.size.get(key) != self.template.get(key))
    }

    /// Whether setting these would bring a value back to exactly what the template has.
    pub(super) fn returns_to_the_template(&self, values: &Values) -> bool {
        values.iter().any(|(key, amount)| self.template.get(key) == Some(amount))
    }

    /// Without what belongs to a resize under way.
    pub(super) fn at_rest(&self) -> Option<Self> {
        let (size, template) = (self.for_new_pods().clone(), self.template.clone());
        Some(Self { size, template, ..Self::default() }).filter(|it| !it.unwritten().is_empty())
    }

    pub(super) fn instants(&mut self) -> impl Iterator<Item = &mut Timestamp> {
        self.deferred_since.iter_mut().chain(&mut self.in_use_at)
    }

    fn for_new_pods(&self) -> &Values {
        self.earlier.as_ref().filter(|_| self.stage != Stage::Accepted).unwrap_or(&self.size)
    }

    fn standing(
        &self,
        size: &Values,
        template: &Workload,
        is_managed: impl Fn(&Key) -> bool,
    ) -> Values {
        size.only(|key| {
            let stated = template.values.get(key);
            let is_below = is_managed(key) && stated <= size.get(key);
            (stated == self.template.get(key) || is_below) && template.has(&key.container)
        })
    }

    fn set_size(&mut self, size: Values, template: &Workload) {
        self.template = template.values.only(|key| size.contains_key(key));
        self.size = size;
    }
}

fn with(template: &Workload, size: &Values) -> Workload {
    let mut workload = template.clone();
    workload.values.extend(size.clone());
    workload
}

/// In a pod, an absent request is spelt out as its limit, and so has to move with it.
fn as_in_a_pod(size: &Values, template: &Workload) -> Values {
    let workload = with(template, size);
    let limits = size.iter().filter(|(key, _)| key.field == Field::Limits);
    let requests = limits.map(|(limit, &amount)| (limit.counterpart(), amount));
    requests.filter(|(request, _)| workload.stated(request).is_none()).chain(size.clone()).collect()
}
