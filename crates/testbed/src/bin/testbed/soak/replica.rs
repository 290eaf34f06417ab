//! The two operators that compete for the Lease.

use std::path::Path;

use testbed::{Cluster, HttpProxy, Operator, Signal, WallClock, eventually};

pub(super) const USERS: [&str; 2] = ["a", "b"];

pub(super) struct Pair<'a> {
    cluster: &'a Cluster,
    binary: &'a Path,
    args: &'a [&'a str],
    /// Both have it, unless libfaketime cannot be had.
    pub(super) clock: Option<WallClock>,
    pub(super) proxies: [HttpProxy; 2],
    pub(super) operators: Vec<Operator>,
}

impl<'a> Pair<'a> {
    pub(super) fn start(
        cluster: &'a Cluster,
        binary: &'a Path,
        args: &'a [&'a str],
        clock: Option<WallClock>,
    ) -> Self {
        let proxies = USERS.map(|_| cluster.http_proxy());
        let mut pair = Self { cluster, binary, args, clock, proxies, operators: Vec::new() };
        pair.operators = (0..USERS.len()).map(|index| pair.launch(index)).collect();
        pair
    }

    /// Waits until exactly one leads, and returns its index.
    pub(super) fn leader(&self) -> usize {
        let leaders =
            || -> Vec<_> { (0..USERS.len()).filter(|&index| self.leads(index)).collect() };
        eventually("one leader", leaders, |leaders| leaders.len() == 1)[0]
    }

    pub(super) fn leads(&self, index: usize) -> bool {
        self.operators[index].metric("proportional_scaler_leader", &[]) == Some(1.0)
    }

    /// Replaces one that was sent `signal`.
    pub(super) fn restart(&mut self, index: usize, signal: Signal) {
        let status = self.operators[index].await_exit();
        assert!(status.success() || signal == Signal::KILL, "{signal:?} gave {status}");
        self.operators[index] = self.launch(index);
    }

    fn launch(&self, index: usize) -> Operator {
        let mut operator = self.cluster.operator(self.binary).user(USERS[index]);
        if let Some(clock) = &self.clock {
            operator = operator.clock(clock);
        }
        operator.via(&self.proxies[index]).args(&["--leader-elect"]).args(self.args).start()
    }
}
