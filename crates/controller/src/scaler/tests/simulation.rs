//! Seeded runs with every fault mixed in, checked against rules that know nothing of the history.

use std::time::Duration;

use fastrand::Rng;
use proportional_scaler_api::scaler::Status;
use serde_json::json;
use tokio::time::Instant;

use super::world::{Entry, Fate, World, damped};
use crate::{
    observe::{Cause, Role},
    report::READY,
};

const RUNS: u64 = 2000;
const HAPPENINGS: usize = 30;
const PERIOD: Duration = Duration::from_secs(60);
const MOST_NODES: u32 = 12;

struct Run {
    world: World,
    rng: Rng,
    window: Duration,
    /// The pods that may go in one period.
    budget: u32,
    nodes: u32,
    /// Whether a status has shown that the operator saw `nodes`.
    nodes_were_reported: bool,
    /// Counts that were needed, or that another writer raised the target to, and until when.
    needs: Vec<(u32, Instant)>,
    foreign_raise: Option<(u32, Instant)>,
    /// Pods added by anyone, and pods removed by us.
    added: Vec<(u32, Instant)>,
    removed: Vec<(u32, Instant)>,
    /// The count that the operator last knew of.
    known: u32,
    /// The counts of our writes that got no answer.
    unanswered: Vec<(u32, Instant)>,
}

#[test]
fn no_fault_brings_an_early_cut_a_refund_or_a_false_status_and_all_runs_converge() {
    for seed in 0..RUNS {
        // The machine's retries are jittered.
        fastrand::seed(seed);
        let mut run = Run::new(seed);
        let outcome = (0..HAPPENINGS).try_for_each(|_| run.happen()).and_then(|()| run.converge());
        assert_eq!(outcome, Ok(()), "seed {seed}");
    }
}

impl Run {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let (window, budget, nodes) =
            ([0, 20, 90][rng.usize(..3)], rng.u32(1..5), rng.u32(1..=MOST_NODES));
        let policies =
            json!([{ "type": "Pods", "value": budget, "periodSeconds": PERIOD.as_secs() }]);
        Self {
            world: World::new(nodes, damped(window, policies)),
            rng,
            window: Duration::from_secs(window),
            budget,
            nodes,
            nodes_were_reported: false,
            needs: Vec::new(),
            foreign_raise: None,
            added: Vec::new(),
            removed: Vec::new(),
            known: nodes,
            unanswered: Vec::new(),
        }
    }

    fn happen(&mut self) -> Result<(), String> {
        let (world, rng) = (&mut self.world, &mut self.rng);
        match rng.u8(..14) {
            0..=4 => self.change_nodes(),
            5 | 6 => self.overwrite(),
            7 => {
                let fates = [
                    Fate::Refused(403),
                    Fate::Refused(500),
                    Fate::Lost,
                    Fate::Unanswered,
                    Fate::Late(rng.u64(..30)),
                ];
                world.fates.extend((0..rng.usize(1..4)).filter_map(|_| rng.choice(fates)));
            }
            8 => world.failing_reads = rng.u32(1..4),
            9 => world.fail_watch(
                [Role::Nodes, Role::Target, Role::Other][rng.usize(..3)].clone(),
                Cause::Failed,
            ),
            10 => world.facts.stale.clear(),
            11 => world.watch_lags ^= true,
            12 => world.shut_down_and_start(),
            _ => {
                // The worst moment: a request has been made, and nothing saved since.
                self.change_nodes();
                self.world.step(false);
                self.check_log()?;
                self.world.crash();
                self.known = self.known.min(remembered(&self.world.saved));
            }
        }
        self.world.settle();
        self.check_log()?;
        let pause = [0, 200, 5000, 25_000, 70_000][self.rng.usize(..5)];
        self.world.pass(Duration::from_millis(pause));
        self.check_log()
    }

    fn change_nodes(&mut self) {
        let before = std::mem::replace(&mut self.nodes, self.rng.u32(1..=MOST_NODES));
        if std::mem::take(&mut self.nodes_were_reported) {
            self.needs.push((before, self.world.now.instant));
        }
        self.world.set_nodes(self.nodes);
    }

    fn overwrite(&mut self) {
        let (replicas, now) = (self.rng.u32(..=2 * MOST_NODES), self.world.now.instant);
        let could_be_ours =
            self.unanswered.iter().any(|&(to, at)| to == replicas && now - at < PERIOD);
        let is_raise =
            replicas > self.world.replicas.max(self.known).max(remembered(&self.world.status));
        self.foreign_raise = (is_raise && !could_be_ours).then_some((replicas, now));
        self.added.push((replicas.saturating_sub(self.world.replicas), now));
        self.world.set_replicas(replicas);
    }

    fn check_log(&mut self) -> Result<(), String> {
        for (now, entry) in std::mem::take(&mut self.world.log) {
            match entry {
                Entry::Sent { from, to, took_effect } => {
                    self.unanswered.push((to, now));
                    if to < from && took_effect {
                        self.removed.push((from - to, now));
                        self.check_cut(from, to, now)
                            .map_err(|rule| format!("{from} to {to}: {rule}"))?;
                    }
                }
                Entry::Learned(replicas) => {
                    self.added.push((replicas.saturating_sub(self.known), now));
                    self.known = replicas;
                }
                Entry::Reported { status, is_writing, .. } => {
                    let has_decided = status.current_replicas.is_some();
                    self.nodes_were_reported |=
                        has_decided && status.recommended_replicas == Some(self.nodes);
                    let claims_success =
                        status.condition(READY).is_some_and(|it| it.reason == "Reconciled");
                    if claims_success
                        && !is_writing
                        && status.desired_replicas != status.current_replicas
                    {
                        return Err(format!("nothing is done about {status:?}"));
                    }
                }
                Entry::Announced { to, .. } => {
                    if !self.unanswered.iter().any(|&(sent, at)| sent == to && now - at < PERIOD) {
                        return Err(format!("an event claims another's change to {to}"));
                    }
                }
            }
        }
        Ok(())
    }

    fn check_cut(&self, from: u32, to: u32, now: Instant) -> Result<(), &'static str> {
        let within = |span, counts: &[(u32, Instant)]| {
            counts
                .iter()
                .filter(|&&(_, at)| now - at < span)
                .map(|&(count, _)| count)
                .collect::<Vec<_>>()
        };
        let needs = [&self.needs[..], self.foreign_raise.as_slice()].concat();
        let needed = within(self.window, &needs).into_iter().fold(self.nodes, u32::max);
        let [added, removed] =
            [&self.added, &self.removed].map(|it| within(PERIOD, it).iter().sum::<u32>());
        if !self.world.facts.stale.is_empty() {
            Err("a watch is stale")
        } else if to < needed.min(from) {
            Err("the window has not passed")
        } else if removed > self.budget + added {
            Err("the budget is spent")
        } else {
            Ok(())
        }
    }

    fn converge(&mut self) -> Result<(), String> {
        let world = &mut self.world;
        (world.watch_lags, world.failing_reads) = (false, 0);
        world.fates.clear();
        world.facts.stale.clear();
        world.settle();
        world.pass(Duration::from_secs(1800));
        self.check_log()?;

        let world = &mut self.world;
        world.pass(Duration::from_secs(3600));
        let end = (world.replicas, world.status.current_replicas, world.ready(), world.log.len());
        if end == (self.nodes, Some(self.nodes), "Reconciled", 0) {
            Ok(())
        } else {
            Err(format!("{end:?} on {} nodes", self.nodes))
        }
    }
}

fn remembered(status: &Status) -> u32 {
    let replicas = json!(status.history)["memory"]["replicas"].as_u64();
    replicas.and_then(|replicas| replicas.try_into().ok()).unwrap_or_default()
}
