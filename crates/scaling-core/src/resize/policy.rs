//! A resizer's parameters.

use jiff::{SignedDuration, Timestamp};

use super::{Field, Formula, Key, PerValue, Values, Workload};
use crate::{Dimension, InvalidValue};

const MAX_HEADROOM: f64 = 4.0;

/// Everything in a spec that turns a cluster size into requests and limits.
#[derive(Clone, Debug, PartialEq)]
pub struct Policy {
    /// The values that the resizer manages.
    pub formulas: PerValue<Formula>,
    /// How far the cluster can grow after a write before the next one.
    pub headroom: Headroom,
    /// For how long a value must be too low before it is raised.
    pub grow_after: Delay,
    /// For how long a value must be too high before it is lowered.
    pub shrink_after: Delay,
    /// Whether it is normal for no node to count, as with a node pool that scales to zero.
    pub allow_empty: bool,
    /// Amounts that override the formulas.
    pub pin: Option<Pin>,
    /// How a new size is to reach the pods.
    pub update_mode: UpdateMode,
    /// What to do when a container is killed at a memory limit that the resizer manages.
    pub on_oom_kill: OnOomKill,
}

/// How a new size reaches the pods.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum UpdateMode {
    /// Through the pod template, so that they are replaced.
    #[default]
    Rollout,
    /// While they run, where that is possible.
    InPlaceOrRollout,
}

/// What to do about an OOM kill, besides reporting it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OnOomKill {
    /// Raise the limit.
    #[default]
    Raise,
    /// Nothing.
    Report,
}

/// Amounts to set at once and keep, whatever the cluster's size.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pin {
    /// They need not have a formula.
    pub values: Values,
    /// When the pin ends, if ever.
    pub until: Option<Timestamp>,
}

/// A fraction of the cluster's size, from 0 to 4. The default is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Headroom(pub(super) f64);

/// A wait of whole seconds. The default is none.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Delay(pub(super) SignedDuration);

impl Policy {
    /// The headroom of a spec that gives none.
    pub const DEFAULT_HEADROOM: f64 = 0.25;
    /// The `growAfterSeconds` of a spec that gives none.
    pub const DEFAULT_GROW_AFTER: u32 = 30;
    /// The `shrinkAfterSeconds` of a spec that gives none.
    pub const DEFAULT_SHRINK_AFTER: u32 = 86_400;

    /// With the default headroom and timers.
    pub fn new(formulas: PerValue<Formula>) -> Self {
        Self {
            formulas,
            headroom: Headroom(Self::DEFAULT_HEADROOM),
            grow_after: Delay::from_secs(Self::DEFAULT_GROW_AFTER),
            shrink_after: Delay::from_secs(Self::DEFAULT_SHRINK_AFTER),
            allow_empty: false,
            pin: None,
            update_mode: UpdateMode::default(),
            on_oom_kill: OnOomKill::default(),
        }
    }

    /// The same formulas with no headroom and no timers, so that every change is followed at once.
    pub fn undamped(&self) -> Self {
        let (headroom, grow_after, shrink_after) = Default::default();
        Self { headroom, grow_after, shrink_after, ..self.clone() }
    }

    /// The measures of the cluster that the formulas read, each once.
    pub fn dimensions(&self) -> Vec<Dimension> {
        let mut distinct = Vec::new();
        for dimension in self.formulas.values().flat_map(Formula::dimensions) {
            if !distinct.contains(dimension) {
                distinct.push(dimension.clone());
            }
        }
        distinct
    }

    /// The pin, unless it has expired by this time on the wall clock.
    pub fn pin_at(&self, now: Timestamp) -> Option<&Pin> {
        self.pin.as_ref().filter(|pin| pin.until.is_none_or(|until| now < until))
    }

    /// The values that have a formula, or a pin at this time on the wall clock.
    pub fn managed_at(&self, now: Timestamp) -> impl Iterator<Item = &Key> {
        self.formulas.keys().chain(self.pin_at(now).into_iter().flat_map(|pin| pin.values.keys()))
    }

    /// What a pod of the workload gets for those.
    pub fn current(&self, workload: &Workload, now: Timestamp) -> Values {
        self.managed_at(now)
            .filter_map(|key| Some((key.clone(), workload.effective(key)?)))
            .collect()
    }

    /// Whether a formula or a pin is about this value, even a pin that has expired.
    pub fn manages(&self, key: &Key) -> bool {
        self.formulas.contains_key(key) || self.pin.iter().any(|pin| pin.values.contains_key(key))
    }

    /// The names of the containers that have a formula, in order.
    pub fn containers(&self) -> Vec<String> {
        let mut names = Vec::from_iter(self.formulas.keys().map(|key| key.container.clone()));
        names.dedup();
        names
    }

    /// Those of them that are not `present`.
    pub fn missing_containers(&self, present: &[impl AsRef<str>]) -> Vec<String> {
        let mut names = self.containers();
        names.retain(|name| present.iter().all(|it| it.as_ref() != name));
        names
    }

    /// What to call a value: `memory` for a request, or `memory limit`, after the container's name
    /// if the resizer has several.
    pub fn label(&self, key: &Key) -> String {
        let several = self.formulas.keys().any(|other| other.container != key.container);
        let container = if several { format!("{} ", key.container) } else { String::new() };
        let limit = if key.field == Field::Limits { " limit" } else { "" };
        format!("{container}{}{limit}", key.resource.as_str())
    }

    /// As `cpu 103m, memory 535Mi`.
    pub fn list(&self, values: &Values) -> String {
        let values = values.iter().map(|(key, amount)| format!("{} {amount}", self.label(key)));
        values.collect::<Vec<_>>().join(", ")
    }
}

impl Headroom {
    /// 0.25 leaves room for a cluster that is a quarter larger.
    pub fn new(fraction: f64) -> Result<Self, InvalidValue> {
        if !(0.0..=MAX_HEADROOM).contains(&fraction) {
            return Err(InvalidValue(format!(
                "must be from 0 to {MAX_HEADROOM}; write 25% as 0.25"
            )));
        }
        Ok(Self(fraction))
    }
}

impl Delay {
    /// A wait of so many seconds.
    pub fn from_secs(seconds: u32) -> Self {
        Self(SignedDuration::from_secs(seconds.into()))
    }
}
