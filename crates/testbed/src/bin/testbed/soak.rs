//! `make soak`: faults and node churn under two operators, judged from the audit log.

mod failover;
mod fault;
mod http_fault;
mod ledger;
mod replica;
mod world;

use std::collections::BTreeMap;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use testbed::Cluster;

use self::fault::Fault;
use self::world::{NODES, World};
use crate::trial::Trial;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    trial: Trial,
    /// How many failovers of each kind to time afterwards, with the default timings
    #[arg(long, default_value_t = 5)]
    failovers: u16,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let (binary, seed) = (&args.trial.operator, args.trial.begin()?);
    let mut random = fastrand::Rng::with_seed(seed);

    let [a, b] = replica::USERS;
    let cluster = Cluster::builder().audit().user(a).user(b).try_start()?;
    cluster.install_crd(binary);
    let mut world = World::new(&cluster, binary);
    let mut faults = BTreeMap::<Fault, u32>::new();
    let started = Instant::now();
    while started.elapsed().as_secs() < args.trial.seconds.into() {
        let fault = Fault::any(&mut random);
        println!("{:>5} s  {fault:?}", started.elapsed().as_secs());
        *faults.entry(fault).or_default() += 1;

        // One change of size opens windows, and the fault strikes at any point of them.
        world.resize(random.u32(NODES));
        world.await_seen();
        sleep(Duration::from_millis(random.u64(..3000)));
        fault.strike(&mut world, &mut random);
        world.await_seen();
    }

    let mut violations = world.wrong_final_counts();
    let ledger = world.into_ledger();
    let writes: Vec<_> =
        cluster.audit_log().iter().filter_map(|entry| entry.scale_write()).collect();
    violations.extend(ledger.violations(&writes));
    let downs = writes.iter().filter(|write| write.to < write.from).count();

    println!("\nSeed: {seed}");
    println!("Faults: {} {faults:?}", faults.values().sum::<u32>());
    println!("Scale writes: {}, of which {downs} down", writes.len());
    println!("Violations: {}", violations.len());
    violations.iter().for_each(|violation| println!("  {violation}"));
    ensure!(violations.is_empty(), "the soak failed; repeat it with `make soak SEED={seed}`");

    failover::measure(&cluster, binary, args.failovers, &mut random);
    Ok(())
}
