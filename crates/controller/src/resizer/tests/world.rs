//! A resizer of 35Mi and 4Mi for each node, its Deployment, and the API server between them.

use std::{mem, sync::Arc, time::Duration};

use parking_lot::Mutex;
use proportional_scaler_api::resizer::{Spec, Status, WorkloadKind};
use scaling_core::{
    ClusterSize,
    resize::{Allowance, Growth, LimitRange, Measure, Quota},
};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::fleet::{Fleet, mebibytes};
use crate::{
    clock::Now,
    cluster::Failure,
    kind::{Machine, Observed},
    observe::{Count, KnownRules, PodStates, Pods, Record, Size, Stale},
    report::{Notice, Urgency},
    resizer::{
        machine::Resizer,
        news::{Change, News},
        rights::Right,
        surroundings::{Subject, Surroundings},
        target::{Reply, Request},
        template::Template,
    },
    target::{Facts, FailedRequest, Guard},
};

const REPLICAS: u32 = 2;

pub(super) struct World {
    pub(super) now: Now,
    pub(super) subject: Subject,
    pub(super) generation: i64,
    pub(super) facts: Facts,
    pub(super) around: Arc<Mutex<Around>>,
    workload: Value,
    /// The Deployment's status, unless there is a quota.
    pub(super) pods: Option<Pods>,
    /// Pods of more mebibytes than this are refused, and any others are available at once.
    pub(super) quota: Option<u64>,
    /// What becomes of the mebibytes that we write.
    pub(super) admission: fn(u64) -> u64,
    /// The codes that the next writes get, and whether each is applied.
    pub(super) failing_writes: Vec<(u16, bool)>,
    /// The pods, one by one. Where they are there, the limit is managed as the request is.
    fleet: Option<Fleet>,
    pub(super) missing_right: Option<Right>,
    /// The next write is applied, and the operator dies before it has the reply.
    pub(super) dies_at_write: bool,
    machine: Resizer,
    wake_at: Option<Instant>,
    pub(super) status: Arc<Status>,
    /// The last prompt status. A crash loses those after it.
    saved: Arc<Status>,
    pub(super) sent: Vec<Sent>,
    pub(super) news: Vec<News>,
    pub(super) notices: Vec<Notice>,
}

pub(super) struct Around {
    pub(super) limit_ranges: KnownRules<LimitRange>,
    pub(super) quotas: KnownRules<Quota>,
    pub(super) pods: Result<PodStates, Stale>,
}

/// A write, in mebibytes.
#[derive(Debug)]
pub(super) struct Sent {
    pub(super) at: Instant,
    pub(super) from: u64,
    pub(super) to: u64,
    pub(super) takes_back: bool,
    pub(super) is_applied: bool,
    pub(super) was_stale: bool,
}

impl Surroundings for Arc<Mutex<Around>> {
    fn namespace(&self) -> &str {
        "default"
    }

    fn limit_ranges(&self) -> KnownRules<LimitRange> {
        self.lock().limit_ranges.clone()
    }

    fn quotas(&self) -> KnownRules<Quota> {
        self.lock().quotas.clone()
    }

    fn reserved(&self) -> Growth {
        Growth::default()
    }

    fn reserve(&self, _: Growth) {}

    fn pods(&self, _: &Spec, _: &str, last_kill: u64) -> Result<PodStates, Stale> {
        let mut states = self.lock().pods.clone()?;
        states.kills.retain(|kill| kill.serial > last_kill);
        Ok(states)
    }
}

fn spec(has_fleet: bool, more: &Value) -> Spec {
    let memory = json!({ "base": "35Mi", "step": "4Mi", "nodesPerStep": 1 });
    let containers = json!([{ "name": "server", "requests": { "memory": memory } }]);
    let mut spec = json!({ "targetRef": { "name": "a" }, "containers": containers });
    if has_fleet {
        spec["containers"][0]["limits"] = json!({ "memory": memory });
        spec["updateMode"] = "InPlaceOrRollout".into();
    }
    json_patch::merge(&mut spec, more);
    Spec::parse(spec).unwrap()
}

impl World {
    /// Gives the namespace a quota of ten pods. No trigger fires.
    pub(super) fn count_pods_of_quota(&mut self, used: &str) {
        let [hard, used] = ["10", used].map(|pods| pods.parse().unwrap());
        let allowances =
            vec![Allowance { name: "pods".into(), measure: Measure::Pods, hard, used }];
        self.around.lock().quotas.rules = Some(vec![Quota { allowances, ..Quota::default() }]);
    }

    /// At 535Mi on 100 nodes, before the first step.
    pub(super) fn new() -> Self {
        let (limit_ranges, quotas) = Default::default();
        let around = Around { limit_ranges, quotas, pods: Ok(PodStates::default()) };
        let around = Arc::new(Mutex::new(around));
        let pod = json!({ "containers": [{ "name": "server" }] });
        let mut world = Self {
            now: Now::at_noon(),
            subject: Subject {
                spec: spec(false, &json!({})),
                surroundings: Box::new(around.clone()),
            },
            generation: 1,
            facts: Facts::default(),
            around,
            workload: json!({ "metadata": { "uid": "1" }, "spec": { "template": { "spec": pod } } }),
            pods: None,
            quota: None,
            admission: |mebibytes| mebibytes,
            failing_writes: Vec::new(),
            fleet: None,
            missing_right: None,
            dies_at_write: false,
            machine: Resizer::new(Arc::default(), Arc::default()),
            wake_at: None,
            status: Arc::default(),
            saved: Arc::default(),
            sent: Vec::new(),
            news: Vec::new(),
            notices: Vec::new(),
        };
        world.set_memory(535);
        world.set_nodes(100);
        world
    }

    /// The same with a fleet of pods, to be resized in place.
    pub(super) fn in_place(more: &Value) -> Self {
        let mut world = Self { fleet: Some(Fleet::default()), ..Self::new() };
        world.facts.guard = Guard::On;
        world.set_memory(535);
        world.edit(more);
        world
    }

    pub(super) fn fleet(&mut self) -> &mut Fleet {
        self.fleet.as_mut().unwrap()
    }

    pub(super) fn size_at_birth(&self) -> u64 {
        self.fleet.as_ref().unwrap().size_at_birth(self.memory(), self.saved.new_pods.as_ref())
    }

    pub(super) fn changes(&self) -> Vec<&Change> {
        let changes = self.news.iter().filter_map(|news| match news {
            News::Resized(change) => Some(&**change),
            _ => None,
        });
        changes.collect()
    }

    pub(super) fn set_nodes(&mut self, nodes: u64) {
        let totals = Arc::new(ClusterSize::new(nodes, 0));
        self.facts.size = Size { totals, has_nodes: true, is_complete: true };
    }

    /// 0 removes the request.
    pub(super) fn set_memory(&mut self, mebibytes: u64) {
        let memory = (mebibytes > 0).then(|| format!("{mebibytes}Mi"));
        let limits = self.fleet.as_ref().map(|_| json!({ "memory": memory }));
        self.change(
            &json!({ "resources": { "requests": { "memory": memory }, "limits": limits } }),
        );
        self.fleet.iter_mut().for_each(|fleet| fleet.pods.clear());
    }

    pub(super) fn change(&mut self, container: &Value) {
        json_patch::merge(
            &mut self.workload["spec"]["template"]["spec"]["containers"][0],
            container,
        );
        let generation = self.template().generation + 1;
        self.workload["metadata"]["generation"] = generation.into();
        self.workload["metadata"]["resourceVersion"] = generation.to_string().into();
    }

    pub(super) fn recreate(&mut self) {
        self.workload["metadata"]["uid"] = format!("uid-{}", self.template().generation).into();
        self.set_memory(0);
    }

    pub(super) fn edit(&mut self, more: &Value) {
        (self.subject.spec, self.generation) =
            (spec(self.fleet.is_some(), more), self.generation + 1);
    }

    pub(super) fn crash(&mut self) {
        self.machine = Resizer::new(self.saved.clone(), Arc::default());
    }

    pub(super) fn lose_status(&mut self) {
        self.saved = Arc::default();
        self.crash();
    }

    pub(super) fn memory(&self) -> u64 {
        let values = self.template().workload.values;
        values.values().next().copied().map_or(0, mebibytes)
    }

    pub(super) fn ready(&self) -> &str {
        &self.status.conditions[0].reason
    }

    pub(super) fn settle(&mut self) {
        assert!((0..100).any(|_| !self.step()), "the requests do not end");
    }

    pub(super) fn pass(&mut self, time: Duration) {
        let end = self.now.instant + time;
        while let Some(next) = self.wake_at.filter(|&at| at <= end) {
            self.now = self.now + (next - self.now.instant);
            self.settle();
        }
        self.now = self.now + (end - self.now.instant);
    }

    fn template(&self) -> Template {
        Template::read(&Deserialize::deserialize(&self.workload).unwrap(), WorkloadKind::Deployment)
    }

    fn show_target(&mut self) {
        if let Some(quota) = self.quota {
            let failure = (self.memory() > quota).then(|| "exceeded quota".into());
            let available = if failure.is_some() { 0 } else { REPLICAS };
            self.pods = Some(Pods { available, expected: REPLICAS, failure, ..Pods::default() });
            self.around.lock().pods.iter_mut().for_each(|states| states.ready = available);
        }
        let (memory, mut replicas) = (self.memory(), REPLICAS);
        if let Some(fleet) = &mut self.fleet {
            fleet.run(memory, self.saved.new_pods.as_ref(), self.now);
            let states = fleet.states();
            replicas = states.ready + states.changing;
            self.pods =
                Some(Pods { available: states.ready, expected: replicas, ..Pods::default() });
            self.around.lock().pods = Ok(states);
        }
        let Template { workload, generation, .. } = self.template();
        let spec = Deserialize::deserialize(json!({ "replicas": replicas })).unwrap();
        let (count, pods) = (Count { uid: workload.uid.into(), spec }, self.pods.clone());
        self.facts.record = Some(Arc::new(Record { count, generation, pods, ..Record::default() }));
    }

    /// Returns whether there was a request.
    fn step(&mut self) -> bool {
        if self.facts.stale_target().is_none() {
            self.show_target();
        }
        let (generation, facts) = (self.generation, self.facts.clone());
        let observed = Observed { generation, spec: Ok(&self.subject), facts, is_last: false };
        let step = self.machine.step(&observed, self.now);
        self.wake_at = step.wake_at;
        self.notices.extend(step.notices);
        self.news.extend(self.machine.take_findings());
        if let Some(report) = step.report {
            self.status = report.status;
            if report.urgency >= Urgency::History {
                self.saved = self.status.clone();
            }
        }
        let reply = match step.request {
            None => return false,
            Some((Request::Read, _)) => Reply::Read(Ok(self.template())),
            Some((Request::Review, _)) => Reply::Review(Ok(self.missing_right)),
            Some((Request::Adopt(change), _)) => Reply::Adopted(change),
            Some((Request::Pod { pod, news, .. }, _)) => {
                let reply = self.fleet().serve(&pod).map(|()| news);
                Reply::Pod(pod, reply)
            }
            Some((Request::Release { .. }, _)) => Reply::Released,
            Some((Request::Write { patch, change }, _)) => self.write(&patch, change),
        };
        if matches!(reply, Reply::Write(..)) && mem::take(&mut self.dies_at_write) {
            self.crash();
            return true;
        }
        self.news.extend(self.machine.handle(reply, &self.subject, self.now));
        true
    }

    fn write(&mut self, patch: &Value, change: Box<Change>) -> Reply {
        let is_outdated =
            patch["metadata"]["resourceVersion"] != self.workload["metadata"]["resourceVersion"];
        let failure = if is_outdated { Some((409, false)) } else { self.failing_writes.pop() };
        let container = &patch["spec"]["template"]["spec"]["containers"][0];
        let to = match container["resources"]["requests"].get("memory") {
            Some(memory) => memory.as_str().map_or(0, |it| mebibytes(it.parse().unwrap())),
            None => self.memory(),
        };
        let is_a_change = to != self.memory() || patch["spec"]["template"]["metadata"].is_object();
        let sent = Sent {
            at: self.now.instant,
            from: self.memory(),
            to,
            takes_back: change.write.takes_back().is_some(),
            is_applied: failure.is_none_or(|(_, is_applied)| is_applied),
            was_stale: !self.facts.stale.is_empty(),
        };
        if sent.is_applied && is_a_change {
            self.set_memory((self.admission)(sent.to));
        }
        self.sent.push(sent);
        let failed =
            |(code, _)| FailedRequest::retrying("patch", &"a", Failure::answered(code, "no"));
        Reply::Write(change, failure.map(failed).map_or_else(|| Ok(self.template()), Err))
    }
}
