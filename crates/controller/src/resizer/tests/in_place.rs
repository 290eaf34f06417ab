//! Stories of resizing in place. Each starts with three pods of 535Mi, on 100 nodes.

use std::time::Duration;

use scaling_core::resize::Room;
use serde_json::{Value, json};

use super::{
    fleet::{Done, PODS},
    world::World,
};
use crate::{
    resizer::{news::News, pod_queue::PodFailure, rights::Right},
    target::Guard,
};

const MINUTE: u64 = 60;
const DAY: u64 = 86_400;

impl World {
    fn after(&mut self, seconds: u64, happening: impl FnOnce(&mut Self)) -> &mut Self {
        happening(self);
        self.settle();
        self.pass(Duration::from_secs(seconds));
        self
    }

    fn wait(&mut self, seconds: u64) -> &mut Self {
        self.after(seconds, |_| {})
    }

    /// It asks for 1035Mi.
    fn grow(&mut self) -> &mut Self {
        self.after(30, |world| world.set_nodes(200))
    }

    /// The template's size, the pods' limits and `Ready`.
    #[track_caller]
    fn expect(&mut self, template: u64, limits: [u64; PODS], ready: &str) -> &mut Self {
        let found = (self.memory(), self.fleet().limits(), self.ready().to_owned());
        assert_eq!(found, (template, limits.to_vec(), ready.into()), "{:#?}", self.status);
        self
    }

    #[track_caller]
    fn expect_text(&mut self, text: &str) -> &mut Self {
        let status = json!(*self.status).to_string();
        assert!(status.contains(text), "{status}");
        self
    }

    fn restarts(&mut self) -> usize {
        self.fleet().births as usize - PODS
    }

    fn kills(&self) -> Vec<&str> {
        let kills = self.news.iter().filter_map(|news| match news {
            News::OomKilled(message) => message.split_once("at a limit of ").map(|(_, end)| end),
            _ => None,
        });
        kills.collect()
    }
}

fn start(more: Value) -> World {
    let mut world = World::in_place(&more);
    world.wait(5).expect(535, [535; 3], "Reconciled");
    world
}

#[test]
fn one_pod_tries_a_size_before_the_others_and_before_new_pods_get_it() {
    let mut world = start(json!({}));
    world.fleet().is_silent = true;
    world.grow().wait(29);
    assert_eq!((world.fleet().log.len(), world.size_at_birth()), (1, 535));
    // That pod's node may be down.
    assert_eq!(world.wait(1).fleet().log.len(), 2);

    world.after(0, |world| world.fleet().is_silent = false).expect(535, [1035; 3], "Reconciled");
    assert_eq!((world.restarts(), world.size_at_birth()), (0, 1035));
    assert_eq!(json!(world.status.pods), json!({ "total": 3, "resized": 3 }));
    assert!(matches!(&world.news[..], [News::Resized(it)] if !it.write.restarts_pods()));
}

#[test]
fn a_new_leader_finishes_a_resize_and_one_with_no_status_keeps_what_the_pods_have() {
    let mut world = start(json!({}));
    world.fleet().is_silent = true;
    world.grow().crash();
    world.after(5, |world| world.fleet().is_silent = false).expect(535, [1035; 3], "Reconciled");

    world.after(DAY - MINUTE, |world| {
        world.set_nodes(100);
        world.lose_status();
    });
    assert_eq!(world.expect(535, [1035; 3], "Reconciled").size_at_birth(), 1035);
    assert_eq!(world.wait(2 * MINUTE).expect(535, [535; 3], "Reconciled").restarts(), 0);
}

#[test]
fn a_pod_that_was_born_with_another_size_is_resized_at_once() {
    let mut world = start(json!({}));
    world.grow().after(0, |world| {
        world.fleet().skips_policy = true;
        world.fleet().pods.pop();
    });
    world.expect(535, [1035; 3], "Reconciled");
    assert!(matches!(world.news.last(), Some(News::Corrected { .. })), "{:?}", world.news);
}

#[test]
fn a_raise_of_the_template_becomes_the_size_in_force_and_a_cut_does_not() {
    let mut world = start(json!({}));
    world.grow().after(MINUTE, |world| world.set_memory(100)).expect(100, [1035; 3], "Reconciled");
    world.after(DAY - MINUTE, |world| world.set_memory(4000)).expect(4000, [4000; 3], "Reconciled");
    world.wait(2 * MINUTE).expect(4000, [1035; 3], "Reconciled");
}

#[test]
fn an_absent_request_is_managed_with_the_limit_that_it_follows() {
    let memory = json!({ "base": "35Mi", "step": "4Mi", "nodesPerStep": 1 });
    let containers = json!([{ "name": "server", "limits": { "memory": memory } }]);
    let mut world = World::in_place(&json!({ "containers": containers }));
    world.change(&json!({ "resources": { "requests": null } }));
    let status = json!(*world.wait(5).grow().status);
    let value = |field| json!({ "container": "server", "field": field, "resource": "memory", "amount": "1035Mi", "template": "535Mi", "active": true });
    assert_eq!(status["newPods"]["values"], json!([value("requests"), value("limits")]));
    assert!(!status["explanation"].to_string().contains("still get"), "{status}");
}

#[test]
fn while_it_is_suspended_new_pods_keep_its_size_until_the_template_changes() {
    let mut world = start(json!({}));
    world.grow().after(0, |world| world.edit(&json!({ "suspend": true })));
    world.after(0, World::crash).expect_text("1035Mi");
    assert_eq!(world.size_at_birth(), 1035);
    assert_eq!(world.after(0, |world| world.set_memory(900)).size_at_birth(), 900);
    world.after(0, |world| world.edit(&json!({}))).expect(900, [900; 3], "Reconciled");
}

#[test]
fn a_refused_resize_is_taken_back_and_tried_again_each_hour() {
    let mut world = start(json!({}));
    world.fleet().quota = Some(1000);
    world.grow().expect(535, [535; 3], "ResizeBlocked").expect_text("exceeded quota");
    assert_eq!(world.size_at_birth(), 535);
    world.after(59 * MINUTE, |world| world.fleet().quota = None);
    world.expect(535, [535; 3], "ResizeBlocked").wait(MINUTE).expect(535, [1035; 3], "Reconciled");
}

#[test]
fn a_pod_that_vanishes_or_a_server_that_fails_costs_only_time() {
    for code in [404, 409, 500] {
        let mut world = start(json!({}));
        world.fleet().failing_resizes = vec![code; 4];
        assert_eq!(world.grow().wait(MINUTE).expect(535, [1035; 3], "Reconciled").restarts(), 0);
    }
}

#[test]
fn growth_that_finds_no_room_becomes_a_rollout() {
    for (room, wait) in [(Room::TooSmall, 0), (Room::Taken, 5 * MINUTE)] {
        let mut world = start(json!({}));
        world.fleet().pods.iter_mut().for_each(|pod| pod.room = Some((600, room)));
        world.after(29 + wait, |world| world.set_nodes(200)).expect(535, [535; 3], "Reconciled");
        assert_eq!(world.wait(1).expect(1035, [1035; 3], "Reconciled").restarts(), PODS);
        assert_eq!(world.after(0, |world| world.set_memory(100)).size_at_birth(), 1035);
    }
}

#[test]
fn a_typo_that_is_mended_while_pods_wait_for_room_is_not_rolled_out() {
    let of = |base: &str| {
        let memory = json!({ "memory": { "base": base } });
        json!({ "containers": [{ "name": "server", "requests": memory, "limits": memory }] })
    };
    let mut world = start(json!({}));
    world.fleet().pods.iter_mut().for_each(|pod| pod.room = Some((700, Room::Taken)));
    world.after(MINUTE, |world| world.edit(&of("6000Mi"))).expect_text("Waiting for room");
    world.after(10 * MINUTE, |world| world.edit(&of("600Mi"))).expect(535, [600; 3], "Reconciled");
    assert_eq!(world.restarts(), 0);
}

#[test]
fn where_the_api_server_knows_that_a_node_cannot_resize_only_growth_is_a_rollout() {
    for verdict in [|| PodFailure::TooLarge, || PodFailure::Unsupported] {
        let mut world = start(json!({}));
        world.fleet().verdict = Some(verdict);
        world.grow().wait(2).expect(1035, [1035; 3], "Reconciled");
    }
    let mut world = start(json!({}));
    world.fleet().verdict = Some(|| PodFailure::Unsupported);
    world.after(2 * DAY, |world| world.set_nodes(20)).expect(535, [535; 3], "Reconciled");
    assert_eq!(world.size_at_birth(), 135);
}

#[test]
fn a_rollout_to_the_size_that_the_template_still_has_replaces_the_pods_too() {
    let mut world = start(json!({}));
    world.after(DAY, |world| world.set_nodes(20)).expect(535, [135; 3], "Reconciled");
    world.fleet().pods.iter_mut().for_each(|pod| pod.room = Some((200, Room::TooSmall)));
    world.after(MINUTE, |world| world.set_nodes(100)).expect(535, [535; 3], "Reconciled");
}

#[test]
fn a_shrink_below_what_a_pod_uses_is_taken_back_and_its_timer_starts_afresh() {
    let mut world = start(json!({}));
    world.fleet().usage = 200;
    world.after(DAY, |world| world.set_nodes(20)).expect(535, [535; 3], "Reconciled");
    let resizes = [Done::Resized { from: 535, to: 135 }, Done::Resized { from: 135, to: 535 }];
    assert_eq!((&world.fleet().log[..]), resizes);
    world.after(DAY - MINUTE, |world| world.fleet().usage = 100).expect(
        535,
        [535; 3],
        "Reconciled",
    );
    assert_eq!(world.wait(MINUTE).expect(535, [135; 3], "Reconciled").restarts(), 0);
}

#[test]
fn a_change_of_mode_moves_the_size_to_the_template_and_back_without_losing_it() {
    let mut world = start(json!({}));
    world.grow().after(2, |world| world.edit(&json!({ "updateMode": "Rollout" })));
    assert_eq!(world.expect(1035, [1035; 3], "Reconciled").status.new_pods, None);
    world.after(0, |world| world.edit(&json!({}))).after(30, |world| world.set_nodes(400));
    assert_eq!(world.expect(1035, [2035; 3], "Reconciled").restarts(), PODS);
}

#[test]
fn a_change_of_mode_finishes_a_resize_to_the_size_that_the_template_has() {
    let mut world = start(json!({}));
    world.after(DAY, |world| world.set_nodes(20)).fleet().is_silent = true;
    world.after(MINUTE, |world| world.set_nodes(100)).expect(535, [135; 3], "Reconciled");
    world.after(2, |world| world.edit(&json!({ "updateMode": "Rollout" })));
    world.expect(535, [535; 3], "Reconciled");
}

#[test]
fn without_the_policies_or_a_right_it_rolls_out_and_says_why() {
    let mut world = start(json!({}));
    world.facts.guard = Guard::NotInstalled;
    world
        .grow()
        .wait(2)
        .expect(1035, [1035; 3], "Reconciled")
        .expect_text("policies are not installed");

    let mut world = start(json!({}));
    world.missing_right = Some(Right::ResizePods);
    world.grow().wait(30).expect(1035, [1035; 3], "Reconciled").expect_text("inPlace: true");
}

#[test]
fn a_right_that_is_missing_for_a_moment_restarts_no_pod() {
    let mut world = start(json!({}));
    world.grow().missing_right = Some(Right::ResizePods);
    world.after(10, World::crash).after(MINUTE, |world| world.missing_right = None);
    assert_eq!(world.expect(535, [1035; 3], "Reconciled").restarts(), 0);
}

#[test]
fn an_oom_loop_ends_with_no_help_in_either_mode_and_no_shrink_brings_it_back() {
    for (mode, template) in [("InPlaceOrRollout", 535), ("Rollout", 1205)] {
        let mut world = start(json!({ "updateMode": mode }));
        world.after(2 * MINUTE, |world| world.fleet().usage = 900);
        world.expect(template, [1205; 3], "Reconciled").expect_text("x 2.25 since an OOM kill");
        let mut kills = world.kills();
        kills.retain(|kill| kill.contains("too low"));
        let raise =
            |from, to| format!("{from}Mi: the formula is too low, so the limit goes to {to}Mi");
        assert_eq!(kills, [raise(535, 803), raise(803, 1205)]);

        let (spec, news) = (json!({ "updateMode": mode }), world.news.len());
        world.after(0, |world| world.edit(&json!({ "suspend": true }))).after(0, World::crash);
        world.after(3 * DAY, |world| world.edit(&spec)).expect(template, [1205; 3], "Reconciled");
        assert_eq!(world.news.len(), news, "{:?}", world.news);
    }
}

#[test]
fn a_factor_outlives_a_leader_that_dies_as_it_raises_the_limit() {
    let mut world = start(json!({ "updateMode": "Rollout" }));
    world.dies_at_write = true;
    world.after(3 * DAY, |world| world.fleet().usage = 600).expect(803, [803; 3], "Reconciled");
    assert_eq!(world.restarts(), PODS);
}

#[test]
fn crashing_pods_are_evicted_one_at_a_time_and_resized_if_that_is_refused() {
    let mut world = start(json!({}));
    world.after(2, |world| world.fleet().usage = 600).expect(
        535,
        [535, 535, 803],
        "PodsUnavailable",
    );
    world.expect_text("keeps being OOM-killed").wait(8).expect(535, [803; 3], "Reconciled");

    let mut world = start(json!({}));
    world.fleet().refuses_evictions = true;
    world.after(2, |world| world.fleet().usage = 600);
    assert_eq!(world.fleet().log, [Done::Resized { from: 535, to: 803 }; PODS]);
    assert_eq!(world.news.iter().filter(|it| matches!(it, News::NotEvicted { .. })).count(), 1);
}

#[test]
fn a_crashing_pod_is_resized_if_a_quota_would_refuse_its_replacement() {
    let mut world = start(json!({}));
    world.count_pods_of_quota("11");
    world.after(2, |world| world.fleet().usage = 600);
    assert_eq!(world.fleet().log, [Done::Resized { from: 535, to: 803 }; PODS]);
}

#[test]
fn a_kill_under_a_limit_that_was_never_in_force_raises_nothing() {
    let mut world = start(json!({}));
    world.fleet().is_silent = true;
    world.grow().after(MINUTE, |world| world.fleet().usage = 600);
    world.expect(535, [1035; 3], "Reconciled");
}

#[test]
fn a_replacement_that_is_born_too_small_ends_the_evictions() {
    let mut world = start(json!({}));
    world.fleet().skips_policy = true;
    assert_eq!(world.after(DAY, |world| world.fleet().usage = 600).restarts(), 1);
}

#[test]
fn a_kill_from_before_the_resizer_does_not_count_and_one_during_a_failover_does() {
    let mut world = World::in_place(&json!({}));
    world.fleet().usage = 600;
    world.wait(MINUTE).expect(535, [535; 3], "PodsUnavailable");
    assert_eq!(world.kills(), [""; 0]);

    world.crash();
    let now = world.now;
    world.after(MINUTE, |world| world.fleet().crash_again(now)).expect(535, [803; 3], "Reconciled");
}

#[test]
fn a_setting_for_kills_says_so_if_no_memory_limit_is_managed() {
    let mut world = World::new();
    world.after(0, |world| world.edit(&json!({ "onOOMKill": "Raise" })));
    world.expect_text("onOOMKill does nothing");
}

#[test]
fn with_report_a_kill_changes_nothing() {
    let mut world = start(json!({ "onOOMKill": "Report" }));
    world.after(DAY, |world| world.fleet().usage = 600).expect(535, [535; 3], "PodsUnavailable");
    assert_eq!(world.kills(), ["535Mi: onOOMKill is Report, so raise the formula yourself"; PODS]);
}
