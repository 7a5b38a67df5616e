//! A grid of panels, and its bytes.

use std::path::Path;

use plotters::coord::Shift;
use plotters::prelude::*;

use crate::axes::load_font;
use crate::error::require;
use crate::raster::{Raster, encode_png};
use crate::{Error, Panel, Result};

/// A picture's file format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Pixels.
    Png,
    /// Lines and text, with heat maps embedded as pixels.
    Svg,
}

impl Format {
    /// The format that a file's extension names, in any letter case.
    ///
    /// # Errors
    ///
    /// If the extension is neither `png` nor `svg`.
    pub fn of(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("png") => Ok(Self::Png),
            Some("svg") => Ok(Self::Svg),
            _ => Err(Error::UnknownFormat(path.to_owned())),
        }
    }
}

/// Panels in a grid.
#[derive(Clone, Debug)]
pub struct Figure {
    columns: usize,
    panels: Vec<Panel>,
    panel_size: (u32, u32),
}

impl Figure {
    /// From 1 to 32 `panels`, row by row, with `columns` in a row. Each is 720 by 480 pixels.
    pub fn grid(columns: usize, panels: impl IntoIterator<Item = Panel>) -> Self {
        Self { columns, panels: panels.into_iter().collect(), panel_size: (720, 480) }
    }

    /// Sets each panel's size, from 320 by 160 to 2000 by 2000 pixels.
    #[must_use]
    pub fn with_panel_size(self, width: u32, height: u32) -> Self {
        Self { panel_size: (width, height), ..self }
    }

    /// The bytes of the picture's file.
    ///
    /// # Errors
    ///
    /// With [`Error::Invalid`] if the grid or the panels' size is out of range, or a panel cannot
    /// be drawn: its axes or its heat map are not valid, or its legend does not fit.
    pub fn render(&self, format: Format) -> Result<Vec<u8>> {
        let (width, height) = self.panel_size;
        let counts = [self.columns, self.panels.len()];
        require(
            counts.iter().all(|count| (1..=32).contains(count)),
            "a figure must have from 1 to 32 panels and columns",
        )?;
        require(
            (320..=2_000).contains(&width) && (160..=2_000).contains(&height),
            "a panel must be from 320 by 160 to 2000 by 2000 pixels",
        )?;
        load_font()?;
        let size = (width * self.columns as u32, height * self.rows() as u32);
        match format {
            Format::Png => self.png(size),
            Format::Svg => self.svg(size),
        }
    }

    fn rows(&self) -> usize {
        self.panels.len().div_ceil(self.columns)
    }

    fn png(&self, size: (u32, u32)) -> Result<Vec<u8>> {
        let mut rgb = vec![0; 3 * size.0 as usize * size.1 as usize];
        let rasters =
            self.draw(BitMapBackend::with_buffer(&mut rgb, size).into_drawing_area(), Format::Png)?;
        for raster in rasters {
            raster.paste(&mut rgb, size.0);
        }
        encode_png(&rgb, size)
    }

    fn svg(&self, size: (u32, u32)) -> Result<Vec<u8>> {
        let mut svg = String::new();
        let rasters =
            self.draw(SVGBackend::with_string(&mut svg, size).into_drawing_area(), Format::Svg)?;
        let images = rasters.iter().map(Raster::svg_element).collect::<Result<String>>()?;
        Ok(svg.replace("</svg>", &(images + "</svg>")).into_bytes())
    }

    /// Draws all but the heat maps' pixels, which it returns.
    fn draw<B: DrawingBackend>(
        &self,
        page: DrawingArea<B, Shift>,
        format: Format,
    ) -> Result<Vec<Raster>> {
        page.fill(&WHITE)?;
        let mut rasters = Vec::new();
        for (panel, area) in self.panels.iter().zip(page.split_evenly((self.rows(), self.columns)))
        {
            rasters.extend(panel.draw(&area, format)?);
        }
        page.present()?;
        Ok(rasters)
    }
}
