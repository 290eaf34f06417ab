//! The values that runs measure, and their table.

use super::progress;

/// The operator with the whole load.
pub(super) const FULL: &str = "all scalers";
pub(super) const SINGLE: &str = "one scaler";
pub(super) const CPA: &str = "one CPA";
pub(super) const PLAIN_CLIENT: &str = "a plain client";

/// What is measured, its unit, and the subject with which the others are compared.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Row(pub(super) &'static str, pub(super) &'static str, pub(super) &'static str);

/// In the order of their first measurement.
#[derive(Default)]
pub(super) struct Figures(Vec<Series>);

struct Series {
    row: Row,
    subject: String,
    /// One for each run.
    values: Vec<f64>,
}

impl Figures {
    pub(super) fn record(&mut self, row: Row, subject: &str, value: f64) {
        progress(&format!("    {}, {subject}: {} {}", row.0, rounded(value), row.1));
        match self.0.iter_mut().find(|it| it.row == row && it.subject == subject) {
            Some(series) => series.values.push(value),
            None => self.0.push(Series { row, subject: subject.into(), values: vec![value] }),
        }
    }

    /// As Markdown, with the subjects of each row together.
    pub(super) fn table(&self) -> String {
        let mut all: Vec<_> = self.0.iter().collect();
        all.sort_by_key(|series| self.0.iter().position(|first| first.row == series.row));
        let lines: String = all.into_iter().map(|series| self.line(series)).collect();
        format!(
            "| Measure | Of | Median | Each run | Median ratio |\n|---|---|---|---|---|\n{lines}"
        )
    }

    fn line(&self, Series { row, subject, values }: &Series) -> String {
        let Row(label, unit, against) = row;
        let baseline = self.0.iter().find(|it| it.row == *row && it.subject == *against);
        let ratio = baseline.filter(|_| subject != against).map_or(String::new(), |baseline| {
            let ratios: Vec<_> = values.iter().zip(&baseline.values).map(|(a, b)| a / b).collect();
            format!("{} of {against}", rounded(median(&ratios)))
        });
        let runs: Vec<_> = values.iter().copied().map(rounded).collect();
        let (median, runs) = (rounded(median(values)), runs.join(", "));
        format!("| {label} | {subject} | {median} {unit} | {runs} | {ratio} |\n")
    }
}

/// To three digits, or to a whole number.
fn rounded(value: f64) -> String {
    let decimals = if value.fract() == 0.0 { 0.0 } else { 2.0 - value.abs().log10().floor() };
    format!("{value:.*}", decimals as usize)
}

/// Of at least one value.
pub(super) fn median(values: &[f64]) -> f64 {
    let sorted = sorted(values);
    sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2])
}

/// The least of at least one value that 99% do not exceed.
pub(super) fn p99(values: &[f64]) -> f64 {
    sorted(values)[(values.len() * 99).div_ceil(100) - 1]
}

fn sorted(values: &[f64]) -> Vec<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_go_by_rank() {
        let values: Vec<_> = (1..=200).rev().map(f64::from).collect();
        assert_eq!((median(&values), p99(&values)), (100.5, 198.0));
        assert_eq!((median(&[9.0, 1.0, 2.0]), p99(&[9.0, 1.0, 2.0])), (2.0, 9.0));
    }

    #[test]
    fn a_ratio_compares_the_figures_of_one_run() {
        let (mut figures, row) = (Figures::default(), Row("Start", "s", CPA));
        for (ours, theirs) in [(2.0, 1.0), (30.0, 10.0), (8.0, 8.0)] {
            figures.record(row, FULL, ours);
            figures.record(row, CPA, theirs);
        }
        let table = figures.table();
        assert!(
            table.contains("| Start | all scalers | 8 s | 2, 30, 8 | 2 of one CPA |"),
            "{table}"
        );
    }
}
