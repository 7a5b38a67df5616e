//! Gauss-Newton steps toward the channel and the noise mean that best explain the frames.

use clearband_core::simd::Aligned;
use clearband_core::simd::prelude::*;
use clearband_core::{Error, Result, vectorized};
use nalgebra::{DMatrix, DVector};

use super::precision::add_masked_precision;
use super::{Compensated, Corruption};
use crate::accumulator::Moments;
use crate::full::solve;
use crate::full::triangular::{add_scaled, apply, apply_transposed, load, triangle};

/// The given noise mean counts as this many frames, of its covariance plus `NOISE_DOUBT`.
const NOISE_PRIOR_FRAMES: f64 = 30.0;
const NOISE_DOUBT: f64 = 0.05;

/// What all the steps of one fit share.
pub(super) struct Steps<'a> {
    shapes: &'a [f32],
    /// The precision of one frame of noise, if the noise mean is refined.
    noise_precision: Option<DMatrix<f64>>,
}

impl<'a> Steps<'a> {
    pub(super) fn new(corruption: &Corruption<'a>) -> Result<Self> {
        let noise_precision =
            corruption.refine_noise.then(|| noise_precision(corruption)).transpose()?;
        Ok(Self { shapes: corruption.channel_shapes, noise_precision })
    }

    /// The channel and the noise mean, one step on from those of `fitted`.
    pub(super) fn take(&self, fitted: &Compensated) -> Result<(DVector<f64>, DVector<f64>)> {
        let shapes = matrix(self.shapes, fitted.channel.len());
        let channel = &fitted.channel + shapes * fitted.channel_step(self.shapes)?;
        let noise_mean = match &self.noise_precision {
            Some(precision) => &fitted.noise_mean + fitted.noise_step(precision)?,
            None => fitted.noise_mean.clone(),
        };
        Ok((channel, noise_mean))
    }
}

fn noise_precision(corruption: &Corruption<'_>) -> Result<DMatrix<f64>> {
    let dimensions = corruption.noise_mean.len();
    let mut whitening = DMatrix::identity(dimensions, dimensions);
    let covariance = matrix(corruption.noise_covariance, dimensions) + &whitening * NOISE_DOUBT;
    let factor = covariance.cholesky().ok_or(Error::NotPositiveDefinite { component: 0 })?;
    // A product is several times quicker than the second triangular solve of an inverse.
    factor.l_dirty().solve_lower_triangular_mut(&mut whitening);
    Ok(whitening.transpose() * whitening)
}

impl Compensated {
    /// The sum over components of g, each weighted by a function of its mask.
    fn total_pull(&self, weight: impl Fn(f32) -> f32) -> DMatrix<f64> {
        let mut total = DMatrix::zeros(self.channel.len(), 1);
        for (i, (masks, pulls)) in
            self.masks.chunks(BLOCK).zip(self.pulls.chunks(BLOCK)).enumerate()
        {
            let sum: f32 = masks.iter().zip(pulls).map(|(&mask, pull)| weight(mask) * pull).sum();
            total[i % self.channel.len()] += f64::from(sum);
        }
        total
    }

    /// One Gauss-Newton step in the weights of the shapes B: (I + Σ c BᵀJPJB)⁻¹ Bᵀ Σ J g.
    fn channel_step(&self, shapes: &[f32]) -> Result<DMatrix<f64>> {
        let dimensions = self.channel.len();
        let count = shapes.len() / dimensions;
        let mut curvature = DMatrix::identity(count, count);
        let mut scratch = Aligned::zeros((count + 1) * dimensions * BLOCK);
        let (masked, white) = scratch.as_chunks_mut().0.split_at_mut(dimensions);
        vectorized!(simd => {
            for (lower, masks, counts) in self.blocks() {
                for (shape, white) in shapes.chunks(dimensions).zip(white.chunks_mut(dimensions)) {
                    for ((masked, mask), &height) in masked.iter_mut().zip(masks).zip(shape) {
                        (load(simd, mask) * height).store_array(masked);
                    }
                    apply(simd, lower, masked, white);
                }
                for (a, b) in Moments::Products.pairs(count) {
                    let mut product = f32x16::splat(simd, 0.0);
                    for i in 0..dimensions {
                        product += load(simd, &white[a * dimensions + i]) * load(simd, &white[b * dimensions + i]);
                    }
                    curvature[(a, b)] += f64::from((product * load(simd, counts)).reduce_sum());
                }
            }
        });
        solve(
            curvature,
            &(matrix(shapes, dimensions).transpose() * self.total_pull(|mask| mask)),
            0,
        )
    }

    /// One Gauss-Newton step in the noise mean: (prior + Σ c (1 - J) P (1 - J))⁻¹ Σ (1 - J) g.
    fn noise_step(&self, noise_precision: &DMatrix<f64>) -> Result<DMatrix<f64>> {
        let curvature = self.add_curvature(noise_precision * NOISE_PRIOR_FRAMES, (1.0, -1.0));
        solve(curvature, &self.total_pull(|mask| 1.0 - mask), 0)
    }

    /// Adds Σ c M P M to the lower triangle of `prior`, for M = `weighting.0` + `weighting.1` J.
    fn add_curvature(&self, mut prior: DMatrix<f64>, weighting: (f32, f32)) -> DMatrix<f64> {
        let dimensions = self.channel.len();
        let mut scratch = Aligned::zeros(triangle(dimensions) * BLOCK);
        let sums = scratch.as_chunks_mut().0;
        vectorized!(simd => {
            for block in self.blocks() {
                add_masked_precision(simd, block, weighting, sums);
            }
            for (place, sum) in Moments::Products.pairs(dimensions).zip(&*sums) {
                prior[place] += f64::from(load(simd, sum).reduce_sum());
            }
        });
        prior
    }

    /// Lets the channel take any shape, a gain for each band, by one last step. The
    /// [gradient](Self::gradient) then holds nothing that a fixed filter could have caused.
    ///
    /// # Errors
    /// If the curvature of the step is not positive definite.
    pub fn free_channel(&mut self) -> Result<()> {
        let dimensions = self.channel.len();
        let curvature = self.add_curvature(DMatrix::identity(dimensions, dimensions), (0.0, 1.0));
        let step = solve(curvature, &self.total_pull(|mask| mask), 0)?;
        let mut pulls = std::mem::take(&mut self.pulls);
        let mut scratch = Aligned::zeros(2 * dimensions * BLOCK);
        let (moved, white) = scratch.as_chunks_mut().0.split_at_mut(dimensions);
        // To first order, g falls by c P J times the step.
        vectorized!(simd => {
            for ((lower, masks, counts), pulls) in self.blocks().zip(pulls.as_chunks_mut().0.chunks_mut(dimensions)) {
                for ((moved, mask), &step) in moved.iter_mut().zip(masks).zip(&step) {
                    (load(simd, mask) * step as f32).store_array(moved);
                }
                apply(simd, lower, moved, white);
                apply_transposed(simd, lower, white, moved);
                add_scaled(simd, moved, -load(simd, counts), pulls);
            }
        });
        self.pulls = pulls;
        self.channel += step;
        Ok(())
    }
}

/// The matrix whose columns of `rows` values follow one another in `values`.
pub(super) fn matrix(values: &[f32], rows: usize) -> DMatrix<f64> {
    DMatrix::from_iterator(rows, values.len() / rows, values.iter().map(|&value| value.into()))
}
