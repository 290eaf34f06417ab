//! The life of one container: it starts, is resized, runs out of memory, and starts again.

use std::mem;

use jiff::{SignedDuration, Timestamp};

use super::pod::{Container, ContainerStatus, State};
use super::resources::{Amount, Resources};

/// The waits before a container's restarts. A real kubelet's run from 10 s to five minutes.
const BACK_OFF_SECONDS: [i64; 3] = [2, 4, 8];
const KILLED: u8 = 137;
const TERMINATED: u8 = 143;

impl ContainerStatus {
    pub(super) fn start(container: &Container, now: Timestamp) -> Self {
        Self {
            name: container.name.clone(),
            image: container.image.clone(),
            state: State::Running { started_at: now },
            allocated_resources: container.resources.requests.clone(),
            resources: Some(container.resources.clone()),
            ..Self::default()
        }
    }

    pub(super) fn is_running(&self) -> bool {
        matches!(self.state, State::Running { .. })
    }

    /// Why it cannot take the memory limit of its spec while it uses this many bytes.
    pub(super) fn objection(&self, container: &Container, used: i128) -> Option<String> {
        let (old, limit) = (self.resources.as_ref()?, container.resources.memory_limit()?);
        let stays_up = self.is_running() && !container.restarts_to_leave(old);
        let is_lower = old.memory_limit().is_none_or(|old| limit.bytes() < old.bytes());
        (stays_up && is_lower && limit.bytes() <= used).then(|| {
            format!(
                "attempting to set container {:?} memory limit ({}) below current usage ({used})",
                self.name,
                limit.bytes()
            )
        })
    }

    pub(super) fn resize(&mut self, container: &Container, now: Timestamp) {
        let old = self.resources.replace(container.resources.clone());
        let Some(old) = old.filter(|old| *old != container.resources) else { return };
        if !self.is_running() {
            // Kubernetes' issue 138760: only the resize of a running container reaches the pod's cgroup.
            self.stale_limit = self.stale_limit.take().or(old.memory_limit().cloned());
            return;
        }
        self.stale_limit = None;
        if container.restarts_to_leave(&old) {
            self.end("Error", TERMINATED, now);
            self.last_state = mem::take(&mut self.state);
            self.restart(now);
        }
    }

    /// Takes one step, so that a watch sees each state. A container that cannot fit is never seen to run again.
    pub(super) fn run(&mut self, used: i128, now: Timestamp) {
        if matches!(self.state, State::Terminated { .. }) {
            let waiting = State::Waiting { reason: "CrashLoopBackOff".into() };
            self.last_state = mem::replace(&mut self.state, waiting);
        } else if self.restarts_at().is_some_and(|due| due <= now) {
            self.restart(now);
        }
        let shown = self.resources.as_ref().and_then(Resources::memory_limit);
        if shown.into_iter().chain(&self.stale_limit).map(Amount::bytes).any(|limit| limit < used) {
            self.end("OOMKilled", KILLED, now);
        }
    }

    pub(super) fn complete(&mut self, now: Timestamp) {
        self.end("Completed", 0, now);
    }

    pub(super) fn restarts_at(&self) -> Option<Timestamp> {
        let (State::Waiting { .. }, State::Terminated { finished_at, .. }) =
            (&self.state, &self.last_state)
        else {
            return None;
        };
        let turn = (self.restart_count as usize).min(BACK_OFF_SECONDS.len() - 1);
        Some(*finished_at + SignedDuration::from_secs(BACK_OFF_SECONDS[turn]))
    }

    fn restart(&mut self, now: Timestamp) {
        self.restart_count += 1;
        self.state = State::Running { started_at: now };
    }

    fn end(&mut self, reason: &str, exit_code: u8, finished_at: Timestamp) {
        if let State::Running { started_at } = self.state {
            self.state =
                State::Terminated { reason: reason.into(), exit_code, started_at, finished_at };
        }
    }
}
