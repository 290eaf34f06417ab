//! What a trace cannot answer, and what was assumed in its place.

use proportional_scaler_api as api;
use scaling_core::{Dimension, Observation, Selector, resize::Workload};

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
        (
            trace.falls_to_no_nodes() && doubts_no_nodes(spec, trace),
            "the trace falls to 0 nodes, which the operator takes for a fault, so it does not scale \
             down, damped or not; set spec.nodes.allowEmpty if 0 is normal",
        ),
    ];
    let mut list = trace.notes.clone();
    list.extend(cases.into_iter().filter(|&(applies, _)| applies).map(|(_, text)| text.into()));
    list.extend(spec.scaler().into_iter().flat_map(|spec| of_scaler(spec, trace, args)).flatten());
    list
}

fn of_scaler(spec: &api::scaler::Spec, trace: &Trace, args: &Args) -> [Option<String>; 3] {
    let (policy, start) = (&spec.policy, trace.start());
    let floor = autoscaler::widest_range(spec).map(|(_, assumption)| {
        format!(
            "the replicas shown are the floor of {}, not its pods; this assumes that {assumption}; \
             set spec.maxReplicas to stand in for its maximum",
            spec.target,
        )
    });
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
    let pin = policy.pin.filter(|_| policy.is_pinned(start)).map(|pin| {
        let until = pin.until.map_or("the end".into(), |until| until.to_string());
        format!(
            "spec.pin sets the count from the first row until {until}; remove it to see the formula"
        )
    });
    [floor, clock.filter(|_| autoscaler::depends_on_time(policy)), pin]
}

fn doubts_no_nodes(spec: &Spec, trace: &Trace) -> bool {
    let mut empty = trace.first_size();
    (empty.nodes, empty.cores) = (0, 0);
    match spec {
        Spec::Scaler(spec) => spec
            .policy
            .recommend(Observation::without_target(&empty), trace.start())
            .no_nodes()
            .is_some(),
        Spec::Resizer(spec) => {
            spec.policy.recommend(&empty, Workload::none(), trace.start()).no_nodes()
        }
    }
}
