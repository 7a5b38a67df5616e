//! Lines and points.

use std::ops::Range;

use plotters::coord::Shift;
use plotters::prelude::*;

use crate::axes::{Axes, MARGIN, TEXT, printable};
use crate::error::require;
use crate::{Format, Result};

/// Okabe and Ito's colours, without the yellow that is lost on white.
const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(0, 0, 0),
    RGBColor(86, 180, 233),
];
/// The corners of a square, a triangle, a diamond and an inverted triangle, in pixels.
const MARKERS: [&[(i32, i32)]; 4] = [
    &[(-4, -4), (4, -4), (4, 4), (-4, 4)],
    &[(0, -6), (6, 4), (-6, 4)],
    &[(0, -6), (6, 0), (0, 6), (-6, 0)],
    &[(0, 6), (6, -4), (-6, -4)],
];
const LEGEND_ROW: i32 = 22;
const LEGEND_SAMPLE: i32 = 28;

/// One named run of (x, y) points. A point that is not finite leaves a gap.
#[derive(Clone, Debug)]
pub struct Series {
    name: String,
    points: Vec<(f32, f32)>,
    joined: bool,
    marked: bool,
}

impl Series {
    /// A plain line.
    pub fn line(name: &str, points: impl IntoIterator<Item = (f32, f32)>) -> Self {
        Self {
            name: printable(name),
            points: points.into_iter().collect(),
            joined: true,
            marked: false,
        }
    }

    /// A line with a marker at each point.
    pub fn marked(name: &str, points: impl IntoIterator<Item = (f32, f32)>) -> Self {
        Self { marked: true, ..Self::line(name, points) }
    }

    /// Markers alone.
    pub fn points(name: &str, points: impl IntoIterator<Item = (f32, f32)>) -> Self {
        Self { joined: false, ..Self::marked(name, points) }
    }

    /// The outline of a histogram, whose bars of these `heights` share `span` evenly.
    #[must_use]
    pub fn steps(name: &str, span: Range<f32>, heights: &[f32]) -> Self {
        let edge =
            |i: usize| span.start + (span.end - span.start) * i as f32 / heights.len() as f32;
        let tops = heights.iter().enumerate().flat_map(|(i, &y)| [(edge(i), y), (edge(i + 1), y)]);
        Self::line(name, [(span.start, 0.0)].into_iter().chain(tops).chain([(span.end, 0.0)]))
    }
}

/// Ranges of x and y that hold all finite points, with a little room.
pub(crate) fn extent(series: &[Series]) -> [Range<f32>; 2] {
    [0, 1].map(|axis| {
        let points = series.iter().flat_map(|series| &series.points);
        let values = points.map(|&(x, y)| [x, y][axis]).filter(|value| value.is_finite());
        let low = values.clone().reduce(f32::min).unwrap_or(0.0);
        let high = values.fold(low, f32::max);
        let room = 0.04 * if high > low { high - low } else { low.abs().max(1.0) };
        low - room..high + room
    })
}

pub(crate) fn draw<B: DrawingBackend>(
    series: &[Series],
    axes: &Axes,
    area: &DrawingArea<B, Shift>,
    format: Format,
) -> Result<()> {
    let area = draw_legend(series, &axes.draw_title(area)?)?;
    let mut plot = axes.draw(&area)?;
    let inside = |(x, y): &(f32, f32)| {
        (axes.x.start..=axes.x.end).contains(x) && (axes.y.start..=axes.y.end).contains(y)
    };
    let widen = |&(x, y): &(f32, f32)| (f64::from(x), f64::from(y));
    // A line runs along the edge where its points lie beyond it.
    let confine = |&(x, y): &(f32, f32)| {
        widen(&(x.clamp(axes.x.start, axes.x.end), y.clamp(axes.y.start, axes.y.end)))
    };
    for (index, series) in series.iter().enumerate() {
        if series.joined {
            for run in series.points.split(|(x, y)| !x.is_finite() || !y.is_finite()) {
                let line: Vec<_> = run.iter().map(confine).collect();
                let pieces =
                    if format == Format::Png { steady_runs(&line) } else { vec![&line[..]] };
                let paths = pieces.into_iter().map(|piece| PathElement::new(piece, stroke(index)));
                plot.draw_series(paths)?;
            }
        }
        if series.marked {
            let points = series.points.iter().filter(|point| inside(point)).map(widen);
            plot.draw_series(points.map(|point| EmptyElement::at(point) + marker(index)))?;
        }
    }
    Ok(())
}

/// Cuts a line wherever it turns in x or y. In pixels, plotters mitres the inside of a corner without
/// limit, which makes a spike of a sharp one.
fn steady_runs(line: &[(f64, f64)]) -> Vec<&[(f64, f64)]> {
    let heading = |at: usize| {
        let (from, to) = (line[at], line[at + 1]);
        (from.0.total_cmp(&to.0), from.1.total_cmp(&to.1))
    };
    let (mut runs, mut start) = (Vec::new(), 0);
    for end in 1..line.len() {
        if end + 1 == line.len() || heading(end) != heading(start) {
            runs.push(&line[start..=end]);
            start = end;
        }
    }
    runs
}

/// Draws the legend in rows at the top, where it hides no data, and returns the area under it.
fn draw_legend<B: DrawingBackend>(
    series: &[Series],
    area: &DrawingArea<B, Shift>,
) -> Result<DrawingArea<B, Shift>> {
    let (style, (width, height)) = (TextStyle::from(TEXT), area.dim_in_pixel());
    let left = 3 * MARGIN as i32;
    let (mut x, mut bottom) = (width as i32, 0);
    for (index, series) in series.iter().enumerate().filter(|(_, series)| !series.name.is_empty()) {
        let entry = LEGEND_SAMPLE + 6 + area.estimate_text_size(&series.name, &style)?.0 as i32;
        if x + entry > width as i32 {
            (x, bottom) = (left, bottom + LEGEND_ROW);
        }
        let y = bottom - LEGEND_ROW / 3;
        if series.joined {
            area.draw(&PathElement::new([(x, y), (x + LEGEND_SAMPLE, y)], stroke(index)))?;
        }
        if series.marked {
            area.draw(&(EmptyElement::at((x + LEGEND_SAMPLE / 2, y)) + marker(index)))?;
        }
        area.draw_text(&series.name, &style, (x + LEGEND_SAMPLE + 6, y - 8))?;
        x += entry + 2 * MARGIN as i32;
    }
    require(bottom <= height as i32 / 2, "a legend must fit in half of its panel")?;
    Ok(area.split_vertically(bottom).1)
}

fn stroke(index: usize) -> ShapeStyle {
    COLOURS[index % COLOURS.len()].stroke_width(2)
}

fn marker(index: usize) -> Polygon<(i32, i32)> {
    Polygon::new(MARKERS[index % MARKERS.len()], COLOURS[index % COLOURS.len()].filled())
}
