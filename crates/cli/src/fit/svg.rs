//! Usage against size, with the formula that covers it.

use std::collections::BTreeSet;

use plotters::{prelude::*, style::text_anchor::HPos};
use scaling_core::{fit::Fit, resize::Resource};

use super::{evidence, resizer::MEBIBYTE};
use crate::picture::{Area, BLUE, GREEN, INK, RED, WIDTH, font, label};

const PANEL_HEIGHT: u32 = 360;
const FOOTER_HEIGHT: u32 = 32;
const MARGIN: i32 = 80;
/// Readings that fall in one square of this many pixels are drawn as one dot.
const DOT: i32 = 2;

pub(super) fn draw(title: &str, fits: &[Fit]) -> anyhow::Result<String> {
    let height = u32::try_from(fits.len())? * PANEL_HEIGHT + FOOTER_HEIGHT;
    let mut svg = String::new();
    let mut rest = SVGBackend::with_string(&mut svg, (WIDTH, height)).into_drawing_area();
    for fit in fits {
        let area;
        (area, rest) = rest.split_vertically(PANEL_HEIGHT);
        panel(&area, fit)?;
    }
    label(&rest, "Used", (MARGIN, 16), GREEN, HPos::Left)?;
    if fits.iter().flat_map(|fit| &fit.points).any(|point| point.is_lower_bound) {
        label(&rest, "Around an OOM kill", (2 * MARGIN, 16), RED, HPos::Left)?;
    }
    label(&rest, title, (WIDTH.cast_signed() - MARGIN, 16), INK, HPos::Right)?;
    rest.present()?;
    drop(rest);
    Ok(svg)
}

/// It reaches to twice the largest size, as that is what the formula is for.
fn panel(area: &Area<'_>, fit: &Fit) -> anyhow::Result<()> {
    let (unit, suffix, when) = match fit.resource {
        Resource::Cpu => (0.001, "m", ""),
        _ => (MEBIBYTE, "Mi", ", at most in the preceding day"),
    };
    let right = 2.0 * fit.sizes().end();
    let top = fit.points.iter().map(|point| point.used).fold(fit.amount_at(right), f64::max) * 1.05
        / unit;
    label(area, &evidence::summary(fit), (MARGIN, 16), BLUE, HPos::Left)?;
    let mut chart = ChartBuilder::on(area)
        .margin_top(36)
        .margin_right(MARGIN)
        .x_label_area_size(48)
        .y_label_area_size(MARGIN)
        .build_cartesian_2d(0.0..right, 0.0..top)?;
    let short = |number: f64| (number * 1e3).round() / 1e3;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .bold_line_style(INK.mix(0.25))
        .axis_style(TRANSPARENT)
        .y_labels(7)
        .x_label_formatter(&|&size| short(size).to_string())
        .y_label_formatter(&|&used| format!("{}{suffix}", short(used)))
        .x_desc(format!("{}{when}", evidence::name(&fit.dimension)))
        .label_style(font(INK))
        .draw()?;

    let mut taken = BTreeSet::new();
    let mut dots = Vec::new();
    for point in &fit.points {
        let place = (point.size, point.used / unit);
        let (x, y) = chart.backend_coord(&place);
        if taken.insert((x / DOT, y / DOT, point.is_lower_bound)) {
            let colour = if point.is_lower_bound { RED } else { GREEN };
            dots.push(Circle::new(place, DOT, colour.mix(0.6).filled()));
        }
    }
    chart.draw_series(dots)?;
    let (base, slope) = (fit.base.as_f64(), fit.step.as_f64() / fit.per_step as f64);
    let min = fit.min.unwrap_or_default().as_f64();
    let bend = if slope > 0.0 { (min / slope).min(right) } else { 0.0 };
    let line = [0.0, bend, right].map(|size| (size, min.max(base + slope * size) / unit));
    chart.draw_series(LineSeries::new(line, BLUE.stroke_width(2)))?;
    Ok(())
}
