#![doc = include_str!("../README.md")]
#![warn(clippy::missing_errors_doc)]

mod bands;
mod error;
mod framing;
#[cfg(feature = "model-file")]
pub mod model_file;
pub mod parallel;
mod random;
pub mod simd;
mod traits;

pub use bands::{Bands, CRITICAL_BAND_EDGES_HZ, critical_bands};
pub use error::{Error, Result, check_all, check_len, check_range, check_speech};
pub use framing::{Framing, SAMPLE_RATES};
pub use random::Random;
pub use traits::{
    EigenspectrumEstimator, Enhancer, Evidence, FrameScorer, GainDetails, GainRule, MaskingModel,
    MissingFeatureDetector, NoiseEstimator,
};

/// The least power that any stage works with, 300 dB under full scale.
///
/// It keeps ratios finite and recursive averages clear of denormals. It is no threshold: audio
/// never comes near it.
pub const LEAST_POWER: f32 = 1e-30;

/// The power ratio that `db` decibels stand for.
#[must_use]
pub fn power_ratio(db: f32) -> f32 {
    10f32.powf(db / 10.0)
}
