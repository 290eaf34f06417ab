//! The state machine against a model of its target, on a virtual clock.

use std::{sync::Arc, time::Duration};

use proportional_scaler_api::resizer::{Spec, Status};
use scaling_core::ClusterSize;
use serde_json::{Value, json};
use tokio::time::Instant;

use self::Happening::*;
use super::{
    machine::Resizer,
    target::{Reply, Request},
    template::Template,
};
use crate::{
    clock::Now,
    cluster::Failure,
    kind::{Machine, Observed},
    observe::{Cause, Pods, Record, Role, Size, Stale},
    report::Urgency,
    target::{Facts, FailedRequest},
};

const OK: &str = "Reconciled";
const DAY: u64 = 86_400;

#[derive(Debug)]
enum Happening {
    Nothing,
    Nodes(u64),
    /// Another writer sets the memory.
    Set(&'static str),
    Rename(&'static str),
    /// So many pods are available, of so many.
    Available(u32, u32),
    /// The next writes get this code, and are applied or not.
    WritesFail(u16, bool, usize),
    WatchFails(Role),
    WatchesRecover,
    Edit,
    Retarget,
    Crash,
}

struct World {
    now: Now,
    spec: Spec,
    generation: i64,
    facts: Facts,
    workload: Value,
    pods: Option<Pods>,
    failing_writes: Vec<(u16, bool)>,
    machine: Resizer,
    wake_at: Option<Instant>,
    status: Arc<Status>,
    /// The last prompt status. A crash loses those after it.
    saved: Arc<Status>,
    events: Vec<String>,
}

impl World {
    fn new() -> Self {
        let memory = json!({ "base": "35Mi", "step": "4Mi", "nodesPerStep": 1 });
        let containers = json!([{ "name": "server", "requests": { "memory": memory } }]);
        let server =
            json!({ "name": "server", "resources": { "requests": { "memory": "535Mi" } } });
        Self {
            now: Now::at_noon(),
            spec: Spec::parse(json!({ "targetRef": { "name": "a" }, "containers": containers }))
                .unwrap(),
            generation: 1,
            facts: Facts::default(),
            workload: json!({ "metadata": { "generation": 1 }, "spec": { "template": { "spec": { "containers": [server] } } } }),
            pods: None,
            failing_writes: Vec::new(),
            machine: Resizer::new(Arc::default(), Arc::default()),
            wake_at: None,
            status: Arc::default(),
            saved: Arc::default(),
            events: Vec::new(),
        }
    }

    fn apply(&mut self, happening: Happening) {
        match happening {
            Nothing => return,
            Nodes(nodes) => {
                let totals = Arc::new(ClusterSize::new(nodes, 0));
                self.facts.size = Size { totals, has_nodes: true, is_complete: true };
            }
            Set(memory) => {
                self.change(&json!({ "resources": { "requests": { "memory": memory } } }))
            }
            Rename(name) => self.change(&json!({ "name": name })),
            Available(available, expected) => {
                self.pods = Some(Pods { available, expected, ..Pods::default() })
            }
            WritesFail(code, is_applied, times) => {
                self.failing_writes = vec![(code, is_applied); times]
            }
            WatchFails(role) => {
                self.facts.stale.push(Stale::of(role, Cause::Failed, self.now.instant))
            }
            WatchesRecover => self.facts.stale.clear(),
            Edit => self.generation += 1,
            Retarget => self.spec.target.name.push_str("-other"),
            Crash => self.machine = Resizer::new(self.saved.clone(), Arc::default()),
        }
        while self.step() {}
    }

    fn change(&mut self, container: &Value) {
        json_patch::merge(
            &mut self.workload["spec"]["template"]["spec"]["containers"][0],
            container,
        );
        self.workload["metadata"]["generation"] = (self.template().generation + 1).into();
    }

    fn template(&self) -> Template {
        Template::read(serde_json::from_value(self.workload.clone()).unwrap(), [].iter())
    }

    fn pass_until(&mut self, end: Instant) {
        while let Some(next) = self.wake_at.filter(|&at| at <= end) {
            self.now = self.now + (next - self.now.instant);
            while self.step() {}
        }
        self.now = self.now + (end - self.now.instant);
    }

    /// Returns whether there was a request.
    fn step(&mut self) -> bool {
        if self.facts.stale_target().is_none() {
            let (generation, pods) = (self.template().generation, self.pods.clone());
            self.facts.record = Some(Arc::new(Record { generation, pods, ..Record::default() }));
        }
        let (generation, facts) = (self.generation, self.facts.clone());
        let observed = Observed { generation, spec: Ok(&self.spec), facts, is_last: false };
        let step = self.machine.step(&observed, self.now);
        self.wake_at = step.wake_at;
        if let Some(report) = step.report {
            self.status = report.status;
            if report.urgency >= Urgency::History {
                self.saved = self.status.clone();
            }
        }
        let reply = match step.request {
            None => return false,
            Some((Request::Read, _)) => Reply::Read(Ok(self.template())),
            Some((Request::Write { patch, change }, _)) => {
                let failure = self.failing_writes.pop();
                if failure.is_none_or(|(_, is_applied)| is_applied) {
                    self.change(&patch["spec"]["template"]["spec"]["containers"][0]);
                }
                let failed = |(code, _)| {
                    FailedRequest::retrying("patch", &"a", Failure::answered(code, "no"))
                };
                Reply::Write(change, failure.map(failed).map_or_else(|| Ok(self.template()), Err))
            }
        };
        self.events
            .extend(self.machine.handle(reply, &self.spec, self.now).map(|change| change.summary));
        true
    }
}

/// Starts at 535Mi on 100 nodes. A row is the second, what happens then, and the memory and `Ready`
/// afterwards. Returns the events.
#[track_caller]
fn play<const N: usize>(rows: [(u64, Happening, &str, &str); N]) -> Vec<String> {
    let mut world = World::new();
    let start = world.now.instant;
    world.apply(Nodes(100));
    for (second, happening, memory, ready) in rows {
        world.pass_until(start + Duration::from_secs(second));
        let label = format!("at {second} s, after {happening:?}");
        world.apply(happening);
        let found = world.template().values.values().next().unwrap().to_string();
        assert_eq!((&*found, &*world.status.conditions[0].reason), (memory, ready), "{label}");
    }
    world.events
}

#[test]
fn a_burst_of_nodes_is_one_resize() {
    let events = play([
        (0, Nodes(126), "535Mi", OK),
        (20, Nodes(200), "535Mi", OK),
        (29, Nothing, "535Mi", OK),
        (30, Nothing, "1035Mi", OK),
    ]);
    assert_eq!(events, ["memory from 535Mi to 1035Mi"]);
}

#[test]
fn a_crash_never_brings_a_shrink_forward() {
    play([
        (0, Nodes(79), "535Mi", OK),
        (1000, Edit, "535Mi", OK),
        (2000, Nodes(100), "535Mi", OK),
        (2001, Nodes(79), "535Mi", OK),
        (2002, Crash, "535Mi", OK),
        (DAY + 2000, Nothing, "535Mi", OK),
        (DAY + 2002, Nothing, "431Mi", OK),
    ]);
}

#[test]
fn a_stale_watch_blocks_a_shrink_and_no_repair() {
    play([
        (0, Nodes(79), "535Mi", OK),
        (DAY - 5, WatchFails(Role::Target), "535Mi", OK),
        (DAY + 25, Nothing, "535Mi", "WatchUnavailable"),
        (DAY + 26, Set("10Mi"), "10Mi", "WatchUnavailable"),
        (DAY + 40, Nothing, "431Mi", "WatchUnavailable"),
        (DAY + 41, WatchesRecover, "431Mi", OK),
    ]);
}

#[test]
fn a_few_conflicts_are_no_failure_and_an_unanswered_write_is_announced_once() {
    for fault in [WritesFail(409, false, 4), WritesFail(504, true, 1)] {
        let events = play([
            (0, fault, "535Mi", OK),
            (0, Set("10Mi"), "535Mi", OK),
            (99, Nothing, "535Mi", OK),
        ]);
        assert_eq!(events, ["memory from 10Mi to 535Mi"]);
    }
}

#[test]
fn a_failed_write_is_reported_and_retried() {
    for fault in [WritesFail(409, false, 5), WritesFail(422, false, 1)] {
        play([
            (0, fault, "535Mi", OK),
            (0, Set("10Mi"), "10Mi", "ScaleFailed"),
            (1, Nothing, "535Mi", OK),
        ]);
    }
}

#[test]
fn a_contest_is_corrected_once_an_hour_or_after_an_edit() {
    play([
        (0, Set("10Mi"), "535Mi", OK),
        (10, Set("10Mi"), "535Mi", OK),
        (20, Set("10Mi"), "535Mi", OK),
        (30, Set("10Mi"), "10Mi", "Contested"),
        (40, Crash, "10Mi", "Contested"),
        (3620, Nothing, "535Mi", "Contested"),
        (3630, Set("10Mi"), "10Mi", "Contested"),
        (3640, Edit, "535Mi", OK),
    ]);
}

#[test]
fn a_missing_container_stops_all_writes() {
    play([
        (0, Rename("other"), "535Mi", "TargetNotFound"),
        (1, Set("10Mi"), "10Mi", "TargetNotFound"),
        (2, Rename("server"), "535Mi", OK),
    ]);
}

#[test]
fn a_surge_pod_that_never_starts_is_reported() {
    play([
        (0, Available(1, 2), "535Mi", OK),
        (120, Nothing, "535Mi", "PodsUnavailable"),
        (121, Available(1, 1), "535Mi", OK),
    ]);
}

#[test]
fn a_new_target_does_not_inherit_the_missing_pods_of_the_old_one() {
    play([
        (0, Available(1, 2), "535Mi", OK),
        (120, Nothing, "535Mi", "PodsUnavailable"),
        (130, Retarget, "535Mi", OK),
        (250, Nothing, "535Mi", "PodsUnavailable"),
    ]);
}
