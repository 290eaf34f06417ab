//! Warnings of what is valid, but can hardly be meant.

use std::collections::{HashMap, HashSet};

use proportional_scaler_api::scaler::Kind;
use scaling_core::resize::Resource;

use crate::{
    autoscaler::{Autoscaler, Spec},
    output,
};

const FEWEST_LIKELY_BYTES: f64 = 1000.0;
const MOST_LIKELY_CORES: f64 = 99.0;

pub(super) fn warn(autoscalers: &[Autoscaler]) {
    warn_of_conflicts(autoscalers);
    autoscalers.iter().for_each(warn_of_unscalable_kind);
    autoscalers.iter().for_each(warn_of_wrong_units);
    autoscalers.iter().for_each(warn_of_idle_setting);
}

/// A scaler and a resizer may share a name and a target.
fn warn_of_conflicts(autoscalers: &[Autoscaler]) {
    let (mut names, mut targets) = (HashSet::new(), HashMap::new());
    for each in autoscalers {
        let Autoscaler { name, namespace, spec } = each;
        if !names.insert((spec.noun(), namespace, name)) {
            output::warn(format_args!("{each} is given twice; kubectl would keep the later one"));
        } else if !spec.is_suspended()
            && let Some(other) =
                targets.insert((spec.noun(), namespace, spec.target_identity()), each)
        {
            output::warn(format_args!(
                "{other} and {each} both {} {}; the younger would report Conflict",
                spec.scaler().map_or("resize", |_| "scale"),
                spec.target(),
            ));
        }
    }
}

/// Only Kubernetes' own API groups have no dot, and all their scalable kinds are built in.
fn warn_of_unscalable_kind(autoscaler: &Autoscaler) {
    if let Some(spec) = autoscaler.spec.scaler()
        && let Kind::Custom(kind) = &spec.target.kind
        && !kind.group.contains('.')
    {
        output::warn(format_args!(
            "{autoscaler}: {} of {} has no /scale subresource, so the operator cannot scale it",
            kind.kind,
            kind.api_version(),
        ));
    }
}

fn warn_of_wrong_units(autoscaler: &Autoscaler) {
    let Spec::Resizer(spec) = &autoscaler.spec else { return };
    for (key, formula) in spec.policy.formulas.iter() {
        for (field, amount) in formula.amounts() {
            let size = amount.as_f64();
            let (unit, example) = match key.resource {
                Resource::Cpu if size > MOST_LIKELY_CORES => ("cores", "100m"),
                Resource::Cpu => continue,
                _ if size > 0.0 && size < FEWEST_LIKELY_BYTES => ("bytes", "128Mi"),
                _ => continue,
            };
            output::warn(format_args!(
                "{autoscaler}: the {field} of {} is {size} {unit}; check its unit, as in {example}",
                spec.policy.label(key),
            ));
        }
    }
}

fn warn_of_idle_setting(autoscaler: &Autoscaler) {
    if let Spec::Resizer(spec) = &autoscaler.spec
        && let Some(why) = spec.idle_setting
    {
        output::warn(format_args!("{autoscaler}: {why}"));
    }
}
