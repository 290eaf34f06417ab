//! What the SVG pictures share.

use plotters::{
    coord::Shift,
    prelude::*,
    style::text_anchor::{HPos, Pos, VPos},
};

pub(crate) const WIDTH: u32 = 880;

// A picture has no background. Each colour has a contrast of 3:1 or more with white and black.
pub(crate) const INK: RGBColor = RGBColor(0x76, 0x7e, 0x89);
pub(crate) const GREEN: RGBColor = RGBColor(0x1f, 0x9d, 0x7a);
pub(crate) const BLUE: RGBColor = RGBColor(0x2f, 0x81, 0xf7);
pub(crate) const ORANGE: RGBColor = RGBColor(0xd9, 0x73, 0x1a);
pub(crate) const RED: RGBColor = RGBColor(0xd6, 0x40, 0x6b);

pub(crate) type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

pub(crate) fn label(
    area: &Area<'_>,
    text: &str,
    at: (i32, i32),
    colour: RGBColor,
    anchor: HPos,
) -> anyhow::Result<()> {
    Ok(area.draw_text(text, &font(colour).pos(Pos::new(anchor, VPos::Center)), at)?)
}

pub(crate) fn font(colour: RGBColor) -> TextStyle<'static> {
    ("sans-serif", 17).into_font().color(&colour)
}
