//! All that an answer depends on.

use jiff::Timestamp;
use scaling_core::{
    ClusterSize, Observation, Policy, Recommendation,
    resize::{self, Workload},
};

use super::{
    change::{self, Change},
    size::{POD_SLOTS, Size},
    target::Target,
};
use crate::autoscaler::{self, Autoscaler, Spec};

pub(super) struct Question<'a> {
    pub(super) autoscaler: &'a Autoscaler,
    pub(super) size: Size,
    pub(super) at: Timestamp,
    /// With `--live`, if the cluster has it.
    pub(super) target: Option<Target<'a>>,
    pub(super) change: Option<Change<'a>>,
}

impl<'a> Question<'a> {
    pub(super) fn new(
        autoscaler: &'a Autoscaler,
        mut size: Size,
        at: Timestamp,
        target: Option<Target<'a>>,
    ) -> anyhow::Result<Self> {
        let change = match (&autoscaler.spec, &target) {
            (Spec::Scaler(spec), Some(Target::Scaled(target))) => {
                match target.object.pod_labels() {
                    Some(labels) => spec.check_own_pods(|key| labels.get(key).copied())?,
                    None => autoscaler.spec.check_unknown_pods()?,
                }
                Some(Change::of_scaler(spec, target, &size.cluster, at))
            }
            (Spec::Resizer(spec), Some(Target::Resized(target))) => {
                Some(Change::of_resizer(&spec.policy, target, &size.cluster, at))
            }
            _ => None,
        };
        let mut notes = spec_notes(&autoscaler.spec, at);
        notes.extend(
            change
                .as_ref()
                .map_or_else(|| assumptions(&autoscaler.spec, &size.cluster), Change::notes),
        );
        size.notes.splice(..0, notes);
        Ok(Self { autoscaler, size, at, target, change })
    }

    pub(super) fn recommend<'s>(
        &self,
        policy: &'s Policy,
        size: &'s ClusterSize,
    ) -> Recommendation<'s> {
        let observation = match (&self.autoscaler.spec, &self.target) {
            (Spec::Scaler(spec), Some(Target::Scaled(target))) => {
                change::observe(spec, target, size)
            }
            (spec, _) => Observation {
                range: spec.scaler().and_then(autoscaler::widest_range).map(|(range, _)| range),
                ..Observation::without_target(size)
            },
        };
        policy.recommend(observation, self.at)
    }

    pub(super) fn resize<'s>(
        &'s self,
        policy: &'s resize::Policy,
        size: &'s ClusterSize,
    ) -> resize::Recommendation<'s> {
        let workload = match &self.target {
            Some(Target::Resized(target)) => target.resizer.workload(),
            _ => Workload::none(),
        };
        policy.recommend(size, workload, self.at)
    }
}

fn spec_notes(spec: &Spec, at: Timestamp) -> Vec<String> {
    let (policy, what) = (spec.scaler().map(|spec| &spec.policy), spec.what_it_sets());
    let schedules = (policy.filter(|policy| !policy.schedules.is_empty()))
        .map(|_| format!("schedules are applied as at {at:.0}"));
    let pin = spec.pin_end().map(|until| match until {
        None => format!("spec.pin sets the {what} until the pin is removed"),
        Some(until) if at < until => {
            format!("spec.pin sets the {what} until {until}; --at shows the {what} after that")
        }
        Some(until) => format!("spec.pin ended at {until}, and has no effect"),
    });
    let counts_slots = spec.dimensions().iter().any(|it| it.resource() == Some("pods"));
    [schedules, pin, counts_slots.then(|| POD_SLOTS.into())].into_iter().flatten().collect()
}

/// What only the target could tell.
fn assumptions(spec: &Spec, size: &ClusterSize) -> Vec<String> {
    let range = (spec.scaler().and_then(autoscaler::widest_range)).map(|(_, assumption)| {
        format!("assumes that {assumption}; --live reads it from the target")
    });
    let open = size.open.zip(size.placeable).filter(|(open, all)| open < all).map(|(open, all)| {
        format!(
            "only {open} of the {all} placeable nodes are open (Ready, not cordoned and not \
             departing); the operator adds pods only for open nodes, so its placement limit may be lower"
        )
    });
    range.into_iter().chain(open).collect()
}
