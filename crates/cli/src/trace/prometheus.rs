//! The answer to a Prometheus range query, from its HTTP API or from `promtool query range`.

mod reply;

use std::{collections::BTreeSet, io::Read};

use anyhow::{Context, ensure};

use self::reply::Found;
pub(crate) use self::reply::Reply;
use super::{
    layout::{Column, Layout, Measure},
    limits::check_row_count,
    series::{Point, Readings, Series},
    text::{quoted, same_name},
    time::Clock,
};

/// How many scalers a message lists.
const LISTED_SCALERS: usize = 12;

/// Whether the input opens with an object, or with a list of them.
pub(super) fn recognises(head: &[u8]) -> bool {
    let mut marks = head.iter().filter(|byte| !byte.is_ascii_whitespace());
    matches!((marks.next(), marks.next()), (Some(b'{'), _) | (Some(b'['), Some(b'{' | b']')))
}

pub(super) fn read(input: impl Read, layout: &Layout) -> anyhow::Result<Readings> {
    let Reply { series: mut found, warnings } = Reply::read(input)?;
    ensure!(!found.is_empty(), "has no series: the query matched nothing in that period");
    ensure!(
        found.iter().all(|series| series.value.is_none()),
        "is the answer to an instant query; ask /api/v1/query_range"
    );

    let mut notes: Vec<_> =
        warnings.iter().map(|warning| format!("Prometheus warned: {warning:?}")).collect();
    if layout.columns.iter().all(|column| !column.is_named) {
        keep_one_scaler(&mut found, layout, &mut notes)?;
    }
    let total = found.len();
    let is_filtered = found.iter().all(|series| series.own_column().is_some());
    let mut series = Vec::new();
    for column in &layout.select(|column| found.iter().any(|found| found.is(column))) {
        // One series alone needs no name, unless it shows that it measures something else.
        let is_only = total == 1
            && column.measure == Measure::Nodes
            && !(column.is_named || column.is_optional)
            && !found.iter().any(Found::measures_other_than_nodes);
        let parts: Vec<_> = found.extract_if(.., |found| is_only || found.is(column)).collect();
        ensure!(
            !(parts.is_empty() && is_filtered) || column.is_named,
            "has the operator's own metrics, but none for {}; query proportional_scaler_nodes, \
             _cores and _input together, or use label_replace to add that figure",
            quoted(&column.name),
        );
        let is_own = parts.iter().all(|part| part.own_column().is_some());
        let mut joined = join(column, parts)?;
        if is_own {
            notes.extend(keep_highest(&mut joined));
        }
        if let Some(gap) = joined.points.iter().find(|point| point.value.is_nan()) {
            notes.push(format!(
                "where {} is NaN, the value before it is taken to hold (the first is sample {})",
                quoted(&column.name),
                gap.place,
            ));
            joined.points.retain(|point| !point.value.is_nan());
        }
        series.push(joined);
    }
    // The documented queries fetch these for any spec.
    let is_spare =
        |series: &Found| series.own_column().is_some() || series.has_label_value("cores");
    let unused = found.iter().filter(|series| !is_spare(series)).count();
    if unused > 0 {
        notes.push(format!("the spec has no use for {unused} of the {total} series"));
    }
    Ok(Readings { series, clock: Clock::Calendar, place: "sample", is_filtered, notes })
}

/// Of the operator's own series, keeps those of the scaler being replayed, or of the only one.
fn keep_one_scaler(
    found: &mut Vec<Found>,
    layout: &Layout,
    notes: &mut Vec<String>,
) -> anyhow::Result<()> {
    let is_wanted = |(namespace, name): (&str, &str)| {
        name == layout.name
            && (namespace.is_empty() || layout.namespace.as_ref().is_none_or(|n| n == namespace))
    };
    let has_wanted = found.iter().filter_map(Found::owner).any(is_wanted);
    found.retain(|series| !has_wanted || series.owner().is_none_or(is_wanted));

    let owners: BTreeSet<_> = found.iter().filter_map(Found::owner).collect();
    let names = owners.iter().map(|(namespace, name)| quoted(&format!("{namespace}/{name}")));
    let names = names.take(LISTED_SCALERS).collect::<Vec<_>>().join(", ");
    ensure!(
        owners.len() <= 1,
        "has the metrics of several scalers, such as {names}; choose one in the query with the \
         labels scaler_namespace and scaler"
    );
    if !has_wanted && !owners.is_empty() {
        notes.push(format!("the trace is the cluster as the scaler {names} counts it"));
    }
    Ok(())
}

/// During a failover, the old and the new leader's series overlap for a scrape or so.
fn keep_highest(series: &mut Series) -> Option<String> {
    let mut clashes = 0;
    series.points.sort_by_key(|point| point.millisecond);
    series.points.dedup_by(|later, kept| {
        let is_repeat = later.millisecond == kept.millisecond;
        if is_repeat && later.value != kept.value {
            clashes += 1;
            kept.value = kept.value.max(later.value);
        }
        is_repeat
    });
    (clashes > 0).then(|| {
        format!(
            "where two series of {} differ, as in a failover, the higher is taken (samples: \
             {clashes}); if they are of several clusters, choose one in the query",
            quoted(&series.column.name),
        )
    })
}

/// Several series may share a name, as when a label changed during the period.
fn join(column: &Column, parts: Vec<Found>) -> anyhow::Result<Series> {
    let mut parts = parts.into_iter().map(|part| part.values.0);
    let mut series = Series::new(column);
    series.points = parts.next().with_context(|| {
        format!(
            "no series has a label with the value {}; {}. Sum each figure into one series and \
             label it with label_replace, or query the operator's own metrics and keep __name__",
            quoted(&column.name),
            column.remedy(),
        )
    })?;
    for part in parts {
        let before = u32::try_from(series.points.len())?;
        check_row_count(series.points.len() + part.len())?;
        series.points.extend(part.iter().map(|&p| Point { place: before + p.place, ..p }));
    }
    Ok(series)
}

impl Found {
    /// The column that this series is, if it is one of the operator's own metrics of size.
    fn own_column(&self) -> Option<&str> {
        match self.label("__name__")?.strip_prefix("proportional_scaler_")? {
            "input" => self.label("input"),
            name => ["nodes", "cores"].contains(&name).then_some(name),
        }
    }

    /// The namespace and name of the scaler that it is the operator's metric for.
    fn owner(&self) -> Option<(&str, &str)> {
        self.own_column()?;
        Some((self.label("scaler_namespace").unwrap_or_default(), self.label("scaler")?))
    }

    /// The operator's own series are matched by what they measure, as a label's value could match by
    /// chance: a scaler may be called `nodes`. Other series match by any label's value.
    fn is(&self, column: &Column) -> bool {
        match self.own_column() {
            Some(own) if !column.is_named => own == column.name,
            _ => self.has_label_value(&column.name),
        }
    }

    fn has_label_value(&self, name: &str) -> bool {
        self.metric.values().any(|value| same_name(value, name))
    }

    fn measures_other_than_nodes(&self) -> bool {
        let mut words = self.label("__name__").unwrap_or_default().split(['_', ':']);
        self.has_label_value("cores")
            || ["resource", "unit", "input"].iter().any(|&label| self.metric.contains_key(label))
            || words.any(|word| ["cpu", "cores", "memory", "bytes"].contains(&word))
    }
}
