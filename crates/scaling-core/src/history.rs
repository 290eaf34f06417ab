//! What a scaler remembers between decisions.
//!
//! The serialized form is stored in clusters, and every later release must read it.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{
    Behavior, Direction, NotReadyHold, RatePolicy, Write,
    behavior::LONGEST_PERIOD,
    not_ready::{drop_covered, hold_end},
    now::shift,
};

/// The most entries in each list. Beyond that, the two that are closest in time are merged, which at
/// worst lengthens a window by about 2/64: some 9 s of 300 s.
const MAX_ENTRIES: usize = 64;

/// The results and changes that still bear on a scaler's windows and rate policies. Its instants
/// are on the steady clock.
///
/// The serialized form leaves out [`Self::not_ready_holds`], since older releases refuse unknown
/// fields. Store those beside it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct History {
    /// The count last set or accepted.
    pub(crate) replicas: u32,
    /// The latest *result*: the recommendation after tolerance (step 5). Stabilization windows look back
    /// over these.
    pub(crate) result: u32,
    /// The direction in which tolerance is off, until a count that a bound forced is back at the
    /// formula's. If a schedule raised 10 replicas to 11, tolerance must not keep 11 once it ends.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) recovering: Option<Direction>,
    /// Earlier results that hold back a scale-down, each with when it ended: oldest and highest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty", deserialize_with = "bounded")]
    highs: Vec<Entry<u32>>,
    /// Earlier results that hold back a scale-up, each with when it ended: oldest and lowest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty", deserialize_with = "bounded")]
    lows: Vec<Entry<u32>>,
    /// Changes of the count that spent rate budget, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty", deserialize_with = "bounded")]
    changes: Vec<Entry<Change>>,
    /// Holds for the nodes that this process saw turn NotReady. Each decision replaces them.
    #[serde(skip)]
    pub(crate) seen_holds: Vec<NotReadyHold>,
    /// Holds saved by an earlier leader, for nodes that this process may not have seen turn NotReady.
    #[serde(skip)]
    inherited_holds: Vec<NotReadyHold>,
}

/// Something that happened `at` an instant or, once merged, between `since` and `at`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry<T> {
    replicas: T,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    since: Option<Timestamp>,
    at: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Change {
    added: u32,
    removed: u32,
}

/// How far the count may go, and when that next changes.
pub(crate) struct Allowance {
    pub(crate) replicas: u32,
    pub(crate) until: Option<Timestamp>,
}

impl History {
    /// Stands in for a history that existed but cannot be read. It assumes the worst: the windows
    /// start again from `replicas`, and the budget for scaling down has just been spent.
    pub fn lost(replicas: u32, now: Timestamp) -> Self {
        let spent = Entry {
            replicas: Change { added: 0, removed: u32::MAX },
            // Dated over a whole period, so that scale-up policies do not take these pods for a recent
            // scale-down and allow that many more.
            since: now.checked_sub(LONGEST_PERIOD).ok(),
            at: now,
        };
        Self { changes: vec![spent], ..Self::new(replicas) }
    }

    /// The count last set or accepted.
    pub fn replicas(&self) -> u32 {
        self.replicas
    }

    /// Remembers a write that has succeeded. Decide again afterwards.
    pub fn record(&mut self, write: Write, behavior: &Behavior, now: Timestamp) {
        self.clamp_to(now);
        self.replicas = write.current;
        self.change_to(write.to(), behavior, now);
    }

    /// The holds for nodes that have lately stopped being Ready.
    pub fn not_ready_holds(&self) -> Vec<NotReadyHold> {
        let mut holds = [&self.seen_holds[..], &self.inherited_holds].concat();
        drop_covered(&mut holds);
        holds
    }

    /// Replaces the holds with stored ones. These last to their end, even if the nodes recover.
    #[must_use]
    pub fn with_not_ready_holds(self, holds: Vec<NotReadyHold>) -> Self {
        Self { seen_holds: Vec::new(), inherited_holds: holds, ..self }
    }

    /// With every instant moved. Another process has another steady clock, so a history is stored
    /// shifted by the [offset](crate::Now::offset) of the wall clock, and shifted back when loaded.
    #[must_use]
    pub fn shifted(mut self, by: SignedDuration) -> Self {
        let results = self.highs.iter_mut().chain(&mut self.lows).flat_map(Entry::instants);
        let changes = self.changes.iter_mut().flat_map(Entry::instants);
        let holds = self.seen_holds.iter_mut().chain(&mut self.inherited_holds);
        for instant in results.chain(changes).chain(holds.flat_map(|hold| &mut hold.until)) {
            *instant = shift(*instant, by);
        }
        self
    }

    /// Whether it is safe to put off saving `later` while this history is the saved one. It is if a new
    /// leader that starts from this one would never change the count sooner. When unsure, this is false.
    pub fn covers(&self, later: &Self) -> bool {
        let covers_window = |direction: Direction| {
            // A window can only keep the current count: at 10 replicas, an earlier result of 12 holds
            // back a scale-down no more than one of 10.
            let reach = |replicas| direction.further(self.replicas, replicas);
            later.results(direction).all(|(needed, needed_end)| {
                self.results(direction).any(|(replicas, end)| {
                    end >= needed_end && !direction.is_beyond(reach(replicas), reach(needed))
                })
            })
        };
        let ours = self.not_ready_holds();
        let covers_hold = |needed: NotReadyHold| {
            let needed = NotReadyHold { replicas: needed.replicas.min(self.replicas), ..needed };
            ours.iter().any(|hold| hold.covers(needed))
        };
        (self.replicas, &self.changes) == (later.replicas, &later.changes)
            && self.recovering.is_none_or(|direction| later.recovering == Some(direction))
            && [Direction::Up, Direction::Down].into_iter().all(covers_window)
            && later.not_ready_holds().into_iter().all(covers_hold)
    }

    /// A history that stays safe to fail over to until the count changes (see [`Self::covers`]). A
    /// leader that starts from it restarts both stabilization windows and the NotReady hold. Past
    /// changes still count against the rate policies.
    #[must_use]
    pub fn cautious(&self) -> Self {
        Self {
            changes: self.changes.clone(),
            inherited_holds: vec![NotReadyHold { replicas: self.replicas, until: None }],
            ..Self::new(self.replicas)
        }
    }

    pub(crate) fn new(replicas: u32) -> Self {
        Self {
            replicas,
            result: replicas,
            recovering: None,
            highs: Vec::new(),
            lows: Vec::new(),
            changes: Vec::new(),
            seen_holds: Vec::new(),
            inherited_holds: Vec::new(),
        }
    }

    /// Restamps whatever lies in the future, so that a wrong clock cannot hold a count for ever.
    pub(crate) fn clamp_to(&mut self, now: Timestamp) {
        self.highs.iter_mut().chain(&mut self.lows).for_each(|entry| entry.clamp_to(now));
        for entry in &mut self.changes {
            if entry.at > now {
                // Its real age is unknown, so it counts against the rate policies of its own direction,
                // and gives the other direction no extra room.
                entry.since = now.checked_sub(LONGEST_PERIOD).ok();
            }
            entry.clamp_to(now);
        }
        self.inherited_holds.retain_mut(|hold| {
            hold.until = Some(hold.end().min(hold_end(now)));
            hold.end() > now
        });
    }

    /// The highest count, up to `current`, that failed nodes hold, and until when.
    pub(crate) fn not_ready_floor(&self, current: u32) -> Option<(u32, Timestamp)> {
        let holds = self.seen_holds.iter().chain(&self.inherited_holds);
        holds.map(|hold| (hold.replicas.min(current), hold.end())).max()
    }

    /// Takes someone else's change as our own.
    pub(crate) fn accept(&mut self, replicas: u32, behavior: &Behavior, now: Timestamp) {
        self.change_to(replicas, behavior, now);
        self.end_result(replicas, behavior, now);
    }

    pub(crate) fn set_result(&mut self, result: u32, behavior: &Behavior, now: Timestamp) {
        let ended = std::mem::replace(&mut self.result, result);
        if ended != result {
            self.end_result(ended, behavior, now);
        }
    }

    /// Step 6: how far the window lets the count go from `current` towards the result in force.
    pub(crate) fn stabilize(
        &self,
        direction: Direction,
        current: u32,
        window: SignedDuration,
        now: Timestamp,
    ) -> Allowance {
        let live =
            || self.ended(direction).iter().filter(|entry| now.duration_since(entry.at) < window);
        let nearest = live().fold(self.result, |a, entry| direction.nearer(a, entry.replicas));
        let replicas = direction.further(current, nearest);
        let holding = live().filter(|entry| !direction.is_beyond(entry.replicas, replicas));
        let until = holding.map(|entry| entry.at).max().and_then(|at| at.checked_add(window).ok());
        Allowance { replicas, until }
    }

    /// Step 7: how far one policy lets the count go from `current`.
    pub(crate) fn rate_limit(
        &self,
        direction: Direction,
        current: u32,
        policy: &RatePolicy,
        now: Timestamp,
    ) -> Allowance {
        let young = |at| now.duration_since(at) < policy.period;
        let mut start = i128::from(current);
        let mut oldest_spending = None;
        for entry in self.changes.iter().filter(|entry| young(entry.at)) {
            let Change { added, removed } = entry.replicas;
            let (added, removed) = (i128::from(added), i128::from(removed));
            let (spent, earned) = match direction {
                Direction::Up => (-added, removed),
                Direction::Down => (removed, -added),
            };
            // A merged entry spans a period. To be safe, it counts against the policy until its newest
            // part expires, but gives extra room only until its oldest part does.
            start += spent + if young(entry.since()) { earned } else { 0 };
            if spent != 0 {
                oldest_spending = oldest_spending.or(Some(entry.at));
            }
        }
        Allowance {
            replicas: direction.further(current, policy.reach(direction, start)),
            until: oldest_spending.and_then(|at| at.checked_add(policy.period).ok()),
        }
    }

    /// The ended results that hold back a move in `direction`.
    fn ended(&self, direction: Direction) -> &[Entry<u32>] {
        if direction == Direction::Up { &self.lows } else { &self.highs }
    }

    /// Those results and the one in force, each with its end.
    fn results(&self, direction: Direction) -> impl Iterator<Item = (u32, Timestamp)> {
        let ended = self.ended(direction).iter().map(|entry| (entry.replicas, entry.at));
        [(self.result, Timestamp::MAX)].into_iter().chain(ended)
    }

    fn change_to(&mut self, replicas: u32, behavior: &Behavior, now: Timestamp) {
        let before = std::mem::replace(&mut self.replicas, replicas);
        if before != replicas {
            let added = replicas.saturating_sub(before);
            let removed = before.saturating_sub(replicas);
            let merge = |a: Change, b: Change| Change {
                added: a.added.saturating_add(b.added),
                removed: a.removed.saturating_add(b.removed),
            };
            let change = Change { added, removed };
            append(&mut self.changes, Some(change), behavior.longest_period(), now, merge);
        }
    }

    fn end_result(&mut self, ended: u32, behavior: &Behavior, now: Timestamp) {
        for (direction, entries) in
            [(Direction::Down, &mut self.highs), (Direction::Up, &mut self.lows)]
        {
            // Drop results that can never decide again. For scaling down, an old 8 is useless after a
            // newer 10, which is higher and stays in the window longer.
            let holds_more = |a, b| direction.is_beyond(b, a);
            let youngest = direction.nearer(ended, self.result);
            entries.retain(|entry| holds_more(entry.replicas, youngest));
            let ended = holds_more(ended, self.result).then_some(ended);
            let window = behavior.rules(direction).window.0;
            append(entries, ended, window, now, |a, b| direction.nearer(a, b));
        }
    }
}

impl<T> Entry<T> {
    fn since(&self) -> Timestamp {
        self.since.unwrap_or(self.at)
    }

    fn instants(&mut self) -> impl Iterator<Item = &mut Timestamp> {
        self.since.iter_mut().chain([&mut self.at])
    }

    fn clamp_to(&mut self, now: Timestamp) {
        self.at = self.at.min(now);
        self.since = self.since.filter(|&since| since < self.at);
    }
}

/// Entries expire only here, beside a real change, so that the passing of time alone never
/// changes the history and never costs a status write.
fn append<T: Copy>(
    entries: &mut Vec<Entry<T>>,
    replicas: Option<T>,
    lifetime: SignedDuration,
    now: Timestamp,
    merge: impl Fn(T, T) -> T,
) {
    entries.extend(replicas.map(|replicas| Entry { replicas, since: None, at: now }));
    entries.retain(|entry| now.duration_since(entry.at) < lifetime);
    if entries.len() <= MAX_ENTRIES {
        return;
    }
    let pairs = entries.array_windows().enumerate();
    if let Some((index, &[a, b])) = pairs.min_by_key(|(_, [a, b])| b.at.duration_since(a.since())) {
        let (since, at) = (a.since().min(b.since()), a.at.max(b.at));
        let since = (since < at).then_some(since);
        entries[index] = Entry { replicas: merge(a.replicas, b.replicas), since, at };
        entries.remove(index + 1);
    }
}

fn bounded<'de, D, T>(deserializer: D) -> Result<Vec<Entry<T>>, D::Error>
where
    D: serde::Deserializer<'de>,
    T: Deserialize<'de>,
{
    let entries = Vec::<Entry<T>>::deserialize(deserializer)?;
    if entries.len() > MAX_ENTRIES || !entries.is_sorted_by_key(|entry| entry.at) {
        return Err(serde::de::Error::custom("entries are too many or out of order"));
    }
    Ok(entries)
}
