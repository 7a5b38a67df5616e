//! Training the model on clean speech: section 2.1.

use clearband_core::{LEAST_POWER, Result, check_range, check_speech};
use clearband_gmm::{DiagonalGmm, FitConfig, Regularization};

use crate::model::{Dct, check_classes};
use crate::{EigenspectrumModel, Klt, ToeplitzEigen};

/// Frames under this share of their clip's mean energy are pauses. The paper gives no rule.
const PAUSE_SHARE: f32 = 0.01;
const SECONDS_PER_CLASS: f32 = 0.5;
const PASSES: usize = 30;

/// The settings of an [`EigenspectrumModel`]. The defaults are the paper's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TrainingConfig {
    /// K: the size of the covariance matrix, an even number.
    pub order: usize,
    /// The length of a frame.
    pub frame_seconds: f32,
    /// M: the number of Gaussians. Each needs half a second of speech.
    pub classes: usize,
    /// One seed gives one model, on one kind of processor.
    pub seed: u64,
}

impl Default for TrainingConfig {
    fn default() -> Self {
        Self { order: 64, frame_seconds: 0.016, classes: 15, seed: 0 }
    }
}

/// The shapes of the eigenspectra in one clip of clean speech, without its pauses.
#[derive(Clone, Debug)]
pub struct Shapes {
    config: TrainingConfig,
    values: Vec<f32>,
}

impl Shapes {
    /// Analyses a clip at any rate.
    ///
    /// # Errors
    /// If the classes are not from 1 to 1,024, [`Klt::stft`] refuses the rate or the frame, or
    /// [`Klt::new`] the order.
    pub fn new(samples: &[f32], sample_rate: u32, config: &TrainingConfig) -> Result<Self> {
        check_classes(config.classes)?;
        let stft = Klt::stft(sample_rate, config.frame_seconds)?;
        let (mut klt, order) = (Klt::new(stft.framing(), config.order)?, config.order);
        let mut lags = Vec::new();
        stft.for_each_power(samples, |power| {
            let start = lags.len();
            lags.resize(start + order, 0.0);
            klt.autocorrelation(power, &mut lags[start..])
        })?;
        let total: f64 = lags.iter().step_by(order).map(|&energy| f64::from(energy)).sum();
        let pause = (PAUSE_SHARE * (total / (lags.len() / order) as f64) as f32).max(LEAST_POWER);
        let speech: Vec<&[f32]> = lags.chunks(order).filter(|lags| lags[0] > pause).collect();

        let (dct, mut values) = (Dct::new(order), Vec::new());
        for batch in speech.chunks(ToeplitzEigen::BATCH) {
            for eigenvalues in klt.decompose(&batch.concat())?.to_vec().chunks_mut(order) {
                dct.append_shape(eigenvalues, &mut values);
            }
        }
        Ok(Self { config: *config, values })
    }

    /// How much speech the clip had.
    #[must_use]
    pub fn seconds(&self) -> f32 {
        (self.values.len() / (self.config.order - 1)) as f32 * self.config.frame_seconds / 2.0
    }
}

impl EigenspectrumModel {
    /// Fits the classes by EM to the shapes of some `clips`, made with the same `config`. The paper
    /// uses 600 s of one speaker.
    ///
    /// # Errors
    /// If a clip has another order or frame, there is under half a second of speech for each class,
    /// or [`new`](Self::new) refuses the settings.
    pub fn train(clips: &[Shapes], config: &TrainingConfig) -> Result<Self> {
        for Shapes { config: own, .. } in clips {
            check_range("a clip's order", own.order, config.order..=config.order)?;
            check_range(
                "a clip's frame in seconds",
                own.frame_seconds,
                config.frame_seconds..=config.frame_seconds,
            )?;
        }
        let found_seconds = clips.iter().fold(0.0, |total, clip| total + clip.seconds());
        check_speech(found_seconds, SECONDS_PER_CLASS * config.classes.max(1) as f32)?;
        let shapes = Vec::from_iter(clips.iter().map(|clip| &clip.values[..])).concat();
        let regularization = Regularization::default();
        let fit = FitConfig {
            components: config.classes,
            seed: config.seed,
            max_passes: PASSES,
            tolerance: 0.0,
            regularization,
        };
        Self::new(DiagonalGmm::fit(&shapes, config.order - 1, &fit)?.0, config.frame_seconds)
    }
}
