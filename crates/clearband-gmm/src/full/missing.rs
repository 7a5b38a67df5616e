//! Scoring under full covariances, where each new mask costs a factorisation.

use clearband_core::{Evidence, FrameScorer, Result, check_all, check_len};
use nalgebra::DMatrix;

use super::bounded::Conditioning;
use super::{FullGmm, solve};
use crate::components::{LARGEST, count_frames};
use crate::posterior::Block;

const BLOCK_FRAMES: usize = 64;

impl FullGmm {
    /// The mixture over the dimensions that are `present`, with the others integrated out.
    ///
    /// # Errors
    /// If the mask has not a flag for each dimension, or none is present.
    pub fn marginal(&self, present: &[bool]) -> Result<Self> {
        check_len("the mask", present, self.dimensions())?;
        let both: Vec<bool> =
            present.iter().flat_map(|&i| present.iter().map(move |&j| i && j)).collect();
        Self::new(
            self.weights(),
            &select(self.means(), present),
            &select(self.covariances(), &both),
        )
    }

    /// Conditional-mean imputation: replaces each value of `frames` that is not `present` with its
    /// expectation given the rest of its frame, Σ P(i | xₚ) (μₘ + Σₘₚ Σₚₚ⁻¹ (xₚ - μₚ)).
    ///
    /// # Errors
    /// If `frames` is not whole frames, the mask has another length, or a present value of a frame
    /// with gaps is not finite.
    pub fn impute_conditional_mean(&self, frames: &mut [f32], present: &[bool]) -> Result<()> {
        let dimensions = self.dimensions();
        self.impute_mean(frames, present)?;
        for (frame, present) in frames.chunks_mut(dimensions).zip(present.chunks(dimensions)) {
            let (known, unknown): (Vec<usize>, Vec<usize>) =
                (0..dimensions).partition(|&j| present[j]);
            if known.is_empty() || unknown.is_empty() {
                continue;
            }
            let mut marginal = self.marginal(present)?.scorer();
            let posteriors = marginal.posteriors(&select(frame, present))?;
            let mut expected = DMatrix::zeros(unknown.len(), 1);
            for (i, &posterior) in posteriors.iter().enumerate() {
                let (mean, covariance) =
                    (self.0.components.mean(i), self.covariance(i).select_columns(&known));
                let from_mean = |js: &[usize]| {
                    DMatrix::from_fn(js.len(), 1, |k, _| f64::from(frame[js[k]] - mean[js[k]]))
                };
                let pull = solve(covariance.select_rows(&known), &from_mean(&known), i)?;
                expected += (covariance.select_rows(&unknown) * pull - from_mean(&unknown))
                    * f64::from(posterior);
            }
            unknown.iter().zip(&expected).for_each(|(&j, &shift)| frame[j] += shift as f32);
        }
        Ok(())
    }
}

/// Those `values` whose place in the repeating mask is `present`.
fn select(values: &[f32], present: &[bool]) -> Vec<f32> {
    values
        .iter()
        .zip(present.iter().cycle())
        .filter_map(|(&value, keep)| keep.then_some(value))
        .collect()
}

/// Scores frames under a [`FullGmm`].
///
/// Complete frames allocate nothing. With missing values, each run of frames under one mask builds
/// its [marginal](FullGmm::marginal); that cost is why the paper keeps to diagonal covariances.
/// Bounds have no closed form here. They are taken one after another (Mendell and Elston, 1974), which
/// is exact for one bound or for uncorrelated ones, and otherwise good to a few hundredths of a nat each.
#[derive(Clone, Debug)]
pub struct FullScorer {
    gmm: FullGmm,
    block: Block,
    conditioning: Conditioning,
}

impl FullScorer {
    pub(super) fn new(gmm: FullGmm) -> Self {
        let conditioning = Conditioning::new(gmm.dimensions());
        Self { block: Block::new(&gmm.density(), BLOCK_FRAMES), conditioning, gmm }
    }

    /// The probability of each component, given one complete `frame`.
    ///
    /// # Errors
    /// If the frame has the wrong length, or is not finite.
    pub fn posteriors(&mut self, frame: &[f32]) -> Result<&[f32]> {
        self.score(frame, Evidence::Complete, &mut [0.0])?;
        Ok(&self.block.joint.row(0)[..self.gmm.components()])
    }

    fn score_bounded(
        &mut self,
        frames: &[f32],
        present: &[bool],
        scores: &mut [f32],
    ) -> Result<()> {
        check_len("the mask", present, frames.len())?;
        check_all("a frame's value", frames, -LARGEST..=LARGEST)?;
        let dimensions = self.gmm.dimensions();
        for ((frame, present), score) in
            frames.chunks(dimensions).zip(present.chunks(dimensions)).zip(scores.chunks_mut(1))
        {
            self.block.centre(frame);
            self.conditioning.log_joint(
                &self.gmm.0,
                &self.block.centred,
                present,
                self.block.joint.row_mut(0),
            );
            self.block.sum_out::<false>(score)?;
        }
        Ok(())
    }

    fn score_marginals(&self, frames: &[f32], present: &[bool], scores: &mut [f32]) -> Result<()> {
        check_len("the mask", present, frames.len())?;
        let (dimensions, mut done) = (self.gmm.dimensions(), 0);
        let masks: Vec<&[bool]> = present.chunks(dimensions).collect();
        for run in masks.chunk_by(|a, b| a == b) {
            let known = select(&frames[done * dimensions..][..run.len() * dimensions], run[0]);
            let scores = &mut scores[done..][..run.len()];
            if known.is_empty() {
                scores.fill(0.0);
            } else {
                self.gmm.marginal(run[0])?.scorer().score(&known, Evidence::Complete, scores)?;
            }
            done += run.len();
        }
        Ok(())
    }
}

impl FrameScorer for FullScorer {
    fn score(&mut self, frames: &[f32], evidence: Evidence<'_>, scores: &mut [f32]) -> Result<()> {
        let dimensions = self.gmm.dimensions();
        check_len("the scores", scores, count_frames(frames, dimensions)?)?;
        match evidence {
            Evidence::Complete => {
                let mut blocks =
                    frames.chunks(BLOCK_FRAMES * dimensions).zip(scores.chunks_mut(BLOCK_FRAMES));
                blocks.try_for_each(|(frames, scores)| {
                    self.block.expect(&self.gmm.density(), frames, scores)
                })
            }
            Evidence::Marginal(present) => self.score_marginals(frames, present, scores),
            Evidence::Bounded(present) => self.score_bounded(frames, present, scores),
        }
    }
}
