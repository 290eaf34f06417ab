//! The decision written the plain way: exact fractions, a history that forgets nothing, no timers.

use std::cmp::Ordering;

use scaling_core::{Combine, Rate, Select};

use super::scenario::{Cluster, Damping, Formula, Spec, Target, Watch};

/// A common multiple of every `per_replica` that a scenario can hold, so that terms are whole.
const UNIT: u64 = 8400;

/// Steps 2 and 3, at one instant.
#[derive(Clone, Copy)]
pub(super) struct Moment<'a> {
    pub(super) spec: &'a Spec,
    pub(super) cluster: Cluster,
    pub(super) now: i64,
    /// The pods that the placement limit takes to be running.
    running: u32,
}

/// Steps 4 to 8.
#[derive(Default)]
pub(super) struct Oracle {
    remembered: Option<u32>,
    /// What the last decision took for the current count.
    current: u32,
    in_force: Option<u32>,
    /// The second at which each result ended.
    ended: Vec<(i64, u32)>,
    changes: Vec<(i64, i64)>,
    /// How the formula's own count compared with a count that was forced.
    recovery: Option<Ordering>,
}

impl<'a> Moment<'a> {
    pub(super) fn new(spec: &'a Spec, cluster: Cluster, now: i64) -> Self {
        Self { spec, cluster, now, running: 0 }
    }

    /// The same instant, for a target that holds `count`.
    pub(super) fn holding(&self, count: u32) -> Self {
        Self { running: self.cluster.available.unwrap_or(count).min(count), ..*self }
    }

    pub(super) fn recommended(&self) -> u32 {
        self.bounded(self.wanted(), self.multiple())
    }

    pub(super) fn pin(&self) -> Option<u32> {
        let lasts = |&(_, until): &(u32, Option<i64>)| until.is_none_or(|until| self.now < until);
        self.spec.pin.filter(lasts).map(|(count, _)| count)
    }

    pub(super) fn awaits_input(&self) -> bool {
        self.cluster.stale == Some(Watch::Counting) && self.lacks_input() && self.pin().is_none()
    }

    pub(super) fn lacks_input(&self) -> bool {
        self.uses()[3] && !self.cluster.pods_are_counted
    }

    pub(super) fn blocks_cuts(&self) -> bool {
        self.cluster.stale.is_some_and(|watch| watch == Watch::Other || self.pin().is_none())
            || self.lacks_input() && self.pin().is_none()
    }

    /// The range into which step 8 forces a count.
    pub(super) fn hard_range(&self) -> (u32, u32) {
        if self.pin().is_some() {
            return (self.recommended(), self.recommended());
        }
        let (mut floors, mut ceilings) =
            (vec![self.spec.min_replicas], vec![self.spec.max_replicas]);
        if let Formula::Linear { min, max, prevent_single_point_failure, .. } = self.spec.formula {
            floors.push(Some(min.max(1)));
            floors.push((prevent_single_point_failure && self.nodes() > 1).then_some(2));
            ceilings.push(max);
        }
        floors.extend([self.scheduled().0, Some(self.zone_floor()), Some(self.target_range().0)]);
        ceilings.extend([self.scheduled().1, Some(self.target_range().1)]);
        let floor = floors.into_iter().flatten().max().unwrap_or(0);
        let ceiling = ceilings.into_iter().flatten().min().unwrap_or(u32::MAX);
        (floor.min(self.recommended()), ceiling.max(self.recommended()))
    }

    fn nodes(&self) -> u64 {
        self.cluster.amounts[0]
    }

    /// Whether the formula reads each of the cluster's amounts.
    fn uses(&self) -> [bool; 4] {
        match &self.spec.formula {
            Formula::Linear { per_replica, .. } => per_replica.map(|hundredths| hundredths > 0),
            Formula::Ladder([nodes, cores, pods]) => {
                [!nodes.is_empty(), !cores.is_empty(), false, !pods.is_empty()]
            }
        }
    }

    fn zones(&self) -> u32 {
        self.cluster.zones.max(1).try_into().unwrap()
    }

    fn zone_floor(&self) -> u32 {
        self.spec.zones.map_or(0, |(each, _)| each * self.zones())
    }

    fn multiple(&self) -> u32 {
        if self.spec.zones.is_some_and(|(_, even)| even) { self.zones() } else { 1 }
    }

    fn target_range(&self) -> (u32, u32) {
        match self.spec.target {
            Target::Workload => (0, u32::MAX),
            Target::Hpa { max } => (1, max),
            Target::ScaledObject { idle, max } => (idle.map_or(0, |idle| idle + 1), max),
        }
    }

    /// The combined terms, in `UNIT`s.
    fn terms(&self, per_replica: [u32; 4], combine: Combine) -> u64 {
        let terms = (self.cluster.amounts.into_iter().zip(per_replica.map(u64::from)))
            .filter_map(|(amount, hundredths)| (amount * 100 * UNIT).checked_div(hundredths));
        match combine {
            Combine::Max => terms.max().unwrap(),
            Combine::Min => terms.min().unwrap(),
            _ => terms.sum(),
        }
    }

    /// Numerator and denominator of the demand at `size / (percent / 100)`.
    fn demand(&self, percent: u32) -> (u64, u64) {
        let percent = u64::from(percent);
        match self.spec.formula {
            Formula::Linear { per_replica, combine, base_hundredths, .. } => {
                let base = u64::from(base_hundredths) * UNIT / 100;
                (base * percent + self.terms(per_replica, combine) * 100, UNIT * percent)
            }
            Formula::Ladder(ref lists) => {
                let [nodes, cores, _, pods] = self.cluster.amounts;
                let replicas = lists
                    .iter()
                    .zip([nodes, cores, pods])
                    .take(if self.lacks_input() { 2 } else { 3 })
                    .filter_map(|(rungs, real)| {
                        let exact = real * 100;
                        let size =
                            if percent > 100 { exact.div_ceil(percent) } else { exact / percent };
                        let reached = rungs.iter().filter(|rung| rung.0 <= size).max();
                        reached.or(rungs.iter().min()).map(|rung| rung.1)
                    });
                (replicas.max().unwrap_or(0).into(), 1)
            }
        }
    }

    fn wanted(&self) -> u32 {
        let (numerator, denominator) = self.demand(100);
        numerator.div_ceil(denominator).try_into().unwrap()
    }

    /// Step 3, up to `max`.
    fn own(&self, mut count: u32, multiple: u32) -> u32 {
        let for_zones = |count: u32| count.max(self.zone_floor()).div_ceil(multiple) * multiple;
        if let Formula::Linear {
            per_replica,
            combine,
            min,
            max,
            prevent_single_point_failure,
            scale_to_zero,
            ..
        } = self.spec.formula
        {
            count = count.max(min).max(1);
            if prevent_single_point_failure && self.nodes() > 1 {
                count = count.max(2);
            }
            count = for_zones(count);
            if scale_to_zero && !self.lacks_input() && self.terms(per_replica, combine) == 0 {
                count = 0;
            }
            return count.min(max.unwrap_or(u32::MAX));
        }
        for_zones(count)
    }

    fn bounded(&self, count: u32, multiple: u32) -> u32 {
        let (schedule_min, schedule_max) = self.scheduled();
        let count = (self.own(count, multiple))
            .min(schedule_max.unwrap_or(u32::MAX))
            .max(schedule_min.unwrap_or(0))
            .min(self.placement_limit())
            .max(self.spec.min_replicas.unwrap_or(0))
            .min(self.spec.max_replicas.unwrap_or(u32::MAX));
        let (least, most) = self.target_range();
        self.pin().unwrap_or(count).clamp(least, most)
    }

    /// The highest minimum and the lowest maximum of the active schedules.
    fn scheduled(&self) -> (Option<u32>, Option<u32>) {
        let active = self.spec.schedules.iter().filter(|period| {
            let start = period.start.unwrap_or(self.now - self.now % 120);
            (start..start + period.seconds).contains(&self.now)
        });
        (active.clone().filter_map(|p| p.min).max(), active.filter_map(|p| p.max).min())
    }

    fn placement_limit(&self) -> u32 {
        let Some(placeable @ 1..) = self.cluster.placeable else { return u32::MAX };
        let limit = |nodes: u64| {
            let usable = u32::try_from(nodes).unwrap().saturating_sub(self.spec.spare_nodes);
            (usable * self.spec.replicas_per_node).max(1)
        };
        limit(placeable.saturating_sub(self.cluster.closed)).max(limit(placeable).min(self.running))
    }

    fn is_unexpectedly_empty(&self) -> bool {
        let expected = match &self.spec.formula {
            Formula::Linear { scale_to_zero, .. } => *scale_to_zero,
            Formula::Ladder(lists) => lists[..2].iter().flatten().any(|rung| rung.0 == 0),
        };
        let mut used = (0..4).filter(|&index| self.uses()[index]);
        let is_missing = |index| matches!(index, 1 | 2) && self.cluster.amounts[index] == 0;
        let lacks_resource = match self.spec.formula {
            Formula::Linear { combine: Combine::Min, .. } => used.any(is_missing),
            _ => used.all(is_missing),
        };
        let lacks_nodes = self.nodes() == 0 && self.uses()[..3].contains(&true);
        (lacks_nodes || lacks_resource) && !expected && !self.spec.allow_empty
    }
}

impl Oracle {
    /// The count to set when the target holds `found`.
    pub(super) fn decide(&mut self, moment: &Moment<'_>, found: u32) -> u32 {
        let (current, moment) = self.find_current(moment, found);
        let (Moment { spec, now, .. }, is_pinned) = (moment, moment.pin().is_some());
        self.current = current;
        self.in_force.get_or_insert(found);

        let is_empty =
            moment.is_unexpectedly_empty() || moment.cluster.stale == Some(Watch::Unserved);
        if moment.awaits_input() {
            if is_empty {
                self.set_result(current, now);
            }
            return current;
        }
        let mut result = self.tolerate(&moment);
        if is_empty && !is_pinned {
            result = result.max(current);
        }
        if moment.blocks_cuts() && !is_pinned {
            result = result.max(self.in_force.unwrap_or(current).min(current));
        }
        self.set_result(result, now);
        if is_pinned {
            return if moment.blocks_cuts() { result.max(found) } else { result };
        }

        let within = |window| {
            let live = self.ended.iter().filter(move |&&(ended, _)| now - ended < window);
            live.map(|&(_, result)| result)
        };
        let lowest = within(spec.up.window).fold(result, u32::min);
        let highest = within(spec.down.window).fold(result, u32::max);
        let (least, most) = rate_range(spec, &self.changes, current, now);
        let (floor, ceiling) = moment.hard_range();
        let desired = current.clamp(lowest, highest).clamp(least, most).clamp(floor, ceiling);
        if moment.blocks_cuts() { desired.max(current) } else { desired }
    }

    /// A write has followed the last decision.
    pub(super) fn wrote(&mut self, replicas: u32, now: i64) {
        self.changes.push((now, i64::from(replicas) - i64::from(self.current)));
        self.remembered = Some(replicas);
    }

    fn set_result(&mut self, result: u32, now: i64) {
        if let Some(old) = self.in_force.replace(result).filter(|&old| old != result) {
            self.ended.push((now, old));
        }
    }

    fn find_current<'a>(&mut self, moment: &Moment<'a>, found: u32) -> (u32, Moment<'a>) {
        if let Some(remembered) = self.remembered {
            let uncut = Moment { running: remembered, ..*moment };
            let room = if uncut.pin().is_some() { u32::MAX } else { uncut.placement_limit() };
            let is_empty = uncut.is_unexpectedly_empty() || uncut.lacks_input();
            let needed = if is_empty { uncut.bounded(remembered, 1) } else { uncut.recommended() };
            let most = if uncut.lacks_input() && uncut.pin().is_none() { needed } else { u32::MAX };
            let restored = remembered.min(room).min(most);
            if found == remembered {
                return (found, moment.holding(found));
            } else if found < restored && found < needed {
                return (restored, uncut);
            }
            self.changes.push((moment.now, i64::from(found) - i64::from(remembered)));
        }
        self.ended.push((moment.now, found));
        (*self.remembered.insert(found), moment.holding(found))
    }

    fn tolerate(&mut self, moment: &Moment<'_>) -> u32 {
        let (current, wanted) = (self.current, moment.wanted());
        let own = moment.own(wanted, moment.multiple());
        if current == 0 {
            self.recovery = Some(Ordering::Greater);
        }
        self.recovery = self.recovery.filter(|&side| own.cmp(&current) == side);

        let side = wanted.cmp(&current);
        let t = if side.is_gt() { &moment.spec.up } else { &moment.spec.down }.tolerance_percent;
        let clear = [100 + t, 100 - t].map(|percent| moment.demand(percent)).iter().all(
            |&(numerator, denominator)| numerator.cmp(&(u64::from(current) * denominator)) == side,
        );
        // Only `even` can round a demand that is below the count to above it.
        let is_rounded_up = side.is_lt() && own > current;
        let follows = side.is_eq() || clear || is_rounded_up || self.recovery == Some(side);
        let result = if follows { moment.recommended() } else { moment.bounded(current, 1) };
        if result == moment.recommended() && result != own {
            self.recovery = Some(own.cmp(&result));
        }
        result
    }
}

/// Step 7: the least and the most that the policies allow, after these changes.
pub(super) fn rate_range(
    spec: &Spec,
    changes: &[(i64, i64)],
    current: u32,
    now: i64,
) -> (u32, u32) {
    let current = i64::from(current);
    let room = |damping: &Damping, sign: i64| {
        let rooms = damping.policies.iter().map(|&(rate, value, period)| {
            let young = changes.iter().filter(|&&(at, _)| now - at < period);
            let start = current - young.map(|&(_, change)| change).sum::<i64>();
            let hundredths = start.max(0) * (100 + sign * i64::from(value));
            let limit = match rate {
                Rate::Pods => start + sign * i64::from(value),
                _ if sign > 0 => (hundredths + 99).div_euclid(100).max(1),
                _ => hundredths.div_euclid(100),
            };
            (sign * (limit - current)).max(0)
        });
        let room = match damping.select {
            Select::Max => rooms.max(),
            Select::Min => rooms.min(),
            _ => Some(0),
        };
        room.unwrap_or(i32::MAX.into())
    };
    [current - room(&spec.down, -1), current + room(&spec.up, 1)]
        .map(|count| u32::try_from(count.max(0)).unwrap())
        .into()
}
