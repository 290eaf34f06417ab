//! What a scaler and a resizer have in common in a replay.

use std::{convert::Infallible, fmt::Display, panic, thread};

use jiff::SignedDuration;
use serde::Serialize;

use super::{
    figure::{Figure, Value},
    profile::{Profile, Slice},
    setting::Setting,
};

/// A spec and its target, at the first row of a trace.
pub(super) trait Model: Clone + Sync {
    const WORDS: Words;

    /// A write to the target. It serializes as the keys of `-o json`.
    type Change<'a>: Display + Serialize;

    /// What the target holds at the first row, in words.
    fn start(&self) -> String;

    /// How many things it sets.
    fn values(&self) -> usize;

    /// The same spec with nothing that delays or saves a write.
    fn undamped(&self) -> Self;

    fn set(&mut self, setting: Setting) -> anyhow::Result<()>;

    /// Decides whenever the operator would: when the size changes, after a write, and when the last
    /// decision asked to be woken. The changes can be millions, so they are handed on and not held.
    fn replay<E>(
        &self,
        on_change: impl FnMut(SignedDuration, Self::Change<'_>) -> Result<(), E>,
    ) -> Result<Outcome, E>;

    fn outcome(&self) -> Outcome {
        let Ok(outcome) = self.replay(|_, _| Ok::<_, Infallible>(()));
        outcome
    }
}

/// What the output calls things.
pub(super) struct Words {
    /// The columns that a change displays as.
    pub(super) columns: &'static str,
    pub(super) no_change: &'static str,
    /// [`Model::undamped`], in the summary and in the picture.
    pub(super) undamped_column: &'static str,
    pub(super) undamped_legend: &'static str,
}

pub(super) struct Outcome {
    /// Less is better in each.
    pub(super) figures: Vec<Figure>,
    /// The gist of the figures, for the picture.
    pub(super) caption: String,
    /// Each thing that is set, by its title.
    pub(super) curves: Vec<(String, Profile)>,
    /// Each way in which the target can have too little.
    pub(super) shortfalls: Vec<Shortfall>,
}

/// When, and for how long, the target has too little.
pub(super) struct Shortfall {
    name: &'static str,
    /// Its key in `-o json`.
    key: &'static str,
    time: SignedDuration,
    /// 1 while it has.
    pub(super) profile: Profile,
}

/// The spec as it is written, beside the same spec undamped.
pub(super) struct Comparison {
    pub(super) damped: Outcome,
    pub(super) undamped: Outcome,
}

/// One thing that is set, with and without damping, on one vertical scale.
pub(super) struct Pair<'a> {
    pub(super) title: &'a str,
    pub(super) damped: &'a Profile,
    pub(super) undamped: &'a Profile,
    pub(super) range: Slice,
}

impl Shortfall {
    pub(super) fn new(name: &'static str, key: &'static str, span: SignedDuration) -> Self {
        Self { name, key, time: SignedDuration::ZERO, profile: Profile::new(span) }
    }

    pub(super) fn figure(&self) -> Figure {
        Figure::new(self.name, self.key, Value::Time(self.time))
    }

    /// As `Time below the recommendation: 5m`.
    pub(super) fn title(&self) -> String {
        format!("{}: {}", self.name, Value::Time(self.time))
    }

    pub(super) fn add(&mut self, from: SignedDuration, lasts: SignedDuration, is_short: bool) {
        self.profile.add(from, lasts, (is_short && !lasts.is_zero()).into());
        if is_short {
            self.time += lasts;
        }
    }
}

impl Comparison {
    pub(super) fn run<M: Model, E>(
        model: &M,
        on_change: impl FnMut(SignedDuration, M::Change<'_>) -> Result<(), E>,
    ) -> Result<Self, E> {
        thread::scope(|scope| {
            let undamped = scope.spawn(|| model.undamped().outcome());
            let damped = model.replay(on_change)?;
            let undamped = undamped.join().unwrap_or_else(|cause| panic::resume_unwind(cause));
            Ok(Self { damped, undamped })
        })
    }

    pub(super) fn pairs(&self) -> impl ExactSizeIterator<Item = Pair<'_>> {
        let curves = self.damped.curves.iter().zip(&self.undamped.curves);
        curves.map(|((title, damped), (_, undamped))| {
            let range = damped.whole().then(undamped.whole());
            Pair { title, damped, undamped, range }
        })
    }
}

/// As `1 change` and `2 changes`.
pub(super) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
