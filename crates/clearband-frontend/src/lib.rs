#![doc = include_str!("../README.md")]
#![warn(clippy::missing_errors_doc)]

mod bands;
mod cepstrum;
mod cosine;
mod fft;
mod noise;
mod offset;
mod stft;
mod upper_band;
mod window;

pub use bands::{mel_bands, mel_corners_hz, telephone_bands};
pub use cepstrum::CepstralSmoother;
pub use clearband_core::{Bands, Error, Framing, NoiseEstimator, Result, critical_bands};
pub use cosine::CosineTransform;
pub use noise::{
    NoiseProfile, NoiseSurvey, PauseAverage, PresenceConfig, PresenceTracker, ProfileOrTracker,
};
pub use num_complex::Complex32;
pub use stft::{Analyzer, Stft, Synthesizer, power_spectrum};
pub use upper_band::UpperBand;
pub use window::Window;
