//! A rollout of ours that costs pods is taken back.

use scaling_core::{
    LimitReason,
    resize::{Obstacle, Pods},
};

use super::{GROWN, SURGING, WELL};
use crate::resizer::{DAY, HOUR, Resizer, instant, key, memory, per_node, values};

const REFUSED: Obstacle<'_> = Obstacle::Refused("exceeded quota");

fn stalled(obstacle: Obstacle<'static>) -> Pods<'static> {
    Pods { available: 2, obstacle: Some(obstacle), ..WELL }
}

/// At second 30, just after a resize whose rollout is now in this state.
fn resized(pods: Pods<'static>) -> Resizer {
    let mut resizer = Resizer::at_rest();
    resizer.pods = Some(WELL);
    resizer.nodes(200).wait(29).rolling_out = true;
    resizer.wait(1).pods = Some(pods);
    resizer
}

#[test]
fn each_kind_of_stall_has_its_wait() {
    for (obstacle, back) in [
        (REFUSED, "35: memory 535Mi"),
        (Obstacle::Missing, "60: memory 535Mi"),
        (Obstacle::Unschedulable("Insufficient memory"), "330: memory 535Mi"),
    ] {
        let mut resizer = resized(stalled(obstacle));
        assert_eq!(resizer.wait(1).restart().wait(30 * DAY).log(), [GROWN, back]);
    }
}

#[test]
fn it_says_why_and_tries_again_only_at_an_edit() {
    let mut resizer = resized(stalled(REFUSED));
    resizer.wait(5).pods = Some(WELL);
    assert_eq!(resizer.restart().nodes(300).wait(30 * DAY).log().len(), 2);
    assert_eq!(resizer.decide().limit(), Some(LimitReason::ScaleUpLimit));
    assert_eq!(
        resizer.decide().blocked().unwrap(),
        "the resize was taken back: with memory 1035Mi, new pods were refused (exceeded quota). \
         It is tried again when the resizer's spec is edited"
    );
    assert_eq!(resizer.clone().nodes(100).decide().blocked(), None);

    resizer.history.as_mut().unwrap().note_edit();
    assert_eq!(resizer.wait(0).log().len(), 3);
    assert_eq!(resizer.decide().blocked(), None);
}

#[test]
fn it_tries_again_hourly_if_new_pods_start_first() {
    let mut resizer = resized(stalled(REFUSED));
    resizer.workload.strategy.order = SURGING;
    resizer.wait(5).pods = Some(WELL);
    resizer.wait(HOUR).pods = Some(stalled(REFUSED));
    assert_eq!(
        resizer.wait(60).log(),
        [GROWN, "35: memory 535Mi", "3635: memory 1035Mi", "3640: memory 535Mi"]
    );
}

#[test]
fn meanwhile_a_cut_is_undone_to_the_size_that_ran() {
    let mut resizer = resized(stalled(REFUSED));
    resizer.wait(5).pods = Some(WELL);
    assert_eq!(resizer.floors(), "memory 535Mi");
    assert_eq!(resizer.remove("memory").wait(DAY).log()[2..], ["35: memory 535Mi"]);
}

#[test]
fn a_rollout_that_loses_no_pod_or_still_moves_is_no_stall() {
    for pods in [
        Pods { obstacle: Some(REFUSED), ..WELL },
        Pods { wanted: 2, ..stalled(REFUSED) },
        Pods { are_changing: true, ..stalled(REFUSED) },
        Pods { available: 0, ..WELL },
    ] {
        assert_eq!(resized(pods).wait(DAY).log(), [GROWN], "{pods:?}");
    }
}

#[test]
fn a_refusal_that_began_while_a_pod_was_terminating_gets_as_long_again_to_pass() {
    let mut resizer = resized(Pods { are_changing: true, ..stalled(REFUSED) });
    resizer.wait(30).pods = Some(stalled(REFUSED));
    assert_eq!(resizer.wait(DAY).log(), [GROWN, "95: memory 535Mi"]);

    // The refusals began before any pod was lost, and the wait has an end.
    let mut resizer = resized(Pods { obstacle: Some(REFUSED), ..WELL });
    resizer.wait(HOUR).pods = Some(stalled(REFUSED));
    assert_eq!(resizer.wait(DAY).log(), [GROWN, "3930: memory 535Mi"]);
}

#[test]
fn pods_that_were_missing_before_are_not_our_doing() {
    let mut resizer = Resizer::at_rest();
    resizer.pods = Some(stalled(REFUSED));
    assert_eq!(resizer.nodes(200).wait(DAY).log(), [GROWN]);
}

#[test]
fn pods_that_were_starting_before_would_have_run() {
    let mut resizer = Resizer::at_rest();
    resizer.pods = Some(Pods { available: 0, are_changing: true, ..WELL });
    resizer.nodes(200).wait(30).pods = Some(Pods { available: 0, ..stalled(REFUSED) });
    assert_eq!(resizer.wait(DAY).log(), [GROWN, "35: memory 535Mi"]);
}

#[test]
fn a_write_that_got_no_answer_goes_on_trial_in_whatever_form_it_shows() {
    let mut resizer = Resizer::at_rest();
    resizer.pods = Some(WELL);
    resizer.nodes(200).wait(29).clock += 1;
    let write = resizer.decide().write().cloned().unwrap();
    resizer.history.as_mut().unwrap().note_unanswered(&write);
    resizer.restart().edit("memory", "1Gi").pods = Some(stalled(REFUSED));
    assert_eq!(resizer.wait(DAY).log(), ["35: memory 535Mi"]);
}

#[test]
fn a_daemon_set_would_have_had_a_pod_on_each_node_that_has_just_joined() {
    let missing = Pods { wanted: 6, obstacle: Some(Obstacle::Missing), ..WELL };
    for before in [WELL, missing] {
        let mut resizer = Resizer::at_rest();
        (resizer.workload.strategy.is_per_node, resizer.pods) = (true, Some(before));
        resizer.nodes(200).wait(29).clock += 1;
        let write = resizer.decide().write().cloned().unwrap();
        write.apply_to(&mut resizer.workload.values);
        resizer.history.as_mut().unwrap().record(&write, &resizer.workload, instant(30));

        (resizer.rolling_out, resizer.pods) = (true, Some(Pods { available: 5, ..missing }));
        assert_eq!(resizer.wait(DAY).log(), ["60: memory 535Mi"]);
    }
}

#[test]
fn nothing_goes_back_once_the_rollout_has_ended_or_someone_else_has_changed_the_values() {
    let mut ended = resized(WELL);
    ended.rolling_out = false;
    ended.wait(1).pods = Some(stalled(REFUSED));
    assert_eq!(ended.wait(DAY).log(), [GROWN]);

    assert_eq!(resized(stalled(REFUSED)).edit("memory", "1Gi").wait(DAY).log(), [GROWN]);
}

#[test]
fn two_resizes_in_one_rollout_go_back_to_the_values_before_both() {
    let formulas = [("memory", memory()), ("cpu", per_node("0", "1m"))];
    let mut resizer = Resizer::new(&formulas, &[("memory", "535Mi")]);
    (resizer.pods, resizer.rolling_out) = (Some(WELL), true);
    resizer.wait(0).nodes(200).wait(30).pods = Some(stalled(REFUSED));
    resizer.wait(4).clock += 1;
    assert_eq!(resizer.decide().write().unwrap().removals(), [key("cpu")]);
    assert_eq!(resizer.wait(DAY).workload.values, values(&[("memory", "535Mi")]));
}

fn edited(resizer: &mut Resizer) -> &mut Resizer {
    resizer.history.as_mut().unwrap().note_edit();
    resizer
}

#[test]
fn a_resize_with_no_replicas_is_on_trial_until_there_are_some() {
    let mut resizer = Resizer::at_rest();
    resizer.pods = Some(Pods { wanted: 0, available: 0, ..WELL });
    resizer.nodes(200).wait(HOUR).restart().pods = Some(Pods { available: 0, ..stalled(REFUSED) });
    assert_eq!(resizer.wait(DAY).log(), [GROWN, "3605: memory 535Mi"]);
}

#[test]
fn a_size_that_cannot_run_goes_as_soon_as_it_is_no_longer_wanted() {
    let no_node = Some(Obstacle::Unschedulable("Insufficient memory"));
    for pods in
        [Pods { obstacle: no_node, ..WELL }, Pods { available: 0, obstacle: no_node, ..WELL }]
    {
        let mut resizer = Resizer::at_rest();
        (resizer.pods, resizer.rolling_out) = (Some(WELL), true);
        resizer.pin(&[("memory", "200Gi")], None).wait(0).pods = Some(pods);
        resizer.wait(8).policy.pin = None;
        assert_eq!(edited(&mut resizer).wait(DAY).log(), ["0: memory 200Gi", "8: memory 535Mi"]);
    }
}

#[test]
fn an_edit_during_a_stall_gets_its_own_try() {
    let mut resizer = resized(stalled(REFUSED));
    resizer.wait(2).policy.formulas.insert(key("memory"), per_node("35Mi", "8Mi"));
    edited(&mut resizer).restart();
    assert_eq!(resizer.wait(3).log(), [GROWN, "35: memory 535Mi", "35: memory 2035Mi"]);
}

#[test]
fn a_pin_is_tried_without_the_size_that_failed_and_its_end_does_not_bring_that_back() {
    let mut resizer = resized(stalled(REFUSED));
    resizer.wait(5).pods = Some(WELL);
    edited(resizer.pin(&[("memory limit", "2Gi")], Some(HOUR))).wait(0).rolling_out = false;
    assert!(resizer.decide().blocked().unwrap().ends_with("when the resizer's pin is removed"));
    assert_eq!(resizer.restart().wait(DAY).log()[2..], ["35: memory limit 2Gi"]);
}

#[test]
fn a_pin_that_fails_by_itself_is_tried_once_for_each_edit() {
    let mut resizer = resized(stalled(REFUSED));
    resizer.wait(5).pods = Some(WELL);
    edited(resizer.pin(&[("memory", "2Gi")], None)).wait(0).pods = Some(stalled(REFUSED));
    assert_eq!(resizer.wait(DAY).log()[2..], ["35: memory 2Gi", "40: memory 535Mi"]);

    resizer.pods = Some(WELL);
    edited(resizer.pin(&[("memory", "600Mi")], None));
    assert_eq!(resizer.wait(0).log()[4..], ["86435: memory 600Mi"]);
}
