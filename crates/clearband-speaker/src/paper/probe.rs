//! The score of a test clip.

use clearband_core::{Error, FrameScorer, Result};
use clearband_gmm::DiagonalGmm;

use super::design::Mixtures;
use super::observation::Observation;
use super::{Speaker, Verifier};

/// Adapted mixtures score a frame on this many Gaussians: the background's best.
const TOP_COMPONENTS: usize = 5;

/// A test clip, ready to be tried against any number of speakers.
#[derive(Clone, Debug)]
pub struct Probe {
    verifier: Verifier,
    observation: Observation,
    /// For each frame, if the mixtures are adapted.
    top: Vec<[usize; TOP_COMPONENTS]>,
    background_log_likelihood: f64,
}

impl Probe {
    pub(super) fn new(verifier: Verifier, observation: Observation) -> Result<Self> {
        let mut probe =
            Self { verifier, observation, top: Vec::new(), background_log_likelihood: 0.0 };
        if probe.verifier.design.mixtures == Mixtures::Adapted {
            probe.top = probe.top_components()?;
        }
        probe.background_log_likelihood = probe.log_likelihood(&probe.verifier.background)?;
        Ok(probe)
    }

    /// The log likelihood of `speaker` less the background's, under one mask, per present feature.
    ///
    /// There is no score for silence, or if every feature is missing: the ratio would be 0, which
    /// passes for a fair match.
    ///
    /// # Errors
    /// If the speaker was enrolled against another background model.
    pub fn score(&self, speaker: &Speaker) -> Result<Option<f32>> {
        if speaker.background != self.verifier.background {
            return Err(Error::Unsupported {
                what: "a speaker enrolled against another background model",
            });
        }
        let present = self.observation.present.iter().filter(|&&present| present).count();
        let log_ratio = self.log_likelihood(&speaker.mixture)? - self.background_log_likelihood;
        Ok((present > 0).then(|| (log_ratio / present as f64) as f32))
    }

    fn frames(&self) -> impl ExactSizeIterator<Item = (&[f32], &[bool])> {
        let Observation { values, present, bands } = &self.observation;
        values.chunks(*bands).zip(present.chunks(*bands))
    }

    fn top_components(&self) -> Result<Vec<[usize; TOP_COMPONENTS]>> {
        let mut scorer = self.verifier.background.scorer();
        let mut top = vec![[0; TOP_COMPONENTS]; self.frames().len()];
        for ((frame, present), top) in self.frames().zip(&mut top) {
            scorer.top_components(frame, self.verifier.design.missing.evidence(present), top)?;
        }
        Ok(top)
    }

    fn log_likelihood(&self, mixture: &DiagonalGmm) -> Result<f64> {
        let (design, mut scorer) = (&self.verifier.design, mixture.scorer());
        let mut scores = vec![0.0; self.frames().len()];
        if design.mixtures == Mixtures::Adapted {
            for (((frame, present), top), score) in self.frames().zip(&self.top).zip(&mut scores) {
                *score = scorer.score_top(frame, design.missing.evidence(present), top)?;
            }
        } else {
            let Observation { values, present, .. } = &self.observation;
            scorer.score(values, design.missing.evidence(present), &mut scores)?;
        }
        Ok(scores.into_iter().map(f64::from).sum())
    }
}
