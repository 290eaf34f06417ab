//! A scaler and its target on a virtual clock, driven as the controller drives them.

use jiff::{SignedDuration, Timestamp};
use scaling_core::{
    ClusterSize, Decision, History, LimitReason, Now, Observation, Policy, Stale, TargetRange,
};

/// The instant `seconds` after noon UTC on Monday, 4 January 2027.
pub(crate) fn at(seconds: i64) -> Timestamp {
    Timestamp::constant(1_799_064_000, 0) + SignedDuration::from_secs(seconds)
}

#[derive(Clone, Debug)]
pub(crate) struct Scaler {
    pub(crate) policy: Policy,
    pub(crate) size: ClusterSize,
    pub(crate) stale: Vec<Stale<'static>>,
    pub(crate) range: Option<TargetRange>,
    /// The target's available pods; `None` if all are.
    pub(crate) running: Option<u32>,
    /// The target's count.
    pub(crate) replicas: u32,
    pub(crate) history: Option<History>,
    /// Seconds after noon.
    pub(crate) now: i64,
    /// By how many seconds the wall clock has been set ahead.
    pub(crate) wall_offset: i64,
    /// The second and the count of every write.
    pub(crate) writes: Vec<(i64, u32)>,
}

impl Scaler {
    /// A new scaler that has not decided yet. Each node has four cores.
    pub(crate) fn new(policy: Policy, nodes: u64, replicas: u32) -> Self {
        Self {
            policy,
            size: ClusterSize::new(nodes, nodes * 4),
            stale: Vec::new(),
            range: None,
            running: None,
            replicas,
            history: None,
            now: 0,
            wall_offset: 0,
            writes: Vec::new(),
        }
    }

    /// A scaler whose target already holds the recommendation.
    pub(crate) fn at_rest(policy: Policy, nodes: u64) -> Self {
        let mut scaler = Self::new(policy, nodes, 0);
        scaler.replicas = scaler.decision().recommendation().replicas();
        scaler.settle();
        scaler
    }

    /// What the scaler would decide now. Nothing is written or remembered.
    pub(crate) fn decision(&self) -> Decision<'_> {
        let Self { ref size, ref stale, replicas, running, range, .. } = *self;
        let observation = Observation { size, stale, replicas, running, range };
        self.policy.decide(observation, self.history.clone(), self.clocks())
    }

    pub(crate) fn clocks(&self) -> Now {
        Now { steady: at(self.now), wall: at(self.now + self.wall_offset) }
    }

    /// Decides once and makes the write. Returns whether there was one.
    pub(crate) fn reconcile(&mut self) -> bool {
        let decision = self.decision();
        let (write, mut history) = (decision.write(), decision.into_history());
        if let Some(write) = write {
            assert_eq!(write.from(), self.replicas);
            history.record(write, &self.policy.behavior, at(self.now));
            self.replicas = write.to();
            self.writes.push((self.now, write.to()));
        }
        self.history = Some(history);
        write.is_some()
    }

    /// Decides until there is nothing to write, and returns the count.
    pub(crate) fn settle(&mut self) -> u32 {
        assert!((0..4).any(|_| !self.reconcile()), "writes without end: {:?}", self.writes);
        self.replicas
    }

    /// Changes the number of nodes, and returns the count that follows at once.
    pub(crate) fn resize(&mut self, nodes: u64) -> u32 {
        (self.size.nodes, self.size.cores) = (nodes, nodes * 4);
        self.settle()
    }

    /// Changes the count of an input, and returns the replica count that follows at once.
    pub(crate) fn count(&mut self, input: &str, objects: u64) -> u32 {
        self.size.inputs.insert(input.into(), objects);
        self.settle()
    }

    /// Lets time pass, waking only when a decision asks for it. Returns the writes on the way.
    pub(crate) fn run_until(&mut self, end: i64) -> Vec<(i64, u32)> {
        let before = self.writes.len();
        self.settle();
        while let Some(wake) = self.decision().wake_at().filter(|&wake| wake <= at(end)) {
            assert!(wake > at(self.now), "asked to wake at {wake}, which is not in the future");
            self.now = wake.duration_since(at(0)).as_secs();
            self.settle();
        }
        self.now = end;
        self.writes[before..].to_vec()
    }

    /// Passes the history through its stored form.
    pub(crate) fn restart(&mut self) {
        self.history = self.history.take().map(|history| {
            let stored = serde_json::to_string(&(&history, history.not_ready_holds())).unwrap();
            let (memory, holds): (History, _) = serde_json::from_str(&stored).expect(&stored);
            memory.with_not_ready_holds(holds)
        });
    }

    #[track_caller]
    pub(crate) fn assert_says(&self, reason: impl Into<Option<LimitReason>>, explanation: &str) {
        let decision = self.decision();
        assert_eq!((decision.limit(), &*decision.to_string()), (reason.into(), explanation));
    }
}
