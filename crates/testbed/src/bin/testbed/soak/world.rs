//! The cluster under soak, and the record of what its size called for.

use std::ops::RangeInclusive;
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::Value;
use testbed::{Cluster, PATIENCE, Permission, WallClock, eventually};

use super::ledger::{APPS, Ledger};
use super::replica::{Pair, USERS};

/// Every app needs at least 2 replicas, so a reset to 1 is always a cut to undo.
pub(super) const NODES: RangeInclusive<u32> = 4..=24;

/// The time that a change may take to reach an operator whose watch works.
pub(super) const LATENCY: Duration = Duration::from_secs(1);

const TIMINGS: [&str; 2] = [
    "--timings",
    "lease=3s,request-timeout=2s,watch-timeout=2s,watch-backoff=1s,backoff=1s,nodes-grace=2s,reread=1s,contest=5s,drain=2s",
];

pub(super) struct World<'a> {
    pub(super) cluster: &'a Cluster,
    pub(super) pair: Pair<'a>,
    pub(super) ledger: Ledger,
    nodes: u32,
    /// Since when the operators have had to know the present size.
    known_since: Option<Timestamp>,
}

impl<'a> World<'a> {
    pub(super) fn new(cluster: &'a Cluster, binary: &'a Path) -> Self {
        USERS.iter().for_each(|user| cluster.grant(&Permission::of_operator(user, None)));
        for app in &APPS {
            let scaler = app.scaler();
            cluster.create_workload(&app.target(), 1);
            cluster.create_scaler(&scaler.namespace, &scaler.name, app.spec());
        }
        let clock =
            WallClock::new().inspect_err(|error| println!("No clock will be stepped: {error:#}"));
        let pair = Pair::start(cluster, binary, &TIMINGS, clock.ok());
        let mut world =
            Self { cluster, pair, ledger: Ledger::default(), nodes: 0, known_since: None };
        world.resize(*NODES.start());
        world.await_seen();
        world
    }

    pub(super) fn resize(&mut self, nodes: u32) {
        self.close_level();
        self.cluster.resize(nodes as usize);
        self.nodes = nodes;
    }

    /// From then on the size binds, whether or not any operator has shown that it knows.
    pub(super) fn expect_known_within(&mut self, delay: Duration) {
        self.known_since = Some(Timestamp::now() + delay);
    }

    /// Waits until every scaler has decided on the present size, and saved its history.
    pub(super) fn await_seen(&mut self) {
        for app in &APPS {
            let needed = app.replicas_for(self.nodes);
            let has_decided = |status: &Value| {
                status["nodes"] == self.nodes
                    && status["history"]["memory"]["result"] == needed
                    && status["currentReplicas"].as_u64() >= Some(needed.into())
            };
            let what = format!("a decision on {} nodes", self.nodes);
            eventually(&what, || self.cluster.status(&app.scaler()), has_decided);
        }
        self.known_since = self.known_since.into_iter().chain([Timestamp::now()]).min();
    }

    /// Lets all windows run out, and describes each count that is wrong even then.
    pub(super) fn wrong_final_counts(&self) -> Vec<String> {
        let started = Instant::now();
        loop {
            let wrong = APPS.iter().filter_map(|app| {
                let (target, needed) = (app.target(), app.replicas_for(self.nodes));
                let found = self.cluster.replicas(&target);
                (found != needed).then(|| format!("{} ends at {found}, not {needed}", target.name))
            });
            let wrong: Vec<_> = wrong.collect();
            if wrong.is_empty() || started.elapsed() > PATIENCE {
                return wrong;
            }
            sleep(Duration::from_millis(250));
        }
    }

    /// Stops the operators.
    pub(super) fn into_ledger(mut self) -> Ledger {
        self.close_level();
        self.ledger
    }

    fn close_level(&mut self) {
        let Some(since) = self.known_since.take() else { return };
        for app in &APPS {
            self.ledger.need(app, app.replicas_for(self.nodes), since, Timestamp::now());
        }
    }
}
