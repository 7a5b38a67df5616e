//! Titles, axes and their lettering.

use std::ops::Range;
use std::sync::LazyLock;

use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::style::register_font;

use crate::Result;
use crate::error::require;

/// An SVG's viewer picks its own font of this family.
const FAMILY: &str = "sans-serif";
pub(crate) const TEXT: (&str, u32) = (FAMILY, 17);
const TITLE: (&str, u32) = (FAMILY, 21);
pub(crate) const MARGIN: u32 = 12;
const GRID: RGBColor = RGBColor(228, 228, 228);

pub(crate) type Plot<'a, B> = ChartContext<'a, B, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

#[derive(Clone, Debug)]
pub(crate) struct Axes {
    pub(crate) title: String,
    pub(crate) x_label: String,
    pub(crate) y_label: String,
    pub(crate) x: Range<f32>,
    pub(crate) y: Range<f32>,
}

impl Axes {
    /// Draws the title, and returns the area under it.
    pub(crate) fn draw_title<B: DrawingBackend>(
        &self,
        area: &DrawingArea<B, Shift>,
    ) -> Result<DrawingArea<B, Shift>> {
        let (title, rest) = area.split_vertically(30);
        title.margin(4, 0, 0, 0).titled(&self.title, TITLE)?;
        Ok(rest)
    }

    pub(crate) fn draw<'a, B: DrawingBackend>(
        &self,
        area: &'a DrawingArea<B, Shift>,
    ) -> Result<Plot<'a, B>> {
        let mut plot = ChartBuilder::on(area)
            .margin(MARGIN)
            .margin_right(2 * MARGIN)
            .x_label_area_size(48)
            .y_label_area_size(68)
            .build_cartesian_2d(checked(&self.x)?, checked(&self.y)?)?;
        let (width, height) = plot.plotting_area().dim_in_pixel();
        plot.configure_mesh()
            .x_labels(2 + width as usize / 70)
            .y_labels(2 + height as usize / 40)
            .x_label_formatter(&tick)
            .y_label_formatter(&tick)
            .max_light_lines(0)
            .bold_line_style(GRID)
            .label_style(TEXT)
            .x_desc(&self.x_label)
            .y_desc(&self.y_label)
            .draw()?;
        Ok(plot)
    }
}

pub(crate) fn checked(range: &Range<f32>) -> Result<Range<f64>> {
    let rises = range.start.is_finite() && range.end.is_finite() && range.start < range.end;
    require(rises, "a range must be finite and rise")?;
    Ok(range.start.into()..range.end.into())
}

/// Rounds away the error that builds up from tick to tick. Adding 0 turns -0 into 0.
pub(crate) fn tick(value: &f64) -> String {
    (((value * 1e12).round() / 1e12) as f32 + 0.0).to_string()
}

/// Replaces the characters that XML cannot hold. The SVG writer escapes the rest.
pub(crate) fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), "\u{fffd}")
}

pub(crate) fn load_font() -> Result<()> {
    static LOADED: LazyLock<bool> =
        LazyLock::new(|| register_font(FAMILY, FontStyle::Normal, dejavu::sans::regular()).is_ok());
    require(*LOADED, "the embedded font must be readable")
}
