//! A history of cluster size, and of what a workload used, read from CSV or from Prometheus' JSON.

mod csv;
mod cursor;
mod flags;
mod header;
mod layout;
mod limits;
mod number;
mod prometheus;
mod series;
mod text;
mod time;

use std::{
    fs::File,
    io::{self, BufReader, Read},
    path::Path,
};

use anyhow::{Context, ensure};
use encoding_rs::UTF_8;
use encoding_rs_io::DecodeReaderBytesBuilder;
use jiff::{SignedDuration, Timestamp};
use scaling_core::{ClusterSize, fit::Reading};

use self::{
    cursor::Cursor,
    limits::{MAX_MEBIBYTES, MAX_SPAN},
    series::{Readings, Series},
};
pub(crate) use self::{
    flags::Flags,
    layout::{Column, Layout, Measure},
    prometheus::Reply,
    time::Clock,
};
use crate::{manifest, output};

/// The format and the header are looked for in this much of the input.
const HEAD_BYTES: u64 = 64 * 1024;

/// A cluster's size from one instant to another. Each value holds until the next.
pub(crate) struct Trace {
    /// Each has a point at or before `first`.
    series: Vec<Series>,
    /// What is measured of the workload. These keep every point, and do not bound the trace.
    workload: Vec<Series>,
    /// Milliseconds, as the input counts them.
    first: i64,
    start: Timestamp,
    end: Timestamp,
    pub(crate) clock: Clock,
    /// Whether it is the operator's own metrics, which count only the nodes that a spec selects.
    pub(crate) is_filtered: bool,
    /// What the input left open, and what was assumed in its place.
    pub(crate) notes: Vec<String>,
}

impl Trace {
    /// `-` is standard input.
    pub(crate) fn open(path: &Path, layout: &Layout) -> anyhow::Result<Self> {
        let trace = if manifest::is_stdin(path) {
            Self::read(io::stdin().lock(), layout)
        } else {
            File::open(path).map_err(Into::into).and_then(|file| Self::read(file, layout))
        };
        trace.with_context(|| output::printable(&manifest::source_name(path)))
    }

    fn read(input: impl Read, layout: &Layout) -> anyhow::Result<Self> {
        let text = DecodeReaderBytesBuilder::new()
            .encoding(Some(UTF_8))
            .bom_override(true)
            .strip_bom(true)
            .build(input);
        let mut input = text.take((MAX_MEBIBYTES << 20) + 1);
        let mut head = Vec::new();
        input.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
        let readings = if prometheus::recognises(&head) {
            prometheus::read(BufReader::new(head.chain(&mut input)), layout)
        } else {
            csv::read(&head, &mut input, layout)
        };
        ensure!(
            input.limit() > 0,
            "is larger than {MAX_MEBIBYTES} MiB; export a shorter period or fewer columns"
        );
        Self::assemble(readings?)
    }

    pub(crate) fn start(&self) -> Timestamp {
        self.start
    }

    pub(crate) fn span(&self) -> SignedDuration {
        self.end.duration_since(self.start)
    }

    /// What a chart of the cluster's size shows: nodes, or else the first thing that the spec reads.
    pub(crate) fn unit(&self) -> &str {
        match self.series.first().map(|series| &series.column.measure) {
            Some(Measure::Nodes) | None => "Nodes",
            Some(Measure::Cores) => "Cores",
            Some(other) => other.name(),
        }
    }

    /// Each value of the series that the chart shows, with its time since the start.
    pub(crate) fn sizes(&self) -> impl Iterator<Item = (SignedDuration, u64)> {
        let points = self.series.iter().take(1).flat_map(|series| &series.points);
        let elapsed = |millisecond: i64| SignedDuration::from_millis(millisecond - self.first);
        // Other columns may begin later, and only the last value before that is part of the trace.
        let early = points.clone().take_while(|point| point.millisecond <= self.first).count();
        points.skip(early.saturating_sub(1)).map(move |point| {
            (elapsed(point.millisecond.max(self.first)), series::whole(point.value))
        })
    }

    /// A column's values, or none if the trace lacks it. A size is given only where it changes.
    pub(crate) fn readings(&self, measure: &Measure) -> Vec<Reading> {
        let points = self.series_of(measure).into_iter().flat_map(|series| &series.points);
        let readings = points.filter_map(|point| {
            let elapsed = SignedDuration::from_millis(point.millisecond - self.first);
            Some(Reading { at: self.start.checked_add(elapsed).ok()?, amount: point.value })
        });
        readings.collect()
    }

    pub(crate) fn cursor(&self) -> Cursor<'_> {
        Cursor::new(&self.series, self.first, self.start, self.end)
    }

    pub(crate) fn first_size(&self) -> ClusterSize {
        let mut size = ClusterSize::default();
        self.cursor().update(&mut size);
        size
    }

    /// At how many instants the size changes, and how many readings of usage there are.
    pub(crate) fn changes(&self) -> usize {
        let (mut cursor, mut size) = (self.cursor(), ClusterSize::default());
        let mut changes = self.workload.iter().map(|series| series.points.len()).sum();
        loop {
            cursor.update(&mut size);
            if cursor.wait(None).is_last {
                return changes;
            }
            changes += 1;
        }
    }

    /// If any measure of the cluster falls to 0, the first thing that `look` finds in a size.
    pub(crate) fn find_at_zero<T>(
        &self,
        look: impl Fn(&ClusterSize, Timestamp) -> Option<T>,
    ) -> Option<T> {
        self.series.iter().flat_map(|series| &series.points).find(|point| point.value == 0.0)?;
        let (mut cursor, mut size) = (self.cursor(), ClusterSize::default());
        loop {
            cursor.update(&mut size);
            let found = look(&size, cursor.now());
            if found.is_some() || cursor.wait(None).is_last {
                return found;
            }
        }
    }

    /// Moves the whole trace in time.
    pub(crate) fn start_at(&mut self, start: Timestamp) -> anyhow::Result<()> {
        let end = start.checked_add(self.span()).context("--start is too far in the future")?;
        (self.start, self.end, self.clock) = (start, end, Clock::Calendar);
        Ok(())
    }

    fn series_of(&self, measure: &Measure) -> Option<&Series> {
        self.series.iter().chain(&self.workload).find(|series| series.column.measure == *measure)
    }

    fn assemble(readings: Readings) -> anyhow::Result<Self> {
        let Readings { mut series, clock, place, is_filtered, mut notes } = readings;
        let (mut earliest, mut first, mut last) = (i64::MAX, i64::MIN, i64::MIN);
        let mut hole = None;
        for series in &mut series {
            series.check_and_sort(place)?;
            hole = hole.or_else(|| series.hole(place));
        }
        let workload = series.extract_if(.., |series| !series.column.measure.is_size()).collect();
        for series in &mut series {
            let (from, to) = series.keep_changes()?;
            (earliest, first, last) = (earliest.min(from), first.max(from), last.max(to));
        }
        let [earliest, start, end] = [earliest, first, last].map(Timestamp::from_millisecond);
        let (earliest, start, end) = (earliest?, start?, end?);
        ensure!(
            end.duration_since(start) <= MAX_SPAN,
            "runs from {start} to {end}, which is more than 10 years; look for a mistyped time"
        );
        notes.extend(hole);
        if earliest < start {
            let skipped = start.duration_since(earliest);
            notes.push(format!("the first {skipped:#} are left out, as a column has no value yet"));
        }
        Ok(Self { series, workload, first, start, end, clock, is_filtered, notes })
    }
}
