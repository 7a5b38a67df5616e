//! The raw scores of a trial, and their fusion:
//!
//! score = scale × (GMM + weight × (embedding + min(spectrum, ½) / 2))
//!
//! A speaker without an embedding has the GMM's term alone. The scale depends on that, on the channel
//! and on the test's length. It gives every kind of trial the same false-accept rate at one threshold.

use clearband_core::simd::dot;

use super::calibration::{EMBEDDING_WEIGHT, SCALES};
use crate::Channel;
use crate::embedding::Vector;
use crate::gmm::cohort::NormalizedSupervector;

/// A microphone that both recordings share makes anyone's long-term spectra alike, so their cosine counts
/// only up to this. It and the weight were chosen for the lowest equal error rate that adds no false
/// accepts under a shared filter.
const MAX_SPECTRUM_COSINE: f32 = 0.5;
const SPECTRUM_WEIGHT: f32 = 0.5;

/// One side of a trial, in one channel.
#[derive(Clone, Debug)]
pub(crate) struct TrialVectors {
    /// None if every feature is missing.
    pub(crate) supervector: Option<NormalizedSupervector>,
    /// Whitened, with a length of 1.
    pub(crate) embedding: Option<Vector>,
}

/// What a trial's score is made of.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RawScores {
    /// The channel that the two sides were compared in.
    pub channel: Channel,
    /// The GMM's score, in standard deviations of the cohort's.
    pub gmm: f32,
    /// The cosine of the whitened embeddings, if the speaker has one.
    pub embedding: Option<f32>,
    /// The cosine of the whitened long-term spectra.
    pub spectrum: f32,
}

impl RawScores {
    /// The seconds of speech at which the scale is calibrated. Between them it is linear in the logarithm,
    /// and beyond them constant.
    pub const CALIBRATED_SECONDS: [f32; 3] = [0.75, 3.0, 12.0];

    pub(crate) fn new(
        speaker: &TrialVectors,
        test: &TrialVectors,
        channel: Channel,
    ) -> Option<Self> {
        let (enrolled, tested) = (speaker.supervector.as_ref()?, test.supervector.as_ref()?);
        let (gmm, spectrum) =
            (enrolled.compute_score(tested), dot(&enrolled.spectrum, &tested.spectrum));
        let embedding = match &speaker.embedding {
            Some(embedding) => Some(dot(embedding, test.embedding.as_ref()?)),
            None => None,
        };
        (gmm + spectrum + embedding.unwrap_or(0.0)).is_finite().then_some(Self {
            channel,
            gmm,
            embedding,
            spectrum,
        })
    }

    pub(crate) fn fuse(&self, speech_seconds: f32) -> f32 {
        let scales = SCALES[usize::from(self.embedding.is_none())][self.channel as usize];
        self.compute_sum(EMBEDDING_WEIGHT) * Self::interpolate_scale(scales, speech_seconds)
    }

    /// The score before its scale, for this weight of the embedding.
    #[must_use]
    pub fn compute_sum(&self, embedding_weight: f32) -> f32 {
        let spectrum = SPECTRUM_WEIGHT * self.spectrum.min(MAX_SPECTRUM_COSINE);
        self.gmm + self.embedding.map_or(0.0, |embedding| embedding_weight * (embedding + spectrum))
    }

    /// The scale for a test of `speech_seconds`, from those at [`CALIBRATED_SECONDS`](Self::CALIBRATED_SECONDS).
    #[must_use]
    pub fn interpolate_scale([short, medium, long]: [f32; 3], speech_seconds: f32) -> f32 {
        let [_, medium_seconds, long_seconds] = Self::CALIBRATED_SECONDS;
        let position = (speech_seconds / medium_seconds).log(long_seconds / medium_seconds);
        let end = if position < 0.0 { short } else { long };
        medium + (end - medium) * position.clamp(-1.0, 1.0).abs()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_scale_passes_through_its_calibrated_points_and_levels_off() {
        let seconds = [0.1, 0.75, 1.5, 3.0, 12.0, 24.0, 1e4];
        for (seconds, expected) in seconds.into_iter().zip([1.0, 1.0, 0.9, 0.8, 0.7, 0.7, 0.7]) {
            let scale = RawScores::interpolate_scale([1.0, 0.8, 0.7], seconds);
            assert!((scale - expected).abs() < 1e-5, "{scale} at {seconds} s");
        }
    }
}
