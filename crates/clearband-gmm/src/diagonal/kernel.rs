//! The log densities of diagonal Gaussians, a component a lane.
//!
//! With z = (x - μ) / σ, a known value costs z² + ln 2πσ², and the log density is minus half the
//! sum of the costs. The faster-looking product with (x², x, 1) takes as many operations, and
//! cancels badly far from the origin.

use clearband_core::simd::prelude::*;
use clearband_core::simd::{Aligned, Matrix};
use clearband_core::vectorized;

use crate::components::{Components, LN_TAU};

/// The most frames that a scorer takes at once.
pub(super) const BLOCK_FRAMES: usize = 64;
/// Components are padded to whole groups of two of the widest vectors.
pub(super) const GROUP: usize = 2 * BLOCK;
/// Frames that share each load of the mixture.
const TILE: usize = 4;

/// One dimension of a group of components: 1/σ, -μ/σ and ln 2πσ².
pub(super) type Dimension = [[f32; GROUP]; 3];

/// A mixture laid out for the kernels.
#[derive(Debug)]
pub(super) struct Terms {
    pub(super) dimensions: usize,
    /// By group, then by dimension.
    values: Aligned,
    pub(super) log_weights: Aligned,
    /// The log weights, less half of every dimension's ln 2πσ².
    log_peaks: Aligned,
}

impl Terms {
    pub(super) fn new(components: &Components, variances: &[f32]) -> Self {
        let (columns, dimensions) =
            (components.count().next_multiple_of(GROUP), components.dimensions());
        let log_weights: Aligned = (0..columns).map(|i| components.log_weight(i)).collect();
        let (mut values, mut log_peaks) =
            (Aligned::zeros(3 * columns * dimensions), log_weights.clone());
        let groups: &mut [Dimension] = values.as_chunks_mut().0.as_chunks_mut().0;
        for (i, variances) in variances.chunks(dimensions).enumerate() {
            for (j, variance) in variances.iter().enumerate() {
                let [scale, offset, normaliser] = &mut groups[i / GROUP * dimensions + j];
                scale[i % GROUP] = variance.sqrt().recip();
                offset[i % GROUP] = -components.centred_mean(i, j) * scale[i % GROUP];
                normaliser[i % GROUP] = variance.ln() + LN_TAU as f32;
                log_peaks[i] -= normaliser[i % GROUP] / 2.0;
            }
        }
        Self { dimensions, values, log_weights, log_peaks }
    }

    pub(super) fn columns(&self) -> usize {
        self.log_weights.len()
    }

    #[inline(always)]
    pub(super) fn group(&self, index: usize) -> &[Dimension] {
        &self.values.as_chunks().0.as_chunks().0[index * self.dimensions..][..self.dimensions]
    }

    #[inline(always)]
    pub(super) fn groups(&self) -> std::slice::ChunksExact<'_, Dimension> {
        self.values.as_chunks().0.as_chunks().0.chunks_exact(self.dimensions)
    }

    /// Equation 1: every value counts.
    pub(super) fn complete(&self, centred: &[f32], joint: &mut Matrix) {
        let (dimensions, columns) = (self.dimensions, self.columns());
        let (tiles, rest) = centred.split_at(centred.len() - centred.len() % (TILE * dimensions));
        let (first_rows, last_rows) =
            joint.padded_mut().split_at_mut(tiles.len() / dimensions * columns);
        vectorized!(simd => {
            self.tiles::<_, TILE>(simd, tiles, first_rows);
            self.tiles::<_, 1>(simd, rest, last_rows);
        });
    }

    /// Each group stays in the cache while the frames go by, `FRAMES` at a time.
    #[inline(always)]
    fn tiles<S: Simd, const FRAMES: usize>(&self, simd: S, centred: &[f32], joint: &mut [f32]) {
        let (width, columns) = (2 * S::f32s::LEN, self.columns());
        for first in (0..columns).step_by(width) {
            let tiles = centred.chunks_exact(FRAMES * self.dimensions);
            for (tile, rows) in tiles.zip(joint.chunks_exact_mut(FRAMES * columns)) {
                self.tile::<S, FRAMES>(simd, first, tile, rows);
            }
        }
    }

    /// Two vectors of components, from the `first` on.
    #[inline(always)]
    fn tile<S: Simd, const FRAMES: usize>(
        &self,
        simd: S,
        first: usize,
        tile: &[f32],
        rows: &mut [f32],
    ) {
        let (lanes, dimensions) = (S::f32s::LEN, self.dimensions);
        let mut frames = [&tile[..dimensions]; FRAMES];
        for (i, frame) in frames.iter_mut().enumerate() {
            *frame = &tile[i * dimensions..][..dimensions];
        }
        let mut costs = [[S::f32s::splat(simd, 0.0); 2]; FRAMES];
        let lane = first / (2 * lanes) * (2 * lanes) % GROUP;
        for (j, [scales, offsets, _]) in (0..dimensions).zip(self.group(first / GROUP)) {
            let (scales, offsets) = (pair(simd, &scales[lane..]), pair(simd, &offsets[lane..]));
            for (costs, values) in costs.iter_mut().zip(frames) {
                for half in 0..2 {
                    let z = scales[half].mul_add(values[j], offsets[half]);
                    costs[half] = z.mul_add(z, costs[half]);
                }
            }
        }
        let peaks = pair(simd, &self.log_peaks[first..]);
        for (i, costs) in costs.iter().enumerate() {
            let row = &mut rows[i * self.columns() + first..][..2 * lanes];
            for half in 0..2 {
                costs[half]
                    .mul_add(-0.5, peaks[half])
                    .store_slice(&mut row[half * lanes..][..lanes]);
            }
        }
    }
}

/// The first two vectors of `values`.
#[inline(always)]
fn pair<S: Simd>(simd: S, values: &[f32]) -> [S::f32s; 2] {
    let (low, high) = values[..2 * S::f32s::LEN].split_at(S::f32s::LEN);
    [S::f32s::from_slice(simd, low), S::f32s::from_slice(simd, high)]
}
