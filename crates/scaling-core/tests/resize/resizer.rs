//! A resizer, its target and a clock.

use jiff::{SignedDuration, Timestamp};
use scaling_core::{
    ClusterSize, Dimension, Now, Quantity, Term,
    resize::{
        Count, Decision, Field, Formula, History, Key, Observation, PerResource, Pin, Pods, Policy,
        Resource, Values, Workload,
    },
};

pub(crate) const HOUR: i64 = 3600;
pub(crate) const DAY: i64 = 24 * HOUR;

#[derive(Clone, Debug)]
pub(crate) struct Resizer {
    pub(crate) policy: Policy,
    pub(crate) size: ClusterSize,
    pub(crate) count: Count,
    pub(crate) workload: Workload,
    pub(crate) stale: bool,
    pub(crate) rolling_out: bool,
    pub(crate) pods: Option<Pods<'static>>,
    /// What becomes of the template's values after each of our writes.
    pub(crate) admission: fn(&mut Values),
    pub(crate) history: Option<History>,
    /// Seconds since the start.
    pub(crate) clock: i64,
    /// Seconds by which the wall clock is ahead.
    pub(crate) wall_offset: i64,
    /// When each write was made, and its values.
    pub(crate) writes: Vec<(i64, Values)>,
}

/// From `memory`, `cpu limit` or `sidecar cpu`.
pub(crate) fn key(name: &str) -> Key {
    let field = if name.ends_with("limit") { Field::Limits } else { Field::Requests };
    let resource = Resource::ALL.iter().find(|resource| name.contains(resource.as_str())).unwrap();
    Key::new(if name.starts_with("sidecar") { "sidecar" } else { "server" }, field, *resource)
}

pub(crate) fn quantity(text: &str) -> Quantity {
    text.parse().unwrap()
}

pub(crate) fn values(amounts: &[(&str, &str)]) -> Values {
    amounts.iter().map(|(name, amount)| (key(name), quantity(amount))).collect()
}

pub(crate) fn of_memory(amount: &str) -> PerResource {
    [(Resource::Memory, quantity(amount))].into()
}

pub(crate) fn constant(amount: &str) -> Formula {
    Formula::new(quantity(amount), Quantity::default(), Vec::new()).unwrap()
}

pub(crate) fn per_node(base: &str, step: &str) -> Formula {
    let terms = vec![Term::new(Dimension::Nodes, 1.0).unwrap()];
    Formula::new(quantity(base), quantity(step), terms).unwrap()
}

pub(crate) fn between(formula: Formula, min: &str, max: &str) -> Formula {
    formula.between(quantity(min), Some(quantity(max))).unwrap()
}

pub(crate) fn memory() -> Formula {
    per_node("35Mi", "4Mi")
}

pub(crate) fn instant(seconds: i64) -> Timestamp {
    "2027-01-04T12:00:00Z".parse::<Timestamp>().unwrap() + SignedDuration::from_secs(seconds)
}

impl Resizer {
    /// On 100 nodes, before its first decision.
    pub(crate) fn new(formulas: &[(&str, Formula)], template: &[(&str, &str)]) -> Self {
        Self {
            policy: Policy::new(formulas.iter().map(|(name, f)| (key(name), f.clone())).collect()),
            size: ClusterSize::new(100, 400),
            count: Count::Current,
            workload: values(template).into(),
            stale: false,
            rolling_out: false,
            pods: None,
            admission: |_| {},
            history: None,
            clock: 0,
            wall_offset: 0,
            writes: Vec::new(),
        }
    }

    /// 35Mi and 4Mi for each node, at rest on 100 nodes with its recommended 535Mi.
    pub(crate) fn at_rest() -> Self {
        let mut resizer = Self::new(&[("memory", memory())], &[("memory", "535Mi")]);
        resizer.settle();
        resizer
    }

    pub(crate) fn decide(&self) -> Decision<'_> {
        let Self { count, stale: is_stale, rolling_out, pods, .. } = *self;
        let at_rest = Observation::new(&self.size, &self.workload);
        let observation = Observation { count, is_stale, rolling_out, pods, ..at_rest };
        let now = Now { steady: instant(self.clock), wall: instant(self.clock + self.wall_offset) };
        self.policy.decide(observation, self.history.clone(), now)
    }

    /// Decides and writes until nothing is left to write. Returns when to wake.
    pub(crate) fn settle(&mut self) -> Option<i64> {
        for _ in 0..3 {
            let decision = self.decide();
            let (write, wake_at) = (decision.write().cloned(), decision.wake_at());
            let history = decision.into_history();
            let history = self.history.insert(history);
            let Some(write) = write else {
                return wake_at.map(|at| at.duration_since(instant(0)).as_secs());
            };
            write.apply_to(&mut self.workload.values);
            (self.admission)(&mut self.workload.values);
            history.record(&write, &self.workload, instant(self.clock));
            self.writes.push((self.clock, write.values().clone()));
        }
        panic!("the writes do not end: {self:#?}");
    }

    /// Lets time pass, waking only when a decision asks for it.
    pub(crate) fn wait(&mut self, seconds: i64) -> &mut Self {
        let end = self.clock + seconds;
        while let Some(wake_at) = self.settle().filter(|&at| at <= end) {
            assert!(wake_at > self.clock, "it asks to wake in the past: {self:#?}");
            self.clock = wake_at;
        }
        self.clock = end;
        self
    }

    pub(crate) fn nodes(&mut self, nodes: u64) -> &mut Self {
        (self.size.nodes, self.size.cores) = (nodes, 4 * nodes);
        self
    }

    /// Another writer sets a value.
    pub(crate) fn edit(&mut self, name: &str, amount: &str) -> &mut Self {
        self.workload.values.insert(key(name), quantity(amount));
        self
    }

    /// Another writer removes a value.
    pub(crate) fn remove(&mut self, name: &str) -> &mut Self {
        self.workload.values.remove(&key(name));
        self
    }

    /// `until` is a second on the wall clock.
    pub(crate) fn pin(&mut self, amounts: &[(&str, &str)], until: Option<i64>) -> &mut Self {
        self.policy.pin = Some(Pin { values: values(amounts), until: until.map(instant) });
        self
    }

    /// The values that a new pod gets.
    pub(crate) fn effective(&self, workload: &Workload) -> Values {
        let stated = workload.values.keys().chain(self.policy.formulas.keys());
        let keys = stated.flat_map(|key| {
            [Field::Requests, Field::Limits].map(|field| Key { field, ..key.clone() })
        });
        keys.filter_map(|key| workload.effective(&key).map(|amount| (key, amount))).collect()
    }

    /// The floors, as `memory 435Mi`.
    pub(crate) fn floors(&self) -> String {
        self.policy.list(&self.decide().floors())
    }

    #[track_caller]
    pub(crate) fn assert_says(&self, text: &str) {
        let explanation = self.decide().to_string();
        assert!(explanation.contains(text), "{explanation}");
    }

    /// The history goes through its stored form.
    pub(crate) fn restart(&mut self) -> &mut Self {
        self.history = serde_json::from_value(serde_json::json!(self.history)).unwrap();
        self
    }

    /// Each write so far, as `30: memory 667Mi`.
    pub(crate) fn log(&self) -> Vec<String> {
        let line = |(at, values): &(i64, Values)| format!("{at}: {}", self.policy.list(values));
        self.writes.iter().map(line).collect()
    }
}
