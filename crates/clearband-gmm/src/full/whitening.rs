//! The log densities of full Gaussians, a component a lane.
//!
//! W is the inverse of the covariance's Cholesky factor, so that W (x - μ) is white and Wᵀ W is the
//! precision. It is lower triangular.

use clearband_core::simd::prelude::*;
use clearband_core::simd::{Aligned, Matrix};
use clearband_core::{Error, Result, vectorized};

use super::triangular::{Value, apply, apply_transposed, load, triangle};
use crate::accumulator::Moments;
use crate::components::{Components, LN_TAU};

/// A vector and a lower triangle for each component, in blocks of components.
#[derive(Clone, Debug)]
pub(crate) struct Lanes {
    dimensions: usize,
    values: Aligned,
}

impl Lanes {
    /// The centred means and the covariances. Spare lanes repeat the last component.
    pub(crate) fn new(components: &Components, covariances: &[f32]) -> Self {
        let (count, dimensions) = (components.count(), components.dimensions());
        let len = count.next_multiple_of(BLOCK) * (dimensions + triangle(dimensions));
        let mut lanes = Self { dimensions, values: Aligned::zeros(len) };
        for (block, (means, lower)) in lanes.blocks_mut().enumerate() {
            let component = |lane: usize| (block * BLOCK + lane).min(count - 1);
            for (j, mean) in means.iter_mut().enumerate() {
                *mean = std::array::from_fn(|lane| components.centred_mean(component(lane), j));
            }
            for (value, (i, j)) in lower.iter_mut().zip(Moments::Products.pairs(dimensions)) {
                *value = std::array::from_fn(|lane| {
                    covariances[(component(lane) * dimensions + i) * dimensions + j]
                });
            }
        }
        lanes
    }

    #[inline(always)]
    pub(crate) fn blocks(&self) -> impl ExactSizeIterator<Item = (&[Value], &[Value])> {
        let blocks =
            self.values.as_chunks().0.chunks_exact(self.dimensions + triangle(self.dimensions));
        blocks.map(|block| block.split_at(self.dimensions))
    }

    #[inline(always)]
    pub(crate) fn blocks_mut(&mut self) -> impl Iterator<Item = (&mut [Value], &mut [Value])> {
        let dimensions = self.dimensions;
        let blocks =
            self.values.as_chunks_mut().0.chunks_exact_mut(dimensions + triangle(dimensions));
        blocks.map(move |block| block.split_at_mut(dimensions))
    }
}

/// Each component's W μ and W, and the log of its weighted density at its mean.
#[derive(Debug)]
pub(crate) struct Whitening {
    pub(crate) lanes: Lanes,
    log_peaks: Aligned,
}

impl Whitening {
    /// Factorises the means and covariances in `lanes`, in place.
    pub(crate) fn new(components: &Components, mut lanes: Lanes) -> Result<Self> {
        let constant = lanes.dimensions as f32 * LN_TAU as f32 / 2.0;
        let columns = lanes.blocks().len() * BLOCK;
        let mut log_peaks: Aligned =
            (0..columns).map(|i| components.log_weight(i) - constant).collect();
        let mut scratch = Aligned::zeros(lanes.dimensions * BLOCK);
        let scratch = scratch.as_chunks_mut().0;
        vectorized!(simd => {
            for ((mean, lower), log_peak) in lanes.blocks_mut().zip(log_peaks.as_chunks_mut().0) {
                let log_determinant = factorise(simd, lower, scratch);
                log_determinant.mul_add(-0.5, load(simd, log_peak)).store_array(log_peak);
                apply(simd, lower, mean, scratch);
                mean.copy_from_slice(scratch);
            }
        });
        match log_peaks.iter().position(|log_peak| log_peak.is_nan()) {
            Some(component) => Err(Error::NotPositiveDefinite { component }),
            None => Ok(Self { lanes, log_peaks }),
        }
    }

    pub(crate) fn columns(&self) -> usize {
        self.log_peaks.len()
    }

    pub(crate) fn log_joint(&self, centred: &[f32], joint: &mut Matrix) {
        vectorized!(simd => self.log_joint_with(simd, centred, joint));
    }

    #[inline(always)]
    fn log_joint_with<S: Simd>(&self, simd: S, centred: &[f32], joint: &mut Matrix) {
        let (dimensions, columns) = (self.lanes.dimensions, self.columns());
        let count = centred.len() / dimensions;
        // One block of components stays in the cache while all frames go by.
        for (block, (lanes, log_peak)) in
            self.lanes.blocks().zip(self.log_peaks.as_chunks().0).enumerate()
        {
            let (log_peak, mut done) = (load(simd, log_peak), 0);
            while done < count {
                let frames = &centred[done * dimensions..];
                let joint = &mut joint.padded_mut()[done * columns + block * BLOCK..];
                // Each tile is as many frames as fill eight registers.
                done += match (count - done, S::f32s::LEN) {
                    (8.., 16) => tile::<S, 8>(lanes, log_peak, frames, joint, columns),
                    (4.., 8..) => tile::<S, 4>(lanes, log_peak, frames, joint, columns),
                    _ => tile::<S, 1>(lanes, log_peak, frames, joint, columns),
                };
            }
        }
    }
}

/// Turns a covariance into its W, a row at a time, and returns the log of its determinant: NaN if
/// it is not positive definite.
#[inline(always)]
fn factorise<S: Simd>(simd: S, lower: &mut [Value], scratch: &mut [Value]) -> f32x16<S> {
    let mut log_determinant = f32x16::splat(simd, 0.0);
    for i in 0..scratch.len() {
        let (done, row) = lower[..triangle(i + 1)].split_at_mut(triangle(i));
        // The Cholesky factor's next row, then the variance that the rows before leave unexplained.
        let factor = &mut scratch[..i];
        apply(simd, done, row, factor);
        let mut unexplained = load(simd, &row[i]);
        for value in &*factor {
            let value = load(simd, value);
            unexplained = value.mul_add(-value, unexplained);
        }
        let positive = unexplained.simd_gt(f32::MIN_POSITIVE);
        log_determinant += positive.select(unexplained.ln(), unexplained.constant(f32::NAN));
        apply_transposed(simd, done, factor, row);
        row[i] = [-1.0; BLOCK];
        let scale = -unexplained.sqrt().recip();
        for value in row {
            (load(simd, value) * scale).store_array(value);
        }
    }
    log_determinant
}

/// Scores `FRAMES` frames under one block of components, and returns their number.
#[inline(always)]
fn tile<S: Simd, const FRAMES: usize>(
    (mean, lower): (&[Value], &[Value]),
    log_peak: f32x16<S>,
    centred: &[f32],
    joint: &mut [f32],
    columns: usize,
) -> usize {
    let (simd, dimensions) = (log_peak.token(), mean.len());
    let mut frames = [&centred[..dimensions]; FRAMES];
    for (i, frame) in frames.iter_mut().enumerate() {
        *frame = &centred[i * dimensions..][..dimensions];
    }
    let mut distances = [f32x16::splat(simd, 0.0); FRAMES];
    for (i, mean) in mean.iter().enumerate() {
        let mut white = [-load(simd, mean); FRAMES];
        for (j, weight) in (0..dimensions).zip(&lower[triangle(i)..][..=i]) {
            let weight = load(simd, weight);
            for (white, frame) in white.iter_mut().zip(frames) {
                *white = weight.mul_add(frame[j], *white);
            }
        }
        for (distance, white) in distances.iter_mut().zip(white) {
            *distance = white.mul_add(white, *distance);
        }
    }
    for (i, distance) in distances.iter().enumerate() {
        distance.mul_add(-0.5, log_peak).store_slice(&mut joint[i * columns..][..BLOCK]);
    }
    FRAMES
}
