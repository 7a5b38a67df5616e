//! What clean speech is like, and its training.

use std::sync::Arc;

use clearband_core::simd::Matrix;
use clearband_core::{
    Evidence, Framing, LEAST_POWER, Result, check_all, check_len, check_range, check_speech,
    parallel,
};
use clearband_frontend::{Stft, Window};
use clearband_gmm::{DiagonalGmm, FitConfig, Regularization};

use super::features::{BANDS, FRAME_SECONDS, Leveller, bands};

/// Added to each variance, so that no Gaussian collapses onto the features' floor.
const ADDED_VARIANCE: f32 = 0.05;
/// Passes of expectation-maximisation.
const PASSES: usize = 30;
/// A frame is speech if a band is within this of the speech level, as a natural log: 30 dB.
const SPEECH_RANGE: f32 = 7.0;
/// The least speech to train on.
const SECONDS_PER_COMPONENT: f32 = 0.5;

/// The settings of [`Prior::train`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PriorConfig {
    /// The number of Gaussians, at most 512. Each needs half a second of speech, and costs time in
    /// every frame that is denoised. More than the default measured hardly better.
    pub components: usize,
    /// One seed gives one model, on one kind of processor.
    pub seed: u64,
}

impl Default for PriorConfig {
    fn default() -> Self {
        Self { components: 32, seed: 0 }
    }
}

/// One clip of clean speech, analysed for [`Prior::train`].
#[derive(Clone, Debug)]
pub struct PriorClip {
    /// Log band energies, less the speech level.
    frames: Vec<f32>,
    speech_seconds: f32,
}

impl PriorClip {
    /// Analyses wide-band speech, at 16 kHz or more.
    ///
    /// # Errors
    /// If the rate is not from 16 to 192 kHz.
    pub fn new(samples: &[f32], sample_rate: u32) -> Result<Self> {
        check_range("the sample rate of a prior's speech in Hz", sample_rate, 16_000..=192_000)?;
        let framing = Framing::overlapping(sample_rate, FRAME_SECONDS, 2)?;
        let (bands, mut frames) = (bands(framing)?, Vec::new());
        Stft::new(framing, Window::SqrtHann).for_each_power(samples, |power| {
            let mut energies = [0.0; BANDS];
            bands.energies(power, &mut energies)?;
            frames.extend(energies.iter().any(|&energy| energy > LEAST_POWER).then_some(energies));
            Ok(())
        })?;
        // A first pass settles the level, so that the opening is not taken for loud speech.
        let (mut leveller, mut spoken) = (Leveller::new(framing), 0);
        frames.iter().rev().copied().for_each(|mut energies| _ = leveller.apply(&mut energies));
        for energies in &mut frames {
            leveller.apply(energies);
            spoken += usize::from(energies.iter().any(|&energy| energy > -SPEECH_RANGE));
        }
        Ok(Self {
            frames: frames.into_flattened(),
            speech_seconds: spoken as f32 * framing.hop_seconds(),
        })
    }
}

/// The model of [`Method::Model`](crate::Method::Model): a mixture over the log energies of
/// 32 mel bands of clean speech, and how its components follow one another. Clones are cheap.
///
/// It knows nothing of noise, so no noise is foreign to it. One prior serves every sample rate.
#[derive(Clone, Debug, PartialEq)]
pub struct Prior {
    pub(crate) mixture: DiagonalGmm,
    /// A row a component: the probabilities of the next frame's.
    pub(crate) transitions: Arc<[f32]>,
}

impl Prior {
    pub(crate) fn new(mixture: DiagonalGmm, transitions: &[f32]) -> Result<Self> {
        let count = mixture.components();
        check_range("the number of components", count, 1..=512)?;
        check_range("the number of bands", mixture.dimensions(), BANDS..=BANDS)?;
        check_len("the transitions", transitions, count * count)?;
        check_all("a transition", transitions, 0.0..=1.0)?;
        check_all("a mean", mixture.means(), -50.0..=50.0)?;
        check_all("a variance", mixture.variances(), 0.0..=1e3)?;
        Ok(Self { mixture, transitions: transitions.into() })
    }

    /// Trains on `clips` of clean speech, with their natural pauses. Ten minutes or more are best.
    ///
    /// # Errors
    /// If the components are not from 1 to 512, or there is under half a second of speech for each.
    pub fn train(clips: &[PriorClip], config: &PriorConfig) -> Result<Self> {
        let count = config.components;
        check_range("the number of components", count, 1..=512)?;
        let found_seconds = clips.iter().fold(0.0, |total, clip| total + clip.speech_seconds);
        check_speech(found_seconds, SECONDS_PER_COMPONENT * count as f32)?;
        let frames = Vec::from_iter(clips.iter().map(|clip| &clip.frames[..])).concat();
        let regularization =
            Regularization { added_variance: ADDED_VARIANCE, ..Regularization::default() };
        let fit = FitConfig {
            components: count,
            seed: config.seed,
            max_passes: PASSES,
            tolerance: 0.0,
            regularization,
        };
        let (mixture, _) = DiagonalGmm::fit(&frames, BANDS, &fit)?;

        // A pseudo-count of 1 a row, shared by weight, keeps every transition possible.
        let mut counts = mixture.weights().repeat(count);
        for path in parallel::map(clips, |clip| likeliest_components(&mixture, &clip.frames))? {
            path.windows(2).for_each(|step| counts[step[0] * count + step[1]] += 1.0);
        }
        for row in counts.chunks_mut(count) {
            let total: f32 = row.iter().sum();
            row.iter_mut().for_each(|count| *count /= total);
        }
        Self::new(mixture, &counts)
    }

    pub(super) fn transition_matrix(&self) -> Matrix {
        let count = self.mixture.components();
        Matrix::from_fn(count, count, |from, to| self.transitions[from * count + to])
    }
}

fn likeliest_components(mixture: &DiagonalGmm, frames: &[f32]) -> Result<Vec<usize>> {
    let (mut scorer, mut path) = (mixture.scorer(), vec![0; frames.len() / BANDS]);
    for (frame, place) in frames.chunks(BANDS).zip(path.chunks_mut(1)) {
        scorer.top_components(frame, Evidence::Complete, place)?;
    }
    Ok(path)
}
