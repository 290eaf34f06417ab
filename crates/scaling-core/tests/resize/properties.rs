//! What holds for every spec and every course of events.

use proptest::{
    collection::{btree_map, vec},
    option,
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed},
};
use scaling_core::{
    Quantity,
    resize::{Delay, Field, Formula, Headroom, Key, Values, Workload},
};

use crate::resizer::{DAY, Resizer, key, per_node, quantity};

const NAMES: &[&str] = &["memory", "memory limit", "cpu", "cpu limit", "sidecar memory"];

#[derive(Clone, Debug)]
enum Event {
    Nodes(u64),
    Edit(Key, Option<Quantity>),
    Stale(bool),
    RollingOut(bool),
    Restart,
}

#[derive(Clone, Debug)]
struct Scenario {
    resizer: Resizer,
    grow_after: u32,
    shrink_after: u32,
    /// Each event, and the seconds that pass after it.
    events: Vec<(Event, i64)>,
}

/// One second of a scenario, once the resizer has made its writes.
#[derive(Clone)]
struct Moment {
    before: Values,
    after: Values,
    needed: Values,
    recommended: Values,
    most: Values,
    doubtful: bool,
    contested: bool,
}

pub(crate) fn amount() -> impl Strategy<Value = Quantity> {
    (1..400u32).prop_map(|units| quantity(&units.to_string()))
}

fn any_key() -> impl Strategy<Value = Key> {
    select(NAMES).prop_map(key)
}

pub(crate) fn formula(with_max: bool) -> impl Strategy<Value = Formula> {
    (0..50u32, 1..5u32, option::of(amount()), option::of(amount())).prop_map(
        move |(base, step, min, max)| {
            let min = min.unwrap_or_default();
            let max = max.filter(|_| with_max).map(|max| max.max(min));
            per_node(&base.to_string(), &step.to_string()).between(min, max).unwrap()
        },
    )
}

fn event() -> impl Strategy<Value = Event> {
    prop_oneof![
        6 => prop_oneof![1 => Just(0), 9 => 1..100u64].prop_map(Event::Nodes),
        2 => (any_key(), option::of(amount())).prop_map(|(key, to)| Event::Edit(key, to)),
        1 => prop::bool::weighted(0.3).prop_map(Event::Stale),
        1 => any::<bool>().prop_map(Event::RollingOut),
        2 => Just(Event::Restart),
    ]
}

fn scenario(with_max: bool) -> impl Strategy<Value = Scenario> {
    let formulas = btree_map(any_key(), formula(with_max), 1..4);
    let template = vec((any_key(), amount()), 0..5);
    let settings = (select(&[0.0, 0.1, 0.25, 1.0][..]), 0..12u32, 0..40u32);
    let events = vec((event(), prop_oneof![30 => 1..25i64, 1 => 600..640i64]), 1..25);
    (formulas, template, settings, events).prop_map(
        |(formulas, template, (headroom, grow_after, shrink_after), events)| {
            let mut resizer = Resizer::new(&[], &[]);
            resizer.policy.formulas = formulas.into_iter().collect();
            resizer.policy.headroom = Headroom::new(headroom).unwrap();
            resizer.policy.grow_after = Delay::from_secs(grow_after);
            resizer.policy.shrink_after = Delay::from_secs(shrink_after);
            for (key, amount) in template {
                apply(&mut resizer, &Event::Edit(key, Some(amount)));
            }
            Scenario { resizer, grow_after, shrink_after, events }
        },
    )
}

fn is_valid(template: &Values) -> bool {
    template.iter().all(|(key, amount)| {
        let limit = template.get(&Key { field: Field::Limits, ..key.clone() });
        limit.is_none_or(|limit| amount <= limit)
    })
}

fn apply(resizer: &mut Resizer, event: &Event) {
    match event {
        Event::Nodes(nodes) => _ = resizer.nodes(*nodes),
        Event::Stale(stale) => resizer.stale = *stale,
        Event::RollingOut(rolling_out) => resizer.rolling_out = *rolling_out,
        Event::Restart => _ = resizer.restart(),
        Event::Edit(key, amount) => {
            let mut edited = resizer.workload.values.clone();
            edited.remove(key);
            edited.extend(amount.map(|amount| (key.clone(), amount)));
            // The API server refuses any other edit.
            if is_valid(&edited) {
                resizer.workload.values = edited;
            }
        }
    }
}

impl Scenario {
    /// Decides every second.
    fn play(&self) -> (Resizer, Vec<Moment>) {
        let (mut resizer, mut moments) = (self.resizer.clone(), Vec::new());
        for (event, seconds) in &self.events {
            apply(&mut resizer, event);
            let mut steady: Option<Moment> = None;
            for _ in 0..*seconds {
                let (before, writes) = (resizer.workload.clone(), resizer.writes.len());
                resizer.settle();
                // Between events, only a write or the end of a contest changes what there is to see.
                let has_written = resizer.writes.len() > writes;
                let same = steady.take().filter(|last| !has_written && !last.contested);
                let moment = same.unwrap_or_else(|| Moment::of(&resizer, &before));
                steady = (!has_written).then(|| moment.clone());
                moments.push(moment);
                resizer.clock += 1;
            }
        }
        (resizer, moments)
    }
}

impl Moment {
    fn of(resizer: &Resizer, before: &Workload) -> Self {
        let decision = resizer.decide();
        let amounts = decision.recommendation();
        Self {
            before: resizer.effective(before),
            after: resizer.effective(&resizer.workload),
            needed: amounts.needed(),
            recommended: amounts.recommended(),
            most: amounts.most(),
            doubtful: resizer.stale || amounts.no_nodes(),
            contested: decision.is_contested(),
        }
    }

    fn is_short(&self, key: &Key) -> bool {
        let found = self.after.get(key);
        let withheld = found.is_none() && key.field == Field::Limits && self.doubtful;
        found < self.needed.get(key) && !withheld && !self.contested
    }

    fn has_surplus(&self) -> bool {
        self.most.iter().any(|(key, most)| self.before.get(key) > Some(most))
    }
}

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` override these, for a longer search.
pub(crate) fn seeded() -> Config {
    let fixed = Config { cases: 32, rng_seed: RngSeed::Fixed(1), ..Config::default() };
    Config { failure_persistence: None, ..fixed }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_value_is_short_for_longer_than_grow_after(scenario in scenario(true)) {
        let (resizer, moments) = scenario.play();
        for span in moments.windows(scenario.grow_after as usize + 1) {
            for key in resizer.policy.formulas.keys() {
                prop_assert!(!span.iter().all(|moment| moment.is_short(key)), "{key:?}");
            }
        }
    }

    /// Without a max, which cuts at once.
    #[test]
    fn no_shrink_is_early_or_too_deep(scenario in scenario(false)) {
        let (_, moments) = scenario.play();
        for (second, moment) in moments.iter().enumerate() {
            let managed = moment.after.iter().filter(|(key, _)| moment.needed.contains_key(key));
            for (key, to) in managed.filter(|(key, to)| moment.before.get(key) > Some(to)) {
                prop_assert!(!moment.doubtful);
                let start = second.checked_sub(scenario.shrink_after as usize);
                let wait = &moments[start.expect("the wait began before the start")..=second];
                prop_assert!(wait.iter().all(Moment::has_surplus));
                prop_assert!(wait.iter().all(|then| then.recommended[key] <= *to));
                for [earlier, then] in wait.array_windows() {
                    let raised = |key| then.before.get(key) > earlier.after.get(key);
                    prop_assert!(!then.needed.keys().any(raised), "another writer raised a value");
                }
            }
        }
    }

    #[test]
    fn writes_keep_requests_within_limits_and_touch_only_managed_values(scenario in scenario(true)) {
        let (resizer, moments) = scenario.play();
        prop_assert!(moments.iter().all(|moment| is_valid(&moment.after)));
        let mut written = resizer.writes.iter().flat_map(|(_, values)| values.keys());
        prop_assert!(written.all(|key| resizer.policy.formulas.contains_key(key)));
    }

    #[test]
    fn a_steady_cluster_comes_to_rest_within_the_band(scenario in scenario(true)) {
        let (mut resizer, _) = scenario.play();
        resizer.stale = false;
        resizer.nodes(resizer.size.nodes.max(1)).wait(DAY);
        let (writes, history) = (resizer.writes.len(), resizer.history.clone());
        prop_assert_eq!(resizer.settle(), None);
        resizer.wait(30 * DAY).settle();
        prop_assert_eq!((resizer.writes.len(), &resizer.history), (writes, &history));
        let decision = resizer.decide();
        let (needed, most) = (decision.recommendation().needed(), decision.recommendation().most());
        for key in needed.keys() {
            prop_assert!((needed[key]..=most[key]).contains(&resizer.effective(&resizer.workload)[key]), "{key:?}");
        }
    }

    #[test]
    fn waking_only_when_asked_equals_waking_every_second(scenario in scenario(true)) {
        let (eager, _) = scenario.play();
        let mut lazy = scenario.resizer;
        for (event, seconds) in &scenario.events {
            apply(&mut lazy, event);
            lazy.wait(seconds - 1).clock += 1;
        }
        prop_assert_eq!(lazy.writes, eager.writes);
        prop_assert_eq!(lazy.history, eager.history);
    }

    #[test]
    fn the_next_change_comes_when_it_was_foretold(scenario in scenario(true)) {
        let (mut resizer, _) = scenario.play();
        resizer.settle();
        let (foretold, writes) = (resizer.decide().next_change(), resizer.writes.len());
        let next = resizer.wait(DAY).writes.get(writes).map(|&(at, _)| crate::resizer::instant(at));
        prop_assert_eq!(next, foretold);
    }
}
