//! What a fit rests on, in words.

use jiff::SignedDuration;
use scaling_core::{
    Dimension,
    fit::{Fit, SPARE},
    resize::Resource,
};

use super::{
    recording::{Recording, roughly},
    resizer::{amount, follows_pods, has_step, whole_amount},
};
use crate::trace::Measure;

/// A history of nearly a day has seen the daily peak.
const NEARLY_A_DAY: SignedDuration = SignedDuration::from_hours(23);
/// A pod that uses more is likelier to be a column of millicores.
const MOST_LIKELY_CORES: f64 = 32.0;

pub(super) fn lines(
    recordings: &[Recording],
    fits: &[Fit],
    limit_ratio: Option<f64>,
) -> Vec<String> {
    let mut lines: Vec<_> = recordings.iter().map(source).collect();
    for fit in fits {
        lines.push(String::new());
        lines.extend(of_fit(fit));
    }
    lines.push(String::new());
    lines.extend(remarks(recordings, fits, limit_ratio));
    lines.push("The resizer is suspended. `plan --live` shows what it would change.".into());
    lines
}

/// As `memory follows nodes: 115Mi + 2360Ki for each node`.
pub(super) fn summary(fit: &Fit) -> String {
    let (resource, plural) = (fit.resource.as_str(), name(&fit.dimension));
    let [base, step] = [fit.base, fit.step].map(|each| amount(fit.resource, each.as_f64()));
    let each = match fit.per_step {
        1 => format!("for each {}", plural.trim_end_matches('s')),
        count => format!("for each {count} {plural}"),
    };
    match fit.min.map(|min| amount(fit.resource, min.as_f64())) {
        Some(min) => {
            format!("{resource} in plain proportion to {plural}: {step} {each}, and at least {min}")
        }
        None if has_step(fit) => format!("{resource} follows {plural}: {base} + {step} {each}"),
        None => format!("{resource} does not rise with {plural}: {base}"),
    }
}

pub(super) fn name(dimension: &Dimension) -> String {
    Measure::from(dimension.clone()).name().into()
}

fn source(recording: &Recording) -> String {
    let measures = [Measure::MemoryUsed, Measure::CpuUsed].into_iter();
    let used = measures.filter(|measure| !recording.of(measure).is_empty());
    let names = Vec::from_iter(used.map(|measure| measure.name().to_owned())).join(" and ");
    match roughly(recording.span()) {
        _ if names.is_empty() => format!("  {}: no usage", recording.source),
        span => format!("  {}: {span} of {names}", recording.source),
    }
}

fn of_fit(fit: &Fit) -> Vec<String> {
    let (plural, (smallest, largest)) = (name(&fit.dimension), fit.sizes().into_inner());
    let (covered, judged) = match fit.resource {
        Resource::Cpu => ("the 95th percentile", ""),
        _ => ("every peak", ", taking the largest size of the preceding day"),
    };
    let at = |size| whole_amount(fit.resource, fit.amount_at(size));
    let twice = 2.0 * largest;
    let mut lines =
        vec![summary(fit), format!("  seen from {smallest} to {largest} {plural}{judged}")];
    if fit.min.is_some() {
        lines.push(
            "  the sizes differ by less than a quarter, so no slope can be learnt; add a cluster of another size".into(),
        );
    }
    let (spare, excess) = (percent(SPARE), percent(fit.excess()));
    lines.push(format!("  covers {covered} with {spare} to spare; the average excess is {excess}"));
    // A lone reading has no other to be predicted from.
    if fit.points.len() > 1 {
        let errors =
            fit.errors.iter().map(|(each, error)| format!("{} {}", name(each), percent(*error)));
        lines.push(format!("  error on held-back data: {}", Vec::from_iter(errors).join(", ")));
    }
    lines.push(format!(
        "  gives {} at {largest} {plural}, and {} at {twice}",
        at(largest),
        at(twice)
    ));
    lines
}

fn remarks(recordings: &[Recording], fits: &[Fit], limit_ratio: Option<f64>) -> Vec<String> {
    let fit_of = |resource| fits.iter().find(|fit| fit.resource == resource);
    let kills: usize = recordings.iter().map(|each| each.oom_kills().len()).sum();
    let is_short = recordings.iter().all(|each| each.span() < NEARLY_A_DAY);
    let cores = fit_of(Resource::Cpu).map_or(0.0, |fit| fit.amount_at(*fit.sizes().end()));
    let limit = match (fit_of(Resource::Memory), limit_ratio) {
        (Some(_), Some(ratio)) => Some(format!("The memory limit is {ratio} times the request.")),
        (Some(_), None) => Some(
            "No memory limit is managed. If the container has one, add --memory-limit-ratio 2, so that it grows too.".into(),
        ),
        (None, Some(_)) => Some("warning: no memory limit is managed, as there is no memory-used".into()),
        (None, None) => None,
    };
    let remarks = [
        (kills > 0).then(|| format!(
            "warning: the container ran out of memory in {kills} of the readings. Those are only lower \
             bounds, so fit again once it has run with more"
        )),
        is_short.then(|| "warning: the history is shorter than a day, so it may lack the daily peak".into()),
        (cores > MOST_LIKELY_CORES).then(|| format!("warning: that is {cores:.0} cores; if cpu-used is in millicores, write it as in 250m")),
        limit,
        fits.iter().any(follows_pods).then(|| "The operator must be allowed to count pods: add them to the chart's rbac.countKinds.".into()),
    ];
    remarks.into_iter().flatten().collect()
}

fn percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}
