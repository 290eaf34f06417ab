//! The rows of a CSV trace.

use std::{io::Read, iter, ops::Range};

use anyhow::{Context, bail, ensure};
use csv::StringRecord;

use super::{
    header::{Header, cell},
    layout::Layout,
    limits::{check_row_count, check_value_count},
    number::{Numbers, Unread},
    series::{Point, Readings, Series},
    text::{quoted, same_name},
    time::{BadTime, Clock, Times},
};

/// The years 2000 to 2050 as a spreadsheet numbers their days, if taken for seconds.
const SPREADSHEET_DAYS: Range<i64> = 36_526_000..54_789_000;
/// How Grafana and data frames write a cell that has no value.
const GAPS: [&str; 4] = ["", "null", "NaN", "undefined"];
/// The reader spends 8 bytes on each separator of a row.
const MAX_ROW_MEBIBYTES: u64 = 16;
/// The memory allowed for ambiguous rows, which are held until a later row shows how to read them.
const MAX_UNDECIDED_BYTES: usize = 256 << 20;

/// `head` is the beginning of the input, and `rest` all that follows.
pub(super) fn read(head: &[u8], rest: impl Read, layout: &Layout) -> anyhow::Result<Readings> {
    let header = Header::find(head, layout)?;
    // One more line end, so that the last row is like the others, unless it is left inside quotes.
    let line_end = [header.dialect.line_end];
    let input = head[header.bytes..].chain(rest).chain(&line_end[..]);
    let mut reader = header.dialect.reader(input.take(MAX_ROW_MEBIBYTES << 20));
    let mut table = Table::new(&header, layout);

    // Rows such as `1/2/2027` wait here until a later one has shown how to read them.
    let (mut undecided, mut undecided_bytes) = (Vec::new(), 0);
    let (mut record, mut rows, mut line) = (StringRecord::new(), 0, header.lines);
    while reader.read_record(&mut record)? {
        let (previous, position) = (line, reader.position());
        // The reader counts only line feeds as lines.
        line = header.lines + (position.line() - 1).max(position.record());
        ensure!(
            reader.get_ref().limit() > 0,
            "line {}: the row is longer than {MAX_ROW_MEBIBYTES} MiB; look for an open quote",
            previous + 1,
        );
        reader.get_mut().set_limit(MAX_ROW_MEBIBYTES << 20);
        let (_, unread_line_end) = reader.get_ref().get_ref().get_ref();
        ensure!(
            !(unread_line_end.is_empty() && record.as_slice().as_bytes().ends_with(&line_end)),
            "line {}: a quote opens and is never closed",
            previous + 1,
        );
        ensure!(
            !table.swallows_rows(&record),
            "line {}: a quote opens and takes in the rows below; close or remove it",
            previous + 1,
        );
        if table.holds_no_data(&record) {
            continue;
        }
        rows += 1;
        check_row_count(rows)?;
        check_value_count(rows * header.columns.len())?;
        let line = u32::try_from(line)?;
        match table.add(&record, line) {
            Err(error) if error.is::<Ambiguous>() && undecided_bytes < MAX_UNDECIDED_BYTES => {
                // Not `clone`, which would copy a buffer as large as the longest row so far.
                undecided.push((StringRecord::from_iter(&record), line));
                undecided_bytes += 2 * (record.as_slice().len() + 8 * record.len()) + 128;
            }
            added => added.with_context(|| format!("line {line}"))?,
        }
    }

    for (record, line) in undecided {
        table.add(&record, line).with_context(|| format!("line {line}"))?;
    }
    table.finish()
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Ambiguous(String);

struct Table<'a> {
    header: &'a Header,
    time_column: &'a str,
    times: Times<'a>,
    numbers: Numbers,
    series: Vec<Series>,
    clock: Option<Clock>,
    /// The lines that lack a value: how many, and the first.
    gaps: Option<(usize, u32)>,
    values: Vec<Option<f64>>,
}

impl<'a> Table<'a> {
    fn new(header: &'a Header, layout: &'a Layout) -> Self {
        let mut numbers = Numbers::default();
        // A file with another separator may use decimal commas, so `1.234` could mean 1234.
        numbers.trust_points = header.dialect.separator == b',';
        Self {
            header,
            time_column: &layout.time_column,
            times: Times::new(&layout.zone),
            numbers,
            series: header.columns.iter().map(Series::new).collect(),
            clock: None,
            gaps: None,
            values: Vec::new(),
        }
    }

    /// An empty row, a comment, or the header again where two exports were joined.
    fn holds_no_data(&self, record: &StringRecord) -> bool {
        let time = cell(record, self.header.time);
        same_name(time, self.time_column)
            || record.as_slice().starts_with("# ")
            || (record.as_slice().starts_with('#') && record.len() < self.header.width)
            || (time.is_empty() && is_blank_from(record, 0))
    }

    /// A quoted note may have several lines, but not one that has the shape of a row.
    fn swallows_rows(&self, record: &StringRecord) -> bool {
        let Header { dialect, time, values, .. } = self.header;
        let (separator, line_end) = (char::from(dialect.separator), char::from(dialect.line_end));
        let is_row = |line: &str| {
            let cells: Vec<_> = line.split(separator).collect();
            let has_digit = |&index: &usize| {
                cells.get(index).is_some_and(|cell| cell.contains(|c: char| c.is_ascii_digit()))
            };
            has_digit(time) && values.iter().any(has_digit)
        };
        record.as_slice().contains(line_end)
            && record.iter().any(|cell| cell.split(line_end).skip(1).any(is_row))
    }

    /// Adds the whole row or, on an error, none of it.
    fn add(&mut self, record: &StringRecord, line: u32) -> anyhow::Result<()> {
        let Header { width, time, values, .. } = self.header;
        ensure!(
            values.iter().all(|&index| index < record.len()) && is_blank_from(record, *width),
            "the header has {width} cells and this row {}; look for a missing or stray separator",
            record.len(),
        );

        let (time, mut doubt) = (cell(record, *time), None);
        self.values.clear();
        for (series, &index) in iter::zip(&self.series, values) {
            let text = cell(record, index);
            let describe = || format!("{} in {}", quoted(text), quoted(&series.column.name));
            let is_gap = GAPS.iter().any(|gap| text.eq_ignore_ascii_case(gap));
            let parse =
                if series.column.measure.is_count() { Numbers::count } else { Numbers::amount };
            let read = || parse(&mut self.numbers, text);
            match (!is_gap).then(read).transpose() {
                Ok(value) => self.values.push(value),
                // The other cells are still read, for what they show of the file's habits.
                Err(Unread::Ambiguous) => {
                    doubt = Some(format!("{} {}", describe(), BadTime::AmbiguousNumber));
                }
                Err(Unread::Malformed) => bail!(
                    "{} is not a number; write it in full (in Grafana, turn off Formatted data)",
                    describe(),
                ),
            }
        }
        let (millisecond, clock) = match self.times.read(time, &mut self.numbers) {
            Ok(read) => read,
            Err(bad @ (BadTime::AmbiguousDate | BadTime::AmbiguousNumber)) => {
                bail!(Ambiguous(format!("{} is ambiguous: it {bad}", quoted(time))))
            }
            Err(bad) => bail!("{} {bad}", quoted(time)),
        };
        if let Some(doubt) = doubt {
            bail!(Ambiguous(doubt));
        }

        let known = self.clock.get_or_insert(clock);
        ensure!(
            (*known == Clock::Relative) == (clock == Clock::Relative),
            "{} mixes bare seconds with dates or Unix times; write every time in one way",
            quoted(time),
        );
        if clock == Clock::Local {
            *known = clock;
        }
        if self.values.contains(&None) {
            let (count, first) = self.gaps.unwrap_or((0, line));
            self.gaps = Some((count + 1, first.min(line)));
        }
        for (series, value) in iter::zip(&mut self.series, &self.values) {
            series.points.extend(value.map(|value| Point { millisecond, value, place: line }));
        }
        Ok(())
    }

    fn finish(self) -> anyhow::Result<Readings> {
        let clock = self.clock.context("has a header but no rows")?;
        if let Some(series) = self.series.first().filter(|_| clock == Clock::Relative) {
            refuse_spreadsheet_days(&series.points)?;
        }
        let notes = self.gaps.map(|(count, first)| {
            format!(
                "where a cell has no value, the one before it is taken to hold (rows: {count}, \
                 the first on line {first})"
            )
        });
        Ok(Readings {
            series: self.series,
            clock,
            place: "line",
            is_filtered: false,
            notes: Vec::from_iter(notes),
        })
    }
}

fn is_blank_from(record: &StringRecord, first: usize) -> bool {
    (first..record.len()).all(|index| cell(record, index).is_empty())
}

/// A date that lost its format, such as 46391.5, would turn a week into seven seconds.
fn refuse_spreadsheet_days(points: &[Point]) -> anyhow::Result<()> {
    if let [first, second, ..] = points
        && first.millisecond.abs_diff(second.millisecond) <= 1000
        && points.iter().all(|point| SPREADSHEET_DAYS.contains(&point.millisecond))
    {
        bail!(
            "line {}: the times may be seconds or a spreadsheet's day numbers; format them as \
             dates, or count seconds from 0",
            first.place,
        );
    }
    Ok(())
}
