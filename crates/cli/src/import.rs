//! `import`: from the cluster-proportional-autoscaler (CPA) to scalers, and from addon-resizer and
//! the cluster-proportional-vertical-autoscaler (CPVPA) to resizers.
//!
//! [`read`] sorts the input, and warns of whatever looks like a set-up but is not read. [`search`]
//! reduces the rest to the set-ups that the [`tools`] would run with. [`convert`] has [`emit`] make one
//! resource for each target, and gathers the [`advice`] on it.

mod advice;
mod convert;
mod emit;
mod read;
mod search;
mod tools;

use std::path::PathBuf;

use anyhow::bail;

use self::{
    convert::Converted,
    read::{survey::Survey, unread},
};
use crate::output;

pub(crate) const EXAMPLES: &str = "Examples:
  proportional-scaler import -f dns-autoscaler.yaml > scaler.yaml
  helm get values coredns -n kube-system -o yaml |
    proportional-scaler import -f - -n kube-system --release coredns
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
    let setups = search::run(&survey, args.release.as_deref())?;
    unread::warn(&survey.inputs, &survey.cron_jobs, args.resizers)?;
    let Converted { documents, steps, failures } =
        convert::run(setups, &survey.inputs, args.suspend)?;

    if documents.yaml.is_empty() {
        failures.into_result()?;
        let searched = match (args.live, &args.namespace) {
            (true, Some(namespace)) => format!(" in namespace {namespace}"),
            (true, None) => " in any namespace".into(),
            (false, _) => String::new(),
        };
        bail!(
            "found no cluster-proportional-autoscaler{}{searched} that can be imported: no \
             container with its flags, and no chart values that turn one on",
            if args.resizers { ", addon-resizer or CPVPA" } else { "" },
        );
    }
    if args.namespace.as_ref().is_some_and(|given| !args.live && !documents.are_any_in(given)) {
        output::warn("--namespace has no effect, as the input names its own");
    }
    output::print(&documents.yaml)?;
    output::advise(steps);
    failures.into_result()
}
