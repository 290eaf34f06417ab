//! `fit`: a resizer, learnt from what a workload used as its cluster changed.

mod evidence;
mod prometheus;
mod queries;
mod recording;
mod resizer;
mod svg;
mod target;

use std::{fs, path::PathBuf};

use anyhow::{Context, ensure};
use proportional_scaler_api::resizer::TargetRef;
use scaling_core::{fit::Fit, resize::Resource};

use self::{queries::Queries, recording::Recording};
use crate::{manifest, output, trace};

pub(crate) const EXAMPLES: &str = r"Examples:
  proportional-scaler fit deployment/kube-state-metrics -n monitoring \
    --prometheus http://localhost:9090 > resizer.yaml
  proportional-scaler fit deployment/web --container app \
    --trace small.csv --trace large.csv > resizer.yaml";

/// Room for a peak that the history did not have. Above its limit, a container is killed.
const DEFAULT_LIMIT_RATIO: f64 = 2.0;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("source").args(["prometheus", "trace"]).multiple(true).required(true))]
pub(crate) struct Args {
    /// The Deployment, StatefulSet or DaemonSet to fit
    #[arg(value_name = "KIND/NAME", value_parser = target::parse)]
    workload: TargetRef,
    /// The workload's namespace [default: default]
    #[arg(short, long, value_name = "NAME", value_parser = target::label)]
    namespace: Option<String>,
    /// The container to fit [default: the one that uses most memory in Prometheus, or else the
    /// workload's name]
    #[arg(short, long, value_name = "NAME", value_parser = target::label)]
    container: Option<String>,
    #[command(flatten)]
    prometheus: prometheus::Flags,
    #[command(flatten)]
    queries: queries::Flags,
    /// A trace as for simulate, with the columns time; nodes, cores or pods; memory-used or cpu-used;
    /// and optionally memory-limit and oom-kills. - is standard input. Repeat it for each cluster
    #[arg(long, value_name = "FILE")]
    trace: Vec<PathBuf>,
    #[command(flatten)]
    columns: trace::Flags,
    /// Also manage the memory limit, at this many times the request [default: 2 if the history shows
    /// a limit, or else no limit is managed]
    #[arg(long, value_name = "RATIO", value_parser = limit_ratio)]
    memory_limit_ratio: Option<f64>,
    /// Also draw usage against size into this file
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<()> {
    let from_stdin = args.trace.iter().filter(|path| manifest::is_stdin(path));
    ensure!(from_stdin.count() <= 1, "only one --trace can read standard input");
    let (workload, mut namespace) = (&args.workload, args.namespace.as_deref());

    let layout = recording::layout(&args.columns, namespace, &workload.name);
    let traces = args.trace.iter().map(|path| Recording::of_trace(path, &layout));
    let mut recordings = traces.collect::<anyhow::Result<Vec<_>>>()?;
    let mut container = args.container.clone();
    for server in args.prometheus.servers()? {
        let queries = Queries::new(&args.queries, workload, namespace.get_or_insert("default"));
        recordings.extend(queries.ask(&server, &mut container)?);
    }
    let container = container.unwrap_or_else(|| {
        output::warn(format_args!(
            "the container is taken to be called {}; choose with --container",
            workload.name
        ));
        workload.name.clone()
    });

    let fit = |resource| {
        Fit::new(
            resource,
            &Vec::from_iter(recordings.iter().filter_map(|each| each.usage(resource))),
        )
    };
    let fits: Vec<_> = [Resource::Memory, Resource::Cpu].into_iter().filter_map(fit).collect();
    ensure!(
        !fits.is_empty(),
        "there is nothing to fit: it takes usage above 0, at a time when the cluster's size is known \
         and above 0, and one of nodes, cores and pods that every source has"
    );
    let has_limit = recordings.iter().any(Recording::has_memory_limit);
    let limit_ratio = args.memory_limit_ratio.or(has_limit.then_some(DEFAULT_LIMIT_RATIO));

    let yaml = resizer::yaml(workload, namespace, &container, &fits, limit_ratio)?;
    let title = format!("{workload}, container {container}");
    if let Some(path) = &args.svg {
        fs::write(path, svg::draw(&title, &fits)?)
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    output::print(&yaml)?;
    output::advise([title]);
    output::advise(evidence::lines(&recordings, &fits, limit_ratio));
    Ok(())
}

fn limit_ratio(text: &str) -> Result<f64, &'static str> {
    let ratio = text.parse().ok().filter(|ratio| (1.0..=100.0).contains(ratio));
    ratio.ok_or("give a number from 1 to 100, such as 1.5")
}
