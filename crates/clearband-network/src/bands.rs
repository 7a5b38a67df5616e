//! Triangles, evenly spaced in mel, the first centred on 0 Hz and the last on 8 kHz.
//!
//! Unlike `clearband_core::Bands`, summing is the exact transpose of interpolating, as the
//! gradients need, and several spectra share one pass.

use std::ops::Range;

use clearband_core::simd::prelude::*;
use clearband_core::vectorized;

use crate::grid::{BIN_HZ, BINS, Bins};
use crate::kernels::{Line, load};

const BLOCKS: usize = BINS / BLOCK;
/// The mel scale is the log of the frequency plus this.
const CORNER_HZ: f32 = 700.0;

/// `N` bands, for an `N` that is a multiple of 16.
#[derive(Clone, Debug)]
pub(crate) struct Triangles<const N: usize> {
    /// For each band, the first block of bins that it reaches, and its heights from there on.
    bands: [(usize, Range<usize>); N],
    heights_by_band: Vec<Line>,
    /// For each block, the first band that reaches it, and the heights of the bands from there on.
    blocks: [(usize, Range<usize>); BLOCKS],
    heights_by_block: Vec<Line>,
}

impl<const N: usize> Triangles<N> {
    pub(crate) fn new() -> Self {
        let places: Bins = std::array::from_fn(|bin| mel(bin as f32 * BIN_HZ) * (N - 1) as f32);
        let heights = |band: usize, block: usize| {
            let height =
                |lane: usize| (1.0 - (places[block * BLOCK + lane] - band as f32).abs()).max(0.0);
            Line(std::array::from_fn(height))
        };
        let (mut heights_by_band, mut heights_by_block) = (Vec::new(), Vec::new());
        Self {
            bands: std::array::from_fn(|band| {
                keep_nonzero((0..BLOCKS).map(|block| heights(band, block)), &mut heights_by_band)
            }),
            blocks: std::array::from_fn(|block| {
                keep_nonzero((0..N).map(|band| heights(band, block)), &mut heights_by_block)
            }),
            heights_by_band,
            heights_by_block,
        }
    }

    /// The weighted sum of each of the `spectra` under each triangle.
    pub(crate) fn sum<const Q: usize>(&self, spectra: [&Bins; Q]) -> [[f32; N]; Q] {
        let mut sums = [[0.0; N]; Q];
        vectorized!(simd => {
            let zero = f32x16::splat(simd, 0.0);
            let mut partial = [[zero; BLOCK]; Q];
            for (group, bands) in self.bands.as_chunks::<BLOCK>().0.iter().enumerate() {
                for (lane, (first, lines)) in bands.iter().enumerate() {
                    let mut totals = [zero; Q];
                    for (block, heights) in (*first..).zip(&self.heights_by_band[lines.clone()]) {
                        for q in 0..Q {
                            let values = load(simd, &spectra[q].as_chunks().0[block % BLOCKS]);
                            totals[q] = values.mul_add(load(simd, &heights.0), totals[q]);
                        }
                    }
                    for q in 0..Q {
                        partial[q][lane] = totals[q];
                    }
                }
                for q in 0..Q {
                    let totals = fold_lanes(&partial[q], #[inline(always)] |a, b| a + b);
                    totals.store_array(&mut sums[q].as_chunks_mut().0[group]);
                }
            }
        });
        sums
    }

    /// Interpolates each row of `values` over the bins, linearly in mel.
    pub(crate) fn spread<const Q: usize>(&self, values: &[[f32; N]; Q], spectra: &mut [Bins; Q]) {
        vectorized!(simd => {
            for (block, (first, lines)) in self.blocks.iter().enumerate() {
                let mut totals = [f32x16::splat(simd, 0.0); Q];
                for (band, heights) in (*first..N).zip(&self.heights_by_block[lines.clone()]) {
                    for q in 0..Q {
                        totals[q] = load(simd, &heights.0).mul_add(values[q][band], totals[q]);
                    }
                }
                for q in 0..Q {
                    totals[q].store_array(&mut spectra[q].as_chunks_mut().0[block]);
                }
            }
        });
    }
}

/// From 0 at 0 Hz to 1 at 8 kHz.
fn mel(hz: f32) -> f32 {
    (hz / CORNER_HZ).ln_1p() / (BINS as f32 * BIN_HZ / CORNER_HZ).ln_1p()
}

/// Appends the run of `lines` that are not all zero to `kept`. Returns where it starts among the
/// lines, and where it lies in `kept`.
fn keep_nonzero(lines: impl Iterator<Item = Line>, kept: &mut Vec<Line>) -> (usize, Range<usize>) {
    let mut run = lines.enumerate().filter(|(_, line)| line.0 != [0.0; BLOCK]).peekable();
    let (first, start) = (run.peek().map_or(0, |&(index, _)| index), kept.len());
    kept.extend(run.map(|(_, line)| line));
    (first, start..kept.len())
}

/// Combines each run of `RUN` neighbouring lanes of `vectors` into one lane, for a power of two.
#[inline(always)]
pub(crate) fn fold_lanes<S: Simd, const RUN: usize>(
    vectors: &[f32x16<S>; RUN],
    combine: impl Fn(f32x16<S>, f32x16<S>) -> f32x16<S>,
) -> f32x16<S> {
    let mut vectors = *vectors;
    for level in 1..=RUN.ilog2() {
        for i in 0..RUN >> level {
            let (even, odd) = vectors[2 * i].deinterleave(vectors[2 * i + 1]);
            vectors[i] = combine(even, odd);
        }
    }
    vectors[0]
}

#[cfg(test)]
mod tests {
    use clearband_core::simd::at_every_level;

    use super::*;

    #[test]
    fn a_ramp_over_the_bands_becomes_the_mel_scale_and_summing_is_the_transpose() {
        at_every_level(|| {
            let (triangles, mut spread) = (Triangles::<32>::new(), [[0.0; BINS]]);
            let ramp: [f32; 32] = std::array::from_fn(|band| band as f32 / 31.0);
            triangles.spread(&[ramp], &mut spread);
            for (bin, value) in spread[0].iter().enumerate() {
                assert!((value - mel(bin as f32 * BIN_HZ)).abs() < 1e-5);
            }
            let spectrum: Bins = std::array::from_fn(|bin| (bin * bin % 11) as f32);
            let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
            let [sums] = triangles.sum([&spectrum]);
            assert!((dot(&sums, &ramp) / dot(&spectrum, &spread[0]) - 1.0).abs() < 1e-5);
        });
    }
}
