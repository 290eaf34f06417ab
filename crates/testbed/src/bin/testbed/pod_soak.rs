//! `make soak PODS=1`: the examples beside real pods, through what happens to clusters. It checks
//! that no cut and no resize of ours costs a pod that should have been serving.

mod app;
mod cuts;
mod event;
mod nodes;
mod resizes;
mod serving;

use std::time::Instant;

use anyhow::{Result, ensure};
use testbed::Cluster;

use self::app::APPS;
use self::event::Event;
use self::nodes::Nodes;
use self::resizes::Baseline;
use self::serving::Recorder;
use crate::trial::Trial;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    trial: Trial,
    /// Make only these events [default: all]
    #[arg(long, value_delimiter = ',')]
    only: Vec<Event>,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let (binary, seed) = (&args.trial.operator, args.trial.begin()?);
    let mut random = fastrand::Rng::with_seed(seed);

    let cluster = Cluster::with_pods()?.admission_policies().audit().try_start()?;
    cluster.install_crd(binary);
    cluster.install_guard();
    let mut nodes = Nodes::new(&cluster);
    APPS.iter().try_for_each(|app| app.install(&cluster))?;
    let _operator = cluster.operator(binary).args(&["--admission-policies"]).start();
    APPS.iter().for_each(|app| app.await_first_decision(&cluster));
    let recorder = Recorder::start(&cluster);

    let (started, mut violations) = (Instant::now(), Vec::new());
    let mut events = Vec::new();
    while started.elapsed().as_secs() < args.trial.seconds.into() {
        // Every kind of event has its turn before any has another.
        let Some(event) = events.pop() else {
            events = Event::shuffled(&args.only, &mut random);
            continue;
        };
        println!("{:>5} s  {event:?}", started.elapsed().as_secs());
        let baseline = Baseline::take(&cluster);
        event.begin(&cluster, &mut nodes, &mut random)?;
        violations
            .extend(baseline.violations().into_iter().map(|lost| format!("{event:?}: {lost}")));
        event.end(&cluster, &mut nodes)?;
    }

    let samples = recorder.finish();
    let ours = cluster.audit_log_where(resizes::is_ours);
    let cuts = cuts::all_in(&ours);
    violations.extend(cuts.iter().filter_map(|cut| cut.violation(nodes.history(), &samples)));

    println!("\nSeed: {seed}");
    println!("Cuts: {}", cuts.len());
    let (of_pods, of_templates): (Vec<_>, Vec<_>) =
        ours.iter().filter(|it| resizes::is_resize(it)).partition(|it| it.resource == "pods");
    println!("Writes of a template: {}", of_templates.len());
    println!("Pods resized in place: {}", of_pods.len());
    println!("Violations: {}", violations.len());
    violations.iter().for_each(|violation| println!("  {violation}"));
    ensure!(
        violations.is_empty(),
        "the soak failed; repeat it with `make soak PODS=1 SEED={seed}`"
    );
    Ok(())
}
