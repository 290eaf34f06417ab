//! Step 3: the bounds on a count, in the order in which they win.

use jiff::Timestamp;

use crate::{
    ClusterSize, Formula, LimitReason, MAX_REPLICAS, Observation, Pin, Policy,
    observation::RangeOwner, schedule::Phase,
};

/// The setting that a bound comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Source<'a> {
    Min,
    PreventSinglePointFailure,
    ZoneMin,
    ZoneMultiple,
    ScaleToZero,
    Max,
    ScheduleMax(&'a str),
    ScheduleMin(&'a str),
    Placement,
    MinReplicas,
    MaxReplicas,
    Pin,
    TargetMin(RangeOwner),
    TargetMax(RangeOwner),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bound<'a> {
    pub(crate) source: Source<'a>,
    pub(crate) replicas: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Effect {
    Floor,
    Ceiling,
    /// Lowers the recommendation, but the count only as fast as damping allows.
    SoftCeiling,
    /// Rounds the recommendation up, and never a count that damping holds.
    Multiple,
    Exact,
}

/// The bounds that depend on the clock, and not on the cluster.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Timed<'a> {
    schedule_max: Option<Bound<'a>>,
    schedule_min: Option<Bound<'a>>,
    pub(crate) pin: Option<Pin>,
    /// When one of them next starts or ends.
    pub(crate) next_edge: Option<Timestamp>,
}

/// The bounds in force at one instant.
#[derive(Clone, Debug)]
pub(crate) struct Bounds<'a> {
    /// The bounds from `linear` and `zones`, which count as part of the formula.
    own: [Option<Bound<'a>>; 6],
    /// The bounds that override the formula, such as schedules, `minReplicas` and the pin.
    imposed: [Option<Bound<'a>>; 8],
    pub(crate) placement_limit: Option<u32>,
}

impl<'a> Timed<'a> {
    pub(crate) fn new(policy: &'a Policy, now: Timestamp) -> Self {
        Self::in_phases(policy, policy.schedules.iter().map(|schedule| schedule.phase(now)), now)
    }

    /// `phases` are those of the policy's schedules at `now`.
    pub(crate) fn in_phases(
        policy: &'a Policy,
        phases: impl Iterator<Item = Phase>,
        now: Timestamp,
    ) -> Self {
        let pin = policy.pin.filter(|_| policy.is_pinned(now));
        let mut timed = Self { pin, next_edge: pin.and_then(|pin| pin.until), ..Self::default() };
        for (schedule, phase) in policy.schedules.iter().zip(phases) {
            timed.next_edge = earliest(timed.next_edge, phase.until);
            if phase.active {
                let name = schedule.name.as_str();
                tighten(&mut timed.schedule_max, Source::ScheduleMax(name), schedule.max_replicas);
                tighten(&mut timed.schedule_min, Source::ScheduleMin(name), schedule.min_replicas);
            }
        }
        timed
    }

    pub(crate) fn without_pin(self) -> Self {
        Self { pin: None, ..self }
    }
}

impl<'a> Bounds<'a> {
    pub(crate) fn new(policy: &Policy, timed: &Timed<'a>, observation: &Observation<'_>) -> Self {
        let placement_limit = placement_limit(policy, observation);
        let range = observation.range;
        let imposed = [
            timed.schedule_max,
            timed.schedule_min,
            placement_limit.map(|limit| Source::Placement.at(limit)),
            policy.min_replicas.map(|min| Source::MinReplicas.at(min)),
            policy.max_replicas.map(|max| Source::MaxReplicas.at(max)),
            timed.pin.map(|pin| Source::Pin.at(pin.replicas)),
            range.map(|range| Source::TargetMin(range.owner).at(range.least())),
            range.map(|range| Source::TargetMax(range.owner).at(range.most())),
        ];
        Self { own: own_bounds(policy, observation.size), imposed, placement_limit }
    }

    pub(crate) fn apply(&self, replicas: u32) -> u32 {
        self.all().fold(replicas, |replicas, bound| bound.apply(replicas))
    }

    /// Like [`Self::apply`], but for a count that is staying as it is, so `zones.even` does not round it
    /// up.
    pub(crate) fn apply_to_kept(&self, replicas: u32) -> u32 {
        let bounds = self.all().filter(|bound| bound.source.effect() != Effect::Multiple);
        bounds.fold(replicas, |replicas, bound| bound.apply(replicas))
    }

    /// Like [`Self::apply`], but with only the bounds from `linear` and `zones`.
    pub(crate) fn apply_own(&self, replicas: u32) -> u32 {
        self.own.iter().flatten().fold(replicas, |replicas, bound| bound.apply(replicas))
    }

    /// The bounds that change `replicas` on the way, in order. A pin is always among them.
    pub(crate) fn acting_on(&self, mut replicas: u32) -> impl Iterator<Item = Bound<'a>> {
        self.all().filter(move |bound| {
            let before = replicas;
            replicas = bound.apply(before);
            replicas != before || bound.source == Source::Pin
        })
    }

    /// Step 8: the floor or ceiling that `replicas` must move to at once, if any.
    pub(crate) fn breached_by(&self, replicas: u32, recommended: u32) -> Option<Bound<'a>> {
        let of = |effect| self.all().filter(move |bound| bound.source.effect() == effect);
        let floor = of(Effect::Floor).max_by_key(|bound| bound.replicas);
        let ceiling = of(Effect::Ceiling).min_by_key(|bound| bound.replicas);
        let floor = floor.map(|bound| bound.source.at(bound.replicas.min(recommended)));
        let ceiling = ceiling.map(|bound| bound.source.at(bound.replicas.max(recommended)));
        floor.into_iter().chain(ceiling).find(|bound| bound.apply(replicas) != replicas)
    }

    fn all(&self) -> impl Iterator<Item = Bound<'a>> {
        self.own.iter().chain(&self.imposed).flatten().copied()
    }
}

impl Bound<'_> {
    pub(crate) fn raises(self) -> bool {
        matches!(self.source.effect(), Effect::Floor | Effect::Multiple)
    }

    pub(crate) fn apply(self, replicas: u32) -> u32 {
        match self.source.effect() {
            Effect::Floor => replicas.max(self.replicas),
            Effect::Ceiling | Effect::SoftCeiling => replicas.min(self.replicas),
            Effect::Multiple => capped(u64::from(replicas).next_multiple_of(self.replicas.into())),
            Effect::Exact => self.replicas,
        }
    }
}

impl<'a> Source<'a> {
    /// `None` for `scaleToZero`, whose zero is what the formula asks for.
    pub(crate) fn reason(self) -> Option<LimitReason> {
        match self {
            Self::ScaleToZero => None,
            Self::ScheduleMax(_) | Self::ScheduleMin(_) => Some(LimitReason::Schedule),
            Self::Placement => Some(LimitReason::PlacementLimit),
            Self::Pin => Some(LimitReason::Pinned),
            Self::Max | Self::MaxReplicas | Self::TargetMax(_) => Some(LimitReason::Maximum),
            Self::Min
            | Self::PreventSinglePointFailure
            | Self::ZoneMin
            | Self::ZoneMultiple
            | Self::MinReplicas
            | Self::TargetMin(_) => Some(LimitReason::Minimum),
        }
    }

    fn effect(self) -> Effect {
        match self {
            Self::ZoneMultiple => Effect::Multiple,
            Self::Pin => Effect::Exact,
            Self::ScaleToZero | Self::Placement => Effect::SoftCeiling,
            Self::Max | Self::ScheduleMax(_) | Self::MaxReplicas | Self::TargetMax(_) => {
                Effect::Ceiling
            }
            Self::Min
            | Self::PreventSinglePointFailure
            | Self::ZoneMin
            | Self::ScheduleMin(_)
            | Self::MinReplicas
            | Self::TargetMin(_) => Effect::Floor,
        }
    }

    fn at(self, replicas: u32) -> Bound<'a> {
        Bound { source: self, replicas }
    }
}

fn own_bounds<'a>(policy: &Policy, size: &ClusterSize) -> [Option<Bound<'a>>; 6] {
    let zones = size.zones_or_one();
    let zone_min =
        (policy.zones.map(|rule| zones.saturating_mul(rule.min_replicas_per_zone.into())))
            .map(|min| Source::ZoneMin.at(capped(min)));
    let zone_multiple =
        policy.zones.filter(|rule| rule.even).map(|_| Source::ZoneMultiple.at(capped(zones)));
    let is_counted = policy.formula.uncounted_input(size).is_none();
    match &policy.formula {
        Formula::Linear(linear) => [
            Some(Source::Min.at(linear.min.max(1))),
            (linear.prevent_single_point_failure && size.nodes > 1)
                .then_some(Source::PreventSinglePointFailure.at(2)),
            zone_min,
            zone_multiple,
            (linear.scale_to_zero && is_counted && linear.combined(size) == 0.0)
                .then_some(Source::ScaleToZero.at(0)),
            linear.max.map(|max| Source::Max.at(max)),
        ],
        Formula::Ladder(_) => [None, None, zone_min, zone_multiple, None, None],
    }
}

/// The most replicas that the nodes have room for. Only open nodes give room
/// for new pods, but pods that already run are kept. With one pod per node, 6 placeable nodes of which 3
/// are open, and 5 pods running, the limit is 5.
fn placement_limit(policy: &Policy, observation: &Observation<'_>) -> Option<u32> {
    let limit = |nodes: u64| {
        let usable = nodes.saturating_sub(policy.spare_nodes.into());
        capped(usable.saturating_mul(policy.replicas_per_node.into())).max(1)
    };
    let placeable = observation.size.placeable.filter(|&placeable| placeable > 0)?;
    let open = observation.size.open.unwrap_or(placeable);
    Some(limit(open).max(observation.running_pods()).min(limit(placeable)))
}

fn capped(replicas: u64) -> u32 {
    replicas.min(MAX_REPLICAS.into()) as u32
}

fn tighten<'a>(tightest: &mut Option<Bound<'a>>, source: Source<'a>, replicas: Option<u32>) {
    if let Some(bound) = replicas.map(|replicas| source.at(replicas))
        && tightest.is_none_or(|known| bound.apply(known.replicas) != known.replicas)
    {
        *tightest = Some(bound);
    }
}

pub(crate) fn earliest(a: Option<Timestamp>, b: Option<Timestamp>) -> Option<Timestamp> {
    a.into_iter().chain(b).min()
}
