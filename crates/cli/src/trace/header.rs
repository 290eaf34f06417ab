//! Finds the header of a CSV trace, and with it the separator.

use std::io::Read;

use anyhow::{Context, bail};
use csv::{Reader, ReaderBuilder, StringRecord, Terminator};

use super::{
    layout::{Column, Layout},
    text::{quoted, same_name},
};

const SEPARATORS: [u8; 4] = *b",;\t|";
const MAX_TITLE_LINES: u64 = 100;
/// How many of a file's own columns a message lists.
const LISTED_COLUMNS: usize = 12;

/// Where a file keeps what a layout asks for.
pub(super) struct Header {
    pub(super) dialect: Dialect,
    /// The lines and the bytes up to the first row.
    pub(super) lines: u64,
    pub(super) bytes: usize,
    pub(super) width: usize,
    pub(super) time: usize,
    /// The layout's columns, less the optional ones that are missing, and the index of each.
    pub(super) columns: Vec<Column>,
    pub(super) values: Vec<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Dialect {
    pub(super) separator: u8,
    pub(super) line_end: u8,
}

/// One line, split at one of the separators.
struct Candidate {
    dialect: Dialect,
    line: u64,
    end: usize,
    names: Vec<String>,
}

impl Header {
    /// The header is the line that names the most of the wanted columns. Whatever is above it is a
    /// title.
    pub(super) fn find(head: &[u8], layout: &Layout) -> anyhow::Result<Self> {
        let wanted = || layout.columns.iter().map(|c| &c.name).chain([&layout.time_column]);
        let mut best = None;
        for candidate in candidates(head) {
            let found = wanted().filter(|name| candidate.positions(name).next().is_some()).count();
            let merit = (found, candidate.names.iter().filter(|name| !name.is_empty()).count());
            if merit > best.as_ref().map_or((0, 0), |&(merit, _)| merit) {
                best = Some((merit, candidate));
            }
            if found == wanted().count() {
                break;
            }
        }
        let (_, header) = best.context("is empty; a trace has the columns time and nodes")?;

        let remedy = "CSV needs a header, in which --time-column can name the times, and JSON \
                      must have nothing above it";
        let time = header.position(&layout.time_column, remedy)?;
        let columns = layout.select(|column| header.positions(&column.name).next().is_some());
        let values = columns.iter().map(|c| header.position(&c.name, c.remedy()));
        Ok(Self {
            dialect: header.dialect,
            lines: header.line,
            bytes: header.end,
            width: header.names.len(),
            time,
            values: values.collect::<Result<_, _>>()?,
            columns,
        })
    }
}

impl Dialect {
    pub(super) fn reader<R: Read>(self, input: R) -> Reader<R> {
        ReaderBuilder::new()
            .delimiter(self.separator)
            // With the default, the reader's line numbers depend on the kind of line end.
            .terminator(Terminator::Any(self.line_end))
            .has_headers(false)
            .flexible(true)
            .from_reader(input)
    }
}

impl Candidate {
    fn positions(&self, name: &str) -> impl Iterator<Item = usize> {
        (0..self.names.len()).filter(move |&index| same_name(&self.names[index], name))
    }

    fn position(&self, name: &str, remedy: &str) -> anyhow::Result<usize> {
        let (line, shown) = (self.line, quoted(name));
        match self.positions(name).collect::<Vec<_>>()[..] {
            [index] => Ok(index),
            [] => {
                let names: Vec<_> =
                    self.names.iter().take(LISTED_COLUMNS).map(|name| quoted(name)).collect();
                bail!(
                    "line {line}: no column is called {shown}, only {}; {remedy}",
                    names.join(", ")
                )
            }
            _ => bail!("line {line}: several columns are called {shown}; keep one"),
        }
    }
}

fn candidates(head: &[u8]) -> impl Iterator<Item = Candidate> {
    let line_end = if head.contains(&b'\n') || !head.contains(&b'\r') { b'\n' } else { b'\r' };
    let mut next = 0;
    let lines = head.split_inclusive(move |&byte| byte == line_end).zip(0..MAX_TITLE_LINES);
    lines.flat_map(move |(text, lines_above)| {
        let start = next;
        next += text.len();
        SEPARATORS.into_iter().filter_map(move |separator| {
            // Each line is a fresh start, as a title may leave a quote open. A name may wrap.
            let dialect = Dialect { separator, line_end };
            let mut reader = dialect.reader(&head[start..]);
            let record = reader.records().next()?.ok()?;
            let end = start + usize::try_from(reader.position().byte()).ok()?;
            let breaks = head[start..end - 1].iter().filter(|&&byte| byte == line_end).count();
            let names = (0..record.len()).map(|index| cell(&record, index).into()).collect();
            Some(Candidate { dialect, line: lines_above + breaks as u64 + 1, end, names })
        })
    })
}

/// A cell without its padding, nor the quotes that a space after the separator leaves in it.
pub(super) fn cell(record: &StringRecord, index: usize) -> &str {
    record.get(index).unwrap_or_default().trim_matches(|c: char| c.is_whitespace() || c == '"')
}
