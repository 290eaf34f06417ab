//! `plan`: what each scaler and resizer in a file recommends, and what that would change.

mod answer;
mod change;
mod counts;
mod declared;
mod in_place;
mod lint;
mod nodes;
mod question;
mod report;
mod risks;
mod samples;
mod size;
mod steps;
mod target;

use std::path::PathBuf;

use anyhow::{Context, ensure};
use jiff::Timestamp;

use self::{
    answer::Answer,
    counts::Counts,
    declared::Declared,
    question::Question,
    size::BareSize,
    target::{Target, Targets},
};
use crate::{
    autoscaler::Autoscaler,
    live::Cluster,
    manifest,
    output::{self, Format},
};

pub(crate) const EXAMPLES: &str = "Examples:
  proportional-scaler plan -f scaler.yaml
  proportional-scaler plan -f scaler.yaml --nodes 44 --cores 176
  proportional-scaler plan -f scaler.yaml --nodes 44 --zones 3 --input pods=1200
  proportional-scaler plan -f manifests/ --live --strict
  kubectl get nodes -o json | proportional-scaler plan -f scaler.yaml --nodes-file -";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Manifests that hold scalers or resizers, or a directory of them; - is standard input; may be repeated
    #[arg(short, long = "filename", value_name = "FILE", required = true)]
    file: Vec<PathBuf>,
    #[command(flatten)]
    size: BareSize,
    /// Count the nodes in the output of `kubectl get nodes -o json` or `-o yaml`
    #[arg(long, value_name = "FILE", conflicts_with_all = ["nodes", "cores", "zones"])]
    nodes_file: Option<PathBuf>,
    /// Count the nodes and inputs of the cluster that kubectl uses, and show how each target would
    /// change once every window and timer has run out
    #[arg(long, conflicts_with_all = ["nodes", "cores", "zones", "nodes_file"])]
    live: bool,
    /// Apply schedules and pins as at this instant, such as 2027-03-01T09:00:00+09:00 [default: now]
    #[arg(long, value_name = "TIME", value_parser = instant)]
    at: Option<Timestamp>,
    /// Exit with status 3 if there is any warning. The result is printed all the same
    #[arg(long)]
    strict: bool,
    /// The form of the result
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<()> {
    let from_stdin =
        args.file.iter().chain(&args.nodes_file).filter(|path| manifest::is_stdin(path));
    ensure!(from_stdin.count() <= 1, "only one of -f and --nodes-file can be standard input");
    let mut declared = Declared::default();
    let autoscalers = manifest::read_autoscalers(&args.file, |object| declared.add(object))?;
    args.size.check(&autoscalers)?;
    lint::warn(&autoscalers);
    if args.at.is_some() && !autoscalers.iter().any(|each| each.spec.depends_on_time()) {
        output::warn("--at has no effect, as nothing has a schedule or a pin that ends");
    }

    let cluster = args.live.then(Cluster::connect).transpose()?;
    let mut counts = match (&cluster, &args.nodes_file) {
        (Some(cluster), _) => Some(Counts::of_cluster(cluster)?),
        (None, path) => {
            path.as_ref().map(|path| Counts::of_file(path, &autoscalers)).transpose()?
        }
    };
    let mut targets = cluster.as_ref().map(|cluster| Targets::new(cluster, &autoscalers));
    let at = args.at.unwrap_or_else(Timestamp::now);
    let wants_tables = counts.is_none() && args.size.is_absent();

    let mut questions = Vec::with_capacity(autoscalers.len());
    for autoscaler in &autoscalers {
        let size = match &mut counts {
            Some(counts) => counts.size(autoscaler, &args.size),
            None if wants_tables => Ok(args.size.for_tables(&autoscaler.spec)),
            None => args.size.size(&autoscaler.spec),
        };
        let size = size.with_context(|| autoscaler.to_string())?;
        let containers = declared.target_of(autoscaler);
        let target =
            targets.as_mut().and_then(|targets| read_target(targets, autoscaler, containers));
        let question =
            Question::new(autoscaler, size, at, target).with_context(|| autoscaler.to_string())?;
        risks::warn(&question, containers);
        questions.push(question);
    }

    output::stream(|out| match (wants_tables, args.output) {
        (false, Format::Text) => report::answers_as_text(out, &questions),
        (false, Format::Json) => report::as_json(out, questions.iter().map(Answer::of)),
        (true, Format::Text) => report::tables_as_text(out, &questions),
        (true, Format::Json) => report::as_json(out, questions.iter().flat_map(report::table_rows)),
    })?;
    if args.strict { output::refuse_warnings() } else { Ok(()) }
}

/// Without its target, there is still a recommendation to show.
fn read_target<'a>(
    targets: &mut Targets<'a>,
    autoscaler: &'a Autoscaler,
    declared: Option<&[String]>,
) -> Option<Target<'a>> {
    let problem = match targets.read(autoscaler, declared) {
        Ok(None) if declared.is_none() => format!(
            "{} is in neither the manifests nor the cluster's namespace {}",
            autoscaler.spec.target(),
            targets.namespace_of(autoscaler),
        ),
        Ok(target) => return target,
        Err(error) => format!("{error:#}; the change cannot be shown"),
    };
    output::warn(format_args!("{autoscaler}: {problem}"));
    None
}

fn instant(text: &str) -> Result<Timestamp, &'static str> {
    text.parse().map_err(|_| {
        "give a date and time with its offset, such as 2027-03-01T09:00Z or 2027-03-01T09:00+09:00"
    })
}
