//! A scaler on a virtual clock.

use std::fmt::{self, Display};

use anyhow::bail;
use jiff::SignedDuration;
use proportional_scaler_api::scaler::Spec;
use scaling_core::{
    Behavior, ClusterSize, Decision, Direction, LimitReason, MAX_REPLICAS, Observation, Policy,
    TargetRange, Tolerance, Window, Write,
};
use serde::{Serialize, Serializer, ser::SerializeMap};

use super::{
    figure::{Figure, Value},
    model::{Model, Outcome, Shortfall, Words, counted},
    profile::Profile,
    setting::Setting,
};
use crate::{autoscaler, trace::Trace};

#[derive(Clone)]
pub(super) struct ScalerModel<'a> {
    trace: &'a Trace,
    policy: Policy,
    limits_placement: bool,
    range: Option<TargetRange>,
    /// Given in place of a column.
    zones: Option<u32>,
    /// The target's count at the start.
    replicas: u32,
}

pub(super) struct Change<'a> {
    from: u32,
    decision: &'a Decision<'a>,
}

/// What the decisions so far add up to.
struct Totals {
    operations: u64,
    /// Operations that go the other way from the one before.
    reversals: u64,
    last_direction: Option<Direction>,
    replica_milliseconds: i128,
    replicas: Profile,
    short: Shortfall,
}

impl<'a> ScalerModel<'a> {
    pub(super) fn new(
        spec: &Spec,
        trace: &'a Trace,
        replicas: Option<u32>,
        zones: Option<u32>,
    ) -> Self {
        let mut model = Self {
            trace,
            policy: spec.policy.clone(),
            limits_placement: spec.filter.placement.is_some(),
            range: autoscaler::widest_range(spec).map(|(range, _)| range),
            zones,
            replicas: 0,
        };
        model.replicas = replicas.unwrap_or_else(|| model.first_recommendation());
        model
    }

    fn first_recommendation(&self) -> u32 {
        let mut size = self.trace.first_size();
        self.policy.recommend(self.observe(&mut size, MAX_REPLICAS), self.trace.start()).replicas()
    }

    /// Adds what a trace does not say.
    fn observe<'s>(&self, size: &'s mut ClusterSize, replicas: u32) -> Observation<'s> {
        size.placeable = self.limits_placement.then_some(size.nodes);
        size.zones = self.zones.map(u64::from).or(size.zones);
        Observation { range: self.range, ..Observation::new(size, replicas) }
    }
}

impl Model for ScalerModel<'_> {
    const WORDS: Words = Words {
        columns: "REPLICAS      REASON               EXPLANATION",
        no_change: "The count never changes.",
        undamped_column: "UNDAMPED (AS CPA)",
        undamped_legend: "Undamped, as CPA",
    };

    type Change<'a> = Change<'a>;

    fn start(&self) -> String {
        format!("replicas start at {}", self.replicas)
    }

    fn values(&self) -> usize {
        1
    }

    fn undamped(&self) -> Self {
        let mut model = self.clone();
        model.policy.behavior = Behavior::undamped();
        model
    }

    fn set(&mut self, setting: Setting) -> anyhow::Result<()> {
        let down = &mut self.policy.behavior.down;
        match setting {
            Setting::Window(time) => {
                let Ok(window) = Window::from_secs(time.as_secs()) else {
                    bail!("must be from 0 to 1h");
                };
                down.window = window;
            }
            Setting::Tolerance(fraction) => down.tolerance = Tolerance::new(fraction)?,
            _ => bail!("a scaler has only the settings window and tolerance"),
        }
        Ok(())
    }

    fn replay<E>(
        &self,
        mut on_change: impl FnMut(SignedDuration, Change<'_>) -> Result<(), E>,
    ) -> Result<Outcome, E> {
        let (mut cursor, mut size) = (self.trace.cursor(), ClusterSize::default());
        let (mut policy, mut totals) = (self.policy.clone(), Totals::new(self.trace.span()));
        let mut schedules_until = Some(cursor.now());
        let (mut replicas, mut history) = (self.replicas, None);
        loop {
            let now = cursor.now();
            cursor.update(&mut size);
            if schedules_until.is_some_and(|until| until <= now) {
                let runs = self.policy.schedules.iter().filter_map(|s| s.next_run(now));
                policy.schedules = runs.collect();
            }

            let decision = policy.decide(self.observe(&mut size, replicas), history, now);
            schedules_until = decision.recommendation().wake_at();
            let Some(write) = decision.write() else {
                let wait = cursor.wait(decision.wake_at());
                totals.add(wait.from, wait.lasts, replicas, decision.recommendation().replicas());
                if wait.is_last {
                    return Ok(totals.into_outcome());
                }
                history = Some(decision.into_history());
                continue;
            };

            on_change(cursor.elapsed(), Change { from: replicas, decision: &decision })?;
            totals.add_write(cursor.elapsed(), write);
            let mut remembered = decision.into_history();
            remembered.record(write, &policy.behavior, now);
            (replicas, history) = (write.to(), Some(remembered));
        }
    }
}

impl Totals {
    fn new(span: SignedDuration) -> Self {
        Self {
            operations: 0,
            reversals: 0,
            last_direction: None,
            replica_milliseconds: 0,
            replicas: Profile::new(span),
            short: Shortfall::new(
                "Time below the recommendation",
                "secondsBelowRecommendation",
                span,
            ),
        }
    }

    fn add_write(&mut self, at: SignedDuration, write: Write) {
        let direction = Direction::of(write.from(), write.to());
        self.operations += 1;
        self.reversals +=
            u64::from(self.last_direction.is_some_and(|last| Some(last) != direction));
        self.last_direction = direction;
        // The chart shows a starting count too, even if it is changed at once.
        self.replicas.add(at, SignedDuration::ZERO, write.from().into());
    }

    fn add(&mut self, from: SignedDuration, lasts: SignedDuration, held: u32, recommended: u32) {
        self.replica_milliseconds += i128::from(held) * lasts.as_millis();
        self.replicas.add(from, lasts, held.into());
        self.short.add(from, lasts, held < recommended);
    }

    fn into_outcome(self) -> Outcome {
        let Self { operations, reversals, .. } = self;
        let hours = self.replica_milliseconds as f64 / 3_600_000.0;
        Outcome {
            figures: vec![
                Figure::new("Scale operations", "scaleOperations", Value::Count(operations)),
                Figure::new("Reversals", "reversals", Value::Count(reversals)),
                Figure::new("Replica-hours", "replicaHours", Value::Hours(hours)),
                self.short.figure(),
            ],
            caption: [counted(operations, "change"), counted(reversals, "reversal")].join(", "),
            curves: vec![("Replicas".into(), self.replicas)],
            shortfalls: vec![self.short],
        }
    }
}

impl Change<'_> {
    fn reason(&self) -> &'static str {
        self.decision.limit().map_or("DesiredWithinRange", LimitReason::as_str)
    }
}

impl Display for Change<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let change = format!("{} -> {}", self.from, self.decision.desired());
        write!(f, "{change:12}  {:19}  {}", self.reason(), self.decision)
    }
}

impl Serialize for Change<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("replicas", &self.decision.desired())?;
        map.serialize_entry("reason", self.reason())?;
        map.serialize_entry("explanation", &format_args!("{}", self.decision))?;
        map.end()
    }
}
