//! One pair of axes and what it shows.

use std::ops::Range;

use plotters::coord::Shift;
use plotters::prelude::*;

use crate::axes::{Axes, printable};
use crate::raster::Raster;
use crate::{Format, HeatMap, Result, Series, chart};

/// A chart or a heat map, with a title and labelled axes. Give the units in the labels.
#[derive(Clone, Debug)]
pub struct Panel {
    axes: Axes,
    content: Content,
}

#[derive(Clone, Debug)]
enum Content {
    Chart(Vec<Series>),
    HeatMap(HeatMap),
}

impl Panel {
    /// Lines and points, on axes that fit them. Those with a name go in a legend.
    pub fn chart(
        title: &str,
        x_label: &str,
        y_label: &str,
        series: impl IntoIterator<Item = Series>,
    ) -> Self {
        let series: Vec<Series> = series.into_iter().collect();
        Self::new([title, x_label, y_label], chart::extent(&series), Content::Chart(series))
    }

    /// A heat map with a colour bar.
    #[must_use]
    pub fn heat_map(title: &str, x_label: &str, y_label: &str, map: HeatMap) -> Self {
        Self::new([title, x_label, y_label], [map.x.clone(), map.y.clone()], Content::HeatMap(map))
    }

    fn new(texts: [&str; 3], [x, y]: [Range<f32>; 2], content: Content) -> Self {
        let [title, x_label, y_label] = texts.map(printable);
        Self { axes: Axes { title, x_label, y_label, x, y }, content }
    }

    /// Sets what the horizontal axis spans.
    #[must_use]
    pub fn with_x_range(mut self, range: Range<f32>) -> Self {
        self.axes.x = range;
        self
    }

    /// Sets what the vertical axis spans.
    #[must_use]
    pub fn with_y_range(mut self, range: Range<f32>) -> Self {
        self.axes.y = range;
        self
    }

    pub(crate) fn draw<B: DrawingBackend>(
        &self,
        area: &DrawingArea<B, Shift>,
        format: Format,
    ) -> Result<Vec<Raster>> {
        match &self.content {
            Content::Chart(series) => {
                chart::draw(series, &self.axes, area, format).map(|()| Vec::new())
            }
            Content::HeatMap(map) => map.draw(&self.axes, area),
        }
    }
}
