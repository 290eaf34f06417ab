//! What one request or limit should be, and the bounds that made it so.

use super::{Factor, Field, Formula, Headroom, Resource};
use crate::{ClusterSize, Direction, Quantity};

/// Anything from `needed` to `most` is left alone, and a resize sets `recommended`. At 100 nodes and
/// 25% headroom, the three are the formula's amounts for 100, 125 and 156.25 nodes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Amounts<'a> {
    pub(super) needed: Quantity,
    pub(super) recommended: Quantity,
    pub(super) most: Quantity,
    /// The formula's `min`, unless it has to give way to a limit.
    min: Quantity,
    /// The formula's `max`, or more where a limit has to make room for its request.
    pub(super) max: Option<Quantity>,
    /// Kubernetes refuses pods below this.
    floor: Option<Bound<'a>>,
    /// Kubernetes refuses pods above this.
    pub(super) ceiling: Option<Bound<'a>>,
    /// The last thing that moved `needed` or `recommended`, and which way.
    pub(super) moved: Option<(Direction, Bound<'a>)>,
    pub(super) is_pinned: bool,
    /// Set if no amount will do, so that the value stays as it is.
    pub(super) block: Option<Block<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Bound<'a> {
    pub(super) amount: Quantity,
    pub(super) source: Source<'a>,
}

/// Where a bound comes from. The text is the name of a LimitRange.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Source<'a> {
    Min,
    Max,
    /// The request that belongs to a limit.
    Request,
    /// The managed limit that belongs to a request.
    Limit,
    UnmanagedLimit,
    DefaultLimit(&'a str),
    RangeMin(&'a str),
    RangeMax(&'a str),
    RangeRatio(&'a str),
    PodResources(Field),
    LargestNode,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Block<'a> {
    /// A lower bound, and an upper one below it.
    Crossed(Bound<'a>, Bound<'a>),
    NoRoom(Bound<'a>),
    /// The value's request or limit is blocked, and the two move together.
    Counterpart,
}

impl<'a> Amounts<'a> {
    /// What a formula gives, with what OOM kills have added to it.
    pub(super) fn of(
        formula: &Formula,
        resource: Resource,
        (size, headroom): (&ClusterSize, Headroom),
        oom: Option<Factor>,
    ) -> Self {
        let mut amounts = Self::at_least_min(formula, resource, size, headroom);
        if let Some(factor) = oom {
            [amounts.needed, amounts.recommended, amounts.most] =
                amounts.three().map(|amount| factor.apply(amount));
        }
        amounts.max = formula.max.map(|max| resource.round_up(max));
        amounts.cap([amounts.max.unwrap_or(amounts.most); 3], Source::Max);
        amounts
    }

    pub(super) fn at_least_min(
        formula: &Formula,
        resource: Resource,
        size: &ClusterSize,
        Headroom(headroom): Headroom,
    ) -> Self {
        let (min, larger) = (resource.round_up(formula.min), 1.0 + headroom);
        let plain = [1.0, larger, larger * larger];
        let plain = plain.map(|factor| resource.round_up(formula.unbounded(size, factor)));
        let mut amounts = Self { min, ..Self::unbounded(plain) };
        amounts.raise([min; 3], Source::Min);
        amounts
    }

    pub(super) fn pinned(amount: Quantity) -> Self {
        Self { is_pinned: true, ..Self::unbounded([amount; 3]) }
    }

    pub(super) fn three(&self) -> [Quantity; 3] {
        [self.needed, self.recommended, self.most]
    }

    pub(super) fn admit(&self, amount: Option<Quantity>) -> bool {
        amount.is_some_and(|amount| (self.needed..=self.most).contains(&amount))
    }

    /// What a value that is too low goes to. An OOM kill has its own `wish`.
    pub(super) fn grown(&self, wish: Option<Quantity>) -> Quantity {
        wish.map_or(self.recommended, |wish| wish.max(self.needed).min(self.recommended))
    }

    /// A value below this is raised at once.
    pub(super) fn lowest_allowed(&self) -> Quantity {
        if self.is_pinned {
            return self.needed;
        }
        self.floor.map_or(self.min, |floor| floor.amount.max(self.min))
    }

    /// A value above this is lowered at once, whatever its `max`.
    pub(super) fn highest_possible(&self) -> Option<Quantity> {
        self.is_pinned.then_some(self.most).or(self.ceiling.map(|ceiling| ceiling.amount))
    }

    /// Applies a bound below which Kubernetes refuses pods.
    pub(super) fn at_least(&mut self, floor: Bound<'a>) {
        if floor.source == Source::Request {
            self.max = self.max.map(|max| max.max(floor.amount));
        }
        let max = self.max.map(|amount| Bound { amount, source: Source::Max });
        if let Some(upper) = self.ceiling.into_iter().chain(max).find(|it| it.amount < floor.amount)
        {
            return self.block_by(Block::Crossed(floor, upper));
        }
        self.floor = self.floor.filter(|known| known.amount >= floor.amount).or(Some(floor));
        self.shift(Direction::Up, [floor.amount; 3], floor.source);
    }

    /// Applies a bound above which Kubernetes refuses pods.
    pub(super) fn at_most(&mut self, ceiling: Bound<'a>) {
        if let Source::Limit | Source::UnmanagedLimit | Source::DefaultLimit(_) = ceiling.source {
            self.min = self.min.min(ceiling.amount);
        }
        let min = Bound { amount: self.min, source: Source::Min };
        if let Some(lower) =
            self.floor.into_iter().chain([min]).find(|it| it.amount > ceiling.amount)
        {
            return self.block_by(Block::Crossed(lower, ceiling));
        }
        // To Kubernetes, a limit of 0 is no limit.
        if ceiling.amount == Quantity::default() && self.needed > ceiling.amount {
            return self.block_by(Block::NoRoom(ceiling));
        }
        self.ceiling = self.ceiling.filter(|it| it.amount <= ceiling.amount).or(Some(ceiling));
        self.cap([ceiling.amount; 3], ceiling.source);
    }

    /// Raises each of the three amounts to its match, as far as `max` and Kubernetes allow.
    pub(super) fn raise(&mut self, floors: [Quantity; 3], source: Source<'a>) {
        let upper = self.max.into_iter().chain(self.highest_possible()).min();
        let floors = floors.map(|floor| upper.map_or(floor, |upper| upper.min(floor)));
        self.shift(Direction::Up, floors, source);
    }

    /// Lowers each of the three amounts to its match.
    pub(super) fn cap(&mut self, ceilings: [Quantity; 3], source: Source<'a>) {
        self.min = self.min.min(ceilings[0]);
        self.shift(Direction::Down, ceilings, source);
    }

    /// Gives up as much of the headroom as is above `room`.
    pub(super) fn trim_headroom(&mut self, room: Bound<'a>) {
        self.cap([self.needed, room.amount.max(self.needed), self.most], room.source);
    }

    pub(super) fn block_by(&mut self, block: Block<'a>) {
        self.block.get_or_insert(block);
    }

    fn unbounded([needed, recommended, most]: [Quantity; 3]) -> Self {
        let (min, max, floor, ceiling, moved, is_pinned, block) = Default::default();
        Self { needed, recommended, most, min, max, floor, ceiling, moved, is_pinned, block }
    }

    fn shift(&mut self, direction: Direction, to: [Quantity; 3], source: Source<'a>) {
        let pick = if direction == Direction::Up { Quantity::max } else { Quantity::min };
        let before = self.three();
        let after = [0, 1, 2].map(|index| pick(before[index], to[index]));
        [self.needed, self.recommended, self.most] = after;
        if after[..2] != before[..2] {
            self.moved = Some((direction, Bound { amount: to[1], source }));
        }
    }
}
