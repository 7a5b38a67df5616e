//! Values on a grid, as colours.

use std::ops::Range;

use plotters::coord::Shift;
use plotters::prelude::*;

use crate::Result;
use crate::axes::{Axes, MARGIN, TEXT, checked, printable, tick};
use crate::error::require;
use crate::raster::Raster;

const BAR_WIDTH: u32 = 16;
const BAR_LABEL_WIDTH: u32 = 66;

/// Values on an even grid: a spectrogram, or a mask of 0 and 1.
///
/// Where several cells fall on one pixel, it shows their mean. NaN is left white.
#[derive(Clone, Debug)]
pub struct HeatMap {
    /// One column after another from the left, each from the bottom up: spectra, frame by frame.
    pub values: Vec<f32>,
    /// The number of values in a column.
    pub rows: usize,
    /// What the columns span.
    pub x: Range<f32>,
    /// What the rows span.
    pub y: Range<f32>,
    /// The values of the darkest and the brightest colour. Those beyond are clamped.
    pub range: Range<f32>,
    /// The colour bar's label, with its unit.
    pub label: String,
}

impl HeatMap {
    pub(crate) fn draw<B: DrawingBackend>(
        &self,
        axes: &Axes,
        area: &DrawingArea<B, Shift>,
    ) -> Result<Vec<Raster>> {
        let whole = !self.values.is_empty() && self.values.len().is_multiple_of(self.rows);
        require(whole, "a heat map must hold one or more whole columns")?;
        checked(&self.x).and(checked(&self.y))?;
        let area = axes.draw_title(area)?;
        let (left, right) =
            area.split_horizontally(area.dim_in_pixel().0 - BAR_WIDTH - BAR_LABEL_WIDTH - MARGIN);
        let (across, up) = axes.draw(&left)?.plotting_area().get_pixel_range();

        let columns = cells(self.values.len() / self.rows, &self.x, &axes.x, across.len());
        let rows = cells(self.rows, &self.y, &axes.y, up.len());
        let bar = self.draw_bar(&right, up.len() as u32)?;
        Ok(vec![Raster::new(across, up, |x, y| self.colour(&columns[x], &rows[y])), bar])
    }

    fn draw_bar<B: DrawingBackend>(
        &self,
        area: &DrawingArea<B, Shift>,
        height: u32,
    ) -> Result<Raster> {
        let area = area.clone().shrink((0, MARGIN), (BAR_WIDTH + BAR_LABEL_WIDTH, height));
        let mut bar = ChartBuilder::on(&area)
            .right_y_label_area_size(BAR_LABEL_WIDTH)
            .build_cartesian_2d(0.0..1.0, checked(&self.range)?)?;
        bar.configure_mesh()
            .disable_mesh()
            .set_all_tick_mark_size(4)
            .y_labels(2 + height as usize / 50)
            .y_label_formatter(&tick)
            .label_style(TEXT)
            .y_desc(printable(&self.label))
            .draw()?;
        let (across, up) = bar.plotting_area().get_pixel_range();
        Ok(Raster::new(across, up, |_, y| ViridisRGB::get_color(y as f32 / height as f32)))
    }

    fn colour(&self, columns: &Range<usize>, rows: &Range<usize>) -> RGBColor {
        let Range { start: low, end: high } = self.range;
        let values =
            columns.clone().flat_map(|column| &self.values[column * self.rows..][rows.clone()]);
        let total: f32 = values.map(|value| ((value - low) / (high - low)).clamp(0.0, 1.0)).sum();
        let mean = total / (columns.len() * rows.len()) as f32;
        if mean.is_nan() { WHITE } else { ViridisRGB::get_color(mean) }
    }
}

/// Which of `count` cells over `span` fall on each of the `pixels` of an axis that shows `shown`.
fn cells(count: usize, span: &Range<f32>, shown: &Range<f32>, pixels: usize) -> Vec<Range<usize>> {
    let edge = |pixel: usize| {
        let at = shown.start + (shown.end - shown.start) * pixel as f32 / pixels as f32;
        (count as f32 * (at - span.start) / (span.end - span.start)).floor()
    };
    let index = |cell: f32| (cell as usize).min(count);
    (0..pixels)
        .map(|pixel| index(edge(pixel))..index(edge(pixel + 1).max(edge(pixel) + 1.0)))
        .collect()
}
