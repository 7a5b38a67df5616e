//! Scores, posteriors and imputation under a diagonal mixture.

use clearband_core::simd::{Aligned, maximum, sum};
use clearband_core::{Evidence, FrameScorer, Result, check_all, check_len, check_range, lanewise};

use super::DiagonalGmm;
use super::kernel::BLOCK_FRAMES;
use super::marginal::mask_words;
use crate::components::{LARGEST, LN_TAU, NEVER, count_frames};
use crate::posterior::Block;

/// Scores frames under a [`DiagonalGmm`], one at a time or many. No call allocates.
#[derive(Clone, Debug)]
pub struct DiagonalScorer {
    gmm: DiagonalGmm,
    block: Block,
    masks: Vec<u64>,
    /// A list of dimensions.
    missing: Vec<usize>,
    /// For [`score_top`](Self::score_top): 1 where a value is present, and each value's log density.
    keep: Aligned,
    terms: Aligned,
}

impl DiagonalScorer {
    pub(super) fn new(gmm: DiagonalGmm) -> Self {
        Self {
            block: Block::new(&*gmm.0, BLOCK_FRAMES),
            masks: mask_words(BLOCK_FRAMES, gmm.dimensions()),
            missing: vec![0; gmm.dimensions()],
            keep: Aligned::zeros(gmm.dimensions()),
            terms: Aligned::zeros(gmm.dimensions()),
            gmm,
        }
    }

    /// The probability of each component, given one `frame`.
    ///
    /// # Errors
    /// If the frame or its mask has the wrong length, or a value that is read is not finite.
    pub fn posteriors(&mut self, frame: &[f32], evidence: Evidence<'_>) -> Result<&[f32]> {
        self.check(frame, evidence, 1)?;
        self.log_joint(frame, evidence);
        self.block.sum_out::<true>(&mut [0.0])?;
        Ok(&self.block.joint.row(0)[..self.gmm.components()])
    }

    /// Fills `top` with the components that explain one `frame` best, the best first.
    ///
    /// # Errors
    /// If the frame or its mask has the wrong length, a value that is read is not finite, or `top`
    /// is empty or longer than the mixture.
    pub fn top_components(
        &mut self,
        frame: &[f32],
        evidence: Evidence<'_>,
        top: &mut [usize],
    ) -> Result<()> {
        check_range("the number of top components", top.len(), 1..=self.gmm.components())?;
        self.check(frame, evidence, 1)?;
        self.log_joint(frame, evidence);
        let joint = &mut self.block.joint.row_mut(0)[..self.gmm.components()];
        for place in top {
            let best = maximum(joint);
            check_range("the score of a frame", best, f32::MIN..=f32::MAX)?;
            *place = joint.iter().position(|&joint| joint == best).unwrap_or(0);
            joint[*place] = f32::NEG_INFINITY;
        }
        Ok(())
    }

    /// Top-C scoring: the log likelihood of one `frame` under the `top` components alone.
    ///
    /// Mixtures [adapted](DiagonalGmm::adapt_means) from one background favour the same components,
    /// so the background's [top few](Self::top_components) serve them all.
    ///
    /// # Errors
    /// If the frame or its mask has the wrong length, a value that is read is not finite, or `top`
    /// is empty, too long or names a component that the mixture lacks.
    pub fn score_top(
        &mut self,
        frame: &[f32],
        evidence: Evidence<'_>,
        top: &[usize],
    ) -> Result<f32> {
        self.check(frame, evidence, 1)?;
        check_range("the number of top components", top.len(), 1..=self.gmm.components())?;
        for (j, keep) in self.keep.iter_mut().enumerate() {
            *keep = f32::from(evidence.mask().is_none_or(|present| present[j]));
        }
        let bounded = matches!(evidence, Evidence::Bounded(_));
        self.block.joint.row_mut(0).fill(NEVER);
        for (place, &i) in top.iter().enumerate() {
            check_range("a top component", i, 0..=self.gmm.components() - 1)?;
            let mixture = &self.gmm.0;
            let (mean, variance) =
                (mixture.components.mean(i), &mixture.variances[i * frame.len()..][..frame.len()]);
            lanewise!((frame, mean, variance, keep = self.keep) -> (term = self.terms) {
                let z = (frame - mean) / variance.sqrt();
                let known = (z.mul_add(z, variance.ln()) + LN_TAU as f32) * -0.5;
                let unknown = if bounded { z.ln_normal_cdf() } else { z.constant(0.0) };
                term = keep.simd_eq(0.0).select(unknown, known);
            });
            self.block.joint.row_mut(0)[place] =
                mixture.components.log_weight(i) + sum(&self.terms);
        }
        let mut score = [0.0];
        self.block.sum_out::<false>(&mut score)?;
        Ok(score[0])
    }

    /// Conditional-mean imputation: replaces each value of `frames` that is not `present` with its
    /// expectation, given the rest of its frame.
    ///
    /// # Errors
    /// If `frames` is not whole frames, the mask has another length, or a present value is not
    /// finite.
    pub fn impute_conditional_mean(&mut self, frames: &mut [f32], present: &[bool]) -> Result<()> {
        let (gmm, dimensions) = (self.gmm.clone(), self.gmm.dimensions());
        self.check(frames, Evidence::Marginal(present), count_frames(frames, dimensions)?)?;
        for (frame, present) in frames.chunks_mut(dimensions).zip(present.chunks(dimensions)) {
            let posteriors = self.posteriors(frame, Evidence::Marginal(present))?;
            let mixture = &gmm.0.components;
            for j in (0..dimensions).filter(|&j| !present[j]) {
                let shifts =
                    posteriors.iter().enumerate().map(|(i, p)| p * mixture.centred_mean(i, j));
                frame[j] = mixture.centre[j] + shifts.sum::<f32>();
            }
        }
        Ok(())
    }

    fn check(&self, frames: &[f32], evidence: Evidence<'_>, count: usize) -> Result<()> {
        check_len("the frames", frames, count * self.gmm.dimensions())?;
        evidence.mask().map_or(Ok(()), |present| check_len("the mask", present, frames.len()))?;
        match evidence {
            Evidence::Bounded(_) => check_all("a frame's value", frames, -LARGEST..=LARGEST),
            _ => Ok(()),
        }
    }

    fn log_joint(&mut self, frames: &[f32], evidence: Evidence<'_>) {
        self.block.centre(frames);
        let (terms, centred) = (&self.gmm.0.terms, &self.block.centred[..frames.len()]);
        let joint = &mut self.block.joint;
        match evidence.mask() {
            None => terms.complete(centred, joint),
            Some(present) => terms.marginal(centred, present, &mut self.masks, joint),
        }
        if let Evidence::Bounded(present) = evidence {
            terms.add_bounds(centred, present, &mut self.missing, joint);
        }
    }
}

impl FrameScorer for DiagonalScorer {
    fn score(&mut self, frames: &[f32], evidence: Evidence<'_>, scores: &mut [f32]) -> Result<()> {
        self.check(frames, evidence, scores.len())?;
        let dimensions = self.gmm.dimensions();
        for (i, scores) in scores.chunks_mut(BLOCK_FRAMES).enumerate() {
            let start = i * BLOCK_FRAMES * dimensions;
            let values = start..start + scores.len() * dimensions;
            self.log_joint(&frames[values.clone()], evidence.slice(values));
            self.block.sum_out::<false>(scores)?;
        }
        Ok(())
    }
}
