//! No cut of ours leaves fewer serving pods than the formula gives for the nodes that remain.

use std::ops::Range;

use jiff::{SignedDuration, Timestamp};
use testbed::AuditEntry;

use super::app::{APPS, App, MAX_UNAVAILABLE};
use super::nodes::{History, Level};
use super::serving::Sample;

/// The oldest view of the nodes that a cut may rest on.
const VIEW: SignedDuration = SignedDuration::from_secs(5);
/// How long a cut, or a blow of the soak's own, takes to show in the pods.
const EFFECT: SignedDuration = SignedDuration::from_secs(2);

pub(super) struct Cut {
    app: &'static App,
    from: u32,
    to: u32,
    at: Timestamp,
}

pub(super) fn all_in(our_writes: &[AuditEntry]) -> Vec<Cut> {
    let cut = |entry: &AuditEntry| {
        let write = entry.scale_write().filter(|write| write.to < write.from)?;
        let app = APPS.iter().find(|app| app.namespace() == entry.namespace)?;
        Some(Cut { app, from: write.from, to: write.to, at: write.at })
    };
    our_writes.iter().filter_map(cut).collect()
}

impl Cut {
    pub(super) fn violation(&self, history: &History, samples: &[Sample]) -> Option<String> {
        let Self { app, from, to, at } = *self;
        let name = app.namespace();
        let in_view =
            history.levels.iter().filter(|level| overlap(&level.during, &(at - VIEW..at)));
        let needed = in_view.map(|level| needed(app, level)).min()?;
        let before = samples.iter().rfind(|sample| sample.at < at)?.of(name);

        // The pods may show a worse loss than the count does, unless something else took them.
        let is_alone = !history.blows.iter().any(|blow| overlap(blow, &(at - EFFECT..at + EFFECT)));
        let after =
            samples.iter().filter(|sample| is_alone && (at..at + EFFECT).contains(&sample.at));
        let after = after.map(|sample| sample.of(name)).map(|after| {
            let is_rolling_out = before.is_rolling_out || after.is_rolling_out;
            after.pods + if is_rolling_out { MAX_UNAVAILABLE } else { 0 }
        });
        let left = after.fold(to, u32::min);
        (left < needed.min(before.pods)).then(|| {
            format!(
                "{name} was cut from {from} to {to} at {at:.1}, which left {left} of {} serving pods \
                 where the nodes that remain need {needed}",
                before.pods
            )
        })
    }
}

/// A node that is leaving still has room for the pod that runs on it.
fn needed(app: &App, level: &Level) -> u32 {
    let room = app.spare_nodes.map_or(u32::MAX, |spare| level.workers.saturating_sub(spare).max(1));
    (app.formula)(level.remaining).min(room)
}

fn overlap(a: &Range<Timestamp>, b: &Range<Timestamp>) -> bool {
    a.start < b.end && b.start < a.end
}

#[cfg(test)]
mod tests {
    use super::super::app::Size;
    use super::super::serving::Serving;
    use super::*;

    #[test]
    fn a_cut_is_at_fault_only_for_serving_pods_that_were_needed() {
        let second = |second| Timestamp::from_second(second).unwrap();
        let app = APPS.iter().find(|app| app.namespace() == "typha").unwrap();
        let is_violation =
            |(remaining, workers), to, [before, after]: [u32; 2], is_struck: bool| {
                let remaining = Size { nodes: remaining, ..Size::default() };
                let history = History {
                    levels: vec![Level { during: second(0)..Timestamp::MAX, remaining, workers }],
                    blows: Vec::from_iter(is_struck.then(|| second(99)..second(100))),
                };
                let samples = [(99, before), (101, after)].map(|(at, pods)| Sample {
                    at: second(at),
                    workloads: [("typha".into(), Serving { pods, is_rolling_out: false })].into(),
                });
                Cut { app, from: 3, to, at: second(100) }.violation(&history, &samples).is_some()
            };
        assert!(is_violation((2, 4), 1, [3, 1], false), "two departing nodes leave two");
        assert!(!is_violation((2, 2), 1, [2, 1], false), "one of two nodes is spare");
        assert!(!is_violation((2, 4), 1, [1, 1], false), "the others did not serve");
        assert!(is_violation((2, 4), 2, [2, 1], false), "the wrong pod went");
        assert!(!is_violation((2, 4), 2, [2, 1], true), "a drain took it");
    }
}
