#![doc = include_str!("../README.md")]
#![warn(clippy::missing_errors_doc)]

mod channels;
mod config;
mod denoiser;
mod floor;
mod frames;
mod gate;
mod held_voice;
mod interleaving;
mod link;
mod method;
mod model;
mod peak;
mod recipe;
mod recording;
mod sample;
mod speech_model;
mod stream;

pub use clearband_core::{Error, Result};
pub use config::{Config, NoiseTracking};
pub use denoiser::Denoiser;
pub use frames::{Frames, Report};
pub use gate::Gate;
pub use method::Method;
pub use model::{Prior, PriorClip, PriorConfig};
pub use recording::Recording;
pub use sample::Sample;
pub use speech_model::SpeechModel;
pub use stream::Stream;

/// Cleans a clip of speech with the default settings. The result is aligned with `noisy`, and as
/// long.
///
/// For many clips, make one [`Denoiser`] and keep it.
///
/// # Errors
/// If the rate is not from 8 to 192 kHz.
pub fn denoise(noisy: &[f32], sample_rate: u32) -> Result<Vec<f32>> {
    Denoiser::new(sample_rate, &Config::default())?.clip(noisy)
}
