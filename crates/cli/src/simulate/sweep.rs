//! `--sweep`: one summary for each combination of settings.

use std::{
    io::{self, Write},
    iter, panic, thread,
};

use anyhow::{Context, ensure};
use serde::{Serialize, Serializer};

use super::{
    figure::{Figure, Figures},
    model::Model,
    setting::{Choices, Setting},
};
use crate::{
    output::{self, Stdout},
    trace::Trace,
};

const MAX_COMBINATIONS: usize = 200;
/// Changes of size, times the values that each decision works out, times combinations.
const MAX_WORK: usize = 100_000_000;
/// The allocator reserves address space for each thread, which counts against `ulimit -v`.
const MAX_THREADS: usize = 4;

/// Every way to choose one value for each setting. The last setting changes fastest.
pub(super) struct Combinations(Vec<Vec<Setting>>);

pub(super) struct Sweep(Vec<Row>);

struct Row {
    settings: Vec<Setting>,
    figures: Vec<Figure>,
}

#[derive(Serialize)]
struct JsonRow<'a> {
    #[serde(serialize_with = "by_name")]
    settings: &'a [Setting],
    summary: Figures<'a>,
    unbeaten: bool,
}

impl Combinations {
    pub(super) fn new(choices: &[Choices]) -> anyhow::Result<Self> {
        let mut all = vec![Vec::<Setting>::new()];
        for Choices(values) in choices {
            let name = values[0].name();
            ensure!(
                all[0].iter().all(|earlier| earlier.name() != name),
                "--sweep has {name} twice; give its values in one list, with commas between them"
            );
            ensure!(
                all.len() * values.len() <= MAX_COMBINATIONS,
                "--sweep gives more than {MAX_COMBINATIONS} combinations; try fewer values"
            );
            let extended =
                all.iter().flat_map(|s| values.iter().map(move |&v| [s, &[v][..]].concat()));
            all = extended.collect();
        }
        Ok(Self(all))
    }

    pub(super) fn replay<M: Model>(self, model: &M, trace: &Trace) -> anyhow::Result<Sweep> {
        let changes = trace.changes();
        let affordable = (MAX_WORK / (changes * model.values()).max(1)).max(1);
        ensure!(
            self.0.len() <= affordable,
            "the size or usage changes {changes} times in this trace, so --sweep can try at most \
             {affordable} combinations; try fewer values, or a shorter trace"
        );
        let mut models = vec![model.clone(); self.0.len()];
        for (model, settings) in iter::zip(&mut models, &self.0) {
            for &setting in settings {
                let flag = || format!("--sweep {}={}", setting.name(), setting.value());
                model.set(setting).with_context(flag)?;
            }
        }

        let threads = thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
        let figures = thread::scope(|scope| {
            let replay = |models: &[M]| Vec::from_iter(models.iter().map(|m| m.outcome().figures));
            let shares = models.chunks(models.len().div_ceil(threads));
            let running: Vec<_> = shares.map(|share| scope.spawn(move || replay(share))).collect();
            let ended = running.into_iter().map(|thread| thread.join());
            Vec::from_iter(
                ended.flat_map(|e| e.unwrap_or_else(|cause| panic::resume_unwind(cause))),
            )
        });
        let rows = iter::zip(self.0, figures).map(|(settings, figures)| Row { settings, figures });
        Ok(Sweep(rows.collect()))
    }
}

impl Sweep {
    pub(super) fn write_text(&self, out: &mut Stdout) -> io::Result<()> {
        let line = |mark: &str, cells: Vec<String>| iter::once(mark.into()).chain(cells).collect();
        let header = self.0.iter().take(1).map(|row| {
            let settings = row.settings.iter().map(|setting| setting.name());
            let names = settings.chain(row.figures.iter().map(|figure| figure.name));
            line("", names.map(str::to_uppercase).collect())
        });
        let rows = self.0.iter().map(|row| {
            let settings = row.settings.iter().map(|setting| setting.value());
            let values = settings.chain(row.figures.iter().map(|figure| figure.value));
            let mark = if self.is_unbeaten(row) { "*" } else { "" };
            line(mark, values.map(|value| value.to_string()).collect())
        });
        output::table(out, "", &header.chain(rows).collect::<Vec<_>>())?;
        writeln!(out, "\n* No other row is better on one figure and at least as good on the rest.")
    }

    /// One row a line.
    pub(super) fn write_json(&self, out: &mut Stdout) -> io::Result<()> {
        write!(out, "{{\n  \"sweep\": [")?;
        for (index, row) in self.0.iter().enumerate() {
            write!(out, "{}\n    ", if index == 0 { "" } else { "," })?;
            let (summary, unbeaten) = (Figures(&row.figures), self.is_unbeaten(row));
            serde_json::to_writer(
                &mut *out,
                &JsonRow { settings: &row.settings, summary, unbeaten },
            )?;
        }
        writeln!(out, "\n  ]\n}}")
    }

    fn is_unbeaten(&self, row: &Row) -> bool {
        !self.0.iter().any(|other| {
            let mut pairs = iter::zip(&other.figures, &row.figures);
            pairs.clone().all(|(theirs, ours)| theirs.value <= ours.value)
                && pairs.any(|(theirs, ours)| theirs.value < ours.value)
        })
    }
}

fn by_name<S: Serializer>(settings: &[Setting], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(settings.iter().map(|setting| (setting.name(), setting.value())))
}
