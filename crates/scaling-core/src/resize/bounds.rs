//! Keeps the amounts to sizes that can run. The API server accepts many a template whose pods it then
//! refuses, or that no node has room for.

use super::{
    Field, Key, PerValue, Policy, Resource, Values, Workload,
    amounts::{Amounts, Block, Bound, Source},
};
use crate::{ClusterSize, Quantity};

/// A critical pod of nearly a node's size would preempt its neighbours.
pub(super) const PERCENT_OF_A_NODE: u8 = 80;

/// The values that may change, on their way through the bounds.
struct Solver<'a> {
    policy: &'a Policy,
    size: &'a ClusterSize,
    workload: &'a Workload,
    amounts: PerValue<Amounts<'a>>,
}

/// What a value does if a budget has less room than it needs.
#[derive(Clone, Copy, PartialEq)]
enum Shortfall {
    TakesTheRest,
    Stays,
}

/// Applies every bound to what the formulas and the pin ask for.
pub(super) fn apply<'a>(
    mut wanted: PerValue<Amounts<'a>>,
    policy: &'a Policy,
    size: &'a ClusterSize,
    workload: &'a Workload,
) -> PerValue<Amounts<'a>> {
    let mut blocked = PerValue::default();
    // A blocked value stays as it is, so for the others it is as if it were not managed.
    loop {
        let mut amounts = Solver { policy, size, workload, amounts: wanted.clone() }.solve();
        if amounts.values().all(|amounts| amounts.block.is_none()) {
            amounts.append(&mut blocked);
            return amounts;
        }
        amounts.retain(|_, amounts| amounts.block.is_some());
        wanted.retain(|key, _| !amounts.contains_key(key));
        blocked.append(&mut amounts);
    }
}

impl<'a> Solver<'a> {
    fn solve(mut self) -> PerValue<Amounts<'a>> {
        let workload = self.workload;
        for key in self.keys(|_| true) {
            self.keep_to_the_container(&key);
        }
        self.for_pairs(|resource, request, limit| {
            if let Some((ratio, range)) = workload.ratio(resource) {
                let floors = limit.three().map(|limit| resource.least_request(limit, ratio));
                request.raise(floors, Source::RangeRatio(range));
            }
        });
        self.keep_to_the_pod(Field::Requests);
        self.make_room_for_requests();
        self.keep_to_the_pod(Field::Limits);
        self.for_pairs(|_, request, limit| {
            if let Some(amount) = limit.highest_possible() {
                request.at_most(Bound { amount, source: Source::Limit });
            }
        });
        self.keep_to_a_node();
        self.for_pairs(|resource, request, limit| {
            if let Some((ratio, range)) = workload.ratio(resource) {
                let ceilings = request.three().map(|it| resource.greatest_limit(it, ratio));
                limit.cap(ceilings, Source::RangeRatio(range));
            }
            if request.block.is_some() && !limit.is_pinned {
                limit.block_by(Block::Counterpart);
            } else if limit.block.is_some() && !request.is_pinned {
                request.block_by(Block::Counterpart);
            }
        });
        self.amounts
    }

    /// The bounds that do not depend on what another managed value will be.
    fn keep_to_the_container(&mut self, key: &Key) {
        let (workload, resource) = (self.workload, key.resource);
        let (mut floors, mut ceilings) = (Vec::new(), Vec::new());
        let min = workload.highest(resource, |range| &range.container.min);
        floors.extend(min.map(|(min, range)| (min, Source::RangeMin(range))));
        if let Some((min, range)) = workload.highest(resource, |range| &range.pod.min) {
            let others = workload.beside(key, &Values::default());
            floors.push((min.minus(others), Source::RangeMin(range)));
        }
        let max = workload.lowest(resource, |range| &range.container.max);
        ceilings.extend(max.map(|(max, range)| (max, Source::RangeMax(range))));
        if let Some(&limit) = workload.pod_resources.limits.get(&resource) {
            ceilings.push((limit, Source::PodResources(Field::Limits)));
        }

        let (other, ratio) = (key.counterpart(), workload.ratio(resource));
        match key.field {
            _ if self.amounts.contains_key(&other) => {}
            Field::Requests => {
                let stated = workload.stated(&other).map(|limit| (limit, Source::UnmanagedLimit));
                let default = workload.default_for(&other);
                let limit = stated.or(default.map(|(it, range)| (it, Source::DefaultLimit(range))));
                ceilings.extend(limit);
                floors.extend(limit.zip(ratio).map(|((limit, _), (ratio, range))| {
                    (resource.least_request(limit, ratio), Source::RangeRatio(range))
                }));
            }
            // A request that is absent follows its limit.
            Field::Limits => {
                let request = workload.stated(&other);
                floors.extend(request.map(|request| (request, Source::Request)));
                ceilings.extend(request.zip(ratio).map(|(request, (ratio, range))| {
                    (resource.greatest_limit(request, ratio), Source::RangeRatio(range))
                }));
            }
        }

        self.update(key, |amounts| {
            for (amount, source) in floors {
                amounts.at_least(Bound { amount: resource.round_up(amount), source });
            }
            for (amount, source) in ceilings {
                amounts.at_most(Bound { amount: resource.round_down(amount), source });
            }
        });
    }

    /// The containers' requests, or their limits, must fit the pod's budget together.
    fn keep_to_the_pod(&mut self, field: Field) {
        let (workload, pod) = (self.workload, &self.workload.pod_resources);
        for &resource in Resource::ALL {
            let max = workload.lowest(resource, |range| &range.pod.max);
            let mut budgets = Vec::from_iter(max.map(|(it, range)| (it, Source::RangeMax(range))));
            // Limits may add up to more than the pod's own: sharing it is what it is for.
            if field == Field::Requests {
                let own = [(Field::Requests, &pod.requests), (Field::Limits, &pod.limits)];
                budgets.extend(own.into_iter().filter_map(|(field, amounts)| {
                    Some((*amounts.get(&resource)?, Source::PodResources(field)))
                }));
            }
            let Some((budget, source)) = budgets.into_iter().min_by_key(|budget| budget.0) else {
                continue;
            };
            for (key, room) in self.share(budget, field, resource, Shortfall::TakesTheRest) {
                let amount = resource.round_down(room);
                self.update(&key, |amounts| amounts.at_most(Bound { amount, source }));
            }
        }
    }

    fn make_room_for_requests(&mut self) {
        for key in self.keys(|key| key.field == Field::Requests) {
            let (request, stated) = (self.amounts[&key], self.workload.stated(&key));
            let allowed = request.max.into_iter().chain(request.highest_possible());
            let staying = stated.map(|stated| allowed.fold(stated, Quantity::min));
            self.update(&key.counterpart(), |limit| {
                // A limit must be at least its request, even above `max`. Raise `max` to match, or
                // such a limit would be rewritten each time a node leaves.
                let highest = request.most.max(staying.unwrap_or_default());
                limit.max = limit.max.map(|max| max.max(highest));
                limit.raise(request.three(), Source::Request);
            });
        }
    }

    /// Kubernetes does not refuse a pod that is too large, so this bound lowers nothing by itself.
    fn keep_to_a_node(&mut self) {
        for &resource in Resource::ALL {
            let Some(node) = self.size.largest_node.of(resource.as_str()) else { continue };
            // The scheduler then looks at the pod's own request alone.
            if self.workload.pod_resources.requests.contains_key(&resource) {
                continue;
            }
            let budget = resource.percent_of(node, PERCENT_OF_A_NODE);
            for (key, room) in self.share(budget, Field::Requests, resource, Shortfall::Stays) {
                if !self.may_outgrow_the_nodes(&key) {
                    self.keep_to_room(&key, Bound { amount: room, source: Source::LargestNode });
                }
            }
        }
    }

    fn keep_to_room(&mut self, key: &Key, room: Bound<'a>) {
        let (before, found) = (self.amounts[key], self.workload.effective(key));
        if before.needed > room.amount && found < Some(before.needed) {
            return self.update(key, |amounts| amounts.block_by(Block::NoRoom(room)));
        }
        self.update(key, |amounts| amounts.trim_headroom(room));
        // A limit that equals its request stays equal, so that the pod keeps its QoS class.
        self.update(&key.counterpart(), |limit| {
            if limit.recommended == before.recommended {
                limit.trim_headroom(room);
            }
        });
    }

    /// With a `max`, the size is meant, and a pod that is Pending beside the old ones makes a node
    /// autoscaler add a bigger node.
    fn may_outgrow_the_nodes(&self, key: &Key) -> bool {
        let strategy = self.workload.strategy;
        let has_max = self.policy.formulas.get(key).is_some_and(|formula| formula.max.is_some());
        self.amounts[key].is_pinned
            || has_max && strategy.starts_new_pod_first() && !strategy.is_per_node
    }

    /// The room that `budget` leaves each value. A value keeps what it has. What is free goes to pins
    /// first, then to what is needed, and last to headroom.
    fn share(
        &self,
        budget: Quantity,
        field: Field,
        resource: Resource,
        shortfall: Shortfall,
    ) -> Values {
        let mut sharers: Vec<_> = (self.amounts.iter())
            .filter(|(key, _)| key.resource == resource && self.sets(key, field))
            .map(|(key, amounts)| (key, Key { field, ..key.clone() }, amounts))
            .collect();
        sharers.sort_by_key(|(.., amounts)| !amounts.is_pinned);

        let mut planned = Values::default();
        let room =
            |share: &Key, planned: &Values| budget.minus(self.workload.beside(share, planned));
        for with_headroom in [false, true] {
            for (_, share, amounts) in &sharers {
                let wanted = if with_headroom { amounts.recommended } else { amounts.needed };
                let taken = match room(share, &planned) {
                    room if room < amounts.needed && shortfall == Shortfall::Stays => continue,
                    room => room.min(wanted),
                };
                let held = planned.get(share).copied().or(self.workload.effective(share));
                planned.insert(share.clone(), taken.max(held.unwrap_or_default()));
            }
        }
        sharers.iter().map(|(key, share, _)| ((*key).clone(), room(share, &planned))).collect()
    }

    /// Whether writing `key` sets that field of a pod. A limit also sets a request that is absent.
    fn sets(&self, key: &Key, field: Field) -> bool {
        let request = Key { field: Field::Requests, ..key.clone() };
        let follows =
            !self.amounts.contains_key(&request) && self.workload.stated(&request).is_none();
        key.field == field || follows
    }

    fn keys(&self, is_wanted: impl Fn(&Key) -> bool) -> Vec<Key> {
        self.amounts.keys().filter(|key| is_wanted(key)).cloned().collect()
    }

    fn update(&mut self, key: &Key, change: impl FnOnce(&mut Amounts<'a>)) {
        if let Some(amounts) = self.amounts.get_mut(key) {
            change(amounts);
        }
    }

    /// Visits each request and limit that are both managed.
    fn for_pairs(&mut self, visit: impl Fn(Resource, &mut Amounts<'a>, &mut Amounts<'a>)) {
        for key in self.keys(|key| key.field == Field::Requests) {
            let mut request = self.amounts[&key];
            self.update(&key.counterpart(), |limit| visit(key.resource, &mut request, limit));
            self.amounts.insert(key, request);
        }
    }
}
