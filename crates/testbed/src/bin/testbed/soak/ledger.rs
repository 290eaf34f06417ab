//! What each count had to be, to hold against the audit log. It shares no code with the operator.

use std::ops::Range;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use testbed::{ScaleWrite, Scaler, Workload};

pub(super) const NAMESPACE: &str = "default";
/// The audit log dates a write by its arrival, and the operator by its reply. So a scale-up lends its budget for up to
/// a write's timeout longer than the log suggests.
const REPLY_TIME: SignedDuration = seconds(7);
/// For both operators together. Backoff stays far below it, and a busy loop far above.
const MAX_ATTEMPTS_PER_SECOND: f64 = 20.0;

/// A Deployment and its scaler.
pub(super) struct App {
    name: &'static str,
    nodes_per_replica: u32,
    window: SignedDuration,
    /// The most pods that may go in a period.
    pace: Option<(u32, SignedDuration)>,
}

pub(super) static APPS: [App; 4] = [
    App { name: "brief", nodes_per_replica: 1, window: seconds(2), pace: None },
    App { name: "medium", nodes_per_replica: 2, window: seconds(5), pace: None },
    App { name: "long", nodes_per_replica: 1, window: seconds(12), pace: None },
    App { name: "paced", nodes_per_replica: 1, window: seconds(3), pace: Some((3, seconds(4))) },
];

#[derive(Default)]
pub(super) struct Ledger {
    needs: Vec<Need>,
    stale_watches: Vec<StaleWatch>,
}

/// A count that was called for during a time, and so must be kept for one window after it.
struct Need {
    app: &'static App,
    replicas: u32,
    from: Timestamp,
    until: Timestamp,
}

/// A time in which the operators knew that a watch was failing, and so had to cut nothing.
struct StaleWatch {
    resource: &'static str,
    time: Range<Timestamp>,
    attempts: usize,
}

impl App {
    /// Those whose budget no other writer or conflict may disturb are left out.
    pub(super) fn any_unpaced(random: &mut fastrand::Rng) -> &'static Self {
        let unpaced: Vec<_> = APPS.iter().filter(|app| app.pace.is_none()).collect();
        unpaced[random.usize(..unpaced.len())]
    }

    pub(super) fn target(&self) -> Workload {
        Workload::deployment(NAMESPACE, self.name)
    }

    pub(super) fn scaler(&self) -> Scaler {
        Scaler::new(NAMESPACE, self.name)
    }

    pub(super) fn replicas_for(&self, nodes: u32) -> u32 {
        nodes.div_ceil(self.nodes_per_replica)
    }

    pub(super) fn spec(&self) -> Value {
        let policy = |(pods, period): (u32, SignedDuration)| json!({"type": "Pods", "value": pods, "periodSeconds": period.as_secs()});
        let policies = Vec::from_iter(self.pace.map(policy));
        json!({
            "scaleTargetRef": self.target().reference(),
            "linear": {"nodesPerReplica": self.nodes_per_replica},
            "behavior": {"scaleDown": {"stabilizationWindowSeconds": self.window.as_secs(), "policies": policies}},
        })
    }
}

impl Ledger {
    pub(super) fn need(
        &mut self,
        app: &'static App,
        replicas: u32,
        from: Timestamp,
        until: Timestamp,
    ) {
        self.needs.push(Need { app, replicas, from, until });
    }

    pub(super) fn stale_watch(
        &mut self,
        resource: &'static str,
        time: Range<Timestamp>,
        attempts: usize,
    ) {
        self.stale_watches.push(StaleWatch { resource, time, attempts });
    }

    pub(super) fn violations(&self, writes: &[ScaleWrite]) -> Vec<String> {
        let early = writes.iter().filter_map(|write| {
            let Need { replicas, until, .. } =
                self.needs.iter().find(|need| need.forbids(write))?;
            Some(format!("too early, as {replicas} were needed at {until}: {write:?}"))
        });
        let fast = writes.iter().filter_map(|write| excess_of_pace(write, writes));
        let stale = self.stale_watches.iter().flat_map(|watch| watch.violations(writes));
        early.chain(fast).chain(stale).collect()
    }
}

impl Need {
    fn forbids(&self, write: &ScaleWrite) -> bool {
        let binds = (self.from..self.until + self.app.window).contains(&write.at);
        write.name == self.app.name && binds && write.to < self.replicas
    }
}

impl StaleWatch {
    fn violations(&self, writes: &[ScaleWrite]) -> impl Iterator<Item = String> {
        let Self { resource, time, attempts } = self;
        let cuts = writes.iter().filter(|write| write.to < write.from && time.contains(&write.at));
        let length = time.end.duration_since(time.start);
        let is_busy = *attempts as f64 > MAX_ATTEMPTS_PER_SECOND * length.as_secs_f64();
        cuts.map(move |write| format!("cut while the watch of {resource} was stale: {write:?}"))
            .chain(
                is_busy
                    .then(|| format!("no backoff: {attempts} watches of {resource} in {length:#}")),
            )
    }
}

/// Describes a scale-down that goes further below the count at the start of its period than the pace allows.
fn excess_of_pace(write: &ScaleWrite, writes: &[ScaleWrite]) -> Option<String> {
    let (pods, period) = APPS.iter().find(|app| app.name == write.name)?.pace?;
    let within = |span: SignedDuration| {
        writes
            .iter()
            .filter(move |w| w.name == write.name && w.at > write.at - span && w.at < write.at)
    };
    let removed: u32 = within(period).map(|w| w.from.saturating_sub(w.to)).sum();
    let added: u32 = within(period + REPLY_TIME).map(|w| w.to.saturating_sub(w.from)).sum();
    (write.to < write.from && write.from - write.to + removed > pods + added).then(|| {
        let earlier: Vec<_> = within(period * 3).map(|w| (w.at, w.from, w.to)).collect();
        format!("too fast: {write:?}, after {earlier:?}")
    })
}

const fn seconds(count: i64) -> SignedDuration {
    SignedDuration::from_secs(count)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(second: i64) -> Timestamp {
        Timestamp::UNIX_EPOCH + seconds(second)
    }

    /// Each write is `(second, from, to)`.
    fn violations(ledger: &Ledger, writes: &[(i64, u32, u32)]) -> String {
        let write = |&(second, from, to)| ScaleWrite {
            user: "a".into(),
            name: "paced".into(),
            from,
            to,
            at: at(second),
        };
        ledger.violations(&writes.iter().map(write).collect::<Vec<_>>()).join("\n")
    }

    #[test]
    fn a_write_inside_a_window_or_beyond_a_pace_is_a_violation() {
        let mut ledger = Ledger::default();
        ledger.need(&APPS[3], 10, at(0), at(10));
        assert_eq!(violations(&ledger, &[(5, 12, 10), (13, 10, 7), (17, 7, 4)]), "");
        assert_eq!(violations(&ledger, &[(20, 10, 20), (23, 20, 7), (26, 7, 8)]), "");
        assert!(violations(&ledger, &[(12, 10, 9)]).starts_with("too early"));
        assert!(violations(&ledger, &[(13, 10, 7), (16, 7, 6)]).starts_with("too fast"));
    }

    #[test]
    fn a_cut_or_a_busy_loop_under_a_stale_watch_is_a_violation() {
        let mut ledger = Ledger::default();
        ledger.stale_watch("nodes", at(10)..at(15), 100);
        assert_eq!(violations(&ledger, &[(9, 5, 4), (12, 4, 6), (15, 6, 5)]), "");
        assert!(violations(&ledger, &[(12, 5, 4)]).starts_with("cut while the watch of nodes"));
        ledger.stale_watch("nodes", at(20)..at(25), 101);
        assert!(violations(&ledger, &[]).starts_with("no backoff"));
    }
}
