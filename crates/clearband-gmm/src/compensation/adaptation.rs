//! What noisy frames say of a mixture's clean means.

use clearband_core::simd::Aligned;
use clearband_core::simd::prelude::*;
use clearband_core::{Result, check_range, vectorized};

use super::Compensated;
use super::precision::add_masked_precision;
use crate::full::Whitening;
use crate::full::triangular::{apply, apply_transposed, load};

impl Compensated {
    /// b = J g: the gradient of the frames' log likelihood in the clean means, one component after
    /// another. Its dot product with a shift of the means is, to first order, the log likelihood
    /// ratio of the shifted mixture.
    #[must_use]
    pub fn gradient(&self) -> Vec<f32> {
        let dimensions = self.channel.len();
        let places = (0..self.clean.components())
            .flat_map(|i| (0..dimensions).map(move |j| self.place(i, j)));
        places.map(|place| self.masks[place] * self.pulls[place]).collect()
    }

    /// MAP adaptation through the noise: the shift of the clean means, δ = (c J P J + r S⁻¹)⁻¹ b
    /// for `relevance` r, and its length √(Σ w δᵀ S⁻¹ δ).
    ///
    /// # Errors
    /// If the relevance is not from 0.001 to 10⁹, or a component's system is not positive definite.
    pub fn mean_shift(&self, relevance: f32) -> Result<(Vec<f32>, f32)> {
        check_range("the relevance", relevance, 1e-3..=1e9)?;
        let dimensions = self.channel.len();
        let (mut shifts, mut squared_length) = (self.gradient(), 0.0);
        let mut scratch = Aligned::zeros(2 * dimensions * BLOCK);
        let (row, white) = scratch.as_chunks_mut().0.split_at_mut(dimensions);
        // Each system is laid out as a mean b and a covariance, so that whitening solves it.
        let mut lanes = self.whitening.lanes.clone();
        let clean = self.clean.density().whitening.lanes.blocks();
        let known = self.blocks().zip(clean).zip(self.pulls.as_chunks().0.chunks(dimensions));
        vectorized!(simd => {
            for ((gradient, sums), ((block, (_, clean)), pulls)) in lanes.blocks_mut().zip(known) {
                sums.fill([0.0; BLOCK]);
                add_masked_precision(simd, block, (0.0, 1.0), sums);
                add_masked_precision(simd, (clean, block.1, &[relevance; BLOCK]), (1.0, 0.0), sums);
                for (i, (pull, mask)) in pulls.iter().zip(block.1).enumerate() {
                    (load(simd, pull) * load(simd, mask)).store_array(&mut gradient[i]);
                }
            }
        });
        let solved = Whitening::new(&self.clean.0.components, lanes)?;
        let blocks = solved.lanes.blocks().zip(self.clean.density().whitening.lanes.blocks());
        let outputs = shifts.chunks_mut(BLOCK * dimensions).zip(self.clean.weights().chunks(BLOCK));
        for (((half_solved, lower), (_, clean)), (shifts, weights)) in blocks.zip(outputs) {
            vectorized!(simd => {
                apply_transposed(simd, lower, half_solved, row);
                apply(simd, clean, row, white);
            });
            for (lane, (shift, weight)) in shifts.chunks_mut(dimensions).zip(weights).enumerate() {
                shift.iter_mut().zip(&*row).for_each(|(shift, value)| *shift = value[lane]);
                squared_length +=
                    weight * white.iter().map(|value| value[lane].powi(2)).sum::<f32>();
            }
        }
        Ok((shifts, squared_length.sqrt()))
    }

    fn place(&self, component: usize, dimension: usize) -> usize {
        (component / BLOCK * self.channel.len() + dimension) * BLOCK + component % BLOCK
    }
}
