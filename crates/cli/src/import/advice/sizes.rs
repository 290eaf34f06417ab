//! Whether a resizer would leave its target as it is now. Only a cluster can tell, as a manifest does
//! not show what the old tool has set.

use std::collections::BTreeMap;

use jiff::Timestamp;
use proportional_scaler_api::resizer;
use scaling_core::{
    ClusterSize, Quantity,
    resize::{Key, Workload},
};
use serde_json::Value;

use crate::{
    autoscaler::{Autoscaler, Spec},
    import::{
        read::{container, json::text, source::Origin},
        tools::sizing::Setup,
    },
    live::Cluster,
};

pub(crate) struct Sizes<'a> {
    cluster: Option<&'a Cluster>,
    /// Counted when it is first needed. Every imported resizer counts the same nodes and pods.
    size: Option<ClusterSize>,
}

/// What a target should have after the cut-over, as far as that is known.
#[derive(Default)]
pub(crate) struct Kept {
    /// By container.
    pub(super) resources: BTreeMap<String, Value>,
    /// Whether that is more than it has now.
    pub(super) is_raised: bool,
}

impl<'a> Sizes<'a> {
    pub(crate) fn new(cluster: Option<&'a Cluster>) -> Self {
        Self { cluster, size: None }
    }

    /// `is_rollout` says that stopping the old tool restarts the target anyway, so a value that is too
    /// low can be raised in the same rollout.
    pub(crate) fn compare(
        &mut self,
        origin: &Origin,
        setup: &Setup,
        resizer: &Autoscaler,
        workload: Option<&Value>,
        is_rollout: bool,
    ) -> Kept {
        if setup.is_in_place {
            origin.warn(
                "its pods' size is not in their template; `plan --live` shows whether the resizer \
                 would change it",
            );
            return Kept::default();
        }
        if let (None, Some(tolerance)) = (self.cluster, &setup.tolerance) {
            origin.warn(format_args!(
                "{tolerance} can leave a value below its formula, and the resizer raises such a \
                 value at once; --live checks for that"
            ));
        }
        let (Some(cluster), Some(workload), Spec::Resizer(spec)) =
            (self.cluster, workload, &resizer.spec)
        else {
            return Kept::default();
        };
        match self.size(cluster, spec) {
            Ok(size) => compare_values(origin, setup, spec, size, workload, is_rollout),
            Err(error) => {
                origin.warn(format_args!(
                    "not checked whether the resizer would resize at once: {error:#}"
                ));
                Kept::default()
            }
        }
    }

    fn size(&mut self, cluster: &Cluster, spec: &resizer::Spec) -> anyhow::Result<&ClusterSize> {
        let size = match &mut self.size {
            Some(size) => size,
            uncounted => uncounted.insert(cluster.census()?.count(&spec.filter).size().clone()),
        };
        for input in &spec.inputs {
            if !size.inputs.contains_key(&input.name) {
                size.inputs.insert(input.name.clone(), cluster.count(input, None)?);
            }
        }
        Ok(size)
    }
}

fn compare_values(
    origin: &Origin,
    setup: &Setup,
    spec: &resizer::Spec,
    size: &ClusterSize,
    workload: &Value,
    is_rollout: bool,
) -> Kept {
    let amounts = spec.policy.recommend(size, Workload::none(), Timestamp::UNIX_EPOCH);
    let (needed, recommended, most) = (amounts.needed(), amounts.recommended(), amounts.most());
    let mut kept = Kept::default();
    for key @ Key { container, field, resource } in setup.formulas.keys() {
        let Some(spec) = container::named(workload, container) else { continue };
        let resources = kept.resources.entry(container.clone());
        let value = &mut resources.or_insert_with(|| spec["resources"].clone())[field.as_str()]
            [resource.as_str()];
        let name = format!("{container}'s {}.{}", field.as_str(), resource.as_str());
        let (needed, new) = (needed[key], recommended[key]);
        let shown = text(value).unwrap_or("absent").to_owned();
        match shown.parse::<Quantity>() {
            Ok(now) if now > most[key] => origin.warn(format_args!(
                "{name} is {shown}, so the resizer will lower it to {new}: after a day, or at once \
                 to its max if it is above that"
            )),
            Ok(now) if now >= needed => {}
            _ if is_rollout => {
                origin.warn(format_args!(
                    "{name} is {shown} where {needed} is needed, so the steps raise it to {new} in \
                     the rollout that removes the sidecar"
                ));
                (*value, kept.is_raised) = (new.to_string().into(), true);
            }
            _ => origin.warn(format_args!(
                "{name} is {shown} where {needed} is needed, so the resizer will raise it to {new} \
                 at once, which is a rollout"
            )),
        }
    }
    kept
}
