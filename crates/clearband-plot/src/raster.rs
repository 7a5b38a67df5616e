//! Blocks of pixels. An SVG embeds them as PNG, since a shape for each would take megabytes.

use std::ops::Range;

use base64::prelude::{BASE64_STANDARD, Engine};
use plotters::style::RGBColor;

use crate::Result;

pub(crate) struct Raster {
    across: Range<i32>,
    up: Range<i32>,
    rgb: Vec<u8>,
}

impl Raster {
    /// A block over these pixels of the page. `colour` counts from the block's bottom left.
    pub(crate) fn new(
        across: Range<i32>,
        up: Range<i32>,
        colour: impl Fn(usize, usize) -> RGBColor,
    ) -> Self {
        let width = across.len();
        let pixels = (0..up.len()).rev().flat_map(|y| (0..width).map(move |x| (x, y)));
        let rgb =
            pixels.map(|(x, y)| colour(x, y)).flat_map(|RGBColor(r, g, b)| [r, g, b]).collect();
        Self { across, up, rgb }
    }

    pub(crate) fn paste(&self, page: &mut [u8], page_width: u32) {
        let lines = page.chunks_mut(3 * page_width as usize).skip(self.up.start as usize);
        for (line, own) in lines.zip(self.rgb.chunks(3 * self.across.len())) {
            line[3 * self.across.start as usize..][..own.len()].copy_from_slice(own);
        }
    }

    pub(crate) fn svg_element(&self) -> Result<String> {
        let (x, y) = (self.across.start, self.up.start);
        let (width, height) = (self.across.len() as u32, self.up.len() as u32);
        let png = BASE64_STANDARD.encode(encode_png(&self.rgb, (width, height))?);
        Ok(format!(
            "<image x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\" \
             href=\"data:image/png;base64,{png}\"/>\n"
        ))
    }
}

pub(crate) fn encode_png(rgb: &[u8], (width, height): (u32, u32)) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(rgb)?;
    writer.finish()?;
    Ok(bytes)
}
