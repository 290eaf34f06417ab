//! A Deployment's pods, their kubelets, and the policy that sizes new pods. Each pod's memory request
//! equals its limit, and all amounts are in mebibytes.

use std::{collections::BTreeMap, sync::Arc};

use jiff::Timestamp;
use proportional_scaler_api::resizer::NewPods;
use scaling_core::{
    Quantity,
    resize::{self, Field, Key, Kill, Kubelet, Phase, Resource, Room, Values},
};

use crate::{
    clock::Now,
    cluster::Failure,
    observe::{Member, Members, PodKill, PodStates},
    resizer::pod_queue::{Act, PodFailure, PodRequest},
    target::FailedRequest,
};

pub(super) const PODS: usize = 3;

#[derive(Default)]
pub(super) struct Fleet {
    pub(super) pods: Vec<Pod>,
    /// What each container uses.
    pub(super) usage: u64,
    /// Whether the kubelets act on a resize.
    pub(super) is_silent: bool,
    /// A resize above this is refused.
    pub(super) quota: Option<u64>,
    pub(super) refuses_evictions: bool,
    /// Whether new pods get the template's size whatever the status says.
    pub(super) skips_policy: bool,
    /// The codes that the next resizes get.
    pub(super) failing_resizes: Vec<u16>,
    /// What the API server says of each resize, in the kubelet's place.
    pub(super) verdict: Option<fn() -> PodFailure>,
    /// Each request that has changed a pod.
    pub(super) log: Vec<Done>,
    pub(super) births: u64,
    kills: u64,
}

pub(super) struct Pod {
    name: Box<str>,
    created: Timestamp,
    pub(super) spec: u64,
    /// The limit in force. As on some real nodes, it stays while the container is in a crash loop.
    pub(super) cgroup: u64,
    /// The most that its node has room for, and why not more.
    pub(super) room: Option<(u64, Room)>,
    pub(super) kill: Option<PodKill>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Done {
    Resized { from: u64, to: u64 },
    Evicted { was_crashing: bool },
}

pub(super) fn mebibytes(amount: Quantity) -> u64 {
    amount.as_f64() as u64 >> 20
}

fn limit(mebibytes: u64) -> (Key, Quantity) {
    (Key::new("server", Field::Limits, Resource::Memory), format!("{mebibytes}Mi").parse().unwrap())
}

fn size(mebibytes: u64) -> Values {
    let (key, amount) = limit(mebibytes);
    Values::from_iter([(Key { field: Field::Requests, ..key.clone() }, amount), (key, amount)])
}

impl Fleet {
    /// Replaces the pods that are missing, and lets each kubelet act.
    pub(super) fn run(&mut self, template: u64, policy: Option<&NewPods>, now: Now) {
        while self.pods.len() < PODS {
            let size = self.size_at_birth(template, policy);
            self.births += 1;
            let (name, created) = (format!("pod-{:04}", self.births).into(), now.wall);
            self.pods.push(Pod { name, created, spec: size, cgroup: size, room: None, kill: None });
        }
        for pod in self.pods.iter_mut().filter(|pod| pod.cgroup >= self.usage) {
            let may_change = !self.is_silent && pod.lacks().is_none() && pod.spec >= self.usage;
            pod.cgroup = if may_change { pod.spec } else { pod.cgroup };
        }
        self.kill(|pod| pod.kill.is_none(), now);
    }

    /// Those that are in a crash loop start again, and are killed again.
    pub(super) fn crash_again(&mut self, now: Now) {
        self.kill(|_| true, now);
    }

    pub(super) fn size_at_birth(&self, template: u64, policy: Option<&NewPods>) -> u64 {
        let Some(policy) = policy.filter(|_| !self.skips_policy) else { return template };
        let (amount, seen) = (mebibytes(policy.values[0].amount), policy.values[0].template);
        match seen.map(mebibytes) == Some(template) {
            true => amount,
            false if policy.values[0].active => amount.max(template),
            false => template,
        }
    }

    pub(super) fn serve(&mut self, request: &PodRequest) -> Result<(), PodFailure> {
        let refuse = |code| {
            let failure = Failure::answered(code, "exceeded quota");
            Err(PodFailure::Other(FailedRequest::retrying("resize", &request.name, failure)))
        };
        let Some(index) = self.pods.iter().position(|pod| pod.name == request.name) else {
            return refuse(404);
        };
        match &request.act {
            Act::Evict(..) if self.refuses_evictions => return refuse(429),
            Act::Evict(..) => {
                let was_crashing = self.pods.remove(index).cgroup < self.usage;
                self.log.push(Done::Evicted { was_crashing });
            }
            Act::Withdraw(values, _) => self.pods[index].spec = mebibytes(values[&limit(0).0]),
            Act::Resize(resize) => {
                let (from, to) = (self.pods[index].spec, mebibytes(resize.values[&limit(0).0]));
                if let Some(verdict) = self.verdict {
                    return Err(verdict());
                } else if let Some(code) = self.failing_resizes.pop() {
                    return refuse(code);
                } else if to > from && self.quota.is_some_and(|quota| to > quota) {
                    return refuse(403);
                }
                self.pods[index].spec = to;
                self.log.push(Done::Resized { from, to });
            }
        }
        Ok(())
    }

    pub(super) fn states(&self) -> PodStates {
        let mut groups = BTreeMap::<_, Members>::new();
        for pod in &self.pods {
            let member = Member { uid: (*pod.name).into(), created: pod.created };
            groups.entry(self.show(pod)).or_default().insert(pod.name.clone(), member);
        }
        let mut kills: Vec<_> = self.pods.iter().filter_map(|pod| pod.kill.clone()).collect();
        kills.sort_by_key(|kill| kill.serial);
        let ready = self.pods.iter().filter(|pod| pod.cgroup >= self.usage).count() as u32;
        let groups = groups.into_iter().map(|(pod, members)| (Arc::new(pod), Arc::new(members)));
        let (groups, changing) = (groups.collect(), self.pods.len() as u32 - ready);
        PodStates { ready, changing, groups, kills, ..PodStates::default() }
    }

    /// The limit in force in each pod, the oldest first.
    pub(super) fn limits(&self) -> Vec<u64> {
        self.pods.iter().map(|pod| pod.cgroup).collect()
    }

    fn kill(&mut self, is_due: impl Fn(&Pod) -> bool, now: Now) {
        for pod in self.pods.iter_mut().filter(|pod| pod.cgroup < self.usage && is_due(pod)) {
            self.kills += 1;
            let (key, shown) = limit(if pod.lacks().is_some() { pod.cgroup } else { pod.spec });
            let kill = Kill { key, limit: shown, at: now.wall };
            let (name, lowest_limit) = ((*pod.name).into(), limit(pod.cgroup).1);
            let serial = self.kills;
            pod.kill = Some(PodKill {
                pod: name,
                kill,
                serial,
                was_listed: false,
                lowest_limit,
                runs_with: None,
            });
        }
    }

    fn show(&self, pod: &Pod) -> resize::Pod {
        let mut shown = resize::Pod::new(&size(pod.spec).into(), &["server".into()]);
        if pod.cgroup < self.usage {
            shown.phase = Phase::Restarting;
            shown.crash_loops.extend([limit(pod.cgroup)]);
        } else if pod.spec != pod.cgroup {
            shown.kubelet = match pod.lacks() {
                _ if self.is_silent => Kubelet::Busy,
                Some(room) => Kubelet::Lacks(room, size(pod.cgroup)),
                None => Kubelet::InUse([limit(pod.cgroup)].into_iter().collect()),
            };
        }
        shown
    }
}

impl Pod {
    pub(super) fn lacks(&self) -> Option<Room> {
        let is_short = |&(most, _): &(u64, Room)| self.spec > most.max(self.cgroup);
        self.room.filter(is_short).map(|(_, room)| room)
    }
}
