//! What a trace cannot answer, and what was assumed in its place.

use scaling_core::{ClusterSize, Dimension, NoNodes, Observation, Selector, resize::Workload};

use super::args::Args;
use crate::{
    autoscaler::{self, Spec},
    trace::{Clock, Measure, Trace},
};

pub(super) fn list(spec: &Spec, trace: &Trace, args: &Args) -> Vec<String> {
    let filter = spec.filter();
    let is_named = |measure| args.columns.name_of(&measure).is_some();
    let cases = [
        (spec.is_suspended(), "spec.suspend is set; this is what would happen without it"),
        (
            !trace.is_filtered
                && (filter.selector != Selector::default() || !filter.exclude_taints.is_empty()),
            "a trace has no labels or taints, so it is taken to count only the nodes that \
             spec.nodes selects",
        ),
        (
            filter.placement.is_some(),
            "for spec.placementLimit, every node in the trace is taken to be placeable, and no other",
        ),
        (
            args.columns.time_zone.is_some() && trace.clock == Clock::Relative,
            "--time-zone has no effect, as the trace has no dates; give it one with --start",
        ),
        (
            is_named(Measure::Cores) && !spec.dimensions().contains(&Dimension::Cores),
            "--cores-column has no effect, as the spec does not scale on cores",
        ),
        (
            args.zones.is_some() && !spec.depends_on_zones(),
            "--zones has no effect, as the spec has no zones",
        ),
        (
            args.replicas.is_some() && spec.scaler().is_none(),
            "--replicas has no effect on a resizer",
        ),
        (
            spec.scaler().is_some()
                && (args.container.is_some()
                    || is_named(Measure::MemoryUsed)
                    || is_named(Measure::CpuUsed)),
            "--container, --memory-column and --cpu-column have no effect on a scaler",
        ),
    ];
    let mut list = trace.notes.clone();
    list.extend(cases.into_iter().filter(|&(applies, _)| applies).map(|(_, text)| text.into()));
    let floor = spec.scaler().and_then(autoscaler::widest_range).map(|(_, assumption)| {
        format!(
            "the replicas shown are the floor of {}, not its pods; this assumes that {assumption}; \
             set spec.maxReplicas to stand in for its maximum",
            spec.target(),
        )
    });
    let others = [emptiness(spec, trace), spec.runaway(), floor];
    list.extend(others.into_iter().chain(of_time(spec, trace, args)).flatten());
    list
}

fn of_time(spec: &Spec, trace: &Trace, args: &Args) -> [Option<String>; 2] {
    let start = trace.start();
    let clock = match trace.clock {
        Clock::Relative => Some(format!(
            "the trace has no dates, so it is taken to begin at {start}; choose with --start"
        )),
        Clock::Local if args.columns.time_zone.is_none() => Some(
            "the trace's times have no offset, so they are taken to be in UTC; choose with \
             --time-zone"
                .into(),
        ),
        _ => None,
    };
    let pin = spec.pin_end().filter(|until| until.is_none_or(|until| start < until)).map(|until| {
        format!(
            "spec.pin sets the {} from the first row until {}; remove it to see the formula",
            spec.what_it_sets(),
            until.map_or("the end".into(), |until| until.to_string()),
        )
    });
    [clock.filter(|_| spec.depends_on_time()), pin]
}

/// Whether the operator would at any time take the cluster for empty.
fn emptiness(spec: &Spec, trace: &Trace) -> Option<String> {
    let no_nodes = |size: &ClusterSize, now| match spec {
        Spec::Scaler(spec) => {
            spec.policy.recommend(Observation::without_target(size), now).no_nodes()
        }
        Spec::Resizer(spec) => spec
            .policy
            .recommend(size, Workload::none(), now)
            .no_nodes()
            .then_some(NoNodes::Counted),
    };
    let what = match trace.find_at_zero(no_nodes)? {
        NoNodes::WithResource => "none of the resource that the formula needs",
        NoNodes::Counted | NoNodes::Placeable => "0 nodes",
    };
    Some(format!(
        "the trace falls to {what}, which the operator takes for a fault, so it does not scale down, \
         damped or not; set spec.nodes.allowEmpty if 0 is normal"
    ))
}
