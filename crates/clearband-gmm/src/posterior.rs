//! A block of frames on its way from values to likelihoods and posteriors.

use clearband_core::simd::prelude::*;
use clearband_core::simd::{Aligned, Matrix};
use clearband_core::{Result, check_all, lanewise, vectorized};

use crate::components::Density;

/// Components less likely than this, as a log, count as this likely. It keeps denormals away.
const LEAST_LOG_POSTERIOR: f32 = -40.0;

/// The scratch space for scoring a block of frames.
#[derive(Clone, Debug)]
pub(crate) struct Block {
    /// The mixture's centre, once for each frame.
    centres: Aligned,
    pub(crate) centred: Aligned,
    /// A row a frame: first log joint probabilities, then posteriors.
    pub(crate) joint: Matrix,
    totals: Aligned,
}

impl Block {
    pub(crate) fn new(mixture: &impl Density, frames: usize) -> Self {
        let centres = Aligned::from(&*mixture.components().centre.repeat(frames));
        let joint = Matrix::zeros(frames, mixture.columns());
        Self {
            centred: centres.clone(),
            centres,
            joint,
            totals: Aligned::zeros(frames.next_multiple_of(BLOCK)),
        }
    }

    pub(crate) fn centre(&mut self, frames: &[f32]) {
        // A plain loop, as one frame may be shorter than a vector.
        let places = self.centred.iter_mut().zip(&*self.centres);
        vectorized!(_ => {
            for ((centred, centre), value) in places.zip(frames) {
                *centred = value - centre;
            }
        });
    }

    /// Scores `frames`, all of whose values are known, and leaves their posteriors in `joint`.
    pub(crate) fn expect(
        &mut self,
        mixture: &impl Density,
        frames: &[f32],
        scores: &mut [f32],
    ) -> Result<()> {
        self.centre(frames);
        mixture.log_joint(&self.centred[..frames.len()], &mut self.joint);
        self.sum_out::<true>(scores)
    }

    /// Writes the log of the sum over components to each frame's place in `scores`.
    pub(crate) fn sum_out<const KEEP_POSTERIORS: bool>(
        &mut self,
        scores: &mut [f32],
    ) -> Result<()> {
        let stride = self.joint.stride();
        let rows = &mut self.joint.padded_mut()[..scores.len() * stride];
        vectorized!(simd => {
            // In two passes, so that no exponential waits for its row's maximum.
            for (row, score) in rows.chunks_exact(stride).zip(&mut *scores) {
                *score = greatest(simd, row.as_chunks().0);
            }
            for ((row, &score), total) in rows.chunks_exact_mut(stride).zip(&*scores).zip(&mut *self.totals) {
                *total = exponentiate::<_, KEEP_POSTERIORS>(simd, row.as_chunks_mut().0, score);
            }
        });
        // Whole vectors, which are quicker than the part of one that a single frame needs.
        let totals = &mut self.totals[..scores.len().next_multiple_of(BLOCK)];
        lanewise!(() -> (totals) { totals = totals.ln() });
        scores.iter_mut().zip(totals).for_each(|(score, log)| *score += *log);
        // A NaN or an infinity in a frame ends up in its score, where it is cheaper to find.
        check_all("the score of a frame, whose values must be finite,", scores, f32::MIN..=f32::MAX)
    }
}

#[inline(always)]
pub(crate) fn greatest<S: Simd>(simd: S, logs: &[[f32; BLOCK]]) -> f32 {
    let mut greatest = f32x16::load_array_ref(simd, &logs[0]);
    for block in &logs[1..] {
        greatest = greatest.max(f32x16::load_array_ref(simd, block));
    }
    greatest.reduce_max()
}

/// Returns the sum of the exponentials of `logs`, relative to the `greatest`. If `NORMALISE`, they
/// are replaced by their shares of that sum.
#[inline(always)]
pub(crate) fn exponentiate<S: Simd, const NORMALISE: bool>(
    simd: S,
    logs: &mut [[f32; BLOCK]],
    greatest: f32,
) -> f32 {
    let mut total = f32x16::splat(simd, 0.0);
    for block in &mut *logs {
        let (near_one, power_of_two) =
            (f32x16::load_array_ref(simd, block) - greatest).max(LEAST_LOG_POSTERIOR).split_exp();
        total = near_one.mul_add(power_of_two, total);
        if NORMALISE {
            (near_one * power_of_two).store_array(block);
        }
    }
    let total = total.reduce_sum();
    if NORMALISE {
        for block in logs {
            (f32x16::load_array_ref(simd, block) * total.recip()).store_array(block);
        }
    }
    total
}
