//! A wall clock that is set while the scaler waits.

use scaling_core::{LimitReason::ScaleDownStabilized, Pin};

use super::{one_per_node, pods_a_minute, schedule, undamped};
use crate::scaler::{Scaler, at};

const TWO_DAYS: i64 = 2 * 86_400;

#[test]
fn a_window_runs_its_full_time_whichever_way_the_clock_is_set() {
    for offsets in [[-TWO_DAYS, 0], [TWO_DAYS, TWO_DAYS], [-TWO_DAYS, -TWO_DAYS]] {
        let mut scaler = Scaler::at_rest(one_per_node(), 10);
        scaler.resize(4);
        scaler.wall_offset = offsets[0];
        assert_eq!(scaler.run_until(2), []);
        scaler.wall_offset = offsets[1];
        assert_eq!(scaler.run_until(1000), [(300, 4)]);
    }
}

#[test]
fn people_are_told_the_time_on_the_wall() {
    let mut scaler = Scaler::at_rest(one_per_node(), 10);
    scaler.resize(4);
    scaler.wall_offset = 3600;
    let explanation =
        "4 nodes / 1 per replica = 4; holding 10 until 13:05:00Z (scale-down window 300s)";
    scaler.assert_says(ScaleDownStabilized, explanation);
    assert_eq!(scaler.decision().next_change(), Some(at(3900)));
}

#[test]
fn schedules_and_pins_follow_the_wall() {
    let mut scaler = Scaler::at_rest(undamped(one_per_node()), 10);
    scaler.policy.pin = Some(Pin { replicas: 3, until: Some(at(1010)) });
    scaler.policy.schedules.push(schedule("sale", [1100, 1200], Some(20), None));
    scaler.wall_offset = 1000;
    assert_eq!(scaler.run_until(1000), [(0, 3), (10, 10), (100, 20), (200, 10)]);
}

#[test]
fn a_stored_history_goes_on_under_another_steady_clock() {
    let mut old = Scaler::at_rest(one_per_node(), 10);
    old.policy.behavior.down.policies.push(pods_a_minute(2));
    old.resize(6);
    assert_eq!(old.run_until(310), [(300, 8)]);
    old.resize(4);
    old.wall_offset = TWO_DAYS;

    let stored = old.history.clone().unwrap().shifted(old.clocks().offset());
    let mut new = Scaler { history: Some(stored), now: TWO_DAYS + 310, wall_offset: 0, ..old };
    assert_eq!(new.run_until(TWO_DAYS + 1000), [(TWO_DAYS + 360, 6), (TWO_DAYS + 610, 4)]);
}
