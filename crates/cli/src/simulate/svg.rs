//! The chart as a picture.

use std::ops::Range;

use jiff::SignedDuration;
use plotters::{coord::types::RangedCoordf64, prelude::*, style::text_anchor::HPos};

use super::{
    model::{Comparison, Pair},
    profile::{Profile, SLICES},
    timeline::Timeline,
};
use crate::picture::{Area, BLUE, GREEN, INK, ORANGE, RED, WIDTH, font, label};

/// The heights of the parts, from the top. The curves share `CURVES_HEIGHT`, but each gets at least
/// `SIZE_HEIGHT`.
const SIZE_HEIGHT: u32 = 180;
const CURVES_HEIGHT: u32 = 272;
const SHORT_HEIGHT: u32 = 50;
const FOOTER_HEIGHT: u32 = 48;
const MARGIN: i32 = 48;

const NODES: RGBColor = GREEN;
const DAMPED: RGBColor = BLUE;
const UNDAMPED: RGBColor = ORANGE;
const SHORT: RGBColor = RED;

const MAX_TICKS: i64 = 9;
const DAY: i64 = 86_400;
/// Seconds between two marks on the time axis. Beyond these, any number of days will do.
const TICK_STEPS: [i64; 14] =
    [1, 5, 15, 30, 60, 300, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200, DAY];

type Chart<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

/// A place on the time axis, in slices, and its label.
type Tick = (f64, String);

/// `undamped` is what the legend calls the second replay.
pub(super) fn draw(
    timeline: &Timeline<'_>,
    comparison: &Comparison,
    undamped: &str,
) -> anyhow::Result<String> {
    let curves = u32::try_from(comparison.pairs().len())?.max(1);
    let curve_height = (CURVES_HEIGHT / curves).max(SIZE_HEIGHT);
    let strips = u32::try_from(comparison.damped.shortfalls.len())?;
    let height = SIZE_HEIGHT + curves * curve_height + strips * SHORT_HEIGHT + FOOTER_HEIGHT;
    let (ticks, right) = (ticks(timeline), WIDTH.cast_signed() - MARGIN);

    let mut svg = String::new();
    let mut rest = SVGBackend::with_string(&mut svg, (WIDTH, height)).into_drawing_area();
    let mut area;

    (area, rest) = rest.split_vertically(SIZE_HEIGHT);
    let size = timeline.size();
    label(&area, timeline.trace.unit(), (MARGIN, 16), NODES, HPos::Left)?;
    panel(&area, size.whole().low..size.whole().high, &ticks)?
        .draw_series(line(&size, NODES.stroke_width(1)))?;

    for (index, Pair { title, range, damped: ours, undamped: theirs }) in
        comparison.pairs().enumerate()
    {
        (area, rest) = rest.split_vertically(curve_height);
        if index == 0 {
            let caption = format!("{title} with this spec: {}", comparison.damped.caption);
            label(&area, &caption, (MARGIN, 16), DAMPED, HPos::Left)?;
            let caption = format!("{undamped}: {}", comparison.undamped.caption);
            label(&area, &caption, (right, 16), UNDAMPED, HPos::Right)?;
        } else {
            label(&area, title, (MARGIN, 16), DAMPED, HPos::Left)?;
        }
        let mut chart = panel(&area, range.low..range.high, &ticks)?;
        chart.draw_series(line(theirs, UNDAMPED.stroke_width(1)))?;
        chart.draw_series(line(ours, DAMPED.stroke_width(2)))?;
    }

    for shortfall in &comparison.damped.shortfalls {
        (area, rest) = rest.split_vertically(SHORT_HEIGHT);
        label(&area, &shortfall.title(), (MARGIN, 16), SHORT, HPos::Left)?;
        strip(&area, &shortfall.profile)?;
    }

    for (slice, text) in &ticks {
        label(&rest, text, (x_of(*slice), 8), INK, HPos::Center)?;
    }
    let origin = match timeline.zone_name() {
        Some(zone) => format!("from {} {zone}", timeline.time(SignedDuration::ZERO)),
        None => "by the time since the first row".into(),
    };
    label(&rest, &format!("{}, {origin}", timeline.name), (right, 32), INK, HPos::Right)?;
    rest.present()?;
    drop((area, rest));
    Ok(svg)
}

/// A bar that is filled at the times at which a profile is above 0.
fn strip(area: &Area<'_>, profile: &Profile) -> anyhow::Result<()> {
    let bar = |from: usize, to: usize, style| {
        let (left, right) = (x_of(from as f64), x_of(to as f64));
        area.draw(&Rectangle::new([(left, 30), (right.max(left + 1), 44)], style))
    };
    bar(0, SLICES, INK.mix(0.12).filled())?;
    let mut from = 0;
    for run in profile.slices.chunk_by(|a, b| a.high == b.high) {
        if run[0].high > 0 {
            bar(from, from + run.len(), SHORT.filled())?;
        }
        from += run.len();
    }
    Ok(())
}

fn x_of(slice: f64) -> i32 {
    MARGIN + (slice / SLICES as f64 * f64::from(WIDTH.cast_signed() - 2 * MARGIN - 1)) as i32
}

/// Draws the grid for `values`, with room around them.
fn panel<'a, 'b>(
    area: &'a Area<'b>,
    values: Range<u64>,
    ticks: &[Tick],
) -> anyhow::Result<Chart<'a, 'b>> {
    let (low, high) = (values.start as f64, values.end as f64);
    let room = ((high - low) * 0.06).max(0.5);
    let (bottom, top) = (low - room, high + room);
    let mut chart = ChartBuilder::on(area)
        .margin_top(32)
        .margin_bottom(6)
        .margin_right(MARGIN)
        .y_label_area_size(MARGIN)
        .build_cartesian_2d(0.0..SLICES as f64, bottom..top)?;
    let grid = INK.mix(0.25);
    chart
        .configure_mesh()
        .disable_x_mesh()
        .max_light_lines(0)
        .bold_line_style(grid)
        .axis_style(TRANSPARENT)
        // No more than there are whole numbers, so that none falls between two.
        .y_labels((values.end - values.start + 2).min(7) as usize)
        .y_label_formatter(&|&y| {
            if y >= 0.0 && y.fract() == 0.0 { format!("{y}") } else { "".into() }
        })
        .label_style(font(INK))
        .draw()?;
    chart
        .draw_series(ticks.iter().map(|&(x, _)| PathElement::new([(x, bottom), (x, top)], grid)))?;
    Ok(chart)
}

/// Steps, with an upright stroke through all that happened within a slice.
fn line<'a>(profile: &Profile, style: ShapeStyle) -> LineSeries<SVGBackend<'a>, (f64, f64)> {
    let mut points = Vec::new();
    let mut level = profile.slices.first().map_or(0, |slice| slice.last);
    for (x, slice) in profile.slices.iter().enumerate() {
        if x == 0 || slice.low != slice.high {
            let (near, far) =
                if level == slice.high { (slice.high, slice.low) } else { (slice.low, slice.high) };
            points.extend([level, near, far, slice.last].map(|y| (x as f64, y as f64)));
            level = slice.last;
        }
    }
    points.push((SLICES as f64, level as f64));
    points.dedup();
    LineSeries::new(points, style)
}

/// Marks at round times of day, or at round times since the first row.
fn ticks(timeline: &Timeline<'_>) -> Vec<Tick> {
    let (start, span) = (timeline.trace.start(), timeline.trace.span());
    let least = span.as_secs() / MAX_TICKS + 1;
    let step = TICK_STEPS.into_iter().find(|&step| step >= least);
    let step = step.unwrap_or((least / DAY + 1) * DAY);
    let offset = timeline.zone.as_ref().map(|zone| zone.to_offset(start).seconds());
    let phase = offset.map_or(0, |offset| start.as_second() + i64::from(offset));
    let format = match step {
        ..60 => "%H:%M:%S",
        DAY.. if span.as_secs() > 365 * DAY => "%Y-%m-%d",
        DAY.. => "%b %-d",
        _ if span.as_secs() > DAY => "%a %H:%M",
        _ => "%H:%M",
    };

    let first = (-phase).rem_euclid(step);
    let seconds = (0..).map(|index| first + index * step).take_while(|&at| at <= span.as_secs());
    let tick = |elapsed: SignedDuration| {
        let text = match &timeline.zone {
            Some(zone) => zone.to_datetime(start + elapsed).strftime(format).to_string(),
            None => format!("{elapsed:#}"),
        };
        let fraction = if span.is_zero() { 0.0 } else { elapsed.div_duration_f64(span) };
        (fraction * SLICES as f64, text)
    };
    seconds.map(SignedDuration::from_secs).map(tick).collect()
}
