//! `import`: from the cluster-proportional-autoscaler (CPA) to scalers, and from addon-resizer and
//! the cluster-proportional-vertical-autoscaler (CPVPA) to resizers.
//!
//! A [`Survey`] sorts the input. Each container that runs a tool, and each release of a chart that
//! installs one, is then reduced to the set-up that the tool would run with, and only that is
//! translated. Whatever else looks like a set-up gets a warning from [`traces`] or [`unread`].

mod advice;
mod emit;
mod read;
mod resizers;
mod scalers;
mod tools;

use std::path::PathBuf;

use anyhow::{anyhow, bail, ensure};

use self::{
    read::{
        chart::Chart,
        container::Container,
        inputs::Inputs,
        json::is_truthy,
        release::{ONE_RELEASE_A_FILE, Release},
        source::{Origin, Source},
        survey::Survey,
        tool::Tool,
    },
    resizers::Resizers,
    scalers::Scalers,
};
use crate::output;

pub(crate) const EXAMPLES: &str = "Examples:
  proportional-scaler import -f dns-autoscaler.yaml > scaler.yaml
  helm get values coredns -n kube-system -o yaml | proportional-scaler import -f - -n kube-system --release coredns
  proportional-scaler import --live --resizers --suspend | kubectl apply -f -";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Manifests, chart values or a HelmRelease, or a directory of them; - is standard input; may be repeated
    #[arg(short, long = "filename", required_unless_present = "live")]
    file: Vec<PathBuf>,
    /// Read the cluster that kubectl uses
    #[arg(long)]
    live: bool,
    /// The namespace of files that name none; with --live, the only one to search
    #[arg(short, long)]
    namespace: Option<String>,
    /// The Helm release that a values file belongs to
    #[arg(long, value_name = "NAME")]
    release: Option<String>,
    /// Also make resizers, from addon-resizer and the cluster-proportional-vertical-autoscaler
    #[arg(long)]
    resizers: bool,
    /// Make scalers and resizers that only recommend, to run beside the old autoscaler
    #[arg(long)]
    suspend: bool,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<()> {
    let mut survey = Survey::new(args.namespace.clone(), args.resizers);
    survey.read_files(&args.file)?;
    if args.live {
        survey.read_cluster()?;
    }
    let mut import = Import::new(args, &survey.inputs);
    for workload in survey.workloads() {
        import.workload(&workload.unpack()?).map_err(|error| {
            match (args.live, &args.namespace) {
                (true, None) => anyhow!("{error:#}\nTo import another namespace, give it with -n."),
                _ => error,
            }
        })?;
    }
    for source in &survey.releases {
        import.values(&source.unpack()?)?;
    }
    unread::warn(&survey.inputs, &survey.cron_jobs, args.resizers)?;
    import.finish()
}

struct Import<'a> {
    args: &'a Args,
    inputs: &'a Inputs,
    scalers: Scalers,
    resizers: Resizers,

    release_was_used: bool,
}

impl<'a> Import<'a> {
    fn new(args: &'a Args, inputs: &'a Inputs) -> Self {
        let (scalers, resizers) = (Scalers::new(args.suspend), Resizers::new(args.suspend));
        Self { args, inputs, scalers, resizers, release_was_used: false }
    }

    fn wants(&self, tool: Tool) -> bool {
        self.args.resizers || !tool.resizes()
    }

    fn workload(&mut self, workload: &Source) -> anyhow::Result<()> {
        for container in Container::all(workload) {
            match container.tool {
                Tool::Cpa => self.scalers.add_container(&container, self.inputs)?,
                _ if self.args.resizers => self.resizers.add_container(&container, self.inputs)?,
                tool => pass_over(&workload.origin, tool),
            }
        }
        Ok(())
    }

    fn values(&mut self, source: &Source) -> anyhow::Result<()> {
        let (origin, is_file) = (&source.origin, source.kind().is_none());
        let wanted = |chart: Chart| self.wants(chart.tool());
        let releases = Release::all(source, self.args.release.as_deref(), wanted, self.inputs)?;

        let mut found = false;
        for release in &releases {
            found |= self.release(release).map_err(|error| match is_file {
                true => anyhow!("{error:#}\n{ONE_RELEASE_A_FILE}"),
                false => error,
            })?;
            self.release_was_used |= is_file && release.chart != Chart::Cpa;
        }
        // A parent chart may hold more than the subcharts that were read.
        if let Some(read) =
            releases.iter().map(|release| release.key.as_deref()).collect::<Option<Vec<_>>>()
        {
            found |= traces::warn(source, &read, self.args.resizers);
        }
        match (is_file && !found, releases.is_empty()) {
            (false, _) => Ok(()),
            (true, true) => bail!(
                "{origin}: it has no kind, and sets up no CPA as a chart's values\n{ONE_RELEASE_A_FILE}"
            ),
            (true, false) => {
                bail!("{origin}: these values turn no autoscaler on\n{ONE_RELEASE_A_FILE}")
            }
        }
    }

    /// Returns whether the values turn a tool on.
    fn release(&mut self, release: &Release) -> anyhow::Result<bool> {
        match release.chart {
            Chart::MetricsServer if self.args.resizers => self.resizers.add_release(release),
            Chart::MetricsServer => {
                let is_on = is_truthy(&release.values["addonResizer"]["enabled"]);
                if is_on {
                    pass_over(&release.origin, Tool::AddonResizer);
                }
                Ok(is_on)
            }
            _ => self.scalers.add_release(release, self.inputs),
        }
    }

    fn finish(self) -> anyhow::Result<()> {
        let Self { args, inputs, scalers, resizers, .. } = self;
        if args.release.is_some() && !self.release_was_used {
            output::warn(
                "--release has no effect: it is for a values file of the CoreDNS or metrics-server chart",
            );
        }
        let results = [resizers.finish(inputs)?, scalers.finish()];
        let results: Vec<_> =
            results.into_iter().rev().filter(|(made, _)| !made.yaml.is_empty()).collect();
        let searched = match (args.live, &args.namespace) {
            (true, Some(namespace)) => format!(" in namespace {namespace}"),
            (true, None) => " in any namespace".into(),
            (false, _) => String::new(),
        };
        ensure!(
            !results.is_empty(),
            "found no cluster-proportional-autoscaler{}{searched} that can be imported: no \
             container with its flags, and no chart values that turn one on",
            if args.resizers { ", addon-resizer or CPVPA" } else { "" },
        );
        if let Some(namespace) = args.namespace.as_ref().filter(|_| !args.live)
            && !results.iter().any(|(made, _)| made.are_any_in(namespace))
        {
            output::warn("--namespace has no effect, as the input names its own");
        }
        let (yaml, steps): (Vec<_>, Vec<_>) =
            results.into_iter().map(|(made, steps)| (made.yaml, steps)).unzip();
        output::print(&yaml.join("---\n"))?;
        output::advise(steps.into_iter().flatten());
        Ok(())
    }
}

fn pass_over(origin: &Origin, tool: Tool) {
    origin.warn(format_args!("its {tool} is passed over; --resizers converts it"));
}
