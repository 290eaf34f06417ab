use scaling_core::{LimitReason, resize::Delay};

use super::NOTHING;
use crate::resizer::{DAY, HOUR, Resizer, instant};

/// A GitOps tool resets the value three times, a minute apart.
fn contested() -> Resizer {
    let mut resizer = Resizer::at_rest();
    resizer.remove("memory");
    for _ in 0..3 {
        assert!(!resizer.wait(60).decide().is_contested());
        resizer.edit("memory", "100Mi");
    }
    assert!(resizer.wait(0).restart().decide().is_contested());
    assert_eq!(resizer.log(), ["0: memory 535Mi", "60: memory 535Mi", "120: memory 535Mi"]);
    resizer.writes.clear();
    resizer
}

#[test]
fn an_edit_within_the_band_is_left_alone() {
    let mut resizer = Resizer::at_rest();
    resizer.edit("memory", "435Mi").wait(DAY).edit("memory", "663Mi").wait(7 * DAY);
    assert_eq!(resizer.log(), NOTHING);
}

#[test]
fn a_cut_or_a_removal_is_undone_at_once() {
    let mut resizer = Resizer::at_rest();
    resizer.wait(5).edit("memory", "434Mi").wait(5).remove("memory");
    assert_eq!(resizer.wait(5).log(), ["5: memory 535Mi", "10: memory 535Mi"]);
}

#[test]
fn a_raise_gets_a_whole_wait() {
    let mut resizer = Resizer::at_rest();
    resizer.nodes(50).wait(DAY - 1).edit("memory", "2Gi").wait(7 * DAY);
    assert_eq!(resizer.log(), ["172799: memory 287Mi"]);
}

#[test]
fn a_fight_is_corrected_once_an_hour_for_as_long_as_it_lasts() {
    let mut resizer = contested();
    assert_eq!(resizer.decide().limit(), Some(LimitReason::ScaleUpLimit));
    assert_eq!(resizer.decide().next_change(), Some(instant(120 + HOUR)));
    for _ in 0..3 * 20 {
        assert!(resizer.wait(180).edit("memory", "100Mi").wait(0).decide().is_contested());
    }
    assert_eq!(resizer.log(), ["3720: memory 535Mi", "7320: memory 535Mi", "10920: memory 535Mi"]);
}

#[test]
fn a_contest_ends_an_hour_after_a_correction_that_stands() {
    let mut resizer = contested();
    assert!(resizer.wait(2 * HOUR - 61).decide().is_contested());
    assert!(!resizer.wait(1).decide().is_contested());
    resizer.edit("memory", "100Mi").wait(0);
    assert_eq!(resizer.log(), ["3720: memory 535Mi", "7320: memory 535Mi"]);
}

#[test]
fn growth_does_not_wait_while_the_last_correction_stands() {
    let mut resizer = contested();
    resizer.wait(HOUR).nodes(126).wait(30);
    assert_eq!(resizer.log(), ["3720: memory 535Mi", "3810: memory 667Mi"]);
}

#[test]
fn a_contest_can_be_ended_by_hand() {
    let mut resizer = contested();
    resizer.history.as_mut().unwrap().note_edit();
    assert_eq!(resizer.wait(0).log(), ["180: memory 535Mi"]);
}

#[test]
fn a_fight_over_a_shrink_is_a_contest_too() {
    let mut resizer = Resizer::at_rest();
    resizer.policy.shrink_after = Delay::from_secs(0);
    for _ in 0..20 {
        resizer.edit("memory", "2Gi").wait(60);
    }
    assert_eq!(resizer.log().len(), 3);
    assert_eq!(resizer.decide().limit(), Some(LimitReason::ScaleDownLimit));
}

#[test]
fn overwrites_far_apart_and_a_run_of_edits_are_no_contest() {
    let mut resizer = Resizer::at_rest();
    for _ in 0..10 {
        assert!(!resizer.edit("memory", "100Mi").wait(HOUR / 2).decide().is_contested());
    }
    resizer.wait(HOUR);
    for amount in ["1Gi", "2Gi", "3Gi", "4Gi"] {
        assert!(!resizer.edit("memory", amount).wait(1).decide().is_contested());
    }
}

#[test]
fn a_contests_wait_ends_when_the_other_writer_sets_something_new() {
    let mut resizer = contested();
    assert_eq!(resizer.wait(60).remove("memory").wait(0).log(), ["240: memory 535Mi"]);

    // Also if that is its first write after our hourly correction.
    let mut resizer = contested();
    resizer.wait(HOUR).remove("memory").wait(0);
    assert_eq!(resizer.log(), ["3720: memory 535Mi", "3780: memory 535Mi"]);
}

#[test]
fn a_writer_that_always_sets_something_new_gets_three_early_corrections_an_hour() {
    let mut resizer = contested();
    for minute in 1..60 {
        resizer.edit("memory", &format!("{minute}Mi")).wait(60).restart();
    }
    assert_eq!(resizer.log(), ["180: memory 535Mi", "240: memory 535Mi", "300: memory 535Mi"]);
}

#[test]
fn a_target_that_was_created_again_has_no_contest_and_no_timers() {
    let mut resizer = Resizer::at_rest();
    for uid in 1..=5 {
        resizer.workload.uid = uid.to_string();
        assert!(!resizer.remove("memory").wait(60).decide().is_contested());
    }
    assert_eq!(resizer.log().len(), 5);

    resizer.writes.clear();
    resizer.nodes(50).wait(DAY - 1).restart().workload.uid = "6".into();
    assert_eq!(resizer.wait(7 * DAY).log(), [format!("{}: memory 287Mi", 300 + 2 * DAY - 1)]);
}

#[test]
fn only_a_write_that_undoes_a_cut_is_a_restore() {
    let restores = |resizer: &Resizer| resizer.decide().write().unwrap().restores();
    assert!(restores(Resizer::at_rest().edit("memory", "100Mi")));
    assert!(restores(Resizer::at_rest().remove("memory")));

    let mut grown = Resizer::at_rest();
    grown.edit("memory", "100Mi").wait(0).nodes(200).wait(29).clock += 1;
    assert!(!restores(&grown));
    let mut first_met = Resizer::at_rest();
    first_met.edit("memory", "100Mi").history = None;
    assert!(!restores(&first_met));
}
