//! A Deployment, its watch, and the task's loop with no I/O.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use proportional_scaler_api::scaler::{BuiltInKind, CountSpec, Spec, Status};
use scaling_core::ClusterSize;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::{
    clock::Now,
    cluster::Failure,
    kind::{Machine, Observed},
    observe::{Cause, Count, Pods, Role, Size, Stale},
    report::{READY, Urgency},
    scaler::{
        machine::Scaler,
        target::{Reply, Request},
    },
    target::{Facts, FailedRequest, ReadError},
};

/// What becomes of a write.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Fate {
    Applied,
    /// Answered with this code, and not applied.
    Refused(u16),
    Lost,
    /// Applied, but the answer is lost.
    Unanswered,
    /// Times out, and is applied so many seconds later if the count is still the same.
    Late(u64),
}

/// What the machine did, in order.
#[derive(Clone, Debug)]
pub(super) enum Entry {
    Sent {
        from: u32,
        to: u32,
        took_effect: bool,
    },
    /// A reply showed this count.
    Learned(u32),
    Announced {
        from: u32,
        to: u32,
        restores: bool,
    },
    Reported {
        status: Arc<Status>,
        urgency: Urgency,
        is_writing: bool,
    },
}

pub(super) struct World {
    pub(super) now: Now,
    spec: Spec,
    generation: i64,
    pub(super) facts: Facts,
    /// What the API server holds.
    pub(super) replicas: u32,
    /// Counts that the watch has yet to show.
    unwatched: VecDeque<u32>,
    pub(super) watch_lags: bool,
    pub(super) fates: VecDeque<Fate>,
    pub(super) failing_reads: u32,
    pub(super) releases: u32,
    late_writes: Vec<(Instant, u32, u32)>,

    machine: Scaler,
    wake_at: Option<Instant>,
    /// The last status reported.
    pub(super) status: Arc<Status>,
    /// The last that was prompt. A crash loses those after it.
    pub(super) saved: Arc<Status>,
    pub(super) log: Vec<(Instant, Entry)>,
}

impl World {
    /// One replica for each node, with no tolerance. `fields` are added to the spec.
    pub(super) fn new(replicas: u32, fields: Value) -> Self {
        let mut world = Self {
            now: Now::at_noon(),
            spec: spec(fields),
            generation: 1,
            facts: Facts::default(),
            replicas,
            unwatched: [replicas].into(),
            watch_lags: false,
            fates: VecDeque::new(),
            failing_reads: 0,
            releases: 0,
            late_writes: Vec::new(),
            machine: Scaler::new(Arc::default(), Arc::default()),
            wake_at: None,
            status: Arc::default(),
            saved: Arc::default(),
            log: Vec::new(),
        };
        world.set_nodes(replicas);
        world.settle();
        world
    }

    pub(super) fn set_nodes(&mut self, nodes: u32) {
        let totals = Arc::new(ClusterSize::new(nodes.into(), 0));
        self.facts.size = Size { totals, has_nodes: true, is_complete: true };
    }

    /// With these nodes, and no count of its input.
    pub(super) fn lose_input(&mut self, nodes: u32, cause: Cause) {
        self.set_nodes(nodes);
        self.facts.size.is_complete = false;
        self.fail_watch(Role::Input("pods".into()), cause);
    }

    pub(super) fn set_open(&mut self, nodes: u64) {
        let totals = Arc::make_mut(&mut self.facts.size.totals);
        (totals.placeable, totals.open) = (Some(totals.nodes), Some(nodes));
    }

    pub(super) fn set_replicas(&mut self, replicas: u32) {
        if std::mem::replace(&mut self.replicas, replicas) != replicas {
            self.unwatched.push_back(replicas);
        }
    }

    pub(super) fn set_available(&mut self, available: u32) {
        let pods = Some(Pods { available, ..Pods::default() });
        self.facts.record.iter_mut().for_each(|record| Arc::make_mut(record).pods = pods.clone());
    }

    pub(super) fn edit(&mut self, fields: Value) {
        (self.spec, self.generation) = (spec(fields), self.generation + 1);
    }

    pub(super) fn fail_watch(&mut self, role: Role, cause: Cause) {
        if self.facts.stale.iter().all(|stale| stale.role != role) {
            self.facts.stale.push(Stale::of(role, cause, self.now.instant));
        }
    }

    pub(super) fn crash(&mut self) {
        self.now.steady = self.now.wall;
        self.machine = Scaler::new(self.saved.clone(), Arc::default());
        self.status = self.saved.clone();
    }

    pub(super) fn shut_down_and_start(&mut self) {
        self.step(true);
        self.saved = self.status.clone();
        self.crash();
    }

    pub(super) fn ready(&self) -> &str {
        self.status.condition(READY).map_or("", |it| &it.reason)
    }

    /// The machine steps only when it asked to be woken, or when something has changed.
    pub(super) fn pass(&mut self, time: Duration) {
        let end = self.now.instant + time;
        loop {
            let late = self.late_writes.iter().map(|&(at, ..)| at);
            let Some(next) = late.chain(self.wake_at).min().filter(|&at| at <= end) else { break };
            self.now = self.now + (next - self.now.instant);
            for (_, from, to) in
                self.late_writes.extract_if(.., |late| late.0 <= next).collect::<Vec<_>>()
            {
                if self.replicas == from {
                    self.set_replicas(to);
                }
            }
            self.settle();
        }
        self.now = self.now + (end - self.now.instant);
    }

    /// Steps until the machine rests and the watch has nothing more to show.
    pub(super) fn settle(&mut self) {
        for _ in 0..1000 {
            self.show_next_count();
            if !self.step(false) && !self.can_show_a_count() {
                return;
            }
        }
        panic!("the machine never rests: {:#?}", self.log.last_chunk::<6>());
    }

    fn can_show_a_count(&self) -> bool {
        !self.unwatched.is_empty() && !self.watch_lags && self.facts.stale_target().is_none()
    }

    fn show_next_count(&mut self) {
        if self.can_show_a_count()
            && let Some(replicas) = self.unwatched.pop_front()
        {
            let mut record = self.facts.record.as_deref().cloned().unwrap_or_default();
            (record.count, record.count_version) = (count(replicas), record.count_version + 1);
            self.facts.record = Some(Arc::new(record));
        }
    }

    /// Returns whether there was a request.
    pub(super) fn step(&mut self, is_last: bool) -> bool {
        let (generation, facts) = (self.generation, self.facts.clone());
        let step = self
            .machine
            .step(&Observed { generation, spec: Ok(&self.spec), facts, is_last }, self.now);
        self.wake_at = step.wake_at;
        if let Some(report) = step.report {
            self.status = report.status.clone();
            if report.urgency >= Urgency::History {
                self.saved = report.status.clone();
            }
            let is_writing = is_last || matches!(step.request, Some((Request::Write { .. }, _)));
            self.note(Entry::Reported {
                status: report.status,
                urgency: report.urgency,
                is_writing,
            });
        }
        let Some((request, _)) = step.request.filter(|_| !is_last) else { return false };
        let reply = self.answer(request);
        if let Reply::Read(Ok(count)) | Reply::Write(_, Ok(count)) = &reply {
            self.note(Entry::Learned(count.replicas()));
        }
        if let Some(applied) =
            self.machine.handle(reply, &self.spec, self.now).filter(|it| !it.is_repeat)
        {
            let write = applied.change.write;
            self.note(Entry::Announced {
                from: write.from(),
                to: write.to(),
                restores: write.restores(),
            });
        }
        true
    }

    fn answer(&mut self, request: Request) -> Reply {
        match request {
            Request::FindWriter => Reply::Writer(Some("helm".into())),
            Request::Release { .. } => {
                self.releases += 1;
                Reply::Released
            }
            Request::Read if self.failing_reads > 0 => {
                self.failing_reads -= 1;
                Reply::Read(Err(ReadError::Failed(self.failed(Failure::answered(503, "no")))))
            }
            Request::Read => Reply::Read(Ok(count(self.replicas))),
            Request::Write { expected, change } => {
                let (from, to) = (expected.replicas(), change.write.to());
                let fate = match self.fates.pop_front().unwrap_or(Fate::Applied) {
                    Fate::Applied if from != self.replicas => Fate::Refused(422),
                    Fate::Unanswered if from != self.replicas => Fate::Lost,
                    fate => fate,
                };
                let took_effect = matches!(fate, Fate::Applied | Fate::Unanswered);
                self.note(Entry::Sent { from, to, took_effect });
                if took_effect {
                    self.set_replicas(to);
                }
                if let Fate::Late(seconds) = fate {
                    self.late_writes.push((
                        self.now.instant + Duration::from_secs(seconds),
                        from,
                        to,
                    ));
                }
                let reply = match fate {
                    Fate::Applied => Ok(count(to)),
                    Fate::Refused(code) => Err(self.failed(Failure::answered(code, "no"))),
                    _ => Err(self.failed(Failure::unanswered("timed out"))),
                };
                Reply::Write(change, reply)
            }
        }
    }

    fn failed(&self, failure: Failure) -> FailedRequest {
        let rule = (&BuiltInKind::Deployment.api_resource(), Some("scale"), "get, patch");
        FailedRequest::new("patch", &self.spec.target, rule, failure)
    }

    fn note(&mut self, entry: Entry) {
        self.log.push((self.now.instant, entry));
    }
}

/// A `behavior` with this window for scaling down, and these policies.
pub(super) fn damped(window: u64, policies: Value) -> Value {
    let mut down = json!({ "stabilizationWindowSeconds": window, "tolerance": 0 });
    if !policies.is_null() {
        down["policies"] = policies;
    }
    json!({ "behavior": { "scaleUp": { "tolerance": 0 }, "scaleDown": down } })
}

fn spec(fields: Value) -> Spec {
    let mut spec = json!({ "scaleTargetRef": { "kind": "Deployment", "name": "dns" }, "linear": { "nodesPerReplica": 1 } });
    json_patch::merge(&mut spec, &damped(60, Value::Null));
    json_patch::merge(&mut spec, &fields);
    Spec::parse(spec).unwrap()
}

fn count(replicas: u32) -> Count {
    Count {
        uid: "1".into(),
        spec: CountSpec::deserialize(json!({ "replicas": replicas })).unwrap(),
    }
}
