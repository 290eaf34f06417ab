//! A history that is saved late may make the next leader wait longer, and never less.

use std::cell::Cell;

use proptest::prelude::*;
use scaling_core::History;

use super::{scenario::scenario, seeded, timeline::on_timers};
use crate::scaler::Scaler;

/// Restarts `scaler` from each earlier history that claims to cover its own, and from the cautious
/// form of each. Returns how many of the claims came from a history that differs.
pub(super) fn check(earlier: &[History], scaler: &Scaler) -> usize {
    let Some(latest) = &scaler.history else { return 0 };
    assert!(latest.covers(latest) && latest.cautious().covers(latest), "{latest:?}");

    let first_write = |history: &History| {
        let mut restarted = Scaler { history: Some(history.clone()), ..scaler.clone() };
        restarted.restart();
        restarted.run_until(scaler.now + 200).first().copied()
    };
    let due = first_write(latest);
    let saved = earlier.iter().flat_map(|history| [history.clone(), history.cautious()]);
    let covering: Vec<_> = saved.filter(|saved| saved != latest && saved.covers(latest)).collect();
    for saved in &covering {
        let Some((second, count)) = first_write(saved) else { continue };
        let distance = |count: u32| count.abs_diff(scaler.replicas);
        let is_no_sooner = due.is_some_and(|(due, due_count)| {
            second > due || second == due && distance(count) <= distance(due_count)
        });
        assert!(
            is_no_sooner,
            "{saved:?} gives {count} at {second} s, and {latest:?} gives {due:?}"
        );
    }
    covering.len()
}

#[test]
fn a_history_that_covers_a_later_one_never_moves_the_count_sooner_or_further() {
    let claims = Cell::new(0);
    proptest!(seeded(300), |(scenario in scenario())| {
        let mut histories = Vec::new();
        on_timers(&scenario, |scaler| {
            scaler.settle();
            claims.set(claims.get() + check(&histories, scaler));
            histories.extend(scaler.history.clone());
        });
    });
    assert!(claims.get() > 300, "only {} histories covered a later one", claims.get());
}

#[test]
fn a_cautious_history_covers_all_later_ones_until_the_count_changes() {
    proptest!(seeded(150), |(scenario in scenario())| {
        let mut saved = None;
        on_timers(&scenario, |scaler| {
            let found = scaler.replicas;
            scaler.settle();
            let (history, writes) = (scaler.history.as_ref().unwrap(), scaler.writes.len());
            match &saved {
                Some((cautious, then)) if *then == (found, writes) => {
                    assert!(History::covers(cautious, history), "{cautious:?}, {history:?}");
                }
                _ => saved = Some((history.cautious(), (scaler.replicas, writes))),
            }
        });
    });
}
