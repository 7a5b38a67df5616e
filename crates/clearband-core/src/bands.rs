//! Frequency bands: from a value a bin to a value a band, and back.

use std::ops::Range;
use std::sync::Arc;

use crate::simd::prelude::*;
use crate::{Framing, Result, check_len, check_range, vectorized};

/// The edges of the ear's critical bands (Zwicker), in Hz.
pub const CRITICAL_BAND_EDGES_HZ: [f32; 25] = [
    0.0, 100.0, 200.0, 300.0, 400.0, 510.0, 630.0, 770.0, 920.0, 1080.0, 1270.0, 1480.0, 1720.0,
    2000.0, 2320.0, 2700.0, 3150.0, 3700.0, 4400.0, 5300.0, 6400.0, 7700.0, 9500.0, 12000.0,
    15500.0,
];

/// The ear's critical bands up to half the sample rate. The last band takes in what is left.
#[must_use]
pub fn critical_bands(framing: Framing) -> Bands {
    let top = framing.nyquist_hz();
    let below_top = CRITICAL_BAND_EDGES_HZ.into_iter().filter(|&hz| hz < top - 100.0);
    let edges: Vec<f32> = below_top.chain([top]).collect();
    Bands::from_edges(framing, &edges).expect("the edges rise and end at half the rate")
}

/// A set of bands, each a weighted sum of neighbouring bins. No band is empty. Clones are cheap.
#[derive(Clone, Debug)]
pub struct Bands(Arc<Layout>);

#[derive(Debug)]
struct Layout {
    framing: Framing,
    centres_hz: Vec<f32>,
    /// A row a band, over the bins.
    bands: Vec<Row>,
    /// The same weights by blocks of `BLOCK` bins, scaled to sum to 1 in each bin.
    blocks: Vec<Block>,
}

/// Weights for the bins from `start` on, padded with zeros to whole blocks where there is room.
#[derive(Debug)]
struct Row {
    start: usize,
    weights: Vec<[f32; BLOCK]>,
    /// Bins past the last whole block. Only a band that spans nearly every bin has any.
    rest: Vec<f32>,
}

#[derive(Debug)]
struct Block {
    start: usize,
    bands: Range<usize>,
    shares: Vec<[f32; BLOCK]>,
}

impl Bands {
    /// Bands that sum the bins between neighbouring `edges_hz`. A bin that straddles an edge is
    /// shared in proportion, so the sums do not depend on the bins' spacing.
    ///
    /// # Errors
    /// Unless there are 2 to 1024 edges, from 0 Hz to half the rate, each at least 1 Hz over the
    /// last.
    pub fn from_edges(framing: Framing, edges_hz: &[f32]) -> Result<Self> {
        check_points(framing, edges_hz, 2)?;
        let shapes = edges_hz.windows(2).map(|edges| {
            let (low, high) = (edges[0], edges[1]);
            ((low + high) / 2.0, low..high, move |hz: f32| hz.clamp(low, high) - low)
        });
        Ok(Self::from_shapes(framing, shapes, false))
    }

    /// Bands that average the bins under triangles. Each triangle rises from one of `corners_hz`
    /// to the next, and falls to the one after.
    ///
    /// # Errors
    /// Unless there are 3 to 1024 corners, from 0 Hz to half the rate, each at least 1 Hz over the
    /// last.
    pub fn from_triangles(framing: Framing, corners_hz: &[f32]) -> Result<Self> {
        check_points(framing, corners_hz, 3)?;
        let shapes = corners_hz.windows(3).map(|corners| {
            let (low, peak, high) = (corners[0], corners[1], corners[2]);
            let area_below = move |hz: f32| {
                let (risen, fallen) = (hz.clamp(low, peak) - low, hz.clamp(peak, high) - peak);
                risen * risen / (2.0 * (peak - low))
                    + fallen * (1.0 - fallen / (2.0 * (high - peak)))
            };
            (peak, low..high, area_below)
        });
        Ok(Self::from_shapes(framing, shapes, true))
    }

    /// A shape is its centre, its extent and the area under it below a frequency. A bin's weight is
    /// the area over its own width, which leaves no band empty however narrow it is.
    fn from_shapes(
        framing: Framing,
        shapes: impl Iterator<Item = (f32, Range<f32>, impl Fn(f32) -> f32)>,
        average: bool,
    ) -> Self {
        let (bins, bin_hz) = (framing.bins(), framing.bin_hz());
        let bin_at = |hz: f32| ((hz / bin_hz).round() as usize).min(bins - 1);
        let (centres_hz, bands): (Vec<f32>, Vec<Row>) = shapes
            .map(|(centre, extent, area_below)| {
                let span = bin_at(extent.start)..bin_at(extent.end) + 1;
                let scale = if average { area_below(extent.end) } else { bin_hz };
                let edge = |bin: usize| area_below((bin as f32 - 0.5) * bin_hz);
                (centre, Row::new(span, bins, |bin| (edge(bin + 1) - edge(bin)).max(0.0) / scale))
            })
            .unzip();
        let starts = (0..bins).step_by(BLOCK).map(|start| start.min(bins - BLOCK));
        let blocks = starts.map(|start| Block::new(start, &bands, &centres_hz, bin_hz)).collect();
        Self(Arc::new(Layout { framing, centres_hz, bands, blocks }))
    }

    /// The number of bands.
    #[must_use]
    pub fn count(&self) -> usize {
        self.0.bands.len()
    }

    /// The framing whose bins the bands cover.
    #[must_use]
    pub fn framing(&self) -> Framing {
        self.0.framing
    }

    /// The middle of each band, in Hz.
    #[must_use]
    pub fn centres_hz(&self) -> &[f32] {
        &self.0.centres_hz
    }

    /// The weight of each bin in `band`.
    ///
    /// # Panics
    /// If there is no such band.
    pub fn weights(&self, band: usize) -> impl Iterator<Item = f32> + Clone {
        let row = &self.0.bands[band];
        (0..self.0.framing.bins()).map(|bin| row.weight(bin))
    }

    /// Writes each band's weighted sum of `spectrum`.
    ///
    /// # Errors
    /// Unless `spectrum` has a value a bin, and `energies` a value a band.
    pub fn energies(&self, spectrum: &[f32], energies: &mut [f32]) -> Result<()> {
        self.check(spectrum, energies)?;
        vectorized!(simd => {
            for (energy, row) in energies.iter_mut().zip(&self.0.bands) {
                let (blocks, _) = spectrum[row.start..].as_chunks::<BLOCK>();
                let mut sum = f32x16::splat(simd, 0.0);
                for (values, weights) in blocks.iter().zip(&row.weights) {
                    let weights = f32x16::load_array_ref(simd, weights);
                    sum = f32x16::load_array_ref(simd, values).mul_add(weights, sum);
                }
                *energy = sum.reduce_sum();
                if !row.rest.is_empty() {
                    let rest = row.rest.iter().rev().zip(spectrum.iter().rev());
                    *energy += rest.map(|(weight, value)| weight * value).sum::<f32>();
                }
            }
        });
        Ok(())
    }

    /// Writes the natural log of each band's [energy](Self::energies). Silence gives the log of
    /// [`LEAST_POWER`](crate::LEAST_POWER).
    ///
    /// # Errors
    /// Unless `spectrum` has a value a bin, and `energies` a value a band.
    pub fn log_energies(&self, spectrum: &[f32], energies: &mut [f32]) -> Result<()> {
        self.energies(spectrum, energies)?;
        crate::lanewise!(() -> (energies) { energies = energies.max(crate::LEAST_POWER).ln() });
        Ok(())
    }

    /// Writes to each bin the value of the band that it lies in, blended where bands overlap. Bins
    /// outside all bands take the nearest band's value.
    ///
    /// # Errors
    /// Unless `spectrum` has a value a bin, and `values` a value a band.
    pub fn interpolate(&self, values: &[f32], spectrum: &mut [f32]) -> Result<()> {
        self.check(spectrum, values)?;
        vectorized!(simd => {
            for block in &self.0.blocks {
                let mut sum = f32x16::splat(simd, 0.0);
                for (&value, shares) in values[block.bands.clone()].iter().zip(&block.shares) {
                    sum = f32x16::load_array_ref(simd, shares).mul_add(value, sum);
                }
                sum.store_slice(&mut spectrum[block.start..][..BLOCK]);
            }
        });
        Ok(())
    }

    fn check(&self, spectrum: &[f32], bands: &[f32]) -> Result<()> {
        check_len("the spectrum", spectrum, self.0.framing.bins())?;
        check_len("the bands", bands, self.count())
    }
}

fn check_points(framing: Framing, points_hz: &[f32], least: usize) -> Result<()> {
    check_range("the number of band edges", points_hz.len(), least..=1_024)?;
    let mut lowest = 0.0;
    for &hz in points_hz {
        check_range("the next band edge in Hz", hz, lowest..=framing.nyquist_hz())?;
        lowest = hz + 1.0;
    }
    Ok(())
}

impl Row {
    fn new(span: Range<usize>, bins: usize, weight: impl Fn(usize) -> f32) -> Self {
        let len = span.len().next_multiple_of(BLOCK).min(bins);
        let start = span.start.min(bins - len);
        let weights: Vec<f32> = (start..start + len)
            .map(|bin| if span.contains(&bin) { weight(bin) } else { 0.0 })
            .collect();
        let (whole, rest) = weights.as_chunks();
        Self { start, weights: whole.to_vec(), rest: rest.to_vec() }
    }

    fn weight(&self, bin: usize) -> f32 {
        let whole = self.weights.as_flattened();
        let at = bin.checked_sub(self.start);
        *at.and_then(|at| whole.get(at).or_else(|| self.rest.get(at - whole.len()))).unwrap_or(&0.0)
    }

    fn peak(&self) -> f32 {
        self.weights
            .as_flattened()
            .iter()
            .chain(&self.rest)
            .fold(f32::MIN_POSITIVE, |a, &b| a.max(b))
    }

    fn reaches(&self, block_start: usize) -> bool {
        let end = self.start + self.weights.len() * BLOCK + self.rest.len();
        block_start < end
            && self.start < block_start + BLOCK
            && (block_start..block_start + BLOCK).any(|bin| self.weight(bin) > 0.0)
    }
}

impl Block {
    fn new(start: usize, rows: &[Row], centres_hz: &[f32], bin_hz: f32) -> Self {
        let outermost =
            |bin: usize| if bin as f32 * bin_hz < centres_hz[0] { 0 } else { rows.len() - 1 };
        let reaching = |row: &Row| row.reaches(start);
        let first = rows.iter().position(reaching).unwrap_or(outermost(start));
        let last = rows.iter().rposition(reaching).unwrap_or(first);
        let peaks: Vec<f32> = rows[first..=last].iter().map(Row::peak).collect();
        let mut shares = vec![[0.0; BLOCK]; peaks.len()];
        for (lane, bin) in (start..start + BLOCK).enumerate() {
            let height = |band: usize| rows[first + band].weight(bin) / peaks[band];
            let total: f32 = (0..peaks.len()).map(height).sum();
            for (band, shares) in shares.iter_mut().enumerate() {
                let alone = f32::from(first + band == outermost(bin).clamp(first, last));
                shares[lane] = if total > 0.0 { height(band) / total } else { alone };
            }
        }
        Self { start, bands: first..last + 1, shares }
    }
}
