//! A resizer on a virtual clock.

use std::{
    fmt::{self, Display},
    iter,
};

use anyhow::{Context, bail};
use jiff::SignedDuration;
use scaling_core::{
    ClusterSize, Quantity,
    resize::{
        Decision, Delay, Headroom, History, Key, Policy, Resource, UpdateMode, Values, Workload,
        Write,
    },
};
use serde::{Serialize, Serializer, ser::SerializeMap};

use super::{
    figure::{Figure, Value},
    model::{Model, Outcome, Shortfall, Words, counted},
    profile::Profile,
    setting::Setting,
    usage::Usage,
};
use crate::{rehearsal::Rehearsal, trace::Trace};

/// The most that a spec allows.
const MAX_SHRINK_AFTER_SECONDS: u32 = 7 * 86_400;
const MEBIBYTE: f64 = 1024.0 * 1024.0;

#[derive(Clone)]
pub(super) struct ResizerModel<'a> {
    trace: &'a Trace,
    usage: &'a Usage,
    policy: Policy,
}

pub(super) struct Change<'a> {
    policy: &'a Policy,
    before: &'a Values,
    write: &'a Write,
    decision: &'a Decision<'a>,
}

/// What the decisions so far add up to.
struct Totals {
    resizes: u64,
    /// The resizes that restart the pods.
    rollouts: u64,
    /// The mean share by which the values exceed what is needed, summed over time.
    excess_seconds: f64,
    short: Shortfall,
    /// In the order of the policy's formulas.
    values: Vec<Profile>,
}

impl<'a> ResizerModel<'a> {
    pub(super) fn new(policy: &Policy, trace: &'a Trace, usage: &'a Usage) -> Self {
        let mut policy = policy.clone();
        // A value with no formula has nothing to be compared with.
        if let Some(pin) = &mut policy.pin {
            pin.values.retain(|key, _| policy.formulas.contains_key(key));
        }
        Self { trace, usage, policy }
    }

    fn first_recommendation(&self) -> Values {
        self.policy
            .recommend(&self.trace.first_size(), Workload::none(), self.trace.start())
            .recommended()
    }
}

impl Model for ResizerModel<'_> {
    const WORDS: Words = Words {
        columns: "CHANGE",
        no_change: "No value ever changes.",
        undamped_column: "NO HEADROOM OR TIMERS",
        undamped_legend: "No headroom or timers",
    };

    type Change<'a> = Change<'a>;

    fn start(&self) -> String {
        format!("starts at {}", self.policy.list(&self.first_recommendation()))
    }

    fn values(&self) -> usize {
        self.policy.formulas.len()
    }

    fn undamped(&self) -> Self {
        Self { policy: self.policy.undamped(), ..*self }
    }

    fn set(&mut self, setting: Setting) -> anyhow::Result<()> {
        match setting {
            Setting::Headroom(fraction) => self.policy.headroom = Headroom::new(fraction)?,
            Setting::ShrinkAfter(time) => {
                let seconds = u32::try_from(time.as_secs()).ok();
                let seconds = seconds.filter(|&seconds| seconds <= MAX_SHRINK_AFTER_SECONDS);
                self.policy.shrink_after =
                    Delay::from_secs(seconds.context("must be from 0 to 7d")?);
            }
            _ => bail!("a resizer has only the settings headroom and shrinkAfter"),
        }
        Ok(())
    }

    fn replay<E>(
        &self,
        mut on_change: impl FnMut(SignedDuration, Change<'_>) -> Result<(), E>,
    ) -> Result<Outcome, E> {
        let Self { trace, usage, policy } = self;
        let (mut cursor, mut size) = (trace.cursor(), ClusterSize::default());
        let mut totals = Totals::new(policy, trace.span());
        let mut overuse = usage.shortfalls(trace.span());
        let in_place = (policy.update_mode == UpdateMode::InPlaceOrRollout).then_some(&[][..]);
        let template = Workload::from(self.first_recommendation());
        let mut container = usage.container(&template.values);
        let mut resizer = Rehearsal::new(policy, template, History::default(), in_place);
        let mut written = None;
        loop {
            let (now, elapsed) = (cursor.now(), cursor.elapsed());
            cursor.update(&mut size);
            container.iter_mut().for_each(|it| it.run(&mut resizer, written.as_ref(), &size, now));
            let at_rest;
            (at_rest, written) = resizer.step(&size, now.into(), |decision, before| {
                let Some(write) = decision.write() else {
                    return Ok(Some((decision.wake_at(), decision.recommendation().needed())));
                };
                totals.resizes += 1;
                totals.rollouts += u64::from(write.restarts_pods());
                on_change(elapsed, Change { policy, before, write, decision }).map(|()| None)
            });
            let Some((wake_at, needed)) = at_rest? else { continue };

            let (held, until) = (&resizer.workload().values, cursor.horizon(wake_at));
            let crossing = container.as_ref().and_then(|it| it.wake_at(held, now, until));
            let wait = cursor.wait(wake_at.into_iter().chain(crossing).min());
            totals.add(wait.from, wait.lasts, held, &needed);
            usage.compare(&mut overuse, wait.from, wait.lasts, held);
            if wait.is_last {
                let kills = container.map(|container| container.kills);
                return Ok(totals.into_outcome(policy, trace.span(), overuse, kills));
            }
        }
    }
}

impl Totals {
    fn new(policy: &Policy, span: SignedDuration) -> Self {
        let values = policy.formulas.keys().map(|_| Profile::new(span)).collect();
        let short = Shortfall::new("Time below needed", "secondsBelowNeeded", span);
        Self { resizes: 0, rollouts: 0, excess_seconds: 0.0, short, values }
    }

    fn add(&mut self, from: SignedDuration, lasts: SignedDuration, held: &Values, needed: &Values) {
        let pairs = iter::zip(held.values(), needed.values());
        self.short.add(from, lasts, pairs.clone().any(|(held, needed)| held < needed));
        // Where nothing is needed, no share can be given.
        let shares = pairs.map(|(held, needed)| held.as_f64() / needed.as_f64() - 1.0);
        let excess: f64 = shares.filter(|share| share.is_finite() && *share > 0.0).sum();
        self.excess_seconds += excess / held.len() as f64 * lasts.as_secs_f64();
        for (profile, (key, &amount)) in iter::zip(&mut self.values, held.iter()) {
            profile.add(from, lasts, in_chart_unit(key, amount).0);
        }
    }

    fn into_outcome(
        self,
        policy: &Policy,
        span: SignedDuration,
        overuse: Vec<Shortfall>,
        kills: Option<u64>,
    ) -> Outcome {
        let excess = if span.is_zero() { 0.0 } else { self.excess_seconds / span.as_secs_f64() };
        let title =
            |key| format!("{} ({})", policy.label(key), in_chart_unit(key, Quantity::default()).1);
        let shortfalls: Vec<_> = iter::once(self.short).chain(overuse).collect();
        let mut figures = vec![
            Figure::new("Resizes", "resizes", Value::Count(self.resizes)),
            Figure::new("Rollouts", "rollouts", Value::Count(self.rollouts)),
            Figure::new("Average excess", "averageExcess", Value::Fraction(excess)),
        ];
        figures.extend(shortfalls.iter().map(Shortfall::figure));
        figures
            .extend(kills.map(|kills| Figure::new("OOM kills", "oomKills", Value::Count(kills))));
        let rollouts = counted(self.rollouts, "rollout");
        Outcome {
            figures,
            caption: match policy.update_mode {
                UpdateMode::Rollout => rollouts,
                UpdateMode::InPlaceOrRollout => {
                    [counted(self.resizes, "resize"), rollouts].join(", ")
                }
            },
            curves: policy.formulas.keys().map(title).zip(self.values).collect(),
            shortfalls,
        }
    }
}

fn in_chart_unit(key: &Key, amount: Quantity) -> (u64, &'static str) {
    match key.resource {
        Resource::Cpu => ((amount.as_f64() * 1e3).round() as u64, "m"),
        _ => ((amount.as_f64() / MEBIBYTE).round() as u64, "Mi"),
    }
}

impl Change<'_> {
    fn after(&self) -> Values {
        self.before.clone().into_iter().chain(self.write.values().clone()).collect()
    }
}

/// As `cpu 103m -> 119m, memory 535Mi -> 667Mi, in place`.
impl Display for Change<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, (key, to)) in self.write.values().iter().enumerate() {
            let separator = if index == 0 { "" } else { ", " };
            write!(f, "{separator}{} {} -> {to}", self.policy.label(key), self.before[key])?;
        }
        if !self.write.restarts_pods() {
            f.write_str(", in place")?;
        }
        self.write.takes_back().map_or(Ok(()), |cause| write!(f, ", as {cause}"))
    }
}

impl Serialize for Change<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("values", &self.after())?;
        map.serialize_entry("rollout", &self.write.restarts_pods())?;
        map.serialize_entry("explanation", &format_args!("{}", self.decision))?;
        map.end()
    }
}
