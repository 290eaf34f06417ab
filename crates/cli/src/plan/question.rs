//! All that an answer depends on.

use jiff::Timestamp;
use proportional_scaler_api::{
    self as api,
    scaler::{CountSpec, Kind},
};
use scaling_core::{ClusterSize, Observation, Policy, Recommendation, TargetRange};
use serde::Deserialize;

use super::size::{POD_SLOTS, Size};
use crate::{
    autoscaler::{self, Autoscaler},
    live::Cluster,
};

pub(super) struct Question<'a> {
    pub(super) autoscaler: &'a Autoscaler,
    pub(super) size: Size,
    pub(super) at: Timestamp,
    /// What a target whose count is a floor allows.
    range: Option<TargetRange>,
}

impl<'a> Question<'a> {
    pub(super) fn new(
        autoscaler: &'a Autoscaler,
        mut size: Size,
        at: Timestamp,
        cluster: Option<&Cluster>,
    ) -> anyhow::Result<Self> {
        let Some(spec) = autoscaler.spec.scaler() else {
            return Ok(Self { autoscaler, size, at, range: None });
        };
        let mut notes = policy_notes(&spec.policy, at);
        let mut range = None;
        if let Some((widest, assumption)) = autoscaler::widest_range(spec) {
            let read = cluster.map(|cluster| read_range(cluster, autoscaler, spec));
            let read = read.transpose()?.flatten();
            if read.is_none() {
                let why = cluster.map_or("--live reads it", |_| "the target was not found");
                notes.push(format!("assumes that {assumption}; {why}"));
            }
            range = read.or(Some(widest));
        }
        size.notes.splice(..0, notes);
        Ok(Self { autoscaler, size, at, range })
    }

    pub(super) fn recommend<'s>(
        &self,
        policy: &'s Policy,
        size: &'s ClusterSize,
    ) -> Recommendation<'s> {
        // With pods running wherever they can, the placement limit is that of all placeable nodes.
        let observation = Observation { range: self.range, ..Observation::without_target(size) };
        policy.recommend(observation, self.at)
    }
}

fn policy_notes(policy: &Policy, at: Timestamp) -> Vec<String> {
    let schedules =
        (!policy.schedules.is_empty()).then(|| format!("schedules are applied as at {at:.0}"));
    let pin = policy.pin.map(|pin| match pin.until {
        None => "spec.pin sets the count until the pin is removed".into(),
        Some(until) if policy.is_pinned(at) => {
            format!("spec.pin sets the count until {until}; --at shows the count after that")
        }
        Some(until) => format!("spec.pin ended at {until}, and has no effect"),
    });
    let counts_slots = policy.formula.dimensions().any(|it| it.resource() == Some("pods"));
    [schedules, pin, counts_slots.then(|| POD_SLOTS.into())].into_iter().flatten().collect()
}

/// `None` if the target does not exist.
fn read_range(
    cluster: &Cluster,
    autoscaler: &Autoscaler,
    api::scaler::Spec { target, .. }: &api::scaler::Spec,
) -> anyhow::Result<Option<TargetRange>> {
    let Kind::BuiltIn(kind) = target.kind else { return Ok(None) };
    let namespace = autoscaler.namespace.as_deref().unwrap_or(cluster.default_namespace());
    let Some(object) = cluster.get(&kind.api_resource(), namespace, &target.name)? else {
        return Ok(None);
    };
    Ok(CountSpec::deserialize(&object["spec"])?.range(target.count_field()))
}
