//! Answers and tables, as text and as JSON.

use std::io::{self, Write};

use scaling_core::{Dimension, resize};
use serde::Serializer;

use super::{
    answer::{Answer, Verdict},
    question::Question,
    samples,
    steps::{self, Step, Table},
};
use crate::{
    autoscaler::Spec,
    output::{self, Stdout},
};

pub(super) fn as_json<'a>(
    out: &mut Stdout,
    answers: impl Iterator<Item = Answer<'a>>,
) -> io::Result<()> {
    serde_json::Serializer::pretty(&mut *out).collect_seq(answers)?;
    writeln!(out)
}

pub(super) fn table_rows<'a>(question: &'a Question<'a>) -> Vec<Answer<'a>> {
    match &question.autoscaler.spec {
        Spec::Scaler(spec) => {
            let tables = steps::tables(question, &spec.policy);
            tables.into_iter().flat_map(Table::into_answers).collect()
        }
        Spec::Resizer(_) => samples::answers(question).map(|(_, answer)| answer).collect(),
    }
}

pub(super) fn answers_as_text(out: &mut Stdout, questions: &[Question<'_>]) -> io::Result<()> {
    for (index, question) in questions.iter().enumerate() {
        let Answer { verdict, change, explanation, notes, .. } = Answer::of(question);
        heading(out, index, question)?;
        match (change, verdict) {
            (Some(change), _) => writeln!(out, ": {change}")?,
            (_, Verdict::Count { replicas: 1 }) => writeln!(out, ": 1 replica")?,
            (_, Verdict::Count { replicas }) => writeln!(out, ": {replicas} replicas")?,
            (_, Verdict::Values { policy, recommended, .. }) => {
                writeln!(out, ": {}", policy.list(&recommended))?;
            }
        }
        writeln!(out, "  {explanation}")?;
        note_lines(out, &notes)?;
    }
    Ok(())
}

pub(super) fn tables_as_text(out: &mut Stdout, questions: &[Question<'_>]) -> io::Result<()> {
    for (index, question) in questions.iter().enumerate() {
        heading(out, index, question)?;
        writeln!(out)?;
        note_lines(out, &question.size.notes)?;
        let tables = match &question.autoscaler.spec {
            Spec::Scaler(spec) => {
                steps::tables(question, &spec.policy).iter().map(of_steps).collect()
            }
            Spec::Resizer(spec) => vec![of_samples(question, &spec.policy)],
        };
        for rows in tables {
            writeln!(out)?;
            output::table(out, "  ", &rows)?;
        }
    }
    Ok(())
}

fn heading(out: &mut Stdout, index: usize, question: &Question<'_>) -> io::Result<()> {
    let Question { autoscaler, .. } = question;
    let gap = if index == 0 { "" } else { "\n" };
    let suspended = if autoscaler.spec.is_suspended() { ", suspended" } else { "" };
    write!(out, "{gap}{autoscaler} ({}{suspended})", autoscaler.spec.target())
}

fn note_lines(out: &mut Stdout, notes: &[String]) -> io::Result<()> {
    notes.iter().try_for_each(|note| writeln!(out, "  note: {}", output::printable(note)))
}

fn of_samples(question: &Question<'_>, policy: &resize::Policy) -> Vec<Vec<String>> {
    let dimensions = samples::dimensions(&question.autoscaler.spec);
    let names = dimensions.iter().map(|dimension| steps::name(dimension).into());
    let names = names.chain(policy.formulas.keys().map(|key| policy.label(key)));
    let header = names.map(|name: String| name.to_uppercase());
    let mut rows = vec![header.chain(["(needed / recommended)".into()]).collect()];
    for (amounts, answer) in samples::answers(question) {
        let mut row: Vec<_> = amounts.iter().map(u64::to_string).collect();
        if let Verdict::Values { needed, recommended, .. } = answer.verdict {
            let pairs =
                policy.formulas.keys().filter_map(|key| needed.get(key).zip(recommended.get(key)));
            row.extend(pairs.map(|(needed, recommended)| format!("{needed} / {recommended}")));
        }
        rows.push(row);
    }
    rows
}

fn of_steps(Table { axis, assumption, steps }: &Table<'_>) -> Vec<Vec<String>> {
    let aside = assumption.as_ref().map(|text| format!("  ({text})")).unwrap_or_default();
    let mut rows =
        vec![vec![steps::name(&axis.dimension).to_uppercase(), format!("REPLICAS{aside}")]];
    for (index, step) in steps.iter().enumerate() {
        rows.push(vec![range(&axis.dimension, step), step.replicas.to_string()]);
        if step.to.map(|to| to + 1) != steps.get(index + 1).map(|next| next.from) {
            rows.push(vec!["...".into(); 2]);
        }
    }
    rows
}

fn range(dimension: &Dimension, &Step { from, to, .. }: &Step) -> String {
    match (dimension, to) {
        (_, Some(to)) if to == from => from.to_string(),
        (Dimension::Resource(_), Some(to)) => format!("up to {}", round_quantity(to)),
        (Dimension::Resource(_), None) if from > 0 => format!("over {}", round_quantity(from - 1)),
        (_, Some(to)) => format!("{from}-{to}"),
        (_, None) => format!("{from} or more"),
    }
}

/// Demand is snapped to whole numbers, so a step at 512Gi ends some hundred bytes later.
fn round_quantity(amount: u64) -> String {
    let units = [1 << 30, 1_000_000_000, 1 << 20, 1_000_000];
    let excess =
        units.iter().map(|unit| amount % unit).find(|&excess| excess <= amount / 500_000_000);
    steps::quantity(amount - excess.unwrap_or(0)).to_string()
}
