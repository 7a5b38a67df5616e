//! The seams between the stages. Spectra are powers, scaled as [`Framing`](crate::Framing) says.

use crate::{Bands, Result};

/// Follows the power spectrum of the noise through noisy speech.
pub trait NoiseEstimator {
    /// Takes the next frame's `power`, and writes the `noise` in that frame.
    ///
    /// # Errors
    /// If a slice is not of the length that the stage was made for.
    fn update(&mut self, power: &[f32], noise: &mut [f32]) -> Result<()>;

    /// Offers a spectrum to start from, found by looking ahead in a clip.
    ///
    /// # Errors
    /// If a slice is not of the length that the stage was made for.
    fn seed(&mut self, _noise: &[f32]) -> Result<()> {
        Ok(())
    }

    /// Forgets all frames so far.
    fn reset(&mut self) {}
}

/// Says how much noise a sound hides from the ear.
pub trait MaskingModel {
    /// The bands that the threshold is given in.
    fn bands(&self) -> &Bands;

    /// Takes the `speech` power in each bin, and writes each band's `threshold`: the power, summed
    /// over the band's bins, of a noise that is just hidden.
    ///
    /// # Errors
    /// If a slice is not of the length that the stage was made for.
    fn threshold(&mut self, speech: &[f32], threshold: &mut [f32]) -> Result<()>;
}

/// Decides how much of each bin to keep.
pub trait GainRule {
    /// Takes the next frame's `power` and `noise`, and writes the amplitude `gain`, from 0 to 1.
    /// The three slices are equally long, and may hold a [batch](Self::batch) of frames.
    ///
    /// # Errors
    /// If a slice is not of the length that the stage was made for.
    fn gain(&mut self, power: &[f32], noise: &[f32], gain: &mut [f32]) -> Result<()>;

    /// The most frames that [`gain`](Self::gain) takes at once, for a rule that is faster so.
    ///
    /// Each slice then holds from one to this many spectra, the oldest first. A caller passes the
    /// frames that it has at hand and never waits for more, so a batch adds no latency. The gains
    /// must not depend on how the frames are grouped, and this number must not change.
    fn batch(&self) -> usize {
        1
    }

    /// What the last frame's gain was worked out from.
    fn details(&self) -> GainDetails<'_> {
        GainDetails::default()
    }

    /// Forgets all frames so far.
    fn reset(&mut self) {}
}

/// The steps on the way to a gain. A rule fills in those that it takes; slices have a value a bin.
#[derive(Clone, Copy, Debug, Default)]
pub struct GainDetails<'a> {
    /// The masking threshold: the power of a noise that the speech just hides.
    pub masking_threshold: Option<&'a [f32]>,
    /// α: how many times the noise was subtracted.
    pub over_subtraction: Option<&'a [f32]>,
    /// β: the share of the noise that was left as a floor.
    pub spectral_floor: Option<&'a [f32]>,
    /// The missing-feature mask: true where the speech stood clear of the noise.
    pub present: Option<&'a [bool]>,
    /// The probability that the frame holds speech.
    pub speech_probability: Option<f32>,
}

/// Tells the features that carry speech from those that the noise has buried.
pub trait MissingFeatureDetector {
    /// Takes a frame's `power` and `noise` in each bin. For each feature, it writes the power of
    /// the `speech` and whether that value is `present`, which is to say fit to be trusted.
    ///
    /// # Errors
    /// If a slice is not of the length that the stage was made for.
    fn detect(
        &mut self,
        power: &[f32],
        noise: &[f32],
        speech: &mut [f32],
        present: &mut [bool],
    ) -> Result<()>;
}

/// Says how likely frames of features are under a model.
pub trait FrameScorer {
    /// Takes `frames`, one after another, and writes the log likelihood of each to `scores`.
    ///
    /// # Errors
    /// If the frames, the mask and the scores do not agree in number, or a score is not finite.
    fn score(&mut self, frames: &[f32], evidence: Evidence<'_>, scores: &mut [f32]) -> Result<()>;
}

/// How much is known of some frames' values. A mask has a flag a value, true where it is present.
#[derive(Clone, Copy, Debug)]
pub enum Evidence<'a> {
    /// Every value is present.
    Complete,
    /// Values that are not present could be anything, and are integrated out. They are not read.
    Marginal(&'a [bool]),
    /// Values that are not present are upper bounds: speech under noise is at most their sum.
    Bounded(&'a [bool]),
}

impl<'a> Evidence<'a> {
    /// The mask, unless every value is present.
    #[must_use]
    pub fn mask(self) -> Option<&'a [bool]> {
        match self {
            Self::Complete => None,
            Self::Marginal(present) | Self::Bounded(present) => Some(present),
        }
    }

    /// The evidence for a range of the `values`.
    ///
    /// # Panics
    /// If the mask is too short.
    #[must_use]
    pub fn slice(self, values: std::ops::Range<usize>) -> Self {
        match self {
            Self::Complete => Self::Complete,
            Self::Marginal(present) => Self::Marginal(&present[values]),
            Self::Bounded(present) => Self::Bounded(&present[values]),
        }
    }
}

/// Estimates the speech's energy along each eigenvector of a noisy frame's covariance.
pub trait EigenspectrumEstimator {
    /// Takes the `noisy` eigenvalues and the `noise` energy along the same vectors, in any order,
    /// and writes the energy of the `speech`.
    ///
    /// # Errors
    /// If a slice is not of the length that the stage was made for.
    fn estimate(&mut self, noisy: &[f32], noise: &[f32], speech: &mut [f32]) -> Result<()>;
}

/// Cleans a stream of samples that arrives in chunks of any size.
pub trait Enhancer {
    /// Takes `input`, and writes as many samples to `output`.
    ///
    /// # Errors
    /// If `input` and `output` differ in length.
    fn process(&mut self, input: &[f32], output: &mut [f32]) -> Result<()>;

    /// How many samples late the output is.
    fn latency(&self) -> usize;

    /// Forgets all samples so far.
    fn reset(&mut self);
}
