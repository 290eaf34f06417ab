//! A resizer and its target with no cluster: every write succeeds, and reaches the pods at once.

use std::mem;

use jiff::Timestamp;
use scaling_core::{
    ClusterSize, Now,
    resize::{
        Decision, History, Kill, Observation, Pod, Policy, Progress, Standing, Values, Workload,
        Write,
    },
};

#[derive(Clone)]
pub(crate) struct Rehearsal<'a> {
    policy: &'a Policy,
    template: Workload,
    history: History,
    /// The template with the size in force, and with the factors from OOM kills.
    workload: Workload,
    /// `None` unless the pods are resized in place.
    progress: Option<Progress>,
}

impl<'a> Rehearsal<'a> {
    /// `in_place` has the pods, if they are resized in place.
    pub(crate) fn new(
        policy: &'a Policy,
        template: Workload,
        mut history: History,
        in_place: Option<&[&Pod]>,
    ) -> Self {
        let workload = history.follow(policy, &template, in_place);
        Self {
            policy,
            template,
            history,
            workload,
            progress: in_place.map(|_| Progress::complete()),
        }
    }

    pub(crate) fn workload(&self) -> &Workload {
        &self.workload
    }

    /// Decides, shows the decision and the values in force to `look`, and makes the write if there is one.
    pub(crate) fn step<T>(
        &mut self,
        size: &ClusterSize,
        now: Now,
        look: impl FnOnce(&Decision<'_>, &Values) -> T,
    ) -> (T, Option<Write>) {
        let in_place = self.progress.as_ref();
        let observation = Observation { in_place, ..Observation::new(size, &self.workload) };
        let decision = self.policy.decide(observation, Some(mem::take(&mut self.history)), now);
        let (seen, write) = (look(&decision, &self.workload.values), decision.write().cloned());
        self.history = decision.into_history();
        if let Some(write) = &write {
            write.apply_to(&mut self.template.values);
            self.history.record(write, &self.template, now.steady);
            self.follow();
        }
        (seen, write)
    }

    pub(crate) fn note_kill(&mut self, kill: &Kill, size: &ClusterSize, now: Timestamp) {
        self.history.note_kill(kill, self.policy, (Some(size), &self.template), now);
        self.follow();
    }

    /// Tells the next decisions of memory limits that pods keep, as they use more than the size in force.
    pub(crate) fn note_limits_in_use(&mut self, limits: Values) {
        let standing = if limits.is_empty() { Standing::Sized } else { Standing::InUse(limits) };
        if let Some(progress) = &mut self.progress {
            *progress = Progress::of([(&Pod::default(), &standing, 1)], false);
        }
    }

    fn follow(&mut self) {
        let in_place = self.progress.as_ref().map(|_| &[][..]);
        self.workload = self.history.follow(self.policy, &self.template, in_place);
    }
}
