//! The size in force, while pods are resized in place and their template is left alone.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{Field, Key, PerValue, Progress, Values, Workload, Write};
use crate::{Quantity, now::shift};

/// A node that had no room may only be under repair. After this long, it is taken to be gone.
const LONGEST_ABSENCE: SignedDuration = SignedDuration::from_hours(24);

/// A part of the stored history.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Sizing {
    /// These stand in for the template's values.
    size: Values,
    /// What the template stated for them when we last looked.
    template: Values,
    /// The size before, for as long as a new pod may have to get that one.
    #[serde(skip_serializing_if = "Option::is_none")]
    earlier: Option<Values>,
    pub(super) stage: Stage,
    /// From our change of the size until no pod is left to resize.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_under_way: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) cramped: Option<Cramped>,
    /// Since when pods have been waiting for room on their nodes.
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
    /// The size was written to the template. That is done only once for each.
    RolledOut,
}

/// A DaemonSet's pod has had no room to grow. Born at that size it would not run at all, so new pods get
/// one that is known to fit, and then grow in place.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Cramped {
    fits: Values,
    /// It is over when so many ready pods have the size. That the pod is gone proves nothing.
    pods: usize,
    /// Since when no pod has lacked room.
    #[serde(default, rename = "calmSince", skip_serializing_if = "Option::is_none")]
    calm_since: Option<Timestamp>,
}

/// An amount for new pods, in place of the template's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Override {
    /// What a new pod is to get.
    pub amount: Quantity,
    /// What it would get from the template. If the two are equal, this only raises a pod of an older
    /// template.
    pub template: Option<Quantity>,
    /// Whether a formula or a pin sets it, or sets the limit that it follows.
    pub is_managed: bool,
}

impl Sizing {
    /// The workload with the size in force, where its template has not been edited since.
    pub(super) fn apply(&self, template: &Workload) -> Workload {
        with(template, &self.standing(&self.size, template, |_| false))
    }

    /// An edit of the template ends our amount for a value, unless we manage the value and the edit
    /// leaves it no higher than ours.
    pub(super) fn follow(&mut self, template: &Workload, is_managed: impl Fn(&Key) -> bool) {
        let standing = |values: &Values| self.standing(values, template, &is_managed);
        let earlier = self.earlier.as_ref().map(standing);
        let cramped = self.cramped.as_ref().map(|it| Cramped { fits: standing(&it.fits), ..*it });
        let mut size = template.values.only(&is_managed);
        size.extend(standing(&self.size));
        (self.earlier, self.cramped) = (earlier, cramped);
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
        write.apply_to_size(&mut size);
        (self.stage, self.earlier) = if write.restarts_pods() {
            size = template.values.only(|key| size.contains_key(key));
            self.cramped = None;
            (Stage::RolledOut, self.for_old_templates(&size))
        } else if write.takes_back().is_some() {
            (Stage::Accepted, None)
        } else {
            (Stage::Trying, Some(self.accepted().clone()))
        };
        self.deferred_since.take_if(|_| self.cramped.is_none());
        self.is_under_way = true;
        self.set_size(size, template);
    }

    pub(super) fn note(&mut self, progress: &Progress, is_per_node: bool, now: Timestamp) {
        if is_per_node && progress.lacks.is_some() && self.stage != Stage::RolledOut {
            let fits = self.cramped.take().map(|it| it.fits).or_else(|| self.earlier.clone());
            self.cramped =
                fits.map(|fits| Cramped { fits, pods: progress.ready, calm_since: None });
        } else {
            self.cramped.take_if(|it| {
                let is_gone = now >= shift(*it.calm_since.get_or_insert(now), LONGEST_ABSENCE);
                progress.is_complete && progress.sized >= it.pods || progress.is_done && is_gone
            });
        }
        let is_waiting = progress.lacks.is_some() || self.cramped.is_some();
        self.deferred_since = is_waiting.then(|| self.deferred_since.unwrap_or(now));
        self.is_under_way &= !progress.is_done;
        self.stage = match self.stage {
            Stage::Trying if !progress.is_accepted && self.cramped.is_none() => Stage::Trying,
            Stage::RolledOut => Stage::RolledOut,
            _ => Stage::Accepted,
        };
        // Any pod of a DaemonSet may yet turn out to have no room.
        let may_go_back = is_per_node && !progress.is_complete;
        self.earlier.take_if(|_| self.stage == Stage::Accepted && !may_go_back);
    }

    /// When a node that had no room is taken to be gone.
    pub(super) fn forgets_the_node_at(&self) -> Option<Timestamp> {
        Some(shift(self.cramped.as_ref()?.calm_since?, LONGEST_ABSENCE))
    }

    /// No pod is made from an older template any more.
    pub(super) fn note_no_rollout(&mut self) {
        self.earlier.take_if(|_| self.stage == Stage::RolledOut);
    }

    /// Whether the template has the whole size, and every new pod gets it from there.
    pub(super) fn is_needless(&self) -> bool {
        !self.owes_a_rollout() && (self.stage != Stage::RolledOut || self.earlier.is_none())
    }

    /// Whether pods would be left without the size, if none were resized in place any more.
    pub(super) fn owes_a_rollout(&self) -> bool {
        !self.unwritten().is_empty() || self.is_under_way && self.stage != Stage::RolledOut
    }

    /// What running pods are resized to.
    pub(super) fn for_pods(&self, template: &Workload) -> Values {
        as_in_a_pod(&self.size, template)
    }

    pub(super) fn overrides(
        &self,
        template: &Workload,
        is_managed: impl Fn(&Key) -> bool,
    ) -> PerValue<Override> {
        let for_a_pod = |size: &Values| {
            let amounts = as_in_a_pod(size, template).into_iter().map(|(key, amount)| {
                let follows_limit = !size.contains_key(&key);
                let is_managed =
                    is_managed(&key) || follows_limit && is_managed(&key.counterpart());
                let template = template.effective(&key);
                (key, Override { amount, template, is_managed })
            });
            PerValue::from_iter(amounts)
        };
        // The pods of a rollout get the template's size, and those of an old ReplicaSet no less than
        // they had.
        let earlier = self.earlier.iter().filter(|_| self.stage == Stage::RolledOut);
        let floors = earlier.flat_map(for_a_pod);
        let floors = floors.map(|(key, it)| (key, Override { template: Some(it.amount), ..it }));

        let amounts = for_a_pod(&self.for_new_pods(template)).into_iter();
        floors.chain(amounts.filter(|(_, it)| Some(it.amount) != it.template)).collect()
    }

    /// The part of the size in force that the template lacks.
    pub(super) fn unwritten(&self) -> Values {
        self.size.only(|key| self.size.get(key) != self.template.get(key))
    }

    /// Whether one of these would rise to no more than the template has.
    pub(super) fn regrows(&self, values: &Values) -> bool {
        let mut values = values.iter().map(|(key, amount)| (key, Some(amount)));
        values.any(|(key, amount)| self.size.get(key) < amount && amount <= self.template.get(key))
    }

    /// Without what belongs to a resize under way.
    pub(super) fn at_rest(&self) -> Option<Self> {
        let size = self.cramped.as_ref().map_or(self.accepted(), |it| &it.fits).clone();
        let at_rest = Self { size, template: self.template.clone(), ..Self::default() };
        Some(at_rest).filter(|it| !it.is_needless())
    }

    pub(super) fn instants(&mut self) -> impl Iterator<Item = &mut Timestamp> {
        let calm_since = self.cramped.iter_mut().flat_map(|it| &mut it.calm_since);
        self.deferred_since.iter_mut().chain(&mut self.in_use_at).chain(calm_since)
    }

    /// The last size that a running pod has taken.
    fn accepted(&self) -> &Values {
        self.earlier.as_ref().filter(|_| self.stage == Stage::Trying).unwrap_or(&self.size)
    }

    fn for_new_pods(&self, template: &Workload) -> Values {
        let Some(Cramped { fits, .. }) = &self.cramped else { return self.accepted().clone() };
        let workload = with(template, &self.size);
        // A limit takes no room, unless it is tied to its request.
        let takes_room = |key: &Key| {
            key.field == Field::Requests
                || workload.effective(&key.counterpart()) == workload.effective(key)
                || workload.ratio(key.resource).is_some()
        };
        let amounts = self.size.iter().filter_map(|(key, &amount)| {
            Some((key.clone(), if takes_room(key) { amount.min(*fits.get(key)?) } else { amount }))
        });
        amounts.collect()
    }

    /// What a pod of the template before `size` must be raised to, if anything.
    fn for_old_templates(&self, size: &Values) -> Option<Values> {
        let accepted = self.accepted();
        let mut floors = accepted.only(|key| accepted.get(key) > self.template.get(key));
        floors.extend(
            self.earlier.clone().filter(|_| self.stage == Stage::RolledOut).into_iter().flatten(),
        );
        floors.retain(|key, _| size.contains_key(key));
        floors.iter_mut().for_each(|(key, floor)| *floor = size[key].min(*floor));
        Some(floors).filter(|floors| !floors.is_empty())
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
