//! Seeded runs with every fault mixed in, checked against rules that know nothing of the history.

use std::{mem, time::Duration};

use fastrand::Rng;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::world::{Sent, World};
use crate::observe::{Cause, Role, Stale};

const RUNS: u64 = 150;
const HAPPENINGS: usize = 30;
const SHRINK_AFTER: Duration = Duration::from_secs(120);
const HOUR: Duration = Duration::from_secs(3600);
/// The first changes nothing. The last gives less than a large cluster needs.
const ADMISSIONS: [fn(u64) -> u64; 3] =
    [|asked| asked, |asked| asked.next_multiple_of(128), |asked| asked.min(600)];

struct Run {
    world: World,
    rng: Rng,
    admission_changes_writes: bool,
    quota: u64,
    nodes: u64,
    /// The mebibytes that were needed, and until when.
    needs: Vec<(u64, Instant)>,
    /// When the cluster was last empty.
    emptied_at: Option<Instant>,
    applied: usize,
}

#[test]
fn no_fault_brings_an_early_cut_a_lost_pod_or_endless_rollouts() {
    for seed in 0..RUNS {
        // The machine's retries are jittered.
        fastrand::seed(seed);
        let mut run = Run::new(seed);
        let outcome = (0..HAPPENINGS).try_for_each(|_| run.happen()).and_then(|()| run.converge());
        assert_eq!(outcome, Ok(()), "seed {seed}");
    }
}

fn timers() -> Value {
    json!({ "shrinkAfterSeconds": SHRINK_AFTER.as_secs() })
}

fn needed(nodes: u64) -> u64 {
    35 + 4 * nodes
}

impl Run {
    fn new(seed: u64) -> Self {
        let (mut world, mut rng) = (World::new(), Rng::with_seed(seed));
        let (admission, quota) = (rng.usize(..ADMISSIONS.len()), [768, 4096][rng.usize(..2)]);
        (world.admission, world.quota) = (ADMISSIONS[admission], Some(quota));
        world.edit(&timers());
        world.settle();
        let (needs, emptied_at, applied) = Default::default();
        let admission_changes_writes = admission > 0;
        Self { world, rng, admission_changes_writes, quota, nodes: 100, needs, emptied_at, applied }
    }

    fn happen(&mut self) -> Result<(), String> {
        let (world, rng) = (&mut self.world, &mut self.rng);
        match rng.u8(..14) {
            0..=4 => self.change_nodes(),
            5 | 6 => world.set_memory([0, 100, rng.u64(..=self.quota.min(1024))][rng.usize(..3)]),
            7 | 8 => {
                let fates = [(403, false), (409, false), (500, false), (504, false), (504, true)];
                world.failing_writes.extend((0..rng.usize(1..4)).filter_map(|_| rng.choice(fates)));
            }
            9 => {
                let role = [Role::Nodes, Role::Target, Role::Other][rng.usize(..3)].clone();
                world.facts.stale.push(Stale::of(role, Cause::Failed, world.now.instant));
            }
            10 => world.facts.stale.clear(),
            11 => world.edit(&timers()),
            12 => world.recreate(),
            _ => world.crash(),
        }
        self.world.settle();
        self.world
            .pass(Duration::from_millis([0, 200, 4000, 40_000, 130_000][self.rng.usize(..5)]));
        self.check_writes()
    }

    fn change_nodes(&mut self) {
        let nodes = if self.rng.u8(..8) == 0 { 0 } else { self.rng.u64(1..=200) };
        let (before, now) = (mem::replace(&mut self.nodes, nodes), self.world.now.instant);
        if self.world.status.nodes == before.try_into().ok() {
            self.needs.push((needed(before), now));
            self.emptied_at = (before == 0).then_some(now).or(self.emptied_at);
        }
        self.world.set_nodes(nodes);
    }

    fn check_writes(&mut self) -> Result<(), String> {
        for sent in mem::take(&mut self.world.sent).into_iter().filter(|sent| sent.is_applied) {
            self.applied += 1;
            if sent.to < sent.from && !sent.takes_back {
                self.check_cut(&sent).map_err(|rule| format!("{sent:?}: {rule}"))?;
            }
            if sent.takes_back && sent.from <= self.quota {
                return Err(format!("{sent:?} takes back a size that runs"));
            }
        }
        if self.world.changes().len() > self.applied {
            return Err("an event claims a change that we did not make".into());
        }
        Ok(())
    }

    fn check_cut(&self, sent: &Sent) -> Result<(), &'static str> {
        let is_recent = |at: Instant| sent.at - at < SHRINK_AFTER;
        let needs = self.needs.iter().filter(|&&(_, at)| is_recent(at)).map(|&(needed, _)| needed);
        if sent.was_stale {
            Err("a watch is stale")
        } else if self.nodes == 0 || self.emptied_at.is_some_and(is_recent) {
            Err("the cluster was empty")
        } else if sent.to < needs.fold(needed(self.nodes), u64::max) {
            Err("it was needed during the wait")
        } else {
            Ok(())
        }
    }

    /// Once the faults are gone, the pods run, and the resizer rests at a size that it can account for.
    fn converge(&mut self) -> Result<(), String> {
        self.world.failing_writes.clear();
        self.world.facts.stale.clear();
        while self.nodes == 0 {
            self.change_nodes();
        }
        self.world.settle();
        self.world.pass(3 * HOUR);
        self.check_writes()?;

        let world = &mut self.world;
        world.pass(2 * HOUR);
        let (memory, ready) = (world.memory(), world.ready());
        let fits = (needed(self.nodes)..=needed((self.nodes * 25).div_ceil(16))).contains(&memory);
        let is_accounted_for = match ready {
            "Reconciled" => fits || self.admission_changes_writes,
            "ResizeBlocked" => !fits && self.quota < needed(250),
            _ => false,
        };
        if memory <= self.quota && is_accounted_for && world.sent.is_empty() {
            Ok(())
        } else {
            Err(format!("{memory}Mi on {} nodes, {ready}, and then {:?}", self.nodes, world.sent))
        }
    }
}
