//! `simulate`: what a scaler or a resizer would have done, given a history of cluster size.

mod args;
mod assumptions;
mod container;
mod figure;
mod model;
mod plot;
mod profile;
mod report;
mod resizer;
mod scaler;
mod setting;
mod svg;
mod sweep;
mod timeline;
mod usage;

use std::{fs, io::Write, slice};

use anyhow::{Context, ensure};

pub(crate) use self::args::Args;
use self::{
    model::{Comparison, Model},
    resizer::ResizerModel,
    scaler::ScalerModel,
    sweep::Combinations,
    timeline::Timeline,
    usage::Usage,
};
use crate::{
    autoscaler::Spec,
    manifest,
    output::{self, Format},
    trace::{Clock, Trace},
};

pub(crate) fn run(args: &Args) -> anyhow::Result<()> {
    ensure!(
        !(manifest::is_stdin(&args.file) && manifest::is_stdin(&args.trace)),
        "only one of --filename and --trace can read standard input"
    );
    let combinations =
        (!args.sweep.is_empty()).then(|| Combinations::new(&args.sweep)).transpose()?;
    let autoscaler =
        args.choose(manifest::read_autoscalers(slice::from_ref(&args.file), |_| ())?)?;
    let layout = args.layout(&autoscaler)?;
    let mut trace = Trace::open(&args.trace, &layout)?;
    if let Some(start) = args.start {
        trace.start_at(start)?;
    }

    let zone = (trace.clock != Clock::Relative).then_some(layout.zone);
    let timeline = Timeline { name: autoscaler.to_string(), trace: &trace, zone };
    match &autoscaler.spec {
        Spec::Scaler(spec) => {
            let model = ScalerModel::new(spec, &trace, args.replicas, args.zones);
            replay(&model, &timeline, combinations, args)?;
        }
        Spec::Resizer(spec) => {
            let usage = Usage::new(&spec.policy, args.container.as_deref(), &trace)?;
            let model = ResizerModel::new(&spec.policy, &trace, &usage);
            replay(&model, &timeline, combinations, args)?;
            usage.notes.iter().for_each(output::warn);
        }
    }
    // Last, so that a long list of changes does not push them off the screen.
    assumptions::list(&autoscaler.spec, &trace, args).into_iter().for_each(output::warn);
    Ok(())
}

fn replay<M: Model>(
    model: &M,
    timeline: &Timeline<'_>,
    combinations: Option<Combinations>,
    args: &Args,
) -> anyhow::Result<()> {
    if let Some(combinations) = combinations {
        let sweep = combinations.replay(model, timeline.trace)?;
        return output::stream(|out| match args.output {
            Format::Text => {
                writeln!(out, "{}\n", timeline.heading())?;
                sweep.write_text(out)
            }
            Format::Json => sweep.write_json(out),
        });
    }
    // The picture has a replay of its own: saving it can fail, so it comes before any output.
    if let Some(path) = &args.svg {
        let comparison = Comparison::run(model, |_, _| anyhow::Ok(()))?;
        fs::write(path, svg::draw(timeline, &comparison, M::WORDS.undamped_legend)?)
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    output::stream(|out| match args.output {
        Format::Text => report::write_text(out, timeline, model),
        Format::Json => report::write_json(out, model),
    })
}
