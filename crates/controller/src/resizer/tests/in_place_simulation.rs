//! Seeded runs of resizing in place, with every fault mixed in.

use std::{mem, time::Duration};

use fastrand::Rng;
use scaling_core::resize::{HandOver, Room};
use serde_json::{Value, json};

use super::{
    fleet::{Done, PODS, mebibytes},
    world::World,
};
use crate::{
    observe::{Cause, Role, Stale},
    resizer::news::News,
};

const RUNS: u64 = 100;
const HAPPENINGS: usize = 25;
const HOUR: Duration = Duration::from_secs(3600);

struct Run {
    world: World,
    rng: Rng,
    spec: Value,
    nodes: u64,
    /// Whether a pod has been on a node with little room.
    was_cramped: bool,
}

#[test]
fn no_fault_restarts_a_pod_for_nothing_or_leaves_one_at_another_size() {
    for seed in 0..RUNS {
        // The machine's retries are jittered.
        fastrand::seed(seed);
        let spec = json!({ "shrinkAfterSeconds": 120, "updateMode": "InPlaceOrRollout" });
        let (mut world, rng) = (World::in_place(&spec), Rng::with_seed(seed));
        world.settle();
        let mut run = Run { world, rng, spec, nodes: 100, was_cramped: false };
        let outcome = (0..HAPPENINGS).try_for_each(|_| run.happen()).and_then(|()| run.converge());
        assert_eq!(outcome, Ok(()), "seed {seed}: {:#?}", run.world.status);
    }
}

impl Run {
    fn happen(&mut self) -> Result<(), String> {
        let (now, world, rng) = (self.world.now, &mut self.world, &mut self.rng);
        let one = rng.usize(..PODS);
        match rng.u8(..22) {
            0..=4 => {
                self.nodes = rng.u64(50..=200);
                world.set_nodes(self.nodes);
            }
            5 | 6 => world.fleet().usage = rng.u64(100..=900),
            7 => world.fleet().crash_again(now),
            8 => _ = world.fleet().pods.remove(one),
            9 => {
                let room = [Room::Taken, Room::TooSmall][rng.usize(..2)];
                (world.fleet().pods[one].room, self.was_cramped) = (Some((600, room)), true);
            }
            10 => world.fleet().is_silent ^= true,
            11 => world.fleet().skips_policy ^= true,
            12 => world.fleet().refuses_evictions ^= true,
            13 => world.fleet().quota = rng.bool().then_some(800),
            14 => world.fleet().failing_resizes.push([404, 409, 500][rng.usize(..3)]),
            15 => world.set_memory(rng.u64(100..=1500)),
            16 => world.facts.stale.push(Stale::of(Role::Nodes, Cause::Failed, now.instant)),
            17 => world.facts.stale.clear(),
            18 => {
                self.spec["updateMode"] = ["Rollout", "InPlaceOrRollout"][one.min(1)].into();
                world.edit(&self.spec);
            }
            // With no status and the other mode, nothing tells that pods were ever resized in place.
            19 if self.spec["updateMode"] != "Rollout" => world.lose_status(),
            _ => world.crash(),
        }
        world.settle();
        world.pass(Duration::from_secs([0, 1, 5, 40, 130, 400][rng.usize(..6)]));
        self.check()
    }

    fn check(&mut self) -> Result<(), String> {
        let news = mem::take(&mut self.world.news);
        let writes = news.iter().filter_map(|news| match news {
            News::Resized(change) => Some(&change.write),
            _ => None,
        });
        for write in writes.filter(|write| write.restarts_pods()) {
            let had_no_room = self.was_cramped && write.hands_over() == Some(HandOver::NoRoom);
            if self.spec["updateMode"] != "Rollout" && !had_no_room {
                return Err(format!("{write:?} restarts the pods"));
            }
        }
        let is_stale = !self.world.facts.stale.is_empty();
        for done in mem::take(&mut self.world.fleet().log) {
            match done {
                Done::Evicted { was_crashing: false } => {
                    return Err("a pod that ran is evicted".into());
                }
                Done::Resized { from, to } if to < from && is_stale => {
                    return Err(format!("{done:?} while a watch is stale"));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Once the faults are gone, every pod runs at the size in force, and nothing more is sent.
    fn converge(&mut self) -> Result<(), String> {
        self.world.facts.stale.clear();
        let fleet = self.world.fleet();
        (fleet.is_silent, fleet.skips_policy, fleet.refuses_evictions) = Default::default();
        // The highest factor covers this, and no shrink is in the way of it.
        (fleet.quota, fleet.usage) = (None, fleet.usage.min(35 + 4 * self.nodes));
        self.world.edit(&self.spec);
        for _ in 0..4 {
            let now = self.world.now;
            self.world.fleet().crash_again(now);
            self.world.settle();
            self.world.pass(HOUR);
        }
        self.check()?;

        let world = &mut self.world;
        world.pass(2 * HOUR);
        let in_force = world.status.current.iter().flat_map(|it| it.values()).next();
        let in_force = in_force.copied().map_or(0, mebibytes);
        let (limits, at_birth) = (world.fleet().limits(), world.size_at_birth());
        let is_at_rest = world.news.is_empty() && world.fleet().log.is_empty();
        let is_enough = in_force >= 35 + 4 * self.nodes && world.ready() == "Reconciled";
        if limits == [in_force; PODS] && at_birth == in_force && is_at_rest && is_enough {
            Ok(())
        } else {
            Err(format!("{limits:?} and {at_birth} at birth, and then {:?}", world.news))
        }
    }
}
