//! Training and enrolment.

use clearband_core::{Result, check_speech};
use clearband_gmm::{DiagonalGmm, FitConfig, Regularization};

use super::design::Mixtures;
use super::detectors::Unprocessed;
use super::observation::Observation;
use super::spectrogram::Spectrogram;
use super::{Design, Probe};

/// The least speech that a mixture is made from.
const LEAST_SECONDS: f32 = 2.0;
const EM_PASSES: usize = 20;
const VARIANCE_FLOOR: f32 = 0.01;
/// Of the MAP adaptation, in frames.
const RELEVANCE: f32 = 16.0;

/// One [`Design`] with its background model. Clones are cheap.
#[derive(Clone, Debug)]
pub struct Verifier {
    pub(super) design: Design,
    pub(super) background: DiagonalGmm,
}

/// An enrolled voice: the mixture of equation 2.
#[derive(Clone, Debug)]
pub struct Speaker {
    pub(super) mixture: DiagonalGmm,
    pub(super) background: DiagonalGmm,
}

impl Verifier {
    /// Trains the background model on clean `clips` of many voices. The `design` may be a
    /// [`System`](super::System).
    ///
    /// # Errors
    /// If the rate is not from 8 to 192 kHz, the clips hold under 2 s of speech, or their louder
    /// halves have fewer frames than the mixture has Gaussians.
    pub fn train(
        design: impl Into<Design>,
        clips: &[impl AsRef<[f32]>],
        sample_rate: u32,
    ) -> Result<Self> {
        let design = design.into();
        let (frames, bands) = training_frames(&design, clips, sample_rate)?;
        Ok(Self { background: fit(design.mixtures, &frames, bands)?, design })
    }

    /// Learns a voice from clean `clips`.
    ///
    /// # Errors
    /// If the rate is not from 8 to 192 kHz, or the clips hold under 2 s of speech.
    pub fn enroll(&self, clips: &[impl AsRef<[f32]>], sample_rate: u32) -> Result<Speaker> {
        let (frames, bands) = training_frames(&self.design, clips, sample_rate)?;
        let background = self.background.clone();
        let mixture = match self.design.mixtures {
            Mixtures::Fitted => fit(Mixtures::Fitted, &frames, bands)?,
            Mixtures::Adapted => {
                background.adapt_means(&background.accumulate(&frames)?, RELEVANCE)?
            }
        };
        Ok(Speaker { mixture, background })
    }

    /// Readies a test clip to be tried against any number of speakers.
    ///
    /// # Errors
    /// If the rate is not from 8 to 192 kHz, or the detector fails or writes an energy that is
    /// negative or not finite.
    pub fn probe(&self, samples: &[f32], sample_rate: u32) -> Result<Probe> {
        let spectrogram = Spectrogram::new(&self.design, samples, sample_rate)?;
        let mut detector = (self.design.make_detector)(spectrogram.bands.clone())?;
        Probe::new(self.clone(), Observation::new(&spectrogram, &mut *detector)?)
    }
}

/// The features of the clips that hold speech, and the number of bands in a frame. The paper
/// trains on unprocessed speech.
fn training_frames(
    design: &Design,
    clips: &[impl AsRef<[f32]>],
    sample_rate: u32,
) -> Result<(Vec<f32>, usize)> {
    let (mut frames, mut bands, mut found_seconds) = (Vec::new(), 0, 0.0);
    for clip in clips {
        let spectrogram = Spectrogram::new(design, clip.as_ref(), sample_rate)?;
        let seconds = spectrogram.speech_seconds();
        if seconds > 0.0 {
            let mut unprocessed = Unprocessed(spectrogram.bands.clone());
            let observation = Observation::new(&spectrogram, &mut unprocessed)?;
            frames.extend(observation.values);
            bands = observation.bands;
            found_seconds += seconds;
        }
    }
    check_speech(found_seconds, LEAST_SECONDS)?;
    Ok((frames, bands))
}

fn fit(mixtures: Mixtures, frames: &[f32], bands: usize) -> Result<DiagonalGmm> {
    let config = FitConfig {
        components: mixtures.components(),
        max_passes: EM_PASSES,
        regularization: Regularization { variance_floor: VARIANCE_FLOOR, ..Default::default() },
        ..Default::default()
    };
    Ok(DiagonalGmm::fit(frames, bands, &config)?.0)
}
