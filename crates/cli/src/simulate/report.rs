//! The result of one replay on standard output, as text or as JSON.

use std::io::{self, Write};

use jiff::SignedDuration;
use serde::Serialize;

use super::{
    figure::{Figures, Value},
    model::{Comparison, Model, Pair},
    plot,
    timeline::Timeline,
};
use crate::output::Stdout;

#[derive(Serialize)]
struct Timed<T> {
    seconds: Value,
    #[serde(flatten)]
    change: T,
}

#[derive(Serialize)]
struct Summary<'a> {
    #[serde(flatten)]
    damped: Figures<'a>,
    undamped: Figures<'a>,
}

/// The changes come first, so that the chart and the summary stay on the screen.
pub(super) fn write_text<M: Model>(
    out: &mut Stdout,
    timeline: &Timeline<'_>,
    model: &M,
) -> io::Result<()> {
    let (start, end) = (timeline.time(SignedDuration::ZERO), timeline.time(timeline.trace.span()));
    let width = end.len().max("TIME".len());
    let zone = timeline.zone_name().map(|zone| format!(", times in {zone}")).unwrap_or_default();
    writeln!(out, "{}{zone}; {}\n", timeline.heading(), model.start())?;

    let mut header = Some(format!("{:width$}  {}\n", "TIME", M::WORDS.columns));
    let comparison = Comparison::run(model, |elapsed, change| {
        let header = header.take().unwrap_or_default();
        writeln!(out, "{header}{:>width$}  {change}", timeline.time(elapsed))
    })?;
    if header.is_some() {
        writeln!(out, "{}", M::WORDS.no_change)?;
    }

    writeln!(out)?;
    let (size, Comparison { damped, undamped }) = (timeline.size(), &comparison);
    plot::panel(out, timeline.trace.unit(), &size, size.whole())?;
    for Pair { title, damped, undamped, range } in comparison.pairs() {
        plot::panel(out, title, damped, range)?;
        plot::panel(out, &format!("{title}, undamped"), undamped, range)?;
    }
    for shortfall in &damped.shortfalls {
        plot::marks(out, &shortfall.title(), &shortfall.profile)?;
    }
    plot::time_axis(out, &start, &end)?;

    let theirs = M::WORDS.undamped_column;
    let width = theirs.len();
    writeln!(out, "\n{:29}  {:>14}  {theirs}", "", "THIS SPEC")?;
    for (ours, theirs) in damped.figures.iter().zip(&undamped.figures) {
        writeln!(out, "{:29}  {:>14}  {:>width$}", ours.name, ours.value, theirs.value)?;
    }
    Ok(())
}

/// One change a line.
pub(super) fn write_json(out: &mut Stdout, model: &impl Model) -> io::Result<()> {
    write!(out, "{{\n  \"changes\": [")?;
    let mut separator = "\n    ";
    let Comparison { damped, undamped } = Comparison::run(model, |elapsed, change| {
        out.write_all(separator.as_bytes())?;
        separator = ",\n    ";
        let timed = Timed { seconds: Value::Time(elapsed), change };
        serde_json::to_writer(&mut *out, &timed).map_err(io::Error::from)
    })?;
    let summary =
        Summary { damped: Figures(&damped.figures), undamped: Figures(&undamped.figures) };
    writeln!(out, "\n  ],\n  \"summary\": {}\n}}", serde_json::to_string(&summary)?)
}
